#include "codecs/archive/outline.h"

#include <math.h>
#include <string.h>

#include "codecs/common/fields.h"
#include "engine/raster/raster.h"

enum { LIST_MARK = 32, SEGMENT_COUNT = 40, SEGMENTS = 48, SEGMENT_BYTES = 17, END_BYTES = 8 };

bool lp_outline_sniff(lp_bytes data) {
    return data.size >= 4 && memcmp(data.data, "{==", 4) == 0;
}

static lp_status read_segments(lp_bytes data, const uint32_t size[2], const double pixel_mm[2],
                               lp_buffer *out, lp_error *err) {
    const uint8_t *bytes = data.data;
    uint64_t count = data.size >= SEGMENTS ? lp_load(bytes + SEGMENT_COUNT, 4, LP_LITTLE) : 0;
    if (data.size != SEGMENTS + count * SEGMENT_BYTES + END_BYTES ||
        memcmp(bytes + LIST_MARK, "[--", 4) != 0 ||
        memcmp(bytes + data.size - END_BYTES, "--]\0==}", END_BYTES) != 0)
        return lp_fail(err, LP_ERR_CORRUPT, "the vector layer is cut short or damaged");
    LP_TRY(lp_buffer_resize(out, count * sizeof(lp_raster_segment), err));
    for (size_t i = 0; i < count; i++) {
        double ends[4];
        for (size_t j = 0; j < 4; j++) {
            double mm = lp_load_f32(bytes + SEGMENTS + i * SEGMENT_BYTES + 4 * j, LP_LITTLE);
            ends[j] = mm / pixel_mm[j % 2] + (size[j % 2] - 1) / 2.0;
            if (!isfinite(ends[j]))
                return lp_fail(err, LP_ERR_CORRUPT, "segment %zu has no finite place", i);
        }
        ((lp_raster_segment *)out->data)[i] =
            (lp_raster_segment){ends[0], ends[1], ends[2], ends[3]};
    }
    return LP_OK;
}

lp_status lp_outline_fill(lp_bytes data, uint32_t width, uint32_t height, const double pixel_mm[2],
                          lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    if (!(pixel_mm[0] > 0 && pixel_mm[1] > 0))
        return lp_fail(err, LP_ERR_CORRUPT, "it is a vector layer, but the file has no pixel size");
    LP_TRY(read_segments(data, (uint32_t[]){width, height}, pixel_mm, &scratch[0], err));
    return lp_raster_segments((const lp_raster_segment *)scratch[0].data,
                              scratch[0].size / sizeof(lp_raster_segment), width, height,
                              &scratch[1], layer, err);
}
