/* The CRC-32 of a layer's pixels, computed from its runs.
 *
 * THE PROBLEM. A layer's checksum is the ordinary CRC-32 of its pixels, one byte each, row by row,
 * so that any tool can reproduce it. The naive way expands the runs and sums the bytes. Its time
 * follows the pixels, of which a 12K layer has 59 million, for about 100,000 runs.
 *
 * THE METHOD. Read the n bytes b[0] .. b[n - 1] as a polynomial over GF(2), in which adding is XOR.
 * Each byte is a polynomial in x of degree 7 at most, whose lowest bit is its highest power. With
 * y = x^8, the message is
 *
 *     M = b[0] y^(n - 1) + b[1] y^(n - 2) + ... + b[n - 1],
 *
 * and its CRC is the complement of (M x^32 + I y^n) mod P, where P is the CRC's polynomial and I is
 * its starting value, all ones. So it is enough to know M mod P.
 *
 * 1. Only edges count. Multiplying by 1 + y adds each byte to its neighbour:
 *
 *        M (1 + y) = the sum, for i from 0 to n, of (b[i] + b[i - 1]) y^(n - i),
 *
 *    with black before and after the message. A term is zero unless a run begins at i. It does no
 *    harm to put black before and after every row too: the two terms that then stand between two
 *    rows have the same power, and add up to the true one.
 *
 * 2. A term's power splits in two. In a layer of W by H pixels, an edge at column c of row r has
 *
 *        y^(n - i) = y^(W (H - 1 - r)) y^(W - c),
 *
 *    a factor for its row times a factor for its column. Going up the rows, each row's factor is
 *    the last one's times y^W. An edge multiplies its change of grey by that factor, which takes
 *    two look-ups of four bits each, and adds the product to a sum for its column.
 *
 * 3. Horner's rule then applies the columns' factors, with one step of an ordinary CRC for each.
 *
 * 4. Multiplying by the inverse of 1 + y leaves M mod P.
 *
 * The time therefore follows the runs plus the sides, and not the area.
 *
 * INVARIANTS, which debug builds assert:
 * - A column's sum is not reduced modulo P. It is a remainder times a byte, so it fits the top 39
 *   bits of its word, in which x^0 is the top bit, as in engine/base/crc.h.
 * - After the top row, the row factor is y^n.
 * - P is irreducible, so the remainders form a field, and a^(2^32 - 2) is the inverse of a. */
#include "ops/inspect/crc.h"

#include <assert.h>

#include "engine/base/crc.h"

/* The lowest bit that a column's sum may use. */
enum { SUM_SHIFT = 64 - 39 };

/* Multiplies by one factor: `of[k][v]` is the product with a remainder whose byte k is v. */
typedef struct {
    uint32_t of[4][256];
} multiplier;

static void make_multiplier(multiplier *table, uint32_t factor) {
    for (int byte = 3; byte >= 0; byte--) {
        table->of[byte][0] = 0;
        for (int bit = 128; bit > 0; bit /= 2, factor = lp_crc_times_x(factor))
            for (int higher = 0; higher < 256; higher += 2 * bit)
                table->of[byte][higher + bit] = factor ^ table->of[byte][higher];
    }
}

static uint32_t times(const multiplier *table, uint32_t value) {
    return table->of[0][value & 255] ^ table->of[1][value >> 8 & 255] ^
           table->of[2][value >> 16 & 255] ^ table->of[3][value >> 24];
}

/* Step 2, for one row. A run's grey is its low byte, so XOR of two runs gives the change. */
static void add_row(const lp_run *run, const lp_run *stop, uint32_t row_factor, uint64_t *columns) {
    uint64_t factor = (uint64_t)row_factor << SUM_SHIFT, nibbles[16];
    for (int nibble = 0; nibble < 16; nibble++)
        nibbles[nibble] = (nibble & 1 ? factor : 0) ^ (nibble & 2 ? factor << 1 : 0) ^
                          (nibble & 4 ? factor << 2 : 0) ^ (nibble & 8 ? factor << 3 : 0);
    lp_run last = 0;
    for (; run < stop; last = *run++) {
        uint32_t change = *run ^ last;
        columns[lp_run_end(last)] ^= nibbles[change & 15] ^ nibbles[change >> 4 & 15] << 4;
    }
    columns[lp_run_end(last)] ^= nibbles[last & 15] ^ nibbles[last >> 4 & 15] << 4;
}

lp_status lp_layer_crc32(const lp_layer *layer, lp_buffer *scratch, uint32_t *crc, lp_error *err) {
    uint64_t *columns;
    LP_TRY(LP_ARRAY_IN(scratch, layer->width + 1, &columns, err));
    memset(columns, 0, scratch->size);
    multiplier table;
    make_multiplier(&table, lp_crc_power(LP_CRC_X8, layer->width));
    uint32_t row_factor = LP_CRC_ONE;
    for (uint32_t y = layer->height; y-- > 0; row_factor = times(&table, row_factor)) {
        const lp_run *first = lp_layer_row(layer, y);
        if (*first != lp_run_make(layer->width, 0))
            add_row(first, lp_layer_row(layer, y + 1), row_factor, columns);
    }
    assert(row_factor == lp_crc_power(LP_CRC_X8, (uint64_t)layer->width * layer->height));

    /* Step 3. The byte below the upper word holds x^32 to x^39, which the table reduces. */
    make_multiplier(&table, LP_CRC_X32);
    uint32_t edges = 0;
    for (uint32_t x = 0; x <= layer->width; x++) {
        assert(columns[x] % (1U << SUM_SHIFT) == 0);
        uint64_t wide = (uint64_t)edges << 24 ^ columns[x];
        edges = (uint32_t)(wide >> 32) ^ table.of[3][wide >> 24 & 255];
    }

    /* Step 4. */
    uint32_t message = lp_crc_multiply(edges, lp_crc_power(LP_CRC_ONE ^ LP_CRC_X8, UINT32_MAX - 1));
    assert(lp_crc_multiply(message, LP_CRC_ONE ^ LP_CRC_X8) == edges);
    *crc = ~(times(&table, message) ^ lp_crc_multiply(UINT32_MAX, row_factor));
    return LP_OK;
}
