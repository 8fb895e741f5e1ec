/* Decodes literals and matches at distance 1, several at a time.
 *
 * THE PROBLEM. Where a Huffman code begins is known only once the one before it has been looked up.
 * That load and a shift take about 7 cycles for each entry of the fast table, and making a run of
 * the entry takes some 15 more instructions.
 *
 * THE METHOD. The stream is taken a portion at a time, and each is cut into equal segments.
 *
 * 1. A decoder begins at each segment's first bit, and all advance in one loop, so that their loads
 *    overlap. They only list their entries, each with the bits that it was looked up by.
 *
 * 2. All decoders but the first begin at a guess, most likely within a code, and list nonsense at
 *    first. But Huffman codes fall into step after a few symbols. Each decoder goes a little into
 *    the next segment, and once two begin an entry at the same bit, they agree from there on:
 *
 *        decoder 0   |  a  |   b   | d |  d   |  e  |
 *        decoder 1                   | ? |  ? |  e  |   f   | g |      true from f on
 *
 *    If they do not meet, the portion ends with the earlier decoder.
 *
 * 3. The true entries become runs a vector at a time: their lengths are summed, and each literal
 *    that differs from the one before begins a run. This also finds the first entry that does not
 *    apply, such as the block's end, and the portion ends before that.
 *
 * Decoders may never fall into step where the bits repeat. A portion that begins in a very long run
 * therefore just measures how far they do. And once two decoders have failed to meet, as in a row
 * of equal stripes, the others begin where the bits look like those at which the first begins.
 *
 * INVARIANTS:
 * - Distance 1 has the code 0, of one bit. An entry of the table then takes at most 17 bits, and
 *   one for a long code 21, so one load of the stream serves a round of three entries.
 * - The first decoder is true, and so is each that meets a true one. No result rests on a guess.
 * - No decoder goes much more than ROUNDS_AT_ONCE rounds past the stream, so it reads only padding.
 */
#include "codecs/png/speculative.h"

#include <assert.h>

#include "codecs/common/simd.h"
#include "engine/layer/vector.h"

enum { ROUND = 3, ROUNDS_AT_ONCE = 4, BITS_AT_ONCE = 56 };

enum { MOST_ROUNDS_TO_MEET = 16, LEAST_REPEATS = 16 };

/* In bits. Longer ones vary enough to bring decoders into step. */
enum { LONGEST_PATTERN = 256 };

_Static_assert((ROUNDS_AT_ONCE + 3) * sizeof(uint64_t) <= LP_INFLATE_PADDING, "reads stay inside");
_Static_assert(LP_DECODER_ENTRIES % (ROUND * ROUNDS_AT_ONCE) == 0, "a decoder fills up exactly");

static const lp_distance1_code first_code = {.code = 0, .bits = 1};

/* Places in the stream count bits from `bytes`. */
typedef struct {
    const uint8_t *bytes;
    size_t end;
    const uint32_t *table;
    const lp_inflate_code *literals;
} source;

/* The entries of a decoder from `first` up to `stop`, and the places where they begin and end. */
typedef struct {
    size_t first, stop, from, to;
} stretch;

/* More than BITS_AT_ONCE of them are the stream's. */
LP_INLINE uint64_t bits_at(const source *in, size_t at) {
    uint64_t word;
    memcpy(&word, in->bytes + at / 8, sizeof word);
    return lp_little_64(word) >> at % 8;
}

/* ---- Listing entries ---- */

__attribute__((cold)) static uint32_t entry_beyond_table(const lp_inflate_code *literals,
                                                         uint32_t bits) {
    return lp_fast_entry(lp_peek_symbol(&(lp_bit_reader){.bits = bits}, literals), first_code);
}

/* Lists a round of entries, and gives the place after them. The entry 0 takes no bits and adds
 * nothing, so it repeats to the round's end, and only the last entry needs a test. */
LP_INLINE size_t list_round(const source *in, size_t at, lp_decoder *decoder, size_t count) {
    uint64_t bits = bits_at(in, at);
    uint32_t sum = 0, entries[ROUND];
    for (size_t i = 0; i < ROUND; i++) {
        entries[i] = in->table[bits % LP_FAST_ENTRIES];
        if (i == ROUND - 1 && __builtin_expect(!entries[i], 0))
            entries[i] = entry_beyond_table(in->literals, (uint32_t)bits);
        decoder->bits[count + i] = (uint32_t)bits;
        bits >>= entries[i] & LP_FAST_BITS;
        sum += entries[i];
    }
    for (size_t i = 0; i < ROUND; i++)
        decoder->entries[count + i] = entries[i];
    return at + (sum & LP_FAST_BITS);
}

