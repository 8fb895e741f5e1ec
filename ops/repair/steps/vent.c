/* Venting: a hole for each cavity, a second for each trap that is to be drained, and holes at the
 * places that were asked for. hole.c finds them.
 *
 * A proposal's changes are the first holes, one for each chosen finding; with `drain`, as many
 * second holes; and then the rest. A trap is no finding once it is open, so its two holes are made
 * in one round or not at all. */
#include "ops/repair/steps/vent.h"

#include <math.h>

#include "engine/print/places.h"
#include "ops/repair/places.h"
#include "ops/repair/steps/cylinder.h"
#include "ops/repair/steps/hole.h"

/* Cavities that are left, for which other settings are tried. */
enum { MOST_ADVISED = 4 };

/* Millimetres: of a hole at a place, if no setting gives a width; of a place above the print. */
static const double usual_diameter = 2, highest_above = 2;

/* Holes at places need the cavities marked too, to tell the inside from the outside. */
static bool wants_vent(const lp_repair_settings *settings, const lp_found *found) {
    const lp_finding *cavity = &found->finding;
    bool is_cavity = cavity->kind == LP_KIND_TRAP || (cavity->kind == LP_KIND_CUP && !cavity->trap);
    return lp_drills(settings) && is_cavity && found->has_black &&
           (int32_t)cavity->severity >= settings->vent_severity &&
           lp_reaches(cavity->volume_mm3, settings->vent_volume) &&
           (cavity->kind == LP_KIND_TRAP || lp_reaches(cavity->depth_mm, settings->vent_depth));
}

static const lp_action actions[] = {
    {.name = "vent",
     .done = "vented",
     .why = "A closed cavity pulls a vacuum against the film, and holds liquid resin.",
     .wants = wants_vent,
     .retries = 3,
     .detail = lp_hole_detail,
     .members = lp_hole_members},
    {.name = "drain",
     .done = "drilled a second hole into",
     .why = "With one hole, the resin could not be washed out of it.",
     .retries = 3,
     .detail = lp_hole_detail,
     .members = lp_hole_members}};
static const lp_action *const vent = &actions[0], *const drain = &actions[1];

/* ---- What is due ---- */

/* How many changes are for the chosen findings, in their order. */
static size_t count_cavities(const lp_proposal *proposal) {
    size_t count = 0;
    const lp_change *changes = proposal->changes.items;
    while (count < LP_ARRAY_COUNT(&proposal->changes) && count < proposal->draft->chosen_count &&
           changes[count].kind != LP_ASKED_FOR && !changes[count].hole.is_second)
        count++;
    return count;
}

static lp_status propose_cavities(lp_proposal *proposal) {
    size_t count = proposal->settings->vent_diameter > 0 ? LP_ARRAY_COUNT(&proposal->changes) : 0;
    bool drains = proposal->settings->drain;
    LP_TRY(LP_ARRAY_RESIZE(&proposal->changes, drains ? 2 * count : count, proposal->work->err));
    for (uint32_t i = 0; i < count; i++) {
        lp_change *first = &proposal->changes.items[i], *second = first + count;
        first->hole = (lp_hole){.start = LP_FROM_FLOOR, .index = i};
        if (!drains)
            continue;
        *second = *first;
        second->action = first->action && first->kind == LP_KIND_TRAP ? drain : NULL;
        second->hole.is_second = true;
    }
    return LP_OK;
}

/* A trap that was opened in an earlier round is still listed for the second hole that it lacks. */
static lp_status list_missing_drains(lp_proposal *proposal) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(proposal->made); i++) {
        lp_change left = proposal->made->items[i];
        if (left.action != vent || !left.hole.second_obstacle)
            continue;
        left.action = drain;
        left.obstacle = left.hole.second_obstacle;
        left.hole.is_second = true;
        LP_TRY(LP_ARRAY_PUSH(&proposal->changes, &left, proposal->work->err));
    }
    return LP_OK;
}

static bool was_drilled(const lp_changes *made, uint32_t place) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(made); i++)
        if (made->items[i].action == vent && made->items[i].kind == LP_ASKED_FOR &&
            made->items[i].hole.index == place)
            return true;
    return false;
}

/* A place is given before any raise, and in the source, whose `frame` may have layers that the
 * draft has dropped. */
