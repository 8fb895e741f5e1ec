/* Opening an output: the job's edits decide its layers and their settings. */
#include <stdlib.h>
#include <string.h>

#include "engine/print/edit.h"
#include "engine/run/run.h"

static lp_status apply_edits(lp_runner *run, const lp_edit_link *latest, lp_edit *edit,
                             lp_error *err) {
    size_t count = 0;
    for (const lp_edit_link *link = latest; link; link = link->earlier)
        count++;
    lp_task **tasks = lp_plan_alloc(&run->plan, count, sizeof(lp_task *));
    if (!tasks)
        return lp_fail_memory(err);
    size_t at = count;
    for (const lp_edit_link *link = latest; link; link = link->earlier)
        tasks[--at] = link->task;
    for (; at < count; at++) {
        LP_TRY(lp_task_finish(run, tasks[at], err));
        lp_work work = lp_task_work(run, tasks[at], err);
        lp_status status = tasks[at]->def.kernel->edit(&work, edit);
        if (status != LP_OK) {
            lp_task_place(run, tasks[at], -1, err);
            return status;
        }
    }
    return LP_OK;
}

lp_status lp_outlet_open(lp_runner *run, lp_outlet *outlet, lp_error *err) {
    const lp_reader *input = run->plan.input;
    uint32_t count = input->stack.layer_count, kept = 0;
    lp_edit edit = {&outlet->print, lp_plan_alloc(&run->plan, count, sizeof *edit.dropped)};
    outlet->origin = lp_plan_alloc(&run->plan, count, sizeof *outlet->origin);
    outlet->position = lp_plan_alloc(&run->plan, count, sizeof *outlet->position);
    if (!edit.dropped || !outlet->origin || !outlet->position)
        return lp_fail_memory(err);
    LP_TRY(lp_print_plan_read(&input->stack, &outlet->print, err));
    LP_TRY(apply_edits(run, outlet->edits, &edit, err));
    for (uint32_t layer = 0; layer < count; layer++)
        outlet->position[layer] = edit.dropped[layer] ? -1 : (int32_t)kept++;
    if (!kept)
        return lp_fail(err, LP_ERR_REFUSED, "%s: no layer would be left", outlet->path);
    lp_print_drop_layers(&outlet->print, edit.dropped, outlet->origin);
    lp_target target = {.path = outlet->path,
                        .input = input,
                        .plan = &outlet->print,
                        .origin = outlet->origin,
                        .like = outlet->spec->like,
                        .printer = outlet->spec->printer,
                        .resample = outlet->spec->resample,
                        .keep_format = outlet->spec->keep_format,
                        .mirror =
                            outlet->spec->mirror ? lp_mirror_names[outlet->spec->mirror] : NULL};
    return lp_writer_open(run->ctx, &target, &outlet->writer, err);
}
