/* Each allocation, and each thread start, fails in turn: alone, and with all that follow it. A call
 * must then give its usual result, or else say what it lacked and leave everything as it was. */
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/context.h"
#include "tests/faults/support/plate.h"
#include "tests/faults/support/shortage.h"
#include "tests/library/support/host.h"

typedef struct {
    const char *input, *job, *output; /* an output is alone in its folder */
    uint32_t threads;
    test_stack stack;
    const char *folder; /* of a view's edited files */
} scene;

/* `reader` is NULL if the scene has no input. */
typedef lp_status action(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                         lp_error *err);

static lp_status attempt(const scene *at, action *act, char **result, lp_error *err) {
    lp_context_params params = {LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU,
                                .threads = LP_MAX(at->threads, 1), .memory = 64 << 20};
    lp_context *ctx;
    lp_reader *reader = NULL;
    *result = NULL;
    LP_TRY(lp_context_create(&params, &ctx, err));
    lp_status status = at->input ? lp_reader_open(ctx, at->input, NULL, &reader, err) : LP_OK;
    if (status == LP_OK)
        status = act(at, ctx, reader, result, err);
    lp_reader_close(reader);
    if (lp_pool_used(ctx->pool))
        status = lp_fail(err, LP_ERR_USAGE, "a buffer was not released");
    lp_context_destroy(ctx);
    return status;
}

/* Timings end a report, and differ from run to run. */
static char *without_timings(char *result) {
    char *kept = test_format("%s", result ? result : ""), *timings = strstr(kept, "\"seconds\"");
    if (timings && *kept == '{')
        *timings = '\0';
    lp_free(result);
    return kept;
}

static uint32_t sum_of_output(const scene *at) {
    lp_file file;
    lp_buffer bytes = {0};
    if (!at->output || lp_file_open(&file, at->output, NULL) != LP_OK)
        return 0;
    lp_file_load(&file, 0, file.size, &bytes, NULL);
    uint32_t sum = libdeflate_crc32(0, bytes.data, bytes.size);
    lp_buffer_release(&bytes);
    lp_file_close(&file);
    return sum;
}

static int lowest_free_descriptor(void) {
    int lowest = dup(0);
    close(lowest);
    return lowest;
}

typedef struct {
    const char *result;
    uint32_t output, earlier_output;
} outcome;

static const char *misdeed(const scene *at, lp_status status, const lp_error *err, char *result,
                           const outcome *usual) {
    if (status == LP_OK && strcmp(without_timings(result), usual->result) != 0)
        return "the result is another";
    if (status != LP_OK && result)
        return "a failure gave a result";
    if (status != LP_OK && (err->status != status || (!strcasestr(err->message, "memory") &&
                                                      !strstr(err->message, "thread"))))
        return test_format("the error is: %s", err->message);
    uint32_t output = sum_of_output(at);
    if (output != (status == LP_OK ? usual->output : usual->earlier_output))
        return status == LP_OK ? "the output is another" : "a failure replaced the output";
    if (at->output && strstr(faults_listing(test_path("out")), ".layerpipe-"))
        return "a temporary file is left";
    return NULL;
}

static void restore_output(const scene *at) {
    if (at->output)
        test_write_text(strstr(at->output, "out/"), "earlier");
}

/* Of a call that makes very many requests, an even spread is tried. LP_TEST_EFFORT=5000 tries all.
 */
