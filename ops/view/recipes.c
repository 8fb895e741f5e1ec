/* The recipes that a step can name. They are read when the view opens, so no request opens one. */
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/context.h"
#include "ops/view/view.h"

extern const char lp_built_in_recipes[]; /* cmake/Recipes.cmake */

/* The first of each name counts. */
static lp_status keep(lp_view *view, lp_bytes name, lp_bytes text, lp_error *err) {
    json_t *raw = json_stringn_nocheck(name.data, name.size);
    json_t *key = raw ? lp_json_text(json_string_value(raw)) : NULL;
    lp_status status = key ? LP_OK : lp_fail_memory(err);
    if (key && !json_object_get(view->recipes, json_string_value(key)))
        status = lp_json_set(view->recipes, json_string_value(key),
                             json_stringn_nocheck(text.data, text.size), err);
    json_decref(raw);
    json_decref(key);
    return status;
}

/* A recipe that cannot be read is no reason not to show the print. */
static lp_status keep_file(lp_view *view, const char *path, lp_error *err) {
    lp_buffer text = {0};
    lp_error why;
    char *name = lp_path_for("{name}", path);
    lp_status status = name ? lp_job_read_text(path, &text, &why) : LP_ERR_MEMORY;
    if (status == LP_OK)
        status = keep(view, (lp_bytes){name, strlen(name)}, lp_buffer_bytes(&text), &why);
    if (status != LP_OK && status != LP_ERR_MEMORY)
        lp_warn(view->ctx, "%s", why.message);
    lp_buffer_release(&text);
    lp_free(name);
    return status == LP_ERR_MEMORY ? lp_fail_memory(err) : LP_OK;
}

lp_status lp_view_load_recipes(lp_view *view, const lp_view_params *params, lp_error *err) {
    if (!(view->recipes = json_object()))
        return lp_fail_memory(err);
    for (size_t i = 0; i < params->recipe_count; i++)
        LP_TRY(keep_file(view, params->recipes[i], err));
    for (const char *name = lp_built_in_recipes, *end; (end = strchr(name, '\f')); name = end + 1) {
        const char *text = name + strcspn(name, "\n") + 1;
        LP_TRY(keep(view, (lp_bytes){name, (size_t)(text - 1 - name)},
                    (lp_bytes){text, (size_t)(end - text)}, err));
    }
    return LP_OK;
}

lp_status lp_view_open_recipe(const lp_view *view, const char *name, lp_job **recipe,
                              lp_error *err) {
    const json_t *text = json_object_get(view->recipes, name);
    *recipe = NULL;
    if (!text)
        return lp_fail(err, LP_ERR_USAGE, "there is no recipe '%s'", name);
    LP_TRY(lp_job_parse(json_string_value(text), json_string_length(text), recipe, err));
    if (((*recipe)->file = strdup(name)))
        return LP_OK;
    lp_job_destroy(*recipe);
    *recipe = NULL;
    return lp_fail_memory(err);
}

/* Fails with LP_ERR_USAGE unless it can be a step as it stands, and then changes the print. */
static lp_status try_recipe(const lp_view *view, const char *name, lp_error *err) {
    json_t *steps = json_pack("[{ss}]", "recipe", name);
    lp_job *job = NULL;
    lp_status status = steps ? lp_view_job(view, steps, 0, &job, err) : lp_fail_memory(err);
    json_t *from = job ? json_object_get(json_object_get(job->tree, "output"), "from") : NULL;
    if (status == LP_OK && strcmp(json_string_value(from), "input") == 0)
        status = LP_ERR_USAGE;
    lp_job_destroy(job);
    json_decref(steps);
    return status;
}

static lp_status describe(const lp_view *view, const char *name, const char *text, json_t *list,
                          lp_error *err) {
    lp_job *recipe;
    json_t *about = json_pack("{ss}", "name", name);
    LP_TRY(lp_json_append(list, about, err));
    LP_TRY(lp_view_open_recipe(view, name, &recipe, err));
    lp_status status = lp_recipe_explain(recipe, text, about, err);
    lp_job_destroy(recipe);
    return status;
}

lp_status lp_view_list_recipes(const lp_view *view, json_t *list, lp_error *err) {
    const char *name;
    json_t *text;
    json_object_foreach(view->recipes, name, text) {
        lp_status status = try_recipe(view, name, err);
        if (status == LP_OK)
            status = describe(view, name, json_string_value(text), list, err);
        if (status != LP_ERR_USAGE)
            LP_TRY(status);
    }
    return LP_OK;
}
