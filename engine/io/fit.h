/* Fitting a stack to the printer that an output is for, and telling the user what that changes.
 * A part is never mirrored or rescaled unawares. */
#pragma once

#include "engine/codec.h"
#include "engine/io/printers.h"
#include "engine/layer/geometry.h"

/* What must happen to each layer on its way to the codec. */
typedef struct {
    lp_mirror flip;
    bool mirror_unchecked; /* the format changes, and no printer or flip is named */
    bool resamples;
    double scale[2];
    uint32_t unstated; /* a bit for each lp_setting that the input does not give */
} lp_fit;

/* Changes `writer->stack` to suit `like`, `printer` and the codec; either of them may be NULL. */
lp_status lp_fit_stack(lp_writer *writer, const lp_target *target, const lp_reader *like,
                       const lp_printer *printer, lp_fit *fit, lp_error *err);

/* Replaces `*layer`, if it must change, with one that lives in one of the two `buffers`. */
lp_status lp_fit_layer(const lp_fit *fit, const lp_stack *stack, const lp_layer **layer,
                       lp_buffer buffers[2], lp_error *err);

/* Whether two pixel sizes are the same but for rounding in the files. */
bool lp_pitch_same(const double a[2], const double b[2]);

/* Opens the finished file and warns of each setting that it does not hold. A file that would print
 * the part at another size is refused. */
lp_status lp_fit_verify(const lp_writer *writer, const lp_fit *fit, const char *path,
                        lp_error *err);
