/* The kind `settings`: the faults of the file's print plan, as findings. */
#include <string.h>

#include "engine/base/text.h"
#include "engine/io/target.h"
#include "engine/print/validate.h"
#include "ops/check/detector.h"
#include "ops/check/lit.h"

typedef struct {
    const lp_levels *levels;
    const lp_printer *printer; /* NULL unless one is named */
    lp_extension extension;
    bool height_is_judged; /* against that printer's, by the kind `height` */
    lp_print_fault faults[LP_MOST_PRINT_FAULTS];
    bool is_empty[]; /* for each layer */
} plan_check;

static lp_status note_layer(const lp_work *work) {
    plan_check *self = *(plan_check *const *)work->args;
    self->is_empty[work->layer] = !*(const bool *)work->in[0].data;
    return LP_OK;
}

static const lp_kernel empty_layers_kernel = {
    .name = "empty-layers", .cpu = note_layer, .ordered = true};

static lp_status build_plan_check(const lp_build *build, const lp_detector_input *input,
                                  void **state) {
    plan_check *self = *state = lp_build_alloc(build, 1, sizeof *self + build->stack->layer_count);
    if (!self)
        return lp_fail_memory(build->err);
    self->levels = input->levels;
    self->printer = input->printer;
    self->extension = lp_extension_of(build->input->file.path);
    self->height_is_judged = self->printer && input->sought >> LP_KIND_HEIGHT & 1 &&
                             input->rules->machine_height <= self->printer->z_mm;
    lp_ref lit, task;
    LP_TRY(lp_build_any_lit(build, input->from, &lit));
    lp_task_def def = {
        &empty_layers_kernel, LP_NOTHING, {&self, sizeof(plan_check *)}, &lit, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &task));
    return lp_build_report(build, task);
}

static lp_finding finding_of(const lp_levels *levels, const lp_print_fault *fault) {
    const lp_level *first = &levels->levels[levels->of_layer[fault->first_layer]];
    const lp_level *last = &levels->levels[levels->of_layer[fault->last_layer]];
    return (lp_finding){.kind = LP_KIND_SETTINGS,
                        .severity = fault->severity,
                        .first_layer = fault->first_layer,
                        .last_layer = fault->last_layer,
                        .show_layer = fault->first_layer,
                        .depth_mm = lp_levels_depth_mm(levels, first, last),
                        .rule = fault->rule,
                        .fault = fault->text};
}

static lp_status collect_faults(void *state, const lp_work *work, lp_findings *findings) {
    plan_check *self = state;
    lp_print_plan plan;
    lp_status status = lp_print_plan_read(work->stack, &plan, work->err);
    lp_print_subject subject = {&plan, self->is_empty, self->printer,
                                .extension = *self->extension.text ? self->extension.text : NULL};
    size_t count = status == LP_OK ? lp_print_validate(&subject, self->faults) : 0;
    lp_print_plan_release(&plan);
    for (size_t i = 0; status == LP_OK && i < count; i++) {
        lp_finding finding = finding_of(self->levels, &self->faults[i]);
        if (!self->height_is_judged || strcmp(finding.rule, "too_tall") != 0)
            status = lp_findings_add(findings, &finding);
    }
    return status;
}

static void describe_fault(const lp_finding *finding, char *text, size_t size) {
    lp_text_print(text, size, "%s", finding->fault);
}

static json_t *fault_members(const lp_finding *finding) {
    return json_pack("{ss}", "rule", finding->rule);
}

static const lp_detector detector = {.build = build_plan_check, .collect = collect_faults};

static const char *edit_command(const lp_finding *fault) {
    (void)fault;
    return "layerpipe edit FILE -o OUT settings NAME=VALUE";
}

const lp_kind_def lp_kind_settings = {
    .noun = "print setting",
    .advice = "The printer will follow these settings as they are. Choose the right printer and "
              "resin profile in the slicer and slice again, or change the values in this file.",
    .command = edit_command,
    .detector = &detector,
    .describe = describe_fault,
    .members = fault_members};
