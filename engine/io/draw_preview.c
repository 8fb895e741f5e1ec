/* The view is a parallel projection, so one order of the voxels visits near ones before those that
 * they hide: from the top, the front and the right. Each voxel with an open face on one of those
 * sides paints a small square, where no nearer one has. Its shade comes from the solid around it,
 * whose centre of mass lies opposite the surface's normal. */
#include "engine/io/draw_preview.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 20, SPLAT = 3, REACH = 3, WINDOW = 2 * REACH + 1 };

/* How far a step along X, Y and Z moves right and down, in 16ths of a pixel. The camera is turned
 * by 30 degrees and looks down by 30, and a voxel is two pixels wide. */
static const int32_t rightward[3] = {28, 16, 0}, downward[3] = {8, -14, -28};

static const uint8_t background[3] = {24, 28, 36};

bool lp_preview_is_blank(const lp_preview *preview) {
    size_t size = 3 * (size_t)preview->width * preview->height;
    return !size || memcmp(preview->rgb.data, preview->rgb.data + 3, size - 3) == 0;
}

/* ---- Shading ---- */

static const lp_voxel_row *row_or_air(const lp_voxels *voxels, int32_t y, int32_t z) {
    static const lp_voxel_row air;
    bool is_inside = y >= 0 && y < voxels->size[1] && z >= 0 && z < voxels->size[2];
    return is_inside ? lp_voxel_row_at(voxels, y, z) : &air;
}

/* The WINDOW bits that are centred on x. */
static uint32_t bits_around(const lp_voxel_row *row, int32_t x) {
    int32_t first = x - REACH, word = first / 64, shift = first % 64;
    uint64_t bits = first < 0 ? row->words[0] << -first : row->words[word] >> shift;
    if (shift > 64 - WINDOW && word + 1 < LP_VOXEL_WORDS)
        bits |= row->words[word + 1] << (64 - shift);
    return (uint32_t)bits & ((1U << WINDOW) - 1);
}

typedef struct {
    const lp_voxels *voxels;
    lp_preview *picture;
    int32_t origin[2]; /* where voxel (0, 0, 0) falls */
    struct {
        int8_t count, moment;
    } windows[1 << WINDOW]; /* for each value of bits_around() */
} painter;

static void weigh_windows(painter *self) {
    for (uint32_t bits = 0; bits < LP_COUNT(self->windows); bits++)
        for (int bit = 0; bit < WINDOW; bit++)
            if (bits >> bit & 1) {
                self->windows[bits].count++;
                self->windows[bits].moment = (int8_t)(self->windows[bits].moment + bit - REACH);
            }
}

/* From 0 to 256. Hollows, which have more solid around them than a flat face, are darker. */
static int32_t brightness(const painter *self, int32_t x, int32_t y, int32_t z) {
    enum { FLAT = WINDOW * WINDOW * (REACH + 1), AMBIENT = 84 };
    static const int32_t light[3] = {-30, -92, 142}; /* of length 256 - AMBIENT */
    /* A thin sheet or strut has no side with more solid, and is taken to face the camera. */
    int32_t normal[3] = {3, -6, 5}, solid = 0;
    for (int32_t dz = -REACH; dz <= REACH; dz++)
        for (int32_t dy = -REACH; dy <= REACH; dy++) {
            uint32_t bits = bits_around(row_or_air(self->voxels, y + dy, z + dz), x);
            int32_t count = (int32_t)self->windows[bits].count;
            normal[0] -= self->windows[bits].moment;
            normal[1] -= dy * count;
            normal[2] -= dz * count;
            solid += count;
        }
    int32_t facing = 0, square = 1;
    for (int axis = 0; axis < 3; axis++) {
        facing += normal[axis] * light[axis];
        square += normal[axis] * normal[axis];
    }
    int32_t lit = AMBIENT + LP_MAX((int32_t)(facing / sqrt(square)), 0);
    return lit * (256 - LP_MAX(solid - FLAT, 0)) / 256;
}

/* Blue at the plate, and paler towards the top. Its blue is never as low as the background's. */
static void colour_of(const painter *self, int32_t x, int32_t y, int32_t z, uint8_t rgb[3]) {
    static const int32_t low[3] = {96, 180, 255}, high[3] = {214, 242, 255};
    int32_t shade = brightness(self, x, y, z), height = self->voxels->size[2];
    for (int i = 0; i < 3; i++)
        rgb[i] = (uint8_t)((low[i] + (high[i] - low[i]) * z / height) * shade / 256);
    rgb[2] = LP_MAX(rgb[2], background[2] + 1);
}

