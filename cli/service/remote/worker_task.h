/* A worker's side of broker.h: one task, from its entry to its acknowledgement. */
#pragma once

#include <limits.h>

#include "cli/http/address.h"
#include "cli/service/common/common.h"
#include "cli/service/exec/runner.h"
#include "cli/service/remote/broker.h"

typedef struct {
    broker broker;
    char name[HOST_NAME_MAX + 16];
    address server;            /* --server; the name is empty without it */
    atomic_bool server_failed; /* at the last try, which has been logged */
} worker;

/* Works in the working directory. Returns false if the entry was handed back. */
bool worker_task_run(worker *w, runner *r, natsMsg *entry, problem *why);
