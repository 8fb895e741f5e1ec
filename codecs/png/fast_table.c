#include "codecs/png/fast_table.h"

/* Two entries and the next index then fit one refill, and `least` fits a byte. */
enum { LONGEST_DISTANCE1_CODE = 5, GREATEST_DISTANCE1_CODE = 7 };

typedef struct {
    uint32_t code, bits; /* no bits: distance 1 has no code that the table can use */
} distance1_code;

static distance1_code find_distance1_code(const lp_inflate_code *distances) {
    for (uint32_t code = 0; code <= GREATEST_DISTANCE1_CODE; code++) {
        uint32_t entry = distances->table[code];
        if (entry >> 16 == 1 && (entry & 63) <= LONGEST_DISTANCE1_CODE)
            return (distance1_code){code, entry & 63};
    }
    return (distance1_code){0};
}

static lp_fast_entry fast_entry_for(uint32_t entry, distance1_code distance) {
    uint8_t bits = entry & 63, code_bits = entry >> 8 & 15;
    if (entry & LP_ENTRY_PLAIN)
        return (lp_fast_entry){bits, bits, .tails = 1, .length = 1,
                               .value = (uint16_t)(entry >> 16)};
    if (!(entry & LP_ENTRY_MATCH) || !distance.bits)
        return (lp_fast_entry){0};
    return (lp_fast_entry){.bits = (uint8_t)(bits + distance.bits),
                           .tail_at = code_bits,
                           .least = (uint8_t)(distance.code << (bits - code_bits)),
                           .tails = (uint8_t)(1U << (bits - code_bits)),
                           .length = (uint16_t)(entry >> 16),
                           .value = LP_FAST_NO_VALUE};
}

/* Adds to an entry the matches that follow it. Their entries have lower indices, and are not merged
 * yet. A tail beyond the index is a bet on distance 1, which pays only if that is the usual one. */
static lp_fast_entry merge_matches(const lp_fast_entry *table, uint32_t index, bool bets) {
    lp_fast_entry all = table[index];
    while (all.bits < LP_INFLATE_TABLE_BITS && lp_fast_extra_length(&all, index) < all.tails) {
        uint32_t rest = index >> all.bits;
        const lp_fast_entry *next = &table[rest];
        if (next->value != LP_FAST_NO_VALUE ||
            all.bits + (bets ? next->tail_at : next->bits) > LP_INFLATE_TABLE_BITS ||
            (!bets && lp_fast_extra_length(next, rest) >= next->tails))
            break;
        all = (lp_fast_entry){
            (uint8_t)(all.bits + next->bits),
            (uint8_t)(all.bits + next->tail_at),
            next->least,
            next->tails,
            (uint16_t)(all.length + lp_fast_extra_length(&all, index) + next->length),
            all.value};
    }
    return all;
}

void lp_fast_table_build(const lp_blocks *blocks, lp_fast_entry table[LP_FAST_ENTRIES]) {
    distance1_code distance = find_distance1_code(&blocks->distances);
    for (uint32_t i = 0; i < LP_FAST_ENTRIES; i++)
        table[i] = fast_entry_for(blocks->literals.table[i], distance);
    for (uint32_t i = LP_FAST_ENTRIES; i-- > 0;)
        table[i] = merge_matches(table, i, distance.bits == 1);
}
