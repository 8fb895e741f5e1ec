/* The table with which sparse.c decodes literals and matches at distance 1, by the next bits of the
 * stream. An entry takes a symbol together with the matches that begin within those bits, so it
 * always adds bytes of one value. It takes at most 21 bits, and adds at most 1,549 bytes. */
#pragma once

#include "codecs/png/blocks.h"

enum { LP_FAST_NO_VALUE = 256, LP_FAST_ENTRIES = 1 << LP_INFLATE_TABLE_BITS };

/* What the next bits do if they are a literal, matches at distance 1, or both. The index does not
 * cover the last match's tail: its extra bits, and above them its distance's code. Read as one
 * number, the tail is `least` plus the extra length if that distance is 1. */
typedef struct {
    uint8_t bits, tail_at;
    uint8_t least, tails; /* `tails` counts the extra lengths, and is 0 for any other symbol */
    uint16_t length;
    uint16_t value; /* LP_FAST_NO_VALUE: that of the last run */
} lp_fast_entry;

/* For the block that is open. */
void lp_fast_table_build(const lp_blocks *blocks, lp_fast_entry table[LP_FAST_ENTRIES]);

/* The entry applies if this is less than its `tails`. */
static inline uint32_t lp_fast_extra_length(const lp_fast_entry *fast, uint64_t bits) {
    return (uint32_t)((bits & ((UINT64_C(1) << fast->bits) - 1)) >> fast->tail_at) - fast->least;
}
