#include <libdeflate.h>

#include "codecs/png/inflate.h"
#include "codecs/png/unusual.h"
#include "engine/base/crc.h"

bool lp_png_sniff(lp_bytes head) {
    return head.size >= LP_PNG_FIRST_CHUNK &&
           memcmp(head.data, LP_PNG_SIGNATURE, LP_PNG_FIRST_CHUNK) == 0;
}

lp_status lp_png_peek(lp_bytes head, lp_png_layout *layout, lp_error *err) {
    const uint8_t *data = head.data;
    if (!lp_png_sniff(head))
        return lp_fail(err, LP_ERR_CORRUPT, "it is not a PNG");
    if (head.size < LP_PNG_HEAD_BYTES ||
        memcmp(data + LP_PNG_FIRST_CHUNK, "\0\0\0\15IHDR", LP_CHUNK_DATA) != 0)
        return lp_fail(err, LP_ERR_CORRUPT, "the PNG's header is missing or cut short");
    uint8_t colour = data[LP_PNG_COLOUR];
    *layout = (lp_png_layout){
        .width = lp_png_load(data + LP_PNG_WIDTH),
        .height = lp_png_load(data + LP_PNG_HEIGHT),
        .channels = (colour & LP_PNG_RGB ? 3 : 1) + (colour & LP_PNG_ALPHA ? 1 : 0),
    };
    return LP_OK;
}

static bool chunk_is(const uint8_t *chunk, const char *type) {
    return memcmp(chunk + LP_CHUNK_TYPE, type, 4) == 0;
}

/* Finds the chunk at `*at` and steps past it. NULL if the file ends within it. */
static uint8_t *next_chunk(const lp_buffer *file, size_t *at, size_t *size) {
    if (file->size < *at + LP_CHUNK_FRAME)
        return NULL;
    uint8_t *chunk = file->data + *at;
    *size = lp_png_load(chunk);
    if (*size > file->size - *at - LP_CHUNK_FRAME) /* a sum could wrap in 32 bits */
        return NULL;
    *at += LP_CHUNK_FRAME + *size;
    return chunk;
}

bool lp_png_sums_agree(const lp_buffer *file, const uint32_t *file_crc) {
    enum { LONG_CHUNK = 32 << 10 }; /* whose CRC is quicker to build in than to sum again */
    size_t at = LP_PNG_FIRST_CHUNK, size, summed = 0;
    uint32_t whole = 0;
    for (const uint8_t *chunk; (chunk = next_chunk(file, &at, &size));) {
        if (!chunk_is(chunk, "IHDR") && !chunk_is(chunk, "PLTE") && !chunk_is(chunk, "IDAT"))
            continue;
        uint32_t own = libdeflate_crc32(0, chunk + LP_CHUNK_TYPE, 4 + size);
        if (own != lp_png_load(chunk + LP_CHUNK_DATA + size))
            return false;
        if (file_crc && size >= LONG_CHUNK) {
            size_t start = (size_t)(chunk + LP_CHUNK_TYPE - file->data);
            whole = libdeflate_crc32(whole, file->data + summed, start - summed);
            whole = lp_crc_multiply(whole, lp_crc_power(LP_CRC_X8, 4 + size)) ^ own;
            summed = start + 4 + size;
        }
    }
    return !file_crc ||
           libdeflate_crc32(whole, file->data + summed, file->size - summed) == *file_crc;
}

/* Moves the image's other chunks up behind its first, over whatever was there. */
static lp_status gather_image(lp_buffer *file, lp_bytes *image, lp_error *err) {
    uint8_t *to = NULL;
    *image = (lp_bytes){0};
    size_t at = LP_PNG_HEAD_BYTES, size;
    for (uint8_t *chunk; (chunk = next_chunk(file, &at, &size));) {
        if (chunk_is(chunk, "IEND"))
            return LP_OK;
        if (!chunk_is(chunk, "IDAT"))
            continue;
        if (to)
            memmove(to + image->size, chunk + LP_CHUNK_DATA, size);
        else
            image->data = to = chunk + LP_CHUNK_DATA;
        image->size += size;
    }
    return lp_fail(err, LP_ERR_CORRUPT, "the PNG is cut short");
}

