/* The server's own engines take tasks from its queue. */
#pragma once

#include "cli/service/exec/attachments.h"
#include "cli/service/exec/runner.h"
#include "cli/service/store/store.h"

typedef struct {
    store *store;
    const offered_files *offered;
    bool pages_only; /* workers do the rest */
} local_queue;

/* For runner_pool_start(), with a local_queue. */
void local_work(runner *r, void *queue);
