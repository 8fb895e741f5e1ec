#include "codecs/common/splice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/sort.h"

enum { CHUNK_BYTES = 256 << 10 };

lp_status lp_file_part_check(const lp_file *file, lp_file_part part, lp_error *err) {
    if (part.at <= file->size && part.size <= file->size - part.at)
        return LP_OK;
    return lp_file_read(file, part.at, NULL, part.size, err); /* for its message */
}

void lp_splice_init(lp_splice *splice, const lp_file *old, lp_output *output, lp_pool *pool) {
    *splice = (lp_splice){old,
                          output,
                          .cuts.buffer.pool = pool,
                          .moves.buffer.pool = pool,
                          .claims.buffer.pool = pool,
                          .shared.buffer.pool = pool,
                          .chunk.pool = pool};
}

void lp_splice_release(lp_splice *splice) {
    lp_buffer_release(&splice->cuts.buffer);
    lp_buffer_release(&splice->moves.buffer);
    lp_buffer_release(&splice->claims.buffer);
    lp_buffer_release(&splice->shared.buffer);
    lp_buffer_release(&splice->chunk);
}

/* ---- Parts that overlap ---- */

static lp_status fail_overlap(uint64_t at, lp_error *err) {
    return lp_fail(err, LP_ERR_CORRUPT,
                   "the file that it is patched from has parts that overlap at offset %" PRIu64,
                   at);
}

static uint64_t end_of(lp_file_part part) {
    return part.at + part.size;
}

static lp_file_part overlap_of(lp_file_part a, lp_file_part b) {
    uint64_t at = LP_MAX(a.at, b.at), end = LP_MIN(end_of(a), end_of(b));
    return (lp_file_part){at, end > at ? end - at : 0};
}

/* For cuts and claims, which both begin with their part. */
static int by_offset(const void *a, const void *b) {
    uint64_t left = ((const lp_file_part *)a)->at, right = ((const lp_file_part *)b)->at;
    return (left > right) - (left < right);
}

lp_status lp_splice_claim(lp_splice *splice, lp_file_part part, lp_part_use use, lp_error *err) {
    lp_claim claim = {part, use};
    return part.size ? LP_ARRAY_PUSH(&splice->claims, &claim, err) : LP_OK;
}

static bool may_overlap(const lp_claim *a, const lp_claim *b) {
    if (a->use == LP_USE_RECORD && b->use == LP_USE_RECORD)
        return a->part.at == b->part.at && a->part.size == b->part.size;
    return a->use <= LP_USE_IMAGE && b->use <= LP_USE_IMAGE;
}

/* Each claim is compared with the earlier one that reaches furthest. That one covers all that the
 * claim shares with any other of them. */
static lp_status find_overlaps(lp_splice *splice, lp_error *err) {
    lp_claim *claims = splice->claims.items;
    lp_sort(claims, LP_ARRAY_COUNT(&splice->claims), sizeof *claims, by_offset);
    for (size_t i = 1, furthest = 0; i < LP_ARRAY_COUNT(&splice->claims); i++) {
        const lp_claim *earlier = &claims[furthest], *claim = &claims[i];
        lp_file_part both = overlap_of(earlier->part, claim->part);
        if (both.size && !may_overlap(earlier, claim))
            return fail_overlap(both.at, err);
        if (both.size && (earlier->use == LP_USE_KEPT || claim->use == LP_USE_KEPT))
            LP_TRY(LP_ARRAY_PUSH(&splice->shared, &both, err));
        furthest = end_of(claim->part) > end_of(earlier->part) ? i : furthest;
    }
    return LP_OK;
}

/* Fails if `data`, in place of `part`, would change what another part needs too. */
static lp_status check_shared(lp_splice *splice, lp_file_part part, const uint8_t *data,
                              lp_error *err) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&splice->shared); i++) {
        lp_file_part both = overlap_of(part, splice->shared.items[i]);
        if (!both.size)
            continue;
        splice->chunk.size = 0;
        LP_TRY(lp_file_load(splice->old, both.at, both.size, &splice->chunk, err));
        if (memcmp(splice->chunk.data, data + (both.at - part.at), splice->chunk.size) != 0)
            return fail_overlap(both.at, err);
    }
    return LP_OK;
}

/* A kept part is lost if it overlapped an image that was replaced or left out. */
static lp_status check_kept(const lp_splice *splice, lp_error *err) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&splice->claims); i++) {
        const lp_claim *claim = &splice->claims.items[i];
        uint64_t to;
        if (claim->use == LP_USE_KEPT && !lp_splice_find(splice, claim->part, &to))
            return fail_overlap(claim->part.at, err);
    }
    return LP_OK;
}

/* ---- Copying ---- */

lp_status lp_splice_cut(lp_splice *splice, lp_file_part part, uint64_t room, lp_error *err) {
    lp_cut planned = {part, room};
    if (!part.size && !room)
        return LP_OK;
    if (room)
        LP_TRY(lp_splice_claim(splice, part, LP_USE_REPLACED, err));
    return LP_ARRAY_PUSH(&splice->cuts, &planned, err);
}

/* Notes that the next `size` bytes of the output stand for those at the cursor. */
static lp_status note_move(lp_splice *splice, uint64_t size, bool is_room, lp_error *err) {
    lp_move next = {splice->cursor, splice->output->size, size, is_room};
    if (splice->moves.buffer.size && !is_room) {
        lp_move *last = &splice->moves.items[LP_ARRAY_COUNT(&splice->moves) - 1];
        if (!last->is_room && last->from + last->size == next.from &&
            last->to + last->size == next.to) {
            last->size += size;
            return LP_OK;
        }
    }
    return LP_ARRAY_PUSH(&splice->moves, &next, err);
}

