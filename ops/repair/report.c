#include "ops/repair/report.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/sort.h"
#include "engine/base/text.h"
#include "engine/print/places.h"
#include "ops/check/wording.h"

enum { MOST_PICTURES = 120 };

static const struct {
    const char *name, *text;
} obstacles[LP_OBSTACLE_COUNT] = {
    [LP_WAITS] = {"waits", "it depends on a change that could not be made"},
    [LP_ODD_Z] = {"heights", "Z falls or never rises, so what rests on what is not known"},
    [LP_OUTSIDE] = {"outside", "that place is off the screen, or above or below the print"},
    [LP_NOT_RAISED] = {"not_raised", "the print was not raised, so the height of that place is "
                                     "unclear; give the place without raising"},
    [LP_NO_BODY] = {"no_island", "nothing floats at that place"},
    [LP_CARRIES] = {"carries", "more of the print is built on it"},
    [LP_IN_DIMMING] = {"dimming", "it lies within deliberate dimming"},
    [LP_CELLS] =
        {"cells",
         "it is one of the closed cells that its part is made of; cell_share=100 fills them"},
    [LP_TOO_THIN] = {"thin", "a bridge there would be too thin to print or to hold it"},
    [LP_HARMS] = {"harms", "that would cause a new error"},
    [LP_IS_OPEN] = {"open", "there is a hole there already"},
    [LP_NO_WALL] = {"far", "no wall is near that place"},
    [LP_NO_THIN_WALL] = {"thick", "no way out is short enough"},
    [LP_NO_ROOM] = {"crowded", "no way out has room for a hole of that size"},
    [LP_LEADS_INWARD] = {"inward", "each hole would only lead into a cavity"},
    [LP_CUTS_SUPPORT] = {"support", "each hole would cut off a support or leave an island"},
    [LP_STAYS_SEALED] = {"sealed", "no hole that was tried cleared it"},
    [LP_HAS_TIP] = {"has_tip", "a tip stands within about 1.5 mm of that place already"},
    [LP_NO_SURFACE] = {"no_surface", "no underside or wall is within 1 mm of that place"},
    [LP_NO_WAY] = {"blocked", "no support has room to reach it"},
    [LP_IN_CAVITY] = {"cavity", "a support would stand in a cavity, where nobody could remove it"}};

typedef struct {
    char text[256];
} sentence;

/* ---- Words ---- */

static sentence cause_of(const lp_change *change) {
    static const char *const nouns[LP_KIND_COUNT] = {[LP_KIND_ISLAND] = "floating piece",
                                                     [LP_KIND_TRAP] = "sealed pocket",
                                                     [LP_KIND_CUP] = "suction cup"};
    sentence out;
    if (change->kind == LP_ASKED_FOR)
        lp_text_print(out.text, sizeof out.text, "the part at %g, %g, %g", change->place[0],
                      change->place[1], change->place[2]);
    else if (change->kind == LP_KIND_OVERLOAD || change->kind == LP_KIND_SWAY ||
             change->kind == LP_KIND_OVERHANG)
        lp_text_print(out.text, sizeof out.text, "%s",
                      change->kind == LP_KIND_OVERLOAD ? "an overloaded part"
                      : change->kind == LP_KIND_SWAY   ? "a swaying part"
                                                       : "an overhang");
    else if (change->kind == LP_KIND_EMPTY)
        lp_text_print(out.text, sizeof out.text, "%s, %s in all",
                      lp_counted(change->cause.last - change->cause.first + 1, "empty layer").text,
                      lp_measured(change->size, "mm").text);
    else
        lp_text_print(out.text, sizeof out.text, "a %s of %s", nouns[change->kind],
                      lp_measured(change->size, "mm³").text);
    return out;
}

static sentence describe(const lp_repair_settings *settings, const lp_change *change) {
    const lp_action *action = change->action;
    sentence out, cause = cause_of(change), detail = {""};
    if (action->detail)
        action->detail(settings, change, detail.text, sizeof detail.text);
    if (change->obstacle)
        lp_text_print(out.text, sizeof out.text, "did not %s %s: %s%s", action->name, cause.text,
                      obstacles[change->obstacle].text, detail.text);
    else
        lp_text_print(out.text, sizeof out.text, "%s %s%s", action->done, cause.text, detail.text);
    return out;
}

/* ---- Lists ---- */

