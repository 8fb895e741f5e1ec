/* With `--backend cuda` and no GPU every job would fail, so that is found out at the start. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/service/exec/runner.h"

static lp_status run_one_pixel(lp_context *ctx, lp_error *err) {
    static const char toml[] = "[node.parts]\nop = 'components'\nfrom = 'input'\n";
    lp_stream_params stack = {LP_INIT(lp_stream_params), .name = "--backend cuda", .width = 1,
                              .height = 1, .layer_count = 1};
    lp_job *job;
    lp_stream *stream = NULL;
    lp_status s = lp_job_parse(toml, strlen(toml), &job, err);
    s = s ? s : lp_stream_open(ctx, job, &stack, NULL, &stream, err);
    s = s ? s : lp_stream_push_pixels(stream, 0, &(uint8_t){255}, 1, err);
    s = s ? s : lp_stream_finish(stream, NULL, err);
    lp_stream_close(stream);
    lp_job_destroy(job);
    return s;
}

/* In a child, because a process that has started CUDA holds GPU memory until it ends. */
bool probe_gpu(lp_context *ctx, problem *why) {
    lp_error *err =
        mmap(NULL, sizeof *err, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (err == MAP_FAILED)
        return fail_memory(why);
    *err = (lp_error){LP_ERR_DEVICE, "the GPU could not be tried"};
    pid_t child = fork();
    if (child == 0) {
        err->status = run_one_pixel(ctx, err);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    bool ok = err->status == LP_OK || fail(why, PROBLEM_INTERNAL, "%s", err->message);
    munmap(err, sizeof *err);
    return ok;
}
