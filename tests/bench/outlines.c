/* The timed half of outlines.py: pushes a plate's outlines through the public calls.
 * Usage: layerpipe-bench-outlines OUTLINES JOB grey|sharp
 * OUTLINES is doubles: the screen's pixels and millimetres in X and Y, and the layer count; for
 * each layer its number of outlines; for each outline its number of points, and then the points. */
#include <layerpipe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_OUTLINES = 1 << 16 };

static lp_error err;

static void require(lp_status status) {
    if (status != LP_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static double *load(const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    double *numbers = size > 0 ? malloc((size_t)size) : NULL;
    if (!numbers || fseek(file, 0, SEEK_SET) != 0 || !fread(numbers, (size_t)size, 1, file)) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return numbers;
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void on_layer(void *user, const char *node, uint32_t layer, const lp_image *image) {
    (void)user, (void)node, (void)layer, (void)image;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return EXIT_FAILURE;
    static lp_polygon outlines[MOST_OUTLINES];
    double *numbers = load(argv[1]), *next = numbers + 5;
    const lp_edge_mode edges = strcmp(argv[3], "sharp") == 0 ? LP_EDGES_SHARP : LP_EDGES_GREY;
    const lp_stream_params stack = {LP_INIT(lp_stream_params),
                                    .width = (uint32_t)numbers[0],
                                    .height = (uint32_t)numbers[1],
                                    .pixel_mm = {numbers[2] / numbers[0], numbers[3] / numbers[1]},
                                    .layer_count = (uint32_t)numbers[4],
                                    .layer_height_mm = 0.05,
                                    .exposure_s = 2.5,
                                    .bottom_exposure_s = 30,
                                    .mirror = "none"};
    const double start = seconds(CLOCK_MONOTONIC), cpu_start = seconds(CLOCK_PROCESS_CPUTIME_ID);
    lp_context *ctx;
    lp_job *job;
    lp_stream *stream;
    require(lp_context_create(NULL, &ctx, &err));
    require(lp_job_parse(argv[2], strlen(argv[2]), &job, &err));
    const lp_run_params run = {LP_INIT(lp_run_params), .on_layer = on_layer};
    require(lp_stream_open(ctx, job, &stack, &run, &stream, &err));
    for (uint32_t layer = 0; layer < stack.layer_count; layer++) {
        const size_t count = (size_t)*next++;
        for (size_t i = 0; i < count; next += 1 + 2 * outlines[i++].point_count)
            outlines[i] = (lp_polygon){next + 1, (size_t)*next};
        require(lp_stream_push_outlines(stream, layer, outlines, count, edges, &err));
    }
    require(lp_stream_finish(stream, NULL, &err));
    lp_stream_close(stream);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    printf("%f %f\n", seconds(CLOCK_MONOTONIC) - start,
           seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start);
    free(numbers);
    return EXIT_SUCCESS;
}
