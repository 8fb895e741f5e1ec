#include "ops/repair/steps/band.h"

#include <math.h>
#include <stdlib.h>

/* ---- Millimetres and voxels ---- */

void lp_voxel_middle(const lp_draft *draft, uint32_t x, uint32_t y, uint32_t level,
                     double point[3]) {
    point[0] = (x + 0.5) * draft->stack->pixel_mm[0];
    point[1] = (y + 0.5) * draft->stack->pixel_mm[1];
    point[2] = lp_levels_middle_mm(&draft->levels, level);
}

static uint32_t pixel_at(double mm, double pitch, uint32_t count) {
    return (uint32_t)LP_CLAMP(floor(mm / pitch), 0, count - 1);
}

lp_bounds lp_bounds_between(const lp_draft *draft, const double low[3], const double high[3]) {
    const lp_stack *stack = draft->stack;
    return (lp_bounds){lp_levels_at(&draft->levels, low[2]),
                       lp_levels_at(&draft->levels, high[2]),
                       pixel_at(low[0], stack->pixel_mm[0], stack->width),
                       pixel_at(low[1], stack->pixel_mm[1], stack->height),
                       pixel_at(high[0], stack->pixel_mm[0], stack->width) + 1,
                       pixel_at(high[1], stack->pixel_mm[1], stack->height) + 1};
}

/* ---- Reading ---- */

/* The side, in pixels, of the tiles by which the windows are noted. */
enum { TILE = 64 };

typedef struct {
    lp_proposal proposal; /* first, so that a visit finds the rest */
    const lp_band *band;
    lp_site **site_of; /* for each of the draft's chosen findings, or NULL */
    /* For each tile, and one more in each row: how many before it in its row a window reaches. */
    uint16_t *reached;
    size_t tiles_across;
} reading;

/* Gives the run to its cavity's site, if that starts in this level. A visit may be repeated, so a
 * run that the site has already is passed over. */
static lp_status note_run(const reading *all, const lp_section *section, uint32_t mark,
                          lp_stroke run) {
    lp_site *site = mark == LP_FLAGGED ? NULL : all->site_of[mark - 1];
    if (!site || site->level != section->level)
        return LP_OK;
    size_t count = LP_ARRAY_COUNT(&site->runs);
    const lp_stroke *last = count ? &site->runs.items[count - 1] : NULL;
    if (last && lp_voxel_key(0, last->y, last->start) >= lp_voxel_key(0, run.y, run.start))
        return LP_OK;
    return LP_ARRAY_PUSH(&site->runs, &run, section->err);
}

/* A cavity's runs lie within its site's window, so the runs beyond the windows need no look. */
static lp_status read_row(const reading *all, const lp_section *section, uint32_t y, lp_row *row) {
    const lp_labelled solid = lp_section_labelled(section);
    const uint16_t *reached = all->reached + y / TILE * all->tiles_across;
    const lp_run *first = lp_layer_row(solid.mask, 0), *run = lp_layer_row(solid.mask, y);
    const uint32_t width = solid.mask->width, in_all = reached[all->tiles_across - 1];
    uint32_t start = 0;
    for (; start < width && reached[start / TILE] < in_all; start = lp_run_end(*run++)) {
        const uint32_t end = lp_run_end(*run);
        uint32_t grey = LP_BAND_OPEN;
        if (reached[(end - 1) / TILE + 1] > reached[start / TILE]) {
            grey = lp_run_grey(*run);
            uint32_t mark = grey ? 0 : section->marks.items[solid.labels->of_run[run - first]];
            if (mark) {
                grey = LP_BAND_CLOSED;
                LP_TRY(
                    note_run(all, section, mark, (lp_stroke){.y = y, .start = start, .end = end}));
            }
        }
        lp_row_put(row, end, grey);
    }
    if (start < width)
        lp_row_put(row, width, LP_BAND_OPEN);
    return LP_OK;
}