static void starve(const scene *at, action *act, shortage kind) {
    char *result;
    restore_output(at);
    outcome usual = {.earlier_output = sum_of_output(at)};
    ASSERT_OK(attempt(at, act, &result, &err)); /* OpenSSL loads what it needs only once */
    usual.result = without_timings(result);
    usual.output = sum_of_output(at);
    shortage_begin(kind, INT64_MAX, false);
    attempt(at, act, &result, &(lp_error){0});
    int64_t requests = shortage_end(), failures = 0, misdeeds = 0;
    lp_free(result);
    int descriptor = lowest_free_descriptor();
    for (int64_t first = 0; first < requests; first += 1 + requests / test_seeds(400))
        for (int lasts = 0; lasts < 2; lasts++) {
            restore_output(at);
            lp_error err;
            shortage_begin(kind, first, lasts);
            lp_status status = attempt(at, act, &result, &err);
            shortage_end();
            failures += status != LP_OK;
            const char *wrong = misdeed(at, status, &err, result, &usual);
            if (wrong && misdeeds++ < 3)
                cr_expect_fail("%s: request %" PRId64 " fails%s: %s", at->input, first,
                               lasts ? " and all after it" : "", wrong);
        }
    /* With no threads, a run does its work on the caller's. */
    cr_assert(failures > 0 || kind == SHORT_OF_THREADS);
    cr_assert_eq(lowest_free_descriptor(), descriptor, "a file was left open");
}

static char *plate_as(const char *name) {
    test_stack stack = faults_plate(4);
    return test_stack_save(&stack, name, NULL);
}

static char *output_named(const char *name) {
    return test_write_text(test_format("out/%s", name), "earlier");
}

static void list_path(void *list, lp_path_role role, const char *path) {
    sprintf(strchr(list, '\0'), "%d %.500s\n", role, path);
}

static lp_status list_paths(const lp_job *job, char **result, lp_error *err) {
    char list[8192] = "";
    LP_TRY(lp_job_paths(job, list_path, list, err));
    *result = lp_quote_json(list);
    return *result ? LP_OK : lp_fail_memory(err);
}

static lp_status run_job(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                         lp_error *err) {
    lp_job *job;
    LP_TRY(lp_job_load(at->job, &job, err));
    lp_status status =
        reader ? lp_run_job(ctx, job, reader, NULL, result, err) : list_paths(job, result, err);
    lp_job_destroy(job);
    return status;
}

static lp_status check(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                       lp_error *err) {
    (void)at;
    return lp_check(ctx, reader, NULL, result, err);
}

static lp_status make_page(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                           lp_error *err) {
    return lp_report_html(ctx, reader, at->job, result, err);
}

static lp_status describe(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                          lp_error *err) {
    (void)at;
    return lp_reader_info(ctx, reader, &(lp_info_params){LP_INIT(lp_info_params), .layers = true},
                          result, err);
}

static lp_status compare(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                         lp_error *err) {
    return lp_diff(ctx, reader, at->job, NULL, result, err);
}

static lp_status convert(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                         lp_error *err) {
    lp_convert_params params = {LP_INIT(lp_convert_params), .mirror = "none",
                                .resample = strstr(at->output, ".pw0")};
    return lp_convert(ctx, reader, at->output, &params, result, err);
}

static lp_status repair(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                        lp_error *err) {
    char *html;
    lp_repair_params params = {LP_INIT(lp_repair_params), .html = &html};
    LP_TRY(lp_repair(ctx, reader, at->output, &params, result, err));
    lp_free(html);
    return LP_OK;
}

static lp_status give_sum(uint32_t sum, char **result, lp_error *err) {
    char text[16];
    snprintf(text, sizeof text, "%08x", sum);
    *result = lp_quote_json(text);
    return *result ? LP_OK : lp_fail_memory(err);
}

/* `at->job` has a request on each line. The result is the sum of all the answers' bytes. */
static lp_status ask_all(const scene *at, lp_view *view, char **result, lp_error *err) {
    uint32_t sum = 0;
    for (const char *line = at->job, *end; (end = strchr(line, '\n')); line = end + 1) {
        lp_answer *answer;
        LP_TRY(lp_view_ask(view, line, (size_t)(end - line), NULL, NULL, &answer, err));
        lp_status status = LP_OK;
        for (uint64_t done = 0; status == LP_OK && done < answer->size;) {
            char piece[4096];
            size_t size = LP_MIN(sizeof piece, answer->size - done);
            status = lp_answer_read(answer, done, piece, size, err);
            sum = libdeflate_crc32(sum, piece, size);
            done += size;
        }
        lp_answer_free(answer);
        LP_TRY(status);
    }
    return give_sum(sum, result, err);
}

