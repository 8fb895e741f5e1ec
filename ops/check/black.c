/* The plain way would be to label each layer's black, and look up the void that each piece lies in.
 * That costs as much as finding the voids did. But most voids are black at their middle, and most
 * others are a few grey pixels with no black in their box. Only the rows of the voids that remain
 * in doubt are labelled again. A closed void lies wholly within its rows, so it is still one region
 * when all other rows are made solid. */
#include "ops/check/black.h"

#include "engine/layer/simd.h"

enum { LIT, SOLID, REGIONS, MIDDLES };
enum { LABELLING, DOUBTFUL, IS_KEPT, ROWS, MASK };

/* Larger boxes are not searched, since nested ones would take quadratic time. */
enum { SMALL_BOX = 16 /* pixels */ };

static bool is_black_at(const lp_layer *lit, uint32_t x, uint32_t y) {
    return !lp_run_grey(*lp_layer_find(lit, x, y));
}

static bool is_small_and_grey(const lp_layer *lit, const lp_region *region) {
    if (region->right - region->left > SMALL_BOX || region->bottom - region->top > SMALL_BOX)
        return false;
    for (uint32_t y = region->top; y < region->bottom; y++) {
        const lp_run *run = lp_layer_find(lit, region->left, y);
        for (uint32_t x = region->left; x < region->right; x = lp_run_end(*run++))
            if (!lp_run_grey(*run))
                return false;
    }
    return true;
}

/* Puts in `out` the rows of `layer` that are to be kept, and white in place of the others. */
static lp_status keep_rows(const lp_layer *layer, const bool *is_kept, lp_buffer *out,
                           lp_error *err) {
    LP_TRY(lp_layer_start(out, layer->width, layer->height, layer->height, err));
    for (uint32_t y = 0; y < layer->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        if (is_kept[y]) {
            row.count = lp_layer_row_runs(layer, y);
            memcpy(row.runs, lp_layer_row(layer, y), sizeof *row.runs * row.count);
        } else {
            lp_row_put(&row, layer->width, 255);
        }
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

/* The labels take the place of the rows that the mask was made from. */
static lp_status label_rows(const lp_work *work, const bool *is_kept, lp_labelled *out) {
    lp_buffer *scratch = work->scratch;
    const int32_t solid_grey = *(const int32_t *)work->args;
    uint8_t table[LP_JOIN_TABLE_BYTES] = {0};
    memset(table + solid_grey, 255, 256 - solid_grey);
    LP_TRY(keep_rows(lp_work_layer(work, SOLID), is_kept, &scratch[ROWS], work->err));
    LP_TRY(lp_join_layer(work->ctx->simd, lp_layer_in(&scratch[ROWS]), table, &scratch[MASK],
                         work->err));
    const lp_layer *mask = lp_layer_in(&scratch[MASK]);
    LP_TRY(work->ctx->simd->label(mask, (lp_label_rule){.diagonal = true, .voids = true},
                                  &scratch[ROWS], &scratch[LABELLING], work->err));
    *out = (lp_labelled){mask, (const lp_labels *)scratch[ROWS].data};
    return LP_OK;
}

static void note_black_of_row(const lp_layer *lit, lp_labelled voids, uint32_t y, bool *has_black) {
    const lp_run *run = lp_layer_row(lit, y), *host = lp_layer_row(voids.mask, y);
    const uint32_t *label = lp_labels_row(voids.labels, voids.mask, y);
    for (uint32_t x = 0; x < lit->width; x = lp_run_end(*run++)) {
        for (; lp_run_end(*host) <= x; host++)
            label++;
        has_black[*label] |= !lp_run_grey(*run);
    }
}

static lp_status settle_doubts(const lp_work *work, const uint32_t *doubtful, size_t count) {
    const lp_layer *lit = lp_work_layer(work, LIT);
    const lp_region *regions = ((const lp_regions *)work->in[REGIONS].data)->regions;
    bool *is_kept, *has_black;
    LP_TRY(LP_ARRAY_IN(&work->scratch[IS_KEPT], lit->height, &is_kept, work->err));
    memset(is_kept, false, lit->height);
    for (size_t i = 0; i < count; i++) {
        const lp_region *region = &regions[doubtful[i]];
        memset(is_kept + region->top, true, region->bottom - region->top);
    }
    lp_labelled voids;
    LP_TRY(label_rows(work, is_kept, &voids));
    const uint32_t label_count = voids.labels->region_count;
    LP_TRY(LP_ARRAY_IN(&work->scratch[LABELLING], label_count, &has_black, work->err));
    memset(has_black, false, label_count);
    for (uint32_t y = 0; y < lit->height; y++)
        if (is_kept[y])
            note_black_of_row(lit, voids, y, has_black);
    for (size_t i = 0; i < count; i++) {
        const lp_region *region = &regions[doubtful[i]];
        if (has_black[lp_labels_at(voids.labels, voids.mask, region->first_x, region->top)])
            LP_TRY(lp_buffer_append(work->out, &doubtful[i], sizeof *doubtful, work->err));
    }
    return LP_OK;
}

static lp_status black_cpu(const lp_work *work) {
    const lp_layer *lit = lp_work_layer(work, LIT);
    const lp_regions *regions = work->in[REGIONS].data;
    const uint16_t *middles = work->in[MIDDLES].data;
    lp_buffer *doubtful = &work->scratch[DOUBTFUL];
    for (uint32_t i = 0; i < regions->count; i++) {
        const lp_region *region = &regions->regions[i];
        if (region->solid || lp_region_at_side(region, lit->width, lit->height))
            continue;
        if (is_black_at(lit, middles[i], lp_region_middle_y(region)))
            LP_TRY(lp_buffer_append(work->out, &i, sizeof i, work->err));
        else if (region->pixels > 1 && !is_small_and_grey(lit, region))
            LP_TRY(lp_buffer_append(doubtful, &i, sizeof i, work->err));
    }
    size_t count = doubtful->size / sizeof(uint32_t);
    return count ? settle_doubts(work, (const uint32_t *)doubtful->data, count) : LP_OK;
}

static const lp_kernel black_kernel = {.name = "black-voids", .cpu = black_cpu};

lp_status lp_build_black_voids(const lp_build *build, lp_black_input input, lp_ref *out) {
    const lp_ref inputs[] = {input.lit, input.solid, input.regions, input.middles};
    lp_task_def def = {&black_kernel,
                       LP_DATA,
                       {&input.solid_grey, sizeof input.solid_grey},
                       inputs,
                       .input_count = LP_COUNT(inputs)};
    return lp_build_task(build, &def, out);
}
