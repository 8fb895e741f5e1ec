/* layerpipe edit */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "recipes.h"

/* Steps follow the first operand, and any further slice files that a wildcard put beside it. */
static int count_inputs(const cli_call *call) {
    int count = 1;
    while (count < call->operand_count && lp_is_slice_name(call->operands[count]))
        count++;
    return count;
}

static bool is_operation(const json_t *ops, const char *name) {
    for (size_t i = 0; i < json_array_size(ops); i++)
        if (strcmp(cli_text(json_array_get(ops, i), "name"), name) == 0)
            return true;
    return false;
}

static int refuse_step(const char *word, const json_t *ops, const json_t *recipes) {
    const char **names = calloc(json_array_size(ops) + json_object_size(recipes), sizeof *names),
               *name;
    size_t count = 0;
    json_t *path;
    if (!names)
        return cli_out_of_memory();
    for (; count < json_array_size(ops); count++)
        names[count] = cli_text(json_array_get(ops, count), "name");
    json_object_foreach((json_t *)recipes, name, path) {
        names[count++] = name;
    }
    name = lp_nearest_word(word, names, count);
    free((void *)names);
    return name ? cli_usage_error("there is no operation or recipe '%s'; did you mean '%s'?", word,
                                  name)
                : cli_usage_error(
                      "there is no operation or recipe '%s'; `layerpipe ops` lists them, and a "
                      "step's settings are written as KEY=VALUE, with no spaces",
                      word);
}

/* A word that starts a step is an operation, or else a recipe. */
static int add_steps(lp_job *job, char **words, int count, const json_t *ops,
                     const json_t *recipes) {
    if (strchr(words[0], '='))
        return cli_usage_error(
            "'%s' needs an operation or a recipe before it, as in `settings %s`; "
            "see `layerpipe ops`",
            words[0], words[0]);
    for (int first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && strchr(words[end], '=');)
            end++;
        const char *name = words[first], *recipe = cli_text(recipes, name);
        lp_error err;
        if (!*recipe && !is_operation(ops, name) && !strstr(name, ".toml"))
            return refuse_step(name, ops, recipes);
        if (lp_job_add_step(job, *recipe && !is_operation(ops, name) ? recipe : name,
                            (const char *const *)words + first + 1, (size_t)(end - first - 1),
                            &err) != LP_OK)
            return cli_error(&err);
    }
    return EXIT_DONE;
}

/* Several inputs that are sent to a folder keep their names and formats. */
static int set_output(const cli_call *call, lp_job *job, bool is_batch) {
    static const char *const keys[][2] = {{"like", "output.like"},
                                          {"printer", "output.printer"},
                                          {"mirror", "output.mirror"},
                                          {"resample", "output.resample"}};
    const char *given = cli_value(call, "output");
    bool in_place = cli_value(call, "in-place");
    if (!given && !in_place && !cli_value(call, "print-job"))
        return cli_usage_error("say where the result goes, with -o PATH or --in-place");
    char path[4096];
    bool is_folder = given && is_batch && !strchr(given, '{') && !lp_is_slice_name(given);
    snprintf(path, sizeof path, "%s%s", given ? given : "{input}",
             !is_folder                        ? ""
             : *given && !*lp_path_name(given) ? "{name}.{ext}"
                                               : "/{name}.{ext}");
    lp_error err;
    lp_status status =
        given || in_place ? lp_job_set_literal(job, "output.path", path, &err) : LP_OK;
    if (status == LP_OK && (is_folder || (in_place && !given)))
        status = lp_job_set(job, "output.keep_format", "true", &err);
    for (size_t i = 0; status == LP_OK && i < sizeof keys / sizeof *keys; i++)
        status = lp_job_set_literal(job, keys[i][1], cli_value(call, keys[i][0]), &err);
    return status == LP_OK ? EXIT_DONE : cli_error(&err);
}

