/* Seeded chains of operations on the list of layers, with pixel nodes between them, against a
 * dense reference. Heights are whole micrometres here. */
#include "tests/operations/support/jobs.h"

enum { WIDTH = 37, HEIGHT = 9, AREA = WIDTH * HEIGHT, MOST_LAYERS = 4000, LONG_ENOUGH = 60 };

typedef struct {
    uint8_t pixels[AREA];
    int32_t top;
} dense_layer;

typedef struct {
    dense_layer *layers;
    int32_t count, layer_um;
    bool has_repeats;
} dense;

/* One step: it gives the node's keys, and fills `to`, which starts with no layers. */
typedef char *step(test_dice *dice, const dense *from, dense *to);

static dense_layer *push(dense *to, const uint8_t *pixels, int32_t top) {
    cr_assert_lt(to->count, MOST_LAYERS);
    dense_layer *layer = &to->layers[to->count++];
    *layer = (dense_layer){.top = top};
    if (pixels)
        memcpy(layer->pixels, pixels, AREA);
    return layer;
}

static int32_t under(const dense *stack, int32_t layer) {
    return layer ? stack->layers[layer - 1].top : 0;
}

static int32_t height_of(const dense *stack) {
    return under(stack, stack->count);
}

static int32_t whole_layers(int32_t um, int32_t layer_um) {
    return (2 * um + layer_um) / (2 * layer_um);
}

static void push_all(dense *to, const dense *from, int32_t by) {
    for (int32_t i = 0; i < from->count; i++)
        push(to, from->layers[i].pixels, from->layers[i].top + by);
}

static uint8_t mean_between(const dense *stack, int32_t pixel, int32_t low, int32_t high) {
    int32_t sum = 0;
    for (int32_t i = 0; i < stack->count; i++) {
        int32_t shared = LP_MIN(high, stack->layers[i].top) - LP_MAX(low, under(stack, i));
        sum += LP_MAX(shared, 0) * stack->layers[i].pixels[pixel];
    }
    return (uint8_t)((2 * sum + high - low) / (2 * (high - low)));
}

static void push_resliced(dense *to, const dense *from, int32_t base) {
    int32_t um = to->layer_um, count = LP_MAX(whole_layers(height_of(from), um), 1);
    for (int32_t i = 0; i < count; i++) {
        dense_layer *layer = push(to, NULL, base + (i + 1) * um);
        for (int32_t pixel = 0; pixel < AREA; pixel++)
            layer->pixels[pixel] = mean_between(from, pixel, i * um, (i + 1) * um);
    }
}

static int32_t any_height(test_dice *dice) {
    static const int32_t heights[] = {20, 25, 30, 50, 50, 50, 100, 130};
    return heights[test_roll(dice, 0, LP_COUNT(heights) - 1)];
}

/* Its two last columns are black, so that it can be moved. */
static char *random_file(test_dice *dice, const char *name, dense *out) {
    test_stack stack = test_stack_random(dice, WIDTH, HEIGHT, (uint32_t)test_roll(dice, 1, 12));
    job_fill(&stack, WIDTH - 2, 0, 2, HEIGHT, 0, stack.layers - 1, 0);
    *out = (dense){test_alloc(stack.layers * sizeof(dense_layer)), .layer_um = any_height(dice)};
    for (uint32_t i = 0; i < stack.layers; i++)
        push(out, test_pixel(&stack, 0, 0, i), (int32_t)(i + 1) * out->layer_um);
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.pixel_mm[1] = 0.05;
    about.layer_height_mm = out->layer_um / 1000.0;
    char *path = test_stack_save(&stack, name, &about);
    free(stack.pixels);
    return path;
}

static char *second_file(test_dice *dice, dense *out) {
    char *path = random_file(dice, test_format("%d.lpz", test_roll(dice, 0, 1 << 30)), out);
    int32_t by = test_roll(dice, 0, 2);
    for (int32_t i = 0; i < out->count; i++) {
        memmove(out->layers[i].pixels + by, out->layers[i].pixels, (size_t)(AREA - by));
        memset(out->layers[i].pixels, 0, (size_t)by);
    }
    return test_format("with = '%s', x = '%dpx'", path, by);
}

static char *step_range(test_dice *dice, const dense *from, dense *to) {
    int32_t first = test_roll(dice, 0, from->count / 2);
    int32_t last = test_roll(dice, first, from->count - 1), lowest = first;
    while (under(from, lowest) == from->layers[first].top)
        lowest--;
    for (int32_t i = first; i <= last; i++)
        push(to, from->layers[i].pixels, from->layers[i].top - under(from, lowest));
    return test_format("op = 'range', first = %d, last = %d", first, last);
}

static char *step_raise(test_dice *dice, const dense *from, dense *to) {
    int32_t by = test_roll(dice, 0, 200), added = whole_layers(by, from->layer_um);
    bool extend = test_roll(dice, 0, 1);
    for (int32_t i = 1; i <= added; i++)
        push(to, extend ? from->layers[0].pixels : NULL, i * from->layer_um);
    push_all(to, from, added * from->layer_um);
    return test_format("op = 'raise', by = '%dum', extend = %s", by, extend ? "true" : "false");
}

static char *step_reheight(test_dice *dice, const dense *from, dense *to) {
    if (from->has_repeats)
        return step_range(dice, from, to);
    int32_t um = to->layer_um = any_height(dice);
    bool nearest = test_roll(dice, 0, 2) == 0;
    push_resliced(to, from, 0);
    for (int32_t i = 0, at = 0; nearest && i < to->count; i++) {
        while (at + 1 < from->count && 2 * from->layers[at].top < (2 * i + 1) * um)
            at++;
        memcpy(to->layers[i].pixels, from->layers[at].pixels, AREA);
    }
    return test_format("op = 'reheight', to = '%dum', method = '%s'", um,
                       nearest ? "nearest" : "mean");
}

