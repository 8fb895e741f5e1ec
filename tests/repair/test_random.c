/* Seeded stacks, judged before and after by the brute-force reference: only the listed pixels
 * change, no new error appears, nothing that is due is forgotten, and a second run changes nothing.
 */
#include <stdlib.h>

#include "tests/check/support/reference.h"
#include "tests/repair/support/mend.h"

static const double voxel_mm3 = 0.05 * 0.05 * 0.05;
static const char *const actions[] = {"delete", "fill", "bridge", "drop", "vent"};

typedef struct {
    test_stack stack;
    reference_result found;
} judged;

typedef struct {
    uint32_t seed;
    reference_setup setup;
    int delete, fill, island_error, trap_error; /* voxels */
    bool extras;                                /* more than the default repair is asked for */
    judged before, after;
    json_t *report;
} trial;

#define EXPECT(run, holds, ...)                                                                    \
    do {                                                                                           \
        if (!(holds))                                                                              \
            cr_assert_fail("seed %u: %s", (run)->seed, test_format(__VA_ARGS__));                  \
    } while (0)

/* Boxes within boxes, solid, black and grey by turns, with fringes; and sometimes an empty layer.
 */
static void draw_nests(test_dice *dice, const test_stack *stack) {
    for (int count = test_roll(dice, 0, 4); count > 0; count--) {
        shape_box box = {.x = test_roll(dice, 0, 12)};
        box.y = test_roll(dice, 0, 12);
        box.width = test_roll(dice, 1, 11);
        box.height = test_roll(dice, 1, 11);
        box.first = test_roll(dice, -2, 8);
        box.last = box.first + test_roll(dice, 0, 11);
        shape_draw(stack, (shape_box){box.x - 1, box.y - 1, box.width + 2, box.height + 2,
                                      box.first, box.last, 70 * test_roll(dice, 0, 1)});
        for (bool solid = true; box.width > 0 && test_roll(dice, 0, 5); solid = !solid) {
            box.grey = solid ? 255 - 60 * test_roll(dice, 0, 1) : 90 * !test_roll(dice, 0, 2);
            shape_draw(stack, box);
            box = (shape_box){box.x + 1,
                              box.y + 1,
                              box.width - 2,
                              box.height - 2,
                              box.first + !!test_roll(dice, 0, 4),
                              box.last - 1,
                              0};
        }
    }
    int empty = test_roll(dice, 0, 80);
    shape_draw(stack, (shape_box){0, 0, 99, 99, empty, empty, 0});
}

/* Returns a file in one of several formats, some with few greys. */
static char *roll_input(test_dice *dice) {
    static const char *const names[] = {"in.lpz", "in.goo",  "in.lpz",
                                        "in.ctb", "in.pwmx", "in.photon"};
    uint32_t width = test_roll(dice, 12, 24), height = test_roll(dice, 12, 24);
    test_stack stack = shape_random(dice, width, height, test_roll(dice, 8, 18));
    draw_nests(dice, &stack);
    int format = test_roll(dice, 0, LP_COUNT(names) - 1);
    double z_mm[REFERENCE_MOST_LAYERS];
    for (int i = 0, z = 0; i < (int)stack.layers; i++) {
        z += format < 2 && i > 1 && !test_roll(dice, 0, 3) ? 0 : 50;
        z_mm[i] = z / 1000.0;
    }
    char *path = shape_save(&stack, names[format], 0.05, 0.05, z_mm);
    free(stack.pixels);
    return path;
}

static char *roll_settings(test_dice *dice, trial *run) {
    run->setup = (reference_setup){.solid = test_roll(dice, 0, 3) ? 128 : test_roll(dice, 1, 255),
                                   .half_box = {3, 3},
                                   .half_box_um = 176,
                                   .drop_um = 250,
                                   .machine_um = 100000};
    run->delete = test_roll(dice, 0, 1) ? 80 : test_roll(dice, 0, 300);
    run->fill = test_roll(dice, 0, 1) ? 8000 : test_roll(dice, 0, 100);
    run->island_error = test_roll(dice, 1, 400);
    run->trap_error = test_roll(dice, 1, 400);
    char *text = test_format("solid=%d delete=%f fill=%f island_error=%f trap_error=%f",
                             run->setup.solid, run->delete *voxel_mm3, run->fill * voxel_mm3,
                             run->island_error * voxel_mm3, run->trap_error * voxel_mm3);
    run->extras = !test_roll(dice, 0, 2);
    if (!run->extras)
        return text;
    int bridge = test_roll(dice, 0, 2), drop = test_roll(dice, 0, 1), vent = test_roll(dice, 0, 4);
    return test_format("%s bridge=%f drop_empty=%s vent_diameter=%f vent_volume=0.004 vent_depth=0 "
                       "vent_severity=note",
                       text, 0.05 * bridge, drop ? "true" : "false", 0.06 * vent);
}

