#include "engine/run/track.h"

/* Chunks double, so that a short track takes little. */
enum { FIRST_CHUNK_BYTES = 1 << 10, MOST_CHUNK_BYTES = 256 << 10 };

void lp_track_init(lp_track *track, lp_pool *pool) {
    const lp_buffer empty = {.pool = pool, .headroom = LP_HEADROOM_HALF};
    *track = (lp_track){.entries.buffer = empty, .chunks.buffer = empty};
}

void lp_track_release(lp_track *track) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&track->chunks); i++)
        lp_value_drop(track->chunks.items[i].value);
    lp_buffer_release(&track->chunks.buffer);
    lp_buffer_release(&track->entries.buffer);
}

static lp_status add_entry(lp_track *track, lp_value *chunk, lp_bytes bytes, lp_error *err) {
    size_t count = LP_ARRAY_COUNT(&track->chunks);
    if (!count || track->chunks.items[count - 1].value != chunk) {
        LP_TRY(LP_ARRAY_PUSH(&track->chunks, &(lp_track_chunk){chunk}, err));
        chunk->holders++;
        count++;
    }
    const lp_track_entry entry = {bytes.data, (uint32_t)bytes.size, (uint32_t)count - 1};
    return LP_ARRAY_PUSH(&track->entries, &entry, err);
}

/* A chunk never grows, since entries point into it. */
static lp_status open_chunk(lp_track *track, size_t room, lp_error *err) {
    const size_t usual = track->open ? 2 * track->open->buffer.capacity : FIRST_CHUNK_BYTES;
    lp_value *chunk = lp_value_create(lp_buffer_like(&track->chunks.buffer));
    if (!chunk)
        return lp_fail_memory(err);
    lp_status status =
        lp_buffer_reserve(&chunk->buffer, LP_MAX(room, LP_MIN(usual, MOST_CHUNK_BYTES)), err);
    if (status == LP_OK)
        status = LP_ARRAY_PUSH(&track->chunks, &(lp_track_chunk){chunk}, err);
    if (status == LP_OK)
        track->open = chunk;
    else
        lp_value_drop(chunk);
    return status;
}

lp_status lp_track_add(lp_track *track, lp_bytes bytes, lp_error *err) {
    if (bytes.size > INT32_MAX)
        return lp_fail_memory(err);
    const size_t room =
        (bytes.size + LP_TRACK_ALIGNMENT - 1) / LP_TRACK_ALIGNMENT * LP_TRACK_ALIGNMENT;
    if (!track->open || room > track->open->buffer.capacity - track->open->buffer.size)
        LP_TRY(open_chunk(track, room, err));
    lp_buffer *chunk = &track->open->buffer;
    uint8_t *place = chunk->data + chunk->size;
    if (bytes.size)
        memcpy(place, bytes.data, bytes.size);
    chunk->size += room;
    return add_entry(track, track->open, (lp_bytes){place, bytes.size}, err);
}

lp_status lp_track_share(lp_track *track, const lp_track *earlier, lp_error *err) {
    const size_t layer = lp_track_count(track);
    lp_value *chunk = earlier->chunks.items[earlier->entries.items[layer].chunk].value;
    return add_entry(track, chunk, lp_track_at(earlier, layer), err);
}
