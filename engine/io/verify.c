/* Reading back the file that was just written, to see that it prints as planned. This is the guard
 * behind each codec's word for what it can hold. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/text.h"
#include "engine/context.h"
#include "engine/io/output_plan.h"
#include "engine/print/cycle.h"
#include "engine/print/machine.h"
#include "engine/print/validate.h"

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

/* The largest error in a layer's height above the first: some slicers count Z from 0. */
static double z_error(const lp_stack *wanted, const lp_stack *got) {
    double worst = 0, shift = got->layers[0].of[LP_Z] - wanted->layers[0].of[LP_Z];
    for (uint32_t i = 0; i < wanted->layer_count; i++)
        worst = fmax(worst, fabs(got->layers[i].of[LP_Z] - wanted->layers[i].of[LP_Z] - shift));
    return worst;
}

static bool shares_z(const lp_stack *stack, uint32_t layer) {
    return fabsf(stack->layers[layer].of[LP_Z] - stack->layers[layer - 1].of[LP_Z]) < 1e-4F;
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
                       "rescales the part; give `printer` or `like`, with `resample`",
                       wanted->pixel_mm[0], wanted->pixel_mm[1], got->pixel_mm[0],
                       got->pixel_mm[1]);
    for (uint32_t i = 1; wanted->layer_height_mm > 0 && i < wanted->layer_count; i++)
        if (shares_z(wanted, i) && !shares_z(got, i))
            return lp_fail(err, LP_ERR_REFUSED,
                           "this format cannot expose layer %u at the height of the one before it",
                           i);
    double error = z_error(wanted, got);
    if (wanted->layer_height_mm > 0 && error > 1.5 * wanted->layer_height_mm)
        return lp_fail(err, LP_ERR_REFUSED,
                       "this format cannot hold layers of differing heights, and some would be "
                       "%.3g mm out of place",
                       error);
    return LP_OK;
}

/* The essentials of a cycle that are not as `wanted`, among the settings in `judged`. */
static uint32_t lost_in(const lp_settings *wanted, const lp_settings *got, uint32_t judged) {
    uint32_t lost = 0;
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++) {
        float value = wanted->of[i];
        if (!isnan(value) && !(fabsf(got->of[i] - value) <= 0.011F + 0.005F * fabsf(value)))
            lost |= LP_SETTING(i);
    }
    return lost & judged;
}

/* A light-off delay includes the moves, even in a format that leaves those to the printer. They are
 * then taken to last as long as the `wanted` ones. */
static lp_settings essentials_as_written(const lp_settings *got, const lp_settings *wanted) {
    lp_settings essentials = lp_cycle_essentials(got), moving = *got;
    for (int i = LP_LIFT; i <= LP_RETRACT2_SPEED; i++)
        moving.of[i] = isnan(got->of[i]) ? wanted->of[i] : got->of[i];
    essentials.of[LP_WAIT_BEFORE_CURE] = lp_in_milliseconds(lp_cycle_rest_s(&moving));
    return essentials;
}

/* Names each such setting with its first value that differs, so that a user can judge the loss. */
static name_list losses(const lp_stack *wanted, const lp_stack *got, uint32_t judged) {
    uint32_t lost = 0, first_layer[LP_SETTING_COUNT] = {0};
    for (uint32_t layer = 0; layer < got->layer_count; layer++) {
        lp_settings from = lp_cycle_essentials(&wanted->layers[layer]);
        lp_settings to = essentials_as_written(&got->layers[layer], &wanted->layers[layer]);
        uint32_t here = lost_in(&from, &to, judged & ~lost);
        for (lost |= here; here; here &= here - 1)
            first_layer[__builtin_ctz(here)] = layer;
    }
    name_list list = {0};
    for (; lost; lost &= lost - 1) {
        int i = __builtin_ctz(lost);
        uint32_t layer = first_layer[i];
        float to = essentials_as_written(&got->layers[layer], &wanted->layers[layer]).of[i];
        char fate[48] = "is dropped";
        if (!isnan(to))
            lp_text_print(fate, sizeof fate, "becomes %.4g", to);
        size_t used = strlen(list.text);
        lp_text_print(list.text + used, sizeof list.text - used, "%s%s (%.4g %s in layer %u)",
                      used ? ", " : "",
                      i == LP_WAIT_BEFORE_CURE ? "the rest in seconds" : lp_setting_names[i],
                      lp_cycle_essentials(&wanted->layers[layer]).of[i], fate, layer);
    }
    return list;
}

static lp_status check_plan(const lp_output_plan *settled, const lp_print_plan *got,
                            const bool *is_empty, lp_error *err) {
    uint32_t held = settled->container.capacity.header | settled->container.capacity.layer;
    held |= held & LP_DELAYS ? LP_DELAYS : 0;
    const lp_printer *named = lp_stack_printer(&got->stack);
    if (settled->asked_for && named && named->tilts != settled->asked_for->tilts)
        return lp_fail(err, LP_ERR_REFUSED,
                       "it would name the %s, as the `like` file does, but have the moves of the "
                       "%s, and only one of them tilts its vat",
                       named->model, settled->asked_for->model);
    LP_TRY(lp_output_plan_validate(settled, got, is_empty, err));
    name_list lost = losses(&settled->plan.stack, &got->stack, held & settled->changed);
    if (*lost.text)
        return lp_fail(err, LP_ERR_REFUSED, "a file in the format %s cannot hold %s",
                       got->stack.format, lost.text);
    return LP_OK;
}