static judged judge(lp_context *ctx, trial *run, const char *path) {
    judged got = {.stack = test_stack_load(path)};
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    for (uint32_t i = 0; i < got.stack.layers; i++)
        run->setup.z_um[i] = (int)(1000 * lp_reader_z(reader, i) + 0.5);
    lp_reader_close(reader);
    run->setup.stack = &got.stack;
    got.found = reference_find(&run->setup);
    run->setup.stack = NULL;
    return got;
}

static void release(judged *got) {
    free(got->stack.pixels);
    json_decref(got->found.lines);
    for (int kind = 0; kind <= LP_KIND_HEIGHT; kind++)
        free(got->found.masks[kind].pixels);
}

static bool is_listed(const trial *run, const char *list, const char *action, int x, int y, int z) {
    size_t index;
    json_t *change;
    json_array_foreach(json_object_get(run->report, list), index, change) {
        const char *own;
        int first, last, box[4];
        json_unpack(change, "{ss si si s[iiii]}", "action", &own, "first_layer", &first,
                    "last_layer", &last, "box", &box[0], &box[1], &box[2], &box[3]);
        if (strcmp(own, action) == 0 && z >= first && z <= last && x >= box[0] &&
            x < box[0] + box[2] && y >= box[1] && y < box[1] + box[3])
            return true;
    }
    return false;
}

static bool is_in(const judged *stack, lp_kind kind, int x, int y, int z) {
    return *test_pixel(&stack->found.masks[kind], x, y, z);
}

/* Layer `z` of the input is `kept` of the output. Returns whether the pixel differs. */
static bool check_pixel(const trial *run, int x, int y, int z, int kept) {
    int was = *test_pixel(&run->before.stack, x, y, z);
    int now = *test_pixel(&run->after.stack, x, y, kept);
    bool floated = is_in(&run->before, LP_KIND_ISLAND, x, y, z);
    bool trapped = is_in(&run->before, LP_KIND_TRAP, x, y, z);
    EXPECT(run, run->extras || floated || trapped || !is_in(&run->after, LP_KIND_ISLAND, x, y, z),
           "%d,%d,%d now floats", x, y, z);
    if (was == now)
        return false;
    bool listed = is_listed(run, "changes", now ? "fill" : "delete", x, y, z) ||
                  is_listed(run, "changes", now ? "bridge" : "vent", x, y, z);
    EXPECT(run, listed, "%d,%d,%d changed unlisted", x, y, z);
    bool due = now ? now == 255 && (trapped || floated) : floated || was < run->setup.solid;
    EXPECT(run, run->extras || due, "%d,%d,%d went from %d to %d", x, y, z, was, now);
    return true;
}

static void check_pixels(const trial *run) {
    const test_stack *stack = &run->before.stack;
    long long differing = 0;
    uint32_t kept = 0;
    for (int z = 0; z < (int)stack->layers; z++) {
        bool dropped = is_listed(run, "changes", "drop", 0, 0, z);
        for (int y = 0; y < (int)stack->height; y++)
            for (int x = 0; x < (int)stack->width; x++)
                differing += dropped ? *test_pixel(stack, x, y, z) != 0
                                     : check_pixel(run, x, y, z, (int)kept);
        kept += !dropped;
    }
    EXPECT(run, kept == run->after.stack.layers, "layers were lost");
    EXPECT(run, differing == mend_number(json_object_get(run->report, "changed"), "pixels"),
           "%lld pixels differ", differing);
}

/* Of the reference's findings of one kind, those with at least so many voxels. */
static long long count_from(const judged *stack, lp_kind kind, int voxels) {
    long long count = 0;
    const char *line;
    json_t *times;
    json_object_foreach(stack->found.lines, line, times) {
        if (strncmp(line, lp_kind_name(kind), strlen(lp_kind_name(kind))) == 0 &&
            strtol(strstr(line, "voxels ") + 7, NULL, 10) >= voxels)
            count += json_integer_value(times);
    }
    return count;
}

static long long errors_of(const json_t *report, lp_kind kind) {
    const json_t *by_kind = json_object_get(json_object_get(report, "counts"), "by_kind");
    return mend_number(json_object_get(by_kind, lp_kind_name(kind)), "error");
}

