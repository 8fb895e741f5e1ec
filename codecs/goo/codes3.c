/* The run codes of goo V3.0. A code starts with the bits kkffllll.
 *
 *   kk = 0, 1, 3   black, the grey in the next byte, or white; then ff big-endian bytes h.
 *                  The length is 16 h + llll.
 *   kk = 2         a step of llll from the grey before, downwards if ff >= 2. If ff is odd, a
 *                  length byte follows; otherwise the length is 1. */
#include "codecs/common/fields.h"
#include "codecs/common/simd.h"

enum { BLACK = 0x00, GREY = 0x40, STEP = 0x80, WHITE = 0xC0, KIND = 0xC0 };
enum { LONGEST = (1 << 28) - 1 };

static const lp_code_sizes sizes = {.first = {1, 1, 2, 2, 3, 3, 4, 4, 2, 2, 3, 3, 4, 4, 5, 5,
                                              1, 1, 2, 2, 1, 1, 2, 2, 1, 1, 2, 2, 3, 3, 4, 4}};

/* ---- Decoding ---- */

/* Reads every code as if it were no step, and returns whether that is so. */
LP_INLINE bool read_runs(const lp_codes *restrict codes, size_t count, lp_spans *restrict spans) {
    for (size_t i = 0; i < lp_whole_vectors(count); i++) {
        uint8_t head = codes->byte[0][i], kind = head & KIND, form = head & 0x30;
        uint8_t one = codes->byte[1][i], two = codes->byte[2][i], three = codes->byte[3][i];
        uint8_t four = codes->byte[4][i];
        uint8_t first = kind == GREY ? two : one, second = kind == GREY ? three : two;
        uint8_t third = kind == GREY ? four : three;
        uint8_t high = form == 0x30 ? first : 0;
        uint8_t middle = (form == 0x30 ? second : 0) | (form == 0x20 ? first : 0);
        uint8_t low =
            (form == 0x30 ? third : 0) | (form == 0x20 ? second : 0) | (form == 0x10 ? first : 0);
        uint16_t lower = (uint16_t)((uint8_t)(head << 4) | low << 8);
        uint16_t upper = (uint16_t)(middle | high << 8);
        spans->length[i] = ((uint32_t)upper << 16 | lower) >> 4;
        spans->grey[i] = (kind == GREY ? one : 0) | (kind == WHITE ? 255 : 0);
    }
    uint8_t nearest = 255;
    for (size_t i = 0; i < count; i++)
        nearest = LP_MIN(nearest, (uint8_t)(codes->byte[0][i] ^ STEP));
    return nearest & KIND;
}

/* Mends what read_runs() made of the steps, using the last two columns as scratch. */
LP_INLINE bool read_steps(const lp_simd *simd, lp_codes *restrict codes, size_t count, uint8_t grey,
                          lp_spans *restrict spans) {
    for (size_t i = 0; i < lp_whole_vectors(count); i++) {
        uint8_t head = codes->byte[0][i], size = head & 15;
        uint8_t change = lp_either((head & 0x20) != 0, (uint8_t)-size, size);
        uint8_t length = lp_either((head & 0x10) != 0, codes->byte[1][i], 1);
        bool is_step = (head & KIND) == STEP;
        spans->length[i] ^= (spans->length[i] ^ length) & -(uint32_t)is_step;
        codes->byte[3][i] = lp_either(is_step, change, spans->grey[i]);
        codes->byte[4][i] = lp_either(is_step, 255, 0);
    }
    return simd->codecs->follow_steps(codes->byte[3], codes->byte[4], (uint32_t)count, grey,
                                      spans->grey);
}

static lp_status decode(lp_code_piece *piece, lp_sink *sink, lp_error *err) {
    lp_codes codes;
    lp_spans spans = {0};
    while (piece->at < piece->end) {
        uint32_t count = lp_codes_split(sink->simd, &sizes, &piece->at, piece->end, &codes);
        if (piece->at > piece->end + piece->overhang)
            return lp_fail(err, LP_ERR_CORRUPT, "its last code is cut short");
        if (!read_runs(&codes, count, &spans) &&
            !read_steps(sink->simd, &codes, count, piece->grey, &spans))
            return lp_fail(err, LP_ERR_CORRUPT, "a step leaves the range of greys");
        piece->grey = spans.grey[count - 1];
        LP_TRY(lp_sink_put(sink, &spans, count, err));
    }
    return LP_OK;
}

static bool has_steps(const lp_simd *simd, lp_bytes bytes) {
    lp_codes codes;
    uint8_t found = 0;
    for (const uint8_t *at = bytes.data, *end = at + bytes.size; at < end && !found;) {
        size_t count = lp_codes_split(simd, &sizes, &at, end, &codes);
        for (size_t i = 0; i < count; i++)
            found |= (codes.byte[0][i] & KIND) == STEP;
    }
    return found;
}

/* ---- Encoding ---- */

/* A code's first four bytes, and its size. Only a grey run of 2^20 pixels or more has a fifth. */
LP_INLINE uint32_t make_code(uint32_t length, uint32_t grey, uint32_t *size) {
    uint32_t form = (length >= 1 << 4) + (length >= 1 << 12) + (length >= 1 << 20);
    uint32_t high = length >> 4;
    high = length >= 1 << 12 ? high : high << 8;
    high = length >= 1 << 20 ? high : high << 8;
    high = (high >> 8 & 0xFF00) | (high & 0xFF00) << 8 | high << 24;
    bool is_plain = grey - 1 >= 254;
    *size = form + (is_plain ? 1 : 2);
    return (is_plain ? high | (grey & KIND) : (high | grey) << 8 | GREY) | form << 4 |
           (length & 15);
}

static uint8_t *put_one_by_one(const lp_spans *spans, size_t count, uint8_t *to) {
    for (size_t i = 0; i < count; i++)
        for (uint32_t left = spans->length[i], length, size; left; left -= length, to += size) {
            length = LP_MIN(left, LONGEST);
            lp_store(to, 4, LP_LITTLE, make_code(length, spans->grey[i], &size));
            to[4] = (uint8_t)(length >> 4);
        }
    return to;
}

static lp_status encode(lp_span_cursor *cursor, lp_buffer *out, lp_error *err) {
    lp_spans spans;
    lp_code_words words;
    for (size_t count; (count = lp_spans_next(cursor, &spans));) {
        LP_TRY(lp_buffer_reserve(out, LP_CODE_BYTES * (count + 4) + LP_CODE_SLACK, err));
        uint32_t too_long = 0;
        for (size_t i = 0; i < count; i++) {
            words.word[i] = make_code(spans.length[i], spans.grey[i], &words.size[i]);
            too_long |= spans.length[i] >> 28 | (words.size[i] + 3) >> 3;
        }
        uint8_t *to = out->data + out->size;
        to = too_long ? put_one_by_one(&spans, count, to)
                      : cursor->simd->codecs->pack_codes(&words, (uint32_t)count, to);
        out->size = (size_t)(to - out->data);
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->goo3_decode = decode;
    simd->codecs->goo3_encode = encode;
    simd->codecs->goo3_has_steps = has_steps;
}