static lp_status view(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                      lp_error *err) {
    lp_view *opened;
    lp_view_params params = {LP_INIT(lp_view_params), &(lp_check_setting){"vent", "0.8mm"}, 1,
                             .folder = at->folder};
    LP_TRY(lp_view_open(ctx, reader, &params, &opened, err));
    lp_status status = ask_all(at, opened, result, err);
    lp_view_close(opened);
    return status;
}

static lp_status push(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                      lp_error *err) {
    (void)reader;
    return host_stream(ctx, at->job, &at->stack, NULL, result, err);
}

/* The outlines leave the screen, cross themselves and overlap, so every part of the rasteriser
 * runs. */
static lp_status push_outlines(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                               lp_error *err) {
    (void)reader;
    const lp_polygon outlines[] = {{(double[]){-9, -0.3, 0.4, -9, 9, 0.2, 0.1, 9}, 4},
                                   {(double[]){-0.4, -0.4, 0.4, 0.4, 0.4, -0.4, -0.4, 0.4}, 4}};
    lp_stream_params about = host_stream_params(&at->stack);
    about.mirror = "x";
    lp_job *job;
    lp_stream *stream;
    LP_TRY(lp_job_parse(at->job, strlen(at->job), &job, err));
    lp_status status = lp_stream_open(ctx, job, &about, NULL, &stream, err);
    lp_job_destroy(job);
    for (uint32_t layer = 0; status == LP_OK && layer < about.layer_count; layer++)
        status = lp_stream_push_outlines(stream, layer, outlines, 2, LP_EDGES_GREY, err);
    if (status == LP_OK)
        status = lp_stream_finish(stream, result, err);
    lp_stream_close(stream);
    return status;
}

static lp_status read_runs(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                           lp_error *err) {
    (void)at, (void)ctx;
    lp_image image;
    LP_TRY(lp_reader_runs(reader, 1, &image, err));
    uint32_t sum = libdeflate_crc32(0, image.runs, image.run_count * sizeof *image.runs);
    lp_free((void *)image.runs);
    return give_sum(sum, result, err);
}

static const char edit_job[] =
    "input = ['*.goo', 'café.lpz']\nvars.wall = '0.1mm'\n"
    "node.thin = {op = 'erode', from = 'input', radius = '${wall}', layers = '1..2'}\n"
    "node.soft = {op = 'blur', from = 'thin[-1]', radius = '1px'}\n"
    "node.dim = {op = 'lut', from = 'soft', points = [[0, 0], [255, 200.5]]}\n"
    "node.parts = {op = 'components', from = 'dim'}\nnode.size = {op = 'measure', from = 'dim'}\n"
    "[output]\nfrom = 'dim'\npath = 'out/edited.goo'\n";

Test(shortages, reading_a_job) {
    plate_as("a.goo");
    starve(&(scene){.job = test_write_text("job.toml", edit_job)}, run_job, SHORT_OF_MEMORY);
}

/* A mistake is reported as it is, or not at all. */
static lp_status read_wrong_job(const scene *at, lp_context *ctx, lp_reader *reader, char **result,
                                lp_error *err) {
    lp_status status = run_job(at, ctx, reader, result, err);
    return status == LP_ERR_USAGE && strstr(err->message, "job.toml:2: ") ? LP_OK : status;
}

Test(shortages, reading_a_wrong_job) {
    scene at = {.job = test_write_text("job.toml", "input = 'a.goo'\nvars.wall = 100µm\n")};
    starve(&at, read_wrong_job, SHORT_OF_MEMORY);
}

Test(shortages, an_edit) {
    scene at = {plate_as("café.goo"), test_write_text("job.toml", edit_job),
                output_named("edited.goo"), .threads = 3};
    starve(&at, run_job, SHORT_OF_MEMORY);
    starve(&at, run_job, SHORT_OF_THREADS);
}

Test(shortages, a_check) {
    starve(&(scene){.input = plate_as("a.lpz"), .threads = 2}, check, SHORT_OF_MEMORY);
}