static lp_status read_level(const lp_proposal *proposal, lp_section *section, uint32_t index,
                            lp_buffer *unused) {
    const reading *all = (const reading *)proposal;
    LP_TRY(lp_section_mark(section, all->band->first + index));
    lp_labelled solid = lp_section_labelled(section);
    lp_buffer *out = &section->exposure, *kept = &all->band->layers[index];
    LP_TRY(lp_layer_start(out, solid.mask->width, solid.mask->height, 0, section->err));
    for (uint32_t y = 0; y < solid.mask->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, section->err));
        LP_TRY(read_row(all, section, y, &row));
        lp_layer_close_row(out, y, &row);
    }
    /* It is copied, to hold no more room than it needs. */
    lp_buffer_release(kept);
    *kept = lp_buffer_like(unused);
    return lp_buffer_append(kept, out->data, out->size, section->err);
}

/* Leaves a 1 after each tile that its window reaches, for count_tiles(). */
static void note_site(const reading *all, lp_site *site) {
    const lp_bounds *window = &site->window;
    uint32_t left = window->left / TILE, right = (window->right - 1U) / TILE;
    for (uint32_t y = window->top / TILE; y <= (window->bottom - 1U) / TILE; y++)
        for (uint32_t x = left; x <= right; x++)
            all->reached[y * all->tiles_across + x + 1] = 1;
    if (site->change->hole.start != LP_FROM_PLACE)
        all->site_of[site->change->hole.index] = site;
}

static void count_tiles(const reading *all, size_t rows) {
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 1; x < all->tiles_across; x++)
            all->reached[y * all->tiles_across + x] += all->reached[y * all->tiles_across + x - 1];
}

lp_status lp_band_read(lp_band *band, const lp_proposal *proposal, lp_site *sites, size_t count) {
    const lp_draft *draft = proposal->draft;
    uint32_t first = sites->window.first, last = first;
    for (size_t i = 0; i < count; i++) {
        first = LP_MIN(first, sites[i].window.first);
        last = LP_MAX(last, sites[i].window.last);
    }
    *band = (lp_band){&draft->levels, draft->stack->pixel_mm, first, last - first + 1,
                      calloc(last - first + 1, sizeof *band->layers)};
    size_t across = draft->stack->width / TILE + 2, down = draft->stack->height / TILE + 1;
    reading all = {*proposal, band, (lp_site **)calloc(draft->chosen_count + 1, sizeof(lp_site *)),
                   calloc(across * down, sizeof(uint16_t)), across};
    bool has_room = band->layers && all.site_of && all.reached;
    for (size_t i = 0; has_room && i < count; i++)
        note_site(&all, &sites[i]);
    if (has_room)
        count_tiles(&all, down);
    lp_status status = has_room ? lp_visit_each(&all.proposal, read_level, band->count, NULL)
                                : lp_fail_memory(proposal->work->err);
    free((void *)all.site_of);
    free(all.reached);
    return status;
}

void lp_band_release(lp_band *band) {
    if (band->layers)
        lp_buffers_release(band->layers, band->count);
    free(band->layers);
}

lp_status lp_band_crop(const lp_band *band, uint32_t level, lp_bounds box, lp_buffer *out,
                       lp_error *err) {
    const lp_layer *layer = lp_band_layer(band, level);
    LP_TRY(lp_layer_start(out, box.right - box.left, box.bottom - box.top, 0, err));
    for (uint32_t y = box.top; y < box.bottom; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        const lp_run *run = lp_layer_find(layer, box.left, y);
        for (uint32_t x = box.left; x < box.right; run++) {
            x = LP_MIN(lp_run_end(*run), box.right);
            lp_row_put(&row, x - box.left, lp_run_grey(*run) == LP_BAND_SOLID ? 255 : 0);
        }
        lp_layer_close_row(out, y - box.top, &row);
    }
    return LP_OK;
}

bool lp_band_has_open(const lp_band *band, lp_bounds box) {
    for (uint32_t level = box.first; level <= box.last; level++)
        for (uint32_t y = box.top; y < box.bottom; y++) {
            const lp_run *run = lp_layer_find(lp_band_layer(band, level), box.left, y);
            for (uint32_t x = box.left; x < box.right; x = lp_run_end(*run++))
                if (lp_run_grey(*run) == LP_BAND_OPEN)
                    return true;
        }
    return false;
}
