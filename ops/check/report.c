/* A check's results as JSON; docs/schema/check.json describes them. */
#include <math.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/check/checker.h"
#include "ops/check/wording.h"

static json_t *mm(double value) {
    return lp_json_number(value, 4);
}

/* A pixel's area and volume are tiny, and must not round to nothing. */
static json_t *fine(double value) {
    return lp_json_number(value, 8);
}

static json_t *box_json(const uint32_t box[4]) {
    return json_pack("[iiii]", box[0], box[1], box[2], box[3]);
}

static double z_of(const lp_work *work, uint32_t layer) {
    return work->stack->layers[layer].of[LP_Z];
}

/* NULL: out of memory. */
static json_t *finding_json(const lp_work *work, const lp_finding *finding) {
    const double *pitch = ((const lp_checker *)work->state)->plan->pixel_mm;
    const uint32_t *box = finding->box;
    const lp_kind_def *kind = lp_kinds[finding->kind];
    char text[320];
    kind->describe(finding, text, sizeof text);
    json_t *item = json_pack(
        "{sI ss ss ss si si sI so si si s[ii] si s[ooo] s[ooo] s[ooo] so so so}", "id",
        (json_int_t)finding->id, "kind", lp_kind_name(finding->kind), "severity",
        lp_severity_name(finding->severity), "text", text, "first_layer", finding->first_layer,
        "last_layer", finding->last_layer, "voxels", (json_int_t)finding->voxels, "box",
        box_json(box), "show_layer", finding->show_layer, "exposures", finding->exposures, "point",
        finding->point[0], finding->point[1], "pixels", finding->pixels, "model_mm",
        mm(finding->model_mm[0]), mm(finding->model_mm[1]), mm(finding->model_mm[2]), "position_mm",
        mm((box[0] + box[2] / 2.0) * pitch[0]), mm((box[1] + box[3] / 2.0) * pitch[1]),
        mm(z_of(work, finding->first_layer)), "size_mm", mm(box[2] * pitch[0]),
        mm(box[3] * pitch[1]), mm(finding->depth_mm), "area_mm2", fine(finding->area_mm2),
        "depth_mm", mm(finding->depth_mm), "volume_mm3", fine(finding->volume_mm3));
    const char *command = lp_finding_command(finding);
    if (item && !(lp_is_tiny(finding) && json_object_set_new(item, "tiny", json_true())) &&
        !(command && json_object_set_new(item, "command", json_string(command))) &&
        !(kind->members && json_object_update_new(item, kind->members(finding))))
        return item;
    json_decref(item);
    return NULL;
}

static lp_status add_findings(const lp_work *work, json_t *node) {
    if (lp_work_report_form(work) != LP_REPORT_TREE)
        return lp_json_set(node, "findings", lp_json_gap(), work->err);
    const lp_finding_list *kept = &((const lp_checker *)work->state)->findings.listed;
    json_t *list = json_array();
    LP_TRY(lp_json_set(node, "findings", list, work->err));
    lp_shortlist worst = {.most = lp_work_most_listed(work)};
    for (size_t i = 0; i < LP_ARRAY_COUNT(kept); i++)
        if (lp_shortlist_takes(&worst, &kept->items[i]))
            LP_TRY(lp_json_append(list, finding_json(work, &kept->items[i]), work->err));
    return LP_OK;
}

lp_status lp_checker_print_findings(const lp_work *work, bool for_summary, lp_buffer *text) {
    enum { USUAL_BYTES = 640 }; /* a guess, which saves moving the text as it grows */
    const lp_finding_list *kept = &((const lp_checker *)work->state)->findings.listed;
    lp_shortlist worst = {.most = for_summary ? work->params->most_listed : 0};
    if (!worst.most)
        LP_TRY(lp_buffer_reserve(text, USUAL_BYTES * (uint64_t)LP_ARRAY_COUNT(kept), work->err));
    LP_TRY(lp_buffer_append(text, "[", 1, work->err));
    for (size_t i = 0; i < LP_ARRAY_COUNT(kept); i++) {
        if (!lp_shortlist_takes(&worst, &kept->items[i]))
            continue;
        LP_TRY(lp_buffer_append(text, ", ", i ? 2 : 0, work->err));
        LP_TRY(lp_json_take_and_print(finding_json(work, &kept->items[i]), text, work->err));
    }
    return lp_buffer_append(text, "]", 1, work->err);
}

static json_t *tally_json(const uint64_t counts[LP_SEVERITY_COUNT]) {
    json_int_t errors = (json_int_t)counts[LP_SEVERITY_ERROR];
    json_int_t warnings = (json_int_t)counts[LP_SEVERITY_WARNING];
    json_int_t notes = (json_int_t)counts[LP_SEVERITY_NOTE];
    return json_pack("{sI sI sI sI}", "error", errors, "warning", warnings, "note", notes, "total",
                     errors + warnings + notes);
}

