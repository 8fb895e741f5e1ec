/* Running jobs through the library, and commands through the shell. */
#include "tests/support/support.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/context.h"

void test_without_gpu(const char *why) {
    const char *needed = getenv("LP_TEST_NEED_GPU");
    cr_assert(!needed || !*needed, "LP_TEST_NEED_GPU is set, and there is no GPU: %s", why);
    cr_skip_test("no GPU: %s", why);
}

lp_context *test_context(const lp_context_params *params) {
    lp_context *ctx;
    ASSERT_OK(lp_context_create(params, &ctx, &err));
    lp_error why;
    if (ctx->params.backend == LP_BACKEND_CUDA && lp_context_open_device(ctx, &why) != LP_OK) {
        lp_context_destroy(ctx);
        test_without_gpu(why.message);
        return NULL;
    }
    return ctx;
}

static lp_status run(lp_context *ctx, const char *toml, const char *input, json_t **report,
                     lp_error *err) {
    lp_job *job;
    lp_reader *reader = NULL;
    char *text = NULL;
    lp_status status = lp_job_parse(toml, strlen(toml), &job, err);
    if (status == LP_OK)
        status = lp_reader_open(ctx, input, NULL, &reader, err);
    if (status == LP_OK)
        status = lp_run_job(ctx, job, reader, NULL, &text, err);
    *report = text ? json_loads(text, 0, NULL) : NULL;
    cr_assert(*report || !text, "the report is not JSON: %s", text);
    lp_free(text);
    lp_reader_close(reader);
    lp_job_destroy(job);
    return status;
}

json_t *test_run(lp_context *ctx, const char *toml, const char *input) {
    json_t *report;
    lp_error err;
    lp_status status = run(ctx, toml, input, &report, &err);
    cr_assert_eq(status, LP_OK, "%s\nin this job:\n%s", err.message, toml);
    return report;
}

lp_error test_run_fails(lp_context *ctx, const char *toml, const char *input) {
    json_t *report;
    lp_error err;
    cr_assert_neq(run(ctx, toml, input, &report, &err), LP_OK, "this job should fail:\n%s", toml);
    return err;
}

bool test_program_is_for_windows(void) {
    const char *command = getenv("LP_TEST_PROGRAM");
    return command && strstr(command, ".exe");
}

/* The folder that holds `layerpipe`: this build's, or a script that runs LP_TEST_PROGRAM. */
static const char *program_folder(void) {
    const char *command = getenv("LP_TEST_PROGRAM");
    if (command && *command) {
        test_write_text(".bin/layerpipe", test_format("#!/bin/sh\nexec %s \"$@\"\n", command));
        cr_assert_eq(chmod(test_path(".bin/layerpipe"), 0755), 0);
        return test_path(".bin");
    }
    char self[4096] = "";
    cr_assert_gt(readlink("/proc/self/exe", self, sizeof self - 1), 0);
    return test_format("%s", dirname(self));
}

test_result test_shell(const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *command = test_format_list(format, args);
    va_end(args);
    char *out = test_path(".stdout"), *err = test_path(".stderr");
    int status = system(test_format("PATH='%s':\"$PATH\"; exec >'%s' 2>'%s' </dev/null; %s",
                                    program_folder(), out, err, command));
    test_result result = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                          test_read(out).data, test_read(err).data};
    unlink(out);
    unlink(err);
    return result;
}
