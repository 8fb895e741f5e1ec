/* Seeded stacks against the brute-force reference: every finding, and every kind's mask. */
#include <math.h>
#include <stdlib.h>

#include "tests/check/support/reference.h"
#include "tests/check/support/shapes.h"

typedef struct {
    uint64_t seed;
    reference_result wanted;
    json_t *lines;
    const reference_setup *setup;
    const double *pixel_mm;
    const char *mirror;
    bool checks_points;
    uint32_t *seen; /* how many of each kind, over all seeds; then how many blocks on hairs */
} trial;

enum { HAIRS = LP_KIND_HEIGHT + 1 };

/* Whether `model_mm` leads back to a voxel of the finding's kind, within its layers. */
static bool lies_inside(const trial *run, const lp_finding *finding) {
    const test_stack *mask = &run->wanted.masks[finding->kind];
    const double *mm = finding->model_mm;
    double right = strchr(run->mirror, 'x') ? -mm[0] : mm[0];
    double down = strchr(run->mirror, 'y') ? mm[1] : -mm[1];
    uint32_t x = (uint32_t)(right / run->pixel_mm[0] + mask->width / 2.0), layer = 0;
    uint32_t y = (uint32_t)(down / run->pixel_mm[1] + mask->height / 2.0);
    while (layer < mask->layers && run->setup->z_um[layer] < 1000 * mm[2])
        layer++;
    if (layer < finding->first_layer || layer > finding->last_layer)
        return false;
    if (!finding->voxels)
        return mm[0] == 0 && mm[1] == 0;
    return x == finding->point[0] && y == finding->point[1] && layer == finding->show_layer &&
           x - finding->box[0] < finding->box[2] && y - finding->box[1] < finding->box[3] &&
           *test_pixel(mask, x, y, layer) == 255;
}

static void note_finding(void *user, const lp_finding *finding) {
    trial *run = user;
    if (finding->kind > LP_KIND_HEIGHT) /* the reference knows only geometry */
        return;
    reference_line(run->lines, finding,
                   finding->joins_layer + finding->is_neck + 2 * finding->is_hair +
                       finding->is_closed);
    run->seen[finding->kind]++;
    run->seen[HAIRS] += finding->is_hair;
    run->checks_points &= lies_inside(run, finding);
}

/* Half of the stacks have exposures that share a Z, or layers of several heights. */
static void roll_heights(test_dice *dice, reference_setup *setup, double *z_mm) {
    static const int steps_um[] = {50, 0, 0, 50, 50, 30, 100};
    int variety = test_roll(dice, 0, 1) * test_roll(dice, 2, 6), z = 0;
    for (uint32_t i = 0; i < setup->stack->layers; i++) {
        int step = steps_um[test_roll(dice, 0, variety)];
        z += !step && (i == 0 || i == setup->stack->layers / 2) ? 50 : step;
        z_mm[i] = (setup->z_um[i] = z) / 1000.0;
    }
    z -= test_roll(dice, 0, 1) ? 10 * test_roll(dice, 0, 20) : 0;
    setup->machine_um = LP_MAX(z, 0) + 5;
}

/* Returns the settings as lines of a job. Limits lie between whole pixels and micrometres. */
static char *roll_settings(test_dice *dice, reference_setup *setup, const int pixel_um[2]) {
    double pixel_mm2 = pixel_um[0] * pixel_um[1] / 1e6;
    setup->solid = test_roll(dice, 0, 2) ? 128 : test_roll(dice, 1, 255);
    setup->half_box_um = 10 * test_roll(dice, 3, 11) + 2;
    double vent_um = 2 * sqrt(2) * setup->half_box_um;
    setup->outlast_um = (int)(2 * vent_um);
    for (int axis = 0; axis < 2; axis++)
        setup->half_box[axis] = setup->half_box_um / pixel_um[axis];
    setup->reach = test_roll(dice, 1, 4);
    setup->drop_um = 10 * test_roll(dice, 1, 25) + 2;
    setup->overhang_pixels = test_roll(dice, 1, 8);
    setup->weak_pixels = test_roll(dice, 1, 30);
    setup->weak_percent = test_roll(dice, 1, 40);
    setup->neck_pixels = test_roll(dice, 1, 12);
    setup->neck_percent = test_roll(dice, 20, 90);
    int hair_um = 50 * test_roll(dice, 0, 3) + 10;
    for (int axis = 0; axis < 2; axis++)
        setup->half_hair[axis] = (hair_um + pixel_um[axis]) / (2 * pixel_um[axis]);
    setup->needs_walls = test_roll(dice, 0, 1);
    setup->margin = test_roll(dice, 0, 3);
    return test_format("from = 'input'\nsolid = %d\nvent = %.9f\nchoked_volume = 0\n"
                       "reach = '%dpx'\noverhang_drop = %f\noverhang_area = %f\nweak_area = %f\n"
                       "weak_share = %d\nneck_area = %f\nneck_share = %d\nmargin = '%dpx'\n"
                       "machine_height = %f\nhair = %f\nlattice_gap = %d\n",
                       setup->solid, vent_um / 1000, setup->reach, setup->drop_um / 1000.0,
                       (setup->overhang_pixels - 0.5) * pixel_mm2,
                       (setup->weak_pixels - 0.5) * pixel_mm2, setup->weak_percent,
                       (setup->neck_pixels - 0.5) * pixel_mm2, setup->neck_percent, setup->margin,
                       setup->machine_um / 1000.0, hair_um / 1000.0, 1000 * setup->needs_walls);
}

