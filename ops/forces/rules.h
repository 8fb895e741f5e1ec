/* The settings of the load model, as part of a check's. */
#pragma once

#include "engine/op.h"

/* Parts of the model that can be left out. */
typedef enum {
    LP_TERM_AREA, /* always counts; it lets a job name none of the others */
    LP_TERM_SHAPE,
    LP_TERM_SPEED,
    LP_TERM_CUPS,
    LP_TERM_BENDING,
    LP_TERM_OUTLINE,
    LP_TERM_COUNT
} lp_load_term;

extern const char *const lp_load_term_names[], *const lp_film_names[]; /* each ends with NULL */

typedef struct {
    int32_t film;             /* an index into lp_film_names */
    double peel;              /* kPa; NAN: the film's */
    double strength, modulus; /* MPa */
    uint32_t load_terms;      /* a bit for each lp_load_term */
    double overload_error, overload_warning, overload_note;
    double sway_warning; /* mm */
} lp_load_rules;
