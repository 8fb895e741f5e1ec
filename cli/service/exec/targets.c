#include "cli/service/exec/targets.h"

#include <ctype.h>

json_t *targets_describe(void) {
    char *text = NULL;
    json_t *all = lp_printers_describe(&text, NULL) == LP_OK ? json_loads(text, 0, NULL) : NULL;
    lp_free(text);
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *row = json_array_get(all, i);
        json_object_set_new(row, "name",
                            json_sprintf("%s %s", cli_text(row, "maker"), cli_text(row, "model")));
    }
    return all;
}

/* Whether the letters and digits of `typed` are those of `name`. */
static bool is_spelt(const char *name, const char *typed) {
    for (;; name++, typed++) {
        while (*name && !isalnum((unsigned char)*name))
            name++;
        while (*typed && !isalnum((unsigned char)*typed))
            typed++;
        if (!*name || tolower((unsigned char)*name) != tolower((unsigned char)*typed))
            return !*name && !*typed;
    }
}

/* 2 if `typed` is the row's name or model, 1 if it is the last words of that, and otherwise 0. */
static int fit_of(const json_t *row, const char *typed) {
    if (is_spelt(cli_text(row, "name"), typed) || is_spelt(cli_text(row, "model"), typed))
        return 2;
    for (const char *rest = cli_text(row, "model"); (rest = strchr(rest, ' '));)
        if (is_spelt(++rest, typed))
            return 1;
    return 0;
}

bool target_find(const char *name, target *found, problem *why) {
    json_t *all = targets_describe();
    int best = 0, fitting = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *row = json_array_get(all, i);
        int fit = fit_of(row, name);
        fitting = fit > best ? 1 : fitting + (fit && fit == best);
        if (fit <= best)
            continue;
        best = fit;
        snprintf(found->name, sizeof found->name, "%s", cli_text(row, "name"));
        snprintf(found->extension, sizeof found->extension, ".%s", cli_text(row, "extension"));
    }
    json_decref(all);
    return fitting == 1 ||
           fail(why, PROBLEM_INVALID, "the target '%s' is %s; `layerpipe printers` lists them",
                name,
                fitting ? "the name of several printers" : "not a printer that this server offers");
}
