/* The options that `check` and `repair` share. Each function returns an exit status. */
#pragma once

#include "cli.h"

typedef struct {
    lp_check_setting *list; /* with room for one more */
    size_t count;
    char *names; /* and the lists of places that were joined */
} cli_settings;

/* Gathers each --set NAME=VALUE, and the options in `named`, each with its setting's name as
 * `value`. Whatever it returns, release them. */
int cli_gather_settings(const cli_call *call, const cli_setting *named, cli_settings *settings);
void cli_release_settings(cli_settings *settings);

/* Where --html puts the page of `input`, to be released with lp_free(). NULL without that option.
 */
int cli_page_path(const cli_call *call, const char *input, char **path);

/* Before any work: refuses a batch in which a page, or one of `outputs`, would replace a file that
 * is needed. `outputs` has a path for each of `inputs`, or is NULL if none is written. */
int cli_guard_files(const cli_call *call, const json_t *inputs, const json_t *outputs);

/* Writes the page, if there is one, and releases it. */
int cli_write_page(const char *path, char *html);

/* Whether a setting is a list of places, which grows when it is given again. */
bool cli_lists_places(const char *name);
