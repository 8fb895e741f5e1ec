/* Inflates a grey PNG straight to runs.
 *
 * THE PROBLEM. A deflate stream (RFC 1951) is a list of symbols. A literal gives one byte. A match
 * gives a length and a distance, and copies that many bytes from that far back in the last 32 KiB
 * of the output, the window. The naive way to read a layer writes all those bytes, and then scans
 * them for runs; inflate.c does so. Its time follows the pixels, however plain the picture, and a
 * 12K layer has 59 million of them for about 100,000 runs.
 *
 * THE METHOD. Keep the window as runs, each a value and the offset in the output at which it ends.
 * Each symbol then costs as much as the runs that it makes, whatever its length:
 *
 *     the output so far     0 x 900                  ends: 900
 *     literal 255           0 x 900, 255 x 1         ends: 900 901        adds a run
 *     match 40, distance 1  0 x 900, 255 x 41        ends: 900 941        lengthens the last
 *     match 50, distance 45 ... 0 x 4, 255 x 41,     ends: ... 945 986    copies runs, adding the
 *                               0 x 4, 255 x 1                 990 991    distance to their ends
 *
 * Three things make that fast.
 *
 * 1. A match must find the run that holds its first byte, and a search would cost more than the
 *    copy. So the output is divided into cells of 256 bytes, and each cell has a hint: the run
 *    that holds its first byte, or an earlier one. From there, ends are compared eight at a time.
 *    Output is added in pieces, and before each the last run becomes the hint of the next eight
 *    cells, in one vector store. Many encoders match only at distance 1, which needs no hints, so
 *    none are kept until the first other match.
 *
 * 2. Most symbols are literals or matches at distance 1, in an order that no processor can predict.
 *    Both add `length` bytes of one value, so one table, indexed by the next 11 bits of the stream,
 *    decodes either without a branch (fast_table.h).
 *
 * 3. A long run is the longest match, 258 bytes, over and over. Repeats are taken together: by the
 *    table at distance 1, and by lp_take_repeats() at any other.
 *
 * Once a row's bytes are there, its runs go to unfilter.c, which also works on runs. In a busy
 * picture bytes are faster, so this gives up, and the caller starts again with inflate.c. It gives
 * up on damage too, so that errors are reported in one place.
 *
 * INVARIANTS, which debug builds assert:
 * - Run i covers the bytes from ends[i - 1] up to ends[i]. No match reaches into run 0.
 * - Runs are maximal: none is empty, and neighbours differ in value. A row's runs are therefore
 *   those of a layer as they stand.
 * - No piece is longer than LONGEST_PIECE, so every cell that it reaches gets a fresh hint.
 * - Until hints are kept, the fast table's `least` is 0 throughout.
 * - The window slides only between rows, and has room for a row of single pixels, for what one
 *   symbol makes beyond it, and for a vector. */
#include <assert.h>

#include "codecs/png/fast_table.h"
#include "codecs/png/unfilter.h"
#include "engine/layer/vector.h"

enum { LANES = LP_RUN_LANES };

/* The hints are a ring, which covers the window twice. */
enum { CELL_BYTES = 256, CELLS = 2 * LP_FARTHEST_MATCH / CELL_BYTES };

/* No symbol, with its repeats, makes more than OVERRUN bytes. */
enum { LONGEST_PIECE = (LANES - 1) * CELL_BYTES, OVERRUN = 32 * LP_LONGEST_MATCH };

/* The window slides once it has this many runs. */
enum {
    SLIDE_AT = 3 * LP_FARTHEST_MATCH / 2,
    MOST_RUNS = SLIDE_AT + LP_MAX_SIDE + OVERRUN + 2 * LANES + LP_CUT_SLACK
};

/* Beyond these, bytes are faster. */
enum {
    LEAST_PIXELS_IN_A_BYTE = 100,
    LEAST_PIXELS_IN_A_RUN = 32,
    SPARE_BYTES = 4096,
    SPARE_RUNS = 1 << 16
};

typedef struct {
    uint32_t hints[2 * CELLS], ends[MOST_RUNS];
    uint8_t values[MOST_RUNS];
} window;

/* The window's last run, apart from it so that it can stay in registers. */
typedef struct {
    size_t run;
    uint32_t end;
    uint8_t value;
} last_run;

typedef struct {
    window runs;
    last_run last;
    uint32_t row_run; /* the one in which the last row ended */
    bool keeps_hints;
    lp_fast_table fast;
    lp_blocks blocks;
} inflater;

/* ---- The window ---- */

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

/* How many of LANES ends, from the first, are below `limit`. */
LP_INLINE uint32_t count_below(const uint32_t *ends, uint32_t limit) {
    lp_run_lanes room = (lp_run_lanes)(limit - 1 - *(const lanes *)ends);
    return lp_lanes_before_negative(&room);
}

