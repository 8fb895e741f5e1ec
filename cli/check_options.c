#include "check_options.h"

#include <stdlib.h>
#include <string.h>

static int add_setting(const cli_call *call, const cli_setting *named, const cli_setting *given,
                       cli_settings *settings, char **names) {
    if (strcmp(given->name, "only") == 0 && given->value != cli_value(call, "only"))
        return cli_usage_error("give --only once, with commas: --only %s,%s", given->value,
                               cli_value(call, "only"));
    for (; named->name; named++)
        if (strcmp(named->name, given->name) == 0)
            settings->list[settings->count++] = (lp_check_setting){named->value, given->value};
    if (strcmp(given->name, "set") != 0)
        return EXIT_DONE;
    size_t length = strcspn(given->value, "=");
    if (!given->value[length])
        return cli_usage_error("--set takes NAME=VALUE, not '%s'", given->value);
    settings->list[settings->count++] =
        (lp_check_setting){memcpy(*names, given->value, length), given->value + length + 1};
    *names += length + 1;
    return EXIT_DONE;
}

bool cli_lists_places(const char *name) {
    size_t length = strlen(name);
    return length > 3 && strcmp(name + length - 3, "_at") == 0;
}

/* A later setting replaces an earlier one, so the last of each list gets all its places. */
static void join_places(cli_settings *settings, char *room) {
    for (size_t last = 0; last < settings->count; last++) {
        lp_check_setting *list = settings->list;
        bool is_last = cli_lists_places(list[last].name);
        for (size_t i = last + 1; is_last && i < settings->count; i++)
            is_last = strcmp(list[i].name, list[last].name) != 0;
        const char *joined = room;
        for (size_t i = 0; is_last && i <= last; i++)
            if (strcmp(list[i].name, list[last].name) == 0) {
                size_t length = strlen(list[i].value);
                memcpy(room, list[i].value, length);
                room += length;
                *room++ = i < last ? ';' : '\0';
            }
        if (is_last)
            list[last].value = joined;
    }
}

int cli_gather_settings(const cli_call *call, const cli_setting *named, cli_settings *settings) {
    size_t room = 1;
    for (int i = 0; i < call->setting_count; i++)
        room += strlen(call->settings[i].value) + 1;
    *settings = (cli_settings){calloc((size_t)call->setting_count + 1, sizeof *settings->list), 0,
                               calloc(room, 1)};
    if (!settings->list || !settings->names)
        return cli_out_of_memory();
    char *names = settings->names;
    int status = EXIT_DONE;
    for (int i = 0; status == EXIT_DONE && i < call->setting_count; i++)
        status = add_setting(call, named, &call->settings[i], settings, &names);
    join_places(settings, names);
    return status;
}

void cli_release_settings(cli_settings *settings) {
    free(settings->list);
    free(settings->names);
}

int cli_page_path(const cli_call *call, const char *input, char **path) {
    const char *pattern = cli_value(call, "html");
    *path = NULL;
    if (!pattern)
        return EXIT_DONE;
    if (!*pattern || *pattern == '-') /* "-", or an option that was taken for the path */
        return cli_usage_error("--html takes the path of a file, such as report.html, not '%s'",
                               pattern);
    *path = lp_path_for(pattern, input);
    return *path ? EXIT_DONE : cli_out_of_memory();
}

static int guard_path(lp_path_guard *guard, lp_path_use use, const char *path) {
    lp_error err;
    return lp_path_guard_add(guard, use, path, &err) == LP_OK ? EXIT_DONE : cli_error(&err);
}

static int guard_file(const cli_call *call, lp_path_guard *guard, const char *input,
                      const char *pattern) {
    char *page = NULL, *output = pattern ? lp_path_for(pattern, input) : NULL;
    int status = guard_path(guard, LP_USE_INPUT, input);
    if (status == EXIT_DONE && pattern)
        status = output ? guard_path(guard, LP_USE_OUTPUT, output) : cli_out_of_memory();
    if (status == EXIT_DONE)
        status = cli_page_path(call, input, &page);
    if (page)
        status = guard_path(guard, LP_USE_REPORT, page);
    lp_free(output);
    lp_free(page);
    return status;
}

int cli_guard_files(const cli_call *call, const json_t *inputs, const json_t *outputs) {
    lp_path_guard *guard;
    lp_error err;
    if (lp_path_guard_create(cli_value(call, "in-place"), &guard, &err) != LP_OK)
        return cli_error(&err);
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < json_array_size(inputs); i++)
        status = guard_file(call, guard, json_string_value(json_array_get(inputs, i)),
                            json_string_value(json_array_get(outputs, i)));
    lp_path_guard_destroy(guard);
    return status;
}

int cli_write_page(const char *path, char *html) {
    lp_error err;
    bool failed = html && lp_write_file(path, html, strlen(html), &err) != LP_OK;
    lp_free(html);
    return failed ? cli_error(&err) : EXIT_DONE;
}
