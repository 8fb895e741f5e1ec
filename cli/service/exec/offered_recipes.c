#include "cli/service/exec/offered_recipes.h"

#include <limits.h>
#include <stdlib.h>

#include "cli/recipes.h"
#include "cli/service/exec/settings.h"

lp_status recipe_add_step(lp_job *job, const char *path, json_t *settings, lp_error *err) {
    char texts[MOST_SETTINGS][2 * MOST_SETTING_BYTES + 2];
    const char *assignments[MOST_SETTINGS], *name;
    size_t count = 0;
    json_t *value;
    json_object_foreach(settings, name, value) {
        if (count == MOST_SETTINGS || !is_recipe_variable(name))
            continue;
        snprintf(texts[count], sizeof texts[count], "%s=%s", name + strlen(RECIPE_VARIABLE),
                 json_string_value(value));
        assignments[count] = texts[count];
        count++;
    }
    return lp_job_add_step(job, path, assignments, count, err);
}

/* Whether the recipe is sound with the variables in `settings`. */
static bool compiles(const char *path, json_t *settings, lp_error *err) {
    lp_job *job;
    bool ok =
        lp_job_create(&job, err) == LP_OK && recipe_add_step(job, path, settings, err) == LP_OK;
    lp_job_destroy(job);
    return ok;
}

/* A recipe does not say how it uses a variable. But a number, a length, a range or a choice refuses
 * a file's name, so a variable that takes one is treated as a path. The `others` are set too: the
 * recipe may need them, and would then refuse any value of this one. */
static bool takes_a_path(const char *path, const char *setting, json_t *others) {
    json_t *trial = others ? json_deep_copy(others) : json_object();
    bool taken = json_object_set_new(trial, setting, json_string("some-file.png")) != 0 ||
                 compiles(path, trial, &(lp_error){0});
    json_decref(trial);
    return taken;
}

/* A job without an output only measures, and would change nothing. */
static bool writes_layers(const char *path) {
    message text = {0};
    bool writes = message_append_file(&text, path, "the recipe", &(problem){0}) &&
                  strstr(text.body, "[output");
    message_clear(&text);
    return writes;
}

json_t *recipes_find(void) {
    json_t *paths = cli_recipe_paths(), *path;
    const char *name;
    void *next;
    json_object_foreach_safe(paths, next, name, path) {
        char absolute[PATH_MAX];
        if (!realpath(json_string_value(path), absolute) || !writes_layers(absolute) ||
            json_string_set_nocheck(path, absolute) != 0)
            json_object_del(paths, name);
    }
    return paths;
}

static json_t *describe(const char *name, const char *path) {
    char *text = NULL;
    json_t *about =
        lp_recipe_describe(path, &text, NULL) == LP_OK ? json_loads(text, 0, NULL) : NULL;
    json_t *params = json_object_get(about, "params");
    lp_free(text);
    json_object_del(about, "path");
    json_object_set_new(about, "name", cli_json_text(name));
    for (size_t i = json_array_size(params); i-- > 0;) {
        const char *variable = cli_text(json_array_get(params, i), "name");
        if (takes_a_path(path, path_of(RECIPE_VARIABLE "%s", variable).text, NULL))
            json_array_remove(params, i);
    }
    return about;
}

json_t *recipes_describe(json_t *offered) {
    json_t *all = json_array(), *path;
    const char *name;
    json_object_foreach(offered, name, path) {
        json_array_append_new(all, describe(name, json_string_value(path)));
    }
    return all;
}

bool fail_unknown_recipe(const char *name, problem *why) {
    return fail(why, PROBLEM_INVALID, "this server offers no recipe '%s'; /v1/options lists them",
                name);
}

bool recipe_validate(const json_t *offered, json_t *settings, problem *why) {
    const char *recipe = cli_text(settings, "recipe"), *path = cli_text(offered, recipe), *name;
    json_t *value;
    if (*recipe && !*path)
        return fail_unknown_recipe(recipe, why);
    json_object_foreach(settings, name, value) {
        if (!is_recipe_variable(name))
            continue;
        if (!*recipe)
            return fail(why, PROBLEM_INVALID, "'%s' needs a `recipe`", name);
        if (takes_a_path(path, name, settings))
            return fail(why, PROBLEM_INVALID,
                        "'%s' can name a file, so only the recipe itself may set it", name);
    }
    lp_error err;
    if (!*recipe || compiles(path, settings, &err))
        return true;
    size_t folder = (size_t)(strrchr(path, '/') + 1 - path); /* which is no client's business */
    return fail(why, PROBLEM_INVALID, "%s",
                err.message + (strncmp(err.message, path, folder) == 0 ? folder : 0));
}
