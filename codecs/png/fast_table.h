/* The table that decodes literals and matches at distance 1, by the next bits of the stream. An
 * entry takes a symbol together with the matches that begin within those bits, so it always adds
 * bytes of one value: its literal, or else the value before. */
#pragma once

#include "codecs/png/blocks.h"

enum { LP_FAST_ENTRIES = 1 << LP_INFLATE_TABLE_BITS, LP_FAST_LONGEST = 1549 /* bytes */ };

/* An entry's fields, from the lowest:
 *
 *     6 bits   how many bits it takes, which is at most 21
 *     2 bits   LP_FAST_LITERAL and LP_FAST_OTHER
 *     8 bits   the literal
 *     4 bits   how many of the bits that it takes are its tail
 *    12 bits   the bytes that it adds, without the tail's
 *
 * The index may not cover the last match's tail: its extra bits, and above them its distance's
 * code. The entry applies only if that code turns out to be distance 1's. Other symbols, and codes
 * that are longer than the index, have the entry 0. The sum of two entries does what they do one
 * after the other, if the first has no tail and the second no literal. */
enum {
    LP_FAST_BITS = 63,
    LP_FAST_LITERAL = 1 << 6,
    LP_FAST_OTHER = 1 << 7, /* in no entry of the table; see lp_fast_entry() */
    LP_FAST_VALUE_AT = 8,
    LP_FAST_TAIL_AT = 16,
    LP_FAST_LENGTH_AT = 20
};

typedef struct {
    uint32_t code, bits; /* no bits: distance 1 has no code that the table can use */
} lp_distance1_code;

typedef struct lp_fast_table {
    uint32_t entries[LP_FAST_ENTRIES];
    lp_distance1_code distance;
} lp_fast_table;

/* For the block that is open. */
void lp_fast_table_build(const lp_blocks *blocks, lp_fast_table *table);

/* The entry for one `symbol` of an lp_inflate_code. If that is no literal or match, the entry only
 * takes a bit and has LP_FAST_OTHER. */
static inline uint32_t lp_fast_entry(uint32_t symbol, lp_distance1_code distance) {
    uint32_t bits = symbol & 63, code_bits = symbol >> 8 & 15, value = symbol >> 16;
    if (symbol & LP_ENTRY_PLAIN)
        return bits | LP_FAST_LITERAL | value << LP_FAST_VALUE_AT | 1U << LP_FAST_LENGTH_AT;
    if (!(symbol & LP_ENTRY_MATCH))
        return 1 | LP_FAST_OTHER;
    bits += distance.bits;
    return bits | (bits - code_bits) << LP_FAST_TAIL_AT | value << LP_FAST_LENGTH_AT;
}

/* The bytes that `entry` adds if the stream goes on with `bits`, or 0 if it does not apply. */
static inline uint32_t lp_fast_length(uint32_t entry, uint64_t bits, lp_distance1_code distance) {
    uint32_t taken = entry & LP_FAST_BITS, tail_bits = entry >> LP_FAST_TAIL_AT & 15;
    uint32_t tail_mask = (1U << tail_bits) - 1, code = (uint32_t)(bits << distance.bits >> taken);
    if (!entry || (code ^ distance.code) & ((1U << distance.bits) - 1) & tail_mask)
        return 0;
    uint32_t extra = (uint32_t)(bits >> (taken - tail_bits)) & tail_mask >> distance.bits;
    return (entry >> LP_FAST_LENGTH_AT) + extra;
}
