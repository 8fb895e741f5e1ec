#include "cli/service/exec/targets.h"

static json_t *name_of(const json_t *row) {
    return json_sprintf("%s %s", cli_text(row, "maker"), cli_text(row, "model"));
}

json_t *targets_describe(void) {
    char *text = NULL;
    json_t *all = lp_printers_describe(&text, NULL) == LP_OK ? json_loads(text, 0, NULL) : NULL;
    lp_free(text);
    for (size_t i = 0; i < json_array_size(all); i++)
        json_object_set_new(json_array_get(all, i), "name", name_of(json_array_get(all, i)));
    return all;
}

bool target_find(const char *name, target *found, problem *why) {
    char *text;
    lp_error err;
    if (lp_printer_describe(name, &text, &err) != LP_OK)
        return fail(why, PROBLEM_INVALID, "target: %s", err.message);
    json_t *row = json_loads(text, 0, NULL), *whole = name_of(row);
    lp_free(text);
    bool ok = (row && whole) || fail_memory(why);
    snprintf(found->name, sizeof found->name, "%s", ok ? json_string_value(whole) : "");
    snprintf(found->extension, sizeof found->extension, ".%s", cli_text(row, "extension"));
    json_decref(whole);
    json_decref(row);
    return ok;
}
