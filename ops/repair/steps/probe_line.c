/* Asks a probe about many evenly spaced points of a line at once.
 *
 * The answers must be those of lp_probe_is_solid(), which divides doubles to find a point's voxel.
 * Here the voxels are found in fixed point, for a vector of points at a time, and then looked up
 * without a branch. A point is in doubt if it lies so near a voxel's face that rounding might
 * decide, if it lies beyond the window, or if its block is not in the cache. Those few are asked
 * singly. */
#include <math.h>

#include "engine/layer/vector.h"
#include "ops/repair/steps/probe.h"
#include "ops/simd.h"

/* Each point adds the error of less than one unit to a coordinate. */
enum { FRACTION_BITS = 20, ONE = 1 << FRACTION_BITS, MOST_ERROR = 2 * LP_LINE_POINTS };

/* Voxels from one point to the next, so that no coordinate overflows. */
enum { LONGEST_STRIDE = INT32_MAX / ONE / LP_LINE_POINTS - 1 };

/* One coordinate of the points: that of point i is `whole + (fraction + i * stride) / ONE`. */
typedef struct {
    int32_t whole, fraction, stride;
} coordinate;

/* One that does not fit lies before the window, and so leaves every point in doubt. */
LP_INLINE coordinate to_fixed(double first, double stride) {
    if (!(fabs(first) < 2 * LP_MAX_LAYERS && fabs(stride) < LONGEST_STRIDE))
        return (coordinate){.whole = -1};
    const int32_t whole = (int32_t)first;
    return (coordinate){whole, (int32_t)((first - whole) * ONE), (int32_t)(stride * ONE)};
}

/* Gives the voxels of these points, and makes `*doubts` negative for those that are in doubt. */
LP_INLINE lp_words locate(coordinate of, lp_words points, int32_t low, int32_t high,
                          lp_words *doubts) {
    const lp_words fixed = of.fraction + points * of.stride;
    const lp_words voxels = of.whole + (fixed >> FRACTION_BITS);
    *doubts |= (((fixed + MOST_ERROR) & (ONE - 1)) - 2 * MOST_ERROR) | (voxels - low) |
               (high - 1 - voxels);
    return voxels;
}

/* Levels count from the window's first. */
LP_INLINE int32_t level_at(const lp_probe *probe, double z) {
    const uint32_t level = lp_probe_level(probe, z);
    return level == LP_PROBE_BEYOND ? -1 : (int32_t)(level - probe->window.first);
}

typedef union {
    int32_t of[LP_LINE_POINTS];
    lp_words vectors[LP_LINE_POINTS / LP_WORD_LANES];
} point_words;

/* Where each point's bit should be in the cache. A point in doubt has a tag that no block has. */
typedef struct {
    point_words tags, words, bits;
} addresses;

LP_INLINE void find_addresses(const lp_probe *probe, const lp_sampled_line *line, int first,
                              int vectors, addresses *out) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const lp_bounds box = probe->window;
    const int32_t level_count = (int32_t)(box.last - box.first) + 1;
    double point[3];
    lp_line_point(line, first, point);
    coordinate axes[3];
    for (int axis = 0; axis < 3; axis++)
        axes[axis] =
            to_fixed(point[axis] * probe->per_mm[axis] - (axis < 2 ? 0 : probe->floor_levels),
                     line->step * line->way[axis] * probe->per_mm[axis]);
    const bool is_level = line->way[2] == 0, climbs_unevenly = !is_level && !probe->is_even;
    if (is_level)
        axes[2] = (coordinate){level_at(probe, point[2]), ONE / 2, 0};
    point_words levels;
    for (int i = 0; climbs_unevenly && i < vectors * LP_WORD_LANES; i++) {
        lp_line_point(line, first + i, point);
        levels.of[i] = level_at(probe, point[2]);
    }
    for (int i = 0; i < vectors; i++) {
        const lp_words points = *(const lp_words *)numbers + i * LP_WORD_LANES;
        lp_words doubts = climbs_unevenly ? levels.vectors[i] : (lp_words){0};
        const lp_words x = locate(axes[0], points, box.left, box.right, &doubts);
        const lp_words y = locate(axes[1], points, box.top, box.bottom, &doubts);
        lp_words level =
            climbs_unevenly ? levels.vectors[i] : locate(axes[2], points, 0, level_count, &doubts);
        doubts >>= 31;
        level &= ~doubts;
        out->tags.vectors[i] = LP_PROBE_TAG(x, level) | doubts;
        out->words.vectors[i] = LP_PROBE_WORD(x, y, level) & (int32_t)probe->word_mask;
        out->bits.vectors[i] = x & 31;
    }
}

static uint64_t probe_line(const lp_probe *probe, const lp_sampled_line *line, int first,
                           int count) {
    const int vectors = (count + LP_WORD_LANES - 1) / LP_WORD_LANES;
    addresses wanted;
    find_addresses(probe, line, first, vectors, &wanted);
    point_words tags, words;
    for (int i = 0; i < vectors * LP_WORD_LANES; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it was written as vectors */
        const uint32_t word = (uint32_t)wanted.words.of[i];
        tags.of[i] = (int32_t)probe->tags.items[word / LP_PROBE_BLOCK_WORDS];
        words.of[i] = (int32_t)probe->words.items[word];
    }
    const lp_words none = {0};
    uint64_t solid = 0, doubtful = 0;
    for (int i = 0; i < vectors; i++) {
        const lp_words bits = words.vectors[i] >> wanted.bits.vectors[i] & 1;
        solid |= (uint64_t)lp_words_above(bits, none) << i * LP_WORD_LANES;
        doubtful |= (uint64_t)lp_words_above(none, tags.vectors[i] != wanted.tags.vectors[i])
                    << i * LP_WORD_LANES;
    }
    const uint64_t all = lp_first_bits((uint32_t)count);
    solid &= all & ~doubtful;
    for (doubtful &= all; doubtful; doubtful &= doubtful - 1) {
        const int i = __builtin_ctzll(doubtful);
        double point[3];
        lp_line_point(line, first + i, point);
        solid |= (uint64_t)lp_probe_is_solid(probe, point) << i;
    }
    return solid;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->probe_line = probe_line;
}
