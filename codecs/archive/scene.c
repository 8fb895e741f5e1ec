#include "codecs/archive/scene.h"

#include <math.h>
#include <string.h>

#include "codecs/common/fields.h"

#define SCENE "scene.slice"
#define VOLUMES "calc_layer_volumes.data"

enum { PROGRAM = 16, KIND = 80, VERSION = 84, SCALE = 96, COUNT = 100, BOUNDS = 104 };
enum { LIST_MARK = 388, LIST_COUNT = 392, RECORDS = 396, RECORD_BYTES = 64 };
enum { RECORD_Z = 0, RECORD_AREA = 4, RECORD_BOUNDS = 8, RECORD_PIECES = 24, RECORD_LARGEST = 28 };

enum { SLAB_MM = 4, SLAB_COUNT = 12, SLABS = 16, SLAB_BYTES = 48 };
enum { SLAB_LAYER = 0, SLAB_FLOOR = 4, SLAB_THICKNESS = 8, SLAB_VOLUME = 44 };
static const double ml_per_slab_unit = 0.0011;

static void store_real(uint8_t *at, double value) {
    lp_store_f32(at, LP_LITTLE, (float)value);
}

static void store_extent(uint8_t *record, const lp_footprint *extent, const lp_stack *stack) {
    double pixel_mm2 = stack->pixel_mm[0] * stack->pixel_mm[1], bounds[4];
    lp_footprint_bounds(extent, stack, bounds);
    store_real(record + RECORD_AREA, extent->pixels * pixel_mm2);
    for (size_t i = 0; i < 4; i++)
        store_real(record + RECORD_BOUNDS + 4 * i, bounds[i]);
    lp_store(record + RECORD_PIECES, 4, LP_LITTLE, extent->regions);
    store_real(record + RECORD_LARGEST, extent->largest * pixel_mm2);
}

static void store_header(uint8_t *head, const lp_archive_writer *out, const lp_stack *stack) {
    lp_footprint all = lp_footprint_of_all(out->layers, stack->layer_count);
    double sides[4];
    lp_footprint_bounds(&all, stack, sides);
    double top = stack->layers[stack->layer_count - 1].of[LP_Z];
    const double bounds[] = {sides[0], sides[1], 0, sides[2], sides[3], top};
    for (size_t i = 0; i < LP_COUNT(bounds); i++)
        store_real(head + BOUNDS + 4 * i, bounds[i]);
    lp_store(head + COUNT, 4, LP_LITTLE, stack->layer_count);
    lp_store(head + LIST_COUNT, 4, LP_LITTLE, stack->layer_count);
}

static void start_header(uint8_t *head) {
    memcpy(head, "ANYCUBIC-PWSZ", sizeof "ANYCUBIC-PWSZ");
    memcpy(head + PROGRAM, "layerpipe", sizeof "layerpipe");
    head[KIND] = 3;
    head[VERSION] = 1;
    store_real(head + SCALE, 1);
    memcpy(head + LIST_MARK, (const char[]){'<', '-', '-', '-'}, 4);
}

/* Slicers differ on where in a layer its Z lies, so it only moves as the layer does. */
static lp_status make_scene(const lp_writer *writer, const lp_buffer *old, lp_buffer *scene,
                            lp_error *err) {
    const lp_archive_writer *out = writer->state;
    const lp_stack *stack = &writer->stack;
    LP_TRY(lp_buffer_resize(scene, RECORDS + (size_t)RECORD_BYTES * stack->layer_count, err));
    memset(scene->data, 0, scene->size);
    if (old->size >= RECORDS)
        memcpy(scene->data, old->data, RECORDS);
    else
        start_header(scene->data);
    store_header(scene->data, out, stack);
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        uint8_t *record = scene->data + RECORDS + (size_t)RECORD_BYTES * i;
        uint32_t source = lp_writer_pattern(writer, i);
        size_t at = RECORDS + (size_t)RECORD_BYTES * source;
        bool has_record = old->data && at + RECORD_BYTES <= old->size;
        double z = stack->layers[i].of[LP_Z];
        if (has_record) {
            memcpy(record, old->data + at, RECORD_BYTES);
            z += lp_load_f32(record + RECORD_Z, LP_LITTLE) -
                 (double)writer->base->stack.layers[source].of[LP_Z];
        }
        store_real(record + RECORD_Z, z);
        if (!has_record || !out->layers[i].is_copy)
            store_extent(record, &out->layers[i].extent, stack);
    }
    return lp_buffer_append(scene, "--->", 4, err);
}

/* The resin in each slab of a few layers. */
static lp_status make_volumes(const lp_writer *writer, const lp_buffer *old, lp_buffer *volumes,
                              lp_error *err) {
    const lp_archive_writer *out = writer->state;
    const lp_stack *stack = &writer->stack;
    LP_TRY(lp_buffer_append(volumes, old->data, SLABS, err));
    double thickness = lp_load_f32(old->data + SLAB_MM, LP_LITTLE), floor = 0, mm3 = 0;
    for (uint32_t i = 0, below = 0; i < stack->layer_count; i++) {
        double z = stack->layers[i].of[LP_Z];
        mm3 += out->layers[i].mm3;
        if (z - floor < thickness - 1e-4 && i + 1 < stack->layer_count)
            continue;
        uint8_t slab[SLAB_BYTES] = {0};
        lp_store(slab + SLAB_LAYER, 4, LP_LITTLE, below);
        store_real(slab + SLAB_FLOOR, floor);
        store_real(slab + SLAB_THICKNESS, z - floor);
        store_real(slab + SLAB_VOLUME, mm3 / 1000 / ml_per_slab_unit);
        LP_TRY(lp_buffer_append(volumes, slab, sizeof slab, err));
        below = i;
        floor = z;
        mm3 = 0;
    }
    lp_store(volumes->data + SLAB_COUNT, 4, LP_LITTLE, (volumes->size - SLABS) / SLAB_BYTES);
    return LP_OK;
}

typedef lp_status (*maker)(const lp_writer *, const lp_buffer *old, lp_buffer *made, lp_error *);

/* Does nothing unless the base's entry has at least `least` bytes. */
static lp_status remake(lp_writer *writer, const char *name, size_t least, maker make,
                        lp_error *err) {
    const lp_archive *base = ((const lp_archive_writer *)writer->state)->base;
    const lp_entry *entry = base ? lp_entries_find(&base->entries, name) : NULL;
    if ((entry ? entry->packing.size : 0) < least)
        return LP_OK;
    lp_buffer old = {0}, made = {0};
    lp_status status = entry ? lp_archive_load(base, entry, &old, err) : LP_OK;
    if (status == LP_OK)
        status = make(writer, &old, &made, err);
    if (status == LP_OK)
        status = lp_archive_put(writer, name, lp_buffer_bytes(&made), err);
    lp_buffer_release(&old);
    lp_buffer_release(&made);
    return status;
}

lp_status lp_scene_write(lp_writer *writer, lp_error *err) {
    LP_TRY(remake(writer, SCENE, 0, make_scene, err));
    return remake(writer, VOLUMES, SLABS, make_volumes, err);
}
