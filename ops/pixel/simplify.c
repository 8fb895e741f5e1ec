#include "ops/pixel/simplify.h"

#include <string.h>

static bool is_mask_grey(uint8_t grey) {
    return grey == 0 || grey == 255;
}

/* The table that gives `value`, if one does. */
static const lp_pixel_step *table_of(const lp_pixel_program *program, uint8_t value) {
    if (value < LP_PIXEL_INPUTS)
        return NULL;
    const lp_pixel_step *step = &program->steps[value - LP_PIXEL_INPUTS];
    return step->rule == LP_PIXEL_TABLE ? step : NULL;
}

/* If all of a step's operands are one value, or tables of it, the step is a table of it too. */
static void collapse(const lp_pixel_program *program, lp_pixel_step *step, const bool *is_mask) {
    const lp_pixel_step *tables[3];
    uint8_t roots[3];
    for (int i = 0; i < 3; i++) {
        tables[i] = table_of(program, step->of[i]);
        roots[i] = tables[i] ? tables[i]->of[0] : step->of[i];
    }
    if (roots[0] != roots[1] || roots[0] != roots[2])
        return;
    lp_pixel_step whole = {.rule = LP_PIXEL_TABLE, .of = {roots[0], roots[0], roots[0]}};
    for (int entry = 0; entry < 256; entry++) {
        /* The entries that a mask never reaches repeat the others, so equal work looks equal. */
        uint8_t grey = is_mask[roots[0]] && entry ? 255 : (uint8_t)entry, of[3];
        for (int i = 0; i < 3; i++)
            of[i] = tables[i] ? tables[i]->table[grey] : grey;
        whole.table[entry] = lp_pixel_apply(step->rule, step->table, of[0], of[1], of[2]);
    }
    *step = whole;
}

static bool gives_mask(const lp_pixel_step *step, const bool *is_mask) {
    if (step->rule != LP_PIXEL_TABLE)
        return is_mask[step->of[1]] && is_mask[step->of[2]]; /* c repeats a, except in a select */
    for (int grey = 0; grey < 256; grey++)
        if (!is_mask_grey(step->table[grey]))
            return false;
    return true;
}

static void drop_unused(lp_pixel_formula *formula) {
    lp_pixel_program *program = &formula->program;
    bool used[LP_PIXEL_VALUES] = {false};
    used[LP_PIXEL_INPUTS + program->step_count - 1] = true;
    for (int s = program->step_count - 1; s >= 0; s--)
        for (int i = 0; i < 3; i++)
            used[program->steps[s].of[i]] |= used[LP_PIXEL_INPUTS + s];

    uint8_t renamed[LP_PIXEL_VALUES] = {0}, inputs = 0, steps = 0, tiled = 0, masks = 0;
    for (int i = 0; i < program->input_count; i++) {
        if (!used[i])
            continue;
        tiled |= (program->tiled >> i & 1) << inputs;
        masks |= (program->masks >> i & 1) << inputs;
        formula->inputs[inputs] = formula->inputs[i];
        renamed[i] = inputs++;
    }
    for (int s = 0; s < program->step_count; s++) {
        if (!used[LP_PIXEL_INPUTS + s])
            continue;
        lp_pixel_step step = program->steps[s];
        for (int i = 0; i < 3; i++)
            step.of[i] = renamed[step.of[i]];
        renamed[LP_PIXEL_INPUTS + s] = LP_PIXEL_INPUTS + steps;
        program->steps[steps++] = step;
    }
    program->input_count = inputs;
    program->step_count = steps;
    program->tiled = tiled;
    program->masks = masks;
}

lp_pixel_range lp_pixel_simplify(lp_pixel_formula *formula) {
    lp_pixel_program *program = &formula->program;
    bool is_mask[LP_PIXEL_VALUES] = {false};
    for (int i = 0; i < program->input_count; i++)
        is_mask[i] = program->masks >> i & 1;
    for (int s = 0; s < program->step_count; s++) {
        collapse(program, &program->steps[s], is_mask);
        is_mask[LP_PIXEL_INPUTS + s] = gives_mask(&program->steps[s], is_mask);
    }
    const lp_pixel_step *last = &program->steps[program->step_count - 1];
    lp_pixel_range range = {
        .is_mask = is_mask[LP_PIXEL_INPUTS + program->step_count - 1],
        .is_flat = last->rule == LP_PIXEL_TABLE && memcmp(last->table, last->table + 1, 255) == 0,
        .grey = last->table[0],
    };
    drop_unused(formula);
    return range;
}