static void state_losses(const lp_output_plan *settled, const lp_writer *writer,
                         const lp_stack *got, const char *path) {
    const uint32_t stages = LP_SETTING(LP_LIFT2) | LP_SETTING(LP_RETRACT2);
    const lp_stack *wanted = &settled->wanted;
    uint32_t judged =
        settled->changed & ~settled->unstated & ~(settled->plan.tilts ? LP_MOTION : 0);
    uint32_t used = lp_stack_used_settings(got);
    name_list lost = losses(wanted, got, judged);
    if (*lost.text)
        lp_warn(writer->ctx, "%s: this format does not keep these settings as they are: %s", path,
                lost.text);
    if (lp_stack_used_settings(wanted) & judged & stages && used & LP_MOTION && !(used & stages))
        lp_warn(writer->ctx,
                "%s: the two stages of each move become one, at the speed that it had next to the "
                "film",
                path);
    if (z_error(wanted, got) > 0.005)
        lp_warn(writer->ctx, "%s: this format does not keep each layer's z_mm as it is", path);
    if (wanted->pixel_mm[0] > 0 && got->pixel_mm[0] <= 0)
        lp_warn(writer->ctx, "%s: this format does not keep the pixel size", path);
    uint32_t invented = settled->unstated & used & ~LP_SETTING(LP_PWM);
    invented &= ~(settled->plan.tilts ? LP_MOTION : 0);
    if (invented)
        lp_warn(writer->ctx, "%s: the input does not give these settings, so they are %s: %s", path,
                writer->base ? "those of the `like` file" : "defaults", names_of(invented).text);
}

static bool breaks_rule(const lp_print_fault *faults, size_t count, const char *rule) {
    while (count && strcmp(faults[count - 1].rule, rule) != 0)
        count--;
    return count;
}

/* Gives the warnings that a check of the new file would, but for those that its input had too. */
static lp_status state_new_faults(const lp_output_plan *settled, const lp_writer *writer,
                                  const lp_print_plan *got, const char *path, lp_error *err) {
    lp_print_fault faults[LP_MOST_PRINT_FAULTS], old[LP_MOST_PRINT_FAULTS];
    lp_print_subject subject = {got, .printer = settled->asked_for, .extension = writer->extension};
    size_t count = lp_print_validate(&subject, faults);
    if (!count)
        return LP_OK;
    lp_print_plan input;
    lp_status status = lp_print_plan_read(&writer->input->stack, &input, err);
    size_t old_count =
        status == LP_OK ? lp_print_validate(&(lp_print_subject){.plan = &input}, old) : 0;
    for (const lp_print_fault *fault = faults; status == LP_OK && fault < faults + count; fault++)
        if (fault->severity == LP_SEVERITY_WARNING && !breaks_rule(old, old_count, fault->rule))
            lp_warn(writer->ctx, "%s: %s", path, fault->text);
    lp_print_plan_release(&input);
    return status;
}

/* The mirroring of a printer that reads this extension: if there is one, of a printer that gives
 * the part the same handedness as `own`. NULL if no printer's is known. */
static const lp_known *mirroring_of_printers(const char *extension, const lp_known *own) {
    const lp_known *usual = NULL;
    for (const lp_printer *row = lp_printers; row->model; row++)
        if (lp_printer_reads(row, extension) && lp_stack_mirror_name(row->mirror) &&
            (!usual || lp_is_mirror_image(row->mirror) == lp_is_mirror_image(own)))
            usual = row->mirror;
    return usual;
}

/* With no printer named nothing is flipped, but an extension can be as good as a name. The new
 * file's flags do not make a printer flip the image. So they count only if the input's mirroring is
 * a guess, or if no printer's is known. */
static void state_mirroring(const lp_writer *writer, const lp_stack *got, const char *path) {
    const lp_known *own = writer->stack.mirror;
    const lp_known *usual = mirroring_of_printers(writer->extension, own);
    lp_known stated[2];
    bool is_guess = !writer->input || !lp_stack_mirroring(&writer->input->stack, stated);
    if (lp_stack_mirror_name(got->mirror) && (is_guess || !usual))
        usual = got->mirror;
    if (lp_stack_mirror_name(own) && usual && lp_is_mirror_image(usual) != lp_is_mirror_image(own))
        lp_warn(writer->ctx,
                "%s: the input's mirroring is '%s', but that of this format's printers is '%s'; "
                "nothing was flipped, so give `printer`, `like` or `mirror` if the part must not "
                "come out mirrored",
                path, lp_stack_mirror_name(own), lp_stack_mirror_name(usual));
}

lp_status lp_output_verify(const lp_output_plan *settled, const lp_writer *writer,
                           const lp_fit *fit, const bool *is_empty, const char *path,
                           lp_error *err) {
    /* Its warnings would be about a temporary file. */
    lp_context quiet = lp_context_quiet(writer->ctx);
    lp_reader *written;
    lp_print_plan got = {0};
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
    if (status == LP_OK)
        status = lp_print_plan_read(&written->stack, &got, err);
    got.tilts = settled->plan.tilts; /* which a format with no name for its machine cannot say */
    got.resumes = settled->plan.resumes;
    got.stack.has_dummy_layer = settled->plan.stack.has_dummy_layer;
    if (status == LP_OK)
        status = check_plan(settled, &got, is_empty, err);
    if (status == LP_OK)
        state_losses(settled, writer, &got.stack, path);
    if (status == LP_OK)
        status = state_new_faults(settled, writer, &got, path, err);
    if (status == LP_OK && fit->mirror_unchecked)
        state_mirroring(writer, &written->stack, path);
    lp_print_plan_release(&got);
    lp_reader_close(written);
    return status;
}
