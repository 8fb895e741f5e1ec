#include "codecs/png/blocks.h"

/* Setting up a block costs as much as inflating a row, so millions of empty ones would take
 * minutes. No encoder comes near this many for each row that is taken. */
enum { SPARE_BLOCKS = 1024, BLOCKS_PER_ROW = 4, BYTES_PER_BLOCK = 64 };

typedef enum { LITERALS, DISTANCES, CODE_LENGTHS } alphabet;

/* 0 for the symbols that have a code but no meaning. */
static uint32_t meaning(alphabet kind, uint32_t symbol) {
    if (kind == DISTANCES)
        return symbol >= LP_DISTANCE_SYMBOLS ? 0
                                             : (lp_rank_base(symbol, 1) + 1) << 16 |
                                                   LP_ENTRY_MATCH | lp_rank_extra_bits(symbol, 1);
    if (symbol <= LP_END_OF_BLOCK)
        return symbol == LP_END_OF_BLOCK ? LP_ENTRY_END : symbol << 16 | LP_ENTRY_PLAIN;
    if (symbol >= LP_LONGEST_SYMBOL)
        return symbol == LP_LONGEST_SYMBOL ? LP_LONGEST_MATCH << 16 | LP_ENTRY_MATCH : 0;
    uint32_t rank = symbol - LP_END_OF_BLOCK - 1;
    return (lp_rank_base(rank, 2) + LP_SHORTEST_MATCH) << 16 | LP_ENTRY_MATCH |
           lp_rank_extra_bits(rank, 2);
}

/* The symbols with codes of each length end at `ends[length]` in `sorted`. */
static void sort_by_length(const uint8_t *lengths, uint32_t count, uint16_t *sorted,
                           uint16_t ends[LP_LONGEST_CODE + 1]) {
    uint16_t used[LP_LONGEST_CODE + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        used[lengths[i]]++;
    ends[0] = 0;
    for (size_t length = 0; length < LP_LONGEST_CODE; length++)
        ends[length + 1] = ends[length] + used[length];
    for (uint32_t i = 0; i < count; i++)
        sorted[ends[lengths[i]]++] = (uint16_t)i;
}

static bool build_code(lp_inflate_code *code, alphabet kind, const uint8_t *lengths,
                       uint32_t count) {
    uint16_t codes[LP_COUNT(code->codes)];
    if (!lp_canonical_codes(lengths, count, codes))
        return false;
    uint16_t sorted[LP_COUNT(codes)], ends[LP_LONGEST_CODE + 1];
    sort_by_length(lengths, count, sorted, ends);
    /* The table grows by a bit at a time. Doubling it repeats the entries of all shorter codes. */
    code->table[0] = 0;
    code->count = ends[LP_LONGEST_CODE] - ends[0];
    code->short_count = ends[LP_INFLATE_TABLE_BITS] - ends[0];
    for (uint32_t length = 1, at = ends[0]; length <= LP_LONGEST_CODE; length++) {
        bool fits = length <= LP_INFLATE_TABLE_BITS;
        size_t half = (size_t)1 << (length - 1);
        if (fits)
            memcpy(code->table + half, code->table, sizeof *code->table * half);
        for (; at < ends[length]; at++) {
            uint32_t symbol = sorted[at], entry = meaning(kind, symbol) + 0x101 * length;
            code->codes[at - ends[0]] = codes[symbol];
            code->entries[at - ends[0]] = entry;
            if (fits)
                code->table[codes[symbol]] = entry;
        }
    }
    return true;
}

static bool use_fixed_codes(lp_blocks *blocks) {
    uint8_t lengths[288];
    for (uint32_t i = 0; i < LP_COUNT(lengths); i++)
        lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    build_code(&blocks->literals, LITERALS, lengths, LP_COUNT(lengths));
    memset(lengths, 5, 32);
    return build_code(&blocks->distances, DISTANCES, lengths, 32);
}

static bool read_code_lengths(lp_bit_reader *in, const lp_inflate_code *code, uint8_t *lengths,
                              uint32_t count) {
    for (uint32_t at = 0; at < count;) {
        lp_refill_bits(in);
        uint32_t symbol, entry = lp_take_symbol(in, code, &symbol);
        if (!entry || lp_bits_overran(in) || (symbol == 16 && !at))
            return false;
        uint32_t repeat = symbol < 16    ? 1
                          : symbol == 16 ? 3 + lp_take_bits(in, 2)
                          : symbol == 17 ? 3 + lp_take_bits(in, 3)
                                         : 11 + lp_take_bits(in, 7);
        if (repeat > count - at)
            return false;
        memset(lengths + at,
               symbol < 16    ? (int)symbol
               : symbol == 16 ? lengths[at - 1]
                              : 0,
               repeat);
        at += repeat;
    }
    return true;
}

static bool read_dynamic_codes(lp_blocks *blocks) {
    lp_bit_reader *in = &blocks->in;
    uint32_t literals = 257 + lp_take_bits(in, 5), distances = 1 + lp_take_bits(in, 5);
    uint32_t sent = 4 + lp_take_bits(in, 4);
    uint8_t lengths[288 + 32] = {0};
    for (uint32_t i = 0; i < sent; i++) {
        lp_refill_bits(in);
        lengths[lp_length_symbol_order[i]] = (uint8_t)lp_take_bits(in, 3);
    }
    return build_code(&blocks->distances, CODE_LENGTHS, lengths, LP_LENGTH_SYMBOLS) &&
           read_code_lengths(in, &blocks->distances, lengths, literals + distances) &&
           build_code(&blocks->literals, LITERALS, lengths, literals) &&
           build_code(&blocks->distances, DISTANCES, lengths + literals, distances);
}

static bool open_stored_block(lp_blocks *blocks) {
    lp_bit_reader *in = &blocks->in;
    lp_take_bits(in, in->count & 7);
    blocks->stored_left = lp_take_bits(in, 16);
    bool agrees = (lp_take_bits(in, 16) ^ blocks->stored_left) == 0xFFFF;
    *in = (lp_bit_reader){.next = in->next - (in->count >> 3), .end = in->end};
    return agrees && in->end - in->next >= (ptrdiff_t)blocks->stored_left;
}

bool lp_blocks_open_next(lp_blocks *blocks) {
    if (blocks->is_last || !blocks->allowed--)
        return false;
    lp_refill_bits(&blocks->in);
    blocks->is_last = lp_take_bits(&blocks->in, 1);
    uint32_t type = lp_take_bits(&blocks->in, 2);
    blocks->has_codes = type != 0;
    return type == 0   ? open_stored_block(blocks)
           : type == 1 ? use_fixed_codes(blocks)
                       : type == 2 && read_dynamic_codes(blocks);
}

void lp_blocks_start(lp_blocks *blocks, lp_bytes stream) {
    const uint8_t *next = stream.data;
    blocks->in = (lp_bit_reader){.next = next, .end = next + stream.size};
    blocks->has_codes = blocks->is_last = false;
    blocks->stored_left = 0;
    blocks->allowed = SPARE_BLOCKS;
}

void lp_blocks_allow(lp_blocks *blocks, size_t row_bytes) {
    blocks->allowed += BLOCKS_PER_ROW + row_bytes / BYTES_PER_BLOCK;
}
