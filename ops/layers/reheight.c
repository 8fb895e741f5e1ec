/* `reheight`: the same part in layers of another height. */
#include <math.h>

#include "ops/layers/listing.h"

typedef struct {
    lp_length to;
    int32_t method;
} reheight_params;

enum { MEAN, NEAREST };

static const lp_param reheight_table[] = {
    {LP_PARAM("to", LENGTH, reheight_params, to), .min = 0.005, .max = 1,
     .help = "The new layer height."},
    {LP_PARAM("method", CHOICE, reheight_params, method), .initial = "mean",
     .choices = (const char *const[]){"mean", "nearest", NULL},
     .help =
         "`nearest` takes the old layer at the middle of each new one, and makes no new greys."},
};

static lp_status list_reheight(const lp_build *build, lp_layer_list *list) {
    const reheight_params *params = build->params;
    lp_heights from;
    lp_listing *self;
    double to;
    LP_TRY(lp_height_param(build, "to", params->to, &to));
    LP_TRY(lp_heights_read(build, build->input, &from));
    LP_TRY(lp_listing_reslice(build, &from, to, params->method == NEAREST, &self));
    if (fabs(to - from.layer_mm) > 0.1 * from.layer_mm && !lp_build_precedes_settings_edit(build))
        lp_build_warn(build,
                      "the exposures are still those for layers of %g mm; set exposure_s for %g mm "
                      "with a settings node",
                      from.layer_mm, to);
    list->result = &self->layers;
    return LP_OK;
}

const lp_op lp_op_reheight = {
    .name = "reheight",
    .summary = "Change the layer height, keeping the part's size and volume.",
    .details =
        "Each new layer is the mean of the old ones that it covers, weighted by how much of "
        "it they fill and rounded half up. The height of the part is rounded to whole "
        "layers. The exposures, and the counts of bottom and transition layers, stay as they "
        "are. A print with several exposures at one height is refused.",
    LP_PARAMS(reheight_table, reheight_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .list = list_reheight,
};
