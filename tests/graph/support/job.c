#include "tests/graph/support/job.h"

#include <stdio.h>

static bool one_in(test_dice *dice, int32_t chances) {
    return test_roll(dice, 1, chances) == 1;
}

static uint32_t roll_side(test_dice *dice, int32_t usual) {
    if (one_in(dice, 8))
        return test_roll(dice, 1, 3);
    return test_roll(dice, 1, one_in(dice, 10) ? 4 * usual : usual);
}

static void roll_input(test_dice *dice, graph_job *job) {
    /* Sums of powers of two, which every format keeps exactly. */
    static const double pitches[] = {0.046875, 0.046875, 0.03125, 0.0625};
    lp_stack_init(&job->about);
    job->about.layer_height_mm = 0.05;
    for (int axis = 0; axis < 2; axis++)
        job->about.pixel_mm[axis] = pitches[test_roll(dice, 0, LP_COUNT(pitches) - 1)];
    bool dot = one_in(dice, 40);
    uint32_t width = dot ? 1 : roll_side(dice, 45), height = dot ? 1 : roll_side(dice, 25);
    uint32_t layers = test_roll(dice, 1, GRAPH_MOST_LAYERS);
    job->about.bottom_layers = test_roll(dice, 1, (int32_t)layers);
    job->values[job->value_count++] = test_stack_random(dice, width, height, layers);
}

static const graph_op *roll_op(test_dice *dice, bool per_pixel) {
    int32_t families = 1, ops = 0;
    while (graph_families[families])
        families++;
    /* The first family is the per-pixel one, whose chains are what the planner fuses. */
    const graph_op *family = graph_families[per_pixel ? 0 : test_roll(dice, 0, families - 1)];
    while (family[ops].name)
        ops++;
    return &family[test_roll(dice, 0, ops - 1)];
}

static void say_value(graph_text *toml, uint32_t value, int32_t offset) {
    graph_print(toml, value ? "\"n%u" : "\"input", value);
    graph_print(toml, offset ? "[%+d]\"" : "\"", offset);
}

static void roll_sources(const graph_job *job, graph_node *node) {
    test_dice *dice = node->dice;
    size_t area = (size_t)node->width * node->height;
    int32_t newest = (int32_t)job->value_count - 1;
    graph_print(&node->toml, "from = [");
    for (uint32_t i = 0; i < node->from_count; i++) {
        graph_source *source = &node->from[i];
        graph_print(&node->toml, "%s", i ? ", " : "");
        if (one_in(dice, i ? 5 : 30)) {
            source->grey = one_in(dice, 3) ? 255 * test_roll(dice, 0, 1) : test_roll(dice, 0, 255);
            memset(node->flats + i * area, source->grey, area);
            graph_print(&node->toml, "%u", source->grey);
            continue;
        }
        uint32_t value = one_in(dice, i ? 4 : 2) ? newest : test_roll(dice, 0, newest);
        int32_t reach = one_in(dice, 8) ? GRAPH_MOST_LAYERS : 2;
        source->stack = &job->values[value];
        source->offset = one_in(dice, 3) ? test_roll(dice, -reach, reach) : 0;
        say_value(&node->toml, value, source->offset);
    }
    graph_say(node, "]");
}

static void roll_range(const graph_job *job, graph_node *node) {
    if (one_in(node->dice, 5)) {
        node->last_layer = job->about.bottom_layers - 1;
        graph_say(node, "layers = \"bottom\"");
        return;
    }
    node->first_layer = test_roll(node->dice, 0, (int32_t)node->layers - 1);
    node->last_layer = test_roll(node->dice, (int32_t)node->first_layer, (int32_t)node->layers - 1);
    graph_say(node, "layers = \"%u..%u\"", node->first_layer, node->last_layer);
}

