#include "cli/service/exec/offered_recipes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/recipes.h"
#include "cli/service/exec/settings.h"

enum { MOST_PACKED_BYTES = 256 << 20 };

static lp_status add_step(lp_job *job, const char *path, json_t *settings, lp_error *err) {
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
    bool ok = lp_job_create(&job, err) == LP_OK && add_step(job, path, settings, err) == LP_OK;
    lp_job_destroy(job);
    return ok;
}

/* A recipe does not say how it uses a variable. But a number, a length, a range or a choice refuses
 * a file's name, so a variable that takes one is treated as a path. */
static bool takes_a_path(const char *path, const char *setting) {
    json_t *trial = json_pack("{ss}", setting, "some-file.png");
    bool taken = !trial || compiles(path, trial, &(lp_error){0});
    json_decref(trial);
    return taken;
}

/* Appends a regular file to the body, which stays followed by a NUL. */
static bool append_file(message *packed, const char *path, problem *why) {
    struct stat about;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_system(why, "cannot read a file of the recipe");
    size_t size = fstat(fd, &about) == 0 ? (size_t)about.st_size : MOST_PACKED_BYTES;
    char *body = size < MOST_PACKED_BYTES - packed->size
                     ? realloc(packed->body, packed->size + size + 1)
                     : NULL;
    bool ok = body ? read_at(fd, body + packed->size, size, 0) ||
                         fail_system(why, "cannot read a file of the recipe")
                   : fail(why, PROBLEM_INVALID, "the recipe's files are too large");
    close(fd);
    if (body) {
        packed->body = body;
        packed->size += size;
        body[packed->size] = '\0';
    }
    return ok;
}

/* A job without an output only measures, and would change nothing. */
static bool writes_layers(const char *path) {
    message text = {0};
    bool writes =
        append_file(&text, path, &(problem){0}) && text.body && strstr(text.body, "[output");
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
        if (takes_a_path(path, path_of(RECIPE_VARIABLE "%s", variable).text))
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

static bool fail_unknown(const char *name, problem *why) {
    return fail(why, PROBLEM_INVALID, "this server offers no recipe '%s'; /v1/options lists them",
                name);
}

bool recipe_validate(const json_t *offered, json_t *settings, problem *why) {
    const char *recipe = cli_text(settings, "recipe"), *path = cli_text(offered, recipe), *name;
    json_t *value;
    if (*recipe && !*path)
        return fail_unknown(recipe, why);
    json_object_foreach(settings, name, value) {
        if (!is_recipe_variable(name))
            continue;
        if (!*recipe)
            return fail(why, PROBLEM_INVALID, "'%s' needs a `recipe`", name);
        if (takes_a_path(path, name))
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

static bool stays_inside(const char *name) {
    return *name && *name != '/' && !strstr(name, "..");
}

static bool pack_file(message *task, const char *path, const char *name, problem *why) {
    size_t before = task->size;
    return append_file(task, path, why) &&
           (json_object_set_new(json_object_get(task->head, "recipe_files"), name,
                                json_integer((json_int_t)(task->size - before))) == 0 ||
            fail(why, PROBLEM_INVALID, "the name of a file of the recipe is not UTF-8"));
}

/* Packs `name` if it is a file in the folder of `recipe`, or below. */
static bool pack_if_file(message *task, const char *recipe, const char *name, problem *why) {
    char path[PATH_MAX];
    struct stat about;
    snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(recipe, '/') - recipe), recipe, name);
    return !stays_inside(name) || stat(path, &about) != 0 || !S_ISREG(about.st_mode) ||
           json_object_get(json_object_get(task->head, "recipe_files"), name) ||
           pack_file(task, path, name, why);
}

/* Whatever stands between two quotes of the text may be a file's name. */
static bool pack_named_files(message *task, const char *recipe, problem *why) {
    char *text = strdup(task->body), *place = NULL;
    bool ok = text || fail_memory(why);
    for (char *word = ok ? strtok_r(text, "\"'", &place) : NULL; ok && word;
         word = strtok_r(NULL, "\"'", &place))
        ok = pack_if_file(task, recipe, word, why);
    free(text);
    return ok;
}

bool recipe_pack(const json_t *offered, message *task, problem *why) {
    json_t *settings = json_loads(cli_text(task->head, "settings"), 0, NULL);
    const char *name = cli_text(settings, "recipe"), *path = cli_text(offered, name);
    bool ok = true;
    if (*name && text_is(task->head, "kind", "repair")) {
        char file[MOST_SETTING_BYTES + sizeof ".toml"];
        snprintf(file, sizeof file, "%s.toml", name);
        json_object_set_new(task->head, "recipe_files", json_object());
        ok = *path ? pack_file(task, path, file, why) && pack_named_files(task, path, why)
                   : fail_unknown(name, why);
    }
    json_decref(settings);
    return ok;
}

lp_status recipe_unpack(const message *task, json_t *settings, const char *folder, lp_job *job,
                        lp_error *err) {
    char path[PATH_MAX];
    const char *name;
    json_t *files = json_object_get(task->head, "recipe_files"), *length;
    size_t at = 0;
    json_object_foreach(files, name, length) {
        size_t size = (size_t)json_integer_value(length);
        if (!stays_inside(name) || size > task->size - at) {
            *err = (lp_error){LP_ERR_USAGE, "the recipe did not arrive whole"};
            return err->status;
        }
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (lp_write_file(path, task->body + at, size, err) != LP_OK)
            return err->status;
        at += size;
    }
    snprintf(path, sizeof path, "%s/%s.toml", folder, cli_text(settings, "recipe"));
    return add_step(job, path, settings, err);
}
