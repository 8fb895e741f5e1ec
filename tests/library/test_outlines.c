/* Pushed outlines: where they land, which way round, and what is refused. */
#include <math.h>
#include <stdlib.h>

#include "tests/library/support/host.h"

TestSuite(outlines, .timeout = 120);

enum { LAYERS = 4 };
static const char check_job[] = "node.problems = {op = 'check', from = 'input'}\n";

/* A square of 2 mm, to the right of the centre and away from the user. */
static const double square_mm[] = {7, 2.1, 9, 2.1, 9, 4.1, 7, 4.1};
static const lp_polygon square = {square_mm, 4};

static lp_stream_params small_screen(const char *mirror) {
    return (lp_stream_params){LP_INIT(lp_stream_params), .width = 40, .height = 40,
                              .pixel_mm = {0.5, 0.25}, .mirror = mirror};
}

/* Every layer but the first has the outlines. */
static lp_status push_all(const char *toml, lp_stream_params stack, const lp_polygon *outlines,
                          size_t count, lp_edge_mode edges, char **report, lp_error *err) {
    lp_context *ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 3});
    stack.layer_count = LAYERS, stack.layer_height_mm = 0.05;
    lp_job *job;
    lp_stream *stream = NULL;
    lp_status status = lp_job_parse(toml, strlen(toml), &job, err);
    if (status == LP_OK)
        status = lp_stream_open(ctx, job, &stack, NULL, &stream, err);
    for (uint32_t i = 0; status == LP_OK && i < LAYERS; i++)
        status = lp_stream_push_outlines(stream, i, i ? outlines : NULL, i ? count : 0, edges, err);
    if (status == LP_OK)
        status = lp_stream_finish(stream, report, err);
    lp_stream_close(stream);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    return status;
}

static void assert_island_in_square(const json_t *results, const char *what) {
    const json_t *finding;
    size_t i, islands = 0;
    json_array_foreach(json_object_get(results, "findings"), i, finding) {
        const json_t *place = json_object_get(finding, "model_mm");
        if (strcmp(json_string_value(json_object_get(finding, "kind")), "island") != 0)
            continue;
        cr_assert_float_eq(json_number_value(json_array_get(place, 0)), 8, 1, "%s", what);
        cr_assert_float_eq(json_number_value(json_array_get(place, 1)), 3.1, 1, "%s", what);
        islands++;
    }
    cr_assert_eq(islands, 1, "%s", what);
}

static const json_t *problems_of(const json_t *report) {
    return json_object_get(json_object_get(report, "nodes"), "problems");
}

Test(outlines, are_drawn_as_the_stream_is_mirrored) {
    const char *mirrors[] = {"none", "x", "y", "xy"}, *path = test_path("out.lpz");
    for (uint32_t i = 0; i < 2 * LP_COUNT(mirrors); i++) {
        const char *mirror = mirrors[i / 2], *what = test_format("case %u", i);
        const bool sharp = i % 2; /* and then in two passes, so through the temporary file */
        const char *toml = test_format("%s%soutput = {from = 'input', path = '%s'}", check_job,
                                       sharp ? "node.mask = {op = 'finding-mask', from = 'input'}\n"
                                               "node.parts = {op = 'components', from = 'mask'}\n"
                                             : "",
                                       path);
        char *text;
        ASSERT_OK(push_all(toml, small_screen(mirror), &square, 1,
                           sharp ? LP_EDGES_SHARP : LP_EDGES_GREY, &text, &err));
        test_stack wanted = test_stack_new(40, 40, LAYERS), got = test_stack_load(path);
        for (uint32_t layer = 1; layer < LAYERS; layer++)
            for (uint32_t y = 3; y <= 11; y++) { /* from 3.6 to 11.6 */
                uint8_t grey = y == 3 ? (sharp ? 0 : 102) : y == 11 && !sharp ? 153 : 255;
                memset(test_pixel(&wanted, strchr(mirror, 'x') ? 2 : 34,
                                  strchr(mirror, 'y') ? 39 - y : y, layer),
                       grey, 4);
            }
        test_assert_same(&got, &wanted, what);
        json_t *report = json_loads(text, 0, NULL);
        assert_island_in_square(problems_of(report), what);
        json_decref(report);
        lp_free(text);
        free(wanted.pixels), free(got.pixels);
    }
}

/* The Mars 3 wants its images mirrored in X. */
Test(outlines, reach_a_printer_the_right_way_round) {
    const char *mirrors[] = {NULL, "none", "y"}, *path = test_path("part.ctb");
    lp_context *ctx = test_context(NULL);
    for (size_t i = 0; i < LP_COUNT(mirrors); i++) {
        lp_stream_params stack = {LP_INIT(lp_stream_params), .printer = "Mars 3",
                                  .mirror = mirrors[i],      .exposure_s = 2,
                                  .bottom_exposure_s = 30,   .bottom_layers = 1};
        ASSERT_OK(push_all(
            test_format("output = {from = 'input', path = '%s', printer = 'Mars 3'}", path), stack,
            &square, 1, LP_EDGES_GREY, NULL, &err));
        lp_reader *reader;
        uint8_t grey;
        ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
        ASSERT_OK(
            lp_reader_pixels(reader, 1, (uint32_t[]){2049 - 229, 1280 - 89, 1, 1}, &grey, 1, &err));
        cr_assert_eq(grey, 255, "case %zu", i);
        lp_reader_close(reader);
        json_t *report = test_run(ctx, check_job, path);
        assert_island_in_square(problems_of(report), "the file");
        json_decref(report);
    }
    lp_context_destroy(ctx);
}

