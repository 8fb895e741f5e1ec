/* `repair`: one task works out the patch, and a second pass paints it on the layers. */
#include "engine/context.h"
#include "engine/plan/keep.h"
#include "engine/plan/lifts.h"
#include "engine/print/plan.h"
#include "engine/run/run.h"
#include "ops/repair/places.h"
#include "ops/repair/raise.h"
#include "ops/repair/report.h"
#include "ops/repair/verify.h"

/* What a repair usually takes: a check, two looks at the findings, and checks of the draft and the
 * file. */
enum { USUAL_PASSES = 5 };

/* In mm. Lower supports merge with their feet, so a second repair could not tell them either. */
static const double least_raise = 1.5;

typedef struct {
    const lp_repair_settings *settings;
    const lp_reader *input;
    const lp_reader *source; /* the node's, which the rounds read many times */
    lp_early_check *early;   /* or NULL */
} arguments;

typedef struct {
    lp_repair_settings settings;
    lp_repair_loop loop;
    json_t *remains; /* the results of checking the first output, or else the draft */
} repairing;

static lp_status start(const lp_work *work) {
    repairing *self = work->state;
    const arguments *args = work->args;
    self->settings = *args->settings;
    self->settings.support |= self->settings.raise > 0;
    self->settings.raised = lp_repair_raised(args->settings, args->input);
    self->loop = (lp_repair_loop){.settings = &self->settings, .source = args->source};
    return LP_OK;
}

static lp_status finish(const lp_work *work) {
    repairing *self = work->state;
    LP_TRY(lp_repair_loop_run(&self->loop, work));
    LP_TRY(lp_verify_raise(&self->loop, work->err));
    lp_draft_forget_check(self->loop.draft);
    return LP_OK;
}

static lp_status edit(const lp_work *work, lp_edit *output) {
    const repairing *self = work->state;
    const bool *dropped = self->loop.draft->dropped;
    for (uint32_t i = 0; i < output->plan->stack.layer_count; i++)
        output->dropped[i] |= dropped[i];
    return lp_close_gaps(&output->plan->stack, dropped, work->err);
}

static lp_status verify(const lp_work *work, const char *temporary, const char *name) {
    repairing *self = work->state;
    if (!self->loop.settings->guard)
        return LP_OK;
    const arguments *args = work->args;
    return lp_verify_output(work, self->loop.draft, args->early, temporary, name, &self->remains);
}

static lp_status report(const lp_work *work, json_t *node) {
    repairing *self = work->state;
    const arguments *args = work->args;
    LP_TRY(lp_early_check_take_results(args->early, node, &self->remains, work->err));
    lp_draft_request request = {self->loop.settings->check.only, .report = &self->remains};
    if (!self->remains)
        LP_TRY(lp_draft_check(self->loop.draft, work, request));
    LP_TRY(lp_repair_report(work, &self->loop, node));
    return json_object_update(node, self->remains) ? lp_fail_memory(work->err) : LP_OK;
}

static void destroy(void *state) {
    repairing *self = state;
    lp_repair_loop_release(&self->loop);
    json_decref(self->remains);
}

static const lp_kernel rounds_kernel = {.name = "plan-repair",
                                        .ordered = true,
                                        .state_size = sizeof(repairing),
                                        .start = start,
                                        .finish = finish,
                                        .edit = edit,
                                        .verify = verify,
                                        .report = report,
                                        .destroy = destroy};

static lp_status paint(const lp_work *work) {
    const repairing *self = work->prior;
    const arguments *args = work->args;
    LP_TRY(lp_draft_paint_task(self->loop.draft, work));
    lp_early_check_note(args->early, work->layer,
                        work->out->size ? lp_layer_in(work->out) : lp_work_layer(work, 0));
    return LP_OK;
}

static const lp_kernel paint_kernel = {.name = "paint-repair", .cpu = paint};

bool lp_repair_checks_while_writing(const lp_runner *run) {
    const lp_plan *plan = &run->plan;
    for (uint32_t id = 1; id < plan->task_count; id++)
        if (plan->tasks[id]->kernel == &paint_kernel)
            return lp_early_check_takes_memory(
                       ((const arguments *)plan->tasks[id]->def.args.data)->early) &&
                   plan->outlets->writer;
    return false;
}

