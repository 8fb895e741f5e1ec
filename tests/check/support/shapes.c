#include "tests/check/support/shapes.h"

void shape_draw(const test_stack *stack, shape_box box) {
    for (int z = LP_MAX(box.first, 0); z <= LP_MIN(box.last, (int)stack->layers - 1); z++)
        for (int y = LP_MAX(box.y, 0); y < LP_MIN(box.y + box.height, (int)stack->height); y++)
            for (int x = LP_MAX(box.x, 0); x < LP_MIN(box.x + box.width, (int)stack->width); x++)
                *test_pixel(stack, x, y, z) = box.grey;
}

/* At most `most` along each axis, and starting within `within`. */
static shape_box roll_box(test_dice *dice, shape_box within, int most, uint8_t grey) {
    shape_box box = {.grey = grey};
    box.x = within.x + test_roll(dice, 0, within.width - 1);
    box.y = within.y + test_roll(dice, 0, within.height - 1);
    box.first = test_roll(dice, within.first, within.last);
    box.width = test_roll(dice, 1, most);
    box.height = test_roll(dice, 1, most);
    box.last = box.first + test_roll(dice, 0, most);
    return box;
}

static void draw_vessel(test_dice *dice, const test_stack *stack, shape_box whole) {
    shape_box wall = roll_box(dice, (shape_box){0, 0, 8, 8, -2, whole.last / 2, 0}, 12, 255);
    wall.width += 5;
    wall.height += 5;
    wall.last += 3;
    shape_draw(stack, wall);
    shape_draw(stack, (shape_box){wall.x + 1, wall.y + 1, wall.width - 2, wall.height - 2,
                                  wall.first + 1, wall.last - 1, 0});
    for (int holes = test_roll(dice, 0, 2); holes > 0; holes--) {
        shape_box hole = roll_box(dice, wall, test_roll(dice, 1, 4), 0);
        *(test_roll(dice, 0, 1) ? &hole.width : &hole.last) += 30;
        shape_draw(stack, hole);
    }
}

/* A column, and a block that starts in mid-air on its corner or on a thin line from it. */
static void draw_flag(test_dice *dice, const test_stack *stack, shape_box whole) {
    shape_box pole = roll_box(dice, (shape_box){0, 0, 5, 5, 1, LP_MAX(whole.last, 1), 0}, 6, 255);
    int gap = test_roll(dice, 0, 2), x = pole.x + pole.width, y = pole.y + pole.height;
    shape_draw(stack, (shape_box){x, y - 1, gap + (gap > 0), test_roll(dice, 1, 3), pole.first,
                                  pole.last, 255});
    shape_box block = {x + gap, y, 0, 0, pole.first, pole.last, 255};
    block.width = test_roll(dice, 3, 12);
    block.height = test_roll(dice, 3, 12);
    shape_draw(stack, block);
    pole.first = 0;
    shape_draw(stack, pole);
}

test_stack shape_random(test_dice *dice, uint32_t width, uint32_t height, uint32_t layers) {
    if (test_roll(dice, 0, 4) == 0)
        return test_stack_random(dice, width, height, layers);
    test_stack stack = test_stack_new(width, height, layers);
    shape_box whole = {0, 0, (int)width, (int)height, 0, (int)layers - 1, 0};
    for (int count = test_roll(dice, 0, 3); count > 0; count--)
        draw_vessel(dice, &stack, whole);
    if (test_roll(dice, 0, 2) == 0)
        draw_flag(dice, &stack, whole);
    for (int count = test_roll(dice, 0, 10); count > 0; count--) {
        shape_box box = roll_box(dice, whole, test_roll(dice, 1, 9), 255);
        box.first -= test_roll(dice, 0, 2) ? 0 : (int)layers;
        shape_draw(&stack, box);
    }
    for (int count = test_roll(dice, 0, 1) * test_roll(dice, 0, 150); count > 0; count--) {
        uint8_t grey = test_roll(dice, 0, 255);
        shape_draw(&stack, roll_box(dice, whole, 1, grey));
    }
    return stack;
}

char *shape_save(const test_stack *stack, const char *name, double pixel_x, double pixel_y,
                 const double *z_mm) {
    return shape_save_mirrored(stack, name, (double[]){pixel_x, pixel_y}, z_mm, NULL);
}

char *shape_save_mirrored(const test_stack *stack, const char *name, const double pixel_mm[2],
                          const double *z_mm, const char *mirror) {
    lp_stack about;
    lp_stack_init(&about);
    ASSERT_OK(lp_stack_size(&about, stack->width, stack->height, stack->layers, &err));
    for (int axis = 0; axis < 2; axis++) {
        about.pixel_mm[axis] = pixel_mm[axis];
        about.mirror[axis] = !mirror ? LP_UNKNOWN : strchr(mirror, "xy"[axis]) ? LP_YES : LP_NO;
    }
    about.layer_height_mm = z_mm ? z_mm[0] : 0.05;
    for (uint32_t i = 0; i < stack->layers; i++)
        about.layers[i].of[LP_Z] = (float)(z_mm ? z_mm[i] : 0.05 * (i + 1));
    char *path = test_stack_save(stack, name, &about);
    lp_stack_release(&about);
    return path;
}

json_t *shape_check(const char *path, const char *settings) {
    lp_check_setting list[16];
    lp_check_params params = {LP_INIT(lp_check_params), .settings = list};
    char *rest = test_format("%s", settings), *line;
    for (char *name; (name = strsep(&rest, "=")) && rest;)
        list[params.setting_count++] = (lp_check_setting){name, strsep(&rest, " ")};
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU});
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    ASSERT_OK(lp_check(ctx, reader, &params, &line, &err));
    json_t *report = json_loads(line, 0, NULL);
    lp_free(line);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return report;
}

const char *shape_summary(const json_t *report) {
    const char *text = "", *severity, *kind;
    size_t index;
    json_t *finding;
    json_array_foreach(json_object_get(report, "findings"), index, finding) {
        int first, last, voxels;
        cr_assert_eq(json_unpack(finding, "{ss ss si si si}", "severity", &severity, "kind", &kind,
                                 "first_layer", &first, "last_layer", &last, "voxels", &voxels),
                     0);
        text = test_format("%s%s%s %s %d-%d %d", text, index ? "; " : "", severity, kind, first,
                           last, voxels);
    }
    return text;
}
