/* One task's values for the lowest layers, as a replay records them. They are packed into chunks,
 * since most are a few bytes. A later track shares the chunks of the values that it keeps. */
#pragma once

#include "engine/run/values.h"

typedef struct {
    const uint8_t *data;
    uint32_t size, chunk;
} lp_track_entry;

typedef struct {
    lp_value *value;
} lp_track_chunk;

typedef struct {
    LP_ARRAY(lp_track_entry) entries;
    LP_ARRAY(lp_track_chunk) chunks; /* each is held; one may be listed more than once */
    lp_value *open;                  /* the latest that it has made itself, or NULL */
} lp_track;

/* About what a value takes beside its bytes. */
enum { LP_TRACK_ALIGNMENT = 8, LP_TRACK_OVERHEAD = sizeof(lp_track_entry) + LP_TRACK_ALIGNMENT };

/* It leaves half of the pool's limit free. */
void lp_track_init(lp_track *track, lp_pool *pool);
void lp_track_release(lp_track *track);

static inline size_t lp_track_count(const lp_track *track) {
    return LP_ARRAY_COUNT(&track->entries);
}

static inline lp_bytes lp_track_at(const lp_track *track, size_t layer) {
    return (lp_bytes){track->entries.items[layer].data, track->entries.items[layer].size};
}

/* These add the next layer's value: a copy of `bytes`, or the one that `earlier` has for it. */
lp_status lp_track_add(lp_track *track, lp_bytes bytes, lp_error *err);
lp_status lp_track_share(lp_track *track, const lp_track *earlier, lp_error *err);
