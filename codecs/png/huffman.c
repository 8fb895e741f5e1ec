/* Each block gets Huffman codes of its own, in three passes: count the symbols that its tokens
 * stand for, build the codes, and write. Deflate limits a code's length; where the tree is too
 * deep, every weight is raised by the same amount, which flattens it, and it is built again. A
 * run's symbols are put together from tables of ready bit strings, so that most runs take one
 * store. */
#include "codecs/png/huffman.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/byte_order.h"
#include "engine/base/sort.h"

enum { SYMBOL_BITS = 9, HEADER_BYTES = 1024, BITS_AT_ONCE = 56 };

typedef struct {
    uint8_t lengths[LP_LITERAL_SYMBOLS];
    uint16_t codes[LP_LITERAL_SYMBOLS];
} code_table;

typedef struct {
    uint8_t *next;
    uint64_t bits;
    uint32_t count;
} bit_cursor;

static inline void put_bits(bit_cursor *out, uint64_t bits, uint32_t count) {
    out->bits |= bits << out->count;
    out->count += count;
    uint64_t word = lp_little_64(out->bits);
    memcpy(out->next, &word, sizeof word);
    out->next += out->count >> 3;
    out->bits >>= out->count & ~7u;
    out->count &= 7;
}

static inline void put_symbol(bit_cursor *out, const code_table *code, uint32_t symbol) {
    put_bits(out, code->codes[symbol], code->lengths[symbol]);
}

