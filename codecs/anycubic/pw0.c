#include "codecs/anycubic/pw0.h"

#include "codecs/common/fields.h"
#include "codecs/common/simd.h"

enum { CHECKSUM_BYTES = 2 };

/* Only the last bytes can be a checksum or half a run. */
enum { TAIL_BYTES = 4 };

static bool is_plain(uint32_t level) {
    return level == 0 || level == LP_PW0_WHITE;
}

/* ---- Reading ---- */

/* Returns the size of the run at `code`. */
static inline uint32_t parse_run(const uint8_t *code, uint32_t *length, uint8_t *grey) {
    uint32_t level = code[0] >> 4, plain = is_plain(level);
    *length = (uint32_t)((code[0] & 15) << 8 | code[1]) >> (plain ? 0 : 8);
    *grey = (uint8_t)(17 * level);
    return 1 + plain;
}

static uint32_t parse(lp_parser_state *from, lp_spans *spans) {
    const uint8_t *at = from->at, *stop = from->end;
    uint32_t count = 0;
    for (; at < stop && count < LP_SPAN_BATCH; count++)
        at += parse_run(at, &spans->length[count], &spans->grey[count]);
    from->at = at;
    return count;
}

static uint32_t pixels_missing(const lp_sink *sink) {
    return (sink->height - sink->y) * sink->width - sink->x;
}

lp_status lp_pw0_read(lp_bytes data, lp_sink *sink, size_t *used, lp_error *err) {
    const uint8_t *start = data.data, *end = start + data.size;
    lp_parser_state from = {start, end - LP_MIN(data.size, TAIL_BYTES), 0};
    LP_TRY(lp_sink_parse(sink, &from, sink->simd->codecs->parse_pw0, parse, err));
    const uint8_t *at = from.at;
    lp_spans spans;
    while (at < end && pixels_missing(sink)) {
        uint8_t code[2] = {at[0], at + 1 < end ? at[1] : 0};
        size_t size = parse_run(code, spans.length, spans.grey), left = (size_t)(end - at);
        /* Half a run fills the rest, unless it only ends the zeros of a half-copied file. */
        if (size > left && !(at - start >= 2 && !at[-2] && !at[-1]))
            spans.length[0] = pixels_missing(sink);
        at += LP_MIN(size, left);
        LP_TRY(lp_sink_put(sink, &spans, 1, err));
    }
    *used = (size_t)(at - start);
    if (pixels_missing(sink))
        return lp_fail(err, LP_ERR_CORRUPT, "its runs stop %u pixels short of the image",
                       pixels_missing(sink));
    return LP_OK;
}

lp_status lp_pw0_decode(const lp_reader *reader, uint32_t index, lp_bytes data, lp_buffer *layer,
                        lp_error *err) {
    const lp_stack *stack = &reader->stack;
    if (!data.size)
        return lp_layer_flat(layer, stack->width, stack->height, 0, err);
    lp_sink sink;
    size_t used;
    LP_TRY(lp_sink_start(&sink, reader->ctx->simd, layer, stack->width, stack->height, data.size,
                         err));
    LP_TRY(lp_pw0_read(data, &sink, &used, err));
    LP_TRY(lp_sink_finish(&sink, NULL, err));
    if (used == data.size)
        return LP_OK;
    if (data.size - used != CHECKSUM_BYTES)
        return lp_fail(err, LP_ERR_CORRUPT, "its runs cover more than the image");
    uint64_t stored = lp_load((const uint8_t *)data.data + used, CHECKSUM_BYTES, LP_BIG);
    if (stored != lp_pw0_checksum((lp_bytes){data.data, used}))
        return lp_reader_bad_checksum(reader, index, err);
    return LP_OK;
}

bool lp_pw0_has_checksum(lp_bytes data, uint32_t pixels) {
    size_t at = 0;
    uint64_t covered = 0;
    while (at + 1 < data.size && covered < pixels) {
        uint32_t length;
        uint8_t grey;
        at += parse_run((const uint8_t *)data.data + at, &length, &grey);
        covered += length;
    }
    return data.size - at == CHECKSUM_BYTES;
}

/* ---- Writing ---- */

