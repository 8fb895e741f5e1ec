/* `checksum`: each layer's CRC-32 and lit pixels. */
#include <libdeflate.h>

#include "engine/base/json.h"
#include "engine/context.h"
#include "ops/inspect/crc.h"
#include "ops/inspect/inspect.h"

typedef struct {
    uint32_t layer, crc, lit_pixels;
} layer_row;

static lp_status sum_layer(const lp_work *work) {
    const lp_layer *layer = lp_work_layer(work, 0);
    layer_row row = {.layer = work->layer, .lit_pixels = (uint32_t)lp_layer_lit_pixels(layer)};
    LP_TRY(lp_layer_crc32(layer, work->scratch, &row.crc, work->err));
    return lp_buffer_append(work->out, &row, sizeof row, work->err);
}

static lp_status report(const lp_work *work, json_t *node) {
    const LP_ARRAY(layer_row) *all = work->state;
    const layer_row *rows = all->items;
    json_t *layers = json_array();
    LP_TRY(lp_json_set(node, "layers", layers, work->err));
    uint32_t digest = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(all); i++) {
        uint32_t crc = rows[i].crc;
        uint8_t bytes[] = {(uint8_t)crc, (uint8_t)(crc >> 8), (uint8_t)(crc >> 16), crc >> 24};
        digest = libdeflate_crc32(digest, bytes, sizeof bytes);
        json_t *row = json_pack("{si si sI}", "layer", rows[i].layer, "lit_pixels",
                                rows[i].lit_pixels, "crc32", (json_int_t)crc);
        LP_TRY(lp_json_append(layers, row, work->err));
    }
    return lp_json_set(node, "digest", json_sprintf("%08x", digest), work->err);
}

static const lp_kernel sum_kernel = {.name = "checksum", .cpu = sum_layer};

static const lp_kernel list_kernel = {.name = "list checksums",
                                      .cpu = lp_gather_rows,
                                      .ordered = true,
                                      .state_size = sizeof(lp_buffer),
                                      .report = report,
                                      .destroy = lp_release_rows};

static lp_status build_checksum(const lp_build *build, lp_ref *result) {
    lp_ref rows;
    lp_task_def sum = {&sum_kernel, LP_DATA, .inputs = build->from, .input_count = 1};
    LP_TRY(lp_build_task(build, &sum, &rows));
    lp_task_def list = {&list_kernel, LP_NOTHING, .inputs = &rows, .input_count = 1};
    LP_TRY(lp_build_task(build, &list, result));
    return lp_build_report(build, *result);
}

const lp_op lp_op_checksum = {
    .name = "checksum",
    .summary = "Give each layer's CRC-32 and its count of lit pixels.",
    .details = "Under `layers`, `crc32` is zlib's CRC-32 of the layer's 8-bit pixels, row by row, "
               "and `lit_pixels` counts those that are not black. `digest` is the CRC-32 of all "
               "the layers' CRC-32s, each as four little-endian bytes, in hexadecimal.",
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .build = build_checksum,
};
