/* A repair's results as JSON; docs/schema/repair.json describes them. */
#include <math.h>
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/print/places.h"
#include "ops/check/wording.h"
#include "ops/repair/state.h"

enum { MOST_PICTURES = 120 };

static const char *const action_names[LP_ACTION_COUNT] = {[LP_BRIDGE] = "bridge",
                                                          [LP_DROP] = "drop",
                                                          [LP_DELETE] = "delete",
                                                          [LP_FILL] = "fill",
                                                          [LP_VENT] = "vent"};

static const char *const reasons[LP_ACTION_COUNT] = {
    [LP_BRIDGE] = "It starts in mid-air, just above something that can hold it.",
    [LP_DROP] = "Nothing cures in an empty layer.",
    [LP_DELETE] = "It would stick to the film or drift in the vat.",
    [LP_FILL] = "It would seal in liquid resin.",
    [LP_VENT] = "It would pull a vacuum against the film, and hold liquid resin."};

static const struct {
    const char *name, *text;
} obstacles[LP_OBSTACLE_COUNT] = {
    [LP_WAITS] = {"waits", "it depends on a change that could not be made"},
    [LP_ODD_Z] = {"heights", "Z falls or never rises, so what rests on what is not known"},
    [LP_CARRIES] = {"carries", "more of the print is built on it"},
    [LP_IN_DIMMING] = {"dimming", "it lies within deliberate dimming"},
    [LP_CELLS] = {"cells", "it is one of the closed cells that its part is made of"},
    [LP_TOO_THIN] = {"thin", "a bridge there would be too thin to print or to hold it"},
    [LP_HARMS] = {"harms", "that would cause a new error"},
    [LP_NO_THIN_WALL] = {"thick", "no way out from its floor is short enough"},
    [LP_NO_ROOM] = {"crowded", "no way out has room for a hole of that size"},
    [LP_LEADS_INWARD] = {"inward", "each hole would only lead into a cavity"},
    [LP_CUTS_SUPPORT] = {"support", "each hole would cut off a support or leave an island"},
    [LP_STAYS_SEALED] = {"sealed", "no hole that was tried cleared it"}};

typedef struct {
    char text[256];
} sentence;

/* ---- Words ---- */

