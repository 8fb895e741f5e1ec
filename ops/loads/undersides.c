/* The first layer of a flat face is too thin to share its load among the tips under it. Each tip
 * carries the area and the outline that are nearest to it, as in a Voronoi diagram.
 *
 * The area is sampled on a lattice of some 500 points to a contact, and the outline is walked edge
 * by edge. The nearest contact is looked up in a grid with about one contact to a cell, in growing
 * rings of cells, so the work grows with the contacts and not with their square. */
#include "ops/loads/undersides.h"

#include <string.h>

#include "ops/forces/section_row.h"
#include "ops/loads/spreading.h"

/* An underside counts as thin if some of it is this far from every contact, in mm. */
static const double least_span = 1;
/* The edge of a smaller hole, in mm², starts no peel: it is dithering or a flaw. */
static const double least_hole = 1;
/* A contact under this area, in mm², gives way at once if the others are much larger. */
static const double speck = 0.03;

static lp_status spreading_cpu(const lp_work *work) {
    const lp_regions *regions = work->in[2].data;
    bool spreads = false;
    for (uint32_t i = 0, first, end; i < regions->count && !spreads; i++)
        spreads = lp_region_spreads(regions, i, *(const lp_pitch *)work->args, &first, &end);
    for (int input = 0; input < 2 && spreads; input++)
        LP_TRY(lp_buffer_append(work->out, work->in[input].data, work->in[input].size, work->err));
    return LP_OK;
}

/* A contact's box in mm, and what it has gathered. */
typedef struct {
    uint32_t overlap;
    double left, top, right, bottom;
    double area, edges;
} site;

typedef struct {
    lp_labelled layer;
    lp_pitch pitch;
    uint32_t label;
    site *sites;
    uint32_t site_count;
    double left, top, cell; /* of the grid, in mm */
    int32_t columns, rows;
    uint32_t *starts, *members; /* each cell's sites are members[starts[i]] up to the next's */
    double step;                /* between samples */
    double area, edges, span_squared;
} underside;

static int32_t cell_along(const underside *at, double offset, int32_t count) {
    return (int32_t)LP_CLAMP(offset / at->cell, 0, count - 1);
}

/* Counts each site in the cells that its box covers, or lists it there. */
static void spread_sites(underside *at, bool list) {
    for (uint32_t i = 0; i < at->site_count; i++) {
        const site *box = &at->sites[i];
        int32_t first = cell_along(at, box->left - at->left, at->columns);
        int32_t last = cell_along(at, box->right - at->left, at->columns);
        int32_t last_row = cell_along(at, box->bottom - at->top, at->rows);
        for (int32_t row = cell_along(at, box->top - at->top, at->rows); row <= last_row; row++)
            for (int32_t cell = row * at->columns + first; cell <= row * at->columns + last; cell++)
                if (list)
                    at->members[--at->starts[cell]] = i;
                else
                    at->starts[cell]++;
    }
}

static lp_status make_grid(underside *at, const lp_region *region, const lp_work *work) {
    double width = (region->right - region->left) * at->pitch.x;
    double height = (region->bottom - region->top) * at->pitch.y;
    at->left = region->left * at->pitch.x;
    at->top = region->top * at->pitch.y;
    at->cell = sqrt(width * height / at->site_count);
    at->columns = (int32_t)(width / at->cell) + 1;
    at->rows = (int32_t)(height / at->cell) + 1;
    uint64_t cells = (uint64_t)at->columns * at->rows;
    LP_TRY(lp_buffer_resize(&work->scratch[1], sizeof(uint32_t) * (cells + 1), work->err));
    at->starts = memset(work->scratch[1].data, 0, work->scratch[1].size);
    spread_sites(at, false);
    for (size_t i = 0; i < cells; i++)
        at->starts[i + 1] += at->starts[i];
    LP_TRY(lp_buffer_resize(&work->scratch[2], sizeof(uint32_t) * at->starts[cells], work->err));
    at->members = (uint32_t *)work->scratch[2].data;
    spread_sites(at, true);
    return LP_OK;
}

