#include "engine/print/machine.h"

#include <math.h>
#include <string.h>

const lp_printer *lp_stack_printer(const lp_stack *stack) {
    return *stack->machine && !stack->names_stand_in ? lp_printer_named(stack->machine) : NULL;
}

static bool within(const double a[2], const double b[2], double share) {
    return fabs(a[0] - b[0]) <= share * b[0] && fabs(a[1] - b[1]) <= share * b[1];
}

bool lp_pitch_same(const double a[2], const double b[2]) {
    return within(a, b, 0.001); /* makers and slicers disagree by half of this */
}

bool lp_printer_has_screen(const lp_printer *printer, const lp_stack *stack) {
    double display_mm[] = {stack->pixel_mm[0] * stack->width, stack->pixel_mm[1] * stack->height};
    return stack->width == printer->pixels[0] && stack->height == printer->pixels[1] &&
           (display_mm[0] <= 0 || within(display_mm, printer->display_mm, 0.01));
}

/* The formats whose clear flags say nothing are goo and Chitu's. */
static bool may_omit_mirror(const lp_printer *row) {
    return lp_printer_reads(row, "goo") || lp_printer_reads(row, "ctb") ||
           lp_printer_reads(row, "phz") || lp_printer_reads(row, "fdg");
}

/* A file that does not give its pixel size could be for too many screens. */
static const lp_printer *printer_by_screen(const lp_stack *stack) {
    const lp_printer *found = NULL;
    for (const lp_printer *row = lp_printers; stack->pixel_mm[0] > 0 && row->model; row++) {
        if (!may_omit_mirror(row) || !lp_printer_has_screen(row, stack))
            continue;
        if (found && memcmp(found->mirror, row->mirror, sizeof row->mirror) != 0)
            return NULL;
        found = row;
    }
    return found;
}

bool lp_stack_mirroring(const lp_stack *stack, lp_known mirror[2]) {
    memcpy(mirror, stack->mirror, sizeof stack->mirror);
    bool has_flags = lp_stack_mirror_name(mirror);
    if (mirror[0] == LP_YES || mirror[1] == LP_YES || (has_flags && !stack->may_omit_mirror))
        return true;
    const lp_printer *printer = lp_stack_printer(stack);
    if (!printer && has_flags)
        printer = printer_by_screen(stack);
    if (!printer || !lp_stack_mirror_name(printer->mirror))
        return false;
    memcpy(mirror, printer->mirror, sizeof printer->mirror);
    return true;
}