/* Sets where each decoder begins. Tells whether it sought a likeness and found one. */
static bool place_decoders(const source *in, size_t start, const lp_speculation *work,
                           stretch *listed) {
    size_t segment = LP_MIN((in->end - start) / LP_DECODERS, work->segment_bits);
    size_t reach = work->seeks_likeness ? LP_MIN(segment, LONGEST_PATTERN) : 0;
    uint32_t first = (uint32_t)bits_at(in, start);
    bool has_found = false;
    listed[0] = (stretch){.from = start};
    for (size_t d = 1; d < LP_DECODERS; d++) {
        size_t guess = start + d * segment, at = guess;
        while (at < guess + reach && (uint32_t)bits_at(in, at) != first)
            at++;
        has_found |= at < guess + reach;
        listed[d] = (stretch){.from = at};
    }
    return has_found;
}

/* Goes on until each decoder has reached the next, or they are full, or one has left the stream. */
__attribute__((noinline)) static void list_entries(source in, lp_decoder *decoders,
                                                   stretch *listed) {
    size_t at[LP_DECODERS], count = 0;
    for (size_t d = 0; d < LP_DECODERS; d++)
        at[d] = listed[d].from;
    for (bool is_short = true, is_inside = true;
         is_short && is_inside && count < LP_DECODER_ENTRIES;) {
#pragma GCC unroll 1
        for (size_t stop = count + (size_t)ROUND * ROUNDS_AT_ONCE; count < stop; count += ROUND)
#pragma GCC unroll 8
            for (size_t d = 0; d < LP_DECODERS; d++)
                at[d] = list_round(&in, at[d], &decoders[d], count);
        is_short = false;
        for (size_t d = 0; d < LP_DECODERS; d++) {
            is_short |= d + 1 < LP_DECODERS && at[d] < listed[d + 1].from;
            is_inside &= at[d] < in.end;
        }
    }
    for (size_t d = 0; d < LP_DECODERS; d++)
        listed[d] = (stretch){0, count, listed[d].from, at[d]};
}

/* Lengthens `own`, and drops the first entries of `next`, until one ends where the other begins.
 * They belong to `decoder` and to the one after it. */
static bool meet(const source *in, lp_decoder *decoder, stretch *own, stretch *next) {
    const uint32_t *entries = decoder[1].entries;
    for (size_t rounds = 0;; rounds++) {
        while (next->from < own->to && next->first < next->stop)
            next->from += entries[next->first++] & LP_FAST_BITS;
        if (next->from <= own->to || own->stop == LP_DECODER_ENTRIES || own->to >= in->end ||
            rounds == MOST_ROUNDS_TO_MEET)
            return next->from == own->to;
        own->to = list_round(in, own->to, decoder, own->stop);
        own->stop += ROUND;
    }
}

/* ---- Making runs ---- */

/* Literals, each as a run but with the offset at which it starts; and where the output ends. */
typedef struct {
    lp_run *next;
    uint32_t end;
} literal_list;

/* Adds the literals among the entries. False if one does not apply: `own` then ends before it. */
LP_INLINE bool list_literals(lp_decoder *decoder, stretch *own, literal_list *list) {
    const lp_words none = {0};
    lp_words end = none + (int32_t)lp_run_make(list->end, 0);
    lp_run *next = list->next;
    size_t stop = own->stop;
    *(lp_words *)(decoder->entries + stop) = none;
    for (size_t i = own->first; i < stop;) {
        lp_words entries = *(lp_words *)(decoder->entries + i);
        lp_words bits = *(lp_words *)(decoder->bits + i);
        lp_words tail_bits = entries >> LP_FAST_TAIL_AT & 15, mask = ((none + 1) << tail_bits) - 1;
        lp_words tails = bits >> ((entries & LP_FAST_BITS) - tail_bits) & mask;
        uint32_t others = lp_words_above(tails | (entries & LP_FAST_OTHER), mask >> 1);
        if (__builtin_expect(others != 0, 0)) {
            stop = i + (size_t)__builtin_ctz(others);
            *(lp_words *)(decoder->entries + stop) = none;
            continue;
        }
        lp_words lengths = ((entries >> LP_FAST_LENGTH_AT) + tails) << 8;
        lp_words sums = lp_running_sums(lengths);
        uint32_t literals = lp_words_above(entries & LP_FAST_LITERAL, none);
        lp_store_lanes(next, (end + sums - lengths) | (entries >> LP_FAST_VALUE_AT & 255),
                       literals);
        next += lp_count_lanes(literals);
        end += sums[LP_WORD_LANES - 1];
        i += LP_WORD_LANES;
    }
    *list = (literal_list){next, lp_run_end((lp_run)end[0])};
    if (stop == own->stop)
        return true;
    own->to = own->from;
    for (size_t i = own->first; i < stop; i++)
        own->to += decoder->entries[i] & LP_FAST_BITS;
    return false;
}