static site *nearest(underside *at, double x, double y) {
    int32_t column = cell_along(at, x - at->left, at->columns);
    int32_t row = cell_along(at, y - at->top, at->rows);
    site *best = at->sites;
    double least = INFINITY;
    for (int32_t ring = 0; ring < 2 || least > (ring - 1) * at->cell * (ring - 1) * at->cell;
         ring++)
        for (int32_t j = LP_MAX(row - ring, 0); j <= LP_MIN(row + ring, at->rows - 1); j++) {
            int32_t stride = j == row - ring || j == row + ring ? 1 : 2 * ring;
            for (int32_t i = column - ring; i <= column + ring; i += stride) {
                if (i < 0 || i >= at->columns)
                    continue;
                const uint32_t *range = &at->starts[j * at->columns + i];
                for (uint32_t k = range[0]; k < range[1]; k++) {
                    site *box = &at->sites[at->members[k]];
                    double dx = x - LP_CLAMP(x, box->left, box->right);
                    double dy = y - LP_CLAMP(y, box->top, box->bottom);
                    if (dx * dx + dy * dy < least) {
                        least = dx * dx + dy * dy;
                        best = box;
                    }
                }
            }
        }
    at->span_squared = LP_MAX(at->span_squared, least);
    return best;
}

/* Shares out a stretch of a row, at `y` mm, as area or as outline. */
static void share_stretch(underside *at, uint32_t from, uint32_t to, double y, bool is_area) {
    double length = (to - from) * at->pitch.x;
    uint32_t pieces = (uint32_t)(length / at->step) + 1;
    for (uint32_t i = 0; i < pieces; i++) {
        site *owner = nearest(at, from * at->pitch.x + length * (i + 0.5) / pieces, y);
        *(is_area ? &owner->area : &owner->edges) += length / pieces;
    }
    at->area += is_area ? length : 0;
}

static bool starts_a_peel(const underside *at, const lp_run *void_run) {
    uint32_t label = at->layer.labels->of_run[void_run - lp_layer_row(at->layer.mask, 0)];
    return label == LP_NO_REGION ||
           lp_labels_regions(at->layer.labels)[label].pixels * at->pitch.x * at->pitch.y >=
               least_hole;
}

/* The edges between a run and row `other`, which may lie beyond the screen. */
static void share_flat_edges(underside *at, uint32_t from, uint32_t to, uint32_t other, double y) {
    const lp_layer *mask = at->layer.mask;
    const lp_run *run = other < mask->height ? lp_layer_find(mask, from, other) : NULL;
    for (uint32_t end; from < to; from = end) {
        end = run ? LP_MIN(lp_run_end(*run), to) : to;
        if (!run || !lp_run_grey(*run)) {
            at->edges += (end - from) * at->pitch.x;
            if (!run || starts_a_peel(at, run))
                share_stretch(at, from, end, y, false);
        }
        run = run ? run + 1 : NULL;
    }
}

static void share_row(underside *at, uint32_t y, bool samples_area) {
    double middle = (y + 0.5) * at->pitch.y;
    for (lp_section_row row = lp_section_row_at(at->layer, at->label, y); row.to;
         lp_section_row_next(&row)) {
        if (samples_area)
            share_stretch(at, row.from, row.to, middle, true);
        if (!row.from || starts_a_peel(at, &row.runs[row.index - 1]))
            nearest(at, row.from * at->pitch.x, middle)->edges += at->pitch.y;
        if (row.to == at->layer.mask->width || starts_a_peel(at, &row.runs[row.index + 1]))
            nearest(at, row.to * at->pitch.x, middle)->edges += at->pitch.y;
        at->edges += 2 * at->pitch.y;
        share_flat_edges(at, row.from, row.to, y - 1, y * at->pitch.y);
        share_flat_edges(at, row.from, row.to, y + 1, (y + 1) * at->pitch.y);
    }
}

enum { IN_SPREADING, IN_REGIONS, IN_LOWER_REGIONS, IN_SECTIONS };

