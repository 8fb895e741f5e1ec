#include "batch.h"

#include <stdlib.h>
#include <string.h>

#include "findings.h"
#include "summary.h"

typedef struct {
    const cli_call *call;
    int first_input; /* among the operands */
    const lp_job *job;
    bool shows_edits;
    json_t *paths;   /* for each input: {input, report} */
    json_t *reports; /* by path, since inputs may share one: {first, last, lines} */
} batch;

static int apply_setting(lp_job *job, const cli_setting *setting) {
    char key[256];
    const char *value = setting->value;
    bool is_path = strcmp(setting->name, "output") == 0 || strcmp(setting->name, "report") == 0;
    if (strcmp(setting->name, "set") == 0) {
        int length = (int)strcspn(value, "=");
        if (!value[length])
            return cli_usage_error("--set takes NAME=VALUE, not '%s'", value);
        snprintf(key, sizeof key, "%s%.*s", memchr(value, '.', (size_t)length) ? "" : "vars.",
                 length, value);
        value += length + 1;
    } else if (is_path) {
        snprintf(key, sizeof key, "%s.path", setting->name);
    } else if (strcmp(setting->name, "fail-on") == 0) {
        snprintf(key, sizeof key, "fail_on");
    } else {
        return EXIT_DONE;
    }
    lp_error err;
    lp_status status = (is_path ? lp_job_set_literal : lp_job_set)(job, key, value, &err);
    return status == LP_OK ? EXIT_DONE : cli_error(&err);
}

int cli_apply_job_options(const cli_call *call, lp_job *job) {
    int status = cli_parse_fail_on(call, &(int){0});
    for (int i = 0; status == EXIT_DONE && i < call->setting_count; i++)
        status = apply_setting(job, &call->settings[i]);
    return status;
}

/* Paths are kept as JSON strings that hold any bytes. `user` is a list for each lp_path_role; one
 * that runs out of memory is dropped. */
static void keep_path(void *user, lp_path_role role, const char *path) {
    json_t **list = (json_t **)user + role;
    if (json_array_append_new(*list, json_string_nocheck(path)) != 0) {
        json_decref(*list);
        *list = NULL;
    }
}

static json_t *path_for(const json_t *pattern, const char *input) {
    char *path = pattern ? lp_path_for(json_string_value(pattern), input) : NULL;
    json_t *text = pattern ? json_string_nocheck(path) : json_null();
    lp_free(path);
    return text;
}

/* Notes that the input which is about to be added writes to the report at `path`. */
static int share_report(batch *all, const char *path) {
    json_int_t index = (json_int_t)json_array_size(all->paths);
    if (!json_object_get(all->reports, path))
        json_object_set_new_nocheck(all->reports, path,
                                    json_pack("{sI s[]}", "first", index, "lines"));
    return json_object_set_new(json_object_get(all->reports, path), "last", json_integer(index));
}

static const char *path_of(const json_t *paths, const char *key) {
    return json_string_value(json_object_get(paths, key));
}

static int add_input(batch *all, const json_t *report, const char *input) {
    json_t *paths = json_pack("{so so}", "input", json_string_nocheck(input), "report",
                              path_for(report, input));
    int failed = path_of(paths, "report") ? share_report(all, path_of(paths, "report")) : 0;
    failed |= json_array_append_new(all->paths, paths);
    return failed ? cli_out_of_memory() : EXIT_DONE;
}

static int list_inputs(batch *all) {
    const cli_call *call = all->call;
    json_t *named[] = {json_array(), json_array(), json_array()};
    lp_error err;
    int status = EXIT_DONE;
    if (lp_job_paths(all->job, keep_path, (void *)named, &err) != LP_OK)
        status = cli_error(&err);
    else if (!named[LP_PATH_INPUT] || !named[LP_PATH_OUTPUT] || !named[LP_PATH_REPORT])
        status = cli_out_of_memory();
    json_t *inputs = NULL,
           *own = call->operand_count > all->first_input ? NULL : named[LP_PATH_INPUT];
    if (status == EXIT_DONE)
        status = cli_list_inputs(call, all->first_input, &inputs);
    for (size_t i = 0; status == EXIT_DONE && i < json_array_size(own); i++)
        status = cli_add_inputs(inputs, json_string_value(json_array_get(own, i)));
    for (size_t i = 0; status == EXIT_DONE && i < json_array_size(inputs); i++)
        status = add_input(all, json_array_get(named[LP_PATH_REPORT], 0),
                           json_string_value(json_array_get(inputs, i)));
    for (size_t i = LP_PATH_INPUT; i <= LP_PATH_REPORT; i++)
        json_decref(named[i]);
    json_decref(inputs);
    return status;
}

/* A report that several inputs share is one file, so it is added once. */
static int guard_batch(const batch *all) {
    lp_path_guard *guard;
    lp_error err;
    lp_status status = lp_path_guard_create(cli_value(all->call, "in-place"), &guard, &err);
    for (size_t i = 0; status == LP_OK && i < json_array_size(all->paths); i++) {
        const json_t *paths = json_array_get(all->paths, i);
        const char *report = path_of(paths, "report");
        status = lp_path_guard_add_job(guard, all->job, path_of(paths, "input"), &err);
        if (status == LP_OK && report && strcmp(report, "-") != 0 &&
            cli_number(json_object_get(all->reports, report), "first") == (long long)i)
            status = lp_path_guard_add(guard, LP_USE_REPORT, report, &err);
    }
    lp_path_guard_destroy(guard);
    return status == LP_OK ? EXIT_DONE : cli_error(&err);
}

