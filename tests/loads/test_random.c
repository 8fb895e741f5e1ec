/* Random stacks: the weakest cut against a plain maximum flow over every region, and the same
 * report on every back end and thread count. */
#include <math.h>
#include <stdlib.h>

#include "tests/loads/support/solids.h"

enum { SIDE = 48, AREA = SIDE * SIDE, LAYERS = 14, MOST_NODES = 400 };

/* Boxes that lean, fork, meet, float and end. */
static test_stack random_stack(test_dice *dice) {
    test_stack stack = test_stack_new(SIDE, SIDE, LAYERS);
    for (int boxes = test_roll(dice, 10, 50); boxes > 0; boxes--) {
        const int most = test_roll(dice, 0, 3) ? 4 : 24, lowest = test_roll(dice, -4, LAYERS - 1);
        const int first = LP_MAX(lowest, 0);
        shape_box box = {test_roll(dice, 0, SIDE - 1),
                         test_roll(dice, 0, SIDE - 1),
                         test_roll(dice, 1, most),
                         test_roll(dice, 1, most),
                         first,
                         first,
                         test_roll(dice, 0, 9) ? 255 : 0};
        int dx = test_roll(dice, -1, 1), dy = test_roll(dice, -1, 1);
        for (int left = test_roll(dice, 1, most > 4 ? 3 : LAYERS); left > 0; left--) {
            shape_draw(&stack, box);
            box = (shape_box){box.x + dx,   box.y + dy,   box.width, box.height,
                              box.last + 1, box.last + 1, box.grey};
        }
    }
    return stack;
}

/* Node 0 is the plate, and each region is one more. */
typedef struct {
    int count, labels[LAYERS][AREA];
    double contact[MOST_NODES][MOST_NODES], room[MOST_NODES][MOST_NODES];
    double pull[MOST_NODES], left[MOST_NODES];
    bool seen[MOST_NODES];
} reference;

static void fill(reference *at, const test_stack *stack, int layer, int x, int y) {
    if (x < 0 || y < 0 || x >= SIDE || y >= SIDE || at->labels[layer][y * SIDE + x] ||
        !*test_pixel(stack, x, y, layer))
        return;
    int below = layer ? at->labels[layer - 1][y * SIDE + x] : 0;
    at->labels[layer][y * SIDE + x] = at->count;
    at->pull[at->count]++;
    if (below || !layer)
        at->contact[below][at->count] = ++at->contact[at->count][below];
    for (int i = 0; i < 9; i++)
        fill(at, stack, layer, x + i % 3 - 1, y + i / 3 - 1);
}

/* Sends up to `most` from a node to the plate, and returns how much. */
static double send(reference *at, int node, double most) {
    at->seen[node] = node != 0;
    for (int next = 0; node && next <= at->count; next++) {
        double sent = at->seen[next] || at->room[node][next] < 1e-9
                          ? 0
                          : send(at, next, fmin(most, at->room[node][next]));
        at->room[node][next] -= sent;
        at->room[next][node] += sent;
        if (sent > 0)
            return sent;
    }
    return node ? 0 : most;
}

/* The pull over the area of the cut that stops a flow in which contacts carry `ratio` a pixel. */
static double cut_beyond(reference *at, double ratio) {
    for (int i = 0; i <= at->count; i++) {
        at->left[i] = at->pull[i];
        for (int j = 0; j <= at->count; j++)
            at->room[i][j] = at->contact[i][j] * ratio;
    }
    for (double sent = 1; sent > 0;) {
        memset(at->seen, 0, sizeof at->seen);
        sent = 0;
        for (int i = 1; i <= at->count && sent == 0; i++)
            if (at->left[i] > 1e-9 && !at->seen[i])
                at->left[i] -= sent = send(at, i, at->left[i]);
    }
    double pull = 0, area = 0;
    for (int i = 1; i <= at->count; i++) {
        pull += at->seen[i] * at->pull[i];
        for (int j = 0; j <= at->count; j++)
            area += (at->seen[i] && !at->seen[j]) * at->contact[i][j];
    }
    return area > 0 ? pull / area : 0;
}