static uint64_t count_of(const lp_findings *findings, lp_severity severity) {
    uint64_t count = 0;
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        count += findings->counts[kind][severity];
    return count;
}

static lp_status add_counts(const lp_checker *checker, json_t *node, lp_error *err) {
    const lp_findings *findings = &checker->findings;
    uint64_t all[LP_SEVERITY_COUNT];
    for (int severity = 0; severity < LP_SEVERITY_COUNT; severity++)
        all[severity] = count_of(findings, severity);
    json_t *counts = tally_json(all);
    LP_TRY(lp_json_set(node, "counts", counts, err));
    LP_TRY(lp_json_set(counts, "tiny", json_integer((json_int_t)findings->tiny), err));
    json_t *by_kind = json_object();
    LP_TRY(lp_json_set(counts, "by_kind", by_kind, err));
    for (int kind = 0; kind < LP_KIND_COUNT; kind++) {
        if (!lp_check_seeks(checker->plan, kind))
            continue;
        json_t *tally = tally_json(findings->counts[kind]);
        LP_TRY(lp_json_set(by_kind, lp_kind_name(kind), tally, err));
        LP_TRY(lp_json_set(tally, "voxels", json_integer((json_int_t)findings->voxels[kind]), err));
        LP_TRY(lp_json_set(tally, "noun", json_string(lp_kinds[kind]->noun), err));
    }
    return lp_json_set(node, "not_judged", lp_kinds_json(~checker->plan->sought), err);
}

typedef struct {
    char text[256];
} sentence;

/* "island, trap and cup". */
static sentence listed(uint32_t kinds) {
    sentence list = {""};
    for (int kind = 0, used = 0; kind < LP_KIND_COUNT; kind++) {
        if (!(kinds >> kind & 1))
            continue;
        const char *separator = !used ? "" : kinds >> kind == 1 ? " and " : ", ";
        used += lp_text_print(list.text + used, sizeof list.text - (size_t)used, "%s%s", separator,
                              lp_kind_names[kind]);
    }
    return list;
}

static sentence without_scale(const char *lacking, lp_kind_trait need, const char *remedy) {
    sentence reason;
    lp_text_print(reason.text, sizeof reason.text,
                  "The file gives no %s, so %s are not graded, and %s are not looked for. Give %s.",
                  lacking, listed(lp_kinds_with(LP_GRADED_BY_VOLUME)).text,
                  listed(lp_kinds_with(need)).text, remedy);
    return reason;
}

/* Why the check could not judge everything that it was asked to. */
static lp_status add_reasons(const lp_checker *checker, const lp_stack *stack, json_t *reasons,
                             lp_error *err) {
    const lp_check_plan *plan = checker->plan;
    uint32_t by_height = lp_kinds_with(LP_GRADED_BY_VOLUME | LP_NEEDS_HEIGHTS);
    uint32_t by_area = lp_kinds_with(LP_GRADED_BY_VOLUME | LP_NEEDS_PIXEL_SIZE) |
                       (uint32_t)plan->rules.margin.in_mm << LP_KIND_EDGE;
    sentence no_pixel_size = without_scale("pixel size", LP_NEEDS_PIXEL_SIZE, "`pixel-size`");
    sentence no_heights = without_scale("layer height", LP_NEEDS_HEIGHTS, "`layer-height`");
    const struct {
        bool holds;
        const char *text;
    } cases[] = {
        {isnan(plan->pixel_mm2) && plan->rules.only & by_area, no_pixel_size.text},
        {isnan(plan->levels.tick_mm) && plan->rules.only & by_height, no_heights.text},
        {stack->lacks_layers,
         "The file tells of more layers than it prints, so the top may be missing."},
        {!checker->volume,
         "No pixel is solid, so there is nothing to judge, and perhaps nothing to print."},
        {plan->cut, "Some layers that must be judged together are over 256 layers apart."},
        {plan->rules.only == 1U << LP_KIND_HEIGHT && !plan->sought,
         "The file does not give the machine's height. Set machine_height."},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++)
        if (cases[i].holds)
            LP_TRY(lp_json_append(reasons, json_string(cases[i].text), err));
    for (uint32_t i = 0; i < plan->detector_count; i++)
        if (plan->detectors[i].hooks->add_reasons)
            LP_TRY(plan->detectors[i].hooks->add_reasons(plan->detectors[i].state, reasons, err));
    return LP_OK;
}

