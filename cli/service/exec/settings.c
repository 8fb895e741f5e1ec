#include "cli/service/exec/settings.h"

#include <stdlib.h>
#include <string.h>

bool settings_add(json_t *settings, const char *name, const char *value, problem *why) {
    if (json_object_size(settings) >= MOST_SETTINGS || strlen(name) > MOST_SETTING_BYTES ||
        strlen(value) > MOST_SETTING_BYTES)
        return fail(why, PROBLEM_INVALID, "at most %d settings, of %d bytes each", MOST_SETTINGS,
                    MOST_SETTING_BYTES);
    if (strcmp(name, "only") == 0 && json_object_get(settings, name))
        return fail(why, PROBLEM_INVALID, "give `only` once, with commas: island,trap");
    return json_object_set_new(settings, name, json_string(value)) == 0 ||
           fail(why, PROBLEM_INVALID, "the setting '%s' is not UTF-8", name);
}

bool settings_read(json_t *settings, job_settings *read, problem *why) {
    read->reader = (lp_reader_params){LP_INIT(lp_reader_params), .defer_checksum = true};
    read->check = (lp_check_params){LP_INIT(lp_check_params), .settings = read->pairs};
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *name = json_object_iter_key(at), *value = cli_text(settings, name);
        if (cli_is_reader_option(name)) {
            lp_error err;
            if (lp_reader_params_set(&read->reader, name, value, &err) != LP_OK)
                return fail(why, PROBLEM_INVALID, "%s", err.message);
        } else if (read->check.setting_count == MOST_SETTINGS) {
            return fail(why, PROBLEM_INVALID, "at most %d settings", MOST_SETTINGS);
        } else {
            read->pairs[read->check.setting_count++] = (lp_check_setting){name, value};
        }
    }
    return true;
}

bool settings_validate(json_t *settings, problem *why) {
    job_settings read;
    lp_error err;
    if (!settings_read(settings, &read, why))
        return false;
    return lp_check_validate(&read.check, &err) == LP_OK ||
           fail(why, err.status == LP_ERR_USAGE ? PROBLEM_INVALID : PROBLEM_INTERNAL, "%s",
                err.message);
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
        else if (strcmp(name, "only") == 0 || strcmp(name, "printer") == 0 ||
                 cli_is_reader_option(name))
            ok = settings_add(settings, name, value, why);
    }
    return ok && settings_validate(settings, why);
}
