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
 *    none are kept for a block that has no others.
 *
 * 2. Most symbols are literals or matches at distance 1, in an order that no processor can predict.
 *    Both add `length` bytes of one value, so one table, indexed by the next 11 bits of the stream,
 *    decodes either without a branch (fast_table.h). While a block has no others, speculative.c
 *    takes them in portions of thousands.
 *
 * 3. A long run is the longest match, 258 bytes, over and over. Repeats are taken together: by the
 *    table at distance 1, and by lp_take_repeats() at any other.
 *
 * Once a row's bytes are there, its runs go to unfilter.c, which also works on runs. In a busy
 * picture bytes are faster, so this gives up, and the caller starts again with inflate.c. It gives
 * up on damage too, so that errors are reported in one place.
 *
 * INVARIANTS, which debug builds assert:
 * - A run is a word, as in a layer, and covers the bytes from the end of the one before up to its
 *   own. No match reaches into run 0.
 * - Offsets count from a multiple of RING_BYTES, which moves up as the window slides. They stay
 *   below 2^23, so runs can be compared as signed numbers.
 * - Runs are maximal: none is empty, and neighbours differ in value. A row's runs are therefore
 *   those of a layer as they stand.
 * - No piece is longer than LONGEST_PIECE, so every cell that it reaches gets a fresh hint.
 * - The window slides only between rows, and has room for a row of single pixels, for what one
 *   symbol or portion makes beyond it, and for a few vectors. */
#include <assert.h>

#include "codecs/png/speculative.h"
#include "codecs/png/unfilter.h"
#include "engine/layer/vector.h"

enum { LANES = LP_RUN_LANES, AT_ONCE = LP_CUT_SLACK };

/* The hints are a ring, which covers the window twice. */
enum { CELL_BYTES = 256, RING_BYTES = 2 * LP_FARTHEST_MATCH, CELLS = RING_BYTES / CELL_BYTES };

/* No symbol, with its repeats, makes more than OVERRUN bytes. */
enum { LONGEST_PIECE = (LANES - 1) * CELL_BYTES, OVERRUN = 32 * LP_LONGEST_MATCH };

/* The window slides once the rows that are done have this many runs or bytes in it. */
enum { SLIDE_RUNS = 3 * LP_FARTHEST_MATCH / 2, SLIDE_BYTES = 1 << 21 };

enum { MOST_RUNS = SLIDE_RUNS + LP_MAX_SIDE + OVERRUN + 2 * LANES + LP_CUT_SLACK };

_Static_assert(SLIDE_BYTES + LP_MAX_SIDE + LP_PORTION_BYTES < 1 << 23, "a run is never negative");
_Static_assert(LP_PORTION_RUNS + LP_DECODER_SLACK <= OVERRUN, "the window has room for a portion");

/* Beyond these, bytes are faster. */
enum {
    LEAST_PIXELS_IN_A_BYTE = 100,
    LEAST_PIXELS_IN_A_RUN = 32,
    SPARE_BYTES = 4096,
    SPARE_RUNS = 1 << 16
};

typedef struct {
    uint32_t hints[2 * CELLS];
    lp_run runs[MOST_RUNS];
} window;

/* The window's last run, apart from it so that it can stay in registers. */
typedef struct {
    size_t index;
    lp_run run;
} last_run;

typedef struct {
    window made;
    last_run last;
    uint32_t row_start; /* the offset of the next row */
    size_t row_run;     /* the run in which the last row ended */
    bool keeps_hints;
    const lp_simd *simd;
    lp_fast_table fast;
    lp_blocks blocks;
    lp_speculation speculation;
} inflater;

/* ---- The window ---- */

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

/* How many of LANES runs, from the first, end before `limit`. */
LP_INLINE uint32_t count_below(const lp_run *runs, uint32_t limit) {
    lp_run_lanes room = (lp_run_lanes)(lp_run_make(limit, 0) - 1 - *(const lanes *)runs);
    return lp_lanes_before_negative(&room);
}

/* Before a piece of `length` bytes is added. */
LP_INLINE void leave_hints(window *made, const last_run *last, uint32_t length) {
    assert(length > 0 && length <= LONGEST_PIECE && last->index + LANES < MOST_RUNS);
    (void)length;
    *(lanes *)&made->hints[(lp_run_end(last->run) / CELL_BYTES + 1) % CELLS] =
        (lanes){0} + (uint32_t)last->index;
}

LP_INLINE void add_piece(window *made, last_run *last, uint32_t value, uint32_t length) {
    leave_hints(made, last, length);
    last->index += value != lp_run_grey(last->run);
    made->runs[last->index] = last->run = lp_run_make(lp_run_end(last->run) + length, value);
}

