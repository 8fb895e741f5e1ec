/* Runs tasks in engine processes, so that a file that crashes or hangs one fails its own job only.
 * An engine lives on from task to task with its context warm, and is replaced when it dies. */
#pragma once

#include "cli/service/common/message.h"

typedef struct runner runner;

/* Runs `task` and fills in `result`, which tells of a crash or a timeout too. Returns false, with
 * no result, if a stop is asked for or `wanted` runs out. */
bool runner_run(runner *r, const message *task, const wait_check *wanted, message *result);

/* A pool is some runners, each on a thread of its own. */
typedef struct runner_pool runner_pool;

/* Shares the threads and memory of `call` among `engines` engines; 0 lets it choose how many. */
runner_pool *runner_pool_create(const cli_call *call, uint32_t engines, problem *why);
uint32_t runner_pool_size(const runner_pool *pool);

/* How often an engine has had to be replaced. */
uint64_t runner_pool_restarts(const runner_pool *pool);

/* Calls `work` once on each thread. It must return when a stop is asked for. */
bool runner_pool_start(runner_pool *pool, void (*work)(runner *r, void *user), void *user,
                       problem *why);

/* Waits for the threads, and ends the engines. NULL is allowed. */
void runner_pool_destroy(runner_pool *pool);

/* Whether `ctx` can run a job on the GPU. Call it while the process has one thread. */
bool probe_gpu(lp_context *ctx, problem *why);

/* The engine's side: reads its lp_context_params from standard input, and then tasks, until that
 * closes. It answers each task twice: with an empty receipt, and with the result. */
int engine_main(void);
