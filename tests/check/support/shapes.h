/* Drawing stacks, and checking them. */
#pragma once

#include "tests/support/support.h"

/* Layers `first` to `last`, inclusive. It may reach beyond the stack. */
typedef struct {
    int x, y, width, height, first, last;
    uint8_t grey;
} shape_box;

void shape_draw(const test_stack *stack, shape_box box);

/* Hollow boxes with holes, columns, slabs and specks, or else test_stack_random(). */
test_stack shape_random(test_dice *dice, uint32_t width, uint32_t height, uint32_t layers);

/* Saves with these pixel sizes, and with the layers at `z_mm` unless that is NULL. */
char *shape_save(const test_stack *stack, const char *name, double pixel_x, double pixel_y,
                 const double *z_mm);

/* Likewise, saying that the image is mirrored in "x", "y", "xy" or "none"; NULL says nothing. */
char *shape_save_mirrored(const test_stack *stack, const char *name, const double pixel_mm[2],
                          const double *z_mm, const char *mirror);

/* The report of lp_check(), to be released with json_decref(). `settings` is "name=value ...". */
json_t *shape_check(const char *path, const char *settings);

/* The findings in short, in the report's order: "error island 4-9 96; note cup 5-9 2000". */
const char *shape_summary(const json_t *report);