static uint8_t *put_span(uint8_t *to, uint32_t level, uint32_t length) {
    if (!is_plain(level)) {
        for (; length > LP_PW0_LONGEST_GREY; length -= LP_PW0_LONGEST_GREY)
            *to++ = (uint8_t)(level << 4 | LP_PW0_LONGEST_GREY);
        *to = (uint8_t)(level << 4 | length);
        return to + 1;
    }
    for (; length > LP_PW0_LONGEST_PLAIN; length -= LP_PW0_LONGEST_PLAIN, to += 2)
        lp_store(to, 2, LP_BIG, level << 12 | LP_PW0_LONGEST_PLAIN);
    lp_store(to, 2, LP_BIG, level << 12 | length);
    return to + 2;
}

uint8_t *lp_pw0_put(uint8_t *to, const lp_spans *spans, uint32_t first, uint32_t stop) {
    for (uint32_t i = first; i < stop; i++)
        to = put_span(to, spans->grey[i], spans->length[i]);
    return to;
}

static lp_status write_spans(lp_span_cursor *cursor, lp_buffer *out, uint32_t *lit, lp_error *err) {
    lp_spans spans;
    *lit = 0;
    for (uint32_t count; (count = lp_spans_next(cursor, &spans));) {
        uint32_t pixels = 0, black = 0;
        for (uint32_t i = 0; i < count; i++) {
            pixels += spans.length[i];
            black += spans.length[i] & -(uint32_t)(spans.grey[i] == 0);
        }
        *lit += pixels - black;
        size_t room = 2 * (count + black / LP_PW0_LONGEST_PLAIN) +
                      (pixels - black) / LP_PW0_LONGEST_GREY + 64;
        LP_TRY(lp_buffer_reserve(out, room, err));
        uint8_t *end = cursor->simd->codecs->put_pw0(out->data + out->size, &spans, 0, count);
        out->size = (size_t)(end - out->data);
    }
    return LP_OK;
}

lp_status lp_pw0_encode(const lp_simd *simd, const lp_layer *layer, bool with_checksum,
                        lp_buffer *out, uint32_t *lit, lp_error *err) {
    uint8_t levels[256], checksum[CHECKSUM_BYTES];
    for (int grey = 0; grey < 256; grey++)
        levels[grey] = (uint8_t)(grey >> 4);
    lp_span_cursor cursor = lp_spans_start(simd, layer, levels);
    size_t start = out->size;
    LP_TRY(write_spans(&cursor, out, lit, err));
    if (!with_checksum)
        return LP_OK;
    lp_bytes runs = {out->data + start, out->size - start};
    lp_store(checksum, sizeof checksum, LP_BIG, lp_pw0_checksum(runs));
    return lp_buffer_append(out, checksum, sizeof checksum, err);
}

void lp_pw0_stored_greys(uint8_t *stored_grey) {
    for (int grey = 0; grey < 256; grey++)
        stored_grey[grey] = (uint8_t)(17 * (grey >> 4));
}

/* ---- The checksum: the table of CRC-16/ARC, used in a way of its own ---- */

static uint16_t checksum_step(const uint16_t *table, uint32_t sum, uint32_t byte) {
    return (uint16_t)(sum << 8 ^ table[sum >> 8 ^ byte]);
}

uint16_t lp_pw0_checksum(lp_bytes runs) {
    enum { SLICES = 8 };
    uint16_t tables[SLICES][256], sum = 0; /* [k]: a byte's effect, k bytes later */
    const uint16_t *table = tables[0];
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t entry = byte;
        for (int bit = 0; bit < 8; bit++)
            entry = entry >> 1 ^ (entry & 1) * 0xA001;
        tables[0][byte] = (uint16_t)entry;
    }
    for (int k = 1; k < SLICES; k++)
        for (int byte = 0; byte < 256; byte++)
            tables[k][byte] = checksum_step(table, tables[k - 1][byte], 0);

    const uint8_t *at = runs.data;
    size_t left = runs.size;
    for (; left >= SLICES; left -= SLICES, at += SLICES) {
        uint32_t next = 0;
        for (int k = 0; k < SLICES; k++)
            next ^= tables[SLICES - 1 - k][(table[at[k]] ^ (k < 2 ? sum >> 8 * (1 - k) : 0)) & 255];
        sum = (uint16_t)next;
    }
    for (; left; left--)
        sum = checksum_step(table, sum, table[*at++] & 255);
    return (uint16_t)((table[sum & 255] << 8) + table[sum >> 8]);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->parse_pw0 = parse;
    simd->codecs->put_pw0 = lp_pw0_put;
}
