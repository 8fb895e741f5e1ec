/* The table with which sparse.c decodes literals and matches at distance 1, by the next bits of the
 * stream. An entry takes a symbol together with the matches that begin within those bits, so it
 * always adds bytes of one value. It takes at most 21 bits, and adds at most 1,549 bytes. */
#pragma once

#include "codecs/png/blocks.h"

enum { LP_FAST_ENTRIES = 1 << LP_INFLATE_TABLE_BITS };

/* What the next bits do if they are a literal, matches at distance 1, or both. The index does not
 * cover the last match's tail: its extra bits, and above them its distance's code. Read as one
 * number, the tail is `least` plus the extra length if that distance is 1.
 *
 * The decoder is bound by its count of instructions. So each field is an array of its own, of a
 * type that an instruction can use straight from memory. */
typedef struct {
    uint8_t bits[LP_FAST_ENTRIES], tail_at[LP_FAST_ENTRIES];
    uint16_t least[LP_FAST_ENTRIES];
    uint16_t tails[LP_FAST_ENTRIES]; /* counts the extra lengths, and is 0 for any other symbol */
    uint16_t length[LP_FAST_ENTRIES];
    /* The value is that of the last run under the mask `kept`, with the bits of `value` set. */
    uint8_t kept[LP_FAST_ENTRIES], value[LP_FAST_ENTRIES];
    bool least_is_zero; /* in every entry */
} lp_fast_table;

/* For the block that is open. */
void lp_fast_table_build(const lp_blocks *blocks, lp_fast_table *table);