/* `starts` has the value of the run at `last`, and then the literals. A run ends where a literal of
 * another value starts. Gives the new last run. */
LP_INLINE lp_run *join_literals(lp_run *starts, literal_list list, lp_run *last) {
    const lp_words none = {0};
    *(lp_words *)list.next = none + (int32_t)list.next[-1];
    for (const lp_run *at = starts; at + 1 < list.next; at += LP_WORD_LANES) {
        lp_words next = *(const lp_words *)(at + 1), change = (*(const lp_words *)at ^ next) & 255;
        uint32_t differs = lp_words_above(change, none);
        lp_store_lanes(last, next ^ change, differs);
        last += lp_count_lanes(differs);
    }
    *last = lp_run_make(list.end, lp_run_grey(list.next[-1]));
    return last;
}

/* Takes an entry without a literal if it comes many times over, and counts the bytes. */
static uint32_t take_long_run(const source *in, size_t *at) {
    uint64_t bits = bits_at(in, *at);
    uint32_t entry = in->table[bits % LP_FAST_ENTRIES], period = entry & LP_FAST_BITS;
    uint32_t length = lp_fast_length(entry, bits, first_code);
    if (!length || entry & LP_FAST_LITERAL)
        return 0;
    size_t alike = 0, most = LP_MIN(in->end - *at, (size_t)period * LP_PORTION_RUNS);
    while (alike < most &&
           !((bits_at(in, *at + alike) ^ bits_at(in, *at + alike + period)) << (64 - BITS_AT_ONCE)))
        alike += BITS_AT_ONCE;
    uint32_t repeats = (uint32_t)LP_MIN(alike, most) / period;
    if (repeats < LEAST_REPEATS)
        return 0;
    *at += (size_t)repeats * period;
    return repeats * length;
}

static lp_run *take_segments(const source *in, size_t *at, lp_speculation *work, lp_run *last) {
    stretch listed[LP_DECODERS];
    work->seeks_likeness = place_decoders(in, *at, work, listed);
    list_entries(*in, work->decoders, listed);
    /* Where entries are short, so must the next segments be, or the decoders would fill up. */
    size_t fitting =
        (listed[0].to - listed[0].from) * (2 * LP_DECODER_ENTRIES / 3) / listed[0].stop;
    work->segment_bits = LP_MIN(fitting, LP_LONGEST_SEGMENT);
    work->starts[0] = *last;
    literal_list list = {work->starts + 1, lp_run_end(*last)};
    for (size_t d = 0, goes_on = true; goes_on; d++) {
        goes_on = d + 1 < LP_DECODERS && meet(in, &work->decoders[d], &listed[d], &listed[d + 1]);
        work->seeks_likeness |= d + 1 < LP_DECODERS && !goes_on;
        goes_on &= list_literals(&work->decoders[d], &listed[d], &list);
        *at = listed[d].to;
    }
    return join_literals(work->starts, list, last);
}

static lp_run *inflate_portion(lp_blocks *blocks, const lp_fast_table *table, lp_speculation *work,
                               lp_run *last) {
    enum { FARTHEST = 1 << 20 }; /* bytes that no portion takes, and whose bits fit any size_t */
    lp_bit_reader *reader = &blocks->in;
    assert(table->distance.bits == 1 && table->distance.code == 0 && !lp_bits_overran(reader));
    const uint8_t *bytes = reader->next - (reader->count + 7) / 8;
    source in = {bytes, 8 * (size_t)LP_MIN(reader->end - bytes, FARTHEST), table->entries,
                 &blocks->literals};
    size_t at = -reader->count % 8;
    uint32_t length = take_long_run(&in, &at);
    if (length)
        *last += lp_run_make(length, 0);
    else
        last = take_segments(&in, &at, work, last);
    *reader = (lp_bit_reader){.next = bytes + at / 8, .end = reader->end};
    lp_refill_bits(reader);
    lp_take_bits(reader, at % 8);
    return last;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->inflate_portion = inflate_portion;
}
