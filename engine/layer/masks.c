/* A mask's runs are taken as one list, through all its rows. Where two lists are alike, each pair
 * of runs gives one, a vector at a time. In what follows, solid is the grey that spreads. */
#include "engine/layer/patterns.h"

#ifndef LP_OWN_PAIR_RUNS
enum { LP_PAIR_LANES = LP_RUN_LANES };
#endif

/* Whole rows, in which greys alternate. */
typedef struct {
    const lp_run *next, *end;
} run_list;

typedef struct {
    lp_run row_end; /* the least run that ends a row */
    uint32_t spreads;
} mask_rule;

static run_list list_of(const lp_layer *mask) {
    return (run_list){lp_layer_row(mask, 0), lp_layer_row(mask, mask->height)};
}

/* Whether a vector can be read, with the run after it. */
static inline bool has_lanes(run_list list) {
    return list.end - list.next > LP_PAIR_LANES;
}

/* ---- Uniting two lists. The next run of each holds the result's next pixel. ---- */

static inline uint32_t united_grey(lp_run a, lp_run b, mask_rule rule) {
    return lp_run_grey(rule.spreads ? a | b : a & b);
}

/* Goes on to the nearer of the two ends. If the grey stays, the next run overwrites this one. */
static inline lp_run *merge_one(run_list *a, run_list *b, mask_rule rule, lp_run *to) {
    lp_run ours = *a->next | 255, theirs = *b->next | 255, nearer = LP_MIN(ours, theirs);
    uint32_t grey = united_grey(*a->next, *b->next, rule);
    *to = nearer - 255 + grey;
    a->next += ours == nearer;
    b->next += theirs == nearer;
    return to + (nearer >= rule.row_end || united_grey(*a->next, *b->next, rule) != grey);
}

/* The commonest end of a pattern is a piece that only one list has, within a run of the other. The
 * result has that piece if it is solid. Returns false if the lists differ in another way. */
LP_INLINE bool pass_piece(run_list *a, run_list *b, mask_rule rule, lp_run **to) {
    const lp_run ours = *a->next, theirs = *b->next;
    /* Which list has the piece cannot be predicted, so it is chosen by arithmetic. */
    const uint32_t is_ours = (uint32_t)((int32_t)(ours - theirs) >> 31);
    const lp_run before = LP_MIN(ours, theirs), around = LP_MAX(ours, theirs);
    const lp_run piece = (a->next[1] & is_ours) | (b->next[1] & ~is_ours);
    if ((ours ^ theirs) & 1 || before >= rule.row_end || (piece | 255) >= around)
        return false;
    (*to)[0] = before;
    (*to)[1] = piece;
    *to += (ours ^ rule.spreads) & 2;
    a->next += is_ours & 2;
    b->next += ~is_ours & 2;
    return true;
}

/* While the lists keep one pattern, solid reaches to the farther end, and void to the nearer.
 * Returns for how many lanes they do. */
LP_INLINE uint32_t pair_lanes(const lp_run *a, const lp_run *b, mask_rule rule, lp_run *to) {
#ifdef LP_OWN_PAIR_RUNS
    return lp_pair_runs(a, b, rule.row_end, rule.spreads, to);
#else
    lp_run_lanes broken = {0}, ours = LP_LANES_AT(a, 0), theirs = LP_LANES_AT(b, 0);
    lp_compare_patterns(a, b, lp_run_end(rule.row_end), &broken);
    lp_run_lanes nearer = ours, farther = ours;
    lp_keep_least(&nearer, &theirs);
    lp_keep_most(&farther, &theirs);
    lp_run_lanes is_void = (ours ^ (int32_t)rule.spreads) << 31 >> 31;
    LP_LANES_AT(to, 0) = farther ^ ((nearer ^ farther) & is_void);
    return lp_lanes_before_negative(&broken);
#endif
}

/* The most runs that one step of unite() reads of a list, or writes. */
enum { LONGEST_STEP = LP_PAIR_LANES + 2 };

/* Takes rows from `a` as far as `b` has any, or until it has reached `full`, and returns the end of
 * what it has written. */
static lp_run *unite(run_list *ours, run_list *theirs, mask_rule rule, lp_run *to,
                     const lp_run *full) {
    run_list a = *ours, b = *theirs;
    /* One count of the steps that are sure to fit stands for three comparisons in each. */
    for (ptrdiff_t steps;
         (steps = LP_MIN(LP_MIN(a.end - a.next, b.end - b.next), full - to) / LONGEST_STEP) > 0;)
        while (steps--) {
            uint32_t paired = pair_lanes(a.next, b.next, rule, to);
            /* A branch, so that the next load need not wait. */
            if (__builtin_expect(paired == LP_PAIR_LANES, 1)) {
                a.next += LP_PAIR_LANES, b.next += LP_PAIR_LANES, to += LP_PAIR_LANES;
                continue;
            }
            a.next += paired, b.next += paired, to += paired;
            if (!pass_piece(&a, &b, rule, &to))
                to = merge_one(&a, &b, rule, merge_one(&a, &b, rule, to));
        }
    while (b.next < b.end && to < full)
        to = merge_one(&a, &b, rule, to);
    *ours = a, *theirs = b;
    return to;
}