static int write_text(const char *path, const char *text, size_t size) {
    lp_error err;
    return lp_write_file(path, text, size, &err) == LP_OK ? EXIT_DONE : cli_error(&err);
}

static int write_lines(const char *path, const json_t *lines) {
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(lines); i++)
        size += json_string_length(json_array_get(lines, i)) + 1;
    char *text = malloc(size + 1), *end = text;
    for (size_t i = 0; text && i < json_array_size(lines); i++)
        end += sprintf(end, "%s\n", json_string_value(json_array_get(lines, i)));
    int status = text ? write_text(path, text, size) : cli_out_of_memory();
    free(text);
    return status;
}

/* Gives input `index`'s line to the report at `path`, which is written once it has them all. An
 * input's own report is replaced only by results: a failure leaves the earlier one. */
static int report_line(batch *all, size_t index, const char *path, char *line, bool failed) {
    if (strcmp(path, "-") == 0) {
        puts(line);
        return EXIT_DONE;
    }
    json_t *report = json_object_get(all->reports, path), *lines = json_object_get(report, "lines");
    if (cli_number(report, "first") == cli_number(report, "last")) {
        size_t length = strlen(line);
        line[length] = '\n'; /* it may be too long to copy for this */
        return failed ? EXIT_DONE : write_text(path, line, length + 1);
    }
    if (json_array_append_new(lines, json_string_nocheck(line)) != 0)
        return cli_out_of_memory();
    return (long long)index == cli_number(report, "last") ? write_lines(path, lines) : EXIT_DONE;
}

static int report_failure(batch *all, size_t index, const char *path, const lp_error *err) {
    json_t *failure = cli_error_json(path_of(json_array_get(all->paths, index), "input"), err);
    char *line = json_dumps(failure, 0);
    int status = line ? report_line(all, index, path, line, true) : cli_out_of_memory();
    free(line);
    json_decref(failure);
    return status;
}

/* The report, which may be long, is only passed on. All that is read here is in the summary. */
static lp_status run_on(const cli_call *call, const lp_job *job, const char *input, char **report,
                        char **summary, lp_error *err) {
    cli_progress progress = {.label = input};
    lp_run_params params = {LP_INIT(lp_run_params),
                            .in_place = cli_value(call, "in-place"),
                            .dry_run = cli_value(call, "dry-run"),
                            .on_progress = cli_on_progress,
                            .user = &progress,
                            .summary = summary,
                            .most_listed = CLI_MOST_LISTED};
    lp_reader *reader;
    lp_status status = lp_reader_open(call->ctx, input, &call->reader_params, &reader, err);
    if (status == LP_OK)
        status = lp_run_job(call->ctx, job, reader, &params, report, err);
    cli_progress_end();
    lp_reader_close(reader);
    return status;
}

static int sum_up(const batch *all, const char *text, const char *report_path) {
    json_t *summary = json_loads(text, 0, NULL);
    if (!summary)
        return cli_out_of_memory();
    if (!report_path || strcmp(report_path, "-") != 0) {
        if (cli_value(all->call, "dry-run"))
            cli_print_plan(summary);
        else
            cli_print_run(summary, !report_path, all->shows_edits);
    }
    int status = json_is_false(json_object_get(summary, "passed")) ? EXIT_FINDINGS : EXIT_DONE;
    json_decref(summary);
    return status;
}

static int run_input(batch *all, size_t index) {
    const json_t *paths = json_array_get(all->paths, index);
    const char *path = path_of(paths, "report");
    bool reported = path && (strcmp(path, "-") == 0 || !cli_value(all->call, "dry-run"));
    char *report = NULL, *summary = NULL;
    lp_error err;
    bool done = run_on(all->call, all->job, path_of(paths, "input"), reported ? &report : NULL,
                       &summary, &err) == LP_OK;
    int status = done ? sum_up(all, summary, path) : cli_error(&err);
    if (reported && !cli_interrupted())
        status = cli_worse(status, done ? report_line(all, index, path, report, false)
                                        : report_failure(all, index, path, &err));
    lp_free(report);
    lp_free(summary);
    return status;
}

static int run_batch(batch *all) {
    const cli_call *call = all->call;
    int status = list_inputs(all);
    if (status == EXIT_DONE)
        status = guard_batch(all);
    if (status != EXIT_DONE)
        return status;
    size_t count = json_array_size(all->paths);
    if (!count && !cli_value(call, "dry-run"))
        return cli_usage_error("%s has no 'input'; name one after it", call->operands[0]);
    if (!count)
        puts("The job is valid. Name an input to see its plan.");
    for (size_t i = 0; i < count && !cli_interrupted(); i++)
        status = cli_worse(status, run_input(all, i));
    return status;
}

int cli_run_batch(const cli_call *call, int first, const lp_job *job, bool shows_edits) {
    batch all = {call, first, job, shows_edits, json_array(), json_object()};
    int status = all.paths && all.reports ? run_batch(&all) : cli_out_of_memory();
    json_decref(all.paths);
    json_decref(all.reports);
    return status;
}