/* As lp_job_set_literal() does, this passes a name with "${" through a variable. */
static lp_status append_input(lp_job *job, int index, const char *path, lp_error *err) {
    if (!strstr(path, "${"))
        return lp_job_append(job, "input", path, err);
    char variable[32], reference[32];
    snprintf(variable, sizeof variable, "vars.input-%d", index);
    snprintf(reference, sizeof reference, "${input-%d}", index);
    lp_status status = lp_job_set(job, variable, path, err);
    return status == LP_OK ? lp_job_append(job, "input", reference, err) : status;
}

static int print_job(const cli_call *call, lp_job *job, int input_count) {
    char *text = NULL;
    lp_error err;
    lp_status status = LP_OK;
    for (int i = 0; status == LP_OK && i < input_count; i++)
        status = input_count > 1 ? append_input(job, i, call->operands[i], &err)
                                 : lp_job_set_literal(job, "input", call->operands[i], &err);
    if (status == LP_OK)
        status = lp_job_validate(job, &err);
    if (status == LP_OK)
        status = lp_job_print(job, &text, &err);
    if (status != LP_OK)
        return cli_error(&err);
    fputs(text, stdout);
    lp_free(text);
    return EXIT_DONE;
}

static int edit(const cli_call *call, lp_job *job, const json_t *ops, const json_t *recipes) {
    cli_call inputs = *call;
    int count = inputs.operand_count = count_inputs(call);
    if (count == call->operand_count)
        return cli_usage_error("name an edit after the file, such as `settings layers=normal "
                               "exposure_s=2.3`; `layerpipe ops` lists them");
    json_t *files;
    int status = cli_list_inputs(&inputs, 0, &files);
    bool is_batch =
        count > 1 || (status == EXIT_DONE &&
                      strcmp(call->operands[0], json_string_value(json_array_get(files, 0))) != 0);
    json_decref(files);
    if (status == EXIT_DONE)
        status = add_steps(job, call->operands + count, call->operand_count - count, ops, recipes);
    if (status == EXIT_DONE)
        status = cli_apply_job_options(call, job);
    if (status == EXIT_DONE)
        status = set_output(call, job, is_batch);
    if (status != EXIT_DONE)
        return status;
    return cli_value(call, "print-job") ? print_job(call, job, count)
                                        : cli_run_batch(&inputs, 0, job, true);
}

static int run(const cli_call *call) {
    lp_job *job = NULL;
    char *text;
    lp_error err;
    if (lp_ops_describe(&text, &err) != LP_OK)
        return cli_error(&err);
    json_t *ops = json_loads(text, 0, NULL), *recipes = cli_recipe_paths();
    int status = ops && recipes && lp_job_create(&job, &err) == LP_OK
                     ? edit(call, job, ops, recipes)
                     : cli_out_of_memory();
    lp_job_destroy(job);
    json_decref(recipes);
    json_decref(ops);
    lp_free(text);
    return status;
}

static const cli_option options[] = {
    {"output", 'o', "PATH",
     "Write the result here. For several files, a folder or a path with {name}"},
    {"in-place", 0, NULL, "Replace the input"},
    {"print-job", 0, NULL, "Print the same edits as a job file, and do nothing else"},
    {"dry-run", 0, NULL, "Check the steps and print their plan"},
    {"like", 0, "FILE", "Take the container and printer data from a file of your own slicer"},
    {"printer", 0, "NAME", "Take the printer data from the table; see `layerpipe printers`"},
    {"mirror", 0, "none|x|y|xy", "Flip the image so, whatever the two printers are known to need"},
    {"resample", 0, NULL, "Redraw the part at its true size for another resolution or pixel size"},
    {"report", 0, "PATH", "Write the JSON report here; - is standard output"},
    {"fail-on", 0, "LEVEL", "Exit with 1 if a check or repair step finds this severity or worse"},
    {0}};

const cli_command cli_edit_command = {
    .name = "edit",
    .operands = "FILE|FOLDER STEP [KEY=VALUE...] [STEP [KEY=VALUE...]]...",
    .summary = "Change a file in one line, by operations and recipes; see `layerpipe ops`.",
    .options = options,
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run};
