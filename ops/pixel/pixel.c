/* Adds per-pixel tasks to a plan, fusing each with those that it reads where that saves work. */
#include "ops/pixel/pixel.h"

#include <string.h>

#include "ops/pixel/simplify.h"

enum { NO_ROOM = -1, MOST_OPERANDS = 3 };

static bool same_layers(lp_ref a, lp_ref b) {
    return a.task == b.task && a.offset == b.offset && a.fixed == b.fixed;
}

/* Each of the add_ functions returns the number of a value, or NO_ROOM. */
static int add_input(const lp_build *build, lp_pixel_formula *formula, lp_ref ref) {
    lp_pixel_program *program = &formula->program;
    for (int i = 0; i < program->input_count; i++)
        if (same_layers(formula->inputs[i], ref))
            return i;
    lp_type type = lp_build_peek(build, ref)->type;
    if (program->input_count == LP_PIXEL_INPUTS || (type == LP_DATA && program->tiled))
        return NO_ROOM;
    program->tiled |= (type == LP_DATA) << program->input_count;
    program->masks |= (type == LP_MASK) << program->input_count;
    formula->inputs[program->input_count] = ref;
    return program->input_count++;
}

static int add_step(lp_pixel_program *program, const lp_pixel_step *step, bool may_reuse) {
    for (int s = 0; may_reuse && s < program->step_count; s++)
        if (memcmp(&program->steps[s], step, sizeof *step) == 0)
            return LP_PIXEL_INPUTS + s;
    if (program->step_count == LP_PIXEL_STEPS)
        return NO_ROOM;
    program->steps[program->step_count] = *step;
    return LP_PIXEL_INPUTS + program->step_count++;
}

static int add_program(const lp_build *build, lp_pixel_formula *formula, const lp_task_def *task) {
    const lp_pixel_program *program = task->args.data;
    int renamed[LP_PIXEL_VALUES] = {0}, value = NO_ROOM;
    for (uint32_t i = 0; i < task->input_count; i++) {
        renamed[i] = add_input(build, formula, task->inputs[i]);
        if (renamed[i] == NO_ROOM)
            return NO_ROOM;
    }
    for (int s = 0; s < program->step_count; s++) {
        lp_pixel_step step = program->steps[s];
        for (int i = 0; i < 3; i++)
            step.of[i] = (uint8_t)renamed[step.of[i]];
        value = renamed[LP_PIXEL_INPUTS + s] = add_step(&formula->program, &step, true);
        if (value == NO_ROOM)
            return NO_ROOM;
    }
    return value;
}

/* A constant is a table of one grey, over any other value. */
static int add_constant(lp_pixel_program *program, uint8_t grey, uint8_t other) {
    lp_pixel_step step = {.rule = LP_PIXEL_TABLE, .of = {other, other, other}};
    memset(step.table, grey, sizeof step.table);
    return add_step(program, &step, true);
}

static bool all_fixed(const lp_ref *refs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!refs[i].fixed)
            return false;
    return true;
}

/* The task behind `ref`, if its program may become part of its reader's. */
static const lp_task_def *fusable(const lp_build *build, lp_ref ref) {
    const lp_task_def *task = lp_build_peek(build, ref);
    if (task->kernel != &lp_pixel_kernel || ref.offset != 0)
        return NULL;
    if (!ref.fixed)
        return ref.shared ? NULL : task;
    /* A fixed picture is computed only once, but a screenful of tiles is millions of runs. */
    const lp_pixel_program *program = task->args.data;
    return program->tiled && all_fixed(task->inputs, task->input_count) ? task : NULL;
}

/* Roughly, the time for a layer. A table is far quicker than a merge, and a mask has fewer runs
 * than a grey layer, so a threshold is best done before a merge and not within it. */
static uint32_t cost_of(const lp_pixel_program *program) {
    if (lp_pixel_is_table(program))
        return 1;
    uint32_t masks = (uint32_t)__builtin_popcount(program->masks);
    return 3 * masks + 8 * (program->input_count - masks);
}

typedef struct {
    lp_pixel_step step; /* its `of` index `from` */
    lp_ref from[MOST_OPERANDS];
    uint32_t count;
} request;

typedef struct {
    lp_pixel_formula formula;
    lp_pixel_range range;
    uint32_t cost; /* with that of the operands that stay tasks of their own */
} candidate;

/* Makes a formula of the request with the operands in `fused` taken in. At least one is not flat.
 */
static bool try_fusing(const lp_build *build, const request *wanted, uint32_t fused,
                       candidate *out) {
    enum { SCREEN_OF_TILES = 1000 };
    lp_pixel_program *program = &out->formula.program;
    program->input_count = program->step_count = program->tiled = program->masks = 0;
    out->cost = 0;
    int values[MOST_OPERANDS] = {0}, varying = 0;
    uint8_t grey;
    for (uint32_t i = 0; i < wanted->count; i++) {
        const lp_task_def *task = fusable(build, wanted->from[i]);
        bool fuse = fused >> i & 1;
        if (fuse && !task)
            return false;
        if (lp_build_is_flat(build, wanted->from[i], &grey))
            continue;
        if (task && !fuse)
            out->cost += wanted->from[i].fixed ? SCREEN_OF_TILES : cost_of(task->args.data);
        varying = values[i] = fuse ? add_program(build, &out->formula, task)
                                   : add_input(build, &out->formula, wanted->from[i]);
        if (varying == NO_ROOM)
            return false;
    }
    lp_pixel_step step = wanted->step;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        int value = lp_build_is_flat(build, wanted->from[step.of[i]], &grey)
                        ? add_constant(program, grey, (uint8_t)varying)
                        : values[step.of[i]];
        if (value == NO_ROOM)
            return false;
        step.of[i] = (uint8_t)value;
    }
    if (add_step(program, &step, false) == NO_ROOM)
        return false;
    out->range = lp_pixel_simplify(&out->formula);
    out->cost += cost_of(program);
    return true;
}

