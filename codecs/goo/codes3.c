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

/* The bytes h of a code that is no step, with 0 for those that it lacks. */
typedef struct {
    uint8_t high, middle, low;
} length_bytes;

LP_INLINE length_bytes length_bytes_of(const lp_codes *codes, size_t i) {
    uint8_t head = codes->byte[0][i], form = head & 0x30;
    bool has_grey = (head & KIND) == GREY;
    uint8_t first = lp_either(has_grey, codes->byte[2][i], codes->byte[1][i]);
    uint8_t second = lp_either(has_grey, codes->byte[3][i], codes->byte[2][i]);
    uint8_t third = lp_either(has_grey, codes->byte[4][i], codes->byte[3][i]);
    return (length_bytes){
        lp_either(form == 0x30, first, 0),
        lp_either(form == 0x30, second, lp_either(form == 0x20, first, 0)),
        lp_either(form == 0x30, third,
                  lp_either(form == 0x20, second, lp_either(form == 0x10, first, 0)))};
}

enum { HAS_STEP = 1, HAS_LONG_RUN = 0xF0 };

/* Reads every code as if it were no step and its length had only 16 bits, since widening the other
 * bytes would take as long again. Tells which of those is untrue of some code. */
LP_INLINE uint8_t read_runs(const lp_codes *restrict codes, size_t count,
                            lp_spans *restrict spans) {
    uint8_t oddities[LP_COUNT(spans->grey)], all = 0;
    for (size_t i = 0; i < lp_whole_vectors(count); i++) {
        uint8_t head = codes->byte[0][i], kind = head & KIND;
        length_bytes h = length_bytes_of(codes, i);
        uint8_t lower = (uint8_t)(h.low << 4) | (head & 15);
        uint8_t upper = (uint8_t)(h.middle << 4) | h.low >> 4;
        spans->length[i] = (uint16_t)(upper << 8 | lower);
        spans->grey[i] =
            lp_either(kind == GREY, codes->byte[1][i], lp_either(kind == WHITE, 255, 0));
        oddities[i] = lp_either(kind == STEP, HAS_STEP,
                                lp_either(h.high != 0, HAS_LONG_RUN, h.middle & 0xF0));
    }
    memset(oddities + count, 0, 64);
    for (size_t i = 0; i < lp_whole_vectors(count); i++)
        all |= oddities[i];
    return all;
}

/* Adds the bits of the lengths that read_runs() left out. */
LP_INLINE void read_long_runs(const lp_codes *restrict codes, size_t count,
                              lp_spans *restrict spans) {
    for (size_t i = 0; i < lp_whole_vectors(count); i++) {
        length_bytes h = length_bytes_of(codes, i);
        spans->length[i] |= (uint32_t)(uint16_t)(h.high << 8 | h.middle) << 12;
    }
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
        uint8_t oddities = read_runs(&codes, count, &spans);
        if (oddities & HAS_LONG_RUN)
            read_long_runs(&codes, count, &spans);
        if (oddities & HAS_STEP && !read_steps(sink->simd, &codes, count, piece->grey, &spans))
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