static lp_status validate_holes(const lp_repair_settings *settings, lp_error *err) {
    if (settings->drain && !(settings->vent_diameter > 0))
        return lp_fail(
            err, LP_ERR_USAGE,
            "`drain` needs the width of its holes: give `vent` (the setting 'vent_diameter')");
    return lp_places_validate("vent_at", settings->vent_at, err);
}

static lp_status build_repair(const lp_build *build, lp_ref *result) {
    LP_TRY(validate_holes(build->params, build->err));
    const lp_repair_settings *settings = build->params;
    if (settings->raise > 0 && settings->raise < least_raise)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "`raise` must be %g mm or more, since lower supports could not be cut off",
                       least_raise);
    if (settings->support && lp_build_has_pending_lifts(build))
        return lp_fail(build->err, LP_ERR_USAGE,
                       "its supports would be sized for the input's lifts, and not for those that "
                       "an earlier node sets; put a `range` node between the two");
    LP_TRY(lp_places_validate("support_at", settings->support_at, build->err));
    LP_TRY(lp_places_validate("delete_at", settings->delete_at, build->err));
    LP_TRY(lp_places_validate("finding_at", settings->finding_at, build->err));
    lp_kept kept;
    lp_ref from, rounds;
    LP_TRY(lp_build_keep_for_pass(build, build->from[0], &kept, &from));
    arguments args = {settings, build->input, kept.reader, NULL};
    LP_TRY(lp_early_check_create(build, &args.early));
    lp_task_def def = {&rounds_kernel, LP_NOTHING, {&args, sizeof args}, .after = kept.done};
    LP_TRY(lp_build_task(build, &def, &rounds));
    lp_nested_expect(build, USUAL_PASSES);
    LP_TRY(lp_build_edit(build, rounds));
    def = (lp_task_def){&paint_kernel,    lp_build_peek(build, from)->type,
                        def.args,         &from,
                        .input_count = 1, .after = rounds};
    LP_TRY(lp_build_task(build, &def, result));
    /* The early check reports first, so that `report` finds its results. */
    LP_TRY(lp_build_early_check(build, args.early, *result));
    return lp_build_report(build, rounds);
}

#define OWN(key, member) .name = (key), .offset = offsetof(lp_repair_settings, member)
#define AMOUNT(key, member, value, in, most)                                                       \
    OWN(key, member), .type = LP_PARAM_NUMBER, .initial = (value), .unit = (in), .max = (most)

