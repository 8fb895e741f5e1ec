#include "cli/service/exec/settings.h"

#include <stdlib.h>
#include <string.h>

#include "cli/check_options.h"
#include "cli/service/exec/targets.h"

static json_t *repair_params; /* by name; read once, and never changed */

static const json_t *params_of(const json_t *operations, const char *name) {
    for (size_t i = 0; i < json_array_size(operations); i++)
        if (text_is(json_array_get(operations, i), "name", name))
            return json_object_get(json_array_get(operations, i), "params");
    return NULL;
}

static void read_descriptions(void) {
    char *text = NULL;
    json_t *operations = lp_ops_describe(&text, NULL) == LP_OK ? json_loads(text, 0, NULL) : NULL;
    const json_t *repair = params_of(operations, "repair"), *check = params_of(operations, "check");
    repair_params = json_object();
    for (size_t i = 0; i < json_array_size(repair); i++)
        json_object_set(repair_params, cli_text(json_array_get(repair, i), "name"),
                        json_array_get(repair, i));
    for (size_t i = 0; i < json_array_size(check); i++)
        json_object_set_new(
            json_object_get(repair_params, cli_text(json_array_get(check, i), "name")), "check",
            json_true());
    json_decref(operations);
    lp_free(text);
}

static json_t *described(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_descriptions);
    return repair_params;
}

/* lp_repair() always guards its output, so `guard` would be a setting without an effect. */
static bool is_withheld(const json_t *param) {
    return text_is(param, "type", "path") || text_is(param, "name", "guard");
}

json_t *settings_describe(void) {
    json_t *all = json_array(), *param;
    const char *name;
    json_object_foreach(described(), name, param) {
        if (!is_withheld(param))
            json_array_append_new(all, json_deep_copy(param));
    }
    return all;
}

bool is_recipe_variable(const char *name) {
    return strncmp(name, RECIPE_VARIABLE, strlen(RECIPE_VARIABLE)) == 0;
}

static bool goes_with_conversion(const char *name) {
    return strcmp(name, "mirror") == 0 || strcmp(name, "resample") == 0;
}

static bool is_step(const char *name) {
    return is_listed(name, "recipe, target, like") || is_recipe_variable(name) ||
           goes_with_conversion(name);
}

static bool is_for_repair_only(const char *name) {
    const json_t *param = json_object_get(described(), name);
    return param ? !json_object_get(param, "check") : is_step(name);
}

bool settings_add(json_t *settings, const char *name, const char *value, problem *why) {
    bool is_places = cli_lists_places(name);
    const char *before = is_places ? cli_text(settings, name) : "";
    size_t most = is_places ? MOST_PLACES_BYTES : MOST_SETTING_BYTES;
    if (json_object_size(settings) >= MOST_SETTINGS || strlen(name) > MOST_SETTING_BYTES ||
        strlen(before) + strlen(value) > most)
        return fail(why, PROBLEM_INVALID, "at most %d settings, of %zu bytes each", MOST_SETTINGS,
                    most);
    if (strcmp(name, "only") == 0 && json_object_get(settings, name))
        return fail(why, PROBLEM_INVALID, "give `only` once, with commas: island,trap");
    json_t *text = json_sprintf("%s%s%s", before, *before ? ";" : "", value);
    return json_object_set_new(settings, name, text) == 0 ||
           fail(why, PROBLEM_INVALID, "the setting '%s' is not UTF-8", name);
}

bool settings_convert(const json_t *settings) {
    return *cli_text(settings, "target") || *cli_text(settings, "like");
}

static bool overrides(const json_t *settings, const json_t *defaults, const char *name) {
    return json_object_get(settings, name) && !text_is(settings, name, cli_text(defaults, name));
}

/* Variables belong to their recipe, and the `like` file to its target. */
bool settings_inherit(json_t *settings, json_t *defaults, problem *why) {
    bool other_recipe = overrides(settings, defaults, "recipe");
    bool other_target = overrides(settings, defaults, "target");
    bool converts =
        settings_convert(settings) ||
        (!other_target && (*cli_text(defaults, "target") ||
                           (*cli_text(defaults, "like") && !json_object_get(settings, "like"))));
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach(defaults, name, value) {
        bool left_out = json_object_get(settings, name) ||
                        (other_recipe && is_recipe_variable(name)) ||
                        (other_target && strcmp(name, "like") == 0) ||
                        (!converts && goes_with_conversion(name));
        if (!left_out && json_object_set_new(settings, name, json_copy(value)) != 0)
            return fail_memory(why);
    }
    json_object_foreach_safe(settings, next, name, value) {
        if (!json_string_length(value) && is_for_repair_only(name))
            json_object_del(settings, name);
    }
    return true;
}

static bool has_repair_settings(json_t *settings) {
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at))
        if (is_for_repair_only(json_object_iter_key(at)))
            return true;
    return false;
}

bool settings_imply_repair(json_t *settings, problem *why) {
    return json_object_get(settings, "repair") || !has_repair_settings(settings) ||
           settings_add(settings, "repair", "true", why);
}