/* Before a piece of `length` bytes is added. */
LP_INLINE void leave_hints(window *runs, const last_run *last, uint32_t length) {
    assert(length > 0 && length <= LONGEST_PIECE && last->run + LANES < MOST_RUNS);
    (void)length;
    *(lanes *)&runs->hints[(last->end / CELL_BYTES + 1) % CELLS] = (lanes){0} + (uint32_t)last->run;
}

LP_INLINE void add_piece(window *runs, last_run *last, uint32_t value, uint32_t length) {
    leave_hints(runs, last, length);
    last->run += value != last->value;
    last->value = value;
    runs->ends[last->run] = last->end += length;
    runs->values[last->run] = (uint8_t)value;
}

/* Gives a hint to each cell that a match can reach. */
static void make_hints(window *runs, last_run last) {
    memset(runs->hints, 0, sizeof runs->hints);
    uint32_t oldest = (last.end - LP_MIN(last.end, LP_FARTHEST_MATCH)) / CELL_BYTES;
    for (uint32_t cell = last.end / CELL_BYTES + 1, run = last.run; cell-- > oldest;) {
        while (run > 0 && runs->ends[run - 1] > cell * CELL_BYTES)
            run--;
        runs->hints[cell % CELLS] = run;
    }
}

static void start_hints(inflater *self) {
    make_hints(&self->runs, self->last);
    self->keeps_hints = true;
}

/* The run that holds `byte`. A store of hints that passes the ring's end does not wrap, so a cell
 * has two places, and the later hint is the higher. */
LP_INLINE uint32_t find_run(const window *runs, uint32_t byte) {
    const uint32_t *hint = &runs->hints[byte / CELL_BYTES % CELLS];
    uint32_t run = LP_MAX(hint[0], hint[CELLS]), passed;
    assert(run == 0 || runs->ends[run - 1] <= byte);
    do
        run += passed = count_below(runs->ends + run, byte + 1);
    while (passed == LANES);
    return run;
}

