#include "cli/service/exec/attachments.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/service/exec/offered_recipes.h"
#include "cli/service/exec/settings.h"

static bool offers_like(const offered_files *offered, const json_t *settings, problem *why) {
    const char *name = cli_text(settings, "like");
    return !*name || (offered->like && strcmp(name, offered->like_name) == 0) ||
           fail(why, PROBLEM_INVALID,
                "this server offers no `like` file '%s'; it has only the one that it was started "
                "with",
                name);
}

bool attachments_validate(const offered_files *offered, json_t *settings, problem *why) {
    return recipe_validate(offered->recipes, settings, why) && offers_like(offered, settings, why);
}

short_path attached_like(const json_t *settings) {
    return path_of("like-file%s", plain_extension(cli_text(settings, "like")));
}

static bool stays_inside(const char *name) {
    return *name && *name != '/' && !strstr(name, "..");
}

static bool pack_file(message *task, const char *path, const char *name, const char *what,
                      problem *why) {
    size_t before = task->size;
    return message_append_file(task, path, what, why) &&
           (json_object_set_new(json_object_get(task->head, "attachments"), name,
                                json_integer((json_int_t)(task->size - before))) == 0 ||
            fail(why, PROBLEM_INVALID, "the name of %s is not UTF-8", what));
}

/* Packs `name` if it is a file in the folder of `recipe`, or below. */
static bool pack_if_file(message *task, const char *recipe, const char *name, problem *why) {
    char path[PATH_MAX];
    struct stat about;
    snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(recipe, '/') - recipe), recipe, name);
    return !stays_inside(name) || stat(path, &about) != 0 || !S_ISREG(about.st_mode) ||
           json_object_get(json_object_get(task->head, "attachments"), name) ||
           pack_file(task, path, name, "a file of the recipe", why);
}

/* Whatever stands between two quotes of the recipe's text may be a file's name. */
static bool pack_recipe(message *task, const char *name, const char *recipe, problem *why) {
    char file[MOST_SETTING_BYTES + sizeof ".toml"];
    snprintf(file, sizeof file, "%s.toml", name);
    size_t start = task->size;
    if (!pack_file(task, recipe, file, "a file of the recipe", why))
        return false;
    char *text = strdup(task->body + start), *place = NULL;
    bool ok = text || fail_memory(why);
    for (char *word = ok ? strtok_r(text, "\"'", &place) : NULL; ok && word;
         word = strtok_r(NULL, "\"'", &place))
        ok = pack_if_file(task, recipe, word, why);
    free(text);
    return ok;
}

/* The server may have been started again, with other files, since the settings were checked. */
static bool pack_chosen(const offered_files *offered, const json_t *settings, message *task,
                        problem *why) {
    const char *recipe = cli_text(settings, "recipe"), *path = cli_text(offered->recipes, recipe);
    if (*recipe && !*path)
        return fail_unknown_recipe(recipe, why);
    json_object_set_new(task->head, "attachments", json_object());
    return offers_like(offered, settings, why) &&
           (!*cli_text(settings, "like") ||
            pack_file(task, offered->like, attached_like(settings).text, "the `like` file", why)) &&
           (!*recipe || pack_recipe(task, recipe, path, why));
}

bool attachments_pack(const offered_files *offered, message *task, problem *why) {
    if (!text_is(task->head, "kind", "repair"))
        return true;
    json_t *settings = json_loads(cli_text(task->head, "settings"), 0, NULL);
    bool ok = settings ? pack_chosen(offered, settings, task, why) : fail_memory(why);
    json_decref(settings);
    return ok;
}

lp_status attachments_unpack(const message *task, const char *folder, lp_error *err) {
    const char *name;
    json_t *files = json_object_get(task->head, "attachments"), *length;
    size_t at = 0;
    json_object_foreach(files, name, length) {
        size_t size = (size_t)json_integer_value(length);
        if (!stays_inside(name) || size > task->size - at) {
            *err = (lp_error){LP_ERR_USAGE, "the repair's files did not arrive whole"};
            return err->status;
        }
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (lp_write_file(path, task->body + at, size, err) != LP_OK)
            return err->status;
        at += size;
    }
    return LP_OK;
}