static lp_change change_at(const lp_draft *draft, const lp_model_frame *frame, const double mm[3]) {
    lp_change change = {vent, .kind = LP_ASKED_FOR, .hole.start = LP_FROM_PLACE,
                        .place = {(float)mm[0], (float)mm[1], (float)mm[2]}};
    double top = frame->stack->layers[frame->stack->layer_count - 1].of[LP_Z];
    double z = mm[2] + draft->settings->raised.mm;
    const double placed[] = {mm[0], mm[1], z > top + highest_above ? z : fmin(z, top)};
    uint32_t at[3], layer = 0;
    if (lp_places_are_unclear(draft->settings))
        change.obstacle = LP_NOT_RAISED;
    else if (!lp_model_voxel(frame, placed, at))
        change.obstacle = LP_OUTSIDE;
    if (change.obstacle)
        return change;
    while (layer + 1 < draft->stack->layer_count && lp_draft_origin(draft, layer) < at[2])
        layer++;
    memcpy(change.inside, at, sizeof at);
    change.cause = (lp_bounds){at[2], at[2], at[0], at[1], at[0] + 1, at[1] + 1};
    change.hole.level = draft->levels.of_layer[layer];
    change.hole.x = at[0];
    change.hole.y = at[1];
    return change;
}

static lp_status propose_places(lp_proposal *proposal) {
    const lp_stack *source = &proposal->draft->layers.source->stack;
    const char *rest = proposal->settings->vent_at;
    lp_levels levels;
    lp_status status = lp_levels_init(&levels, source, proposal->work->err);
    lp_model_frame frame = lp_model_frame_of(source, &levels);
    double mm[3];
    for (uint32_t i = 0; status == LP_OK && lp_next_place(&rest, mm); i++) {
        lp_change change = change_at(proposal->draft, &frame, mm);
        change.hole.index = i;
        if (!was_drilled(proposal->made, i))
            status = LP_ARRAY_PUSH(&proposal->changes, &change, proposal->work->err);
    }
    lp_levels_release(&levels);
    return status;
}

static lp_status propose(lp_proposal *proposal) {
    if (!lp_drills(proposal->settings))
        return LP_OK;
    LP_TRY(propose_cavities(proposal));
    LP_TRY(list_missing_drains(proposal));
    return propose_places(proposal);
}

/* ---- The holes ---- */

/* The second hole of the cavity whose first is change `index`, or NULL. */
static lp_change *second_of(const lp_proposal *proposal, size_t index) {
    if (!proposal->settings->drain || proposal->changes.items[index].kind == LP_ASKED_FOR)
        return NULL;
    lp_change *second = &proposal->changes.items[proposal->draft->chosen_count + index];
    return second->action ? second : NULL;
}

/* A hole that was found is kept from one trial to the next, unless it was taken back. */
static bool needs_search(const lp_change *change) {
    return lp_change_is_active(change) && change->hole.searches != change->attempts + 1;
}

static lp_status search_places(const lp_proposal *proposal, lp_change_list *list, bool *any) {
    lp_change *changes = proposal->changes.items,
              *end = changes + LP_ARRAY_COUNT(&proposal->changes);
    lp_repair_settings settings = *proposal->settings;
    if (settings.vent_at_diameter > 0)
        settings.vent_diameter = settings.vent_at_diameter;
    else if (!(settings.vent_diameter > 0))
        settings.vent_diameter = usual_diameter;
    for (lp_change *change = changes; change < end; change++)
        if (change->kind == LP_ASKED_FOR && needs_search(change))
            LP_TRY(LP_ARRAY_PUSH(list, &(lp_listed_change){change}, proposal->work->err));
    LP_TRY(lp_find_holes(proposal, &settings, list));
    for (const lp_change *change = changes; change < end; change++)
        *any |= change->kind == LP_ASKED_FOR && lp_change_is_active(change);
    return LP_OK;
}

static lp_status search_floors(const lp_proposal *proposal, lp_change_list *list) {
    list->buffer.size = 0;
    for (size_t i = 0, count = count_cavities(proposal); i < count; i++) {
        lp_change *first = &proposal->changes.items[i], *second = second_of(proposal, i);
        if (!needs_search(first))
            continue;
        LP_TRY(LP_ARRAY_PUSH(list, &(lp_listed_change){first}, proposal->work->err));
        if (second && second->obstacle != LP_HARMS) {
            second->obstacle = LP_NO_OBSTACLE;
            second->hole.searches = 0;
        }
    }
    return lp_find_holes(proposal, proposal->settings, list);
}

/* From the roof, so that the wash runs through the whole trap; or else from the floor's far end. */
static lp_status search_drains(const lp_proposal *proposal, lp_change_list *list) {
    list->buffer.size = 0;
    for (size_t i = 0, count = count_cavities(proposal); i < count; i++) {
        lp_change *second = second_of(proposal, i);
        if (!second || !needs_search(second) || !lp_change_is_active(&proposal->changes.items[i]))
            continue;
        second->hole.start = LP_FROM_ROOF;
        LP_TRY(LP_ARRAY_PUSH(list, &(lp_listed_change){second}, proposal->work->err));
    }
    LP_TRY(lp_find_holes(proposal, proposal->settings, list));
    size_t failed = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(list); i++)
        if (list->items[i].change->obstacle) {
            list->items[i].change->hole.start = LP_FROM_FLOOR;
            list->items[failed++] = list->items[i];
        }
    LP_TRY(LP_ARRAY_RESIZE(list, failed, proposal->work->err));
    return lp_find_holes(proposal, proposal->settings, list);
}

