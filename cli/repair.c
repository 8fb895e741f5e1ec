/* layerpipe repair */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "changes.h"
#include "check_options.h"
#include "findings.h"
#include "result.h"

/* A file that is sent to a folder keeps its name. */
static char *output_for(const char *given, const char *input) {
    bool has_slash = *given && !*lp_path_name(given);
    if (lp_is_folder(input) || !(has_slash || lp_is_folder(given)))
        return strdup(given);
    char *path;
    int length = asprintf(&path, "%s%s%s", given, has_slash ? "" : "/", lp_path_name(input));
    return length < 0 ? NULL : path;
}

/* Appends the path or pattern of each input's result, or null if it has none. */
static int list_outputs(const cli_call *call, const json_t *inputs, json_t *outputs) {
    const char *given = cli_value(call, "output");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const char *input = json_string_value(json_array_get(inputs, i));
        json_t *output = json_null();
        if (given || cli_value(call, "in-place")) {
            char *path = output_for(given ? given : input, input);
            output = path ? json_string_nocheck(path) : NULL;
            free(path);
        }
        if (json_array_append_new(outputs, output) != 0)
            return cli_out_of_memory();
    }
    return EXIT_DONE;
}

static void print_results(const json_t *results, bool all) {
    cli_print_text(stdout, cli_text(results, "input"));
    cli_print_change_count(results);
    cli_print_changes(results, "  ", all);
    if (json_is_true(json_object_get(results, "dry_run"))) {
        puts("\nThis was a dry run: nothing was written.");
        return;
    }
    fputs("\nWrote ", stdout);
    cli_print_text(stdout, cli_text(results, "output"));
    puts(", and read it back to check it.");
}

static void print_summary(const json_t *results) {
    print_results(results, false);
}

static void print_all(const json_t *results) {
    print_results(results, true);
}

static int repair_file(const cli_call *call, lp_repair_params params, const char *input,
                       const char *output, int fail_on) {
    char *page;
    int status = cli_page_path(call, input, &page);
    if (status != EXIT_DONE)
        return status;
    cli_progress progress = {.label = input};
    lp_check_totals totals = {0};
    char *json = NULL, *html = NULL;
    params.on_progress = cli_on_progress;
    params.user = &progress;
    params.totals = &totals;
    params.html = page ? &html : NULL;
    lp_reader *reader;
    lp_error err;
    lp_status outcome = lp_reader_open(call->ctx, input, &call->reader_params, &reader, &err);
    if (outcome == LP_OK)
        outcome = lp_repair(call->ctx, reader, output, &params, &json, &err);
    lp_reader_close(reader);
    status = cli_show_result(call, input, outcome, json, &err,
                             cli_value(call, "all") ? print_all : print_summary);
    status = cli_worse(status, cli_write_page(page, html));
    lp_free(page);
    fflush(stdout);
    return status == EXIT_DONE ? cli_totals_status(&totals, fail_on) : status;
}

/* All the paths are guarded before any work. Then every file is tried, whatever the others did. */
static int repair_files(const cli_call *call, lp_repair_params params, int fail_on) {
    if (!cli_value(call, "output") && !params.in_place && !params.dry_run)
        return cli_usage_error("say where the result goes: -o OUT, --in-place, or --dry-run");
    json_t *inputs, *outputs = json_array();
    int status = cli_list_inputs(call, 0, &inputs), worst = EXIT_DONE;
    if (status == EXIT_DONE)
        status = list_outputs(call, inputs, outputs);
    if (status == EXIT_DONE)
        status = cli_guard_files(call, inputs, params.dry_run ? NULL : outputs);
    for (size_t i = 0; status == EXIT_DONE && i < json_array_size(inputs) && !cli_interrupted();
         i++) {
        if (i && !cli_value(call, "json"))
            putchar('\n');
        worst =
            cli_worse(worst, repair_file(call, params, json_string_value(json_array_get(inputs, i)),
                                         json_string_value(json_array_get(outputs, i)), fail_on));
    }
    json_decref(inputs);
    json_decref(outputs);
    return cli_worse(status, worst);
}

static int repair(const cli_call *call) {
    static const cli_setting named[] = {{"only", "only"},
                                        {"printer", "printer"},
                                        {"delete", "delete"},
                                        {"fill", "fill"},
                                        {"bridge", "bridge"},
                                        {"support", "support"},
                                        {"support-at", "support_at"},
                                        {"raise", "raise"},
                                        {"drop-empty", "drop_empty"},
                                        {"vent", "vent_diameter"},
                                        {"vent-length", "vent_length"},
                                        {"vent-at", "vent_at"},
                                        {"drain", "drain"},
                                        {0}};
    cli_settings given = {0};
    lp_error err;
    int fail_on, status = cli_parse_fail_on(call, &fail_on);
    if (status == EXIT_DONE)
        status = cli_gather_settings(call, named, &given);
    lp_repair_params params = {
        LP_INIT(lp_repair_params), .settings = given.list, .setting_count = given.count,
        .in_place = cli_value(call, "in-place"), .dry_run = cli_value(call, "dry-run")};
    if (!cli_value(call, "json") && !cli_value(call, "all"))
        params.most_listed = CLI_MOST_LISTED;
    if (status == EXIT_DONE && lp_repair_validate(&params, &err) != LP_OK)
        status = cli_error(&err);
    if (status == EXIT_DONE)
        status = repair_files(call, params, fail_on);
    cli_release_settings(&given);
    return status;
}

static const cli_option options[] = {
    {"output", 'o', "PATH", "Write the result here; {name} is the file's stem"},
    {"in-place", 0, NULL, "Replace the file itself"},
    {"dry-run", 0, NULL, "Show what would change and what would remain, and write no result"},
    {"delete", 0, "MM3", "Delete floating pieces up to this size (default 0.01; 0 for none)"},
    {"fill", 0, "MM3", "Fill sealed pockets up to this size (default 1; 0 for none)"},
    {"support", 0, NULL, "Build supports for islands, overloads, sway and overhangs"},
    {"raise", 0, "MM", "First lift a bare model off the plate, and then support it"},
    {"support-at", 0, "X,Y,Z",
     "Build one support at this place, as `check` gives it; may be repeated"},
    {"bridge", 0, "MM", "Bridge gaps up to this height under islands"},
    {"drop-empty", 0, NULL, "Drop empty layers, and lower those above them"},
    {"vent", 0, "MM", "Drill a hole of this diameter into each trap and cup above a note"},
    {"vent-length", 0, "MM", "The most solid that a hole may pass through (default 5)"},
    {"drain", 0, NULL, "With --vent, give each trap a second hole to wash it through"},
    {"vent-at", 0, "X,Y,Z", "Drill one hole at this place, as `check` gives it; may be repeated"},
    {"only", 0, "KINDS", "Mend and report only these, such as island,trap"},
    {"printer", 0, "NAME", "Judge the result against this printer; see `layerpipe printers`"},
    {"set", 0, "NAME=VALUE", "Change any setting; see `layerpipe ops repair`"},
    {"json", 0, NULL, "Print one line of JSON for each file"},
    {"html", 0, "PATH", "Also write a web page with pictures from before and after"},
    {"all", 0, NULL, "List every change and every finding"},
    {"fail-on", 0, "LEVEL", "Exit with 1 if this remains: error (default), warning, note or never"},
    {0}};

const cli_command cli_repair_command = {
    .name = "repair",
    .operands = "FILE|FOLDER...",
    .summary = "Mend what can be mended safely, then check the result.",
    .options = options,
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = repair};
