/* `finding-mask`: a second pass that draws the findings of the first. */
#include <math.h>

#include "ops/check/checker.h"
#include "ops/neighbourhood/build.h"
#include "ops/pixel/pixel.h"
#include "ops/regions/enclosed.h"

typedef struct {
    lp_check_rules check;
    int32_t severity;
    double min_volume, max_volume;
} mask_params;

/* Marks the regions that hold a voxel of a detector's finding. Returns whether there is one. */
static bool mark_voxels(const lp_work *work, lp_labelled layer, uint32_t *marks) {
    const lp_checker *checker = work->prior;
    const lp_voxel *voxels = checker->findings.chosen_voxels.items;
    uint32_t level = checker->plan->levels.of_layer[work->layer];
    size_t count = LP_ARRAY_COUNT(&checker->findings.chosen_voxels), first = 0, end = count;
    while (first < end)
        if (voxels[first + (end - first) / 2].level < level)
            first += (end - first) / 2 + 1;
        else
            end = first + (end - first) / 2;
    for (; end < count && voxels[end].level == level; end++)
        marks[lp_labels_at(layer.labels, layer.mask, voxels[end].x, voxels[end].y)] = 1;
    return end > first;
}

static lp_status paint_cpu(const lp_work *work) {
    lp_labelled layer = lp_work_labelled(work, 0);
    uint32_t count = layer.labels->region_count;
    LP_TRY(lp_buffer_resize(&work->scratch[0], sizeof(uint32_t) * count, work->err));
    LP_TRY(lp_buffer_resize(&work->scratch[1], count, work->err));
    uint32_t *marks = (uint32_t *)work->scratch[0].data;
    lp_region_set set = *(const lp_region_set *)work->args;
    bool any = lp_check_marks(work->prior, set, work->layer, marks, count);
    if (!(set == LP_SET_PLAIN && mark_voxels(work, layer, marks)) && !any)
        return lp_layer_flat(work->out, layer.mask->width, layer.mask->height, 0, work->err);
    uint8_t *chosen = work->scratch[1].data;
    for (uint32_t i = 0; i < count; i++)
        chosen[i] = marks[i] != 0;
    return (set == LP_SET_WIDE ? lp_paint_enclosed : lp_paint_regions)(layer, chosen, work->out,
                                                                       work->err);
}

static const lp_kernel paint_kernel = {.name = "paint-findings", .cpu = paint_cpu};

static lp_status build_set_mask(const lp_build *build, const lp_check_ref *check, lp_region_set set,
                                lp_ref *out) {
    lp_ref inputs[] = {check->sets[set].mask, check->sets[set].labels};
    lp_task_def def = {&paint_kernel, LP_MASK, {&set, sizeof set}, inputs, 2, check->task};
    LP_TRY(lp_build_task(build, &def, out));
    if (set != LP_SET_WIDE)
        return LP_OK;
    /* The cavity is all that the box covers. */
    const lp_check_plan *plan = check->plan;
    lp_element box = lp_element_round(LP_SHAPE_BOX, plan->half_box[0], plan->half_box[1]);
    LP_TRY(lp_build_dilate(build, *out, box, out));
    bool cut = false; /* the check has met the same limit, and reports it */
    return lp_build_around((lp_level_build){build, check->levels, &cut}, *out, plan->half_box_mm,
                           lp_unite_masks, out);
}

static lp_status build_chosen_mask(const lp_build *build, const lp_check_ref *check, lp_ref *out) {
    lp_ref masks[LP_SET_COUNT];
    uint32_t count = 0;
    for (lp_region_set set = 0; set < LP_SET_COUNT; set++)
        if (check->sets[set].labels.task)
            LP_TRY(build_set_mask(build, check, set, &masks[count++]));
    return lp_pixel_fold(build, LP_PIXEL_MAX, masks, count, out);
}

static bool is_wanted(const void *user, const lp_found *found) {
    const mask_params *settings = user;
    double volume = found->finding.volume_mm3;
    return (int32_t)found->finding.severity >= settings->severity &&
           (isnan(settings->min_volume) || lp_reaches(volume, settings->min_volume)) &&
           (isnan(settings->max_volume) || lp_reaches(settings->max_volume, volume));
}

static lp_status build_mask(const lp_build *build, lp_ref *result) {
    lp_check_request request = {.rules = build->params,
                                .from = build->from[0],
                                .reports = true,
                                .choose = is_wanted,
                                .user = build->params};
    lp_check_ref check;
    LP_TRY(lp_build_check(build, &request, &check));
    return build_chosen_mask(build, &check, result);
}

static const lp_param mask_table[] = {
#include "ops/check/rules.def"

    {LP_PARAM("severity", CHOICE, mask_params, severity), .choices = lp_severity_names,
     .initial = "note", .help = "The mildest findings to draw."},
    {LP_PARAM("min_volume", NUMBER, mask_params, min_volume), .initial = "", .unit = "mm3",
     .max = 1e9, .help = "The smallest findings to draw."},
    {LP_PARAM("max_volume", NUMBER, mask_params, max_volume), .initial = "", .unit = "mm3",
     .max = 1e9, .help = "The largest findings to draw."},
};

const lp_op lp_op_finding_mask = {
    .name = "finding-mask",
    .summary = "Check the layers, and give a mask of what is found.",
    .details = "It reports what `check` would, and gives 255 in the voxels of the findings that "
               "`only`, `severity` and the volumes select: an island's whole body for as long as "
               "it floats, a cavity's void, an overhang's patches, a weak region, the smaller "
               "region at each overloaded contact, the region that sways most, the solid within "
               "the margin or above the machine's height. A finding is known only once it is "
               "final, so the input is read twice. All the exposures of one Z get the same mask.",
    LP_PARAMS(mask_table, mask_params),
    .min_from = 1,
    .max_from = 1,
    .reports = true,
    .whole_stack = true,
    .build = build_mask,
};