Test(shortages, the_page_of_a_check) {
    scene at = {.input = plate_as("a.lpz")};
    char *json;
    ASSERT_OK(attempt(&at, check, &json, &err));
    at.job = json;
    starve(&at, make_page, SHORT_OF_MEMORY);
    lp_free(json);
}

Test(shortages, a_repair) {
    scene at = {.input = plate_as("a.lpz"), .output = output_named("b.lpz")};
    starve(&at, repair, SHORT_OF_MEMORY);
    starve(&at, repair, SHORT_OF_THREADS);
}

Test(shortages, info_and_diff) {
    scene at = {.input = plate_as("a.sl1"), .job = plate_as("b.cbddlp")};
    starve(&at, describe, SHORT_OF_MEMORY);
    starve(&at, compare, SHORT_OF_MEMORY);
}

static void starve_conversions(const char *const *extensions) {
    for (; extensions[1]; extensions++) {
        scene at = {.input = plate_as(test_format("a.%s", extensions[0])),
                    .output = output_named(test_format("b.%s", extensions[1]))};
        starve(&at, convert, SHORT_OF_MEMORY);
    }
}

Test(shortages, conversions_of_binary_formats) {
    starve_conversions(
        (const char *[]){"goo", "ctb", "ctb", "pw0", "cxdlp", "cxdlpv4", "lpz", "goo", NULL});
}

Test(shortages, conversions_of_archives) {
    starve_conversions((const char *[]){"uvj", "uvj", "cws", "cws", "zip", NULL});
}

/* The requests are written with ' for ". */
static void starve_view(const char *requests) {
    char *lines = test_format("%s", requests);
    for (char *quote = lines; (quote = strchr(quote, '\''));)
        *quote = '"';
    scene at = {.input = plate_as("a.lpz"), .job = lines, .folder = test_path("edited")};
    cr_assert_eq(mkdir(at.folder, 0777), 0);
    starve(&at, view, SHORT_OF_MEMORY);
    cr_assert_str_empty(faults_listing(at.folder));
}

Test(shortages, a_view_of_a_file) {
    starve_view("{'ask': 'facts'}\n{'ask': 'layer', 'layer': 1}\n{'ask': 'surface'}\n"
                "{'ask': 'check', 'settings': {'solid': 100}}\n{'ask': 'loads'}\n");
}

Test(shortages, the_choices_of_a_view) {
    starve_view("{'ask': 'choices'}\n");
}

Test(shortages, the_edits_of_a_view) {
    const char *first = "{'op': 'settings', 'set': {'bottom_layers': 2}}";
    const char *both =
        test_format("%s, {'op': 'brush', 'set': {'stroke': '3,3; 9,9'}}, {'op': 'repair', 'set': "
                    "{'delete_at': '0.5,0,0.07', 'delete_reach': 1}}, {'recipe': 'elephant-foot'}",
                    first);
    starve_view(test_format("{'ask': 'try', 'steps': [%s]}\n{'ask': 'try', 'steps': [%s]}\n"
                            "{'ask': 'save', 'steps': [%s]}\n{'ask': 'job', 'steps': [%s]}\n",
                            first, both, both, both));
}

Test(shortages, a_pushed_stream) {
    scene at = {.output = output_named("pushed.lpz"), .threads = 2, .stack = faults_plate(4)};
    at.job = test_format("node.found = {op = 'check', from = 'input', only = 'island'}\n"
                         "output = {from = 'input', path = '%s'}\n",
                         at.output);
    starve(&at, push, SHORT_OF_MEMORY);
    starve(&at, push, SHORT_OF_THREADS);
}

Test(shortages, pushed_outlines) {
    scene at = {.output = output_named("pushed.lpz"),
                .stack = {.width = 40, .height = 30, .layers = 2}};
    at.job = test_format("output = {from = 'input', path = '%s'}\n", at.output);
    starve(&at, push_outlines, SHORT_OF_MEMORY);
}

Test(shortages, the_runs_of_a_layer) {
    starve(&(scene){.input = plate_as("a.goo")}, read_runs, SHORT_OF_MEMORY);
}
