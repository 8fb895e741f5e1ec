#include "ops/regions/enclosed.h"

#include "engine/layer/simd.h"
#include "engine/layer/tallies.h"

/* ---- Overlaps ---- */

/* The enclosed gaps of two masks are merged. Those before `i` and `j` are done. */
typedef struct {
    lp_enclosed upper, lower;
    uint32_t i, j;
    lp_tally *tallies;
    lp_overlap *next;
} merge;

/* Nearly every gap lies on one below, with its ends a little moved. If they have not moved across
 * the narrowest solid, neither gap meets any other void, and no row need be searched. */
static void pass_partners(merge *at, uint32_t most, int32_t least_solid) {
    const lp_enclosed_gap *ours = lp_enclosed_gaps(at->upper.labels) + at->i;
    const lp_enclosed_gap *theirs = lp_enclosed_gaps(at->lower.labels) + at->j;
    const uint32_t *uppers = at->upper.labels->of_run + at->i;
    const uint32_t *lowers = at->lower.labels->of_run + at->j;
    lp_overlap *next = at->next;
    uint32_t done = 0;
    for (; done < most; done++) {
        const lp_enclosed_gap a = ours[done], b = theirs[done];
        const int32_t shared = LP_MIN(a.end, b.end) - LP_MAX(a.start, b.start);
        const int32_t spanned = LP_MAX(a.end, b.end) - LP_MIN(a.start, b.start);
        if (a.y != b.y || shared <= 0 || spanned - shared > least_solid)
            break;
        next = lp_tally_add(at->tallies, next, uppers[done], lowers[done], (uint32_t)shared);
    }
    at->i += done, at->j += done;
    at->next = next;
}

static void add_overlap(merge *at, uint32_t upper, uint32_t lower, uint32_t pixels) {
    if (pixels)
        at->next = lp_tally_add(at->tallies, at->next, upper, lower, pixels);
}

/* How many enclosed gaps come wholly before `gap`, if no more than `most` do. */
static uint32_t count_before(const lp_labels *labels, uint32_t most, lp_enclosed_gap gap) {
    while (most && !lp_enclosed_before(lp_enclosed_gaps(labels)[most - 1], gap.start, gap.y))
        most--;
    return most;
}

/* Passes the gap that ends first. It may meet the other mask's next gap, and the outside. */
static void pass_one(merge *at) {
    const lp_labels *upper = at->upper.labels, *lower = at->lower.labels;
    const lp_enclosed_gap *a = lp_enclosed_gaps(upper) + at->i,
                          *b = lp_enclosed_gaps(lower) + at->j;
    const bool has_both = at->i < upper->run_count && at->j < lower->run_count;
    const bool is_ours = has_both ? lp_enclosed_before(*a, b->end, b->y) : at->i < upper->run_count;
    if (has_both)
        add_overlap(at, upper->of_run[at->i], lower->of_run[at->j],
                    is_ours ? lp_enclosed_shared(*a, lower, at->j)
                            : lp_enclosed_shared(*b, upper, at->i));
    if (is_ours)
        add_overlap(at, upper->of_run[at->i++], LP_OUTER_VOID,
                    lp_pixels_outside(*a, at->lower, count_before(lower, at->j, *a)));
    else
        add_overlap(at, LP_OUTER_VOID, lower->of_run[at->j++],
                    lp_pixels_outside(*b, at->upper, count_before(upper, at->i, *b)));
}