/* ---- Painting ---- */

static int32_t project(const int32_t along[3], int32_t x, int32_t y, int32_t z) {
    return along[0] * x + along[1] * y + along[2] * z;
}

static void paint_voxel(const painter *self, int32_t x, int32_t y, int32_t z) {
    size_t left = (size_t)(self->origin[0] + project(rightward, x, y, z)) / 16;
    size_t top = (size_t)(self->origin[1] + project(downward, x, y, z)) / 16;
    uint8_t rgb[3] = {0};
    for (size_t row = top; row < top + SPLAT; row++)
        for (size_t column = left; column < left + SPLAT; column++) {
            uint8_t *pixel = self->picture->rgb.data + 3 * (row * self->picture->width + column);
            if (pixel[2] != background[2])
                continue;
            if (!rgb[2])
                colour_of(self, x, y, z, rgb);
            memcpy(pixel, rgb, sizeof rgb);
        }
}

static void paint_row(const painter *self, int32_t y, int32_t z) {
    const uint64_t *row = lp_voxel_row_at(self->voxels, y, z)->words;
    const uint64_t *above = row_or_air(self->voxels, y, z + 1)->words;
    const uint64_t *front = row_or_air(self->voxels, y - 1, z)->words;
    for (int word = LP_VOXEL_WORDS; word-- > 0;) {
        uint64_t right = row[word] >> 1 | (word + 1 < LP_VOXEL_WORDS ? row[word + 1] << 63 : 0);
        for (uint64_t open = row[word] & ~(above[word] & front[word] & right); open;) {
            int bit = 63 - __builtin_clzll(open);
            paint_voxel(self, 64 * word + bit, y, z);
            open ^= (uint64_t)1 << bit;
        }
    }
}

/* Sizes the picture to the part's outline, which the two ends of each row of voxels bound. */
static lp_status frame(painter *self, lp_error *err) {
    const lp_voxels *voxels = self->voxels;
    int32_t low[2] = {INT32_MAX, INT32_MAX}, high[2] = {INT32_MIN, INT32_MIN};
    for (int32_t i = 0; i < voxels->size[1] * voxels->size[2]; i++)
        for (int word = 0; word < LP_VOXEL_WORDS; word++) {
            uint64_t bits = voxels->rows[i].words[word];
            int32_t y = i % voxels->size[1], z = i / voxels->size[1];
            for (int axis = 0; bits && axis < 2; axis++) {
                const int32_t *along = axis ? downward : rightward;
                low[axis] =
                    LP_MIN(low[axis], project(along, 64 * word + __builtin_ctzll(bits), y, z));
                high[axis] = LP_MAX(high[axis],
                                    project(along, 64 * word + 63 - __builtin_clzll(bits), y, z));
            }
        }
    uint32_t size[2] = {1, 1};
    for (int axis = 0; axis < 2 && low[axis] <= high[axis]; axis++) {
        self->origin[axis] = 16 * MARGIN - low[axis];
        size[axis] = (uint32_t)(high[axis] - low[axis]) / 16 + SPLAT + 2 * MARGIN;
    }
    lp_preview *picture = self->picture;
    LP_TRY(lp_buffer_resize(&picture->rgb, 3 * (size_t)size[0] * size[1], err));
    picture->width = size[0];
    picture->height = size[1];
    for (size_t at = 0; at < picture->rgb.size; at += 3)
        memcpy(picture->rgb.data + at, background, 3);
    return LP_OK;
}

lp_status lp_preview_draw(const lp_layer_samples *samples, lp_preview *preview, lp_error *err) {
    lp_voxels voxels;
    LP_TRY(lp_voxels_build(samples, &voxels, err));
    painter self = {.voxels = &voxels, .picture = preview};
    weigh_windows(&self);
    lp_status status = frame(&self, err);
    for (int32_t z = voxels.size[2]; status == LP_OK && z-- > 0;)
        for (int32_t y = 0; y < voxels.size[1]; y++)
            paint_row(&self, y, z);
    free(voxels.rows);
    return status;
}
