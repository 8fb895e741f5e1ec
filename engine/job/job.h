/* A job as it was written: a tree of keys, each with the line that it came from. */
#pragma once

#include <jansson.h>

#include "engine/base/buffer.h"

typedef struct lp_own_op lp_own_op;

struct lp_job {
    json_t *tree;
    json_t *lines;   /* by dotted path; a key that was set in code has none */
    char *file;      /* NULL unless it was loaded from one */
    json_t *recipes; /* the paths of those that were added as steps, or NULL */
    lp_own_op *ops;  /* the caller's operations, shared with copies of the job */
};

/* A dotted path into the tree, such as "node.core.radius". */
typedef struct {
    char path[256];
} lp_job_key;

lp_job_key lp_job_key_in(const lp_job_key *parent, const char *child); /* `parent` NULL: the top */
lp_job_key lp_job_key_at(const lp_job_key *parent, size_t index);

/* 0 for a key that was set in code. */
uint32_t lp_job_line(const lp_job *job, const lp_job_key *key);

/* Puts the job's file and the key's line, as far as there are any, before the message. */
void lp_job_place(const lp_job *job, const lp_job_key *key, lp_error *err);

#define lp_job_fail(job, key, err, ...)                                                            \
    (lp_error_set(err, LP_ERR_USAGE, __VA_ARGS__), lp_job_place(job, key, err), LP_ERR_USAGE)

/* Appends the text of a job file. */
lp_status lp_job_read_text(const char *path, lp_buffer *text, lp_error *err);

/* lp_job_add_step() for a recipe that is loaded, and whose variables this changes. Its nodes'
 * names begin with `stem`. */
lp_status lp_job_add_recipe(lp_job *job, lp_job *recipe, const char *stem,
                            const char *const *settings, size_t count, lp_error *err);

/* Sets the `summary` and the `params` of `about`, from a recipe and the `text` that it came from.
 */
lp_status lp_recipe_explain(const lp_job *recipe, const char *text, json_t *about, lp_error *err);

/* Makes `copy` a job of its own, with every ${variable} replaced. Release it even on failure. */
lp_status lp_job_expand(const lp_job *job, lp_job *copy, lp_error *err);
void lp_job_release(lp_job *job);
