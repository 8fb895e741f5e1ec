#include "engine/embed/inbox.h"

#include <lz4.h>
#include <stdlib.h>

#include "engine/layer/image.h"

enum { PATIENCE_SECONDS = 3 };

void lp_inbox_init(lp_inbox *inbox) {
    /* The lock spins a little: a pusher that slept on it would lose more than a copy takes. */
    *inbox = (lp_inbox){.lock = LP_MUTEX_SPINNING, .spill = -1};
}

static lp_status open_spill(lp_inbox *inbox, lp_error *err) {
    const char *folder;
    inbox->spill = lp_fs_create_scratch(&folder);
    if (inbox->spill < 0)
        return lp_fail_system(err, "cannot make a temporary file in %s for the job's later passes",
                              folder);
    return LP_OK;
}

static bool spills(const lp_inbox *inbox) {
    return inbox->spill >= 0;
}

lp_status lp_inbox_open(const lp_reader *reader, lp_range wanted, bool spill, lp_error *err) {
    lp_inbox *inbox = reader->state;
    inbox->wanted = wanted;
    inbox->depth = 2 * (int32_t)reader->ctx->params.threads + 2;
    inbox->most_held = lp_pool_limit(reader->ctx->pool) / 8;
    inbox->letters = calloc(reader->stack.layer_count, sizeof *inbox->letters);
    if (!inbox->letters)
        return lp_fail_memory(err);
    return spill ? open_spill(inbox, err) : LP_OK;
}

void lp_inbox_close(const lp_reader *reader) {
    lp_inbox *inbox = reader->state;
    for (uint32_t i = 0; inbox->letters && i < reader->stack.layer_count; i++)
        lp_buffer_release(&inbox->letters[i].bytes);
    free(inbox->letters);
    if (spills(inbox))
        lp_fs_close(inbox->spill);
}

void lp_inbox_fail(lp_inbox *inbox, const lp_error *err) {
    lp_mutex_lock(&inbox->lock);
    if (inbox->failure.status == LP_OK)
        inbox->failure = *err;
    for (int i = 0; i < LP_BELL_COUNT; i++)
        lp_cond_broadcast(&inbox->arrived[i]);
    lp_cond_broadcast(&inbox->taken);
    lp_mutex_unlock(&inbox->lock);
}

static lp_status unlock_with_failure(lp_inbox *inbox, lp_error *err) {
    lp_status status = inbox->failure.status;
    if (status != LP_OK && err)
        *err = inbox->failure;
    lp_mutex_unlock(&inbox->lock);
    return status;
}

lp_status lp_inbox_failure(lp_inbox *inbox, lp_error *err) {
    lp_mutex_lock(&inbox->lock);
    return unlock_with_failure(inbox, err);
}

/* The lowest layer that is wanted always has room, so that the job cannot stall. */
static bool has_room(const lp_inbox *inbox, int32_t layer) {
    return spills(inbox) || layer <= inbox->wanted.first || layer >= inbox->wanted.end ||
           (layer < inbox->wanted.first + inbox->depth && inbox->held < inbox->most_held);
}

/* A caller that skips a layer would wait here for ever, with no clue. It cannot be refused, since
 * another thread may yet bring the layer. */
static void wait_for_room(const lp_reader *reader, uint32_t layer) {
    lp_inbox *inbox = reader->state;
    if (lp_cond_wait_until(&inbox->taken, &inbox->lock, lp_now() + PATIENCE_SECONDS))
        return;
    int32_t lowest = inbox->wanted.first;
    if (inbox->warned || inbox->letters[lowest].state != LP_AWAITED)
        return;
    inbox->warned = true;
    lp_mutex_unlock(&inbox->lock); /* the callback may cancel the stream */
    lp_warn(reader->ctx, "%s: layer %u is waiting for layer %d, which has not been pushed",
            reader->file.path, layer, lowest);
    lp_mutex_lock(&inbox->lock);
}

lp_status lp_inbox_reserve(const lp_reader *reader, uint32_t layer, lp_letter_form form,
                           lp_error *err) {
    lp_inbox *inbox = reader->state;
    if (layer >= reader->stack.layer_count)
        return lp_fail(err, LP_ERR_USAGE, "the last layer is %u", reader->stack.layer_count - 1);
    lp_mutex_lock(&inbox->lock);
    if (inbox->letters[layer].state != LP_AWAITED) {
        lp_mutex_unlock(&inbox->lock);
        return lp_fail(err, LP_ERR_USAGE, "it was pushed twice");
    }
    inbox->letters[layer].state = LP_ARRIVING;
    while (inbox->failure.status == LP_OK && form != LP_LENT_RUNS &&
           !has_room(inbox, (int32_t)layer))
        wait_for_room(reader, layer);
    return unlock_with_failure(inbox, err);
}