static void check_errors(const trial *run, const json_t *before) {
    EXPECT(run,
           count_from(&run->after, LP_KIND_ISLAND, 0) <=
               count_from(&run->before, LP_KIND_ISLAND, 0),
           "a new island");
    EXPECT(run,
           count_from(&run->after, LP_KIND_TRAP, run->trap_error) ==
               errors_of(run->report, LP_KIND_TRAP),
           "the traps that remain are not those reported");
    for (lp_kind kind = LP_KIND_ISLAND; kind <= LP_KIND_HEIGHT; kind++) {
        long long was = errors_of(before, kind), now = errors_of(run->report, kind);
        /* A bridge or a hole may split one error in two. */
        EXPECT(run, now <= was || (run->extras && was), "a new error: %s", lp_kind_name(kind));
    }
}

/* The small bodies that remain are each accounted for. Layers keep their numbers. */
static void check_left(const trial *run) {
    const char *line;
    json_t *times;
    json_object_foreach(run->after.found.lines, line, times) {
        int numbers[5]; /* first, last, voxels, x, y */
        char *rest = (char *)line;
        for (size_t i = 0; i < LP_COUNT(numbers); i++)
            numbers[i] = (int)strtol(rest + strcspn(rest, "0123456789"), &rest, 10);
        if (strncmp(line, "island", 6) == 0 && numbers[2] <= run->delete)
            EXPECT(run, is_listed(run, "left", "delete", numbers[3], numbers[4], numbers[0]),
                   "forgotten: %s", line);
    }
    /* With the default size, every trap that has a black voxel is due. */
    const test_stack *stack = &run->after.stack;
    for (int z = 0; run->fill == 8000 && z < (int)stack->layers; z++)
        for (int y = 0; y < (int)stack->height; y++)
            for (int x = 0; x < (int)stack->width; x++) {
                bool due = is_in(&run->after, LP_KIND_TRAP, x, y, z);
                for (int other = 0; due && other < (int)stack->layers; other++)
                    due = run->setup.z_um[other] != run->setup.z_um[z] ||
                          !*test_pixel(stack, x, y, other);
                EXPECT(run, !due || is_listed(run, "left", "fill", x, y, z), "%d,%d,%d is unfilled",
                       x, y, z);
            }
}

static void try_seed(uint32_t seed, lp_backend backend, uint32_t *seen) {
    test_dice dice = {seed};
    trial run = {.seed = seed};
    const char *input = roll_input(&dice), *settings = roll_settings(&dice, &run);
    const char *output = test_path(test_format("out%s", strrchr(input, '.')));
    const char *again = test_path(test_format("again%s", strrchr(input, '.')));
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = backend, .threads = test_roll(&dice, 1, 3)});
    run.report = mend_in(ctx, input, output, settings);
    run.before = judge(ctx, &run, input);
    run.after = judge(ctx, &run, output);
    check_pixels(&run);
    json_t *before =
        shape_check(input, test_format("solid=%d island_error=%f trap_error=%f", run.setup.solid,
                                       run.island_error * voxel_mm3, run.trap_error * voxel_mm3));
    check_errors(&run, before);
    if (run.after.stack.layers == run.before.stack.layers)
        check_left(&run);
    json_t *second = mend_in(ctx, output, again, settings);
    EXPECT(&run, !*mend_summary(second, "changes") && mend_same_bytes(output, again),
           "a second run: %s", mend_summary(second, "changes"));
    for (size_t i = 0; i < LP_COUNT(actions); i++)
        seen[i] += strstr(mend_summary(run.report, "changes"), actions[i]) != NULL;
    json_decref(second);
    json_decref(before);
    json_decref(run.report);
    release(&run.before);
    release(&run.after);
    lp_context_destroy(ctx);
}

static void try_seeds(uint32_t usual, lp_backend backend) {
    uint32_t seen[LP_COUNT(actions)] = {0}, count = test_seeds(usual);
    for (uint32_t seed = 1; seed <= count; seed++)
        try_seed(seed, backend, seen);
    for (size_t i = 0; i < LP_COUNT(actions) && count >= 200; i++)
        cr_assert_geq(seen[i], count / 50, "the stacks hardly try %s", actions[i]);
}

Test(repair_random, keeps_its_promises) {
    try_seeds(300, LP_BACKEND_CPU);
}

Test(gpu_repair, keeps_its_promises) {
    try_seeds(12, LP_BACKEND_CUDA);
}
