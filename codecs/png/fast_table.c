/* An entry is a symbol plus the matches that follow it within the index. Those matches are an entry
 * too, of a table that has only matches, and an index that is shorter by the symbol's bits. So such
 * tables are made for each size of index, from the smallest up, and each entry is one addition. */
#include "codecs/png/fast_table.h"

/* Two entries and the next index then fit one refill. */
enum { LONGEST_DISTANCE1_CODE = 5, GREATEST_DISTANCE1_CODE = 7 };

typedef struct {
    lp_distance1_code distance;
    uint32_t matches[LP_FAST_ENTRIES]; /* the table for an index of n bits begins at 2^n */
} builder;

static lp_distance1_code find_distance1_code(const lp_inflate_code *distances) {
    for (uint32_t code = 0; code <= GREATEST_DISTANCE1_CODE; code++) {
        uint32_t entry = distances->table[code];
        if (entry >> 16 == 1 && (entry & 63) <= LONGEST_DISTANCE1_CODE)
            return (lp_distance1_code){code, entry & 63};
    }
    return (lp_distance1_code){0};
}

/* For an `entry` without a tail, whose bits are `code`. */
static inline void put_whole(const builder *self, uint32_t *table, uint32_t index_bits,
                             uint32_t code, uint32_t entry) {
    uint32_t bits = entry & LP_FAST_BITS, count = 1U << (index_bits - bits);
    for (size_t rest = 0; rest < count; rest++)
        table[code | rest << bits] = entry + self->matches[count + rest];
}

/* A tail beyond the index is a bet on distance 1. Behind another symbol, it pays only if that is
 * the usual distance. */
static void put_match(const builder *self, uint32_t *table, uint32_t index_bits, uint32_t code,
                      uint32_t symbol) {
    uint32_t entry = lp_fast_entry(symbol, self->distance), code_bits = symbol >> 8 & 15;
    uint32_t bits = entry & LP_FAST_BITS, distance_at = symbol & 63;
    if (bits <= index_bits) {
        code |= self->distance.code << distance_at;
        for (uint32_t extra = 0; extra < 1U << (distance_at - code_bits); extra++)
            put_whole(self, table, index_bits, code | extra << code_bits,
                      bits | ((symbol >> 16) + extra) << LP_FAST_LENGTH_AT);
    } else if (index_bits == LP_INFLATE_TABLE_BITS || self->distance.bits == 1) {
        for (size_t index = code; index < 1U << index_bits; index += 1U << code_bits)
            table[index] = entry;
    }
}

void lp_fast_table_build(const lp_blocks *blocks, lp_fast_table *table) {
    const lp_inflate_code *code = &blocks->literals;
    builder self = {.distance = find_distance1_code(&blocks->distances)};
    *table = (lp_fast_table){.distance = self.distance};
    if (!code->short_count)
        return;
    uint32_t matches[LP_COUNT(code->entries)], count = 0;
    for (uint32_t i = 0; self.distance.bits && i < code->short_count; i++)
        if (code->entries[i] & LP_ENTRY_MATCH)
            matches[count++] = i;
    uint32_t shortest = code->entries[0] >> 8 & 15;
    for (uint32_t bits = 1; bits <= LP_INFLATE_TABLE_BITS - shortest; bits++)
        for (uint32_t i = 0; i < count && (code->entries[matches[i]] >> 8 & 15) <= bits; i++)
            put_match(&self, self.matches + (1U << bits), bits, code->codes[matches[i]],
                      code->entries[matches[i]]);
    for (uint32_t i = 0; i < count; i++)
        put_match(&self, table->entries, LP_INFLATE_TABLE_BITS, code->codes[matches[i]],
                  code->entries[matches[i]]);
    for (uint32_t i = 0; i < code->short_count; i++)
        if (code->entries[i] & LP_ENTRY_PLAIN)
            put_whole(&self, table->entries, LP_INFLATE_TABLE_BITS, code->codes[i],
                      lp_fast_entry(code->entries[i], self.distance));
}
