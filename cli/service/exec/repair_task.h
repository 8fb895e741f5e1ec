/* In an engine: a repair, with the recipe and the conversion that come before it. The repair is
 * last, so that it mends what those leave, and its findings are of the printer's own file. */
#pragma once

#include "cli/service/common/message.h"
#include "cli/service/exec/settings.h"
#include "cli/service/exec/targets.h"

typedef struct {
    target target;               /* its name is empty without one */
    char new_extension[16];      /* with its dot; empty if the file keeps its format */
    short_path folder;           /* for the following, and for the attachments */
    short_path edited, repaired; /* each has the extension that its format needs */
} repair_paths;

bool repair_plan(const json_t *task, const json_t *settings, repair_paths *paths, problem *why);

/* Writes the task's `output`. `*report` is as lp_repair() gives it, and speaks of `paths`.
 * Release it with free(), even after a failure. */
lp_status repair_run(lp_context *ctx, const message *task, json_t *given, job_settings *settings,
                     const repair_paths *paths, char **report, lp_error *err);

/* Changes the settings of an input into those of the file that is made of it by a conversion. It
 * must suit `printer`, if that has a name, whichever one the input was judged by. They borrow the
 * name. */
void judge_as_converted(job_settings *settings, const target *printer);