static void mark_bonded(reference *at, int node) {
    at->seen[node] = true;
    for (int next = 0; next <= at->count; next++)
        if (at->contact[node][next] > 0 && !at->seen[next])
            mark_bonded(at, next);
}

static double weakest_cut(const test_stack *stack) {
    reference *at = calloc(1, sizeof *at);
    double worst = 0;
    for (int layer = 0; layer < LAYERS; layer++) {
        memset(at->pull, 0, sizeof at->pull);
        for (int i = 0; i < AREA; i++)
            if (*test_pixel(stack, i % SIDE, i / SIDE, layer) && !at->labels[layer][i]) {
                cr_assert_lt(++at->count, MOST_NODES);
                fill(at, stack, layer, i % SIDE, i / SIDE);
            }
        memset(at->seen, 0, sizeof at->seen);
        mark_bonded(at, 0);
        for (int i = 0; i <= at->count; i++)
            at->pull[i] *= at->seen[i];
        for (double found; (found = cut_beyond(at, worst)) > worst * (1 + 1e-7);)
            worst = found;
    }
    free(at);
    return worst * 0.015 / 4.8;
}

Test(loads_random, the_weakest_cut_is_found) {
    for (uint32_t seed = 1; seed <= test_seeds(150); seed++) {
        test_stack stack = random_stack(&(test_dice){seed});
        const char *path = shape_save(&stack, "in.lpz", 0.1, 0.1, NULL);
        double wanted = weakest_cut(&stack);
        free(stack.pixels);
        /* Whatever is the least ratio that is reported, the worst is the same. */
        const char *least =
            test_format("overload_note=%g", fmax(seed % 2 ? 0.9 * wanted : 0, 0.001));
        double got =
            loads_highest(loads_check(path, test_format("load_terms=area %s", least)), "ratio");
        cr_assert(fabs(got - wanted) <= 0.002 * wanted + 1e-5, "seed %u: %g, and not %g", seed, got,
                  wanted);
        /* The cuts that are kept for bending are real ones, so none is weaker than the weakest. */
        got = loads_highest(loads_check(path, test_format("load_terms=bending %s", least)),
                            "straight_ratio");
        cr_assert_leq(got, 1.002 * wanted + 1e-5, "seed %u", seed);
    }
}

/* With this many threads and this much memory, overloads and sway each have a task. */
static const lp_context_params two_tasks = {LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU,
                                            .threads = 24, .memory = 1536U << 20};

static const char finds_much[] = "overload_note = 0.001\nsway_warning = 0.00001\n";

/* Frees the stack, and gives the check's report, which must be the same as with one thread. */
static const char *compare_with_one_thread(const lp_context_params *params, test_stack stack,
                                           const char *settings, uint32_t seed) {
    const char *job = test_format(
        "[node.c]\nop = 'check'\nfrom = 'input'\nonly = 'overload,sway'\nareas = true\n%s",
        settings);
    const lp_context_params one = {LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU,
                                   .threads = 1};
    const char *path = shape_save(&stack, "in.lpz", 0.2, 0.25, NULL);
    free(stack.pixels);
    char *lines[2];
    for (int i = 0; i < 2; i++) {
        lp_context *ctx = test_context(i ? &one : params);
        json_t *report = test_run(ctx, job, path);
        lines[i] = json_dumps(json_object_get(report, "nodes"), JSON_COMPACT);
        json_decref(report);
        lp_context_destroy(ctx);
    }
    cr_assert(strcmp(lines[0], lines[1]) == 0, "seed %u", seed);
    const char *line = test_format("%s", lines[0]);
    free(lines[0]);
    free(lines[1]);
    return line;
}

static void compare_small_stacks(uint32_t seeds, const lp_context_params *params) {
    size_t undersides = 0;
    for (uint32_t seed = 1; seed <= seeds; seed++) {
        test_dice dice = {seed};
        test_stack stack = seed % 3 ? random_stack(&dice) : shape_random(&dice, 70, 50, 9);
        const char *report = compare_with_one_thread(params, stack, finds_much, seed);
        undersides += strstr(report, "\"underside\":true") != NULL;
    }
    cr_assert_gt(undersides, 0);
}

Test(loads_random, threads_change_nothing) {
    compare_small_stacks(10 + test_seeds(50), &two_tasks);
}