static int compare_keys(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Huffman's method on leaves sorted by weight, with `least` added to each. Returns the depth of
 * the deepest. */
static uint32_t grow_tree(const uint32_t *keys, uint32_t leaves, uint32_t least, uint8_t *lengths) {
    uint32_t weights[2 * LP_LITERAL_SYMBOLS] = {0};
    uint16_t parents[2 * LP_LITERAL_SYMBOLS] = {0};
    for (uint32_t i = 0; i < leaves; i++)
        weights[i] = (keys[i] >> SYMBOL_BITS) + least;
    uint32_t leaf = 0, branch = leaves, root = 2 * leaves - 2;
    for (uint32_t node = leaves; node <= root; node++)
        for (int side = 0; side < 2; side++) {
            bool take_leaf = leaf < leaves && (branch == node || weights[leaf] <= weights[branch]);
            uint32_t child = take_leaf ? leaf++ : branch++;
            weights[node] += weights[child];
            parents[child] = (uint16_t)node;
        }
    uint8_t depths[2 * LP_LITERAL_SYMBOLS] = {0};
    for (uint32_t node = root; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    for (uint32_t i = 0; i < leaves; i++)
        lengths[keys[i] & ((1 << SYMBOL_BITS) - 1)] = depths[i];
    return depths[0];
}

static void build_code(code_table *code, const uint32_t *counts, uint32_t symbols,
                       uint32_t longest) {
    uint32_t keys[LP_LITERAL_SYMBOLS], leaves = 0;
    for (uint32_t i = 0; i < symbols; i++)
        if (counts[i])
            keys[leaves++] = counts[i] << SYMBOL_BITS | i;
    for (uint32_t i = 0; leaves < 2; i++) /* not every reader takes a code of one symbol */
        if (!counts[i])
            keys[leaves++] = i;
    lp_sort(keys, leaves, sizeof *keys, compare_keys);
    memset(code->lengths, 0, sizeof code->lengths);
    for (uint32_t least = 0; grow_tree(keys, leaves, least, code->lengths) > longest;)
        least = 2 * least + 1;
    lp_canonical_codes(code->lengths, symbols, code->codes);
}

/* The symbol that stands for the first lengths of `count`, and how many of them it takes. */
static uint32_t length_symbol(const uint8_t *lengths, uint32_t count, uint32_t *taken) {
    uint32_t zeros = 0;
    while (zeros < LP_MIN(count, 138) && !lengths[zeros])
        zeros++;
    *taken = zeros >= 3 ? zeros : 1;
    return zeros >= 11 ? 18 : zeros >= 3 ? 17 : lengths[0];
}

static void put_header(bit_cursor *out, const code_table *literals, const code_table *distances) {
    enum { TOTAL = LP_LITERAL_SYMBOLS + LP_DISTANCE_SYMBOLS };
    uint8_t lengths[TOTAL];
    memcpy(lengths, literals->lengths, LP_LITERAL_SYMBOLS);
    memcpy(lengths + LP_LITERAL_SYMBOLS, distances->lengths, LP_DISTANCE_SYMBOLS);
    uint32_t counts[LP_LENGTH_SYMBOLS] = {0}, taken;
    for (uint32_t at = 0; at < TOTAL; at += taken)
        counts[length_symbol(lengths + at, TOTAL - at, &taken)]++;
    code_table code;
    build_code(&code, counts, LP_LENGTH_SYMBOLS, 7);
    put_bits(out, LP_LITERAL_SYMBOLS - 257, 5);
    put_bits(out, LP_DISTANCE_SYMBOLS - 1, 5);
    put_bits(out, LP_LENGTH_SYMBOLS - 4, 4);
    for (size_t i = 0; i < LP_LENGTH_SYMBOLS; i++)
        put_bits(out, code.lengths[lp_length_symbol_order[i]], 3);
    for (uint32_t at = 0; at < TOTAL; at += taken) {
        uint32_t symbol = length_symbol(lengths + at, TOTAL - at, &taken);
        put_symbol(out, &code, symbol);
        if (symbol >= 17)
            put_bits(out, taken - (symbol == 17 ? 3 : 11), symbol == 17 ? 3 : 7);
    }
}

/* ---- Tokens ---- */

typedef struct {
    uint32_t literals[LP_LITERAL_SYMBOLS], distances[LP_DISTANCE_SYMBOLS];
} symbol_counts;

typedef struct {
    uint64_t bits;
    uint32_t count;
} bit_string;

/* A run is literals, one match, and any number of the longest. Nothing about it can be predicted,
 * so it is counted and written without a branch. */
typedef struct {
    uint32_t literals, match, longest; /* a match below LP_SHORTEST_MATCH stands for none */
} run_parts;

static inline run_parts parts_of(lp_token run) {
    uint32_t longest = run.length / LP_LONGEST_MATCH, rest = run.length % LP_LONGEST_MATCH;
    return (run_parts){run.literals + (rest & -(uint32_t)(rest < LP_SHORTEST_MATCH)), rest,
                       longest};
}

static uint32_t symbol_of_length(uint32_t length) {
    return length == LP_LONGEST_MATCH
               ? LP_LONGEST_SYMBOL
               : LP_END_OF_BLOCK + 1 + lp_rank_of(length - LP_SHORTEST_MATCH, 2);
}

static void count_symbols(const lp_token *tokens, size_t count, symbol_counts *counts) {
    uint32_t near[LP_LONGEST_MATCH + 1] = {0}, longest = 0;
    for (const lp_token *token = tokens; token < tokens + count; token++) {
        if (token->distance) {
            counts->literals[symbol_of_length(token->length)]++;
            counts->distances[lp_rank_of(token->distance - 1U, 1)]++;
            continue;
        }
        run_parts parts = parts_of(*token);
        counts->literals[token->value] += parts.literals;
        near[parts.match]++;
        longest += parts.longest;
    }
    near[LP_LONGEST_MATCH] = longest;
    for (uint32_t length = LP_SHORTEST_MATCH; length <= LP_LONGEST_MATCH; length++) {
        counts->literals[symbol_of_length(length)] += near[length];
        counts->distances[0] += near[length];
    }
    counts->literals[LP_END_OF_BLOCK] = 1;
}

static inline void extend(bit_string *string, uint64_t bits, uint32_t count) {
    string->bits |= bits << string->count;
    string->count += count;
}

static inline bit_string match_bits(const code_table *literals, const code_table *distances,
                                    uint32_t length, uint32_t distance) {
    uint32_t symbol = symbol_of_length(length), rank = symbol - LP_END_OF_BLOCK - 1;
    uint32_t far = lp_rank_of(distance - 1, 1);
    bit_string match = {literals->codes[symbol], literals->lengths[symbol]};
    if (symbol != LP_LONGEST_SYMBOL)
        extend(&match, length - LP_SHORTEST_MATCH - lp_rank_base(rank, 2),
               lp_rank_extra_bits(rank, 2));
    extend(&match, distances->codes[far], distances->lengths[far]);
    extend(&match, distance - 1 - lp_rank_base(far, 1), lp_rank_extra_bits(far, 1));
    return match;
}

static inline uint64_t low_bits(uint64_t bits, uint32_t count) {
    return bits & ((UINT64_C(1) << count) - 1);
}

static void put_tokens(bit_cursor *cursor, const lp_token *tokens, size_t count,
                       const code_table *literals, const code_table *distances) {
    uint64_t three_literals[LP_END_OF_BLOCK];
    for (uint32_t value = 0; value < LP_END_OF_BLOCK; value++) {
        uint64_t code = literals->codes[value], length = literals->lengths[value];
        three_literals[value] = code | code << length | code << 2 * length;
    }
    bit_string near[LP_LONGEST_MATCH + 1] = {0}, many = {0};
    for (uint32_t length = LP_SHORTEST_MATCH; length <= LP_LONGEST_MATCH; length++)
        near[length] = match_bits(literals, distances, length, 1);
    const bit_string longest = near[LP_LONGEST_MATCH];
    while (longest.count && many.count + longest.count <= BITS_AT_ONCE)
        extend(&many, longest.bits, longest.count);

    bit_cursor out = *cursor;
    for (const lp_token *token = tokens; token < tokens + count; token++) {
        if (token->distance) {
            bit_string match = match_bits(literals, distances, token->length, token->distance);
            put_bits(&out, match.bits, match.count);
            continue;
        }
        run_parts parts = parts_of(*token);
        bit_string head = {.count = parts.literals * literals->lengths[token->value]};
        head.bits = low_bits(three_literals[token->value], head.count);
        extend(&head, near[parts.match].bits, near[parts.match].count);
        uint32_t left = parts.longest * longest.count;
        if (__builtin_expect(head.count + left > BITS_AT_ONCE, 0)) {
            put_bits(&out, head.bits, head.count);
            head = (bit_string){0};
            for (; left > many.count; left -= many.count)
                put_bits(&out, many.bits, many.count);
        }
        extend(&head, low_bits(many.bits, left), left);
        put_bits(&out, head.bits, head.count);
    }
    *cursor = out;
}

lp_status lp_write_block(lp_bit_writer *out, const lp_token *tokens, size_t count, bool is_last,
                         lp_error *err) {
    symbol_counts counts = {0};
    count_symbols(tokens, count, &counts);
    size_t most = HEADER_BYTES + 7 * count + 4 * (size_t)counts.literals[LP_LONGEST_SYMBOL];
    LP_TRY(lp_buffer_reserve(out->bytes, most, err));
    code_table literals, distances;
    build_code(&literals, counts.literals, LP_LITERAL_SYMBOLS, LP_LONGEST_CODE);
    build_code(&distances, counts.distances, LP_DISTANCE_SYMBOLS, LP_LONGEST_CODE);
    bit_cursor cursor = {out->bytes->data + out->bytes->size, out->bits, out->count};
    put_bits(&cursor, is_last | 2 << 1, 3);
    put_header(&cursor, &literals, &distances);
    put_tokens(&cursor, tokens, count, &literals, &distances);
    put_symbol(&cursor, &literals, LP_END_OF_BLOCK);
    if (is_last)
        put_bits(&cursor, 0, -cursor.count & 7);
    out->bytes->size = (size_t)(cursor.next - out->bytes->data);
    out->bits = cursor.bits;
    out->count = cursor.count;
    return LP_OK;
}
