/* A mask's runs are taken as one list, through all its rows. Where two lists are alike, each pair
 * of runs gives one, a vector at a time. In what follows, solid is the grey that spreads. */
#include "engine/layer/patterns.h"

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
    return list.end - list.next > LP_WORD_LANES;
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
    lp_words broken = {0}, ours = LP_VECTOR_AT(a, 0), theirs = LP_VECTOR_AT(b, 0);
    lp_compare_patterns(a, b, lp_run_end(rule.row_end), &broken);
    lp_words nearer = lp_lesser_words(ours, theirs), farther = lp_greater_words(ours, theirs);
    lp_words is_void = (ours ^ (int32_t)rule.spreads) << 31 >> 31;
    LP_VECTOR_AT(to, 0) = farther ^ ((nearer ^ farther) & is_void);
    return lp_words_before_negative(broken);
}

/* The most runs that one step of unite() reads of a list, or writes. */
enum { LONGEST_STEP = LP_WORD_LANES + 2 };

enum { READ_AHEAD = 512 }; /* runs */

/* Takes rows from `a` as far as `b` has any, or until it has reached `full`, and returns the end of
 * what it has written. */
static lp_run *unite(run_list *ours, run_list *theirs, mask_rule rule, lp_run *to,
                     const lp_run *full) {
    run_list a = *ours, b = *theirs;
    /* One count of the steps that are sure to fit stands for three comparisons in each. */
    for (ptrdiff_t steps;
         (steps = LP_MIN(LP_MIN(a.end - a.next, b.end - b.next), full - to) / LONGEST_STEP) > 0;)
        while (steps--) {
            /* Another core has often made a list, and each misprediction stops the reading ahead.
             */
            __builtin_prefetch(a.next + READ_AHEAD);
            __builtin_prefetch(b.next + READ_AHEAD);
            lp_prefetch_output(to);
            uint32_t paired = pair_lanes(a.next, b.next, rule, to);
            /* A branch, so that the next load need not wait. */
            if (__builtin_expect(paired == LP_WORD_LANES, 1)) {
                a.next += LP_WORD_LANES, b.next += LP_WORD_LANES, to += LP_WORD_LANES;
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
    lp_words broken = {0}, ours = LP_VECTOR_AT(a, 0), theirs = LP_VECTOR_AT(b, 0);
    lp_compare_patterns(a, b, lp_run_end(row_end), &broken);
    lp_words black =
        lp_lesser_words(lp_lesser_words(ours, theirs), (lp_words){0} + (int32_t)(row_end - 1));
    lp_words sliver = lp_greater_words(ours, theirs);
    lp_words lit = ((theirs - ours) >> 31 & ours) | ((ours - theirs) >> 31 & ~ours);
    black &= ~255;
    sliver = (sliver & ~255) | (lit & 255);
    for (size_t lane = 0; lane < LP_WORD_LANES; lane++) {
        to[2 * lane] = (lp_run)black[lane];
        to[2 * lane + 1] = (lp_run)sliver[lane];
    }
    return lp_words_before_negative(broken);
}

static lp_run *subtract(run_list a, run_list b, lp_run row_end, lp_run *to) {
    while (has_lanes(a) && has_lanes(b)) {
        size_t paired = subtract_lanes(a.next, b.next, row_end, to);
        if (paired == LP_WORD_LANES) { /* a branch, as in unite() */
            a.next += LP_WORD_LANES, b.next += LP_WORD_LANES, to += (size_t)2 * LP_WORD_LANES;
            continue;
        }
        a.next += paired, b.next += paired;
        to = subtract_one(&a, &b, subtract_one(&a, &b, to + 2 * paired));
    }
    while (b.next < b.end)
        to = subtract_one(&a, &b, to);
    return to;
}

/* ---- Layers ---- */

static mask_rule rule_for(const lp_layer *mask, lp_mask_work work) {
    return (mask_rule){lp_run_make(mask->width, 0), work.spreads};
}

/* The union is seldom much longer than either mask, so room for both is not asked for at once. */
static lp_status mask_unite(const lp_layer *first, const lp_layer *second, lp_mask_work work,
                            lp_buffer *out) {
    run_list a = list_of(first), b = list_of(second);
    LP_TRY(lp_layer_start(out, first->width, first->height,
                          LP_MAX(lp_layer_runs(first), lp_layer_runs(second)), work.err));
    while (b.next < b.end) {
        size_t guess = (size_t)LP_MAX(a.end - a.next, b.end - b.next);
        LP_TRY(lp_buffer_reserve(out, sizeof(lp_run) * ((uint64_t)guess + LONGEST_STEP), work.err));
        lp_run *runs = (lp_run *)out->data, *to = runs + out->size / sizeof *runs;
        to = unite(&a, &b, rule_for(first, work), to, runs + out->capacity / sizeof *runs);
        out->size = sizeof *runs * (size_t)(to - runs);
    }
    work.simd->index_rows((lp_layer *)out->data, 0,
                          (uint32_t)((out->size - sizeof(lp_layer)) / sizeof(lp_run)),
                          lp_run_make(first->width, 0));
    return LP_OK;
}

static lp_status mask_subtract(const lp_layer *a, const lp_layer *b, lp_mask_work work,
                               lp_buffer *out) {
    const size_t most = (size_t)lp_layer_runs(a) + lp_layer_runs(b) + LP_WORD_LANES;
    lp_run *runs;
    work.scratch->size = 0; /* so that growing copies nothing */
    LP_TRY(LP_ARRAY_IN(work.scratch, most, &runs, work.err));
    const lp_run *end = subtract(list_of(a), list_of(b), rule_for(a, work).row_end, runs);
    const lp_join_rows rows = {runs, .count = (size_t)(end - runs)};
    LP_TRY(lp_layer_start(out, a->width, a->height, rows.count, work.err));
    return lp_join(work.simd, &rows, out, work.err);
}

/* ---- Passing over rows ---- */

static uint32_t mask_skip_near(const lp_layer *a, const lp_layer *b, uint32_t y, uint32_t reach) {
    const lp_run *ours = lp_layer_row(a, y), *theirs = lp_layer_row(b, y);
    const int32_t row_end = (int32_t)lp_run_make(a->width, 0);
    const int32_t most = (int32_t)lp_run_make(LP_MIN(reach, a->width), 0);
    size_t count = LP_MIN(lp_runs_with_slack(a, ours), lp_runs_with_slack(b, theirs)), near = 0;
    for (; near < count; near += LP_WORD_LANES) {
        lp_words own = LP_VECTOR_AT(ours, near), other = LP_VECTOR_AT(theirs, near);
        lp_words moved = own - other, one_ends_row = (own - row_end) ^ (other - row_end);
        lp_words broken = (most - moved) | (most + moved) | one_ends_row | -(moved & 1);
        uint32_t lanes = lp_words_before_negative(broken);
        if (lanes < LP_WORD_LANES) {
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
}