/* Copies whole vectors of runs, and then cuts the last run at the piece's end. */
LP_INLINE void copy_piece(window *runs, last_run *last, uint32_t distance, uint32_t length) {
    uint32_t start = last->end - distance, from = find_run(runs, start), whole;
    assert(length <= distance && from > 0);
    uint32_t to = last->run + (runs->values[from] != last->value);
    leave_hints(runs, last, length);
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

/* A match that is longer than its distance overlaps itself, so it is copied in pieces. What is
 * copied repeats the pattern, so each piece can be twice the last. A match within the last run only
 * lengthens that run. */
LP_INLINE void copy_match(window *runs, last_run *last, uint32_t distance, uint32_t length) {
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

/* Takes the next entry if it applies. It leaves the last run's end to be stored, so that no store
 * has to wait for the entry to know its place. */
LP_INLINE bool take_entry(inflater *self, size_t index, lp_bit_reader *in, last_run *last,
                          bool keeps_hints) {
    const lp_fast_table *fast = &self->fast;
    uint32_t bits = fast->bits[index];
    uint32_t tail = (uint32_t)((in->bits & ((UINT64_C(1) << bits) - 1)) >> fast->tail_at[index]);
    uint32_t extra = keeps_hints ? tail - fast->least[index] : tail;
    if (__builtin_expect((uint16_t)extra >= fast->tails[index], 0))
        return false;
    lp_take_bits(in, bits);
    uint32_t length = fast->length[index] + extra;
    uint8_t value = (last->value & fast->kept[index]) | fast->value[index];
    if (keeps_hints)
        leave_hints(&self->runs, last, length);
    self->runs.ends[last->run] = last->end;
    self->runs.values[last->run + 1] = value;
    *last = (last_run){last->run + (value != last->value), last->end + length, value};
    return true;
}

/* Goes on until `goal` is reached, or the next symbol has no entry. */
LP_INLINE void take_entries(inflater *self, lp_bit_reader *in, last_run *last, uint32_t goal,
                            bool keeps_hints) {
    const uint8_t *stop = in->end + sizeof in->bits;
    while (last->end < goal && in->next <= stop) {
        /* Enough bits are always left for the index, so it need not wait for the refill. */
        size_t index = in->bits % LP_FAST_ENTRIES;
        lp_refill_bits(in);
        if (!take_entry(self, index, in, last, keeps_hints) ||
            !take_entry(self, in->bits % LP_FAST_ENTRIES, in, last, keeps_hints))
            break;
    }
    self->runs.ends[last->run] = last->end;
}

/* A function of its own, so that its loop has all the registers. */
__attribute__((noinline)) static void take_entries_without_hints(inflater *self, uint32_t goal) {
    lp_bit_reader in = self->blocks.in;
    last_run last = self->last;
    take_entries(self, &in, &last, goal, false);
    self->blocks.in = in;
    self->last = last;
}

/* With hints, decodes until `goal` is reached or the block ends. Without, it takes one symbol, or
 * starts the hints if that symbol needs them. */
LP_INLINE bool decode_symbols(inflater *self, uint32_t goal, bool keeps_hints) {
    lp_blocks *blocks = &self->blocks;
    lp_bit_reader in = blocks->in;
    last_run last = self->last;
    do {
        if (keeps_hints)
            take_entries(self, &in, &last, goal, true);
        if (last.end >= goal || in.next > in.end + sizeof in.bits)
            break;
        lp_refill_bits(&in);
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
        if (!keeps_hints && distance > 1) {
            start_hints(self);
            in = start;
            break;
        }
        if (length == LP_LONGEST_MATCH)
            length += LP_LONGEST_MATCH * lp_take_repeats(&in, &start);
        lp_refill_bits(&in);
        copy_match(&self->runs, &last, distance, length);
    } while (keeps_hints);
    blocks->in = in;
    self->last = last;
    return !lp_bits_overran(&in);
}

/* Drops the runs that no match can reach, but for one. */
static void slide(inflater *self) {
    window *runs = &self->runs;
    if (!self->keeps_hints)
        make_hints(runs, self->last);
    uint32_t dropped = find_run(runs, self->last.end - LP_FARTHEST_MATCH) - 1;
    self->last.run -= dropped;
    self->row_run -= dropped;
    memmove(runs->ends, runs->ends + dropped, sizeof *runs->ends * (self->last.run + 1));
    memmove(runs->values, runs->values + dropped, self->last.run + 1);
    for (uint32_t i = 0; i < LP_COUNT(runs->hints); i++)
        runs->hints[i] -= LP_MIN(runs->hints[i], dropped);
}

/* ---- Rows ---- */

static bool open_block(inflater *self) {
    lp_blocks *blocks = &self->blocks;
    if (!lp_blocks_open_next(blocks) || !blocks->has_codes)
        return false;
    lp_fast_table_build(blocks, &self->fast);
    /* Where distance 1 is not the first code, other distances are usual. */
    if (!self->keeps_hints && !self->fast.least_is_zero)
        start_hints(self);
    if (self->last.end)
        return true;
    /* The fast table never asks whether there is a byte to repeat, so the first must be a literal.
     * The empty run 0 gets another value, so that the literal begins a run. */
    lp_refill_bits(&blocks->in);
    lp_bit_reader ahead = blocks->in;
    uint32_t first, entry = lp_take_symbol(&ahead, &blocks->literals, &first);
    self->last.value = (uint8_t)~first;
    return entry & LP_ENTRY_PLAIN;
}

__attribute__((noinline)) static bool decode_some(inflater *self, uint32_t goal) {
    return !self->blocks.has_codes ? open_block(self)
           : self->keeps_hints     ? decode_symbols(self, goal, true)
                                   : decode_symbols(self, goal, false);
}

LP_INLINE bool decode_until(inflater *self, uint32_t goal) {
    while (self->last.end < goal) {
        if (self->blocks.has_codes && !self->keeps_hints) {
            take_entries_without_hints(self, goal);
            if (self->last.end >= goal)
                return !lp_bits_overran(&self->blocks.in);
        }
        if (!decode_some(self, goal))
            return false;
    }
    return true;
}

/* The row's filter is the byte at `start`. */
LP_INLINE uint32_t take_filter(inflater *self, uint32_t start) {
    self->row_run += self->runs.ends[self->row_run] == start;
    return self->runs.values[self->row_run];
}

/* The row's pixels begin at `start`. Gives the number of its runs, and spoils up to LP_CUT_SLACK
 * more. */
LP_INLINE uint32_t take_row(inflater *self, uint32_t start, uint32_t width, lp_run *restrict out) {
    const uint32_t *ends = self->runs.ends;
    const uint8_t *values = self->runs.values;
    size_t first = self->row_run, last = self->last.run;
    first += ends[first] == start;
    while (ends[last - 1] >= start + width)
        last--;
    assert(ends[first - 1] <= start && ends[first] > start);
    for (size_t i = first; i < last; i++)
        assert(ends[i] < ends[i + 1] && values[i] != values[i + 1]);
    for (size_t i = first; i < last; i += 32)
        lp_make_32_runs(out + (i - first), ends + i, values + i, start);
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
    self->last = (last_run){0};
    self->row_run = self->runs.ends[0] = 0;
    self->keeps_hints = false;
    lp_blocks_start(&self->blocks, stream);
    for (uint32_t y = 0, total = 0; y < height; y++) {
        if (self->last.run >= SLIDE_AT)
            slide(self);
        lp_blocks_allow(&self->blocks, 0);
        if (!decode_until(self, (y + 1) * stride))
            break;
        lp_row row;
        LP_TRY(lp_layer_open_row(rows->layer, &row, err));
        uint32_t filter = take_filter(self, y * stride);
        row.count = take_row(self, y * stride + 1, width, filter ? rows->filtered[0] : row.runs);
        total += row.count;
        if (filter > LP_FILTER_PAETH || total > SPARE_RUNS + stride * y / LEAST_PIXELS_IN_A_RUN)
            break;
        if (filter)
            lp_unfilter_runs(rows, (lp_png_filter)filter, &row);
        lp_layer_close_row(rows->layer, rows->y++, &row);
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->inflate_sparse = inflate_sparse;
}
