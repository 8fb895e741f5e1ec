#include "cli/service/exec/runner.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/service/exec/process.h"

enum { MOST_TRIES = 3, THREADS_AN_ENGINE = 4, FEWEST_ENGINES = 2, MOST_ENGINES = 8 };
#define LEAST_ENGINE_MEMORY ((uint64_t)512 << 20)

struct runner {
    runner_pool *pool;
    pthread_t thread;
    lp_context_params setup;
    pid_t engine; /* 0 if there is none */
    int socket;
};

struct runner_pool {
    void (*work)(runner *r, void *user);
    void *user;
    atomic_uint_fast64_t restarts;
    atomic_uint busy; /* engines that have a task */
    uint32_t cores, size, started;
    runner runners[];
};

/* Returns its wait status. */
static int end_engine(runner *r) {
    int status = r->engine ? process_end(r->engine, r->socket) : 0;
    r->engine = 0;
    return status;
}

static bool start_engine(runner *r, problem *why) {
    if (!process_start("engine", -1, &r->engine, &r->socket))
        return fail_system(why, "cannot start an engine");
    /* If this fails, so does the first task, which is then tried again. */
    message_send(r->socket, &(message){.body = (char *)&r->setup, .size = sizeof r->setup}, NULL);
    return true;
}

typedef struct {
    const wait_check *wanted;
    double deadline;
    bool unwanted, late;
} engine_wait;

static bool keep_waiting(void *user) {
    engine_wait *state = user;
    state->unwanted = stopping() || !state->wanted->should_wait(state->wanted->user);
    state->late = steady_seconds() > state->deadline;
    return !state->unwanted && !state->late;
}

/* A failure to start is no fault of the file, so the task waits. */
static bool have_engine(runner *r, const wait_check *wanted) {
    problem why;
    while (!r->engine && !start_engine(r, &why)) {
        log_line("%s", why.message);
        if (!sleep_unless_stopped(1) || !wanted->should_wait(wanted->user))
            return false;
    }
    return true;
}

static message crash_result(const char *name, int status) {
    if (WIFSIGNALED(status))
        return failed_result("crash", "%s: the engine crashed on this file (signal %d, %s)", name,
                             WTERMSIG(status), strsignal(WTERMSIG(status)));
    return failed_result("crash", "%s: the engine ended with status %d on this file", name,
                         WEXITSTATUS(status));
}

static bool run_task(runner *r, const message *task, const wait_check *wanted, message *result) {
    const char *name = cli_text(task->head, "name");
    double timeout = json_number_value(json_object_get(task->head, "timeout"));
    for (int tries = 1; have_engine(r, wanted); tries++) {
        engine_wait state = {.wanted = wanted, .deadline = steady_seconds() + timeout};
        wait_check waiting = {keep_waiting, &state};
        message receipt = {0};
        bool begun = message_send(r->socket, task, &waiting) &&
                     message_receive(r->socket, &receipt, &waiting);
        message_clear(&receipt);
        bool answered = begun && message_receive(r->socket, result, &waiting);
        /* After a GPU fault, only a new process can use the GPU again. */
        if (answered && !text_is(result->head, "cause", "device"))
            return true;
        int status = end_engine(r);
        r->pool->restarts++;
        if (answered || state.unwanted || stopping())
            return answered;
        /* The file is not to blame for an engine that died idle, nor at once for a SIGKILL: that
         * comes from outside, as when another job has used up the machine's memory. */
        bool blameless = !begun || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        if (!state.late && blameless && tries < MOST_TRIES)
            continue;
        *result = state.late
                      ? failed_result("timeout", "%s: not finished after %g s (--job-timeout)",
                                      name, timeout)
                      : crash_result(name, status);
        log_line("%s", cli_text(result->head, "error"));
        return true;
    }
    return false;
}

/* A lone file has every core, as on the command line. Beside others it has its share, since fewer
 * threads lose less to each other, and half as much again, to fill the gaps that the others leave.
 */
static uint32_t threads_among(uint32_t busy, uint32_t cores) {
    return busy == 1 ? cores : (3 * cores + 2 * busy - 1) / (2 * busy);
}

bool runner_run(runner *r, const message *task, const wait_check *wanted, message *result) {
    uint32_t share = threads_among(++r->pool->busy, r->pool->cores);
    json_object_set_new(task->head, "threads",
                        json_integer(r->setup.threads ? r->setup.threads : share));
    bool ran = run_task(r, task, wanted, result);
    r->pool->busy--;
    return ran;
}

static uint32_t usual_engines(uint32_t threads, uint64_t memory) {
    uint32_t engines = threads / THREADS_AN_ENGINE;
    engines = engines < FEWEST_ENGINES ? FEWEST_ENGINES : engines;
    engines = engines > MOST_ENGINES ? MOST_ENGINES : engines;
    while (engines > 1 && memory / engines < LEAST_ENGINE_MEMORY)
        engines--;
    return engines;
}

runner_pool *runner_pool_create(const cli_call *call, uint32_t engines, problem *why) {
    uint32_t threads = call->context_params.threads, cores = lp_context_threads(call->ctx);
    uint64_t memory = lp_context_memory(call->ctx);
    if (threads && engines > threads) {
        fail(why, PROBLEM_INVALID, "%u engines need more than --threads %u", engines, threads);
        return NULL;
    }
    if (call->context_params.backend == LP_BACKEND_CUDA && !probe_gpu(call->ctx, why))
        return NULL;
    if (!engines)
        engines = threads == 1 ? 1 : usual_engines(cores, memory);
    runner_pool *pool = calloc(1, sizeof *pool + engines * sizeof *pool->runners);
    if (!pool) {
        fail_memory(why);
        return NULL;
    }
    pool->cores = cores;
    pool->size = engines;
    for (uint32_t i = 0; i < engines; i++) {
        lp_context_params setup = call->context_params;
        setup.threads = threads / engines + (i < threads % engines);
        setup.memory = memory >= engines ? memory / engines : 1;
        pool->runners[i] = (runner){.pool = pool, .setup = setup};
    }
    return pool;
}

uint32_t runner_pool_size(const runner_pool *pool) {
    return pool->size;
}

uint64_t runner_pool_restarts(const runner_pool *pool) {
    return pool->restarts;
}

/* An engine dies with the thread that started it, so each thread starts its own. */
static void *run_thread(void *user) {
    runner *r = user;
    problem why;
    if (!start_engine(r, &why))
        log_line("%s", why.message);
    r->pool->work(r, r->pool->user);
    end_engine(r);
    return NULL;
}

bool runner_pool_start(runner_pool *pool, void (*work)(runner *r, void *user), void *user,
                       problem *why) {
    pool->work = work;
    pool->user = user;
    for (; pool->started < pool->size; pool->started++)
        if (!start_thread(&pool->runners[pool->started].thread, run_thread,
                          &pool->runners[pool->started], why))
            return false;
    return true;
}

void runner_pool_destroy(runner_pool *pool) {
    for (uint32_t i = 0; pool && i < pool->started; i++)
        pthread_join(pool->runners[i].thread, NULL);
    free(pool);
}
