/* A view answers the requests of the viewer's page, which docs/api.md lists. It has no state but a
 * cache: each request brings the steps of all the edits so far.
 *
 *   view.c      opening and closing; watching the input; names and messages that show no path
 *   requests.c  the table of requests, and their answers
 *   steps.c     from steps to a job that names no file; recipes.c has the recipes among them
 *   edits.c     running that job, to look at its result or to save it
 *   facts.c, findings.c, layer.c, surface.c   the answers about one stack */
#pragma once

#include "engine/io/target.h"
#include "engine/job/job.h"
#include "engine/op.h"
#include "ops/view/cache.h"

enum { LP_MOST_STEPS = 200, LP_VIEW_NAME_BYTES = 256 };

struct lp_view {
    lp_context *ctx;
    lp_reader *input;
    char name[LP_VIEW_NAME_BYTES]; /* the input's, as UTF-8 and with no folder */
    char *folder;
    json_t *settings; /* of every check and repair, by name */
    json_t *recipes;  /* the text of each, by name */
    /* Of edited files: the input's own, or "lpz" if that is a folder or cannot be written. */
    lp_extension extension;
    lp_capacity capacity; /* of such a file */
    lp_results cache;
};

/* One request, as the function that answers it sees it. */
typedef struct {
    lp_view *view;
    json_t *request;
    json_t *steps;     /* without their labels */
    lp_reader *stack;  /* the file after those steps */
    lp_result *edited; /* which holds `stack`; NULL if there are no steps */
} lp_asking;

/* ---- view.c ---- */

typedef struct {
    char text[LP_VIEW_NAME_BYTES];
} lp_file_name;

/* The input's stem, `suffix` and `extension`, without what any system or job file would trip on. */
lp_file_name lp_view_file_name(const lp_view *view, const char *suffix, const char *extension);

/* Puts the input's name in place of its path, and takes out `folder`, unless that is NULL. */
void lp_view_hide_paths(const lp_view *view, const char *folder, lp_error *err);

/* Gives `work`, the status of work that read the input, unless the input has been written over
 * since it was opened: the work has then mixed one file's header with another's layers. */
lp_status lp_view_confirm_input(const lp_view *view, lp_status work, lp_error *err);

/* Takes `value`, which may be the NULL of a failed constructor, and makes it the result's bytes. */
lp_status lp_result_take_json(lp_result *result, json_t *value, lp_error *err);

/* ---- steps.c ---- */

/* Refuses members of `object` that are not in `known`, which is like "op set". */
lp_status lp_view_only_members(json_t *object, const char *known, const char *what, lp_error *err);

/* A value of a step or a check as `layerpipe edit` takes it. Appends to `text`, with no NUL. */
lp_status lp_view_value_text(const char *name, const json_t *value, lp_buffer *text, lp_error *err);

/* Gives `set` each of the `others`, which may be NULL, that it lacks. */
lp_status lp_view_add_missing(json_t *set, json_t *others, lp_error *err);

/* The job of the steps from `first` on, whose output has no path yet. Destroy `*job` even if this
 * fails. */
lp_status lp_view_job(const lp_view *view, const json_t *steps, size_t first, lp_job **job,
                      lp_error *err);

bool lp_view_offers(const lp_op *op);

/* ---- recipes.c ---- */

lp_status lp_view_load_recipes(lp_view *view, const lp_view_params *params, lp_error *err);
lp_status lp_view_open_recipe(const lp_view *view, const char *name, lp_job **recipe,
                              lp_error *err);
lp_status lp_view_list_recipes(const lp_view *view, json_t *list, lp_error *err);

/* ---- edits.c ---- */

/* Sets `stack` and `edited`. Give the latter back with lp_results_release(). */
lp_status lp_view_edit(lp_asking *asking, const lp_run_params *run, lp_error *err);

/* The result of the steps, if it is at hand and is the very file that `save` asks for; or NULL. */
lp_result *lp_view_find_saved(const lp_asking *asking);

lp_file_name lp_view_saved_name(const lp_asking *asking, bool is_job);

/* ---- Answers. Each is an lp_result_maker, whose `user` is an lp_asking. ---- */

lp_result_maker lp_view_facts, lp_view_choices, lp_view_check, lp_view_loads, lp_view_layer,
    lp_view_surface, lp_view_try, lp_view_save, lp_view_job_file;
