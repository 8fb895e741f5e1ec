/* lp_calibrate(): chooses a calibration print's settings and values for a printer, and writes it.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/context.h"
#include "engine/io/target.h"
#include "engine/print/defaults.h"
#include "engine/print/plan.h"
#include "ops/calibrate/plate.h"

typedef struct {
    lp_context *ctx;
    const char *path;
    lp_calibrate_params params;
    const lp_design *design;
    lp_destination to;
    lp_capacity can;
    lp_stack header;
    lp_coupon coupons[LP_MOST_COUPONS];
    uint32_t count;
    json_t *files;
    lp_error *err;
} calibration;

static lp_status find_design(calibration *self, const char *name) {
    for (self->design = lp_designs; name && self->design->name; self->design++)
        if (strcmp(self->design->name, name) == 0)
            return LP_OK;
    return lp_fail(self->err, LP_ERR_USAGE,
                   "there is no calibration print '%s'; there are exposure, tips, size and "
                   "tolerance",
                   name ? name : "");
}

/* ---- Settings ---- */

/* 0 stands for a figure that was not given. */
static lp_status check_figure(const calibration *self, const char *name, double value, double least,
                              double most) {
    if (value == 0 || (value >= least && value <= most))
        return LP_OK;
    return lp_fail(self->err, LP_ERR_USAGE, "`%s` must be from %g to %g, not %g", name, least, most,
                   value);
}

/* The usual settings were nobody's choice, so the writer need not warn that it changed them. */
static void suit_format(lp_stack *header, const lp_capacity *can, bool has_usual_counts) {
    if (can->ramp == LP_RAMP_FADE && has_usual_counts) {
        header->transition_layers = 2 * header->bottom_layers - 1;
        header->bottom_layers = 1;
    }
    for (int is_bottom = 0; is_bottom < 2; is_bottom++) {
        lp_settings *cycle = is_bottom ? &header->bottom : &header->normal;
        if (can->round)
            can->round(cycle, is_bottom);
        for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
            if (!((can->header | can->layer) & LP_SETTING(i)))
                cycle->of[i] = NAN;
    }
}

/* A file that is itself a test or a single exposure may have no bottom layers to lend. */
static bool has_bottom(const lp_stack *stack) {
    return stack->bottom_layers && stack->bottom.of[LP_EXPOSURE] > stack->normal.of[LP_EXPOSURE];
}

/* The user's figures, then those of the `like` file, then the usual ones. */
static lp_status choose_settings(calibration *self) {
    const lp_calibrate_params *params = &self->params;
    lp_stack lender = self->to.machine, *machine = &lender;
    lp_stack *header = &self->header, bare;
    LP_TRY(check_figure(self, "exposure", params->exposure_s, 0.2, 60));
    LP_TRY(check_figure(self, "bottom-exposure", params->bottom_exposure_s, 1, 600));
    LP_TRY(check_figure(self, "layer-height", params->layer_height_mm, 0.01, 0.2));
    if (!(machine->pixel_mm[0] > 0 && machine->pixel_mm[1] > 0))
        return lp_fail(self->err, LP_ERR_USAGE, "%s gives no pixel size; give `printer` too",
                       params->like);
    lp_stack_init(header);
    memcpy(header->machine, machine->machine, sizeof header->machine);
    memcpy(header->pixel_mm, machine->pixel_mm, sizeof header->pixel_mm);
    memcpy(header->mirror, machine->mirror, sizeof header->mirror);
    header->layer_height_mm = params->layer_height_mm;
    LP_TRY(lp_stack_size(header, machine->width, machine->height, 1000, self->err));
    bare = *header;
    bool lends_bottom = self->to.like && has_bottom(machine);
    if (lends_bottom)
        header->transition_layers = self->to.like->stack.transition_layers;
    else
        machine->bottom = lp_settings_unknown();
    lp_stack_complete(header, &bare, machine);
    suit_format(header, &self->can, !lends_bottom);
    if (params->exposure_s > 0)
        header->normal.of[LP_EXPOSURE] = (float)params->exposure_s;
    if (params->bottom_exposure_s > 0)
        header->bottom.of[LP_EXPOSURE] = (float)params->bottom_exposure_s;
    if (!lp_stack_mirror_name(machine->mirror) && !params->mirror)
        lp_warn(self->ctx,
                "%s: it is not known how this printer wants its image mirrored; if the digits "
                "come out backwards, give `mirror` x",
                self->path);
    return LP_OK;
}

