/* Deflate's window is held as runs. A literal adds one, a match at distance 1 lengthens the last,
 * and any other match copies some. */
#include "codecs/png/blocks.h"
#include "codecs/png/unfilter.h"
#include "engine/layer/vector.h"

enum { LANES = LP_RUN_LANES };

/* Where to start looking for the run that holds a byte is noted for each cell, in a ring. */
enum { CELL_BYTES = 256, CELLS = 2 * LP_FARTHEST_MATCH / CELL_BYTES };

/* No piece of the output is longer than one note covers, and no symbol makes more than OVERRUN. */
enum { LONGEST_PIECE = (LANES - 1) * CELL_BYTES, OVERRUN = 32 * LP_LONGEST_MATCH };

/* The window slides once it has this many runs. */
enum {
    SLIDE_AT = 3 * LP_FARTHEST_MATCH / 2,
    MOST_RUNS = SLIDE_AT + LP_MAX_SIDE + OVERRUN + 2 * LANES
};

/* Beyond these, bytes are faster. */
enum {
    LEAST_PIXELS_IN_A_BYTE = 100,
    LEAST_PIXELS_IN_A_RUN = 32,
    SPARE_BYTES = 4096,
    SPARE_RUNS = 1 << 16
};

enum { NO_VALUE = 256, NEVER = 1 << LP_LONGEST_CODE };

/* What the next bits do if they are a literal, or matches at distance 1. Which of the two comes
 * next cannot be predicted, so one table serves both without a branch. */
typedef struct {
    uint8_t bits, extra_at, extra_mask, distance_at;
    uint16_t length;
    uint16_t value;         /* NO_VALUE: the last */
    uint16_t distance_mask; /* the bits that must be distance 1's code; NEVER for other symbols */
} shortcut;

/* The window's runs, of which the first is empty, and no two neighbours have one value. */
typedef struct {
    uint32_t notes[2 * CELLS], ends[MOST_RUNS];
    uint8_t values[MOST_RUNS];
} window;

/* The window's last run. */
typedef struct {
    uint32_t run, value, end;
} tip;

typedef struct {
    window runs;
    tip last;
    uint32_t row_run; /* the one in which the last row ended */
    uint32_t near_code;
    shortcut shortcuts[1 << LP_INFLATE_TABLE_BITS];
    lp_blocks blocks;
} inflater;

/* ---- Shortcuts ---- */

/* Gives the length of the code for distance 1; 0 if the table has none. */
static uint32_t find_near_code(const lp_inflate_code *distances, uint32_t *code) {
    for (*code = 0; *code < LP_COUNT(distances->table); ++*code)
        if (distances->table[*code] >> 16 == 1)
            return distances->table[*code] & 63;
    return 0;
}

static shortcut shortcut_for(uint32_t entry, uint32_t near_bits) {
    uint32_t bits = entry & 63, code_bits = entry >> 8 & 15;
    if (entry & LP_ENTRY_PLAIN)
        return (shortcut){.bits = (uint8_t)bits, .length = 1, .value = (uint16_t)(entry >> 16)};
    if (!(entry & LP_ENTRY_MATCH) || !near_bits)
        return (shortcut){.distance_mask = NEVER};
    return (shortcut){.bits = (uint8_t)(bits + near_bits),
                      .extra_at = (uint8_t)code_bits,
                      .extra_mask = (uint8_t)((1U << (bits - code_bits)) - 1),
                      .distance_at = (uint8_t)bits,
                      .length = (uint16_t)(entry >> 16),
                      .value = NO_VALUE,
                      .distance_mask = (uint16_t)((1U << near_bits) - 1)};
}

static inline bool applies(const shortcut *step, uint64_t bits, uint32_t near_code) {
    return !(((bits >> step->distance_at ^ near_code) | NEVER) & step->distance_mask);
}

static inline uint32_t length_of(const shortcut *step, uint64_t bits) {
    return step->length + (uint32_t)(bits >> step->extra_at & step->extra_mask);
}

/* The longest match comes over and over, so it takes along the matches that follow it within the
 * index. Theirs are lower indices, which are still plain. */
