#include <libdeflate.h>

#include "codecs/png/chunks.h"
#include "codecs/png/deflate.h"

/* The row minus the one above, modulo 256. */
static uint32_t subtract_above(const lp_run *runs, const lp_run *above, uint32_t width,
                               lp_run *out) {
    lp_row row = lp_row_start(out);
    for (uint32_t x = 0; x < width;) {
        uint32_t own_end = lp_run_end(*runs), above_end = lp_run_end(*above);
        x = LP_MIN(own_end, above_end);
        lp_row_put(&row, x, (*runs - *above) & 255);
        runs += x == own_end;
        above += x == above_end;
    }
    return row.count;
}

static inline void put_pixels(lp_deflater *deflater, const uint8_t *samples, uint32_t channels,
                              uint32_t count) {
    if (memcmp(samples, samples + 1, channels - 1) == 0) {
        lp_deflate_put(deflater, samples[0], count * channels);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t c = 0; c < channels; c++)
            lp_deflate_put(deflater, samples[c], 1);
}

/* Only the first run can continue what came before. */
static void put_grey(lp_deflater *deflater, const lp_run *runs, size_t count) {
    uint32_t row_start = deflater->size;
    lp_deflate_put(deflater, lp_run_grey(runs[0]), 1);
    uint32_t *restrict starts = deflater->starts + deflater->count;
    uint8_t *restrict values = deflater->values + deflater->count;
    for (size_t i = 0; i < count - 1; i++) {
        starts[i] = row_start + lp_run_end(runs[i]);
        values[i] = (uint8_t)lp_run_grey(runs[i + 1]);
    }
    deflater->count += count - 1;
    deflater->size = row_start + lp_run_end(runs[count - 1]);
    deflater->last_value = lp_run_grey(runs[count - 1]);
}

static void put_unpacked(lp_deflater *deflater, const lp_run *run, const lp_png_layout *layout,
                         uint8_t alpha) {
    for (uint32_t x = 0; x < layout->width; x = lp_run_end(*run++)) {
        uint8_t grey = (uint8_t)lp_run_grey(*run);
        uint8_t samples[4] = {grey, layout->channels == 2 ? alpha : grey, grey, alpha};
        put_pixels(deflater, samples, layout->channels, lp_run_end(*run) - x);
    }
}

/* Columns beyond the layer's width are black. */
static void put_packed(lp_deflater *deflater, const lp_run *run, const lp_png_layout *layout,
                       uint8_t alpha) {
    for (uint32_t x = 0, count; x < layout->width; x += 3 * count) {
        run += lp_run_end(*run) == x;
        count = LP_MAX((lp_run_end(*run) - x) / 3, 1);
        uint8_t samples[4] = {0, 0, 0, alpha};
        for (uint32_t i = 0; i < 3 && x + i < layout->width; i++) {
            run += lp_run_end(*run) == x + i;
            samples[layout->packing == LP_PNG_PACKED_BGR ? 2 - i : i] = (uint8_t)lp_run_grey(*run);
        }
        put_pixels(deflater, samples, layout->channels, count);
    }
}

/* Filtering by the row above blanks a row that repeats it, and turns opaque alpha into zeros.
 * Elsewhere it gains next to nothing: soft edges repeat better than their differences do, and black
 * rows join into one run. */
static void put_row(lp_deflater *deflater, const lp_layer *layer, uint32_t y,
                    const lp_png_layout *layout, lp_run *changes) {
    const lp_run *runs = lp_layer_row(layer, y);
    uint32_t count = lp_layer_row_runs(layer, y);
    bool has_alpha = layout->channels % 2 == 0;
    bool filtered = y > 0 && (has_alpha || (count > 2 && count == lp_layer_row_runs(layer, y - 1) &&
                                            memcmp(runs - count, runs, sizeof *runs * count) == 0));
    if (filtered)
        count = subtract_above(runs, lp_layer_row(layer, y - 1), layer->width, changes);
    lp_deflate_put(deflater, filtered ? LP_FILTER_UP : LP_FILTER_NONE, 1);
    runs = filtered ? changes : runs;
    if (layout->channels == 1)
        put_grey(deflater, runs, count);
    else
        (layout->packing ? put_packed : put_unpacked)(deflater, runs, layout, filtered ? 0 : 255);
}

/* Fills in the length and adds the CRC of the chunk that begins at `start`. */
static lp_status close_chunk(lp_buffer *out, size_t start, lp_error *err) {
    size_t size = out->size - start - LP_CHUNK_DATA;
    if (size > INT32_MAX)
        return lp_fail(err, LP_ERR_LIMIT, "the layer does not compress to a PNG of 2 GiB");
    lp_png_store(out->data + start, (uint32_t)size);
    uint8_t crc[4];
    lp_png_store(crc, libdeflate_crc32(0, out->data + start + LP_CHUNK_TYPE, 4 + size));
    return lp_buffer_append(out, crc, sizeof crc, err);
}

static lp_status put_header(const lp_png_layout *layout, lp_buffer *out, lp_error *err) {
    uint8_t head[LP_PNG_HEAD_BYTES - 4] = LP_PNG_SIGNATURE "\0\0\0\0IHDR";
    lp_png_store(head + LP_PNG_WIDTH, lp_png_stored_width(layout->width, layout->packing));
    lp_png_store(head + LP_PNG_HEIGHT, layout->height);
    head[LP_PNG_DEPTH] = 8;
    head[LP_PNG_COLOUR] =
        (layout->channels >= 3 ? LP_PNG_RGB : 0) | (layout->channels % 2 ? 0 : LP_PNG_ALPHA);
    size_t start = out->size + LP_PNG_FIRST_CHUNK;
    LP_TRY(lp_buffer_append(out, head, sizeof head, err));
    return close_chunk(out, start, err);
}

lp_status lp_png_write_layer(const lp_layer *layer, const lp_png_layout *layout, lp_buffer *scratch,
                             lp_buffer *out, lp_error *err) {
    lp_png_layout own = {layer->width, layer->height, layout->channels, layout->packing};
    LP_TRY(put_header(&own, out, err));
    size_t start = out->size;
    LP_TRY(lp_buffer_append(out, "\0\0\0\0IDAT", LP_CHUNK_DATA, err));
    lp_run *changes;
    LP_TRY(LP_ARRAY_IN(&scratch[0], layer->width, &changes, err));
    lp_deflater deflater;
    size_t row_bytes = 1 + (size_t)lp_png_stored_width(own.width, own.packing) * own.channels;
    LP_TRY(lp_deflate_start(&deflater, row_bytes, &scratch[1], out, err));
    for (uint32_t y = 0; y < layer->height; y++) {
        put_row(&deflater, layer, y, &own, changes);
        LP_TRY(lp_deflate_row_done(&deflater, y + 1 == layer->height, err));
    }
    LP_TRY(close_chunk(out, start, err));
    start = out->size;
    LP_TRY(lp_buffer_append(out, "\0\0\0\0IEND", LP_CHUNK_DATA, err));
    return close_chunk(out, start, err);
}
