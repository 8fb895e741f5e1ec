#include "recipes.h"

#include <string.h>

typedef struct {
    json_t *paths;
    char folder[4096];
} search;

static void add_recipe(void *user, const char *file) {
    search *self = user;
    char name[256], path[sizeof self->folder + sizeof name];
    int length = (int)strlen(file) - (int)strlen(".toml");
    if (length < 1 || *file == '.' || strcmp(file + length, ".toml") != 0)
        return;
    snprintf(name, sizeof name, "%.*s", length, file);
    snprintf(path, sizeof path, "%s/%s", self->folder, file);
    if (!json_object_get(self->paths, name))
        json_object_set_new_nocheck(self->paths, name, json_string_nocheck(path));
}

static void search_in(search *self, const char *base, const char *below) {
    snprintf(self->folder, sizeof self->folder, "%s%s", base, below);
    lp_list_folder(self->folder, add_recipe, self, NULL);
}

json_t *cli_recipe_paths(void) {
    search self = {.paths = json_object()};
    char own[sizeof self.folder / 2];
    if (cli_environment("LAYERPIPE_RECIPES", own, sizeof own))
        search_in(&self, own, "");
    if (cli_settings_folder(own, sizeof own))
        search_in(&self, own, "/layerpipe/recipes");
    if (cli_program_folder(own, sizeof own)) {
        search_in(&self, own, "/" LP_RECIPES_FROM_PROGRAM);
        search_in(&self, own, "/samples"); /* where it was built, or unzipped */
    }
    return self.paths;
}

json_t *cli_describe_recipes(void) {
    json_t *paths = cli_recipe_paths(), *all = json_array(), *path;
    const char *name;
    json_object_foreach(paths, name, path) {
        char *text;
        lp_error err;
        if (lp_recipe_describe(json_string_value(path), &text, &err) == LP_OK)
            json_array_append_new(all, json_loads(text, 0, NULL));
        else
            cli_say("warning: ", err.message);
        lp_free(text);
    }
    json_decref(paths);
    return all;
}
