#include "engine/io/inbox.h"

#include <lz4.h>
#include <stdlib.h>

#include "engine/io/outlines.h"
#include "engine/layer/image.h"

enum { WARN_AFTER_SECONDS = 3 };

void lp_inbox_init(lp_inbox *inbox) {
    /* The lock spins a little: a pusher that slept on it would lose more than a copy takes. */
    *inbox = (lp_inbox){.lock = LP_MUTEX_SPINNING, .spill = -1};
}

static lp_status open_spill(lp_inbox *inbox, lp_error *err) {
    char folder[LP_PATH_BYTES];
    lp_fs_temporary_folder(folder);
    inbox->spill = lp_fs_create_scratch(folder);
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
    inbox->layers = calloc(reader->stack.layer_count, sizeof *inbox->layers);
    if (!inbox->layers)
        return lp_fail_memory(err);
    return spill ? open_spill(inbox, err) : LP_OK;
}

void lp_inbox_close(const lp_reader *reader) {
    lp_inbox *inbox = reader->state;
    for (uint32_t i = 0; inbox->layers && i < reader->stack.layer_count; i++)
        lp_buffer_release(&inbox->layers[i].bytes);
    free(inbox->layers);
    if (spills(inbox))
        lp_fs_close(inbox->spill);
}

void lp_inbox_fail(lp_inbox *inbox, const lp_error *err) {
    lp_mutex_lock(&inbox->lock);
    if (inbox->failure.status == LP_OK)
        inbox->failure = *err;
    for (int i = 0; i < LP_ARRIVAL_CONDITIONS; i++)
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
    if (lp_cond_wait_until(&inbox->taken, &inbox->lock, lp_now() + WARN_AFTER_SECONDS))
        return;
    int32_t lowest = inbox->wanted.first;
    if (inbox->warned || inbox->layers[lowest].state != LP_AWAITED)
        return;
    inbox->warned = true;
    lp_mutex_unlock(&inbox->lock); /* the callback may cancel the stream */
    lp_warn(reader->ctx, "%s: layer %u is waiting for layer %d, which has not been pushed",
            reader->file.path, layer, lowest);
    lp_mutex_lock(&inbox->lock);
}

lp_status lp_inbox_reserve(const lp_reader *reader, uint32_t layer, lp_push_form form,
                           lp_error *err) {
    lp_inbox *inbox = reader->state;
    if (layer >= reader->stack.layer_count)
        return lp_fail(err, LP_ERR_USAGE, "the last layer is %u", reader->stack.layer_count - 1);
    lp_mutex_lock(&inbox->lock);
    if (inbox->layers[layer].state != LP_AWAITED) {
        lp_mutex_unlock(&inbox->lock);
        return lp_fail(err, LP_ERR_USAGE, "it was pushed twice");
    }
    inbox->layers[layer].state = LP_ARRIVING;
    while (inbox->failure.status == LP_OK && form != LP_LENT_RUNS &&
           !has_room(inbox, (int32_t)layer))
        wait_for_room(reader, layer);
    return unlock_with_failure(inbox, err);
}

static lp_status spill(lp_inbox *inbox, lp_pushed_layer *pushed, lp_error *err) {
    if (pushed->bytes.size > LZ4_MAX_INPUT_SIZE)
        return lp_fail(err, LP_ERR_LIMIT, "it has too many runs to keep for a later pass");
    int size = (int)pushed->bytes.size, most = LZ4_compressBound(size);
    lp_buffer packed = {.pool = pushed->bytes.pool};
    LP_TRY(lp_buffer_reserve(&packed, (size_t)most, err));
    pushed->size = (uint32_t)size;
    pushed->packed = (uint32_t)LZ4_compress_default((const char *)pushed->bytes.data,
                                                    (char *)packed.data, size, most);
    pushed->offset = __atomic_fetch_add(&inbox->spilled, pushed->packed, __ATOMIC_RELAXED);
    lp_output file = {.fd = inbox->spill};
    lp_status status = lp_output_patch(&file, pushed->offset, packed.data, pushed->packed, err);
    lp_buffer_release(&packed);
    if (status != LP_OK)
        lp_error_place(err, "the temporary file for the job's later passes");
    return status;
}

static bool is_spilled(const lp_inbox *inbox, const lp_pushed_layer *pushed) {
    return spills(inbox) && pushed->form != LP_LENT_RUNS;
}

lp_status lp_inbox_put(const lp_reader *reader, uint32_t layer, lp_pushed_layer pushed,
                       lp_error *err) {
    lp_inbox *inbox = reader->state;
    lp_status status = is_spilled(inbox, &pushed) ? spill(inbox, &pushed, err) : LP_OK;
    pushed.state = LP_PUSHED;
    lp_mutex_lock(&inbox->lock);
    if (spills(inbox) || !lp_range_holds(inbox->wanted, (int32_t)layer))
        lp_buffer_release(&pushed.bytes);
    if (status == LP_OK)
        inbox->layers[layer] = pushed;
    inbox->held += pushed.bytes.capacity;
    lp_mutex_unlock(&inbox->lock);
    lp_cond_broadcast(&inbox->arrived[layer % LP_ARRIVAL_CONDITIONS]);
    return status;
}