/* ---- Values ---- */

/* Seven exposures around one that is known, in steps that are easy to type. */
static lp_coupon_series around(double exposure) {
    double step = exposure < 1.6 ? 0.1 : exposure < 4 ? 0.25 : exposure < 8 ? 0.5 : 1;
    double from = fmax(round(exposure / step) - 3, 2) * step;
    return (lp_coupon_series){from, from + 6 * step, step};
}

static lp_status choose_series(const calibration *self, lp_coupon_series *series) {
    const lp_calibrate_params *params = &self->params;
    const lp_design *design = self->design;
    *series = design->series;
    if (!design->unit)
        return params->from == 0 && params->to == 0 && params->step == 0
                   ? LP_OK
                   : lp_fail(self->err, LP_ERR_USAGE,
                             "the %s print has no series, so it takes no `from`, `to` or `step`",
                             design->name);
    LP_TRY(check_figure(self, "from", params->from, design->least, design->most));
    LP_TRY(check_figure(self, "to", params->to, design->least, design->most));
    LP_TRY(check_figure(self, "step", params->step, 0.01, design->most));
    if (design->varies_exposure && params->from == 0 && params->to == 0 &&
        (params->exposure_s > 0 || self->to.machine.normal.of[LP_EXPOSURE] > 0))
        *series = around(self->header.normal.of[LP_EXPOSURE]);
    *series = (lp_coupon_series){params->from > 0 ? params->from : series->from,
                                 params->to > 0 ? params->to : series->to,
                                 params->step > 0 ? params->step : series->step};
    double steps = (series->to - series->from) / series->step + 1e-6;
    if (steps >= 0 && steps < LP_MOST_COUPONS)
        return LP_OK;
    return lp_fail(self->err, LP_ERR_USAGE,
                   "`from` %g `to` %g %s with a `step` of %g must give 1 to %d coupons",
                   series->from, series->to, design->unit, series->step, LP_MOST_COUPONS);
}

/* A label gives what the printer will really do, so an exposure is first rounded as the format
 * rounds it. All the labels have as many decimals as the longest needs. */
static lp_status choose_values(calibration *self) {
    lp_coupon_series series;
    LP_TRY(choose_series(self, &series));
    int decimals = self->design->varies_exposure;
    for (int i = 0; series.from + i * series.step <= series.to + 1e-9; i++) {
        lp_settings cycle = self->header.normal;
        cycle.of[LP_EXPOSURE] = (float)(series.from + i * series.step);
        if (self->design->varies_exposure && self->can.round)
            self->can.round(&cycle, false);
        long hundredths = lround(100.0 * cycle.of[LP_EXPOSURE]);
        double value = (double)hundredths / 100;
        decimals = LP_MAX(decimals, (hundredths % 100 != 0) + (hundredths % 10 != 0));
        if (!self->count || value > self->coupons[self->count - 1].value)
            self->coupons[self->count++].value = value;
    }
    for (lp_coupon *one = self->coupons; one < self->coupons + self->count; one++)
        lp_text_print(one->label, sizeof one->label, "%.*f", decimals, one->value);
    return LP_OK;
}

/* ---- Files ---- */

/* Why the coupons cannot share a plate, which takes several exposures at each height; or NULL. */
static const char *why_apart(const calibration *self) {
    if (!self->design->varies_exposure || self->count == 1)
        return NULL;
    if (self->params.separate)
        return "as asked";
    if ((self->can.layer & LP_LIGHT) != LP_LIGHT)
        return "because this format cannot expose one height several times";
    if (self->to.tilts || (self->to.printer && self->to.printer->needs_rising_z))
        return "because this printer is not known to expose one height several times";
    if (self->can.flag_is_risky && !self->params.per_layer_flag)
        return "because one plate needs the per-layer flag, on which a Saturn 4 is reported to "
               "have "
               "frozen; give `per-layer-flag` if your printer takes it";
    return NULL;
}