typedef struct {
    const lp_repair_settings *settings;
    lp_model_frame frame; /* the source's */
    lp_pictured_changes pictured;
    lp_error *err;
} listing;

/* What only a change that was made has, or only one that was not. */
static json_t *outcome_json(const lp_change *change) {
    if (change->obstacle)
        return json_pack("{ss}", "obstacle", obstacles[change->obstacle].name);
    return json_pack("{sI ss}", "pixels", (json_int_t)change->pixels, "why", change->action->why);
}

static lp_status add_change(const listing *lists, const lp_change *change, json_t *list) {
    const lp_stack *stack = lists->frame.stack;
    const lp_action *action = change->action;
    const lp_bounds *at = change->obstacle ? &change->cause : &change->bounds;
    double model[3];
    lp_model_place(&lists->frame, change->inside[0], change->inside[1], change->inside[2], model);
    bool asked = change->kind == LP_ASKED_FOR;
    for (int axis = 0; asked && change->obstacle && axis < 3; axis++)
        model[axis] = change->place[axis];
    json_t *item = json_pack(
        "{ss ss? ss si si s[iiii] so so so}", "action", action->name, "kind",
        asked ? NULL : lp_kind_name(change->kind), "text", describe(lists->settings, change).text,
        "first_layer", at->first, "last_layer", at->last, "box", at->left, at->top,
        at->right - at->left, at->bottom - at->top, "position_mm",
        lp_point_json((at->left + at->right) / 2.0 * stack->pixel_mm[0],
                      (at->top + at->bottom) / 2.0 * stack->pixel_mm[1],
                      stack->layers[at->first].of[LP_Z]),
        "model_mm", lp_point_json(model[0], model[1], model[2]), "volume_mm3",
        lp_json_number(asked || change->kind == LP_KIND_EMPTY ? NAN : change->size, 8));
    LP_TRY(lp_json_append(list, item, lists->err));
    if (json_object_update_new(item, outcome_json(change)) != 0 ||
        (action->members &&
         json_object_update_new(item, action->members(lists->settings, change)) != 0))
        return lp_fail_memory(lists->err);
    return LP_OK;
}

/* What was asked for by name comes first, and the largest of each action. */
static int weightier_first(const void *one, const void *other) {
    const lp_change *a = one, *b = other;
    if (a->action->rank != b->action->rank)
        return a->action->rank - b->action->rank;
    if (a->action != b->action)
        return strcmp(b->action->name, a->action->name);
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    uint64_t here = lp_voxel_key(a->cause.first, a->cause.top, a->cause.left);
    uint64_t there = lp_voxel_key(b->cause.first, b->cause.top, b->cause.left);
    if (here != there)
        return here < there ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Sorts them, and forgets those that later changes undid. */
static void rank_changes(lp_changes *changes) {
    size_t kept = 0;
    lp_change *all = changes->items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(changes); i++)
        if (all[i].pixels || all[i].obstacle || all[i].action->drops_layers)
            all[kept++] = all[i];
    changes->buffer.size = kept * sizeof *all;
    lp_sort(all, kept, sizeof *all, weightier_first);
}

static lp_status add_list(listing *lists, const lp_changes *changes, const char *key,
                          json_t *node) {
    json_t *list = json_array();
    LP_TRY(lp_json_set(node, key, list, lists->err));
    for (size_t i = 0, larger = 0; i < LP_ARRAY_COUNT(changes); i++) {
        const lp_change *change = &changes->items[i];
        larger = i && change->action == change[-1].action ? larger + 1 : 0;
        if (larger >= (size_t)lists->settings->changes)
            continue;
        LP_TRY(add_change(lists, change, list));
        lp_pictured_change shown = {change, json_array_get(list, json_array_size(list) - 1)};
        if (lists->settings->pictures && larger < MOST_PICTURES && !change->obstacle &&
            change->pixels && !change->support.struts)
            LP_TRY(LP_ARRAY_PUSH(&lists->pictured, &shown, lists->err));
    }
    return LP_OK;
}