/* Gives a hint to each cell that a match can reach. */
static void start_hints(inflater *self) {
    window *made = &self->made;
    memset(made->hints, 0, sizeof made->hints);
    uint32_t end = lp_run_end(self->last.run), run = (uint32_t)self->last.index;
    uint32_t oldest = (end - LP_MIN(end, LP_FARTHEST_MATCH)) / CELL_BYTES;
    for (uint32_t cell = end / CELL_BYTES + 1; cell-- > oldest;) {
        while (run > 0 && lp_run_end(made->runs[run - 1]) > cell * CELL_BYTES)
            run--;
        made->hints[cell % CELLS] = run;
    }
    self->keeps_hints = true;
}

/* The run that holds `byte`. A store of hints that passes the ring's end does not wrap, so a cell
 * has two places, and the later hint is the higher. */
LP_INLINE uint32_t find_run(const window *made, uint32_t byte) {
    const uint32_t *hint = &made->hints[byte / CELL_BYTES % CELLS];
    uint32_t run = LP_MAX(hint[0], hint[CELLS]), passed;
    assert(run == 0 || lp_run_end(made->runs[run - 1]) <= byte);
    do
        run += passed = count_below(made->runs + run, byte + 1);
    while (passed == LANES);
    return run;
}

/* Copies whole vectors of runs, and then cuts the last run at the piece's end. */
LP_INLINE void copy_piece(window *made, last_run *last, uint32_t distance, uint32_t length) {
    lp_run *runs = made->runs;
    uint32_t end = lp_run_end(last->run), start = end - distance, from = find_run(made, start);
    assert(length <= distance && from > 0);
    size_t to = last->index + (lp_run_grey(runs[from] ^ last->run) != 0);
    leave_hints(made, last, length);
    uint32_t whole;
    do {
        whole = count_below(runs + from, start + length);
        *(lanes *)&runs[to] = *(const lanes *)&runs[from] + lp_run_make(distance, 0);
        from += whole;
        to += whole;
    } while (whole == LANES);
    *last = (last_run){to, lp_run_make(end + length, lp_run_grey(runs[from]))};
    runs[to] = last->run;
}

/* A match that is longer than its distance overlaps itself, so it is copied in pieces. What is
 * copied repeats the pattern, so each piece can be twice the last. A match within the last run only
 * lengthens that run. */
LP_INLINE void copy_match(window *made, last_run *last, uint32_t distance, uint32_t length) {
    bool is_flat = lp_run_end(made->runs[last->index - 1]) <= lp_run_end(last->run) - distance;
    for (uint32_t piece; length; length -= piece) {
        piece = LP_MIN(length, is_flat ? LONGEST_PIECE : LP_MIN(distance, LONGEST_PIECE));
        if (is_flat)
            add_piece(made, last, lp_run_grey(last->run), piece);
        else
            copy_piece(made, last, distance, piece);
        distance += piece == distance ? distance : 0;
    }
}

/* Drops the runs that neither a match nor a row can reach. The last of those stays as run 0. */
static void slide(inflater *self) {
    window *made = &self->made;
    uint32_t oldest = self->row_start - LP_FARTHEST_MATCH, origin = oldest - oldest % RING_BYTES;
    size_t dropped = self->row_run - 1;
    while (lp_run_end(made->runs[dropped]) > oldest)
        dropped--;
    self->last = (last_run){self->last.index - dropped, self->last.run - lp_run_make(origin, 0)};
    self->row_run -= dropped;
    self->row_start -= origin;
    made->runs[0] = lp_run_grey(made->runs[dropped]);
    for (size_t i = 1; i <= self->last.index; i++)
        made->runs[i] = made->runs[dropped + i] - lp_run_make(origin, 0);
    for (size_t i = 0; self->keeps_hints && i < LP_COUNT(made->hints); i++)
        made->hints[i] -= LP_MIN(made->hints[i], (uint32_t)dropped);
}

/* ---- Symbols ---- */

/* Takes the next entry if it applies. It leaves the last run to be stored, so that no store has to
 * wait for the entry to know its place. */
LP_INLINE bool take_entry(inflater *self, size_t index, lp_bit_reader *in, last_run *last) {
    uint32_t entry = self->fast.entries[index];
    uint32_t length = lp_fast_length(entry, in->bits, self->fast.distance);
    if (__builtin_expect(!length, 0))
        return false;
    lp_take_bits(in, entry & LP_FAST_BITS);
    uint32_t is_literal = entry / LP_FAST_LITERAL & 1;
    uint32_t change = lp_run_grey(last->run ^ entry >> LP_FAST_VALUE_AT) & -is_literal;
    leave_hints(&self->made, last, length);
    self->made.runs[last->index] = last->run;
    *last = (last_run){last->index + (change != 0), (last->run ^ change) + lp_run_make(length, 0)};
    return true;
}

