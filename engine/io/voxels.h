/* A coarse model of the part, made from a sample of its layers as they are written. */
#pragma once

#include "engine/layer.h"
#include "engine/stack.h"

enum { LP_VOXEL_SIDE = 256, LP_VOXEL_WORDS = LP_VOXEL_SIDE / 64 };

/* Bit x % 64 of word x / 64 is set where the row is solid. */
typedef struct {
    uint64_t words[LP_VOXEL_WORDS];
} lp_voxel_row;

/* Cubes that just hold the part as it will be in the hand: X to the right, Y away, Z up. */
typedef struct {
    int32_t size[3];    /* 0 if nothing is lit */
    lp_voxel_row *rows; /* size[1] for each Z; release with free() */
} lp_voxels;

static inline lp_voxel_row *lp_voxel_row_at(const lp_voxels *voxels, int32_t y, int32_t z) {
    return &voxels->rows[z * voxels->size[1] + y];
}

typedef struct lp_layer_samples lp_layer_samples;

/* Room for samples of a stack, which must outlive it. Release with free(). NULL: out of memory. */
lp_layer_samples *lp_layer_samples_new(const lp_stack *stack);

/* Any thread, in any order. Most layers of a tall stack are passed over. */
void lp_layer_samples_add(lp_layer_samples *samples, uint32_t index, const lp_layer *layer);

lp_status lp_voxels_build(const lp_layer_samples *samples, lp_voxels *voxels, lp_error *err);
