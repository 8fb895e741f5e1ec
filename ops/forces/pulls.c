/* A region pulls with F = peel x area x shape x speed. A hole that nothing vents, in the print so
 * far, is a sealed cup: it counts as area, and its rim lets in no resin, so it is no outline. */
#include "ops/forces/pulls.h"

#include "engine/base/json.h"

enum { VENTED };

void lp_pulls_init(lp_pulls *pulls, const lp_load_model *model, lp_pool *pool) {
    *pulls = (lp_pulls){.model = model,
                        .forces.buffer.pool = pool,
                        .pulls = {{.buffer.pool = pool}, {.buffer.pool = pool}},
                        .cups = {{.buffer.pool = pool}, {.buffer.pool = pool}},
                        .parents.buffer.pool = pool,
                        .numbers.buffer.pool = pool,
                        .holes.buffer.pool = pool};
}

void lp_pulls_release(lp_pulls *pulls) {
    for (int i = 0; i < 2; i++) {
        lp_buffer_release(&pulls->pulls[i].buffer);
        lp_buffer_release(&pulls->cups[i].buffer);
    }
    lp_buffer_release(&pulls->forces.buffer);
    lp_buffer_release(&pulls->parents.buffer);
    lp_buffer_release(&pulls->numbers.buffer);
    lp_buffer_release(&pulls->holes.buffer);
}

/* Gives each void region a cup of the level below, or LP_NONE if it begins a new one. Where cups
 * meet, the lower number stands, so venting spreads. */
static void join_cups(const lp_slice *slice, const uint32_t *below, uint32_t *cups,
                      uint32_t *parents) {
    const lp_regions *regions = slice->regions;
    for (uint32_t i = 0; i < regions->count; i++)
        cups[i] = slice->sections->of_region[i] == LP_NO_REGION ? VENTED : LP_NONE;
    const lp_overlap *overlap = lp_regions_overlaps(regions);
    for (uint32_t left = slice->level ? regions->overlap_count : 0; left; left--, overlap++) {
        if (regions->regions[overlap->upper].solid)
            continue;
        uint32_t *cup = &cups[overlap->upper], lower = lp_root_of(parents, below[overlap->lower]);
        uint32_t upper = *cup == LP_NONE ? lower : lp_root_of(parents, *cup);
        *cup = parents[LP_MAX(upper, lower)] = LP_MIN(upper, lower);
    }
}

static void add_hole(lp_holes *holes, const lp_region *hole, bool is_sealed) {
    uint32_t rim = hole->right - hole->left + hole->bottom - hole->top;
    holes->rim += rim;
    if (!is_sealed)
        return;
    holes->sealed_rim += rim;
    holes->sealed_pixels += hole->pixels;
    holes->x += hole->pixels * ((hole->left + hole->right) / 2.0);
    holes->y += hole->pixels * ((hole->top + hole->bottom) / 2.0);
}

static lp_status find_cups(lp_pulls *pulls, const lp_slice *slice, lp_error *err) {
    const lp_regions *regions = slice->regions;
    uint32_t parity = slice->level % 2, known = pulls->cup_count + 1;
    LP_TRY(LP_ARRAY_RESIZE(&pulls->cups[parity], regions->count, err));
    LP_TRY(LP_ARRAY_RESIZE(&pulls->parents, known, err));
    LP_TRY(LP_ARRAY_RESIZE(&pulls->numbers, known, err));
    uint32_t *cups = pulls->cups[parity].items, *numbers = pulls->numbers.items;
    for (uint32_t i = 0; i < known; i++) {
        pulls->parents.items[i] = i;
        numbers[i] = i == VENTED ? VENTED : LP_NONE;
    }
    join_cups(slice, pulls->cups[!parity].items, cups, pulls->parents.items);
    pulls->cup_count = 0;
    for (uint32_t i = 0; i < regions->count; i++) {
        if (regions->regions[i].solid)
            continue;
        uint32_t *number =
            cups[i] == LP_NONE ? &cups[i] : &numbers[lp_root_of(pulls->parents.items, cups[i])];
        if (*number == LP_NONE)
            *number = ++pulls->cup_count;
        cups[i] = *number;
        uint32_t around = slice->sections->of_region[i];
        if (around != LP_NO_REGION)
            add_hole(&pulls->holes.items[slice->sections->of_region[around]], &regions->regions[i],
                     cups[i] != VENTED);
    }
    return LP_OK;
}

lp_status lp_pulls_advance(lp_pulls *pulls, lp_slice *slice, lp_error *err) {
    const lp_load_model *model = pulls->model;
    const lp_sections *sections = slice->sections;
    LP_TRY(LP_ARRAY_RESIZE(&pulls->pulls[slice->level % 2], sections->count, err));
    LP_TRY(LP_ARRAY_RESIZE(&pulls->holes, sections->count, err));
    memset(pulls->holes.items, 0, pulls->holes.buffer.size);
    if (lp_model_has(model, LP_TERM_CUPS))
        LP_TRY(find_cups(pulls, slice, err));
    lp_pull *pull = pulls->pulls[slice->level % 2].items;
    slice->pulls = pull;
    slice->speed_factor = lp_speed_factor(model, slice->level);
    double force = 0, per_pixel = model->peel * model->pixel_mm2 * slice->speed_factor;
    for (uint32_t i = 0; i < slice->regions->count; i++) {
        if (!slice->regions->regions[i].solid)
            continue;
        const lp_cross_section *section = &lp_sections_list(sections)[sections->of_region[i]];
        const lp_holes *holes = &pulls->holes.items[sections->of_region[i]];
        double own = slice->regions->regions[i].pixels, pixels = own + holes->sealed_pixels;
        double shape = section->shape;
        *pull = (lp_pull){0, section->x, section->y, i};
        if (holes->sealed_pixels > 0) {
            double outline = section->outline - section->holes * holes->sealed_rim / holes->rim;
            shape = lp_shape_factor(pixels * model->pixel_mm2, outline);
            pull->x = (float)((own * section->x + holes->x * model->pitch.x) / pixels);
            pull->y = (float)((own * section->y + holes->y * model->pitch.y) / pixels);
        }
        pull->force =
            (float)(per_pixel * pixels * (lp_model_has(model, LP_TERM_SHAPE) ? shape : 1));
        force += pull++->force;
    }
    return LP_ARRAY_PUSH(&pulls->forces, &force, err);
}

lp_status lp_pulls_report(const lp_pulls *pulls, json_t *object, lp_error *err) {
    json_t *list = json_array();
    LP_TRY(lp_json_set(object, "force_n", list, err));
    for (uint32_t layer = 0; layer < pulls->model->stack->layer_count; layer++) {
        double force = pulls->forces.items[pulls->model->levels->of_layer[layer]];
        LP_TRY(lp_json_append(list, lp_json_number(force, 4), err));
    }
    return LP_OK;
}
