/* `concat` and `merge`: a second file's parts on top of these, or beside them. */
#include <math.h>

#include "engine/io/exposures.h"
#include "engine/job/graph.h"
#include "ops/layers/listing.h"
#include "ops/layers/second_file.h"

#define SECOND_FILE_PARAMS                                                                         \
    {LP_PARAM("with", PATH, lp_second_params, with),                                               \
     .help = "A slice file of any format, or a folder of PNGs."},                                  \
        {LP_PARAM("x", LENGTH, lp_second_params, by[0]), .initial = "0", .min = -LP_MAX_SIDE,      \
         .max = LP_MAX_SIDE, .help = "How far to move its parts to the right, as `move` does."},   \
        {LP_PARAM("y", LENGTH, lp_second_params, by[1]), .initial = "0", .min = -LP_MAX_SIDE,      \
         .max = LP_MAX_SIDE, .help = "How far to move them down the image."},                      \
        {LP_PARAM("resample", BOOL, lp_second_params, resample), .initial = "false",               \
         .help = "If it is for another screen, redraw its parts at their true size."},             \
    {                                                                                              \
        LP_PARAM("mirror", CHOICE, lp_second_params, mirror),                                      \
            .initial = "auto", .choices = lp_mirror_names,                                         \
            .help = "How to flip its image. `auto` mirrors it as the input is mirrored."           \
    }

#define SECOND_FILE_DETAILS                                                                        \
    "The second file's layers are cut anew at this file's heights, as `reheight` does, and get "   \
    "this file's settings. A part that would leave the screen is refused."

/* ---- concat ---- */

static const lp_param concat_table[] = {SECOND_FILE_PARAMS};

static lp_status list_concat(const lp_build *build, lp_layer_list *list) {
    lp_heights ours, theirs;
    lp_listing *upper, *self;
    LP_TRY(lp_heights_read(build, build->input, &ours));
    LP_TRY(lp_second_file_open(build, &ours, &theirs));
    /* Layers that need no mean are passed on as they are, so that their bytes can be copied. */
    LP_TRY(lp_listing_reslice(build, &theirs, ours.layer_mm,
                              lp_heights_are_even(&theirs, ours.layer_mm), &upper));
    const lp_reader *added = &upper->layers.reader;
    uint32_t end = added->stack.layer_count;
    LP_TRY(lp_listing_open(build, &ours, ours.end - ours.first + end - theirs.first, NULL, &self));
    lp_listing_add_all(self, 0);
    for (uint32_t i = theirs.first; i < end; i++)
        lp_listing_add(self, (lp_origin){added, i}, lp_heights_total(&ours) + upper->tops[i]);
    list->result = &self->layers;
    lp_list_holds_other_part(list);
    return LP_OK;
}

const lp_op lp_op_concat = {
    .name = "concat",
    .summary = "Put a second file on top.",
    .details = "The second file's lowest layer follows this file's top one. " SECOND_FILE_DETAILS,
    LP_PARAMS(concat_table, lp_second_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .list = list_concat,
};

/* ---- merge ---- */

static const lp_param merge_table[] = {
    SECOND_FILE_PARAMS,
    {LP_PARAM("overlap", BOOL, lp_second_params, overlap), .initial = "false",
     .help = "Let parts of the two files overlap, and so fuse."}};

typedef struct {
    lp_heights theirs;
    bool may_overlap;
} merging;

static lp_status unite(const merging *merge, const lp_buffer both[2], lp_buffer *out,
                       lp_error *err) {
    lp_both_lit overlap;
    LP_TRY(lp_layer_brightest(lp_layer_in(&both[0]), lp_layer_in(&both[1]), out, &overlap, err));
    if (!overlap.is_found || merge->may_overlap)
        return LP_OK;
    return lp_fail(
        err, LP_ERR_REFUSED,
        "the parts of %s overlap these at pixel (%u, %u); move them with 'x' and 'y', or "
        "give overlap = true",
        merge->theirs.reader->file.path, overlap.x, overlap.y);
}

/* The second file's parts are exposed once at each height, and not on a dummy layer. */
static lp_status decode_merged(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                               lp_buffer *out, lp_error *err) {
    const lp_listing *self = (const lp_listing *)layers;
    const merging *merge = self->extra;
    double low = index ? self->tops[index - 1] : 0, high = self->tops[index];
    if (low == high || low >= lp_heights_total(&merge->theirs))
        return lp_virtual_read(layers, layers->origins[index], scratch, out, err);
    lp_buffer both[] = {lp_buffer_like(out), lp_buffer_like(out)};
    lp_status status = lp_virtual_read(layers, layers->origins[index], scratch, &both[0], err);
    if (status == LP_OK)
        status = lp_heights_decode(&merge->theirs, layers, low, high, scratch, &both[1], err);
    if (status == LP_OK)
        status = unite(merge, both, out, err);
    lp_buffers_release(both, LP_COUNT(both));
    return status;
}

static lp_status list_merge(const lp_build *build, lp_layer_list *list) {
    const lp_second_params *params = build->params;
    merging *merge = lp_build_alloc(build, 1, sizeof *merge);
    if (!merge)
        return lp_fail_memory(build->err);
    lp_heights ours;
    LP_TRY(lp_heights_read(build, build->input, &ours));
    LP_TRY(lp_second_file_open(build, &ours, &merge->theirs));
    merge->may_overlap = params->overlap;
    double height = lp_heights_total(&ours), taller = lp_heights_total(&merge->theirs) - height;
    uint64_t added = lp_whole_layers(fmax(taller, 0), ours.layer_mm);

    lp_listing *self;
    LP_TRY(lp_listing_open(build, &ours, ours.end - ours.first + added, decode_merged, &self));
    self->extra = merge;
    lp_listing_add_all(self, 0);
    for (uint64_t i = 1; i <= added; i++)
        lp_listing_add(self, (lp_origin){0}, height + (double)i * ours.layer_mm);
    list->result = &self->layers;
    lp_list_holds_other_part(list);
    return LP_OK;
}

const lp_op lp_op_merge = {
    .name = "merge",
    .summary = "Put the parts of a second file beside these.",
    .details =
        "Each pixel takes the higher grey, and the taller file sets the height. A pixel that "
        "both files light is an overlap. " SECOND_FILE_DETAILS,
    LP_PARAMS(merge_table, lp_second_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .list = list_merge,
};