static void assert_within(const trial *run, json_t *lines, const json_t *others, const char *what) {
    const char *line;
    json_t *count;
    json_object_foreach(lines, line, count) {
        if (!json_equal(count, json_object_get(others, line)))
            cr_assert_fail("seed %llu: %s: %s", (unsigned long long)run->seed, what, line);
    }
}

static void compare_findings(trial *run, lp_context *ctx, const char *input, const char *settings) {
    char *toml = test_format("[node.found]\nop = 'check'\n%s", settings);
    lp_run_params params = {LP_INIT(lp_run_params), .on_finding = note_finding, .user = run};
    lp_job *job;
    lp_reader *reader;
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    ASSERT_OK(lp_reader_open(ctx, input, NULL, &reader, &err));
    ASSERT_OK(lp_run_job(ctx, job, reader, &params, NULL, &err));
    lp_reader_close(reader);
    lp_job_destroy(job);
    assert_within(run, run->wanted.lines, run->lines, "missed");
    assert_within(run, run->lines, run->wanted.lines, "made up");
    cr_assert(run->checks_points, "seed %llu: a point lies outside its finding",
              (unsigned long long)run->seed);
}

static void compare_mask(const trial *run, lp_context *ctx, const char *input, const char *settings,
                         lp_kind kind) {
    char *output = test_path("mask.lpz");
    json_decref(test_run(ctx,
                         test_format("[node.mask]\nop = 'finding-mask'\nonly = '%s'\n%s"
                                     "[output]\nfrom = 'mask'\npath = '%s'\n",
                                     lp_kind_name(kind), settings, output),
                         input));
    test_stack got = test_stack_load(output);
    test_assert_same(
        &got, &run->wanted.masks[kind],
        test_format("seed %llu: %s", (unsigned long long)run->seed, lp_kind_name(kind)));
    free(got.pixels);
}

static void try_seed(uint64_t seed, lp_backend backend, uint32_t *seen) {
    test_dice dice = {seed};
    int most = test_roll(&dice, 0, 9) ? 24 : 3,
        pixel_um[2] = {50, test_roll(&dice, 0, 1) ? 50 : 35};
    uint32_t width = test_roll(&dice, most / 2, most), height = test_roll(&dice, most / 2, most);
    test_stack stack = shape_random(&dice, width, height, test_roll(&dice, most / 2, most - 2));
    reference_setup setup = {.stack = &stack};
    double z_mm[REFERENCE_MOST_LAYERS];
    roll_heights(&dice, &setup, z_mm);
    const char *settings = roll_settings(&dice, &setup, pixel_um);
    const double pixel_mm[] = {pixel_um[0] / 1000.0, pixel_um[1] / 1000.0};
    const char *mirror = (const char *[]){"none", "x", "y", "xy"}[seed % 4];
    char *input = shape_save_mirrored(&stack, "in.lpz", pixel_mm, z_mm, mirror);
    trial run = {seed, reference_find(&setup), json_object(), &setup, pixel_mm, mirror, true, seen};

    lp_context_params params = {LP_INIT(lp_context_params), .backend = backend};
    params.threads = test_roll(&dice, 1, 8);
    params.streams = test_roll(&dice, 1, 3);
    params.batch = test_roll(&dice, 1, 9);
    lp_context *ctx = test_context(&params);
    compare_findings(&run, ctx, input, settings);
    compare_mask(&run, ctx, input, settings, (lp_kind)(seed % (LP_KIND_HEIGHT + 1)));
    lp_context_destroy(ctx);
    json_decref(run.lines);
    json_decref(run.wanted.lines);
    for (int kind = 0; kind <= LP_KIND_HEIGHT; kind++)
        free(run.wanted.masks[kind].pixels);
    free(stack.pixels);
}

static void try_seeds(uint32_t usual, lp_backend backend) {
    uint32_t seen[HAIRS + 1] = {0}, count = test_seeds(usual);
    for (uint32_t seed = 1; seed <= count; seed++)
        try_seed(seed, backend, seen);
    for (int kind = 0; kind <= LP_KIND_HEIGHT && count >= 100; kind++)
        cr_assert_geq(seen[kind], count / 20, "the stacks hardly try %s", lp_kind_name(kind));
    cr_assert_geq(seen[HAIRS], count / 40, "the stacks hardly try hairs: %u", seen[HAIRS]);
}

Test(detect_random, agrees_with_brute_force) {
    try_seeds(450, LP_BACKEND_CPU);
}

Test(gpu_detect, agrees_with_brute_force) {
#ifdef LP_CUDA_EMULATED
    try_seeds(45, LP_BACKEND_CUDA);
#else
    try_seeds(300, LP_BACKEND_CUDA);
#endif
}
