/* What the printer table adds to a file's own word about its machine. */
#pragma once

#include "engine/print/printers.h"

/* The row of the machine that the file was sliced for. NULL: it is unknown. */
const lp_printer *lp_stack_printer(const lp_stack *stack);

/* Whether two pixel sizes are the same but for rounding in the files. */
bool lp_pitch_same(const double a[2], const double b[2]);

/* Whether the file is for this screen. Makers round their screens' sizes, and slicers take them as
 * advertised, so the pixel size may be out by a percent. */
bool lp_printer_has_screen(const lp_printer *printer, const lp_stack *stack);

/* Whether it turns a part into its mirror image. Two flips make a half turn, which does not. */
static inline bool lp_is_mirror_image(const lp_known mirror[2]) {
    return (mirror[0] == LP_YES) != (mirror[1] == LP_YES);
}

/* How the slicer has mirrored the image, in X and in Y: by the file's flags, or else by the row of
 * its machine, or else by the rows that have its screen, if they agree. Returns false if none of
 * them tells. `mirror` is then the file's clear flags, or LP_UNKNOWN if it has none. */
bool lp_stack_mirroring(const lp_stack *stack, lp_known mirror[2]);
