/* Finding what a format lost, by opening the file that was just written. No codec has to list what
 * it can hold, so no such list can be wrong. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/text.h"
#include "engine/context.h"
#include "engine/io/defaults.h"
#include "engine/io/fit.h"

typedef struct {
    char text[800];
} name_list;

static name_list names_of(uint32_t settings) {
    name_list list = {0};
    for (int i = 0; i < LP_SETTING_COUNT; i++) {
        size_t used = strlen(list.text);
        if (settings >> i & 1)
            snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                     lp_setting_names[i]);
    }
    return list;
}

/* A bit for each setting that matters in `wanted` and is otherwise in `got`. */
static uint32_t lost_settings(const lp_settings *wanted, const lp_settings *got) {
    const float *of = wanted->of;
    uint32_t lost = 0;
    for (int i = LP_Z + 1; i < LP_SETTING_COUNT; i++) {
        bool idle = (i == LP_LIFT2_SPEED && !(of[LP_LIFT2] > 0)) ||
                    (i == LP_RETRACT2_SPEED && !(of[LP_RETRACT2] > 0)) ||
                    (isnan(got->of[i]) && of[i] == (i == LP_PWM ? 255.0F : 0));
        if (!idle && !isnan(of[i]) && !(fabsf(got->of[i] - of[i]) <= 0.01F + 0.005F * fabsf(of[i])))
            lost |= 1U << i;
    }
    return lost;
}

/* The largest error in a layer's height above the first: some slicers count Z from 0. */
static double z_error(const lp_stack *wanted, const lp_stack *got) {
    double worst = 0, shift = got->layers[0].of[LP_Z] - wanted->layers[0].of[LP_Z];
    for (uint32_t i = 0; i < wanted->layer_count; i++)
        worst = fmax(worst, fabs(got->layers[i].of[LP_Z] - wanted->layers[i].of[LP_Z] - shift));
    return worst;
}

static lp_status check_size(const lp_writer *writer, const lp_stack *got, lp_error *err) {
    const lp_stack *wanted = &writer->stack;
    if (got->width != wanted->width || got->height != wanted->height ||
        got->layer_count != wanted->layer_count)
        return lp_fail(err, LP_ERR_REFUSED,
                       "this format would hold %u layers of %u x %u pixels, not %u of %u x %u",
                       got->layer_count, got->width, got->height, wanted->layer_count,
                       wanted->width, wanted->height);
    if (writer->codec->keeps_unknowns)
        return LP_OK;
    if (got->pixel_mm[0] > 0 && wanted->pixel_mm[0] > 0 &&
        !lp_pitch_same(got->pixel_mm, wanted->pixel_mm))
        return lp_fail(err, LP_ERR_REFUSED,
                       "this format would hold pixels of %.5g x %.5g mm as %.5g x %.5g mm, which "
                       "rescales the part; give --printer or --like, with --resample",
                       wanted->pixel_mm[0], wanted->pixel_mm[1], got->pixel_mm[0],
                       got->pixel_mm[1]);
    double error = z_error(wanted, got);
    if (wanted->layer_height_mm > 0 && error > 1.5 * wanted->layer_height_mm)
        return lp_fail(err, LP_ERR_REFUSED,
                       "this format cannot hold layers of differing heights, and some would be "
                       "%.3g mm out of place",
                       error);
    return LP_OK;
}

/* Names each setting with the first value of it that is lost, so that a user can judge the loss. */
static void describe_losses(name_list *list, uint32_t settings, uint32_t layer,
                            const lp_settings *wanted, const lp_settings *held) {
    for (int i = 0; i < LP_SETTING_COUNT; i++) {
        if (!(settings >> i & 1))
            continue;
        char fate[48] = "is dropped";
        if (!isnan(held->of[i]))
            lp_text_print(fate, sizeof fate, "becomes %.4g", held->of[i]);
        size_t used = strlen(list->text);
        lp_text_print(list->text + used, sizeof list->text - used, "%s%s (%.4g %s in layer %u)",
                      used ? ", " : "", lp_setting_names[i], wanted->of[i], fate, layer);
    }
}