static double length_of(const lp_hole *hole) {
    const float *from = hole->from, *to = hole->to;
    return hypotf(hypotf(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
}

static const char *direction_of(const lp_hole *hole) {
    double fall = (hole->from[2] - hole->to[2]) / length_of(hole);
    return fall < 0.3 ? "sideways" : fall < 0.9 ? "slanting down" : "straight down";
}

static sentence cause_of(const lp_change *change) {
    static const char *const nouns[LP_KIND_COUNT] = {[LP_KIND_ISLAND] = "floating piece",
                                                     [LP_KIND_TRAP] = "sealed pocket",
                                                     [LP_KIND_CUP] = "suction cup"};
    sentence out;
    if (change->kind == LP_KIND_EMPTY)
        lp_text_print(out.text, sizeof out.text, "%s, %s in all",
                      lp_counted(change->cause.last - change->cause.first + 1, "empty layer").text,
                      lp_measured(change->size, "mm").text);
    else
        lp_text_print(out.text, sizeof out.text, "a %s of %s", nouns[change->kind],
                      lp_measured(change->size, "mm³").text);
    return out;
}

/* The settings that would let a change be made that was not. */
static sentence remedy_of(const lp_repair_settings *settings, const lp_change *change) {
    sentence out = {""};
    bool narrower = change->fitting_diameter != (float)settings->vent_diameter;
    bool longer = change->fitting_length != (float)settings->vent_length;
    if (change->obstacle == LP_CELLS)
        lp_text_print(out.text, sizeof out.text, "; cell_share=100 fills them");
    else if (change->action != LP_VENT || change->obstacle < LP_HARMS)
        return out;
    else if (!lp_found_no_path(change))
        lp_text_print(out.text, sizeof out.text, "; try a greater vent_diameter");
    else if (!change->advised)
        lp_text_print(out.text, sizeof out.text, "; try a %s",
                      change->obstacle == LP_NO_THIN_WALL ? "greater vent_length"
                                                          : "smaller vent_diameter");
    else if (!(change->fitting_diameter > 0))
        lp_text_print(out.text, sizeof out.text,
                      "; no smaller vent_diameter or greater vent_length helps");
    else if (narrower && longer)
        lp_text_print(out.text, sizeof out.text,
                      "; a hole fits with vent_diameter=%gmm and vent_length=%gmm",
                      change->fitting_diameter, change->fitting_length);
    else
        lp_text_print(out.text, sizeof out.text, "; a hole fits with %s=%gmm",
                      longer ? "vent_length" : "vent_diameter",
                      longer ? change->fitting_length : change->fitting_diameter);
    return out;
}

static sentence describe(const lp_mender *mender, const lp_change *change) {
    static const char *const done[LP_ACTION_COUNT] = {[LP_BRIDGE] = "bridged the gap under",
                                                      [LP_DROP] = "dropped",
                                                      [LP_DELETE] = "deleted",
                                                      [LP_FILL] = "filled",
                                                      [LP_VENT] = "vented"};
    sentence out, cause = cause_of(change);
    if (change->obstacle)
        lp_text_print(out.text, sizeof out.text, "did not %s %s: %s%s",
                      action_names[change->action], cause.text, obstacles[change->obstacle].text,
                      remedy_of(mender->settings, change).text);
    else if (change->action == LP_VENT)
        lp_text_print(out.text, sizeof out.text, "vented %s: a %g mm hole %s, %.1f mm long",
                      cause.text, mender->settings->vent_diameter, direction_of(&change->hole),
                      length_of(&change->hole));
    else
        lp_text_print(out.text, sizeof out.text, "%s %s", done[change->action], cause.text);
    return out;
}

/* ---- Lists ---- */

static json_t *point_json(double x, double y, double z) {
    return json_pack("[ooo]", lp_json_number(x, 4), lp_json_number(y, 4), lp_json_number(z, 4));
}

static json_t *hole_json(const lp_mender *mender, const lp_hole *hole) {
    return json_pack("{so so so so}", "diameter_mm",
                     lp_json_number(mender->settings->vent_diameter, 4), "length_mm",
                     lp_json_number(length_of(hole), 4), "from_mm",
                     point_json(hole->from[0], hole->from[1], hole->from[2]), "to_mm",
                     point_json(hole->to[0], hole->to[1], hole->to[2]));
}

/* What only a change that was made has, or only one that was not. */
static json_t *outcome_json(const lp_mender *mender, const lp_change *change) {
    if (change->fitting_diameter > 0)
        return json_pack("{ss s{so so}}", "obstacle", obstacles[change->obstacle].name, "fits_with",
                         "vent_diameter", lp_json_number(change->fitting_diameter, 4),
                         "vent_length", lp_json_number(change->fitting_length, 4));
    if (change->obstacle)
        return json_pack("{ss}", "obstacle", obstacles[change->obstacle].name);
    json_t *made =
        json_pack("{sI ss}", "pixels", (json_int_t)change->pixels, "why", reasons[change->action]);
    if (change->action != LP_VENT ||
        json_object_set_new(made, "hole", hole_json(mender, &change->hole)) == 0)
        return made;
    json_decref(made);
    return NULL;
}

static lp_status add_change(const lp_mender *mender, const lp_model_frame *frame,
                            const lp_change *change, json_t *list) {
    const lp_stack *stack = &mender->source->stack;
    const lp_scope *at = change->obstacle ? &change->cause : &change->scope;
    bool has_volume = change->kind != LP_KIND_EMPTY;
    double model[3];
    lp_model_place(frame, change->inside[0], change->inside[1], change->inside[2], model);
    json_t *item =
        json_pack("{ss ss ss si si s[iiii] so so so}", "action", action_names[change->action],
                  "kind", lp_kind_name(change->kind), "text", describe(mender, change).text,
                  "first_layer", at->first, "last_layer", at->last, "box", at->left, at->top,
                  at->right - at->left, at->bottom - at->top, "position_mm",
                  point_json((at->left + at->right) / 2.0 * stack->pixel_mm[0],
                             (at->top + at->bottom) / 2.0 * stack->pixel_mm[1],
                             stack->layers[at->first].of[LP_Z]),
                  "model_mm", point_json(model[0], model[1], model[2]), "volume_mm3",
                  lp_json_number(has_volume ? change->size : NAN, 8));
    LP_TRY(lp_json_append(list, item, mender->work->err));
    if (json_object_update_new(item, outcome_json(mender, change)) != 0)
        return lp_fail_memory(mender->work->err);
    return LP_OK;
}

/* What was asked for by name comes first, and the largest of each action. */
static int weightier_first(const void *one, const void *other) {
    static const int rank[LP_ACTION_COUNT] = {
        [LP_VENT] = 0, [LP_BRIDGE] = 1, [LP_DROP] = 2, [LP_DELETE] = 3, [LP_FILL] = 4};
    const lp_change *a = one, *b = other;
    if (a->action != b->action)
        return rank[a->action] - rank[b->action];
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    uint64_t here = lp_place(a->cause.first, a->cause.top, a->cause.left);
    uint64_t there = lp_place(b->cause.first, b->cause.top, b->cause.left);
    return (here > there) - (here < there);
}

/* Sorts them, and forgets those that later changes undid. */
static void rank_changes(lp_buffer *changes) {
    size_t count, kept = 0;
    lp_change *all = lp_changes_in(changes, &count);
    for (size_t i = 0; i < count; i++)
        if (all[i].pixels || all[i].obstacle || all[i].action == LP_DROP)
            all[kept++] = all[i];
    changes->size = kept * sizeof *all;
    if (kept)
        qsort(all, kept, sizeof *all, weightier_first);
}

/* Notes in `orders` the changes that are to get pictures. */
static lp_status add_list(const lp_mender *mender, const lp_model_frame *frame,
                          const lp_buffer *changes, const char *key, json_t *node,
                          lp_buffer *orders) {
    lp_error *err = mender->work->err;
    size_t count, listed[LP_ACTION_COUNT] = {0};
    const lp_change *all = lp_changes_in(changes, &count);
    json_t *list = json_array();
    LP_TRY(lp_json_set(node, key, list, err));
    for (size_t i = 0; i < count; i++) {
        size_t earlier = listed[all[i].action]++;
        if (earlier >= (size_t)mender->settings->changes)
            continue;
        LP_TRY(add_change(mender, frame, &all[i], list));
        lp_picture_order order = {&all[i], json_array_get(list, json_array_size(list) - 1)};
        if (mender->settings->pictures && earlier < MOST_PICTURES && !all[i].obstacle &&
            all[i].pixels)
            LP_TRY(lp_buffer_append(orders, &order, sizeof order, err));
    }
    return LP_OK;
}

static lp_status add_lists(const lp_mender *mender, json_t *node) {
    lp_buffer orders = {0};
    lp_levels levels;
    lp_status status = lp_levels_init(&levels, &mender->source->stack, mender->work->err);
    lp_model_frame frame = lp_model_frame_of(&mender->source->stack, &levels);
    if (status == LP_OK)
        status = add_list(mender, &frame, &mender->changes, "changes", node, &orders);
    if (status == LP_OK)
        status = add_list(mender, &frame, &mender->left, "left", node, &orders);
    if (status == LP_OK)
        status = lp_draw_changes(mender, &orders);
    lp_levels_release(&levels);
    lp_buffer_release(&orders);
    return status;
}

/* ---- Totals ---- */

typedef struct {
    json_int_t made, pixels, left;
} tally;

static json_t *tally_json(tally sum) {
    return json_pack("{sI sI sI}", "total", sum.made, "pixels", sum.pixels, "left", sum.left);
}

static tally tally_of(const lp_mender *mender, lp_action action) {
    tally sum = {0};
    size_t count;
    const lp_change *changes = lp_changes_in(&mender->changes, &count);
    for (size_t i = 0; i < count; i++) {
        bool counts = action == LP_NO_ACTION || changes[i].action == action;
        sum.made += counts;
        sum.pixels += counts ? (json_int_t)changes[i].pixels : 0;
    }
    changes = lp_changes_in(&mender->left, &count);
    for (size_t i = 0; i < count; i++)
        sum.left += action == LP_NO_ACTION || changes[i].action == action;
    return sum;
}

static lp_status add_totals(const lp_mender *mender, json_t *node) {
    lp_error *err = mender->work->err;
    lp_patch patch = lp_patch_in(&mender->now.draft->spans);
    json_int_t layers = 0;
    for (; patch.first != patch.end; layers++)
        patch.first = lp_patch_of_layer(patch, lp_span_layer(patch.first)).end;
    uint32_t dropped =
        mender->source->stack.layer_count - mender->now.draft->reader.stack.layer_count;
    json_t *totals = tally_json(tally_of(mender, LP_NO_ACTION));
    LP_TRY(lp_json_set(node, "changed", totals, err));
    if (json_object_update_new(totals, json_pack("{sI si s{}}", "layers", layers, "dropped_layers",
                                                 dropped, "by_action")) != 0)
        return lp_fail_memory(err);
    for (lp_action action = LP_NO_ACTION + 1; action < LP_ACTION_COUNT; action++)
        LP_TRY(lp_json_set(json_object_get(totals, "by_action"), action_names[action],
                           tally_json(tally_of(mender, action)), err));
    return LP_OK;
}

static json_t *settings_json(const lp_repair_settings *settings) {
    return json_pack("{so so so sb so so so so ss so}", "delete",
                     lp_json_number(settings->delete_up_to, 8), "fill",
                     lp_json_number(settings->fill_up_to, 8), "bridge",
                     lp_json_number(settings->bridge, 6), "drop_empty", settings->drop_empty,
                     "vent_diameter", lp_json_number(settings->vent_diameter, 6), "vent_length",
                     lp_json_number(settings->vent_length, 6), "vent_volume",
                     lp_json_number(settings->vent_volume, 6), "vent_depth",
                     lp_json_number(settings->vent_depth, 6), "vent_severity",
                     lp_severity_name(settings->vent_severity), "cell_share",
                     lp_json_number(settings->cell_share, 6));
}

lp_status lp_mender_report(lp_mender *mender, json_t *node) {
    lp_error *err = mender->work->err;
    LP_TRY(lp_check_draft(mender));
    rank_changes(&mender->changes);
    rank_changes(&mender->left);
    LP_TRY(add_totals(mender, node));
    LP_TRY(add_lists(mender, node));
    LP_TRY(lp_json_set(node, "repair_settings", settings_json(mender->settings), err));
    return json_object_update(node, mender->remains) ? lp_fail_memory(err) : LP_OK;
}