bool settings_read(json_t *settings, bool for_repair, job_settings *read, problem *why) {
    read->reader = (lp_reader_params){LP_INIT(lp_reader_params), .defer_checksum = true};
    read->check = (lp_check_params){LP_INIT(lp_check_params), .settings = read->pairs};
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *name = json_object_iter_key(at), *value = cli_text(settings, name);
        if (cli_is_reader_option(name)) {
            lp_error err;
            if (lp_reader_params_set(&read->reader, name, value, &err) != LP_OK)
                return fail(why, PROBLEM_INVALID, "%s", err.message);
        } else if (strcmp(name, "repair") == 0 || is_step(name) ||
                   (!for_repair && is_for_repair_only(name))) {
            continue;
        } else if (is_withheld(json_object_get(described(), name))) {
            return fail(why, PROBLEM_INVALID, "the service does not take the setting '%s'", name);
        } else if (read->check.setting_count == MOST_SETTINGS) {
            return fail(why, PROBLEM_INVALID, "at most %d settings", MOST_SETTINGS);
        } else {
            read->pairs[read->check.setting_count++] = (lp_check_setting){name, value};
        }
    }
    return true;
}

/* A check would not know what a misspelt setting of a repair was meant to be. */
static bool is_known(const char *name, problem *why) {
    const char *names[MOST_SETTINGS] = {"repair", "recipe", "target", "like", "mirror", "resample"},
               *known;
    size_t count = 6;
    json_t *param;
    if (json_object_get(described(), name) || cli_is_reader_option(name) || is_step(name) ||
        strcmp(name, "repair") == 0)
        return true;
    json_object_foreach(described(), known, param) {
        if (count < MOST_SETTINGS)
            names[count++] = known;
    }
    known = lp_nearest_word(name, names, count);
    if (!known || json_object_get(json_object_get(described(), known), "check"))
        return true; /* the check's own refusal follows */
    return fail(why, PROBLEM_INVALID, "there is no setting '%s'; did you mean '%s'?", name, known);
}

static bool is_one_of(const json_t *settings, const char *name, const char *choices, problem *why) {
    return !json_object_get(settings, name) || is_listed(cli_text(settings, name), choices) ||
           fail(why, PROBLEM_INVALID, "%s takes one of: %s", name, choices);
}

static bool validate_conversion(const json_t *settings, problem *why) {
    const char *printer = cli_text(settings, "target");
    if (settings_convert(settings))
        return (!*printer || target_find(printer, &(target){0}, why)) &&
               is_one_of(settings, "mirror", "none, x, y, xy", why) &&
               is_one_of(settings, "resample", "true, false", why);
    return !(json_object_get(settings, "mirror") || json_object_get(settings, "resample")) ||
           fail(why, PROBLEM_INVALID, "`mirror` and `resample` need a `target` or a `like` file");
}

static bool validate_params(json_t *settings, bool for_repair, problem *why) {
    job_settings read;
    lp_error err;
    if (!settings_read(settings, for_repair, &read, why))
        return false;
    lp_repair_params repair = {LP_INIT(lp_repair_params), .settings = read.pairs,
                               .setting_count = read.check.setting_count};
    lp_status status =
        for_repair ? lp_repair_validate(&repair, &err) : lp_check_validate(&read.check, &err);
    return status == LP_OK || fail(why, status == LP_ERR_USAGE ? PROBLEM_INVALID : PROBLEM_INTERNAL,
                                   "%s", err.message);
}

bool settings_validate(json_t *settings, problem *why) {
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at))
        if (!is_known(json_object_iter_key(at), why))
            return false;
    return is_one_of(settings, "repair", "true, false", why) &&
           validate_conversion(settings, why) && validate_params(settings, false, why) &&
           (!has_repair_settings(settings) || validate_params(settings, true, why));
}

static bool add_assignment(json_t *settings, const char *text, problem *why) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return fail(why, PROBLEM_INVALID, "--set takes NAME=VALUE, not '%s'", text);
    char *name = strndup(text, (size_t)(equals - text));
    bool ok = name ? settings_add(settings, name, equals + 1, why) : fail_memory(why);
    free(name);
    return ok;
}

bool settings_of_call(json_t *settings, const cli_call *call, problem *why) {
    bool ok = true;
    for (int i = 0; ok && i < call->setting_count; i++) {
        const char *name = call->settings[i].name, *value = call->settings[i].value;
        if (strcmp(name, "set") == 0)
            ok = add_assignment(settings, value, why);
        else if (strcmp(name, "vent") == 0) /* as `layerpipe repair` has it */
            ok = settings_add(settings, "vent_diameter", value, why);
        else if (is_listed(name,
                           "only, printer, repair, support, recipe, target, mirror, resample") ||
                 cli_is_reader_option(name))
            ok = settings_add(settings, name, value, why);
    }
    return ok && settings_validate(settings, why);
}