static void state_losses(const lp_writer *writer, const lp_fit *fit, const lp_stack *got,
                         const char *path) {
    const lp_stack *wanted = &writer->stack;
    uint32_t lost = z_error(wanted, got) > 0.005 ? 1U << LP_Z : 0, ignored = 0, invented = 0;
    name_list losses = names_of(lost);
    for (uint32_t i = 0; i < wanted->layer_count; i++) {
        lp_settings header = lp_stack_header_settings(got, i), held = got->layers[i];
        lp_settings_fill(&held, &header);
        uint32_t newly_lost = lost_settings(&wanted->layers[i], &held) & ~fit->unstated & ~lost;
        describe_losses(&losses, newly_lost, i, &wanted->layers[i], &held);
        lost |= newly_lost;
        lp_settings_fill(&header, &held);
        ignored |= lost_settings(&held, &header);
    }
    for (int i = 0; i < LP_SETTING_COUNT; i++)
        invented |= fit->unstated & (uint32_t)(got->normal.of[i] > 0 && i != LP_PWM) << i;
    if (lost)
        lp_warn(writer->ctx, "%s: this format does not keep these settings as they are: %s", path,
                losses.text);
    if (wanted->pixel_mm[0] > 0 && got->pixel_mm[0] <= 0)
        lp_warn(writer->ctx, "%s: this format does not keep the pixel size", path);
    if (invented)
        lp_warn(writer->ctx, "%s: the input does not give these settings, so they are %s: %s", path,
                writer->base ? "those of the --like file" : "defaults", names_of(invented).text);
    if (ignored && got->per_layer_flag == LP_NO && writer->input->stack.per_layer_flag != LP_NO)
        lp_warn(writer->ctx,
                "%s: these settings change from layer to layer, but the per-layer flag is not set, "
                "so the printer may use the header's values: %s",
                path, names_of(ignored).text);
}

/* An edit of a setting that left the file as it was has failed: the user would print it unawares.
 */
static lp_status check_edits(const lp_writer *writer, const lp_stack *got, lp_error *err) {
    uint32_t futile = 0, effective = 0;
    for (uint32_t i = 0; i < got->layer_count; i++) {
        const lp_settings *wanted = &writer->stack.layers[i], *held = &got->layers[i];
        const lp_settings *was = &writer->input->stack.layers[writer->origin[i]];
        futile |= lost_settings(wanted, was) & lost_settings(wanted, held);
        effective |= lost_settings(held, was);
    }
    if (!(futile & ~effective))
        return LP_OK;
    return lp_fail(err, LP_ERR_USAGE,
                   "a file in the format %s cannot hold the change to %s; `layerpipe info` shows "
                   "which settings it has, and they may need one value for all the \"bottom\" or "
                   "\"normal\" layers",
                   got->format, names_of(futile & ~effective).text);
}

/* Two flips make a half turn, which gives the same solid. */
static bool is_mirror_image(const lp_known *mirror) {
    return (mirror[0] == LP_YES) != (mirror[1] == LP_YES);
}

/* With no printer named nothing is flipped, but an extension can be as good as a name. */
static void state_mirroring(const lp_writer *writer, const lp_stack *got, const char *path) {
    const lp_known *own = writer->stack.mirror, *usual = NULL;
    bool has_flags = lp_stack_mirror_name(got->mirror);
    for (const lp_printer *row = lp_printers; !has_flags && row->model; row++)
        if (lp_printer_reads(row, writer->extension) && lp_stack_mirror_name(row->mirror) &&
            (!usual || is_mirror_image(row->mirror) == is_mirror_image(own)))
            usual = row->mirror;
    usual = has_flags ? got->mirror : usual;
    if (lp_stack_mirror_name(own) && usual && is_mirror_image(usual) != is_mirror_image(own))
        lp_warn(writer->ctx,
                "%s: the input's mirroring is '%s', but that of this format's printers is '%s'; "
                "nothing was flipped, so give --printer, --like or --mirror if the part must not "
                "come out mirrored",
                path, lp_stack_mirror_name(own), lp_stack_mirror_name(usual));
}

lp_status lp_fit_verify(const lp_writer *writer, const lp_fit *fit, const char *path,
                        lp_error *err) {
    /* Its warnings would be about a temporary file. */
    lp_context quiet = {
        .params = writer->ctx->params, .pool = writer->ctx->pool, .simd = writer->ctx->simd};
    quiet.params.on_warning = NULL;
    lp_reader *written;
    lp_reader_params params = {LP_INIT(lp_reader_params)};
    if (lp_writer_patches(writer))
        params = writer->input->params;
    params.ignore_checksums = true; /* they were computed a moment ago */
    lp_status status =
        lp_reader_open_written(&quiet, writer->output.temporary, &params, &written, err);
    if (status != LP_OK)
        lp_error_place(err, "cannot read back what was written");
    if (status == LP_OK)
        status = check_size(writer, &written->stack, err);
    if (status == LP_OK && lp_writer_patches(writer))
        status = check_edits(writer, &written->stack, err);
    if (status == LP_OK)
        state_losses(writer, fit, &written->stack, path);
    if (status == LP_OK && fit->mirror_unchecked)
        state_mirroring(writer, &written->stack, path);
    lp_reader_close(written);
    return status;
}
