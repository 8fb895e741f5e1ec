/* A tiny slicer. It cuts a hollow ball on a stem, with a bead that floats beside it, into outlines,
 * and pushes those to layerpipe. Warnings are printed as they arrive, and the same pass writes the
 * printer's file.
 *
 * Usage: slicer [FILE [PRINTER]] */
#include <layerpipe.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAYERS = 320, SIDES = 200, MOST_OUTLINES = 4 };
enum { SOLID = 1, HOLE = -1 };
static const double layer_mm = 0.05, full_turn = 6.283185307179586;

typedef struct {
    double points[MOST_OUTLINES][2 * SIDES];
    lp_polygon outlines[MOST_OUTLINES];
    size_t count;
} section;

/* Millimetres from the plate's centre, seen from above. A hole runs the other way round. */
static void add_circle(section *cut, double x, double radius, int way) {
    double *points = cut->points[cut->count];
    for (size_t i = 0; i < SIDES; i++) {
        double angle = way * full_turn * (double)i / SIDES;
        points[2 * i] = x + radius * cos(angle);
        points[2 * i + 1] = radius * sin(angle);
    }
    cut->outlines[cut->count++] = (lp_polygon){points, SIDES};
}

static void cut_ball(section *cut, double x, double above_centre, double radius, int way) {
    if (fabs(above_centre) < radius)
        add_circle(cut, x, sqrt(radius * radius - above_centre * above_centre), way);
}

/* The stem overlaps the ball. There is no need to unite their outlines first. */
static void slice(uint32_t layer, section *cut) {
    double z = (layer + 0.5) * layer_mm;
    cut->count = 0;
    if (z < 3.5)
        add_circle(cut, 0, 3, SOLID);
    cut_ball(cut, 0, z - 9, 7, SOLID);
    cut_ball(cut, 0, z - 9, 5, HOLE);
    cut_ball(cut, 9.5, z - 5, 1, SOLID);
}

/* Called on one of the library's threads, while later layers are still being sliced. */
static void on_finding(void *user, const lp_finding *finding) {
    (void)user;
    if (finding->severity != LP_SEVERITY_NOTE)
        printf("%s: %s at (%.1f, %.1f, %.1f) mm, layers %u to %u\n",
               lp_severity_name(finding->severity), lp_kind_name(finding->kind),
               finding->model_mm[0], finding->model_mm[1], finding->model_mm[2],
               finding->first_layer, finding->last_layer);
}

static void on_warning(void *user, const char *message) {
    (void)user;
    fprintf(stderr, "slicer: warning: %s\n", message);
}

static lp_status make_job(const char *path, const char *printer, lp_job **job, lp_error *err) {
    static const char toml[] = "node.problems = {op = 'check', from = 'input'}\n"
                               "output = {from = 'input'}";
    lp_status status = lp_job_parse(toml, strlen(toml), job, err);
    if (status == LP_OK)
        status = lp_job_set_literal(*job, "output.path", path, err);
    return status == LP_OK ? lp_job_set(*job, "output.printer", printer, err) : status;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "ball.ctb", *printer = argc > 2 ? argv[2] : "Mars 3";
    static section cut;
    /* The printer gives the screen, and how the images are to be mirrored. */
    lp_stream_params stack = {LP_INIT(lp_stream_params), .printer = printer,
                              .layer_count = LAYERS,     .layer_height_mm = layer_mm,
                              .exposure_s = 2.5,         .bottom_layers = 5,
                              .bottom_exposure_s = 30};
    lp_context_params context = {LP_INIT(lp_context_params), .on_warning = on_warning};
    lp_run_params run = {LP_INIT(lp_run_params), .on_finding = on_finding};
    lp_context *ctx = NULL;
    lp_job *job = NULL;
    lp_stream *stream = NULL;
    lp_error err;

    lp_status status = lp_context_create(&context, &ctx, &err);
    if (status == LP_OK)
        status = make_job(path, printer, &job, &err);
    if (status == LP_OK)
        status = lp_stream_open(ctx, job, &stack, &run, &stream, &err);
    for (uint32_t layer = 0; status == LP_OK && layer < LAYERS; layer++) {
        slice(layer, &cut);
        status =
            lp_stream_push_outlines(stream, layer, cut.outlines, cut.count, LP_EDGES_GREY, &err);
    }
    if (status == LP_OK)
        status = lp_stream_finish(stream, NULL, &err);
    if (status == LP_OK)
        printf("wrote %s\n", path);
    else
        fprintf(stderr, "slicer: %s\n", err.message);

    lp_stream_close(stream);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    return status == LP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
