/* Runs within a run, for a task that cannot know beforehand how many passes it needs. They may
 * start wherever no pass is under way: in a kernel's `finish`, `verify` or `report`. They share the
 * outer run's context, progress, cancellation and timings, and may be nested in turn. */
#pragma once

#include "engine/op.h"

typedef struct lp_nested lp_nested;

/* Adds tasks as an operation's `build` does, with the nested run's input as its one source. */
typedef lp_status lp_nested_build(const lp_build *build, void *user);

/* Counts this many passes of nested runs in the outer run's progress, once this phase begins. */
void lp_nested_expect(const lp_build *build, uint32_t passes);

/* Plans and runs. The tasks' states last until lp_nested_release(), which takes NULL too, and is
 * due even if this fails. */
lp_status lp_nested_run(const lp_work *work, const lp_reader *input, lp_nested_build *build,
                        void *user, lp_nested **out);
void lp_nested_release(lp_nested *nested);

/* For a series of runs with the same tasks, on stacks that differ only in some layers' pixels. */
typedef struct {
    const lp_nested *earlier; /* a finished run of the series, or NULL for the first */
    const bool *changed;      /* for each layer: whether it may differ from that run's */
} lp_rerun;

/* lp_nested_run(), with the same results. If `rerun` is given, it computes only what depends on the
 * changed layers, and takes the rest from a record that the earlier run has kept. */
lp_status lp_nested_rerun(const lp_work *work, const lp_reader *input, lp_nested_build *build,
                          void *user, const lp_rerun *rerun, lp_nested **out);

/* For a call of the library wherever lp_nested_run() may be. Its work does not count in the outer
 * run's progress, but the caller is still told of that, and can cancel. */
lp_run_params lp_nested_uncounted(const lp_work *work);

const void *lp_nested_state(const lp_nested *nested, lp_ref task);

/* What the tasks reported, borrowed. */
json_t *lp_nested_results(const lp_nested *nested);

/* Likewise with no outer run, for a call of the library that needs tasks but no job. Release
 * `*results`, if it is asked for. */
lp_status lp_run_tasks(lp_context *ctx, const lp_reader *input, const lp_run_params *params,
                       lp_nested_build *build, void *user, json_t **results, lp_error *err);

/* For a call that needs no tasks: fails as a run would, if the input's deferred checksum is wrong
 * or the context insists on a missing GPU. */
lp_status lp_run_nothing(lp_context *ctx, const lp_reader *input, lp_error *err);

/* ---- Spreading work that is not a layer's over the threads. The run's steps only share it out. */

typedef struct {
    /* Called for each index below `count`, on any thread, and again if it ran out of memory. It may
     * use the `scratch` of `work`, and append to its `out`. */
    lp_status (*each)(void *user, size_t index, const lp_work *work);
    void *user;
    size_t count;
    lp_buffer *all; /* gets what was appended, in an order that never varies; or NULL */
} lp_spread;

/* An lp_nested_build. The lp_spread must last as long as the run. */
lp_status lp_build_spread(const lp_build *build, void *spread);

/* Runs it within the run of `work`, wherever lp_nested_run() may. */
lp_status lp_spread_run(const lp_work *work, const lp_reader *input, lp_spread spread);
