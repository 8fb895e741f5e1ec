/* The print plan of an output: made to suit its printer and its container before any layer is
 * written, and then compared with what the finished file says. */
#pragma once

#include "engine/io/fit.h"
#include "engine/print/express.h"

typedef struct {
    lp_print_plan plan;   /* as the file is to give it */
    lp_stack wanted;      /* as it was before the container had its say */
    lp_print_plan before; /* the input's, if only what changed from it is to be judged */
    lp_print_container container;
    const lp_printer *printer;   /* to judge the height by, or NULL */
    const lp_printer *asked_for; /* to judge the format by, or NULL */
    uint32_t changed;            /* the settings to compare */
    uint32_t unstated;           /* those that the input does not give */
    uint32_t skipped;            /* 1 if the dummy layer is left out */
} lp_output_plan;

/* `writer->stack` is the target's plan on its new screen, and becomes what the codec is to write.
 * Release `settled` even if this fails. */
lp_status lp_output_plan_settle(lp_output_plan *settled, lp_writer *writer, const lp_target *target,
                                const lp_destination *to, lp_error *err);
void lp_output_plan_release(lp_output_plan *settled);

/* Refuses the first error in `plan`. `is_empty` is as for lp_print_validate(). */
lp_status lp_output_plan_validate(const lp_output_plan *settled, const lp_print_plan *plan,
                                  const bool *is_empty, lp_error *err);

/* Opens the finished file. Refuses it if it would print at another size, or by a plan that is
 * invalid or not the settled one; and warns of what the container changed or lost. */
lp_status lp_output_verify(const lp_output_plan *settled, const lp_writer *writer,
                           const lp_fit *fit, const bool *is_empty, const char *path,
                           lp_error *err);