/* The stream's own Adler-32 is not summed: the chunks' CRCs have covered the same bytes. */
static lp_status skip_zlib_header(lp_bytes *stream, lp_error *err) {
    const uint8_t *zlib = stream->data;
    if (stream->size < 2 || (zlib[0] & 15) != 8 || (zlib[0] << 8 | zlib[1]) % 31 || zlib[1] & 32)
        return lp_fail(err, LP_ERR_CORRUPT, "the PNG holds no deflated image");
    *stream = (lp_bytes){zlib + 2, stream->size - 2};
    return LP_OK;
}

static lp_status inflate_rows(lp_bytes stream, lp_unfilter *rows, lp_buffer *window,
                              lp_error *err) {
    size_t stride = 1 + (size_t)rows->stored_width * rows->layout.channels;
    lp_inflater inflater;
    LP_TRY(rows->simd->codecs->inflate_start(&inflater, stream, stride, window, err));
    for (uint32_t y = 0; y < rows->layout.height; y++) {
        const uint8_t *row = rows->simd->codecs->inflate_take(&inflater, stride);
        if (!row)
            return lp_fail(err, LP_ERR_CORRUPT, "the PNG's image is damaged or ends at row %u", y);
        LP_TRY(lp_unfilter_row(rows, row[0], row + 1, err));
    }
    return LP_OK;
}

static lp_status check_fit(const lp_png_layout *found, const lp_png_layout *layout, lp_error *err) {
    uint32_t width = lp_png_stored_width(layout->width, layout->packing);
    if (found->width != width || found->height != layout->height)
        return lp_fail(err, LP_ERR_CORRUPT, "the PNG is %u x %u, but the first layer's is %u x %u",
                       found->width, found->height, width, layout->height);
    if (layout->packing && found->channels < 3)
        return lp_fail(err, LP_ERR_CORRUPT, "the PNG is grey, but the first layer's is packed RGB");
    return LP_OK;
}

lp_status lp_png_read_layer(const lp_simd *simd, lp_buffer *file, const lp_png_layout *layout,
                            const uint8_t *alike, lp_buffer *scratch, lp_buffer *layer,
                            lp_error *err) {
    lp_png_layout found, own = *layout;
    LP_TRY(lp_png_peek(lp_buffer_bytes(file), &found, err));
    LP_TRY(check_fit(&found, layout, err));
    LP_TRY(lp_buffer_reserve(file, LP_INFLATE_PADDING, err));
    const uint8_t *head = file->data;
    bool usual = head[LP_PNG_DEPTH] == 8 && !(head[LP_PNG_COLOUR] & ~(LP_PNG_RGB | LP_PNG_ALPHA)) &&
                 memcmp(head + LP_PNG_COLOUR + 1, "\0\0\0", 3) == 0;
    own.channels = found.channels;
    lp_unfilter rows;
    LP_TRY(lp_unfilter_start(&rows, simd, &own, alike, &scratch[0], layer, err));
    if (!usual)
        return lp_png_read_unusual(lp_buffer_bytes(file), &rows, &scratch[1], err);
    lp_bytes image;
    LP_TRY(gather_image(file, &image, err));
    LP_TRY(skip_zlib_header(&image, err));
    if (own.channels == 1) {
        LP_TRY(simd->codecs->inflate_sparse(image, &rows, &scratch[1], err));
        if (rows.y == own.height)
            return LP_OK;
        LP_TRY(lp_unfilter_start(&rows, simd, &own, alike, &scratch[0], layer, err));
    }
    return inflate_rows(image, &rows, &scratch[1], err);
}