static void keep_node(graph_job *job, const graph_op *op, graph_node *node) {
    /* Nodes may stand in any order. */
    graph_text both = {0};
    bool before = one_in(node->dice, 3);
    graph_print(&both, "%s%s", before ? node->toml.text : job->toml.text,
                before ? job->toml.text : node->toml.text);
    free(job->toml.text);
    job->toml = both;
    if (node->expected)
        json_object_set(job->expected, node->name, node->expected);
    if (op->statistics)
        return;
    for (uint32_t layer = 0; layer < node->layers; layer++)
        if (layer < node->first_layer || layer > node->last_layer)
            memcpy(graph_out(node, layer), graph_layer(node, 0, (int32_t)layer),
                   (size_t)node->width * node->height);
    job->sets_settings[job->value_count] = strncmp(op->name, "settings", 8) == 0;
    job->values[job->value_count++] = node->out;
    node->out.pixels = NULL;
}

static bool add_node(test_dice *dice, graph_job *job, const graph_op *op) {
    const test_stack *input = &job->values[0];
    char name[24];
    if (op->statistics)
        snprintf(name, sizeof name, "s%zu", job->toml.size);
    else
        snprintf(name, sizeof name, "n%u", job->value_count);
    graph_node node = {
        .dice = dice,
        .name = name,
        .width = input->width,
        .height = input->height,
        .layers = input->layers,
        .pixel_mm = {job->about.pixel_mm[0], job->about.pixel_mm[1]},
        .last_layer = input->layers - 1,
        .from_count = test_roll(dice, (int32_t)op->min_from, (int32_t)op->max_from),
        .out = test_stack_new(input->width, input->height, input->layers),
        .flats = test_stack_new(input->width, input->height, GRAPH_MOST_SOURCES + 1).pixels,
    };
    graph_say(&node, "[node.%s]\nop = \"%s\"", name, op->name);
    if (node.from_count)
        roll_sources(job, &node);
    if (!op->whole_stack && one_in(dice, 4))
        roll_range(job, &node);
    op->make(&node);
    if (!node.rejected)
        keep_node(job, op, &node);
    json_decref(node.expected);
    free(node.toml.text);
    free(node.out.pixels);
    free(node.flats);
    return !node.rejected;
}

static void add_outputs(test_dice *dice, graph_job *job) {
    static const char *const names[GRAPH_MOST_OUTPUTS] = {"a.lpz", "b.lpz", "c.lpz"};
    int32_t newest = (int32_t)job->value_count - 1;
    job->output_count = test_roll(dice, 1, GRAPH_MOST_OUTPUTS);
    for (uint32_t i = 0; i < GRAPH_MOST_OUTPUTS && i < job->output_count; i++) {
        job->outputs[i] = i ? test_roll(dice, 0, newest) : newest;
        job->paths[i] = test_path(names[i]);
        graph_print(&job->toml, "[[output]]\npath = '%s'\nfrom = ", job->paths[i]);
        say_value(&job->toml, job->outputs[i], 0);
        graph_print(&job->toml, "\n");
    }
    for (uint32_t i = 0; i < job->value_count; i++) /* settings that reach no output are refused */
        if (job->sets_settings[i])
            graph_print(&job->toml, "[[output]]\npath = '%s%u.lpz'\nfrom = 'n%u'\n",
                        test_path("timed"), i, i);
}

graph_job graph_job_roll(test_dice *dice, const graph_op *focus) {
    enum { TRIES = 8 };
    graph_job job = {.expected = json_object()};
    graph_print(&job.toml, "\n");
    roll_input(dice, &job);
    bool per_pixel = one_in(dice, 4);
    int32_t nodes = focus ? test_roll(dice, 0, 2) : test_roll(dice, 1, GRAPH_MOST_NODES);
    for (int32_t i = 0; i < nodes; i++)
        add_node(dice, &job, roll_op(dice, per_pixel || one_in(dice, 4)));
    for (int tries = 0; focus && tries < TRIES && !add_node(dice, &job, focus);)
        tries++;
    add_outputs(dice, &job);
    return job;
}

void graph_job_release(graph_job *job) {
    for (uint32_t i = 0; i < job->value_count; i++)
        free(job->values[i].pixels);
    json_decref(job->expected);
    free(job->toml.text);
}