/* ---- Subtracting one list from another. lp_join() drops the runs that change nothing. ---- */

static inline lp_run *subtract_one(run_list *a, run_list *b, lp_run *to) {
    lp_run ours = *a->next | 255, theirs = *b->next | 255, nearer = LP_MIN(ours, theirs);
    *to = nearer - 255 + lp_run_grey(*a->next & ~*b->next);
    a->next += ours == nearer;
    b->next += theirs == nearer;
    return to + 1;
}

/* Each pair of runs gives black up to the nearer end, and a sliver up to the farther. Only the
 * sliver may end the row. */
LP_INLINE uint32_t subtract_lanes(const lp_run *a, const lp_run *b, lp_run row_end, lp_run *to) {
    lp_run_lanes broken = {0}, ours = LP_LANES_AT(a, 0), theirs = LP_LANES_AT(b, 0);
    lp_compare_patterns(a, b, lp_run_end(row_end), &broken);
    lp_run_lanes black = (lp_run_lanes){0} + (int32_t)(row_end - 1), sliver = ours;
    lp_keep_least(&black, &ours);
    lp_keep_least(&black, &theirs);
    lp_keep_most(&sliver, &theirs);
    lp_run_lanes lit = ((theirs - ours) >> 31 & ours) | ((ours - theirs) >> 31 & ~ours);
    black &= ~255;
    sliver = (sliver & ~255) | (lit & 255);
    LP_LANES_AT(to, 0) = __builtin_shufflevector(black, sliver, 0, 8, 1, 9, 2, 10, 3, 11);
    LP_LANES_AT(to, LP_RUN_LANES) =
        __builtin_shufflevector(black, sliver, 4, 12, 5, 13, 6, 14, 7, 15);
    return lp_lanes_before_negative(&broken);
}

static lp_run *subtract(run_list a, run_list b, lp_run row_end, lp_run *to) {
    while (has_lanes(a) && has_lanes(b)) {
        size_t paired = subtract_lanes(a.next, b.next, row_end, to);
        if (paired == LP_RUN_LANES) { /* a branch, as in unite() */
            a.next += LP_RUN_LANES, b.next += LP_RUN_LANES, to += (size_t)2 * LP_RUN_LANES;
            continue;
        }
        a.next += paired, b.next += paired;
        to = subtract_one(&a, &b, subtract_one(&a, &b, to + 2 * paired));
    }
    while (b.next < b.end)
        to = subtract_one(&a, &b, to);
    return to;
}

/* ---- Widening solid ---- */

/* How far the end of each kind of run moves. */
typedef struct {
    int32_t of_solid, of_void;
} end_moves;

/* Void that has no pixel left turns solid. Only the last end of such a stretch is right, and that
 * is the one that lp_join() keeps. */
LP_INLINE lp_run widened(lp_run before, lp_run run, mask_rule rule, end_moves by) {
    int32_t width = (int32_t)lp_run_end(rule.row_end), end = (int32_t)lp_run_end(run);
    int32_t start = (int32_t)lp_run_end(before), is_solid = lp_run_grey(run) == rule.spreads;
    start = start < width ? start + by.of_solid : 0;
    int32_t moved = end + (is_solid ? by.of_solid : by.of_void);
    end = end < width ? LP_CLAMP(moved, 0, width - 1) : width;
    return lp_run_make(end, (is_solid | (end <= start)) ? rule.spreads : 255 - rule.spreads);
}

static lp_run *widen(run_list from, mask_rule rule, end_moves by, lp_run *restrict to) {
    size_t count = (size_t)(from.end - from.next);
    to[0] = widened(rule.row_end, from.next[0], rule, by);
    for (size_t i = 1; i < count; i++)
        to[i] = widened(from.next[i - 1], from.next[i], rule, by);
    return to + count;
}

/* ---- Layers ---- */

static mask_rule rule_for(const lp_layer *mask, lp_mask_work work) {
    return (mask_rule){lp_run_make(mask->width, 0), work.spreads};
}

static lp_status make_room(lp_buffer *buffer, size_t runs, lp_run **to, lp_error *err) {
    buffer->size = 0; /* so that growing copies nothing */
    return LP_ARRAY_IN(buffer, runs + LP_PAIR_LANES, to, err);
}

/* Appends the union to `buffer`. It is seldom much longer than either list, so room for both is
 * not asked for at once. */
static lp_status append_union(run_list a, run_list b, mask_rule rule, lp_buffer *buffer,
                              lp_error *err) {
    while (b.next < b.end) {
        size_t guess = (size_t)LP_MAX(a.end - a.next, b.end - b.next);
        LP_TRY(lp_buffer_reserve(buffer, sizeof(lp_run) * ((uint64_t)guess + LONGEST_STEP), err));
        lp_run *runs = (lp_run *)buffer->data, *to = runs + buffer->size / sizeof *runs;
        to = unite(&a, &b, rule, to, runs + buffer->capacity / sizeof *runs);
        buffer->size = sizeof *runs * (size_t)(to - runs);
    }
    return LP_OK;
}