/* What a clean verdict speaks for. */
static json_t *scope_json(const lp_check_plan *plan) {
    uint32_t left_out = ~plan->sought & ((1U << LP_KIND_COUNT) - 1);
    char text[1024];
    int used = lp_text_print(
        text, sizeof text,
        "Looked for: %s. Not judged: %s%s%swhether the exposure suits the resin; the state of "
        "the film and the plate.",
        plan->sought ? listed(plan->sought).text : "nothing", listed(left_out).text,
        left_out ? "; " : "",
        plan->printer ? "" : "whether the file suits your printer (give `printer`); ");
    for (int kind = 0; kind < LP_KIND_COUNT && used < (int)sizeof text; kind++)
        if (lp_check_seeks(plan, kind) && lp_kinds[kind]->caveat)
            used += lp_text_print(text + used, sizeof text - (size_t)used, " %s",
                                  lp_kinds[kind]->caveat);
    return json_string(text);
}

static lp_status add_verdict(const lp_checker *checker, const lp_stack *stack, json_t *node,
                             lp_error *err) {
    json_t *reasons = json_array();
    lp_status status = reasons ? add_reasons(checker, stack, reasons, err) : lp_fail_memory(err);
    bool complete = json_array_size(reasons) == 0;
    const char *verdict = count_of(&checker->findings, LP_SEVERITY_ERROR)     ? "error"
                          : count_of(&checker->findings, LP_SEVERITY_WARNING) ? "warning"
                          : complete                                          ? "clean"
                                                                              : "incomplete";
    json_t *fields =
        json_pack("{ss ss so sb so ss?}", "verdict", verdict, "headline", lp_verdict_words(verdict),
                  "scope", scope_json(checker->plan), "complete", complete, "reasons", reasons,
                  "mirror", lp_model_mirror_name(&checker->plan->frame));
    return json_object_update_new(node, fields) ? lp_fail_memory(err) : status;
}

static lp_status add_advice(const lp_findings *findings, json_t *node, lp_error *err) {
    json_t *advice = json_object();
    LP_TRY(lp_json_set(node, "advice", advice, err));
    for (int kind = 0; kind < LP_KIND_COUNT; kind++) {
        const uint64_t *counts = findings->counts[kind];
        if (counts[LP_SEVERITY_NOTE] || counts[LP_SEVERITY_WARNING] || counts[LP_SEVERITY_ERROR])
            LP_TRY(
                lp_json_set(advice, lp_kind_name(kind), json_string(lp_kinds[kind]->advice), err));
    }
    return LP_OK;
}

static lp_status add_resin(const lp_checker *checker, json_t *node, lp_error *err) {
    const lp_check_plan *plan = checker->plan;
    double ml = (double)checker->volume * plan->pixel_mm2 * plan->levels.tick_mm / 1000;
    LP_TRY(lp_json_set(node, "resin_ml", lp_json_number(ml, 4), err));
    return lp_json_set(node, "cost", lp_json_number(ml / 1000 * plan->rules.price, 4), err);
}

static lp_status add_areas(const lp_work *work, json_t *node) {
    const lp_checker *checker = work->state;
    json_t *areas = json_pack("{s[] s[] s[]}", "z_mm", "pixels", "area_mm2");
    LP_TRY(lp_json_set(node, "areas", areas, work->err));
    for (uint32_t layer = 0; layer < work->stack->layer_count; layer++) {
        uint32_t pixels = checker->areas.items[checker->plan->levels.of_layer[layer]];
        LP_TRY(lp_json_append(json_object_get(areas, "z_mm"), mm(z_of(work, layer)), work->err));
        LP_TRY(lp_json_append(json_object_get(areas, "pixels"), json_integer(pixels), work->err));
        LP_TRY(lp_json_append(json_object_get(areas, "area_mm2"),
                              mm(pixels * checker->plan->pixel_mm2), work->err));
    }
    return LP_OK;
}

lp_status lp_checker_report(const lp_work *work, json_t *node) {
    const lp_checker *checker = work->state;
    LP_TRY(add_verdict(checker, work->stack, node, work->err));
    LP_TRY(add_counts(checker, node, work->err));
    LP_TRY(add_findings(work, node));
    LP_TRY(add_resin(checker, node, work->err));
    LP_TRY(add_advice(&checker->findings, node, work->err));
    LP_TRY(lp_json_set(node, "settings", lp_check_rules_json(&checker->plan->rules), work->err));
    const lp_check_plan *plan = checker->plan;
    if (plan->rules.areas)
        LP_TRY(add_areas(work, node));
    for (uint32_t i = 0; i < plan->detector_count; i++)
        if (plan->detectors[i].hooks->report)
            LP_TRY(plan->detectors[i].hooks->report(plan->detectors[i].state, work, node));
    return LP_OK;
}