static lp_status spill(lp_inbox *inbox, lp_letter *letter, lp_error *err) {
    if (letter->bytes.size > LZ4_MAX_INPUT_SIZE)
        return lp_fail(err, LP_ERR_LIMIT, "it has too many runs to keep for a later pass");
    int size = (int)letter->bytes.size, most = LZ4_compressBound(size);
    lp_buffer packed = {.pool = letter->bytes.pool};
    LP_TRY(lp_buffer_reserve(&packed, (size_t)most, err));
    letter->size = (uint32_t)size;
    letter->packed = (uint32_t)LZ4_compress_default((const char *)letter->bytes.data,
                                                    (char *)packed.data, size, most);
    letter->offset = __atomic_fetch_add(&inbox->spilled, letter->packed, __ATOMIC_RELAXED);
    lp_output file = {.fd = inbox->spill};
    lp_status status = lp_output_patch(&file, letter->offset, packed.data, letter->packed, err);
    lp_buffer_release(&packed);
    if (status != LP_OK)
        lp_error_place(err, "the temporary file for the job's later passes");
    return status;
}

static bool is_spilled(const lp_inbox *inbox, const lp_letter *letter) {
    return spills(inbox) && letter->form != LP_LENT_RUNS;
}

lp_status lp_inbox_put(const lp_reader *reader, uint32_t layer, lp_letter letter, lp_error *err) {
    lp_inbox *inbox = reader->state;
    lp_status status = is_spilled(inbox, &letter) ? spill(inbox, &letter, err) : LP_OK;
    letter.state = LP_PUSHED;
    lp_mutex_lock(&inbox->lock);
    if (spills(inbox) || !lp_range_holds(inbox->wanted, (int32_t)layer))
        lp_buffer_release(&letter.bytes);
    if (status == LP_OK)
        inbox->letters[layer] = letter;
    inbox->held += letter.bytes.capacity;
    lp_mutex_unlock(&inbox->lock);
    lp_cond_broadcast(&inbox->arrived[layer % LP_BELL_COUNT]);
    return status;
}

uint32_t lp_inbox_first_missing(const lp_reader *reader) {
    lp_inbox *inbox = reader->state;
    uint32_t layer = 0;
    lp_mutex_lock(&inbox->lock);
    while (layer < reader->stack.layer_count && inbox->letters[layer].state >= LP_PUSHED)
        layer++;
    lp_mutex_unlock(&inbox->lock);
    return layer;
}

static lp_status unspill(const lp_inbox *inbox, const lp_letter *letter, lp_buffer *scratch,
                         lp_buffer *out, lp_error *err) {
    lp_output written = {.fd = inbox->spill, .size = letter->offset + letter->packed};
    lp_file file = lp_output_as_file(&written);
    LP_TRY(lp_file_load(&file, letter->offset, letter->packed, scratch, err));
    LP_TRY(lp_buffer_resize(out, letter->size, err));
    if (LZ4_decompress_safe((const char *)scratch->data, (char *)out->data, (int)letter->packed,
                            (int)letter->size) != (int)letter->size)
        return lp_fail(err, LP_ERR_IO, "the temporary file for the job's later passes is damaged");
    return LP_OK;
}

static void mark_taken(lp_inbox *inbox, lp_letter *letter) {
    lp_mutex_lock(&inbox->lock);
    inbox->held -= letter->bytes.capacity;
    letter->state = LP_TAKEN;
    while (inbox->wanted.first < inbox->wanted.end &&
           inbox->letters[inbox->wanted.first].state == LP_TAKEN)
        inbox->wanted.first++;
    lp_mutex_unlock(&inbox->lock);
    lp_cond_broadcast(&inbox->taken);
}

static lp_status take(const lp_reader *reader, uint32_t index, lp_buffer *scratch, lp_buffer *layer,
                      lp_error *err) {
    lp_inbox *inbox = reader->state;
    lp_letter *letter = &inbox->letters[index];
    lp_mutex_lock(&inbox->lock);
    while (inbox->failure.status == LP_OK && letter->state < LP_PUSHED)
        lp_cond_wait(&inbox->arrived[index % LP_BELL_COUNT], &inbox->lock);
    bool gone = !spills(inbox) &&
                (letter->state == LP_TAKEN || !lp_range_holds(inbox->wanted, (int32_t)index));
    LP_TRY(unlock_with_failure(inbox, err));
    if (gone)
        return lp_fail(err, LP_ERR_USAGE, "a pushed layer cannot be read again");

    bool is_layer = letter->form == LP_MADE_LAYER;
    lp_buffer *bytes = !spills(inbox) ? &letter->bytes : is_layer ? layer : &scratch[1];
    if (is_spilled(inbox, letter))
        LP_TRY(unspill(inbox, letter, &scratch[0], bytes, err));
    lp_bytes runs = letter->form == LP_LENT_RUNS ? letter->lent : lp_buffer_bytes(bytes);
    lp_image image = {reader->stack.width, reader->stack.height, (const lp_run *)runs.data,
                      runs.size / sizeof(lp_run)};
    if (!is_layer)
        LP_TRY(lp_layer_from_image(reader->ctx->simd, layer, &image, err));
    if (spills(inbox))
        return LP_OK;
    mark_taken(inbox, letter);
    if (is_layer) {
        lp_buffer unused = *layer;
        *layer = *bytes;
        *bytes = unused;
    }
    lp_buffer_release(bytes);
    return LP_OK;
}

static void interrupt(void *state) {
    lp_inbox_fail(state, &(lp_error){LP_ERR_CANCELLED, "cancelled"});
}

const lp_codec lp_codec_inbox = {.name = "pushed", .decode = take, .interrupt = interrupt};
