/* Supporting: which findings ask for supports, and how the report gives each. */
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/repair/supports/scaffold.h"

/* A speck is deleted and not supported, unless more of the print is built on it. */
static bool wants_support(const lp_repair_settings *settings, const lp_found *found) {
    const lp_kind kind = found->finding.kind;
    if (!settings->support)
        return false;
    if (kind == LP_KIND_ISLAND)
        return found->carries || !lp_is_speck(settings, found);
    return LP_SUPPORTED_KINDS >> kind & 1 && found->finding.severity > LP_SEVERITY_NOTE;
}

/* ---- The report ---- */

static const struct {
    const char *name, *text;
} landings[] = {[LP_ON_PLATE] = {"plate", "the plate"},
                [LP_ON_RAFT] = {"raft", "the raft"},
                [LP_ON_SUPPORT] = {"support", "another support"},
                [LP_ON_PART] = {"part", "the part"}};

static double length_of(const lp_support *support) {
    double length = 0;
    for (const lp_strut *strut = support->struts; strut < support->struts + support->strut_count;
         strut++)
        length += strut->role <= LP_STRUT_PILLAR ? lp_xyz_distance(strut->top, strut->bottom) : 0;
    return length;
}

static void detail(const lp_repair_settings *settings, const lp_change *change, char *text,
                   size_t size) {
    const lp_support *support = &change->support;
    if (!change->obstacle)
        lp_text_print(text, size, ": a %.2g mm tip, %.1f mm from %s", support->tip_mm,
                      length_of(support), landings[support->landing].text);
    else if (change->obstacle == LP_NO_WAY && !(settings->raise > 0))
        lp_text_print(text, size, "; try a smaller clearance, or raise the part");
}

static json_t *point_json(lp_xyz point) {
    return lp_point_json(point.x, point.y, point.z);
}

static json_t *members(const lp_repair_settings *settings, const lp_change *change) {
    const lp_support *support = &change->support;
    if (change->obstacle)
        return json_object();
    json_t *path = json_pack("[o]", point_json(support->struts->bottom)), *braces = json_array();
    int failed = 0;
    for (const lp_strut *strut = support->struts; strut < support->struts + support->strut_count;
         strut++)
        if (strut->role <= LP_STRUT_PILLAR)
            failed |= json_array_append_new(path, point_json(strut->bottom));
        else if (strut->role >= LP_STRUT_LEG)
            failed |= json_array_append_new(
                braces, json_pack("[oo]", point_json(strut->top), point_json(strut->bottom)));
    json_t *all = json_pack(
        "{s{so so so so ss so so}}", "support", "tip_mm", lp_json_number(support->tip_mm, 4),
        "pillar_mm", lp_json_number(fmax(settings->pillar, settings->tip), 4), "length_mm",
        lp_json_number(length_of(support), 4), "resin_mm3", lp_json_number(support->resin_mm3, 4),
        "lands_on", landings[support->landing].name, "path_mm", path, "braces_mm", braces);
    if (!failed)
        return all;
    json_decref(all);
    return NULL;
}

const lp_action lp_support_action = {
    .name = "support",
    .done = "supported",
    .why = "It would float, sag, or be torn or bent by the pull of the film.",
    .rank = -1,
    .wants = wants_support,
    .detail = detail,
    .members = members};

/* ---- The step ---- */

const lp_finding *lp_unsupported(const lp_scaffold *scaffold, size_t index) {
    const lp_proposal *proposal = scaffold->proposal;
    const lp_change *change = &proposal->changes.items[index];
    return lp_change_is_active(change) && !change->support.is_served
               ? &proposal->draft->chosen[index].finding
               : NULL;
}

static void forget_space(void *space) {
    lp_space_release(space);
    free(space);
}

static lp_status recall_space(lp_proposal *proposal, lp_space **space) {
    lp_step_memory *memory = proposal->memory;
    if ((*space = memory->data)) {
        (*space)->draft = proposal->draft;
        return LP_OK;
    }
    if (!(*space = calloc(1, sizeof **space)))
        return lp_fail_memory(proposal->work->err);
    *memory = (lp_step_memory){*space, forget_space, false};
    return lp_space_read(*space, proposal);
}

static lp_status plan(lp_scaffold *scaffold, bool has_findings) {
    LP_TRY(lp_support_places(scaffold));
    if (has_findings) {
        LP_TRY(lp_support_faces(scaffold));
        LP_TRY(lp_support_loads(scaffold));
    }
    return lp_brace_pillars(scaffold);
}

/* The changes that stand for findings and places get no struts. Each support is a further change.
 */
static lp_status propose(lp_proposal *proposal) {
    const lp_draft *draft = proposal->draft;
    const bool has_findings = proposal->changes.buffer.size;
    if (!draft->graph || lp_draft_has_odd_z(draft) ||
        !(has_findings || lp_has_support_places(proposal->settings)))
        return LP_OK;
    lp_space *space;
    LP_TRY(recall_space(proposal, &space));
    lp_scaffold scaffold;
    lp_status status = lp_scaffold_init(&scaffold, proposal, space);
    if (status == LP_OK)
        status = plan(&scaffold, has_findings);
    lp_scaffold_release(&scaffold);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        lp_change *change = &proposal->changes.items[i];
        if (change->support.is_served)
            change->action = NULL;
        else if (!change->met)
            change->met = 1U << LP_NO_WAY;
    }
    return status;
}

/* A support that joins one that was taken back goes with it. Its host comes before it. */
static lp_status trace(lp_proposal *proposal) {
    lp_change *changes = proposal->changes.items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->struts); i++) {
        const lp_strut *strut = &proposal->struts.items[i];
        if (strut->role == LP_STRUT_JOIN && strut->needs != LP_NO_CHANGE &&
            lp_change_is_active(&changes[strut->change]) &&
            !lp_change_is_active(&changes[strut->needs]))
            changes[strut->change].obstacle = LP_WAITS;
    }
    return LP_OK;
}

const lp_repair_step lp_support_step = {
    &lp_support_action, 1, propose, trace, .splits = 1U << LP_KIND_ISLAND, .repeats = true};