/* A hole at a place may spare its cavity another, so the cavities wait for those. */
static lp_status search(const lp_proposal *proposal, lp_change_list *list) {
    bool has_places = false;
    LP_TRY(search_places(proposal, list, &has_places));
    lp_change *changes = proposal->changes.items;
    for (size_t i = 0, count = count_cavities(proposal); has_places && i < count; i++)
        if (lp_change_is_active(&changes[i]))
            changes[i].obstacle = LP_WAITS;
    LP_TRY(search_floors(proposal, list));
    return search_drains(proposal, list);
}

/* Makes each second hole wait with its first, or tells the first why it is alone. */
static void pair_up(const lp_proposal *proposal) {
    for (size_t i = 0, count = count_cavities(proposal); i < count; i++) {
        lp_change *first = &proposal->changes.items[i], *second = second_of(proposal, i);
        if (second && first->obstacle && !second->obstacle)
            second->obstacle = LP_WAITS;
        first->hole.second_obstacle = second ? second->obstacle : LP_NO_OBSTACLE;
    }
}

static bool is_near_any(const lp_proposal *proposal, const lp_change *change,
                        const lp_change_list *others) {
    if (!change || !lp_change_is_active(change))
        return false;
    const double *pitch = proposal->draft->stack->pixel_mm;
    uint32_t near = (uint32_t)fmin(change->hole.diameter / fmin(pitch[0], pitch[1]), LP_MAX_SIDE);
    for (size_t i = 0; i < LP_ARRAY_COUNT(others); i++)
        if (lp_bounds_touch(change->bounds, others->items[i].change->bounds, near, 1))
            return true;
    return false;
}

/* Each hole was judged alone, so of two that share a layer and are near, the later one waits. */
static lp_status keep_apart(const lp_proposal *proposal, lp_change_list *kept) {
    kept->buffer.size = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        lp_change *first = &proposal->changes.items[i];
        if (!lp_change_is_active(first) || first->hole.is_second)
            continue;
        lp_change *second = second_of(proposal, i);
        if (is_near_any(proposal, first, kept) || is_near_any(proposal, second, kept)) {
            first->obstacle = LP_WAITS;
            continue;
        }
        LP_TRY(LP_ARRAY_PUSH(kept, &(lp_listed_change){first}, proposal->work->err));
        if (second && !second->obstacle)
            LP_TRY(LP_ARRAY_PUSH(kept, &(lp_listed_change){second}, proposal->work->err));
    }
    return LP_OK;
}

static lp_status trace_holes(lp_proposal *proposal, lp_change_list *list) {
    LP_TRY(search(proposal, list));
    pair_up(proposal);
    LP_TRY(lp_holes_paint(proposal));
    lp_changes_measure(&proposal->changes, lp_patch_in(&proposal->spans));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        lp_change *change = &proposal->changes.items[i];
        if (!lp_change_is_active(change))
            continue;
        change->hole.searches = change->attempts + 1;
        if (!change->pixels) /* narrower than a pixel */
            change->obstacle = LP_STAYS_SEALED;
    }
    LP_TRY(keep_apart(proposal, list));
    pair_up(proposal);
    return LP_OK;
}

static lp_status trace(lp_proposal *proposal) {
    lp_change_list list = {lp_buffer_like(&proposal->spans)};
    lp_status status = trace_holes(proposal, &list);
    lp_buffer_release(&list.buffer);
    return status;
}

/* Only a cavity's first hole has a mouth to look at. */
static bool level_of_mouth(const lp_proposal *proposal, size_t index, uint32_t range[2]) {
    const lp_change *change = &proposal->changes.items[index];
    range[0] = range[1] = change->hole.level;
    return !change->hole.is_second && change->kind != LP_ASKED_FOR;
}

/* Appends the index of each first hole whose mouth, in this level, is still in a marked cavity. */
static lp_status find_sealed(const lp_proposal *proposal, lp_section *section, uint32_t level,
                             lp_buffer *out) {
    LP_TRY(lp_section_mark(section, level));
    for (uint32_t i = 0, range[2]; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        const lp_change *change = &proposal->changes.items[i];
        if (!lp_change_is_active(change) || !level_of_mouth(proposal, i, range) ||
            range[0] != level)
            continue;
        if (lp_section_mark_at(section, change->hole.x, change->hole.y))
            LP_TRY(lp_buffer_append(out, &i, sizeof i, section->err));
    }
    return LP_OK;
}