/* Random stacks side by side and on top of each other, with a layer of noise in the middle. */
static test_stack crowded_stack(test_dice *dice) {
    enum { TILES = 10, STOREYS = 3 };
    test_stack stack = test_stack_new(TILES * SIDE, TILES * SIDE, STOREYS * LAYERS + 1);
    for (uint32_t i = 0; i < STOREYS * TILES * TILES; i++) {
        test_stack tile = random_stack(dice);
        uint32_t x = i % TILES * SIDE, y = i / TILES % TILES * SIDE, storey = i / TILES / TILES;
        for (uint32_t row = 0; row < LAYERS * SIDE; row++)
            memcpy(test_pixel(&stack, x, y + row % SIDE, storey * LAYERS + !!storey + row / SIDE),
                   tile.pixels + row * SIDE, SIDE);
        free(tile.pixels);
    }
    for (uint32_t y = 0; y < stack.height; y += 2)
        for (uint32_t x = 0; x < stack.width; x += 2)
            *test_pixel(&stack, x, y, LAYERS) = 255;
    return stack;
}

/* A small stack is one batch, so its two tasks never work at the same time. */
Test(loads_random, two_tasks_side_by_side_find_and_forget_what_one_does) {
    for (uint32_t seed = 0; seed < test_seeds(2); seed++) {
        test_dice dice = {seed};
        const char *report =
            compare_with_one_thread(&two_tasks, crowded_stack(&dice), finds_much, seed);
        cr_assert(strstr(report, "At layer 14 the print is too intricate"));
        cr_assert(strstr(report, "\"kind\":\"overload\"") && strstr(report, "\"kind\":\"sway\""));
    }
}

/* A spine that forks again and again, and two beds of pins that join its top one after the other.
 * Each pin adds to the cuts of every fork, so there are far more of those than of links. */
static test_stack spine_and_pins(void) {
    enum { BED = 440, FORKS = 22, TOP = 2 * FORKS + 12, SPINE = 400, EDGE = SPINE + 4 };
    test_stack stack = test_stack_new(2 * BED + 4, EDGE + BED, TOP + 1);
    for (int fork = 0; fork < FORKS; fork++) {
        shape_draw(&stack, (shape_box){16 * fork, 0, 12, SPINE, 2 * fork, TOP, 255});
        shape_draw(&stack,
                   (shape_box){16 * fork, 0, BED - 16 * fork, SPINE, 2 * fork, 2 * fork + 1, 255});
    }
    shape_draw(&stack, (shape_box){BED - 40, 0, 40, SPINE, 2 * FORKS, TOP, 255});
    for (int bed = 0; bed < 2; bed++) {
        const int left = bed * (BED + 4), joins = 2 * FORKS + 4 + 4 * bed;
        shape_draw(&stack, (shape_box){left, EDGE, BED, BED, 0, joins - 2, 255});
        for (int y = EDGE; y < EDGE + BED; y += 2)
            for (int x = left; x < left + BED; x += 2)
                *test_pixel(&stack, x, y, joins - 1) = 255;
        shape_draw(&stack, (shape_box){0, EDGE, left + BED, BED, joins, TOP, 255});
        shape_draw(&stack, (shape_box){BED - 40, 0, 40, EDGE, joins, TOP, 255});
    }
    return stack;
}

/* The task for sway keeps no cuts, and it is the one that tells where the print was forgotten. */
Test(loads_random, two_tasks_both_forget_where_there_are_too_many_cuts) {
    const char *report =
        compare_with_one_thread(&two_tasks, spine_and_pins(), "strength = 1000\n", 0);
    cr_assert(
        strstr(report, "At layer 53 the print is too intricate to follow its loads, so what"));
    test_result alone = test_shell("layerpipe check --only sway '%s'", test_path("in.lpz"));
    cr_assert(*alone.out && !strstr(alone.out, "what lies below"), "%.200s", alone.out);
}

Test(gpu_loads, agrees_with_the_cpu) {
    compare_small_stacks(10 + test_seeds(30), &(lp_context_params){LP_INIT(lp_context_params),
                                                                   .backend = LP_BACKEND_CUDA});
}
