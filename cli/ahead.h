/* Batches that only read their files. The work on one file may begin before that on the last has
 * ended, and the user sees what one file after another would give. */
#pragma once

#include "cli.h"

typedef struct {
    /* Any thread, beside another call. It fills `result`, gives its progress to `on_progress` with
     * `progress_user`, and neither prints nor writes. It may be called again for the same path. */
    lp_status (*work)(const void *user, const char *path, lp_progress_callback *on_progress,
                      void *progress_user, void *result);
    void (*show)(void *user, const char *path, void *result); /* in the order of the inputs */
    void (*release)(void *result);                            /* after each `work` */
    void *user;
    void *results[2]; /* room for those under way */
} cli_file_work;

/* Goes through `inputs` until the last, or until Ctrl-C: one at a time, unless it `works_ahead`. */
void cli_work_through(const json_t *inputs, const cli_file_work *work, bool works_ahead);

/* Whether two checks at a time are quicker than one, and keep within the call's limits. */
bool cli_working_ahead_pays(const cli_call *call);
