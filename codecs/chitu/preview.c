/* Previews: RGB565 words whose lowest green bit says that a count of further copies follows. */
#include <string.h>

#include "codecs/chitu/chitu.h"
#include "codecs/common/preview.h"

enum { HAS_COUNT = 0x20, COUNT_MARK = 0x3000, COUNT_BITS = 0xFFF, MOST_COPIES = 0xFFE };

/* Words beyond the picture are ignored, and pixels that they do not reach are black. */
static void expand(lp_bytes words, lp_buffer *rgb) {
    const uint8_t *at = words.data, *end = at + words.size;
    memset(rgb->data, 0, rgb->size);
    for (size_t filled = 0; end - at >= 2; at += 2) {
        uint32_t word = (uint32_t)lp_load(at, 2, LP_LITTLE), count = 1;
        if (word & HAS_COUNT)
            count += lp_load(at += 2, 2, LP_LITTLE) & COUNT_BITS;
        for (; count && filled < rgb->size; count--, filled += 3)
            lp_rgb565_unpack((word & ~HAS_COUNT) | (word >> 5 & HAS_COUNT), rgb->data + filled);
    }
}

static uint64_t pixel_count(const chitu_header *header, int preview) {
    return (uint64_t)header->preview_size[preview][0] * header->preview_size[preview][1];
}

lp_status lp_chitu_read_preview(const lp_reader *reader, lp_preview *largest, lp_error *err) {
    const chitu_header *header = &((const chitu_file *)reader->state)->header;
    int preview = pixel_count(header, 1) > pixel_count(header, 0);
    chitu_part part = chitu_pixels(preview);
    if (!header->size[part])
        return LP_OK;
    LP_TRY(lp_preview_size(largest, header->preview_size[preview][0],
                           header->preview_size[preview][1], err));
    lp_buffer words = {.pool = largest->rgb.pool};
    lp_status status =
        lp_file_load(&reader->file, header->at[part], header->size[part], &words, err);
    if (status == LP_OK)
        expand(lp_buffer_bytes(&words), &largest->rgb);
    lp_buffer_release(&words);
    return status;
}

static uint32_t colour(const uint8_t *rgb, size_t pixel) {
    return lp_rgb565_pack(rgb + 3 * pixel) & ~HAS_COUNT;
}

static size_t pack(const uint8_t *rgb, size_t pixels, uint32_t most_copies, uint8_t *words) {
    uint8_t *to = words;
    for (size_t first = 0; first < pixels; first++) {
        uint32_t word = colour(rgb, first), copies = 0;
        for (; copies < most_copies && first + 1 < pixels && colour(rgb, first + 1) == word;
             first++)
            copies++;
        if (copies)
            word |= HAS_COUNT | (COUNT_MARK + copies) << 16;
        lp_store(to, copies ? 4 : 2, LP_LITTLE, word);
        to += copies ? 4 : 2;
    }
    return (size_t)(to - words);
}

lp_status lp_chitu_encode_preview(const lp_writer *writer, const uint32_t size[2], lp_buffer *out,
                                  lp_error *err) {
    lp_preview scaled = {.rgb.pool = out->pool};
    lp_status status = lp_preview_scale(&writer->preview, size[0], size[1], &scaled, err);
    if (status == LP_OK)
        status = lp_buffer_resize(out, scaled.rgb.size, err);
    if (status == LP_OK)
        out->size = pack(scaled.rgb.data, scaled.rgb.size / 3,
                         writer->draws_preview ? 0 : MOST_COPIES, out->data);
    lp_buffer_release(&scaled.rgb);
    return status;
}
