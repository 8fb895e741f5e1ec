/* Driving the codec of an output. */
#include <stdlib.h>
#include <string.h>

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/io/draw_preview.h"
#include "engine/io/output_plan.h"
#include "engine/io/resin.h"
#include "engine/io/virtual.h"
#include "engine/print/defaults.h"

/* The codecs see only the first member. */
typedef struct {
    lp_writer writer;
    char *path;
    lp_buffer origin;
    lp_destination to;
    lp_fit fit;
    lp_layer_samples *samples; /* if the writer `draws_preview` */
    lp_output_plan settled;
    lp_resin_gauge resin; /* if the writer `measures` */
    bool *is_empty;       /* for each layer, if the finished file is to be read back */
    bool may_lose_greys;  /* and none has been lost yet; the encoding threads clear it */
} writing;

static lp_status placed(const char *path, lp_status status, lp_error *err) {
    if (status != LP_OK)
        lp_error_place(err, "%s", path);
    return status;
}

static lp_status number_layers(writing *self, lp_error *err) {
    uint32_t count = self->writer.stack.layer_count;
    LP_TRY(lp_buffer_resize(&self->origin, sizeof(uint32_t) * count, err));
    uint32_t *origin = (uint32_t *)self->origin.data;
    for (uint32_t i = 0; i < count; i++)
        origin[i] = i;
    self->writer.origin = origin;
    return LP_OK;
}

/* A damaged preview is no reason to lose the print. */
static lp_status take_preview(lp_writer *writer, lp_error *err) {
    const lp_reader *input = writer->input;
    if (!input || !input->codec->preview)
        return LP_OK;
    lp_error why;
    lp_status status = input->codec->preview(input, &writer->preview, &why);
    if (status == LP_OK)
        return LP_OK;
    if (status == LP_ERR_MEMORY || status == LP_ERR_IO)
        return lp_fail(err, status, "%s: %s", input->file.path, why.message);
    lp_warn(writer->ctx, "%s: its preview is left out: %s", input->file.path, why.message);
    writer->preview.width = writer->preview.height = 0;
    return LP_OK;
}

/* No printer shows the preview of a format that `keeps_unknowns`, so there it stays unknown. */
static lp_status plan_preview(writing *self, const lp_print_plan *plan, lp_error *err) {
    lp_writer *writer = &self->writer;
    const lp_preview *given = plan ? plan->preview : NULL;
    bool redraws = plan && (plan->redraws_preview || plan->is_picture);
    writer->sets_preview = given || redraws;
    if (given) {
        writer->preview.width = given->width;
        writer->preview.height = given->height;
        return lp_buffer_append(&writer->preview.rgb, given->rgb.data, given->rgb.size, err);
    }
    writer->keeps_previews = lp_writer_patches(writer) && !redraws;
    if (writer->keeps_previews)
        return LP_OK;
    if (!redraws)
        LP_TRY(take_preview(writer, err));
    writer->draws_preview =
        writer->input && !writer->codec->keeps_unknowns && lp_preview_is_blank(&writer->preview);
    self->samples = writer->draws_preview ? lp_layer_samples_new(&writer->stack) : NULL;
    return writer->draws_preview && !self->samples ? lp_fail_memory(err) : LP_OK;
}

static lp_status plan_measuring(writing *self, const lp_target *target, lp_error *err) {
    lp_writer *writer = &self->writer;
    writer->keeps_part =
        lp_writer_patches(writer) && !(target->plan && target->plan->is_other_part);
    writer->measures = !writer->keeps_part || !target->same_pixels || self->fit.flip.x ||
                       self->fit.flip.y ||
                       writer->stack.layer_count != writer->input->stack.layer_count;
    return writer->measures
               ? lp_resin_gauge_init(&self->resin, writer->ctx->simd, &writer->stack, err)
               : LP_OK;
}

