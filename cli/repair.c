/* layerpipe repair */
#include <stdlib.h>
#include <string.h>

#include "changes.h"
#include "check_options.h"
#include "findings.h"
#include "result.h"

/* The paths that it writes; NULL for none. */
typedef struct {
    char *output, *page;
} targets;

/* A file that is sent to a folder keeps its name. */
static char *output_for(const char *given, const char *input) {
    bool has_slash = *given && given[strlen(given) - 1] == '/';
    if (cli_is_folder(input) || !(has_slash || cli_is_folder(given)))
        return strdup(given);
    const char *slash = strrchr(input, '/');
    char *path;
    int length = asprintf(&path, "%s%s%s", given, has_slash ? "" : "/", slash ? slash + 1 : input);
    return length < 0 ? NULL : path;
}

static int find_targets(const cli_call *call, targets *to) {
    const char *input = call->operands[0], *output = cli_value(call, "output");
    if (!output && cli_value(call, "in-place"))
        output = input;
    if (!output && !cli_value(call, "dry-run"))
        return cli_usage_error("say where the result goes: -o OUT, --in-place, or --dry-run");
    if (output && !(to->output = output_for(output, input)))
        return cli_out_of_memory();
    char *page;
    int status = cli_page_path(call, input, &page);
    to->page = page;
    json_t *inputs = json_pack("[o]", json_string_nocheck(input));
    json_t *outputs = json_pack(
        "[o]", cli_value(call, "dry-run") ? json_null() : json_string_nocheck(to->output));
    if (status == EXIT_DONE)
        status = inputs && outputs ? cli_guard_files(call, inputs, outputs) : cli_out_of_memory();
    json_decref(inputs);
    json_decref(outputs);
    return status;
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

static int repair_file(const cli_call *call, lp_repair_params params, const targets *to,
                       int fail_on) {
    const char *input = call->operands[0];
    cli_progress progress = {.label = input};
    lp_check_totals totals = {0};
    char *json = NULL, *html = NULL;
    params.on_progress = cli_on_progress;
    params.user = &progress;
    params.totals = &totals;
    params.html = to->page ? &html : NULL;
    lp_reader *reader;
    lp_error err;
    lp_status outcome = lp_reader_open(call->ctx, input, &call->reader_params, &reader, &err);
    if (outcome == LP_OK)
        outcome = lp_repair(call->ctx, reader, to->output, &params, &json, &err);
    lp_reader_close(reader);
    int status = cli_show_result(call, input, outcome, json, &err,
                                 cli_value(call, "all") ? print_all : print_summary);
    status = cli_worse(status, cli_write_page(to->page, html));
    return status == EXIT_DONE ? cli_totals_status(&totals, fail_on) : status;
}

static int repair(const cli_call *call) {
    static const cli_setting named[] = {{"only", "only"},
                                        {"delete", "delete"},
                                        {"fill", "fill"},
                                        {"bridge", "bridge"},
                                        {"drop-empty", "drop_empty"},
                                        {"vent", "vent_diameter"},
                                        {"vent-length", "vent_length"},
                                        {"vent-at", "vent_at"},
                                        {"drain", "drain"},
                                        {0}};
    cli_settings given = {0};
    targets to = {0};
    lp_error err;
    int fail_on, status = cli_parse_fail_on(call, &fail_on);
    if (status == EXIT_DONE)
        status = cli_gather_settings(call, named, &given);
    lp_repair_params params = {
        LP_INIT(lp_repair_params), .settings = given.list, .setting_count = given.count,
        .in_place = cli_value(call, "in-place"), .dry_run = cli_value(call, "dry-run")};
    if (status == EXIT_DONE && lp_repair_validate(&params, &err) != LP_OK)
        status = cli_error(&err);
    if (status == EXIT_DONE)
        status = find_targets(call, &to);
    if (status == EXIT_DONE)
        status = repair_file(call, params, &to, fail_on);
    cli_release_settings(&given);
    free(to.output);
    lp_free(to.page);
    return status;
}

static const cli_option options[] = {
    {"output", 'o', "PATH", "Write the result here; {name} is the file's stem"},
    {"in-place", 0, NULL, "Replace the file itself"},
    {"dry-run", 0, NULL, "Show what would change and what would remain, and write no result"},
    {"delete", 0, "MM3", "Delete floating pieces up to this size (default 0.01; 0 for none)"},
    {"fill", 0, "MM3", "Fill sealed pockets up to this size (default 1; 0 for none)"},
    {"bridge", 0, "MM", "Bridge gaps up to this height under islands"},
    {"drop-empty", 0, NULL, "Drop empty layers, and lower those above them"},
    {"vent", 0, "MM", "Drill a hole of this diameter into each trap and cup above a note"},
    {"vent-length", 0, "MM", "The most solid that a hole may pass through (default 5)"},
    {"drain", 0, NULL, "With --vent, give each trap a second hole to wash it through"},
    {"vent-at", 0, "X,Y,Z", "Drill one hole at this place, as `check` gives it; may be repeated"},
    {"only", 0, "KINDS", "Mend and report only these, such as island,trap"},
    {"set", 0, "NAME=VALUE", "Change any setting; see `layerpipe ops repair`"},
    {"json", 0, NULL, "Print one line of JSON"},
    {"html", 0, "PATH", "Also write a web page with pictures from before and after"},
    {"all", 0, NULL, "List every change and every finding"},
    {"fail-on", 0, "LEVEL", "Exit with 1 if this remains: error (default), warning, note or never"},
    {0}};

const cli_command cli_repair_command = {
    .name = "repair",
    .operands = "FILE",
    .summary = "Mend what can be mended safely, then check the result.",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = repair};