static lp_status add_lists(const lp_work *work, const lp_repair_loop *loop, json_t *node) {
    lp_levels levels;
    lp_status status = lp_levels_init(&levels, &loop->source->stack, work->err);
    listing lists = {loop->settings, lp_model_frame_of(&loop->source->stack, &levels),
                     .err = work->err};
    if (status == LP_OK)
        status = add_list(&lists, &loop->made, "changes", node);
    if (status == LP_OK)
        status = add_list(&lists, &loop->left, "left", node);
    if (status == LP_OK)
        status = lp_draw_changes(work, loop->draft, &lists.pictured);
    if (status == LP_OK && loop->settings->pictures && loop->totals.layers)
        status = lp_draw_model(work, loop->draft, node);
    lp_levels_release(&levels);
    lp_buffer_release(&lists.pictured.buffer);
    return status;
}

/* ---- Totals ---- */

/* Of one action, or of all if it is NULL. */
static json_t *tally_json(const lp_repair_loop *loop, const lp_action *action) {
    json_int_t made = 0, pixels = 0, left = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&loop->made); i++)
        if (!action || loop->made.items[i].action == action) {
            made++;
            pixels += (json_int_t)loop->made.items[i].pixels;
        }
    for (size_t i = 0; i < LP_ARRAY_COUNT(&loop->left); i++)
        left += !action || loop->left.items[i].action == action;
    return json_pack("{sI sI sI}", "total", made, "pixels", pixels, "left", left);
}

static lp_status add_totals(const lp_repair_loop *loop, json_t *node, lp_error *err) {
    const lp_repair_totals *sums = &loop->totals;
    uint32_t dropped = loop->source->stack.layer_count - loop->draft->stack->layer_count;
    json_t *totals = tally_json(loop, NULL);
    LP_TRY(lp_json_set(node, "changed", totals, err));
    if (json_object_update_new(
            totals,
            json_pack("{si si so so s{}}", "layers", sums->layers, "dropped_layers", dropped,
                      "added_ml", lp_json_number(sums->added_mm3 / 1000, 6), "removed_ml",
                      lp_json_number(sums->removed_mm3 / 1000, 6), "by_action")) != 0)
        return lp_fail_memory(err);
    for (const lp_repair_step *const *step = lp_repair_steps; *step; step++)
        for (size_t i = 0; i < (*step)->action_count; i++)
            LP_TRY(lp_json_set(json_object_get(totals, "by_action"), (*step)->actions[i].name,
                               tally_json(loop, &(*step)->actions[i]), err));
    return LP_OK;
}

static json_t *settings_json(const lp_repair_settings *settings) {
    return json_pack("{so so so sb so so so so ss so sb ss so}", "delete",
                     lp_json_number(settings->delete_up_to, 8), "fill",
                     lp_json_number(settings->fill_up_to, 8), "bridge",
                     lp_json_number(settings->bridge, 6), "drop_empty", settings->drop_empty,
                     "vent_diameter", lp_json_number(settings->vent_diameter, 6), "vent_length",
                     lp_json_number(settings->vent_length, 6), "vent_volume",
                     lp_json_number(settings->vent_volume, 6), "vent_depth",
                     lp_json_number(settings->vent_depth, 6), "vent_severity",
                     lp_severity_name(settings->vent_severity), "cell_share",
                     lp_json_number(settings->cell_share, 6), "drain", settings->drain, "vent_at",
                     settings->vent_at ? settings->vent_at : "", "vent_at_diameter",
                     lp_json_number(settings->vent_at_diameter, 6));
}

static json_t *support_settings_json(const lp_repair_settings *settings) {
    return json_pack(
        "{sb ss so so so so so so}", "support", settings->support, "support_at",
        settings->support_at ? settings->support_at : "", "raise",
        lp_json_number(settings->raise, 6), "tip", lp_json_number(settings->tip, 6), "pillar",
        lp_json_number(settings->pillar, 6), "foot", lp_json_number(settings->foot, 6), "clearance",
        lp_json_number(settings->clearance, 6), "brace", lp_json_number(settings->brace, 6));
}

lp_status lp_repair_report(const lp_work *work, lp_repair_loop *loop, json_t *node) {
    rank_changes(&loop->made);
    rank_changes(&loop->left);
    LP_TRY(add_totals(loop, node, work->err));
    LP_TRY(add_lists(work, loop, node));
    LP_TRY(lp_json_set(node, "raised_mm", lp_json_number(loop->settings->raised.mm, 4), work->err));
    json_t *settings = settings_json(loop->settings);
    LP_TRY(lp_json_set(node, "repair_settings", settings, work->err));
    return json_object_update_new(settings, support_settings_json(loop->settings))
               ? lp_fail_memory(work->err)
               : LP_OK;
}