static char *step_concat(test_dice *dice, const dense *from, dense *to) {
    dense other;
    char *keys = second_file(dice, &other);
    push_all(to, from, 0);
    push_resliced(to, &other, height_of(from));
    return test_format("op = 'concat', %s", keys);
}

static char *step_merge(test_dice *dice, const dense *from, dense *to) {
    dense other;
    char *keys = second_file(dice, &other);
    push_all(to, from, 0);
    int32_t added = whole_layers(LP_MAX(height_of(&other) - height_of(from), 0), to->layer_um);
    while (added--)
        push(to, NULL, height_of(to) + to->layer_um);
    for (int32_t i = 0; i < to->count; i++)
        for (int32_t pixel = 0; pixel < AREA && under(to, i) < to->layers[i].top; pixel++) {
            uint8_t grey = mean_between(&other, pixel, under(to, i), to->layers[i].top);
            to->layers[i].pixels[pixel] = LP_MAX(to->layers[i].pixels[pixel], grey);
        }
    return test_format("op = 'merge', overlap = true, %s", keys);
}

static char *step_repeat(test_dice *dice, const dense *from, dense *to) {
    int32_t first = test_roll(dice, 0, from->count - 1), times = test_roll(dice, 1, 2);
    int32_t last = test_roll(dice, first, from->count - 1);
    for (int32_t i = 0; i < from->count; i++)
        for (int32_t n = i >= first && i <= last ? times : 0; n >= 0; n--)
            push(to, from->layers[i].pixels, from->layers[i].top);
    to->has_repeats = true;
    return test_format("op = 'repeat', layers = '%d..%d', times = %d", first, last, times);
}

/* These two run on either back end. One changes only some layers, and one reads a neighbour. */
static char *step_invert(test_dice *dice, const dense *from, dense *to) {
    int32_t first = test_roll(dice, 0, from->count - 1);
    push_all(to, from, 0);
    for (int32_t i = first; i < to->count; i++)
        for (int32_t pixel = 0; pixel < AREA; pixel++)
            to->layers[i].pixels[pixel] ^= 255;
    return test_format("op = 'invert', layers = '%d..'", first);
}

static char *step_z_max(test_dice *dice, const dense *from, dense *to) {
    (void)dice;
    push_all(to, from, 0);
    for (int32_t i = 0; i + 1 < to->count; i++)
        for (int32_t pixel = 0; pixel < AREA; pixel++)
            to->layers[i].pixels[pixel] =
                LP_MAX(to->layers[i].pixels[pixel], from->layers[i + 1].pixels[pixel]);
    return test_format("op = 'z-max', below = 0, above = 1");
}

static void assert_written(const dense *wanted, const char *job) {
    test_stack got = test_stack_load(test_path("out.lpz"));
    lp_stack stated = job_settings_of(test_path("out.lpz"));
    cr_assert_eq(got.layers, (uint32_t)wanted->count, "%u layers from\n%s", got.layers, job);
    cr_assert_float_eq(stated.layer_height_mm, wanted->layer_um / 1000.0, 1e-7, "%s", job);
    for (uint32_t i = 0; i < got.layers; i++) {
        cr_assert(!memcmp(test_pixel(&got, 0, 0, i), wanted->layers[i].pixels, AREA),
                  "the pixels of layer %u from\n%s", i, job);
        cr_assert_float_eq(stated.layers[i].of[LP_Z], wanted->layers[i].top / 1000.0, 1e-5,
                           "the Z of layer %u from\n%s", i, job);
    }
    free(got.pixels);
}

static void try_chain(lp_context *ctx, uint32_t seed, dense_layer *room[2]) {
    static step *const steps[] = {step_range, step_raise,  step_reheight, step_concat,
                                  step_merge, step_repeat, step_invert,   step_z_max};
    test_dice dice = {seed};
    dense now;
    char *input = random_file(&dice, "in.lpz", &now), *source = "input";
    char *nodes = test_format("# seed %u", seed);
    int32_t length = test_roll(&dice, 1, 5);
    for (int32_t i = 0; i < length && now.count < LONG_ENOUGH; i++) {
        dense next = {room[i % 2], 0, now.layer_um, now.has_repeats};
        char *keys = steps[test_roll(&dice, 0, LP_COUNT(steps) - 1)](&dice, &now, &next);
        nodes = test_format("%s\nnode.n%d = {from = '%s', %s}", nodes, i, source, keys);
        source = test_format("n%d", i);
        now = next;
    }
    char *job = test_format("%s\noutput.path = '%s'", nodes, test_path("out.lpz"));
    json_decref(test_run(ctx, job, input));
    assert_written(&now, job);
}

static void try_chains(lp_backend backend, uint32_t seeds) {
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = backend});
    dense_layer *room[] = {test_alloc(MOST_LAYERS * sizeof(dense_layer)),
                           test_alloc(MOST_LAYERS * sizeof(dense_layer))};
    for (uint32_t seed = 1; seed <= seeds; seed++)
        try_chain(ctx, seed, room);
    lp_context_destroy(ctx);
}

Test(layer_chains, match_the_dense_reference) {
    try_chains(LP_BACKEND_CPU, test_seeds(300));
}

Test(gpu_layer_chains, match_the_dense_reference) {
    try_chains(LP_BACKEND_CUDA, test_seeds(100));
}
