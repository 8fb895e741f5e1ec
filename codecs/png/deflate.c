/* A general compressor would expand the runs, and then search the bytes for matches. Here each run
 * is known to be a literal and matches at distance 1, so it becomes one token with no search. Only
 * a busy block, such as a dither, is searched for longer copies, by a hash of a few runs at a time.
 * The Adler-32 is summed in closed form for each run. huffman.c writes the tokens. */
#include "codecs/png/deflate.h"

#include "codecs/png/chunks.h"
#include "engine/base/byte_order.h"

enum {
    BLOCK_RUNS = 1 << 15,
    BLOCK_BYTES = 1 << 26, /* keeps a block's checksum within 64 bits */
    HASH_BITS = 13,
    LOOK_AHEAD = 4,
    NO_VALUE = 256,
    ADLER_MODULUS = 65521,
};

/* Copies make a pattern many times smaller, but outlines hardly at all, and finding them takes
 * longer than all the rest. So they are looked for only where the runs are shorter than this on
 * average. */
enum { BUSY_RUN_BYTES = 64 };

/* What tokens roughly cost, from real layers; a match also pays for its distance. */
enum { LITERAL_BITS = 8, LONG_RUN_BITS = 16, MATCH_BITS = 10 };

static inline uint32_t run_length(const lp_deflater *deflater, uint32_t run) {
    return deflater->starts[run + 1] - deflater->starts[run];
}

/* Notes that the next few runs begin here, and returns where they may have begun before. */
static inline uint32_t swap_hash_entry(const lp_deflater *deflater, uint32_t run) {
    uint32_t values;
    memcpy(&values, deflater->values + run, sizeof values);
    uint32_t bytes = deflater->starts[run + LOOK_AHEAD - 1] - deflater->starts[run];
    uint32_t hash = (lp_little_32(values) + bytes * 0x2545F491u) * 0x9E3779B1u >> (32 - HASH_BITS);
    uint32_t before = deflater->hash_table[hash];
    deflater->hash_table[hash] = run;
    return before;
}

/* How many bytes from the start of `run` are worth copying from the start of `earlier`. */
static inline uint32_t match_length(const lp_deflater *deflater, uint32_t run, uint32_t earlier) {
    uint32_t distance = deflater->starts[run] - deflater->starts[earlier];
    if (distance - 1 >= LP_FARTHEST_MATCH)
        return 0;
    uint32_t length = 0, saved_bits = 0;
    for (; run < deflater->count && deflater->values[run] == deflater->values[earlier];
         run++, earlier++) {
        uint32_t own = run_length(deflater, run), other = run_length(deflater, earlier);
        length += LP_MIN(own, other);
        if (own > other || length >= LP_LONGEST_MATCH)
            break;
        saved_bits += own > LP_SHORTEST_MATCH ? LONG_RUN_BITS : LITERAL_BITS * own;
        if (own < other)
            break;
    }
    uint32_t cost_bits = MATCH_BITS + lp_rank_extra_bits(lp_rank_of(distance - 1, 1), 1);
    return saved_bits > cost_bits ? LP_MIN(length, LP_LONGEST_MATCH) : 0;
}

static size_t list_runs(const lp_deflater *deflater, lp_token *restrict tokens) {
    for (size_t run = 0; run < deflater->count; run++) {
        uint32_t length = deflater->starts[run + 1] - deflater->starts[run];
        tokens[run] = (lp_token){length - 1, .value = deflater->values[run], .literals = 1};
    }
    return deflater->count;
}

/* Each run is a literal and its repeats, unless a copy of earlier runs is cheaper. */
static size_t list_runs_and_copies(const lp_deflater *deflater, lp_token *tokens) {
    memset(deflater->hash_table, 0, sizeof *deflater->hash_table << HASH_BITS);
    lp_token *next = tokens;
    for (uint32_t run = 0, done = 0; run < deflater->count; run++) {
        uint32_t start = deflater->starts[run], end = deflater->starts[run + 1];
        uint32_t earlier = swap_hash_entry(deflater, run);
        uint32_t length = done == start ? match_length(deflater, run, earlier) : 0;
        if (length >= LP_SHORTEST_MATCH) {
            *next++ = (lp_token){length, .distance = (uint16_t)(start - deflater->starts[earlier])};
            done += length;
        }
        if (done < end) {
            bool is_new = done == start;
            *next++ =
                (lp_token){end - done - is_new, .value = deflater->values[run], .literals = is_new};
            done = end;
        }
    }
    return (size_t)(next - tokens);
}

/* Adler-32's second sum counts each byte once for every byte from there to the end. */
static void add_to_checksum(lp_deflater *deflater) {
    uint64_t size = deflater->size, sum = 0, twice_weighted = 0;
    for (uint32_t run = 0; run < deflater->count; run++) {
        uint64_t start = deflater->starts[run], end = deflater->starts[run + 1];
        uint64_t part = deflater->values[run] * (end - start);
        sum += part;
        twice_weighted += part * (2 * size - start - end + 1);
    }
    deflater->adler_high =
        (deflater->adler_high + size * deflater->adler_low + twice_weighted / 2) % ADLER_MODULUS;
    deflater->adler_low = (deflater->adler_low + sum) % ADLER_MODULUS;
}

lp_status lp_deflate_start(lp_deflater *deflater, size_t row_bytes, lp_buffer *scratch,
                           lp_buffer *out, lp_error *err) {
    size_t runs = BLOCK_RUNS + row_bytes + LOOK_AHEAD;
    size_t tokens = 2 * runs;
    size_t words = runs + (1 << HASH_BITS);
    LP_TRY(lp_buffer_resize(scratch, (uint64_t)tokens * sizeof(lp_token) + words * 4 + runs, err));
    *deflater = (lp_deflater){.last_value = NO_VALUE, .adler_low = 1, .out.bytes = out};
    deflater->tokens = (lp_token *)scratch->data;
    deflater->starts = (uint32_t *)(deflater->tokens + tokens);
    deflater->hash_table = deflater->starts + runs;
    deflater->values = (uint8_t *)(deflater->starts + words);
    return lp_buffer_append(out, "\x78\x01", 2, err);
}

lp_status lp_deflate_row_done(lp_deflater *deflater, bool is_last, lp_error *err) {
    if (!is_last && deflater->count < BLOCK_RUNS && deflater->size < BLOCK_BYTES)
        return LP_OK;
    for (uint32_t i = 0; i < LOOK_AHEAD; i++) {
        deflater->starts[deflater->count + i] = deflater->size;
        deflater->values[deflater->count + i] = 0;
    }
    add_to_checksum(deflater);
    bool is_busy = deflater->size / BUSY_RUN_BYTES < deflater->count;
    size_t count = (is_busy ? list_runs_and_copies : list_runs)(deflater, deflater->tokens);
    LP_TRY(lp_write_block(&deflater->out, deflater->tokens, count, is_last, err));
    deflater->count = deflater->size = 0;
    deflater->last_value = NO_VALUE;
    uint8_t checksum[4];
    lp_png_store(checksum, deflater->adler_high << 16 | deflater->adler_low);
    return is_last ? lp_buffer_append(deflater->out.bytes, checksum, sizeof checksum, err) : LP_OK;
}