Test(outlines, are_not_written_the_wrong_way_round_for_want_of_a_printer) {
    const struct {
        const char *mirror, *name, *more;
        bool is_refused;
    } cases[] = {{"none", "a.goo", "", true},  {"xy", "b.ctb", "", true},
                 {"none", "c.sl1", "", true},  {"x", "d.goo", "", false},
                 {"none", "e.lpz", "", false}, {"none", "f.goo", ", mirror = 'none'", false}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const char *path = test_path(cases[i].name);
        lp_error err = {0};
        lp_status status =
            push_all(test_format("output = {from = 'input', path = '%s'%s}", path, cases[i].more),
                     small_screen(cases[i].mirror), &square, 1, LP_EDGES_GREY, NULL, &err);
        cr_assert_eq(status, cases[i].is_refused ? LP_ERR_USAGE : LP_OK, "%s: %s", path,
                     err.message);
        cr_assert_eq(lp_fs_stat(path).kind == LP_FS_FILE, !cases[i].is_refused, "%s", path);
        if (cases[i].is_refused)
            ASSERT_CONTAINS(err.message, "so the part could come out mirrored");
    }
}

static void assert_refused(lp_stream_params stack, lp_polygon second, lp_status status,
                           const char *message) {
    lp_error err;
    cr_assert_eq(
        push_all(check_job, stack, (lp_polygon[]){square, second}, 2, LP_EDGES_GREY, NULL, &err),
        status, "%s", message);
    ASSERT_CONTAINS(err.message, message);
}

Test(outlines, that_are_wrong_are_named) {
    const lp_stream_params screen = small_screen("none");
    assert_refused(screen, (lp_polygon){(double[]){0, 0, 1, 1, 2, NAN}, 3}, LP_ERR_USAGE,
                   "stream: layer 1: outline 1, point 2: its Y is not a number");
    assert_refused(screen, (lp_polygon){(double[]){-INFINITY, 0}, 1}, LP_ERR_USAGE,
                   "layer 1: outline 1, point 0: its X is infinite");
    assert_refused(screen, (lp_polygon){(double[]){0, 0, 3e6, 0}, 2}, LP_ERR_LIMIT,
                   "layer 1: outline 1, point 1: its X is 3e+06 mm");
    assert_refused(screen, (lp_polygon){NULL, 3}, LP_ERR_USAGE, "outline 1: its points are NULL");
    assert_refused(screen, (lp_polygon){square_mm, SIZE_MAX}, LP_ERR_LIMIT,
                   "take the layer beyond the limit");
    lp_error err;
    cr_assert_eq(push_all(check_job, screen, NULL, 1, LP_EDGES_GREY, NULL, &err), LP_ERR_USAGE);
    ASSERT_CONTAINS(err.message, "its outlines are NULL");
}

Test(outlines, need_a_screen_that_is_known) {
    lp_stream_params stack = small_screen("left");
    assert_refused(stack, square, LP_ERR_USAGE, "`mirror` is none, x, y or xy, and not 'left'");
    stack.mirror = NULL;
    assert_refused(stack, square, LP_ERR_USAGE, "need the stream's `printer`, or its `mirror`");
    stack.mirror = "x", stack.pixel_mm[1] = 0;
    assert_refused(stack, square, LP_ERR_USAGE, "or a `pixel_mm` of at least");
    stack.printer = "Mars 3";
    assert_refused(stack, square, LP_ERR_USAGE, "has 4098 x 2560 pixels, and not 40 x 40");
}

Test(outlines, a_reader_gives_runs_that_paint_its_pixels) {
    test_dice dice = {3};
    test_stack stack = test_stack_random(&dice, 37, 11, 9), painted = test_stack_new(37, 11, 9);
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    lp_image image;
    ASSERT_OK(lp_reader_open(ctx, test_stack_save(&stack, "in.goo", NULL), NULL, &reader, &err));
    for (uint32_t layer = 0; layer < stack.layers; layer++) {
        ASSERT_OK(lp_reader_runs(reader, layer, &image, &err));
        lp_image_pixels(&image, test_pixel(&painted, 0, 0, layer), image.width);
        lp_free((void *)image.runs);
    }
    test_assert_same(&painted, &stack, "the runs");
    lp_error err;
    cr_assert_eq(lp_reader_runs(reader, stack.layers, &image, &err), LP_ERR_USAGE);
    ASSERT_CONTAINS(err.message, "the last layer is 8");
    cr_assert_null(image.runs);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    free(stack.pixels), free(painted.pixels);
}
