/* Writes a file as a patched copy of another, in one pass: parts are replaced, resized or left
 * out, and whatever lies between them is carried over, known or not. Afterwards it tells where
 * each old offset has gone, so that pointers can follow.
 *
 * With nothing replaced the copy is exact, in whatever order the parts lie, and even where layers
 * share their bytes.
 *
 * A damaged pointer can lay one part over another, so that patching the one would spoil the other.
 * So the codec first claims each part that it reads or patches, and the splice refuses any change
 * to bytes that two of them need. */
#pragma once

#include "engine/base/file.h"

typedef struct {
    uint64_t at, size;
} lp_file_part;

/* LP_ERR_CORRUPT if the file ends before the part does. */
lp_status lp_file_part_check(const lp_file *file, lp_file_part part, lp_error *err);

/* What the writer does with a part, and so which others it may overlap. */
typedef enum {
    LP_USE_KEPT,     /* carried over. lp_splice_put() may change the bytes that it does not share */
    LP_USE_IMAGE,    /* carried over unchanged, or written anew. It may overlap all those above */
    LP_USE_RECORD,   /* patched as it is placed. Layers may share one, but only as a whole */
    LP_USE_REPLACED, /* it may overlap nothing */
} lp_part_use;

typedef struct {
    lp_file_part part;
    lp_part_use use;
} lp_claim;

typedef struct {
    lp_file_part part;
    uint64_t room;
} lp_cut;

/* `size` bytes at `to` in the output stand for the old ones from `from`. Sorted by `from`. */
typedef struct {
    uint64_t from, to, size;
    bool is_room;
} lp_move;

typedef struct {
    const lp_file *old; /* NULL: a new file, in which nothing moves */
    lp_output *output;
    uint64_t cursor; /* how much of `old` has been dealt with */
    size_t next_cut;
    LP_ARRAY(lp_cut) cuts;
    LP_ARRAY(lp_move) moves;
    LP_ARRAY(lp_claim) claims;
    LP_ARRAY(lp_file_part) shared; /* where a kept part overlaps another */
    lp_buffer chunk;
} lp_splice;

void lp_splice_init(lp_splice *splice, const lp_file *old, lp_output *output, lp_pool *pool);
void lp_splice_release(lp_splice *splice);

/* Before lp_splice_start(): the file needs `part`. */
lp_status lp_splice_claim(lp_splice *splice, lp_file_part part, lp_part_use use, lp_error *err);

/* Likewise: `part` is to give way to `room` zero bytes, to be filled later. If there are any, this
 * claims it too. */
lp_status lp_splice_cut(lp_splice *splice, lp_file_part part, uint64_t room, lp_error *err);

/* Copies all that comes before the first layer's bytes. */
lp_status lp_splice_start(lp_splice *splice, uint64_t first_layer, lp_error *err);

/* Finds the place for the bytes that succeed `part`, which the caller must write at once with
 * lp_splice_write(). `same`: they equal the old ones, pointers aside. An empty part gets a place
 * behind the last one. */
lp_status lp_splice_place(lp_splice *splice, lp_file_part part, bool same, uint64_t *to,
                          lp_error *err);
lp_status lp_splice_write(lp_splice *splice, uint64_t to, const void *data, size_t size,
                          lp_error *err);

/* Copies the rest. */
lp_status lp_splice_finish(lp_splice *splice, lp_error *err);

/* Where a part that was carried over now lies, or the room of the cut that began at `part.at`. */
bool lp_splice_find(const lp_splice *splice, lp_file_part part, uint64_t *to);

/* Reads such a part from the output, and writes it back there. */
lp_status lp_splice_get(const lp_splice *splice, lp_file_part part, void *data, lp_error *err);
lp_status lp_splice_put(lp_splice *splice, lp_file_part part, const void *data, lp_error *err);

/* Makes a pointer follow its target. One that is 0, or junk that
 * leads to nothing that was kept, stays as it is. */
lp_status lp_splice_follow(const lp_splice *splice, uint32_t *pointer, lp_error *err);

/* LP_ERR_LIMIT from 4 GiB on. */
lp_status lp_pointer32(uint64_t offset, uint32_t *pointer, lp_error *err);