/* A first hole works if the floor at its mouth no longer belongs to a cavity that wants one. */
static lp_status confirm(lp_proposal *proposal, const lp_draft *trial, bool *failed) {
    lp_proposal tried = *proposal;
    tried.draft = trial;
    LP_ARRAY(uint32_t) sealed = {lp_buffer_like(&proposal->spans)};
    lp_status status = lp_visit_levels(&tried, find_sealed, level_of_mouth, &sealed.buffer);
    for (size_t i = 0; status == LP_OK && i < LP_ARRAY_COUNT(&sealed); i++) {
        lp_change_take_back(&proposal->changes.items[sealed.items[i]], LP_STAYS_SEALED);
        *failed = true;
    }
    lp_buffer_release(&sealed.buffer);
    return status;
}

/* ---- Advice ---- */

/* Searches again with other settings, and notes them in each advised change that they suit. */
static lp_status try_settings(const lp_proposal *proposal, double diameter, double length) {
    lp_repair_settings other = *proposal->settings;
    other.vent_diameter = diameter;
    other.vent_length = length;
    bool is_longer = length > proposal->settings->vent_length;
    lp_change trials[MOST_ADVISED];
    lp_listed_change listed[MOST_ADVISED];
    size_t count = 0;
    for (size_t i = 0, cavities = count_cavities(proposal); i < cavities; i++) {
        const lp_change *change = &proposal->changes.items[i];
        if (!change->hole.advised || change->hole.fitting_diameter > 0 ||
            (change->obstacle == LP_NO_THIN_WALL && !is_longer))
            continue;
        trials[count] = (lp_change){.hole = change->hole};
        listed[count].change = &trials[count];
        count++;
    }
    lp_change_list list = {{.data = (uint8_t *)listed, .size = count * sizeof *listed}};
    LP_TRY(lp_find_holes(proposal, &other, &list));
    for (size_t i = 0; i < count; i++)
        if (trials[i].obstacle == LP_NO_OBSTACLE) {
            lp_hole *hole = &proposal->changes.items[trials[i].hole.index].hole;
            hole->fitting_diameter = (float)diameter;
            hole->fitting_length = (float)length;
        }
    return LP_OK;
}

/* Tries narrower holes that still drain, then longer ones, and then both. */
static lp_status try_other_settings(const lp_proposal *proposal) {
    const lp_repair_settings *settings = proposal->settings;
    double length = settings->vent_length, diameter = settings->vent_diameter;
    double narrowest = fmax(settings->check.vent, 0.1);
    while (diameter > narrowest) {
        diameter = fmax(floor(5 * diameter) / 10, narrowest);
        LP_TRY(try_settings(proposal, diameter, length));
    }
    while (length < LP_LONGEST_VENT) {
        length = LP_CLAMP(ceil(2 * length), 1, LP_LONGEST_VENT);
        LP_TRY(try_settings(proposal, settings->vent_diameter, length));
    }
    bool both_differ = diameter < settings->vent_diameter && length > settings->vent_length;
    return both_differ ? try_settings(proposal, diameter, length) : LP_OK;
}

/* A search for long holes reads much of the stack, so only the largest cavities get one. */
static lp_status advise(lp_proposal *proposal) {
    size_t count = count_cavities(proposal), advised = 0;
    lp_change *changes = proposal->changes.items;
    /* A trap without its first hole is listed once. */
    for (size_t i = 0; i < count; i++)
        if (second_of(proposal, i))
            *second_of(proposal, i) = (lp_change){.hole.is_second = true};
    for (; advised < MOST_ADVISED; advised++) {
        lp_change *largest = NULL;
        for (size_t i = 0; i < count; i++)
            if (lp_found_no_path(&changes[i]) && !changes[i].hole.advised &&
                (!largest || changes[i].size > largest->size))
                largest = &changes[i];
        if (!largest)
            break;
        largest->hole.advised = true;
    }
    lp_status status = advised ? try_other_settings(proposal) : LP_OK;
    if (status != LP_ERR_MEMORY)
        return status;
    /* Advice that does not fit the memory limit is no reason to fail the repair. */
    for (size_t i = 0; i < count; i++) {
        changes[i].hole.advised = false;
        changes[i].hole.fitting_diameter = 0;
    }
    return LP_OK;
}

const lp_repair_step lp_vent_step = {actions, LP_COUNT(actions),   propose, trace, confirm,
                                     advise,  .splits = UINT32_MAX};
