/* The job compiler: parsing, validating, planning and running, on a tiny stack. */
#include <stdio.h>
#include <string.h>

#include "ops/repair/places.h"
#include "tests/fuzz/support/fuzz.h"

enum { WIDTH = 24, HEIGHT = 10, LAYERS = 4 };

fuzz_path fuzz_write_stack(const fuzz_case *test) {
    fuzz_path path = fuzz_path_of(test, "input.lpz");
    uint8_t pixels[HEIGHT + LAYERS][WIDTH] = {0};
    for (int y = 3; y < HEIGHT; y++)
        for (int x = 4; x < WIDTH - 4; x++)
            pixels[y][x] = x * y % 7 ? 255 : (uint8_t)(x * 9 % 160);
    lp_settings settings[LAYERS];
    lp_stack stack = {.width = WIDTH,
                      .height = HEIGHT,
                      .layer_count = LAYERS,
                      .pixel_mm = {0.05, 0.04},
                      .layer_height_mm = 0.05,
                      .bottom_layers = 1,
                      .layers = settings};
    for (int i = 0; i < LAYERS; i++)
        settings[i] = (lp_settings){.of = {0.05F * (float)(i + 1), 3}};
    lp_buffer own[LP_SCRATCH_COUNT + 2] = {0}, *layer = &own[LP_SCRATCH_COUNT], *bytes = layer + 1;
    lp_writer *writer;
    bool done =
        !lp_writer_open(test->ctx, &(lp_target){.path = path.text, .stack = &stack}, &writer, NULL);
    for (uint32_t i = 0; done && i < LAYERS; i++)
        done = !test_layer_from_pixels(layer, pixels[i], WIDTH, HEIGHT, WIDTH, NULL) &&
               !lp_writer_encode(writer, i, lp_layer_in(layer), (lp_origin){0}, own, bytes, NULL) &&
               !lp_writer_append(writer, i, lp_buffer_bytes(bytes), NULL);
    FUZZ_REQUIRE(done && !lp_writer_finish(writer, NULL) &&
                     !lp_output_commit(&writer->output, NULL),
                 "cannot write %s", path.text);
    lp_writer_close(writer);
    fuzz_release(own, LP_COUNT(own));
    return path;
}

bool fuzz_is_in_time(void *deadline, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return lp_now() < *(const double *)deadline;
}

static void fill_in_path(void *input, lp_path_role role, const char *path) {
    if (role != LP_PATH_INPUT)
        lp_free(lp_path_for(path, input));
}

static void run(const fuzz_case *test, const lp_job *job) {
    fuzz_path path = fuzz_write_stack(test);
    lp_reader *reader;
    lp_error err = {0};
    char *json;
    FUZZ_REQUIRE(lp_reader_open(test->ctx, path.text, NULL, &reader, &err) == LP_OK, "%s",
                 err.message);
    lp_job_paths(job, fill_in_path, path.text, NULL);
    double deadline = lp_now() + 2;
    lp_run_params params = {LP_INIT(lp_run_params), .dry_run = test->choice & 1,
                            .on_progress = fuzz_is_in_time, .user = &deadline};
    lp_status status = lp_run_job(test->ctx, job, reader, &params, &json, &err);
    FUZZ_REQUIRE(status == LP_OK || (status == err.status && *err.message),
                 "status %d comes with this error: %s", status, err.message);
    lp_free(json);
    lp_reader_close(reader);
}

/* Only a job that cannot name a place outside its own folder is run. */
static bool stays_at_home(lp_bytes text) {
    return !memchr(text.data, '/', text.size) && !memchr(text.data, '\\', text.size) &&
           !memmem(text.data, text.size, ".layerpipe-", strlen(".layerpipe-"));
}

/* The same text as a recipe, and as steps: each line is a word of `layerpipe edit`. */
static void take_steps(const char *recipe, lp_bytes words) {
    char text[1024], *json = NULL, *rest = text;
    const char *settings[16];
    size_t count = 0;
    lp_job *job;
    snprintf(text, sizeof text, "%.*s", (int)LP_MIN(words.size, sizeof text),
             words.size ? (const char *)words.data : "");
    const char *name = strsep(&rest, "\n");
    while (rest && count < LP_COUNT(settings))
        settings[count++] = strsep(&rest, "\n");
    lp_places_validate("vent_at", name, NULL);
    lp_recipe_describe(recipe, &json, NULL);
    lp_free(json);
    FUZZ_REQUIRE(lp_job_create(&job, NULL) == LP_OK, "no job could be made");
    bool is_whole =
        lp_job_add_step(job, recipe, NULL, 0, NULL) == LP_OK &&
        (strstr(name, ".") || lp_job_add_step(job, name, settings, count, NULL) == LP_OK);
    if (is_whole && lp_job_print(job, &json, NULL) == LP_OK)
        lp_free(json);
    lp_job_destroy(job);
}

void fuzz_job(const fuzz_case *test) {
    lp_bytes side = test->input, text = fuzz_take(&side, FUZZ_CUT);
    fuzz_path path = fuzz_write(test, "job.toml", text);
    lp_job *job;
    lp_error err;
    lp_status status = lp_job_load(path.text, &job, &err);
    if (status == LP_OK)
        status = lp_job_validate(job, &err);
    FUZZ_REQUIRE(status == LP_OK || (status == LP_ERR_USAGE && strstr(err.message, path.text)),
                 "status %d comes with this error: %s", status, err.message);
    take_steps(path.text, side);
    if (status == LP_OK && stays_at_home(text)) {
        fuzz_write(test, "side", side);
        run(test, job);
    }
    lp_job_destroy(job);
}