static shortcut chain(const inflater *self, uint32_t index) {
    shortcut all = self->shortcuts[index];
    while (all.bits < LP_INFLATE_TABLE_BITS) {
        uint32_t rest = index >> all.bits;
        const shortcut *next = &self->shortcuts[rest];
        if (next->value != NO_VALUE || all.bits + next->bits > LP_INFLATE_TABLE_BITS ||
            !applies(next, rest, self->near_code))
            break;
        all.length += length_of(next, rest);
        all.bits += next->bits;
    }
    return all;
}

static bool open_block(inflater *self) {
    lp_blocks *blocks = &self->blocks;
    if (!lp_blocks_open_next(blocks) || !blocks->has_codes)
        return false;
    uint32_t near_bits = find_near_code(&blocks->distances, &self->near_code);
    for (uint32_t i = 0; i < LP_COUNT(self->shortcuts); i++)
        self->shortcuts[i] = shortcut_for(blocks->literals.table[i], near_bits);
    for (uint32_t i = LP_COUNT(self->shortcuts); i-- > 0;)
        if (self->shortcuts[i].length == LP_LONGEST_MATCH)
            self->shortcuts[i] = chain(self, i);
    /* Shortcuts do not ask whether there is a byte to repeat. */
    lp_refill_bits(&blocks->in);
    lp_bit_reader ahead = blocks->in;
    uint32_t first;
    return self->last.end || lp_take_symbol(&ahead, &blocks->literals, &first) & LP_ENTRY_PLAIN;
}

/* ---- The window ---- */

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

/* How many of LANES ends, from the first, are below `limit`. */
LP_INLINE uint32_t count_below(const uint32_t *ends, uint32_t limit) {
    lp_run_lanes room = (lp_run_lanes)(limit - 1 - *(const lanes *)ends);
    return lp_lanes_before_negative(&room);
}

LP_INLINE void note_place(window *runs, const tip *last) {
    *(lanes *)&runs->notes[(last->end / CELL_BYTES + 1) % CELLS] = (lanes){0} + last->run;
}

LP_INLINE void add_piece(window *runs, tip *last, uint32_t value, uint32_t length) {
    note_place(runs, last);
    last->run += value != last->value;
    last->value = value;
    runs->ends[last->run] = last->end += length;
    runs->values[last->run] = (uint8_t)value;
}

/* Notes that ran over the ring's end lie behind it. Older ones are lower. */
LP_INLINE uint32_t find_run(const window *runs, uint32_t byte) {
    const uint32_t *note = &runs->notes[byte / CELL_BYTES % CELLS];
    uint32_t run = LP_MAX(note[0], note[CELLS]), passed;
    do
        run += passed = count_below(runs->ends + run, byte + 1);
    while (passed == LANES);
    return run;
}

/* `length` is at most `distance`. */
LP_INLINE void copy_piece(window *runs, tip *last, uint32_t distance, uint32_t length) {
    uint32_t start = last->end - distance, from = find_run(runs, start), whole;
    uint32_t to = last->run + (runs->values[from] != last->value);
    note_place(runs, last);
    do {
        whole = count_below(runs->ends + from, start + length);
        *(lanes *)&runs->ends[to] = *(const lanes *)&runs->ends[from] + distance;
        memmove(runs->values + to, runs->values + from, LANES);
        from += whole;
        to += whole;
    } while (whole == LANES);
    last->run = to;
    last->value = runs->values[from];
    runs->ends[to] = last->end += length;
}

/* What is copied repeats the pattern, so each piece can be twice the last. */
LP_INLINE void copy_match(window *runs, tip *last, uint32_t distance, uint32_t length) {
    bool is_flat = runs->ends[last->run - 1] <= last->end - distance;
    for (uint32_t piece; length; length -= piece) {
        piece = LP_MIN(length, is_flat ? LONGEST_PIECE : LP_MIN(distance, LONGEST_PIECE));
        if (is_flat)
            add_piece(runs, last, last->value, piece);
        else
            copy_piece(runs, last, distance, piece);
        distance += piece == distance ? distance : 0;
    }
}

