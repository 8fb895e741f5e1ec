#include "codecs/png/fast_table.h"

/* Two entries and the next index then fit one refill, and `least` fits a byte. */
enum { LONGEST_DISTANCE1_CODE = 5, GREATEST_DISTANCE1_CODE = 7 };

typedef struct {
    uint32_t code, bits; /* no bits: distance 1 has no code that the table can use */
} distance1_code;

/* One of each field of lp_fast_table. */
typedef struct {
    uint32_t bits, tail_at, least, tails, length, value;
    bool is_match;
} fast_entry;

static distance1_code find_distance1_code(const lp_inflate_code *distances) {
    for (uint32_t code = 0; code <= GREATEST_DISTANCE1_CODE; code++) {
        uint32_t entry = distances->table[code];
        if (entry >> 16 == 1 && (entry & 63) <= LONGEST_DISTANCE1_CODE)
            return (distance1_code){code, entry & 63};
    }
    return (distance1_code){0};
}

static inline fast_entry entry_for(uint32_t entry, distance1_code distance) {
    uint32_t bits = entry & 63, code_bits = entry >> 8 & 15;
    if (entry & LP_ENTRY_PLAIN)
        return (fast_entry){bits, bits, .tails = 1, .length = 1, .value = entry >> 16};
    if (!(entry & LP_ENTRY_MATCH) || !distance.bits)
        return (fast_entry){0};
    return (fast_entry){.bits = bits + distance.bits,
                        .tail_at = code_bits,
                        .least = distance.code << (bits - code_bits),
                        .tails = 1U << (bits - code_bits),
                        .length = entry >> 16,
                        .is_match = true};
}

/* The entry applies if this is less than its `tails`. */
static inline uint32_t extra_length(const fast_entry *entry, uint32_t bits) {
    return ((bits & ((1U << entry->bits) - 1)) >> entry->tail_at) - entry->least;
}

/* Adds to a symbol's entry the matches that follow it. A tail beyond the index is a bet on distance
 * 1, which pays only if that is the usual one. */
static inline fast_entry merge_matches(const uint32_t *symbols, uint32_t index,
                                       distance1_code distance) {
    fast_entry all = entry_for(symbols[index], distance);
    bool bets = distance.bits == 1;
    while (all.bits < LP_INFLATE_TABLE_BITS && extra_length(&all, index) < all.tails) {
        uint32_t rest = index >> all.bits;
        fast_entry next = entry_for(symbols[rest], distance);
        if (!next.is_match ||
            all.bits + (bets ? next.tail_at : next.bits) > LP_INFLATE_TABLE_BITS ||
            (!bets && extra_length(&next, rest) >= next.tails))
            break;
        all = (fast_entry){all.bits + next.bits,
                           all.bits + next.tail_at,
                           next.least,
                           next.tails,
                           all.length + extra_length(&all, index) + next.length,
                           all.value,
                           all.is_match};
    }
    return all;
}

/* The indices are taken with their highest bits changing fastest. Those that begin with the same
 * symbols then come together, and the processor can predict the branches. */
void lp_fast_table_build(const lp_blocks *blocks, lp_fast_table *table) {
    distance1_code distance = find_distance1_code(&blocks->distances);
    table->least_is_zero = distance.code == 0;
    for (uint32_t turn = 1, i = 0; turn <= LP_FAST_ENTRIES; turn++) {
        fast_entry entry = merge_matches(blocks->literals.table, i, distance);
        table->bits[i] = (uint8_t)entry.bits;
        table->tail_at[i] = (uint8_t)entry.tail_at;
        table->least[i] = (uint16_t)entry.least;
        table->tails[i] = (uint16_t)entry.tails;
        table->length[i] = (uint16_t)entry.length;
        table->kept[i] = entry.is_match ? 255 : 0;
        table->value[i] = (uint8_t)entry.value;
        i ^= LP_FAST_ENTRIES - (LP_FAST_ENTRIES / 2 >> __builtin_ctz(turn));
    }
}