lp_status lp_inbox_open_store(lp_reader *reader, lp_inbox *inbox, const lp_reader *like,
                              lp_error *err) {
    lp_inbox_init(inbox);
    *reader = (lp_reader){.ctx = like->ctx,
                          .params = like->params,
                          .file = {.path = like->file.path, .fd = -1},
                          .codec = &lp_codec_inbox,
                          .state = inbox,
                          .stack = like->stack};
    return lp_inbox_open(reader, (lp_range){0, (int32_t)like->stack.layer_count}, true, err);
}

lp_status lp_inbox_store(const lp_reader *reader, uint32_t index, lp_bytes layer, lp_error *err) {
    lp_buffer copy = {.pool = reader->ctx->pool};
    LP_TRY(lp_buffer_append(&copy, layer.data, layer.size, err));
    return lp_inbox_put(reader, index, (lp_pushed_layer){.form = LP_MADE_LAYER, .bytes = copy},
                        err);
}

uint32_t lp_inbox_first_missing(const lp_reader *reader) {
    lp_inbox *inbox = reader->state;
    uint32_t layer = 0;
    lp_mutex_lock(&inbox->lock);
    while (layer < reader->stack.layer_count && inbox->layers[layer].state >= LP_PUSHED)
        layer++;
    lp_mutex_unlock(&inbox->lock);
    return layer;
}

static lp_status unspill(const lp_inbox *inbox, const lp_pushed_layer *pushed, lp_buffer *scratch,
                         lp_buffer *out, lp_error *err) {
    lp_output written = {.fd = inbox->spill, .size = pushed->offset + pushed->packed};
    lp_file file = lp_output_as_file(&written);
    LP_TRY(lp_file_load(&file, pushed->offset, pushed->packed, scratch, err));
    LP_TRY(lp_buffer_resize(out, pushed->size, err));
    if (LZ4_decompress_safe((const char *)scratch->data, (char *)out->data, (int)pushed->packed,
                            (int)pushed->size) != (int)pushed->size)
        return lp_fail(err, LP_ERR_IO, "the temporary file for the job's later passes is damaged");
    return LP_OK;
}

static void mark_taken(lp_inbox *inbox, lp_pushed_layer *pushed) {
    lp_mutex_lock(&inbox->lock);
    inbox->held -= pushed->bytes.capacity;
    pushed->state = LP_TAKEN;
    while (inbox->wanted.first < inbox->wanted.end &&
           inbox->layers[inbox->wanted.first].state == LP_TAKEN)
        inbox->wanted.first++;
    lp_mutex_unlock(&inbox->lock);
    lp_cond_broadcast(&inbox->taken);
}

static lp_status take(const lp_reader *reader, uint32_t index, lp_buffer *scratch, lp_buffer *layer,
                      lp_error *err) {
    lp_inbox *inbox = reader->state;
    lp_pushed_layer *pushed = &inbox->layers[index];
    lp_mutex_lock(&inbox->lock);
    while (inbox->failure.status == LP_OK && pushed->state < LP_PUSHED)
        lp_cond_wait(&inbox->arrived[index % LP_ARRIVAL_CONDITIONS], &inbox->lock);
    bool gone = !spills(inbox) &&
                (pushed->state == LP_TAKEN || !lp_range_holds(inbox->wanted, (int32_t)index));
    LP_TRY(unlock_with_failure(inbox, err));
    if (gone)
        return lp_fail(err, LP_ERR_USAGE, "a pushed layer cannot be read again");

    bool is_layer = pushed->form == LP_MADE_LAYER;
    lp_buffer *bytes = !spills(inbox) ? &pushed->bytes : is_layer ? layer : &scratch[1];
    if (is_spilled(inbox, pushed))
        LP_TRY(unspill(inbox, pushed, &scratch[0], bytes, err));
    lp_bytes runs = pushed->form == LP_LENT_RUNS ? pushed->lent : lp_buffer_bytes(bytes);
    lp_image image = {reader->stack.width, reader->stack.height, (const lp_run *)runs.data,
                      runs.size / sizeof(lp_run)};
    if (pushed->form == LP_PACKED_OUTLINES)
        LP_TRY(lp_outlines_draw(reader->ctx->simd, &reader->stack, lp_buffer_bytes(bytes), layer,
                                err));
    else if (!is_layer)
        LP_TRY(lp_layer_from_image(reader->ctx->simd, layer, &image, err));
    if (spills(inbox))
        return LP_OK;
    mark_taken(inbox, pushed);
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
