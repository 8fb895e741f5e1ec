/* The service's child processes, engines and views, which are this same program in another role. */
#pragma once

#include <sys/types.h>

#include "cli/service/common/message.h"

/* `*control` is a socket that is the child's standard input. `extra`, unless it is -1, becomes its
 * descriptor 3. A failure sets errno. */
bool process_start(const char *role, int extra, pid_t *process, int *control);

/* Kills it, and returns its wait status. One that is already dying keeps the status that it had. */
int process_end(pid_t process, int control);

/* In the child: leaves stop signals to the parent, and lets that go first. */
void process_settle(const char *title);

/* In the child: returns the head of the first message, whose body is `params`, or NULL. */
json_t *process_read_setup(lp_context_params *params);
