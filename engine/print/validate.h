/* Whether a print plan can work. `check` reports these faults, and a writer refuses the errors. */
#pragma once

#include "engine/print/machine.h"
#include "engine/print/plan.h"

typedef struct {
    const lp_print_plan *plan;
    /* For each layer, whether it has no lit pixel. NULL: the pixels are not known yet, and the
     * rules that depend on them wait. */
    const bool *is_empty;
    /* A printer to judge the file against, and the file's extension in lower case. If NULL, only
     * the screen is judged, against the machine that the file names. */
    const lp_printer *printer;
    const char *extension;
    /* If given, the plan before an edit, and each layer's number in it. A layer's fault is then
     * passed over if the layer had it before, and the settings behind it are unchanged. */
    const lp_print_plan *before;
    const uint32_t *origin;
} lp_print_subject;

/* All the layers that break one rule are one fault. */
typedef struct {
    lp_severity severity;
    const char *rule; /* a static name, such as "short_lift" */
    uint32_t first_layer, last_layer;
    char text[256]; /* in lower case, without a full stop; it gives the first layer's values */
} lp_print_fault;

enum { LP_MOST_PRINT_FAULTS = 10 };

/* Returns how many faults there are. Errors come first. */
size_t lp_print_validate(const lp_print_subject *subject,
                         lp_print_fault faults[LP_MOST_PRINT_FAULTS]);