static lp_status list_sites(underside *at, uint32_t first, uint32_t end, const lp_work *work) {
    const lp_regions *regions = work->in[IN_REGIONS].data, *lower = work->in[IN_LOWER_REGIONS].data;
    const lp_overlap *overlaps = lp_regions_overlaps(regions);
    LP_TRY(lp_buffer_resize(&work->scratch[0], sizeof(site) * (end - first), work->err));
    at->sites = (site *)work->scratch[0].data;
    double total = 0;
    for (uint32_t i = first; i < end; i++)
        total += overlaps[i].pixels;
    double least = LP_MIN(total / (end - first) / 4, speck / (at->pitch.x * at->pitch.y));
    for (uint32_t i = first; i < end; i++) {
        const lp_region *a = &regions->regions[at->label], *b = &lower->regions[overlaps[i].lower];
        if (overlaps[i].pixels >= least)
            at->sites[at->site_count++] =
                (site){.overlap = i,
                       .left = LP_MAX(a->left, b->left) * at->pitch.x,
                       .top = LP_MAX(a->top, b->top) * at->pitch.y,
                       .right = LP_MIN(a->right, b->right) * at->pitch.x,
                       .bottom = LP_MIN(a->bottom, b->bottom) * at->pitch.y};
    }
    return LP_OK;
}

static lp_status share_region(underside *at, uint32_t first, uint32_t end, const lp_work *work) {
    const lp_sections *sections = work->in[IN_SECTIONS].data;
    const lp_region *region = &lp_labels_regions(at->layer.labels)[at->label];
    double area = region->pixels * at->pitch.x * at->pitch.y;
    LP_TRY(list_sites(at, first, end, work));
    LP_TRY(make_grid(at, region, work));
    at->step = LP_MAX(sqrt(area / at->site_count / 500), 2 * at->pitch.x);
    uint32_t height = region->bottom - region->top;
    uint32_t stride = (uint32_t)LP_CLAMP(at->step / at->pitch.y, 1, height);
    for (uint32_t down = 0; down < height; down++)
        share_row(at, region->top + down, down % stride == stride / 2);
    /* Pixel edges overstate a slanting outline, so they are scaled to the smooth one. */
    double outline = lp_sections_list(sections)[sections->of_region[at->label]].outline;
    for (uint32_t i = 0; i < at->site_count && at->span_squared >= least_span * least_span; i++) {
        const site *owner = &at->sites[i];
        lp_catchment share = {owner->overlap, (float)(owner->area * area / at->area),
                              (float)(owner->edges * outline / at->edges)};
        LP_TRY(lp_buffer_append(work->out, &share, sizeof share, work->err));
    }
    return LP_OK;
}

static lp_status undersides_cpu(const lp_work *work) {
    if (!work->in[IN_SPREADING].size)
        return LP_OK;
    const lp_layer *mask = lp_work_layer(work, IN_SPREADING);
    const lp_regions *regions = work->in[IN_REGIONS].data;
    lp_labelled layer = {mask, (const lp_labels *)lp_layer_row(mask, mask->height)};
    lp_pitch pitch = *(const lp_pitch *)work->args;
    for (uint32_t i = 0, first, end; i < regions->count; i++)
        if (lp_region_spreads(regions, i, pitch, &first, &end))
            LP_TRY(share_region(&(underside){.layer = layer, .pitch = pitch, .label = i}, first,
                                end, work));
    return LP_OK;
}

static const lp_kernel spreading_kernel = {
    .name = "spreading", .cpu = spreading_cpu, .cuda = LP_IF_CUDA(lp_spreading_cuda)};
static const lp_kernel undersides_kernel = {.name = "undersides", .cpu = undersides_cpu};

lp_status lp_build_undersides(const lp_build *build, lp_labelled_ref solid, lp_ref overlaps,
                              lp_ref sections, lp_ref *out) {
    lp_pitch pitch = {build->stack->pixel_mm[0], build->stack->pixel_mm[1]};
    lp_ref layer[] = {solid.mask, solid.labels, overlaps};
    lp_ref inputs[] = {
        [IN_REGIONS] = overlaps, [IN_LOWER_REGIONS] = overlaps, [IN_SECTIONS] = sections};
    inputs[IN_LOWER_REGIONS].offset--;
    lp_task_def def = {
        &spreading_kernel, LP_DATA, {&pitch, sizeof pitch}, layer, .input_count = LP_COUNT(layer)};
    LP_TRY(lp_build_task(build, &def, &inputs[IN_SPREADING]));
    def.kernel = &undersides_kernel;
    def.inputs = inputs;
    def.input_count = LP_COUNT(inputs);
    return lp_build_task(build, &def, out);
}
