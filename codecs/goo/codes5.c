/* The run codes of goo V5. There is a current level, which is 0 at first.
 *
 *   00000nnn v       n + 1 pixels of level v
 *   00nnnvvv         n pixels of level v, where 7 means the top level
 *   01ffllll + ff    16 h + llll + 1 more pixels, where h is the ff bytes, little-endian
 *   10dddddd         one pixel, d - 32 levels from the last; 0 means +32 */
#include "codecs/common/fields.h"
#include "codecs/common/simd.h"

enum { SHORT_RUN = 0x08, MORE = 0x40, CHANGE = 0x80, NO_CHANGE = 0xA0, UNDEFINED = 0xC0 };
enum { MOST_MORE = 1 << 28 };

static const lp_code_sizes sizes = {.first = {2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4,
                                              1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};

/* ---- Decoding ---- */

/* Gives the lengths, and leaves levels and changes of level in the last two columns. */
LP_INLINE void read_codes(lp_codes *restrict codes, size_t count, uint8_t top,
                          lp_spans *restrict spans) {
    for (size_t i = 0; i < lp_whole_vectors(count); i++) {
        uint8_t code = codes->byte[0][i], one = codes->byte[1][i], two = codes->byte[2][i];
        uint8_t three = codes->byte[3][i], low = code & 7;
        bool is_more = (code & 0xC0) == MORE;
        uint8_t form = lp_either(is_more, code & 0x30, 0);
        uint8_t first = lp_either(code < SHORT_RUN, code, (uint8_t)((code >> 3) - 1));
        first = lp_either(code < MORE, first, lp_either(is_more, code, 0));
        uint16_t lower = (uint16_t)((uint8_t)(first << 4) | lp_either(form != 0, one, 0) << 8);
        uint16_t upper =
            (uint16_t)(lp_either(form >= 0x20, two, 0) | lp_either(form == 0x30, three, 0) << 8);
        spans->length[i] = (((uint32_t)upper << 16 | lower) >> 4) + 1;
        uint8_t level = lp_either(code < SHORT_RUN, one, lp_either(low == 7, top, low));
        uint8_t change = lp_either(code == NO_CHANGE, 32, (uint8_t)(code - NO_CHANGE));
        codes->byte[3][i] = lp_either(code < MORE, level, lp_either(is_more, 0, change));
        codes->byte[4][i] = lp_either(code >= MORE, 255, 0);
    }
}

LP_INLINE uint8_t largest(const uint8_t *bytes, size_t count) {
    uint8_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = LP_MAX(most, bytes[i]);
    return most;
}

static lp_status decode(lp_code_piece *piece, uint32_t top, lp_sink *sink, lp_error *err) {
    uint32_t scale = ((255 << 16) + top / 2) / top; /* gives just what lp_goo5_grey() does */
    lp_codes codes;
    lp_spans spans;
    while (piece->at < piece->end) {
        uint32_t count = lp_codes_split(sink->simd, &sizes, &piece->at, piece->end, &codes);
        if (piece->at > piece->end + piece->overhang)
            return lp_fail(err, LP_ERR_CORRUPT, "its last code is cut short");
        if (largest(codes.byte[0], count) >= UNDEFINED)
            return lp_fail(err, LP_ERR_CORRUPT, "it holds a code that is not defined");
        read_codes(&codes, count, (uint8_t)top, &spans);
        if (!sink->simd->codecs->follow_steps(codes.byte[3], codes.byte[4], count, piece->grey,
                                              spans.grey) ||
            largest(spans.grey, count) > top)
            return lp_fail(err, LP_ERR_CORRUPT, "a code leaves the range of greys");
        piece->grey = spans.grey[count - 1];
        for (size_t i = 0; i < lp_whole_vectors(count); i++)
            spans.grey[i] = (uint8_t)((spans.grey[i] * scale + (1 << 15)) >> 16);
        LP_TRY(lp_sink_put(sink, &spans, count, err));
    }
    return LP_OK;
}

/* ---- Encoding. As the vendor does: a change of level, then the rest of the run. ---- */

/* The code for `length` more pixels, and its size, which is 0 for none. */
LP_INLINE uint32_t make_more(uint32_t length, uint32_t *size) {
    uint32_t rest = length - 1;
    uint32_t form = (rest >= 1 << 4) + (rest >= 1 << 12) + (rest >= 1 << 20);
    *size = length ? 1 + form : 0;
    return MORE | form << 4 | (rest & 15) | rest >> 4 << 8;
}

static uint8_t *put_run(uint8_t *to, uint32_t length, int level, int last) {
    uint32_t first = level == last ? LP_MIN(length, 7) : 1; /* an image's opening black */
    if (level == last) {
        *to++ = (uint8_t)(first << 3);
    } else if (level - last >= -32 && level - last < 32) {
        *to++ = (uint8_t)(NO_CHANGE + level - last);
    } else {
        *to++ = 0;
        *to++ = (uint8_t)level;
    }
    for (uint32_t left = length - first, size; left; left -= LP_MIN(left, MOST_MORE), to += size)
        lp_store(to, 4, LP_LITTLE, make_more(LP_MIN(left, MOST_MORE), &size));
    return to;
}

static lp_status encode(lp_span_cursor *cursor, lp_buffer *out, lp_error *err) {
    lp_spans spans;
    lp_code_words words;
    uint8_t last = 0;
    for (size_t count; (count = lp_spans_next(cursor, &spans)); last = spans.grey[count - 1]) {
        LP_TRY(lp_buffer_reserve(out, 6 * (count + 4) + LP_CODE_SLACK, err));
        uint32_t unusual = 0;
        for (size_t i = 1; i < count; i++) {
            uint32_t change = 32U + spans.grey[i] - spans.grey[i - 1], size;
            words.word[i - 1] = make_more(spans.length[i] - 1, &size) << 8 | (CHANGE + change);
            words.size[i - 1] = 1 + size;
            unusual |= change >> 6 | size >> 2;
        }
        uint8_t *to = put_run(out->data + out->size, spans.length[0], spans.grey[0], last);
        for (size_t i = 1; unusual && i < count; i++)
            to = put_run(to, spans.length[i], spans.grey[i], spans.grey[i - 1]);
        if (!unusual)
            to = cursor->simd->codecs->pack_codes(&words, (uint32_t)count - 1, to);
        out->size = (size_t)(to - out->data);
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->goo5_decode = decode;
    simd->codecs->goo5_encode = encode;
}
