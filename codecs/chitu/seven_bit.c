/* A code starts with the bits Fvvvvvvv: one pixel of level v or, if F is set, as many as the
 * big-endian length behind it says. That starts with 0, 10, 110 or 1110, for 7 to 28 bits. */
#include "codecs/chitu/runs.h"
#include "codecs/common/fields.h"

enum { HAS_LENGTH = 0x80, LONGEST = (1 << 28) - 1, LONGEST_IN_WORD = (1 << 21) - 1 };

static const lp_code_sizes sizes = {.first = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                              1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                                    .second = {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4}};

/* ---- Decoding ---- */

LP_INLINE uint8_t mask_of(bool condition) {
    return condition ? 255 : 0;
}

/* Returns whether every length is of a known form. */
LP_INLINE bool read_runs(const lp_codes *restrict codes, size_t count, lp_spans *restrict spans) {
    for (size_t i = 0; i < lp_whole_vectors(count); i++) {
        uint8_t head = codes->byte[0][i], given = codes->byte[1][i], two = codes->byte[2][i];
        uint8_t three = codes->byte[3][i], four = codes->byte[4][i];
        uint8_t has_length = mask_of(head >= HAS_LENGTH);
        uint8_t one = (given & has_length) | (1 & ~has_length);
        uint8_t from2 = mask_of(one >= 0x80), from3 = mask_of(one >= 0xC0);
        uint8_t is4 = mask_of(one >= 0xE0), is3 = from3 ^ is4, is2 = from2 ^ from3;
        uint8_t lowest = (one & ~from2) | (two & is2) | (three & is3) | (four & is4);
        uint8_t low = (one & 0x3F & is2) | (two & is3) | (three & is4);
        uint8_t high = (one & 0x1F & is3) | (two & is4), highest = one & 0x0F & is4;
        uint16_t lower = (uint16_t)(lowest | low << 8), upper = (uint16_t)(high | highest << 8);
        spans->length[i] = (uint32_t)upper << 16 | lower;
        spans->grey[i] = lp_seven_bit_grey(head);
    }
    uint8_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t one = codes->byte[1][i] & mask_of(codes->byte[0][i] >= HAS_LENGTH);
        worst = LP_MAX(worst, one);
    }
    return worst < 0xF0;
}

static lp_status decode(lp_bytes data, lp_sink *sink, lp_error *err) {
    const uint8_t *at = data.data, *end = at + data.size;
    lp_codes codes;
    lp_spans spans;
    while (at < end) {
        uint32_t count = lp_codes_split(sink->simd, &sizes, &at, end, &codes);
        if (!read_runs(&codes, count, &spans) || at > end)
            return lp_fail(err, LP_ERR_CORRUPT, "a run has no valid length");
        LP_TRY(lp_sink_put(sink, &spans, count, err));
    }
    return LP_OK;
}

/* ---- Encoding ---- */

/* For lengths up to LONGEST_IN_WORD. */
LP_INLINE uint32_t make_code(uint32_t length, uint32_t level, uint32_t *size) {
    uint32_t marked = length >= 1 << 7 ? length << 8 | 0x800000 : length << 16;
    marked = length >= 1 << 14 ? length | 0xC00000 : marked;
    *size = 1 + (length > 1) + (length >= 1 << 7) + (length >= 1 << 14);
    return level | (length > 1 ? HAS_LENGTH : 0) | (marked >> 8 & 0xFF00) | (marked & 0xFF00) << 8 |
           marked << 24;
}

static uint8_t *put_one_by_one(const lp_spans *spans, size_t count, uint8_t *to) {
    for (size_t i = 0; i < count; i++) {
        for (uint32_t left = spans->length[i], length, size; left; left -= length, to += size) {
            length = LP_MIN(left, LONGEST);
            lp_store(to, 4, LP_LITTLE, make_code(length, spans->grey[i], &size));
            if (length > LONGEST_IN_WORD) {
                lp_store(to + 1, 4, LP_BIG, 0xE0000000 | length);
                size = LP_CODE_BYTES;
            }
        }
    }
    return to;
}

static lp_status encode(const lp_simd *simd, const lp_layer *layer, lp_buffer *out, lp_error *err) {
    uint8_t levels[256];
    for (int grey = 0; grey < 256; grey++)
        levels[grey] = (uint8_t)(grey >> 1);
    lp_span_cursor cursor = lp_spans_start(simd, layer, levels);
    LP_TRY(lp_buffer_reserve(out, 2 * (size_t)lp_layer_runs(layer) + 6 * LP_SPAN_BATCH, err));
    lp_spans spans;
    lp_code_words words;
    for (size_t count; (count = lp_spans_next(&cursor, &spans));) {
        LP_TRY(lp_buffer_reserve(out, LP_CODE_BYTES * (count + 4) + LP_CODE_SLACK, err));
        uint32_t all = 0;
        for (size_t i = 0; i < count; i++) {
            words.word[i] = make_code(spans.length[i], spans.grey[i], &words.size[i]);
            all |= spans.length[i];
        }
        uint8_t *to = out->data + out->size;
        to = all > LONGEST_IN_WORD ? put_one_by_one(&spans, count, to)
                                   : simd->codecs->pack_codes(&words, (uint32_t)count, to);
        out->size = (size_t)(to - out->data);
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->seven_bit_decode = decode;
    simd->codecs->seven_bit_encode = encode;
}
