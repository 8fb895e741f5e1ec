/* Where a job's edits take effect: in an output, or in the phase that a node begins. */
#include "engine/print/edit.h"
#include "engine/run/run.h"

static lp_status apply_edit(lp_runner *run, lp_task *task, lp_edit *edit, lp_error *err) {
    const lp_kernel *kernel = task->def.kernel;
    if (run->params.dry_run && (kernel->cpu || kernel->finish))
        return LP_OK; /* it needs the layers, which a dry run does not read */
    LP_TRY(lp_task_finish(run, task, err));
    lp_work work = lp_task_work(run, task, err);
    lp_status status = kernel->edit(&work, edit);
    if (status != LP_OK)
        lp_task_place(run, task, -1, err);
    return status;
}

/* Fills `edit->plan` with the print plan of `phase`, and changes it. */
static lp_status apply_edits(lp_runner *run, const lp_phase *phase, const lp_edit_link *latest,
                             lp_edit *edit, lp_error *err) {
    size_t count = 0;
    for (const lp_edit_link *link = latest; link; link = link->earlier)
        count++;
    lp_task **tasks = lp_plan_alloc(&run->plan, count, sizeof(lp_task *));
    edit->dropped = lp_plan_alloc(&run->plan, phase->input->stack.layer_count, sizeof(bool));
    if (!tasks || !edit->dropped)
        return lp_fail_memory(err);
    size_t at = count;
    for (const lp_edit_link *link = latest; link; link = link->earlier)
        tasks[--at] = link->task;
    LP_TRY(lp_phase_print_plan(phase, edit->plan, err));
    for (; at < count; at++)
        LP_TRY(apply_edit(run, tasks[at], edit, err));
    return LP_OK;
}

lp_status lp_runner_plan_phase(lp_runner *run, lp_error *err) {
    const lp_phase *next = run->plan.phase + 1;
    lp_print_plan print = {0};
    lp_edit edit = {.plan = &print};
    lp_status status = apply_edits(run, next->earlier, next->edits, &edit, err);
    if (status == LP_OK)
        status = lp_plan_next_phase(&run->plan, edit, err);
    lp_print_plan_release(&print);
    return status;
}

/* Whether only settings are edited between the input and here. */
static bool is_input_itself(const lp_source *source) {
    while (source->kind == LP_FROM_NODE && !source->offset && source->node->op->edits_settings)
        source = source->node->from;
    return source->kind == LP_FROM_INPUT && !source->offset;
}

lp_status lp_outlet_open(lp_runner *run, lp_outlet *outlet, lp_error *err) {
    const lp_phase *phase = outlet->phase;
    uint32_t count = phase->input->stack.layer_count, kept = 0;
    lp_edit edit = {.plan = &outlet->print};
    outlet->origin = lp_plan_alloc(&run->plan, count, sizeof *outlet->origin);
    outlet->position = lp_plan_alloc(&run->plan, count, sizeof *outlet->position);
    if (!outlet->origin || !outlet->position)
        return lp_fail_memory(err);
    LP_TRY(apply_edits(run, phase, outlet->edits, &edit, err));
    for (uint32_t layer = 0; layer < count; layer++)
        outlet->position[layer] = edit.dropped[layer] ? -1 : (int32_t)kept++;
    if (!kept)
        return lp_fail(err, LP_ERR_REFUSED, "%s: no layer would be left", outlet->path);
    lp_print_drop_layers(&outlet->print, edit.dropped, outlet->origin);
    for (uint32_t i = 0; i < kept; i++)
        outlet->origin[i] = lp_phase_origin(phase, outlet->origin[i]);
    lp_target target = {.path = outlet->path,
                        .input = lp_plan_job_input(&run->plan),
                        .plan = &outlet->print,
                        .origin = outlet->origin,
                        .like = outlet->spec->like,
                        .printer = outlet->spec->printer,
                        .resample = outlet->spec->resample,
                        .same_pixels = is_input_itself(&outlet->spec->from),
                        .keep_format = outlet->spec->keep_format,
                        .mirror =
                            outlet->spec->mirror ? lp_mirror_names[outlet->spec->mirror] : NULL};
    return lp_writer_open(run->ctx, &target, &outlet->writer, err);
}