/* Goes on until `goal` is reached, or the next symbol has no entry. */
LP_INLINE void take_entries(inflater *self, lp_bit_reader *in, last_run *last, uint32_t goal) {
    const uint8_t *stop = in->end + sizeof in->bits;
    while (last->run < lp_run_make(goal, 0) && in->next <= stop) {
        /* Enough bits are always left for the index, so it need not wait for the refill. */
        size_t index = in->bits % LP_FAST_ENTRIES;
        lp_refill_bits(in);
        if (!take_entry(self, index, in, last) ||
            !take_entry(self, in->bits % LP_FAST_ENTRIES, in, last))
            break;
    }
    self->made.runs[last->index] = last->run;
}

/* Decodes, with hints, until `goal` is reached or the block ends. */
__attribute__((noinline)) static bool decode_symbols(inflater *self, uint32_t goal) {
    lp_blocks *blocks = &self->blocks;
    lp_bit_reader in = blocks->in;
    last_run last = self->last;
    for (;;) {
        take_entries(self, &in, &last, goal);
        if (last.run >= lp_run_make(goal, 0) || in.next > in.end + sizeof in.bits)
            break;
        lp_refill_bits(&in);
        lp_bit_reader start = in;
        uint32_t length, distance, entry = lp_take_symbol(&in, &blocks->literals, &length);
        if (entry & LP_ENTRY_PLAIN) {
            add_piece(&self->made, &last, entry >> 16, 1);
            continue;
        }
        if (entry & LP_ENTRY_END) {
            blocks->has_codes = false;
            break;
        }
        entry &= lp_take_symbol(&in, &blocks->distances, &distance);
        if (!(entry & LP_ENTRY_MATCH) || distance > lp_run_end(last.run))
            return false;
        if (length == LP_LONGEST_MATCH)
            length += LP_LONGEST_MATCH * lp_take_repeats(&in, &start);
        lp_refill_bits(&in);
        copy_match(&self->made, &last, distance, length);
    }
    blocks->in = in;
    self->last = last;
    return true;
}

/* Takes the block's end, or a portion. If neither comes next, the block needs hints after all. */
static void decode_portion(inflater *self) {
    lp_blocks *blocks = &self->blocks;
    lp_refill_bits(&blocks->in);
    uint32_t entry = lp_peek_symbol(&blocks->in, &blocks->literals);
    if (entry & LP_ENTRY_END) {
        lp_take_value(&blocks->in, entry);
        blocks->has_codes = false;
        return;
    }
    lp_run *runs = self->made.runs;
    lp_run *last = self->simd->codecs->inflate_portion(blocks, &self->fast, &self->speculation,
                                                       runs + self->last.index);
    if (*last == self->last.run)
        start_hints(self);
    self->last = (last_run){(size_t)(last - runs), *last};
}

/* ---- Rows ---- */

static bool open_block(inflater *self) {
    lp_blocks *blocks = &self->blocks;
    if (!lp_blocks_open_next(blocks) || !blocks->has_codes)
        return false;
    lp_fast_table_build(blocks, &self->fast);
    /* Encoders that match only at distance 1 give it a code of one bit, and many give the other to
     * a distance that they never use. */
    lp_distance1_code distance = self->fast.distance;
    if (distance.bits == 1 && blocks->distances.count <= 2)
        self->keeps_hints = false;
    else if (!self->keeps_hints)
        start_hints(self);
    if (lp_run_end(self->last.run))
        return true;
    /* The fast table never asks whether there is a byte to repeat, so the first must be a literal.
     * The empty run 0 gets another value, so that the literal begins a run. */
    lp_refill_bits(&blocks->in);
    lp_bit_reader ahead = blocks->in;
    uint32_t first, entry = lp_take_symbol(&ahead, &blocks->literals, &first);
    self->made.runs[0] = self->last.run = lp_run_grey(~first);
    return entry & LP_ENTRY_PLAIN;
}