static lp_status list_file(const calibration *self, const char *path, const lp_stack *stack,
                           const lp_coupon *coupons, uint32_t count) {
    bool lifts = !self->to.tilts && stack->normal.of[LP_LIFT] > 0;
    json_t *labels = json_array();
    LP_TRY(lp_json_append(self->files,
                          json_pack("{so si so so}", "path", lp_json_text(path), "layer_count",
                                    stack->layer_count, "print_seconds",
                                    lp_json_number(lifts ? lp_print_seconds(stack) : NAN, 0),
                                    "labels", labels),
                          self->err));
    for (uint32_t i = 0; self->design->unit && i < count; i++)
        LP_TRY(lp_json_append(labels, json_string(coupons[i].label), self->err));
    return LP_OK;
}

static lp_status write_plate(calibration *self, const char *path, const lp_coupon *coupons,
                             uint32_t count) {
    const lp_calibrate_params *params = &self->params;
    lp_convert_params convert = {LP_INIT(lp_convert_params), .like = params->like,
                                 .printer = params->printer,
                                 .mirror = params->mirror ? params->mirror : "none"};
    if (self->design->varies_exposure)
        self->header.normal.of[LP_EXPOSURE] = (float)coupons[count - 1].value;
    lp_plate plate;
    lp_status status =
        lp_plate_open(&plate, self->ctx, &self->header, self->design, coupons, count, self->err);
    if (status == LP_OK)
        status = lp_convert(self->ctx, &plate.layers.reader, path, &convert, NULL, self->err);
    if (status == LP_OK)
        status = list_file(self, path, &plate.layers.reader.stack, coupons, count);
    lp_plate_close(&plate);
    return status;
}

/* test.goo gives test-2.5s.goo. */
static lp_status write_apart(calibration *self, const lp_coupon *coupon) {
    size_t length = strlen(self->path), ending = strlen(self->to.extension.text);
    size_t stem = length - ending - (ending > 0), size = length + sizeof coupon->label + 2;
    char *path = malloc(size);
    if (!path)
        return lp_fail_memory(self->err);
    lp_text_print(path, size, "%.*s-%ss%s", (int)stem, self->path, coupon->label,
                  self->path + stem);
    lp_status status = write_plate(self, path, coupon, 1);
    free(path);
    return status;
}

static json_t *describe(const calibration *self, const char *apart) {
    const lp_stack *header = &self->header;
    double exposure = self->design->varies_exposure ? NAN : header->normal.of[LP_EXPOSURE];
    return json_pack("{si ss so ss? so so si so sO ss?}", "schema", 1, "print", self->design->name,
                     "machine", lp_json_text(header->machine), "unit", self->design->unit,
                     "layer_height_mm", lp_json_number(header->layer_height_mm, 4), "exposure_s",
                     lp_json_number(exposure, 3), "bottom_layers", header->bottom_layers,
                     "bottom_exposure_s", lp_json_number(header->bottom.of[LP_EXPOSURE], 3),
                     "files", self->files, "separate", apart);
}

static lp_status calibrate(calibration *self, const char *name, char **json) {
    lp_target target = {self->path, .like = self->params.like, .printer = self->params.printer};
    LP_TRY(find_design(self, name));
    if (!self->path || (!target.like && !target.printer))
        return lp_fail(self->err, LP_ERR_USAGE,
                       "a calibration print needs `output`, and `printer` or `like`");
    LP_TRY(lp_writer_knows(self->path, self->err));
    LP_TRY(lp_destination_find(self->ctx, &target, &self->to, self->err));
    self->can = lp_destination_capacity(&self->to);
    LP_TRY(choose_settings(self));
    LP_TRY(choose_values(self));
    const char *apart = why_apart(self);
    for (uint32_t i = 0; apart && i < self->count; i++)
        LP_TRY(write_apart(self, &self->coupons[i]));
    if (!apart)
        LP_TRY(write_plate(self, self->path, self->coupons, self->count));
    return json ? lp_json_give(describe(self, apart), json, self->err) : LP_OK;
}

lp_status lp_calibrate(lp_context *ctx, const char *print, const char *path,
                       const lp_calibrate_params *params, char **json, lp_error *err) {
    calibration self = {.ctx = ctx, .path = path, .files = json_array(), .err = err};
    lp_params_copy(&self.params, sizeof self.params, params);
    if (json)
        *json = NULL;
    lp_status status = self.files ? calibrate(&self, print, json) : lp_fail_memory(err);
    json_decref(self.files);
    lp_stack_release(&self.header);
    lp_reader_close(self.to.like);
    return status;
}