static lp_status unite_as_layer(run_list a, run_list b, const lp_layer *like, lp_mask_work work,
                                lp_buffer *out) {
    size_t guess = (size_t)LP_MAX(a.end - a.next, b.end - b.next);
    LP_TRY(lp_layer_start(out, like->width, like->height, guess, work.err));
    LP_TRY(append_union(a, b, rule_for(like, work), out, work.err));
    work.simd->index_rows((lp_layer *)out->data, 0,
                          (uint32_t)((out->size - sizeof(lp_layer)) / sizeof(lp_run)));
    return LP_OK;
}

static lp_status make_layer(run_list list, uint32_t width, uint32_t height, lp_mask_work work,
                            lp_buffer *out) {
    lp_join_rows rows = {list.next, .count = (size_t)(list.end - list.next)};
    LP_TRY(lp_layer_start(out, width, height, rows.count, work.err));
    return lp_join(work.simd, &rows, out, work.err);
}

static lp_status mask_unite(const lp_layer *a, const lp_layer *b, lp_mask_work work,
                            lp_buffer *out) {
    return unite_as_layer(list_of(a), list_of(b), a, work, out);
}

static lp_status mask_subtract(const lp_layer *a, const lp_layer *b, lp_mask_work work,
                               lp_buffer *out) {
    lp_run *to;
    LP_TRY(make_room(work.scratch, (size_t)lp_layer_runs(a) + lp_layer_runs(b), &to, work.err));
    run_list rest = {to, subtract(list_of(a), list_of(b), rule_for(a, work).row_end, to)};
    return make_layer(rest, a->width, a->height, work, out);
}

static lp_run *add_void_rows(lp_run *to, uint32_t count, mask_rule rule) {
    while (count--)
        *to++ = rule.row_end | (255 - rule.spreads);
    return to;
}

static run_list without_rows(run_list list, uint32_t count, mask_rule rule) {
    while (count)
        count -= *list.next++ >= rule.row_end;
    return list;
}

/* Void rows above and below make the list as much taller as the box is. Each step then unites every
 * row with one farther down, twice as far each time, and so uses those rows up. */
static lp_status mask_box(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                          lp_mask_work work, lp_buffer *out) {
    const mask_rule rule = rule_for(mask, work);
    const end_moves by = {(int32_t)LP_MIN(before[0], mask->width),
                          -(int32_t)LP_MIN(after[0], mask->width)};
    const uint32_t rows = before[1] + 1 + after[1];
    lp_run *first;
    LP_TRY(make_room(&work.scratch[1], (size_t)lp_layer_runs(mask) + rows, &first, work.err));
    lp_run *end = widen(list_of(mask), rule, by, add_void_rows(first, before[1], rule));
    run_list list = {first, add_void_rows(end, after[1], rule)};
    LP_TRY(make_layer(list, mask->width, mask->height + rows - 1, work,
                      rows > 1 ? work.scratch : out));
    if (rows == 1)
        return LP_OK;
    list = list_of(lp_layer_in(work.scratch));
    uint32_t taken = 1;
    for (uint32_t side = 1; 2 * taken < rows; taken *= 2, side ^= 1) {
        lp_buffer *taller = &work.scratch[side];
        taller->size = 0;
        LP_TRY(append_union(list, without_rows(list, taken, rule), rule, taller, work.err));
        list =
            (run_list){(const lp_run *)taller->data, (const lp_run *)(taller->data + taller->size)};
    }
    return unite_as_layer(list, without_rows(list, rows - taken, rule), mask, work, out);
}

static uint32_t mask_skip_near(const lp_layer *a, const lp_layer *b, uint32_t y, uint32_t reach) {
    const lp_run *ours = lp_layer_row(a, y), *theirs = lp_layer_row(b, y);
    const int32_t row_end = (int32_t)lp_run_make(a->width, 0);
    const int32_t most = (int32_t)lp_run_make(LP_MIN(reach, a->width), 0);
    size_t count = LP_MIN(lp_runs_with_slack(a, ours), lp_runs_with_slack(b, theirs)), near = 0;
    for (; near < count; near += LP_RUN_LANES) {
        lp_run_lanes own = LP_LANES_AT(ours, near), other = LP_LANES_AT(theirs, near);
        lp_run_lanes moved = own - other, one_ends_row = (own - row_end) ^ (other - row_end);
        lp_run_lanes broken = (most - moved) | (most + moved) | one_ends_row | -(moved & 1);
        uint32_t lanes = lp_lanes_before_negative(&broken);
        if (lanes < LP_RUN_LANES) {
            near += lanes;
            break;
        }
    }
    while (y < a->height && lp_layer_row(a, y + 1) <= ours + near)
        y++;
    return y;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->mask_skip_near = mask_skip_near;
    simd->mask_unite = mask_unite;
    simd->mask_subtract = mask_subtract;
    simd->mask_box = mask_box;
}
