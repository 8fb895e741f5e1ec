/* Venting: a hole for each cavity, and advice where none fits. hole.c finds the holes. */
#include <math.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/repair/steps/hole.h"

/* Cavities that are left, for which other settings are tried. */
enum { MOST_ADVISED = 4 };

static bool wants_vent(const lp_repair_settings *settings, const lp_found *found) {
    const lp_finding *cavity = &found->finding;
    bool is_cavity = cavity->kind == LP_KIND_TRAP || (cavity->kind == LP_KIND_CUP && !cavity->trap);
    return settings->vent_diameter > 0 && is_cavity && found->has_black &&
           (int32_t)cavity->severity >= settings->vent_severity &&
           lp_reaches(cavity->volume_mm3, settings->vent_volume) &&
           lp_reaches(cavity->depth_mm, settings->vent_depth);
}

/* Whether it is left because no hole had room. */
static bool found_no_path(const lp_change *change) {
    return change->obstacle >= LP_NO_THIN_WALL && change->obstacle <= LP_CUTS_SUPPORT;
}

/* ---- The report ---- */

static double length_of(const lp_hole *hole) {
    const float *from = hole->from, *to = hole->to;
    return hypotf(hypotf(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
}

static const char *direction_of(const lp_hole *hole) {
    double fall = (hole->from[2] - hole->to[2]) / length_of(hole);
    return fall < 0.3 ? "sideways" : fall < 0.9 ? "slanting down" : "straight down";
}

/* The hole, or the settings that would let there be one. */
static void detail(const lp_repair_settings *settings, const lp_change *change, char *text,
                   size_t size) {
    const lp_hole *hole = &change->hole;
    bool narrower = hole->fitting_diameter != (float)settings->vent_diameter;
    bool longer = hole->fitting_length != (float)settings->vent_length;
    if (!change->obstacle)
        lp_text_print(text, size, ": a %g mm hole %s, %.1f mm long", settings->vent_diameter,
                      direction_of(hole), length_of(hole));
    else if (change->obstacle == LP_HARMS || change->obstacle == LP_STAYS_SEALED)
        lp_text_print(text, size, "; try a greater vent_diameter");
    else if (!found_no_path(change))
        return;
    else if (!hole->advised)
        lp_text_print(text, size, "; try a %s",
                      change->obstacle == LP_NO_THIN_WALL ? "greater vent_length"
                                                          : "smaller vent_diameter");
    else if (!(hole->fitting_diameter > 0))
        lp_text_print(text, size, "; no smaller vent_diameter or greater vent_length helps");
    else if (narrower && longer)
        lp_text_print(text, size, "; a hole fits with vent_diameter=%gmm and vent_length=%gmm",
                      hole->fitting_diameter, hole->fitting_length);
    else
        lp_text_print(text, size, "; a hole fits with %s=%gmm",
                      longer ? "vent_length" : "vent_diameter",
                      longer ? hole->fitting_length : hole->fitting_diameter);
}

static json_t *members(const lp_repair_settings *settings, const lp_change *change) {
    const lp_hole *hole = &change->hole;
    if (!change->obstacle)
        return json_pack("{s{so so so so}}", "hole", "diameter_mm",
                         lp_json_number(settings->vent_diameter, 4), "length_mm",
                         lp_json_number(length_of(hole), 4), "from_mm",
                         lp_point_json(hole->from[0], hole->from[1], hole->from[2]), "to_mm",
                         lp_point_json(hole->to[0], hole->to[1], hole->to[2]));
    if (!(hole->fitting_diameter > 0))
        return json_object();
    return json_pack("{s{so so}}", "fits_with", "vent_diameter",
                     lp_json_number(hole->fitting_diameter, 4), "vent_length",
                     lp_json_number(hole->fitting_length, 4));
}

static const lp_action vent = {
    .name = "vent",
    .done = "vented",
    .why = "It would pull a vacuum against the film, and hold liquid resin.",
    .wants = wants_vent,
    .retries = 3,
    .detail = detail,
    .members = members};

/* ---- The step ---- */

static lp_status trace_cavity(const lp_proposal *proposal, lp_section *section, uint32_t index,
                              lp_buffer *spans) {
    if (!lp_mark_is(proposal, index + 1, &vent))
        return LP_OK;
    return lp_find_hole(proposal->settings, section, index, lp_change_of(proposal, index + 1),
                        spans);
}

/* Each hole was judged alone, so of two that share a layer and are near, the later one waits. */
static lp_status trace(lp_proposal *proposal) {
    size_t count = LP_ARRAY_COUNT(&proposal->changes);
    lp_change *changes = proposal->changes.items;
    LP_TRY(lp_visit_each(proposal, trace_cavity, count, &proposal->spans));
    lp_changes_measure(&proposal->changes, lp_patch_in(&proposal->spans));
    for (size_t i = 0; i < count; i++)
        if (lp_change_is_active(&changes[i]) && !changes[i].pixels) /* narrower than a pixel */
            changes[i].obstacle = LP_STAYS_SEALED;
    const double *pitch = proposal->draft->stack->pixel_mm;
    double near = proposal->settings->vent_diameter / fmin(pitch[0], pitch[1]);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i && lp_change_is_active(&changes[i]); j++)
            if (lp_change_is_active(&changes[j]) &&
                lp_bounds_touch(changes[i].bounds, changes[j].bounds, fmin(near, LP_MAX_SIDE), 1))
                changes[i].obstacle = LP_WAITS;
    return LP_OK;
}

/* A hole works if the floor at its mouth no longer belongs to a cavity that wants one. */
static lp_status confirm(lp_proposal *proposal, const lp_draft *trial, bool *failed) {
    size_t count = LP_ARRAY_COUNT(&proposal->changes);
    lp_change *changes = proposal->changes.items;
    lp_section section;
    lp_section_init(&section, trial, &proposal->spans, proposal->work);
    lp_status status = LP_OK;
    for (lp_change *change = changes; status == LP_OK && change < changes + count; change++) {
        if (!lp_change_is_active(change))
            continue;
        status = lp_section_mark(&section, change->hole.level);
        if (status == LP_OK && lp_section_mark_at(&section, change->hole.x, change->hole.y)) {
            lp_change_take_back(change, LP_STAYS_SEALED);
            *failed = true;
        }
    }
    lp_section_release(&section);
    return status;
}

/* ---- Advice ---- */

/* Searches again with other settings, and notes them in `change` if they give a hole. */
static lp_status try_settings(const lp_proposal *proposal, lp_section *section, uint32_t index,
                              double diameter, double length) {
    lp_change *change = lp_change_of(proposal, index + 1), trial = {0};
    lp_repair_settings other = *proposal->settings;
    if (change->hole.fitting_diameter > 0)
        return LP_OK;
    other.vent_diameter = diameter;
    other.vent_length = length;
    LP_TRY(lp_find_hole(&other, section, index, &trial, NULL));
    if (trial.obstacle == LP_NO_OBSTACLE) {
        change->hole.fitting_diameter = (float)diameter;
        change->hole.fitting_length = (float)length;
    }
    return LP_OK;
}

/* Tries narrower holes that still drain, then longer ones, and then both. */
static lp_status advise_cavity(const lp_proposal *proposal, lp_section *section, uint32_t index,
                               lp_buffer *out) {
    (void)out;
    const lp_repair_settings *settings = proposal->settings;
    const lp_change *change = lp_change_of(proposal, index + 1);
    if (!change->hole.advised)
        return LP_OK;
    double length = settings->vent_length, diameter = settings->vent_diameter;
    double narrowest = fmax(settings->check.vent, 0.1);
    while (diameter > narrowest) {
        diameter = fmax(floor(5 * diameter) / 10, narrowest);
        if (change->obstacle != LP_NO_THIN_WALL)
            LP_TRY(try_settings(proposal, section, index, diameter, length));
    }
    while (length < LP_LONGEST_VENT) {
        length = LP_CLAMP(ceil(2 * length), 1, LP_LONGEST_VENT);
        LP_TRY(try_settings(proposal, section, index, settings->vent_diameter, length));
    }
    bool both_differ = diameter < settings->vent_diameter && length > settings->vent_length;
    return both_differ ? try_settings(proposal, section, index, diameter, length) : LP_OK;
}

/* A search for long holes reads much of the stack, so only the largest cavities get one. */
static lp_status advise(lp_proposal *proposal) {
    size_t count = LP_ARRAY_COUNT(&proposal->changes), advised = 0;
    lp_change *changes = proposal->changes.items;
    for (; advised < MOST_ADVISED; advised++) {
        lp_change *largest = NULL;
        for (size_t i = 0; i < count; i++)
            if (found_no_path(&changes[i]) && !changes[i].hole.advised &&
                (!largest || changes[i].size > largest->size))
                largest = &changes[i];
        if (!largest)
            break;
        largest->hole.advised = true;
    }
    lp_status status = advised ? lp_visit_each(proposal, advise_cavity, count, NULL) : LP_OK;
    if (status != LP_ERR_MEMORY)
        return status;
    /* Advice that does not fit the memory limit is no reason to fail the repair. */
    for (size_t i = 0; i < count; i++) {
        changes[i].hole.advised = false;
        changes[i].hole.fitting_diameter = 0;
    }
    return LP_OK;
}

const lp_repair_step lp_vent_step = {
    &vent, 1, .trace = trace, .confirm = confirm, .advise = advise, .splits = UINT32_MAX};