static lp_status copy_up_to(lp_splice *splice, uint64_t stop, lp_error *err) {
    while (splice->cursor < stop) {
        size_t size = LP_MIN(stop - splice->cursor, CHUNK_BYTES);
        splice->chunk.size = 0;
        LP_TRY(lp_file_load(splice->old, splice->cursor, size, &splice->chunk, err));
        LP_TRY(note_move(splice, size, false, err));
        LP_TRY(lp_output_append(splice->output, splice->chunk.data, size, err));
        splice->cursor += size;
    }
    return LP_OK;
}

static lp_status make_cut(lp_splice *splice, const lp_cut *planned, lp_error *err) {
    if (planned->room && planned->part.at < splice->cursor)
        return fail_overlap(planned->part.at, err);
    LP_TRY(copy_up_to(splice, planned->part.at, err));
    if (planned->room) {
        LP_TRY(note_move(splice, planned->room, true, err));
        LP_TRY(
            lp_output_patch(splice->output, splice->output->size + planned->room - 1, "", 1, err));
    }
    splice->cursor = LP_MAX(splice->cursor, end_of(planned->part));
    return LP_OK;
}

/* A part at `stop` itself is still there afterwards, even if it is to be left out. */
static lp_status advance(lp_splice *splice, uint64_t stop, lp_error *err) {
    const lp_cut *cuts = splice->cuts.items;
    for (; splice->next_cut < LP_ARRAY_COUNT(&splice->cuts); splice->next_cut++) {
        if (cuts[splice->next_cut].part.at >= stop)
            break;
        LP_TRY(make_cut(splice, &cuts[splice->next_cut], err));
    }
    return copy_up_to(splice, stop, err);
}

lp_status lp_splice_start(lp_splice *splice, uint64_t first_layer, lp_error *err) {
    LP_TRY(find_overlaps(splice, err));
    lp_sort(splice->cuts.items, LP_ARRAY_COUNT(&splice->cuts), sizeof(lp_cut), by_offset);
    return splice->old ? advance(splice, first_layer, err) : LP_OK;
}

lp_status lp_splice_place(lp_splice *splice, lp_file_part part, bool same, uint64_t *to,
                          lp_error *err) {
    if (part.size)
        LP_TRY(advance(splice, part.at, err));
    *to = splice->output->size;
    if (part.size && part.at == splice->cursor) {
        if (same)
            LP_TRY(note_move(splice, part.size, false, err));
        splice->cursor += part.size;
    } else if (same && part.size) {
        lp_splice_find(splice, part, to); /* passed already: with another layer, or as a gap */
    }
    return LP_OK;
}

lp_status lp_splice_write(lp_splice *splice, uint64_t to, const void *data, size_t size,
                          lp_error *err) {
    if (to == splice->output->size)
        return lp_output_append(splice->output, data, size, err);
    return lp_output_patch(splice->output, to, data, size, err);
}

lp_status lp_splice_finish(lp_splice *splice, lp_error *err) {
    if (splice->old)
        LP_TRY(advance(splice, splice->old->size, err));
    return check_kept(splice, err);
}

/* ---- Finding the parts again ---- */

static const lp_move *move_of(const lp_splice *splice, uint64_t at) {
    const lp_move *found = splice->moves.items;
    size_t count = LP_ARRAY_COUNT(&splice->moves);
    for (; count > 1; count -= count / 2)
        found += found[count / 2].from <= at ? count / 2 : 0;
    return count ? found : NULL;
}

bool lp_splice_find(const lp_splice *splice, lp_file_part part, uint64_t *to) {
    if (!splice->old) {
        *to = part.at;
        return true;
    }
    const lp_move *found = move_of(splice, part.at);
    if (!found)
        return false;
    uint64_t inside = part.at - found->from;
    if (part.at < found->from || inside + part.size > found->size || (found->is_room && inside))
        return false;
    *to = found->to + inside;
    return true;
}

lp_status lp_splice_get(const lp_splice *splice, lp_file_part part, void *data, lp_error *err) {
    uint64_t to;
    if (!lp_splice_find(splice, part, &to))
        return fail_overlap(part.at, err);
    lp_file written = lp_output_as_file(splice->output);
    return lp_file_read(&written, to, data, part.size, err);
}

lp_status lp_splice_put(lp_splice *splice, lp_file_part part, const void *data, lp_error *err) {
    uint64_t to;
    if (!lp_splice_find(splice, part, &to))
        return fail_overlap(part.at, err);
    if (splice->old && !move_of(splice, part.at)->is_room)
        LP_TRY(check_shared(splice, part, data, err));
    return lp_output_patch(splice->output, to, data, part.size, err);
}

lp_status lp_splice_follow(const lp_splice *splice, uint32_t *pointer, lp_error *err) {
    uint64_t to;
    if (!*pointer || !lp_splice_find(splice, (lp_file_part){*pointer, 0}, &to))
        return LP_OK;
    return lp_pointer32(to, pointer, err);
}

lp_status lp_pointer32(uint64_t offset, uint32_t *pointer, lp_error *err) {
    if (offset > UINT32_MAX)
        return lp_fail(err, LP_ERR_LIMIT,
                       "the file would pass 4 GiB, which is as far as this format can point");
    *pointer = (uint32_t)offset;
    return LP_OK;
}