/* Only a patched file whose plan is as it was need not be read back. */
static lp_status settle_plan(writing *self, const lp_target *target, lp_error *err) {
    lp_writer *writer = &self->writer;
    LP_TRY(lp_output_plan_settle(&self->settled, writer, target, &self->to, err));
    writer->origin += self->settled.skipped;
    if (lp_writer_patches(writer) && !self->settled.changed &&
        writer->stack.layer_count == writer->input->stack.layer_count)
        return LP_OK;
    self->is_empty = calloc(writer->stack.layer_count, sizeof *self->is_empty);
    return self->is_empty ? LP_OK : lp_fail_memory(err);
}

static lp_status begin(writing *self, const lp_target *target, lp_error *err) {
    lp_writer *writer = &self->writer;
    const lp_destination *to = &self->to;
    LP_TRY(lp_destination_find(writer->ctx, target, &self->to, err));
    writer->codec = to->codec;
    writer->base = to->base;
    writer->like = to->like;
    writer->variant = to->printer ? lp_printer_variant(to->printer, writer->extension) : "";
    writer->model_code = to->printer && to->printer->model_code ? to->printer->model_code : "";
    LP_TRY(lp_stack_copy(&writer->stack, target->plan ? &target->plan->stack : target->stack, err));
    LP_TRY(lp_fit_stack(writer->ctx, target, to, &writer->stack, &self->fit, err));
    if (!writer->origin)
        LP_TRY(number_layers(self, err));
    if (target->plan)
        LP_TRY(settle_plan(self, target, err));
    else if (!lp_writer_patches(writer) && !writer->codec->keeps_unknowns)
        lp_stack_complete(&writer->stack, target->stack, NULL);
    LP_TRY(plan_preview(self, target->plan, err));
    LP_TRY(plan_measuring(self, target, err));
    writer->state = calloc(1, writer->codec->writer_size + 1);
    if (!writer->state)
        return lp_fail_memory(err);
    LP_TRY(lp_output_open(&writer->output, target->path, !*writer->extension, err));
    LP_TRY(writer->codec->begin(writer, err));
    for (int grey = 0; grey < 256; grey++)
        self->may_lose_greys |= writer->stored_grey[grey] != grey;
    return LP_OK;
}

lp_status lp_writer_open(lp_context *ctx, const lp_target *target, lp_writer **out, lp_error *err) {
    *out = NULL;
    writing *self = calloc(1, sizeof *self);
    if (!self)
        return lp_fail_memory(err);
    self->writer = (lp_writer){.ctx = ctx,
                               .extension = self->to.extension.text,
                               .input = target->input,
                               .origin = target->origin,
                               .preview.rgb.pool = ctx->pool};
    for (int grey = 0; grey < 256; grey++)
        self->writer.stored_grey[grey] = (uint8_t)grey;
    self->path = strdup(target->path);
    lp_status status = self->path ? begin(self, target, err) : lp_fail_memory(err);
    if (status == LP_OK) {
        *out = &self->writer;
        return LP_OK;
    }
    lp_writer_close(&self->writer);
    return placed(target->path, status, err);
}

static bool keeps_greys(const lp_layer *layer, const uint8_t stored[256]) {
    uint32_t error = 0;
    const lp_run *stop = lp_layer_row(layer, layer->height);
    for (const lp_run *run = lp_layer_row(layer, 0); run < stop; run++)
        error |= stored[lp_run_grey(*run)] ^ lp_run_grey(*run);
    return !error;
}

static void state_lost_greys(writing *self, const lp_layer *layer) {
    const uint8_t *stored = self->writer.stored_grey;
    if (!__atomic_load_n(&self->may_lose_greys, __ATOMIC_RELAXED) || keeps_greys(layer, stored) ||
        !__atomic_exchange_n(&self->may_lose_greys, false, __ATOMIC_RELAXED))
        return;
    int levels = 1;
    for (int grey = 1; grey < 256; grey++)
        levels += stored[grey] != stored[grey - 1];
    lp_warn(self->writer.ctx, "%s: this format keeps %d levels of grey, so the others are rounded",
            self->path, levels);
}

/* Takes what the header and the preview need of a layer as it is written. */
static lp_status note_layer(writing *self, uint32_t index, const lp_layer *layer, lp_error *err) {
    if (self->samples)
        lp_layer_samples_add(self->samples, index, layer);
    return self->writer.measures ? lp_resin_gauge_add(&self->resin, index, layer, err) : LP_OK;
}

