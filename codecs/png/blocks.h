/* Reading a deflate stream's blocks and symbols, whatever they are inflated to. */
#pragma once

#include <string.h>

#include "codecs/png/symbols.h"
#include "engine/base/buffer.h"
#include "engine/base/byte_order.h"

enum {
    LP_INFLATE_TABLE_BITS = 11,
    LP_INFLATE_PADDING = 128, /* readable bytes that follow the input, and what is taken */
};

/* A table entry: the value or base from bit 16, the kind, the code's length from bit 8, and in the
 * low byte that length plus the extra bits. */
enum { LP_ENTRY_PLAIN = 1 << 15, LP_ENTRY_MATCH = 1 << 14, LP_ENTRY_END = 1 << 13 };

typedef struct {
    uint32_t table[1 << LP_INFLATE_TABLE_BITS]; /* by the next bits; 0 for a longer code */
    /* The symbols that have a code, shortest first. The table has the first `short_count`. */
    uint32_t count, short_count;
    uint32_t entries[LP_LITERAL_SYMBOLS + 2];
    uint16_t codes[LP_LITERAL_SYMBOLS + 2];
} lp_inflate_code;

typedef struct {
    const uint8_t *next, *end;
    uint64_t bits;
    uint32_t count;
} lp_bit_reader;

typedef struct lp_blocks {
    lp_bit_reader in;
    bool has_codes, is_last; /* has_codes: a block that is not stored is open */
    uint32_t stored_left;
    size_t allowed;
    lp_inflate_code literals, distances;
} lp_blocks;

/* `stream` is raw deflate. */
void lp_blocks_start(lp_blocks *blocks, lp_bytes stream);

/* Allows as many more blocks as a row of this size could need. */
void lp_blocks_allow(lp_blocks *blocks, size_t row_bytes);

/* False if it is damaged, or there is none. */
bool lp_blocks_open_next(lp_blocks *blocks);

/* Leaves at least 56 bits, enough for a whole match. All 64 are the stream's, so the code after
 * that match can be looked up before the next refill. */
static inline void lp_refill_bits(lp_bit_reader *in) {
    uint64_t word;
    memcpy(&word, in->next, sizeof word);
    in->bits |= lp_little_64(word) << in->count;
    in->next += (63 - in->count) >> 3;
    in->count |= 56;
}

static inline uint32_t lp_take_bits(lp_bit_reader *in, uint32_t count) {
    uint32_t value = (uint32_t)(in->bits & ((UINT64_C(1) << count) - 1));
    in->bits >>= count;
    in->count -= count;
    return value;
}

static inline bool lp_bits_overran(const lp_bit_reader *in) {
    return in->next - (in->count >> 3) > in->end;
}

static inline uint32_t lp_find_long_code(const lp_inflate_code *code, uint64_t bits) {
    for (uint32_t i = code->short_count; i < code->count; i++)
        if ((bits & ((1u << (code->entries[i] >> 8 & 15)) - 1)) == code->codes[i])
            return code->entries[i];
    return 0;
}

/* The next symbol's entry, or 0 if the bits are no code. */
static inline uint32_t lp_peek_symbol(const lp_bit_reader *in, const lp_inflate_code *code) {
    uint32_t entry = code->table[in->bits & (LP_COUNT(code->table) - 1)];
    return __builtin_expect(!entry, 0) ? lp_find_long_code(code, in->bits) : entry;
}

static inline uint32_t lp_take_value(lp_bit_reader *in, uint32_t entry) {
    return (entry >> 16) + (lp_take_bits(in, entry & 63) >> (entry >> 8 & 15));
}

static inline uint32_t lp_take_symbol(lp_bit_reader *in, const lp_inflate_code *code,
                                      uint32_t *value) {
    uint32_t entry = lp_peek_symbol(in, code);
    *value = lp_take_value(in, entry);
    return entry;
}

/* A long run is the longest match over and over, so the bits from `start` on repeat. Takes the
 * whole repeats that are in the bit buffer, and counts them. */
static inline uint32_t lp_take_repeats(lp_bit_reader *in, const lp_bit_reader *start) {
    uint32_t period = start->count - in->count;
    uint32_t alike = (uint32_t)__builtin_ctzll((start->bits ^ in->bits) | UINT64_C(1) << in->count);
    uint32_t repeats = alike / period;
    lp_take_bits(in, repeats * period);
    return repeats;
}
