/* A program that uses the DLL as a slicer on Windows might: with a decimal comma in its locale, a
 * stack of 1 MB, and an allocator of its own. Usage: host INPUT OUTPUT THREADS */
#include <layerpipe.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char job_text[] = "node.thin = {op = 'erode', from = 'input', radius = '0.15mm'}\n"
                               "node.mended = {op = 'repair', from = 'thin'}\n"
                               "node.checked = {op = 'check', from = 'mended'}\n"
                               "output.from = 'mended'\n";

static lp_status verify(void *user, const char *path, lp_error *err) {
    (void)user;
    FILE *file = fopen(path, "rb");
    snprintf(err->message, sizeof err->message, "fopen() cannot open %s", path);
    return file && fclose(file) == 0 ? LP_OK : (err->status = LP_ERR_IO);
}

int main(int argc, char **argv) {
    if (argc != 4 || !setlocale(LC_ALL, "German") || *localeconv()->decimal_point != ',')
        return 2;
    lp_context_params context = {LP_INIT(lp_context_params), .threads = (uint32_t)atoi(argv[3])};
    lp_run_params run = {LP_INIT(lp_run_params), .verify = verify};
    lp_context *ctx = NULL;
    lp_reader *reader = NULL;
    lp_job *job = NULL;
    char *report = NULL;
    lp_error err;
    bool failed = lp_context_create(&context, &ctx, &err) ||
                  lp_reader_open(ctx, argv[1], NULL, &reader, &err) ||
                  lp_job_parse(job_text, strlen(job_text), &job, &err) ||
                  lp_job_set(job, "output.path", argv[2], &err) ||
                  lp_run_job(ctx, job, reader, &run, &report, &err);
    puts(failed ? err.message : report);
    lp_free(report);
    lp_job_destroy(job);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return failed;
}