static lp_status fit_and_encode(writing *self, uint32_t index, const lp_layer *layer,
                                lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    const lp_writer *writer = &self->writer;
    lp_buffer fitted[2] = {lp_buffer_like(out), lp_buffer_like(out)};
    lp_status status = lp_fit_layer(&self->fit, &writer->stack, &layer, fitted, err);
    if (status == LP_OK)
        status = writer->codec->encode(writer, index, layer, scratch, out, err);
    if (status == LP_OK)
        state_lost_greys(self, layer);
    if (status == LP_OK)
        status = note_layer(self, index, layer, err);
    lp_buffer_release(&fitted[0]);
    lp_buffer_release(&fitted[1]);
    return status;
}

static bool can_copy(const writing *self, uint32_t index, lp_origin from) {
    const lp_writer *writer = &self->writer;
    const lp_codec *codec = writer->codec;
    if (!codec->copy || !lp_writer_patches(writer) || self->fit.flip.x || self->fit.flip.y ||
        !from.reader || from.reader->codec != codec)
        return false;
    return lp_writer_is_own(writer, index, from) || !codec->can_copy ||
           codec->can_copy(writer, from);
}

lp_status lp_writer_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                           lp_origin same, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    writing *self = (writing *)writer;
    for (int i = 0; i < LP_SCRATCH_COUNT; i++)
        scratch[i].size = 0;
    out->size = 0;
    if (index < self->settled.skipped)
        return LP_OK;
    index -= self->settled.skipped;
    if (self->is_empty)
        self->is_empty[index] =
            lp_layer_runs(layer) == layer->height && !lp_layer_lit_pixels(layer);
    same = lp_virtual_trace(same, writer->input);
    bool copies = can_copy(self, index, same);
    bool unchanged =
        same.reader && same.reader == writer->input && same.layer == writer->origin[index];
    lp_status status = copies ? writer->codec->copy(writer, index, layer, same, scratch, out, err)
                              : fit_and_encode(self, index, layer, scratch, out, err);
    if (status == LP_OK && copies)
        status = note_layer(self, index, layer, err);
    if (status == LP_OK && !unchanged)
        __atomic_fetch_add(&self->writer.redrawn, 1, __ATOMIC_RELAXED);
    if (status != LP_OK)
        lp_error_place(err, "%s: layer %u", self->path, index + self->settled.skipped);
    return status;
}

lp_status lp_writer_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    const writing *self = (const writing *)writer;
    uint32_t skipped = self->settled.skipped;
    return index < skipped
               ? LP_OK
               : placed(self->path, writer->codec->append(writer, index - skipped, encoded, err),
                        err);
}

lp_status lp_writer_finish(lp_writer *writer, lp_error *err) {
    const writing *self = (const writing *)writer;
    writer->keeps_part &= !writer->redrawn;
    writer->mm3 = lp_resin_gauge_mm3(&self->resin);
    lp_status status =
        self->samples ? lp_preview_draw(self->samples, &writer->preview, err) : LP_OK;
    if (status == LP_OK)
        status = writer->codec->finish(writer, err);
    if (status == LP_OK)
        status = lp_output_flush(&writer->output, err);
    if (status == LP_OK && self->is_empty)
        status =
            lp_output_verify(&self->settled, writer, &self->fit, self->is_empty, self->path, err);
    return placed(self->path, status, err);
}

void lp_writer_close(lp_writer *writer) {
    if (!writer)
        return;
    writing *self = (writing *)writer;
    if (writer->state && writer->codec->discard)
        writer->codec->discard(writer->state);
    free(writer->state);
    lp_output_close(&writer->output);
    lp_stack_release(&writer->stack);
    lp_buffer_release(&writer->preview.rgb);
    lp_buffer_release(&self->origin);
    lp_reader_close(self->to.like);
    lp_output_plan_release(&self->settled);
    lp_resin_gauge_release(&self->resin);
    free(self->is_empty);
    free(self->samples);
    free(self->path);
    free(self);
}