/* Decodes until `goal` is reached or the block ends. */
static bool decode_symbols(inflater *self, uint32_t goal) {
    lp_blocks *blocks = &self->blocks;
    lp_bit_reader in = blocks->in;
    tip last = self->last;
    const uint32_t near_code = self->near_code;
    const uint8_t *last_refill = in.end + sizeof in.bits;
    while (last.end < goal && in.next <= last_refill) {
        /* Enough bits are always left for the index, so it need not wait for the refill. */
        const shortcut *step = &self->shortcuts[in.bits % LP_COUNT(self->shortcuts)];
        lp_refill_bits(&in);
        if (__builtin_expect(applies(step, in.bits, near_code), 1)) {
            uint32_t keeps = -(uint32_t)(step->value / NO_VALUE);
            add_piece(&self->runs, &last, (step->value & 255) | (last.value & keeps),
                      length_of(step, in.bits));
            lp_take_bits(&in, step->bits);
            continue;
        }
        lp_bit_reader start = in;
        uint32_t length, distance, entry = lp_take_symbol(&in, &blocks->literals, &length);
        if (entry & LP_ENTRY_PLAIN) {
            add_piece(&self->runs, &last, entry >> 16, 1);
            continue;
        }
        if (entry & LP_ENTRY_END) {
            blocks->has_codes = false;
            break;
        }
        entry &= lp_take_symbol(&in, &blocks->distances, &distance);
        if (!(entry & LP_ENTRY_MATCH) || distance > last.end)
            return false;
        if (length == LP_LONGEST_MATCH)
            length += LP_LONGEST_MATCH * lp_take_repeats(&in, &start);
        lp_refill_bits(&in);
        copy_match(&self->runs, &last, distance, length);
    }
    blocks->in = in;
    self->last = last;
    return !lp_bits_overran(&in);
}

/* Drops the runs that no match can reach, but for one. */
static void slide(inflater *self) {
    window *runs = &self->runs;
    uint32_t dropped = find_run(runs, self->last.end - LP_FARTHEST_MATCH) - 1;
    self->last.run -= dropped;
    self->row_run -= dropped;
    memmove(runs->ends, runs->ends + dropped, sizeof *runs->ends * (self->last.run + 1));
    memmove(runs->values, runs->values + dropped, self->last.run + 1);
    for (uint32_t i = 0; i < LP_COUNT(runs->notes); i++)
        runs->notes[i] -= LP_MIN(runs->notes[i], dropped);
}

/* ---- Rows ---- */

static bool decode_until(inflater *self, uint32_t goal) {
    while (self->last.end < goal)
        if (!(self->blocks.has_codes ? decode_symbols(self, goal) : open_block(self)))
            return false;
    return true;
}

/* The row's filter is the byte at `start`. Gives the number of its runs. */
static uint32_t take_row(inflater *self, uint32_t start, uint32_t width, uint32_t *filter,
                         lp_run *restrict out) {
    const uint32_t *ends = self->runs.ends;
    const uint8_t *values = self->runs.values;
    size_t first = self->row_run, last = self->last.run;
    first += ends[first] == start++;
    *filter = values[first];
    first += ends[first] == start;
    while (ends[last - 1] >= start + width)
        last--;
    for (size_t i = 0; i < last - first; i++)
        out[i] = lp_run_make(ends[first + i] - start, values[first + i]);
    out[last - first] = lp_run_make(width, values[last]);
    self->row_run = (uint32_t)last;
    return (uint32_t)(last - first + 1);
}

static lp_status inflate_sparse(lp_bytes stream, lp_unfilter *rows, lp_buffer *scratch,
                                lp_error *err) {
    uint32_t width = rows->stored_width, height = rows->layout.height, stride = width + 1;
    if (stream.size > SPARE_BYTES + stride * height / LEAST_PIXELS_IN_A_BYTE)
        return LP_OK;
    inflater *self;
    LP_TRY(LP_ARRAY_IN(scratch, 1, &self, err));
    self->last = (tip){.value = NO_VALUE};
    self->row_run = self->runs.ends[0] = 0;
    memset(self->runs.notes, 0, sizeof self->runs.notes);
    lp_blocks_start(&self->blocks, stream);
    for (uint32_t y = 0, total = 0, filter; y < height; y++) {
        if (self->last.run >= SLIDE_AT)
            slide(self);
        lp_blocks_allow(&self->blocks, 0);
        if (!decode_until(self, (y + 1) * stride))
            break;
        uint32_t count = take_row(self, y * stride, width, &filter, rows->filtered[0]);
        total += count;
        if (filter > LP_FILTER_PAETH || total > SPARE_RUNS + stride * y / LEAST_PIXELS_IN_A_RUN)
            break;
        LP_TRY(lp_unfilter_runs(rows, (lp_filter)filter, count, err));
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->inflate_sparse = inflate_sparse;
}