static const lp_param params[] = {
    {AMOUNT("delete", delete_up_to, "0.01", "mm3", 1e9),
     .help = "Delete floating bodies up to this size; 0 deletes none."},
    {OWN("delete_at", delete_at), .type = LP_PARAM_TEXT, .initial = "",
     .help = "Delete the floating body at each of these places, in `model_mm`, whatever its size."},
    {AMOUNT("delete_reach", delete_reach, "0", "mm", 5),
     .help = "How far from its body such a place may lie. It then means the nearest solid."},
    {AMOUNT("fill", fill_up_to, "1", "mm3", 1e9),
     .help = "Fill traps up to this size; 0 fills none."},
    {AMOUNT("cell_share", cell_share, "3", "%", 100),
     .help = "Many traps that make up this share of their part are designed cells, and are not "
             "filled; 100 fills them."},
    {AMOUNT("bridge", bridge, "0", "mm", 5),
     .help = "Bridge gaps up to this height under islands; 0 bridges none."},
    {OWN("drop_empty", drop_empty), .type = LP_PARAM_BOOL, .initial = "false",
     .help = "Drop the layers with nothing lit, and lower those above them."},
    {AMOUNT("vent_diameter", vent_diameter, "0", "mm", 10),
     .help = "Drill a hole this wide into each trap and cup that is a warning or worse; 0 drills "
             "none."},
    {AMOUNT("vent_length", vent_length, "5", "mm", LP_LONGEST_VENT),
     .help = "The most solid that a hole may pass through."},
    {OWN("vent_severity", vent_severity), .type = LP_PARAM_CHOICE, .choices = lp_severity_names,
     .initial = "warning", .help = "The least severity of a cavity to vent."},
    {AMOUNT("vent_volume", vent_volume, "1", "mm3", 1e9), .help = "The smallest cavity to vent."},
    {AMOUNT("vent_depth", vent_depth, "0.5", "mm", 1e4), .help = "The shallowest cup to vent."},
    {OWN("drain", drain), .type = LP_PARAM_BOOL, .initial = "false",
     .help = "Give each trap that is vented a second hole, to wash it through."},
    {OWN("vent_at", vent_at), .type = LP_PARAM_TEXT, .initial = "",
     .help = "Drill a hole at each of these places, in `model_mm`: \"3,-12.5,8; 0,4,20\"."},
    {AMOUNT("vent_at_diameter", vent_at_diameter, "0", "mm", 10),
     .help = "The width of the holes of `vent_at`; 0 takes `vent_diameter`, or else 2 mm."},
    {OWN("support", support), .type = LP_PARAM_BOOL, .initial = "false",
     .help = "Build supports for islands that are not deleted, and for overloads, sway and "
             "overhangs above a note."},
    {OWN("support_at", support_at), .type = LP_PARAM_TEXT, .initial = "",
     .help = "Build a support at each of these places, in `model_mm`: \"3,-12.5,8; 0,4,20\"."},
    {AMOUNT("raise", raise, "0", "mm", 100),
     .help = "First lift the print by this much, unless it stands on supports that high. It "
             "turns `support` on."},
    {AMOUNT("tip", tip, "0.4", "mm", 3), .min = 0.1,
     .help = "The width of a support's tip. Under flat faces and great loads it is up to half as "
             "much again."},
    {AMOUNT("pillar", pillar, "1", "mm", 5), .min = 0.3,
     .help = "The width of a support's pillar."},
    {AMOUNT("foot", foot, "3", "mm", 20),
     .help = "The width of a pillar's foot, where there is room."},
    {AMOUNT("clearance", clearance, "0.5", "mm", 5), .min = 0.1,
     .help = "How far supports keep from the part and from the screen's edge."},
    {AMOUNT("brace", brace, "12", "mm", 1000), .help = "Pillars taller than this are braced."},
    {OWN("finding_at", finding_at), .type = LP_PARAM_TEXT, .initial = "",
     .help = "Mend only the findings whose `model_mm` is one of these places."},
    {OWN("changes", changes), .type = LP_PARAM_INT, .initial = "10000", .max = 1000000,
     .help = "How many changes of each action to list, largest first. All are counted."},
    {OWN("max_findings", max_findings), .type = LP_PARAM_INT, .initial = "1000000", .min = 1,
     .max = 1000000000,
     .help =
         "Refuse a print with more findings to mend than this. Each takes about 1 kB of memory."},
    {OWN("pictures", pictures), .type = LP_PARAM_BOOL, .initial = "false",
     .help = "Add pictures of the largest changes to the report, as data: URLs."},
    {OWN("guard", guard), .type = LP_PARAM_BOOL, .initial = "true",
     .help = "Read back each output that descends from this node, and refuse it if it has a new "
             "error. Turn it off where the output is a mask, and not a print."},
#include "ops/check/rules.def"
};

const lp_op lp_op_repair = {
    .name = "repair",
    .summary = "Mend what is safe to mend: floating specks and small traps, and more on request.",
    .details =
        "This is `layerpipe repair` as a node. The results hold the `changes`, what was `left` "
        "alone, and the `verdict` and `findings` that remain. The parameter `only` also limits "
        "what is mended. [Repair](repair.md) gives each rule.",
    LP_PARAMS(params, lp_repair_settings),
    .min_from = 1,
    .max_from = 1,
    .reports = true,
    .gives_verdict = true,
    .whole_stack = true,
    .build = build_repair,
    .prelude = lp_repair_prelude,
};