static bool changes_nothing(const lp_pixel_program *program) {
    if (!lp_pixel_is_table(program))
        return false;
    for (int grey = 0; grey < 256; grey += program->masks ? 255 : 1)
        if (program->steps[0].table[grey] != grey)
            return false;
    return true;
}

static lp_status add_task(const lp_build *build, candidate *chosen, lp_ref *out) {
    lp_pixel_program *program = &chosen->formula.program;
    if (chosen->range.is_flat)
        return lp_build_flat(build, chosen->range.grey, out);
    if (changes_nothing(program)) {
        *out = chosen->formula.inputs[0];
        return LP_OK;
    }
    program->fixed = 0;
    for (int i = 0; i < program->input_count; i++)
        program->fixed |= chosen->formula.inputs[i].fixed << i;
    size_t size = offsetof(lp_pixel_program, steps) + program->step_count * sizeof(lp_pixel_step);
    lp_task_def task = {.kernel = &lp_pixel_kernel,
                        .type = chosen->range.is_mask ? LP_MASK : LP_GREY,
                        .args = {program, size},
                        .inputs = chosen->formula.inputs,
                        .input_count = program->input_count};
    LP_TRY(lp_build_task(build, &task, out));
    out->fixed = all_fixed(task.inputs, task.input_count);
    return LP_OK;
}

static lp_status add_request(const lp_build *build, const request *wanted, lp_ref *out) {
    const lp_pixel_step *step = &wanted->step;
    uint8_t greys[MOST_OPERANDS] = {0};
    uint32_t flat = 0;
    for (uint32_t i = 0; i < wanted->count; i++)
        flat += lp_build_is_flat(build, wanted->from[i], &greys[i]);
    if (flat == wanted->count)
        return lp_build_flat(build,
                             lp_pixel_apply(step->rule, step->table, greys[step->of[0]],
                                            greys[step->of[1]], greys[step->of[2]]),
                             out);
    candidate best, other;
    try_fusing(build, wanted, 0, &best); /* there is always room for the operands themselves */
    for (uint32_t fused = 1; fused < 1u << wanted->count; fused++)
        if (try_fusing(build, wanted, fused, &other) && other.cost <= best.cost)
            best = other;
    return add_task(build, &best, out);
}

lp_status lp_pixel_table(const lp_build *build, lp_ref from, const uint8_t table[256],
                         lp_ref *out) {
    request wanted = {.step.rule = LP_PIXEL_TABLE, .from = {from}, .count = 1};
    memcpy(wanted.step.table, table, sizeof wanted.step.table);
    return add_request(build, &wanted, out);
}

static lp_status add_line(const lp_build *build, lp_ref from, int start, int slope, lp_ref *out) {
    uint8_t table[256];
    for (int grey = 0; grey < 256; grey++)
        table[grey] = (uint8_t)LP_CLAMP(start + slope * grey, 0, 255);
    return lp_pixel_table(build, from, table, out);
}

lp_status lp_pixel_threshold(const lp_build *build, lp_ref from, int32_t at, lp_ref *out) {
    return add_line(build, from, 255 * (1 - at), 255, out);
}

lp_status lp_pixel_invert(const lp_build *build, lp_ref from, lp_ref *out) {
    return add_line(build, from, 255, -1, out);
}

lp_status lp_pixel_tiled(const lp_build *build, lp_ref tile, lp_ref *out) {
    return add_line(build, tile, 0, 1, out);
}

lp_status lp_pixel_pair(const lp_build *build, lp_pixel_rule rule, lp_ref a, lp_ref b,
                        lp_ref *out) {
    request wanted = {.step = {.rule = (uint8_t)rule, .of = {0, 1, 0}}, .from = {a, b}, .count = 2};
    return add_request(build, &wanted, out);
}

lp_status lp_pixel_fold(const lp_build *build, lp_pixel_rule rule, const lp_ref *from,
                        uint32_t count, lp_ref *out) {
    lp_ref result = from[0];
    for (uint32_t i = 1; i < count; i++)
        LP_TRY(lp_pixel_pair(build, rule, result, from[i], &result));
    *out = result;
    return LP_OK;
}

lp_status lp_pixel_select(const lp_build *build, lp_ref mask, lp_ref lit, lp_ref dark,
                          lp_ref *out) {
    request wanted = {
        .step = {.rule = LP_PIXEL_SELECT, .of = {0, 1, 2}}, .from = {mask, lit, dark}, .count = 3};
    return add_request(build, &wanted, out);
}
