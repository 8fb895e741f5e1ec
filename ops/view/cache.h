/* What a view has worked out, by the request that led to it. A page asks about the same few edits
 * over and over, and from several threads at once: one makes a result, and the others wait for it.
 * Results that nobody holds are dropped, the longest unused first. */
#pragma once

#include "engine/codec.h"

typedef struct lp_result lp_result;

struct lp_result {
    lp_buffer bytes;
    lp_buffer warnings; /* a JSON array, with a NUL; empty if there are none */

    /* Of a job: */
    lp_file file;      /* its output, which has no name */
    char *folder;      /* where that was written */
    lp_reader *reader; /* on `file`, unless it is only to be saved */
    double raised_mm;  /* by all the repairs up to here */
    bool is_whole; /* the job began with the input, so the file is as a job file would make it */
    bool is_base;  /* further steps give the same layers from this file as within one job */

    /* The cache's own: */
    char *key; /* NULL: it is not listed */
    uint32_t holders;
    bool is_ready;
    uint64_t done, total; /* its maker's progress */
    lp_result *next;
};

typedef struct {
    lp_mutex lock;
    lp_cond changed;
    lp_result *first; /* the latest that was used */
    uint64_t most_bytes;
} lp_results;

/* Fills `result`, which starts zeroed. `run` holds the progress callback. */
typedef lp_status lp_result_maker(const void *user, const lp_run_params *run, lp_result *result,
                                  lp_error *err);

/* Gives the result of this `key`, and makes it if need be. With no key, it is always made and never
 * kept. Give `*out` back with lp_results_release(). */
lp_status lp_results_get(lp_results *cache, const char *key, lp_result_maker *make,
                         const void *user, const lp_run_params *run, lp_result **out,
                         lp_error *err);

/* Likewise, if it is ready; or NULL. */
lp_result *lp_results_find(lp_results *cache, const char *key);

void lp_results_release(lp_results *cache, lp_result *result); /* which may be NULL */
void lp_results_clear(lp_results *cache);
