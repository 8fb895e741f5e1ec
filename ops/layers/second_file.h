/* A second file whose parts join the print: on the same screen, and mirrored the same way. */
#pragma once

#include "ops/layers/heights.h"

typedef struct {
    const char *with;
    lp_length by[2];
    bool resample;
    int32_t mirror; /* an index into lp_mirror_names */
    bool overlap;   /* of `merge` only */
} lp_second_params;

/* The heights of the fitted and moved file, whose reader lasts as long as the plan. The build's
 * parameters are an lp_second_params. */
lp_status lp_second_file_open(const lp_build *build, const lp_heights *ours, lp_heights *theirs);