lp_status lp_enclosed_overlap(lp_enclosed upper, lp_enclosed lower, uint32_t least_solid,
                              lp_buffer *out, lp_buffer scratch[3], lp_error *err) {
    enum { AT_ONCE = 4096 }; /* each may close a tally, and pass_one() two */
    const uint32_t ours = upper.labels->run_count, theirs = lower.labels->run_count;
    merge at = {.upper = upper, .lower = lower};
    LP_TRY(lp_tallies_start(upper.labels, scratch, &at.tallies, err));
    while (at.i < ours || at.j < theirs) {
        LP_TRY(lp_buffer_reserve(scratch, sizeof(lp_overlap) * (AT_ONCE + 2), err));
        at.next = (lp_overlap *)(scratch->data + scratch->size);
        pass_partners(&at, LP_MIN(LP_MIN(ours - at.i, theirs - at.j), AT_ONCE),
                      (int32_t)least_solid);
        if (at.i < ours || at.j < theirs)
            pass_one(&at);
        scratch->size = (size_t)((uint8_t *)at.next - scratch->data);
    }
    return lp_tallies_list(upper.labels, lower.labels, scratch, scratch->size / sizeof(lp_overlap),
                           out, err);
}

/* ---- The tasks ---- */

static lp_status enclosed_cpu(const lp_work *work) {
    return work->ctx->simd->find_enclosed(lp_work_layer(work, 0), work->out, work->scratch,
                                          work->err);
}

static lp_status overlap_cpu(const lp_work *work) {
    const lp_bytes *in = work->in;
    return lp_enclosed_overlap((lp_enclosed){in[0].data, in[1].data},
                               (lp_enclosed){in[2].data, in[3].data}, *(const uint32_t *)work->args,
                               work->out, work->scratch, work->err);
}

static lp_status middles_cpu(const lp_work *work) {
    const lp_labels *labels = work->in[0].data;
    uint16_t *columns;
    LP_TRY(LP_ARRAY_IN(work->out, labels->region_count, &columns, work->err));
    for (uint32_t i = 0; i < labels->region_count; i++)
        columns[i] = lp_enclosed_middle_x(labels, i);
    return LP_OK;
}

static const lp_kernel enclosed_kernel = {
    .name = "enclosed-voids", .cpu = enclosed_cpu, .cuda = LP_IF_CUDA(lp_enclosed_cuda)};
static const lp_kernel overlap_kernel = {
    .name = "void-overlap", .cpu = overlap_cpu, .cuda = LP_IF_CUDA(lp_enclosed_overlap_cuda)};
static const lp_kernel middles_kernel = {
    .name = "void-middles", .cpu = middles_cpu, .cuda = LP_IF_CUDA(lp_enclosed_middles_cuda)};

lp_status lp_build_enclosed(const lp_build *build, lp_ref gaps, lp_labelled_ref *out) {
    lp_task_def def = {&enclosed_kernel, LP_DATA, .inputs = &gaps, .input_count = 1};
    out->mask = gaps;
    return lp_build_task(build, &def, &out->labels);
}

lp_status lp_build_enclosed_overlaps(const lp_build *build, lp_labelled_ref layer,
                                     uint32_t least_solid, lp_ref *out) {
    return lp_build_with_lower(build, &overlap_kernel, (lp_bytes){&least_solid, sizeof least_solid},
                               layer, out);
}

lp_status lp_build_enclosed_middles(const lp_build *build, lp_labelled_ref layer, lp_ref *out) {
    lp_task_def def = {&middles_kernel, LP_DATA, .inputs = &layer.labels, .input_count = 1};
    return lp_build_task(build, &def, out);
}

lp_status lp_paint_enclosed(lp_labelled layer, const uint8_t *chosen, lp_buffer *out,
                            lp_error *err) {
    const uint32_t width = layer.mask->width, height = layer.mask->height;
    const lp_enclosed_gap *gaps = lp_enclosed_gaps(layer.labels);
    LP_TRY(lp_layer_start(out, width, height, height, err));
    for (uint32_t y = 0, i = 0; y < height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        for (; i < layer.labels->run_count && gaps[i].y == y; i++)
            if (chosen[layer.labels->of_run[i]]) {
                lp_row_put(&row, gaps[i].start, 0);
                lp_row_put(&row, gaps[i].end, 255);
            }
        lp_row_put(&row, width, 0);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}