/* Decodes at least the next `size` bytes, of which some are still missing. */
__attribute__((noinline)) static bool decode_row(inflater *self, uint32_t size) {
    if (self->row_run >= SLIDE_RUNS || self->row_start >= SLIDE_BYTES)
        slide(self);
    lp_blocks_allow(&self->blocks, 0);
    uint32_t goal = self->row_start + size;
    bool is_sound = true;
    while (is_sound && lp_run_end(self->last.run) < goal) {
        if (!self->blocks.has_codes)
            is_sound = open_block(self);
        else if (self->keeps_hints)
            is_sound = decode_symbols(self, goal);
        else
            decode_portion(self);
        is_sound &= !lp_bits_overran(&self->blocks.in);
    }
    return is_sound;
}

/* The first run, from `runs` on, that ends at `offset` or beyond. Unless a portion has gone ahead,
 * it is the last. */
LP_INLINE const lp_run *find_row_end(const lp_run *runs, const lp_run *last, uint32_t offset) {
    if (last[-1] < lp_run_make(offset, 0))
        return last;
    const lp_words limit = (lp_words){0} + (int32_t)(lp_run_make(offset, 0) - 1);
    for (;; runs += AT_ONCE) {
        uint32_t beyond = 0;
        for (size_t i = 0; i < AT_ONCE; i += LP_WORD_LANES)
            beyond |= lp_words_above(*(const lp_words *)(runs + i), limit) << i;
        if (beyond)
            return runs + __builtin_ctz(beyond);
    }
}

/* Cuts a row, whose pixels begin at `start`, from the runs that hold it. Gives the number of its
 * runs, and spoils up to LP_CUT_SLACK more. */
LP_INLINE uint32_t cut_row(const lp_run *first, const lp_run *last, uint32_t start, uint32_t width,
                           lp_run *restrict out) {
    typedef uint32_t words __attribute__((vector_size(LP_VECTOR_BYTES), aligned(4), may_alias));
    size_t count = (size_t)(last - first);
    assert(lp_run_end(first[-1]) <= start && lp_run_end(*first) > start);
    for (const lp_run *run = first; run < last; run++)
        assert(lp_run_end(run[0]) < lp_run_end(run[1]) && lp_run_grey(run[0] ^ run[1]));
    for (size_t done = 0; done < count; done += AT_ONCE)
        for (size_t i = 0; i < AT_ONCE; i += LP_WORD_LANES)
            *(words *)(out + done + i) = *(const words *)(first + done + i) - lp_run_make(start, 0);
    out[count] = lp_run_make(width, lp_run_grey(*last));
    return (uint32_t)count + 1;
}

static lp_status inflate_sparse(lp_bytes stream, lp_unfilter *rows, lp_buffer *scratch,
                                lp_error *err) {
    uint32_t width = rows->stored_width, height = rows->layout.height, stride = width + 1;
    if (stream.size > SPARE_BYTES + stride * height / LEAST_PIXELS_IN_A_BYTE)
        return LP_OK;
    /* Growing the layer would copy it. A run takes about 14 bits, and merging keeps a third. */
    size_t guess = rows->waiting ? stream.size / 4 : stream.size / 8 * 5;
    LP_TRY(lp_buffer_reserve(rows->layer, sizeof(lp_run) * (guess + width), err));
    inflater *self;
    LP_TRY(LP_ARRAY_IN(scratch, 1, &self, err));
    self->last = (last_run){0};
    self->row_run = self->row_start = self->made.runs[0] = 0;
    self->simd = rows->simd;
    self->keeps_hints = false;
    lp_speculation_start(&self->speculation);
    lp_blocks_start(&self->blocks, stream);
    for (uint32_t y = 0, total = 0; y < height; y++) {
        if (lp_run_end(self->last.run) < self->row_start + stride && !decode_row(self, stride))
            break;
        lp_row row;
        LP_TRY(lp_unfilter_open_row(rows, &row, err));
        const lp_run *runs = self->made.runs, *first = runs + self->row_run;
        uint32_t start = self->row_start;
        self->row_start += stride;
        const lp_run *last = find_row_end(first, runs + self->last.index, self->row_start);
        self->row_run = (size_t)(last - runs);
        first += lp_run_end(*first) == start;
        uint32_t filter = lp_run_grey(*first); /* a row's first byte */
        first += lp_run_end(*first) == start + 1;
        row.count = cut_row(first, last, start + 1, width, filter ? rows->filtered[0] : row.runs);
        total += row.count;
        if (filter > LP_FILTER_PAETH || total > SPARE_RUNS + stride * y / LEAST_PIXELS_IN_A_RUN)
            break;
        if (filter)
            lp_unfilter_runs(rows, (lp_png_filter)filter, &row);
        LP_TRY(lp_unfilter_close_row(rows, &row, err));
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->inflate_sparse = inflate_sparse;
}
