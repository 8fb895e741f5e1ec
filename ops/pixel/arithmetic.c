/* The per-pixel operations that need no more than a rule. */
#include "ops/pixel/pixel.h"

enum { MANY = 64 };

typedef struct {
    int32_t at;
} threshold_params;

static const lp_param threshold_table[] = {
    {LP_PARAM("at", INT, threshold_params, at), .initial = "128", .max = 255, .ramps = true,
     .help = "The darkest grey that becomes white."},
};

static lp_status build_threshold(const lp_build *build, lp_ref *result) {
    const threshold_params *params = build->params;
    return lp_pixel_threshold(build, build->from[0], params->at, result);
}

const lp_op lp_op_threshold = {
    .name = "threshold",
    .summary = "Turn greys into a mask.",
    .details = "A pixel becomes 255 if its grey is at least `at`, and 0 if it is not.",
    LP_PARAMS(threshold_table, threshold_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_threshold,
};

static lp_status build_invert(const lp_build *build, lp_ref *result) {
    return lp_pixel_invert(build, build->from[0], result);
}

const lp_op lp_op_invert = {
    .name = "invert",
    .summary = "Swap black and white.",
    .details = "Each pixel becomes 255 minus its grey.",
    .min_from = 1,
    .max_from = 1,
    .flow = LP_FLOW_INVERTS,
    .build = build_invert,
};

static lp_status build_select(const lp_build *build, lp_ref *result) {
    return lp_pixel_select(build, build->from[0], build->from[1], build->from[2], result);
}

const lp_op lp_op_select = {
    .name = "select",
    .summary = "Take one source inside a mask and another outside it.",
    .details = "With `from = [mask, inside, outside]`, a pixel comes from `inside` where `mask` is "
               "not 0, and from `outside` elsewhere. The mask is the first source, so it is what "
               "passes through on the layers that `layers` leaves out.",
    .min_from = 3,
    .max_from = 3,
    .flow = LP_FLOW_SELECTS,
    .build = build_select,
};

static lp_status build_fold(const lp_build *build, lp_ref *result) {
    return lp_pixel_fold(build, build->op->variant, build->from, build->from_count, result);
}

const lp_op lp_op_add = {
    .name = "add",
    .summary = "Add sources.",
    .details = "Each pixel becomes the sum of the sources, but no more than 255. A number is a "
               "source too: `from = [\"input\", 20]`.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_ADD,
    .flow = LP_FLOW_ADDS,
    .build = build_fold,
};

const lp_op lp_op_subtract = {
    .name = "subtract",
    .summary = "Take sources away from the first.",
    .details = "Each pixel becomes the first source minus the others, but no less than 0.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_SUBTRACT,
    .flow = LP_FLOW_SUBTRACTS,
    .build = build_fold,
};

const lp_op lp_op_multiply = {
    .name = "multiply",
    .summary = "Dim a source by another, or by a number.",
    .details = "Greys a and b give a × b / 255, rounded to the nearest. So 255 leaves a grey as it "
               "is, and `from = [\"input\", 204]` dims to 80 %. More sources are multiplied in "
               "from left to right.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_MULTIPLY,
    .flow = LP_FLOW_LIMITS,
    .build = build_fold,
};

const lp_op lp_op_min = {
    .name = "min",
    .summary = "Take the darkest of the sources.",
    .details =
        "Each pixel takes the lowest of the sources' greys. For masks, this is their intersection.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_MIN,
    .flow = LP_FLOW_LIMITS,
    .build = build_fold,
};

const lp_op lp_op_max = {
    .name = "max",
    .summary = "Take the brightest of the sources.",
    .details =
        "Each pixel takes the highest of the sources' greys. For masks, this is their union.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_MAX,
    .flow = LP_FLOW_ADDS,
    .build = build_fold,
};

const lp_op lp_op_absdiff = {
    .name = "absdiff",
    .summary = "Show how far two sources differ.",
    .details = "Each pixel becomes the higher of its two greys minus the lower.",
    .min_from = 2,
    .max_from = 2,
    .variant = LP_PIXEL_ABSDIFF,
    .build = build_fold,
};

const lp_op lp_op_and = {
    .name = "and",
    .summary = "Keep what all the masks share.",
    .details = "Each pixel becomes the bitwise AND of the sources' greys.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_AND,
    .flow = LP_FLOW_LIMITS,
    .build = build_fold,
};

const lp_op lp_op_or = {
    .name = "or",
    .summary = "Keep what any of the masks has.",
    .details = "Each pixel becomes the bitwise OR of the sources' greys.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_OR,
    .flow = LP_FLOW_ADDS,
    .build = build_fold,
};

const lp_op lp_op_xor = {
    .name = "xor",
    .summary = "Keep where masks differ.",
    .details = "Each pixel becomes the bitwise exclusive OR of the sources' greys.",
    .min_from = 2,
    .max_from = MANY,
    .variant = LP_PIXEL_XOR,
    .build = build_fold,
};
