/* `raise`: new layers under the part. */
#include "ops/layers/raise.h"

#include "ops/layers/listing.h"

typedef struct {
    lp_length by;
    bool extend;
} raise_params;

static const lp_param raise_table[] = {
    {LP_PARAM("by", LENGTH, raise_params, by), .max = 1000,
     .help = "How far to lift the part, rounded to whole layers."},
    {LP_PARAM("extend", BOOL, raise_params, extend), .initial = "false",
     .help =
         "Fill the new layers with the lowest one, so that the part still stands on the plate."},
};

lp_status lp_list_raised(const lp_build *build, const lp_heights *from, uint64_t added, bool extend,
                         lp_layer_list *list) {
    lp_listing *self;
    LP_TRY(lp_listing_open(build, from, added + from->end - from->first, NULL, &self));
    lp_origin filling = {extend ? from->reader : NULL, from->first};
    for (uint64_t i = 1; i <= added; i++)
        lp_listing_add(self, filling, (double)i * from->layer_mm);
    lp_listing_add_all(self, (double)added * from->layer_mm);
    list->result = &self->layers;
    if (added && extend)
        lp_list_holds_other_part(list);
    return LP_OK;
}

static lp_status list_raise(const lp_build *build, lp_layer_list *list) {
    const raise_params *params = build->params;
    lp_heights from;
    double by;
    LP_TRY(lp_height_param(build, "by", params->by, &by));
    LP_TRY(lp_heights_read(build, build->input, &from));
    LP_TRY(lp_heights_require_known(&from, build->err));
    uint64_t added = lp_whole_layers(by, from.layer_mm);
    if (by > 0 && !added)
        lp_build_warn(build, "'by' of %g mm rounds to no layers at all", by);

    return lp_list_raised(build, &from, added, params->extend, list);
}

const lp_op lp_op_raise = {
    .name = "raise",
    .summary = "Lift the part off the plate.",
    .details =
        "The new layers are empty unless `extend` is given, so the part cannot print until a "
        "later node supports it. They get the bottom settings and the transition, and the "
        "part's own lowest layers become normal ones.",
    LP_PARAMS(raise_table, raise_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .list = list_raise,
};
