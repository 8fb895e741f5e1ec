/* layerpipe check */
#include <limits.h>

#include "ahead.h"
#include "check_options.h"
#include "findings.h"

typedef struct {
    const cli_call *call;
    lp_check_params params;
    int fail_on;
    bool brief; /* one line a file */
    int status;
} batch;

typedef struct {
    lp_status status;
    lp_error err;
    lp_check_totals totals;
    char *line, *html;
} outcome;

static void note_status(batch *all, int status) {
    all->status = cli_worse(all->status, status);
}

static void print_failure(const batch *all, const char *path, const lp_error *err) {
    if (cli_interrupted())
        return;
    if (cli_value(all->call, "json")) {
        json_t *line = cli_error_json(path, err);
        cli_print_json(line);
        json_decref(line);
    } else if (all->brief) {
        cli_print_text(stdout, path);
        puts(": COULD NOT BE CHECKED");
    }
}

static void print_resin(const json_t *results) {
    const json_t *ml = json_object_get(results, "resin_ml"),
                 *cost = json_object_get(results, "cost");
    if (!json_is_number(ml))
        return;
    printf("  %.2f ml of resin", json_number_value(ml));
    if (json_is_number(cost))
        printf(", which costs %.2f", json_number_value(cost));
    putchar('\n');
}

static int print_summary(const batch *all, const char *path, const char *line) {
    json_t *results = json_loads(line, 0, NULL);
    if (!results)
        return cli_out_of_memory();
    cli_print_text(stdout, path);
    cli_print_verdict(results);
    if (!all->brief) {
        print_resin(results);
        cli_print_findings(results, "  ", cli_value(all->call, "all"));
    }
    json_decref(results);
    return EXIT_DONE;
}

static void show_results(batch *all, const char *path, const char *line,
                         const lp_check_totals *totals) {
    if (cli_value(all->call, "json"))
        puts(line);
    else
        note_status(all, print_summary(all, path, line));
    note_status(all, cli_totals_status(totals, all->fail_on));
}

static lp_status check_file(const void *user, const char *path, lp_progress_callback *on_progress,
                            void *progress_user, void *result) {
    const batch *all = user;
    const cli_call *call = all->call;
    outcome *out = result;
    *out = (outcome){0};
    lp_check_params params = all->params;
    params.on_progress = on_progress;
    params.user = progress_user;
    params.totals = &out->totals;
    params.html = cli_value(call, "html") ? &out->html : NULL;
    lp_reader *reader;
    out->status = lp_reader_open(call->ctx, path, &call->reader_params, &reader, &out->err);
    if (out->status == LP_OK)
        out->status = lp_check(call->ctx, reader, &params, &out->line, &out->err);
    lp_reader_close(reader);
    return out->status;
}

static void show_file(void *user, const char *path, void *result) {
    batch *all = user;
    outcome *out = result;
    char *page;
    note_status(all, cli_page_path(all->call, path, &page));
    if (out->status == LP_OK) {
        show_results(all, path, out->line, &out->totals);
    } else {
        print_failure(all, path, &out->err);
        note_status(all, cli_error(&out->err));
    }
    fflush(stdout);
    if (page) {
        note_status(all, cli_write_page(page, out->html));
        out->html = NULL; /* that has freed it */
    }
    lp_free(page);
}

static void release_file(void *result) {
    outcome *out = result;
    lp_free(out->line);
    lp_free(out->html);
}

static int check_files(batch *all, cli_settings settings) {
    const cli_call *call = all->call;
    all->params = (lp_check_params){LP_INIT(lp_check_params), .settings = settings.list,
                                    .setting_count = settings.count};
    lp_error err;
    if (lp_check_validate(&all->params, &err) != LP_OK)
        return cli_error(&err);
    if (!cli_value(call, "json") && !cli_value(call, "all") && !cli_value(call, "html")) {
        settings.list[all->params.setting_count++] =
            (lp_check_setting){"notes", "0"}; /* only counted */
        all->params.most_listed = CLI_MOST_LISTED;
    }
    json_t *inputs;
    int status = cli_list_inputs(call, 0, &inputs);
    if (status == EXIT_DONE)
        status = cli_guard_files(call, inputs, NULL);
    size_t count = json_array_size(inputs);
    all->brief = count > 1 && !cli_value(call, "details") && !cli_value(call, "all");
    outcome even, odd;
    cli_file_work work = {check_file, show_file, release_file, all, {&even, &odd}};
    if (status == EXIT_DONE)
        cli_work_through(inputs, &work, cli_working_ahead_pays(call));
    json_decref(inputs);
    return cli_worse(status, all->status);
}

static int check(const cli_call *call) {
    batch all = {.call = call};
    cli_settings settings;
    int status = cli_gather_settings(
        call, (cli_setting[]){{"only", "only"}, {"printer", "printer"}, {"price", "price"}, {0}},
        &settings);
    if (status == EXIT_DONE)
        status = cli_parse_fail_on(call, &all.fail_on);
    if (status == EXIT_DONE)
        status = check_files(&all, settings);
    cli_release_settings(&settings);
    return status;
}

static const cli_option options[] = {
    {"json", 0, NULL, "Print one line of JSON for each file"},
    {"html", 0, "PATH", "Also write a web page with pictures; {name} is the file's stem"},
    {"only", 0, "KINDS", "Look only for these, such as island,trap,cup"},
    {"printer", 0, "NAME", "Judge the file against this printer; see `layerpipe printers`"},
    {"price", 0, "PER_LITRE", "The price of a litre of resin, to give the print's cost"},
    {"fail-on", 0, "LEVEL",
     "Exit with 1 from this severity: error (default), warning, note or never"},
    {"set", 0, "NAME=VALUE", "Change a setting, such as vent=0.8mm; see `layerpipe ops check`"},
    {"details", 0, NULL, "In a batch, show each file's findings and not just its verdict"},
    {"all", 0, NULL, "List every finding, notes too"},
    {0}};

const cli_command cli_check_command = {
    .name = "check",
    .operands = "FILE|FOLDER...",
    .summary = "Find what will spoil the print: islands, resin traps, suction cups and more.",
    .options = options,
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = check};
