/* Choosing the codec and the container for an output, and driving the codec. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/io/defaults.h"
#include "engine/io/draw_preview.h"
#include "engine/io/fit.h"
#include "engine/io/unsupported.h"

typedef struct {
    char text[32];
} extension;

/* The codecs see only the first member. */
typedef struct {
    lp_writer writer;
    char *path;
    extension extension;
    lp_buffer origin;
    lp_reader *like;
    lp_fit fit;
    lp_layer_samples *samples; /* if the writer `draws_preview` */
    bool must_verify;
    bool may_lose_greys; /* and none has been lost yet; the encoding threads clear it */
} writing;

static extension extension_of(const char *path) {
    extension found = {0};
    struct stat about;
    const char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/') || (stat(path, &about) == 0 && S_ISDIR(about.st_mode)))
        return found;
    for (size_t i = 0; dot[i + 1] && i + 1 < sizeof found.text; i++)
        found.text[i] = (char)tolower((unsigned char)dot[i + 1]);
    return found;
}

static bool claims(const lp_codec *codec, const char *text) {
    for (const char *const *known = codec->extensions; *known; known++)
        if (strcmp(*known, text) == 0)
            return true;
    return false;
}

static lp_status codec_for(const char *text, const lp_codec **out, lp_error *err) {
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++)
        if ((*codec)->begin && claims(*codec, text)) {
            *out = *codec;
            return LP_OK;
        }
    return lp_refuse_extension(text, err);
}

static bool can_be_base(const lp_reader *reader, const char *text) {
    if (!reader || !reader->codec->begin || !claims(reader->codec, text))
        return false;
    bool same_extension = *text && strcmp(extension_of(reader->file.path).text, text) == 0;
    return !reader->codec->serves || same_extension || reader->codec->serves(reader, text);
}

static extension extension_for(const lp_target *target) {
    extension named = extension_of(target->path);
    const lp_reader *input = target->input;
    const lp_codec *codec;
    if (!target->keep_format || !input || !input->codec->begin)
        return named;
    extension own = extension_of(input->file.path);
    if (*named.text && strcmp(named.text, own.text) != 0 &&
        (codec_for(named.text, &codec, NULL) == LP_OK || lp_is_unsupported(target->path)))
        return named;
    for (const char *const *known = input->codec->extensions;
         *known && !can_be_base(input, own.text); known++)
        snprintf(own.text, sizeof own.text, "%s", *known);
    return own;
}

static lp_status placed(const char *path, lp_status status, lp_error *err) {
    if (status != LP_OK)
        lp_error_place(err, "%s", path);
    return status;
}

bool lp_target_is_print(const lp_target *target) {
    const lp_codec *codec = NULL;
    codec_for(extension_for(target).text, &codec, NULL);
    return codec && !codec->keeps_unknowns;
}

lp_status lp_writer_knows(const char *path, lp_error *err) {
    const lp_codec *codec;
    return placed(path, codec_for(extension_of(path).text, &codec, err), err);
}

static lp_status choose_printer(lp_writer *writer, const lp_target *target,
                                const lp_printer **printer, lp_error *err) {
    LP_TRY(lp_printer_find(target->printer, printer, err));
    const lp_printer *row = *printer;
    writer->model_code = row->model_code ? row->model_code : "";
    if (strcmp(row->extension, writer->extension) == 0)
        writer->variant = row->variant;
    if (!lp_printer_reads(row, writer->extension) && !writer->codec->keeps_unknowns)
        lp_warn(writer->ctx, "%s: the %s is known to read .%s files, not .%s", target->path,
                row->model, row->extension, writer->extension);
    return LP_OK;
}

/* A named printer may need another variant than the input's, so it gets a new container. */
static lp_status choose_base(writing *self, const lp_target *target, lp_error *err) {
    lp_writer *writer = &self->writer;
    if (target->like) {
        lp_reader_params params = {LP_INIT(lp_reader_params), .defer_checksum = true};
        params.ignore_checksums = target->input && target->input->params.ignore_checksums;
        LP_TRY(lp_reader_open(writer->ctx, target->like, &params, &self->like, err));
        if (can_be_base(self->like, writer->extension))
            writer->base = self->like;
        else if (!writer->codec->keeps_unknowns)
            return lp_fail(err, LP_ERR_USAGE, "%s is in the format %s, which cannot be a .%s file",
                           target->like, self->like->stack.format, writer->extension);
    } else if (!target->printer && can_be_base(target->input, writer->extension)) {
        writer->base = target->input;
    }
    if (writer->base)
        writer->codec = writer->base->codec;
    return LP_OK;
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
    if (!input || !input->codec->preview || lp_writer_patches(writer))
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
static lp_status plan_preview(writing *self, lp_error *err) {
    lp_writer *writer = &self->writer;
    LP_TRY(take_preview(writer, err));
    writer->draws_preview = writer->input && !lp_writer_patches(writer) &&
                            !writer->codec->keeps_unknowns && lp_preview_is_blank(&writer->preview);
    self->samples = writer->draws_preview ? lp_layer_samples_new(&writer->stack) : NULL;
    return writer->draws_preview && !self->samples ? lp_fail_memory(err) : LP_OK;
}

static bool changes_settings(const lp_writer *writer) {
    const lp_stack *now = &writer->stack, *was = &writer->input->stack;
    bool same = now->layer_count == was->layer_count;
    for (uint32_t i = 0; same && i < now->layer_count; i++)
        same = lp_settings_same(&now->layers[i], &was->layers[i]);
    return !same;
}

static lp_status begin(writing *self, const lp_target *target, lp_error *err) {
    lp_writer *writer = &self->writer;
    const lp_printer *printer = NULL;
    LP_TRY(codec_for(writer->extension, &writer->codec, err));
    if (target->printer)
        LP_TRY(choose_printer(writer, target, &printer, err));
    LP_TRY(choose_base(self, target, err));
    LP_TRY(lp_stack_copy(&writer->stack, target->stack, err));
    LP_TRY(lp_fit_stack(writer, target, self->like, printer, &self->fit, err));
    if (!writer->origin)
        LP_TRY(number_layers(self, err));
    LP_TRY(plan_preview(self, err));
    self->must_verify = writer->input && (!lp_writer_patches(writer) || changes_settings(writer));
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
    self->extension = extension_for(target);
    self->writer = (lp_writer){.ctx = ctx,
                               .extension = self->extension.text,
                               .variant = "",
                               .model_code = "",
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
    status = lp_reader_confirm(self->like, status, err);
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

static lp_status fit_and_encode(writing *self, uint32_t index, const lp_layer *layer,
                                lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    const lp_writer *writer = &self->writer;
    lp_buffer fitted[2] = {lp_buffer_like(out), lp_buffer_like(out)};
    lp_status status = lp_fit_layer(&self->fit, &writer->stack, &layer, fitted, err);
    if (status == LP_OK)
        status = writer->codec->encode(writer, index, layer, scratch, out, err);
    if (status == LP_OK)
        state_lost_greys(self, layer);
    if (status == LP_OK && self->samples)
        lp_layer_samples_add(self->samples, index, layer);
    lp_buffer_release(&fitted[0]);
    lp_buffer_release(&fitted[1]);
    return status;
}

lp_status lp_writer_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                           bool unchanged, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    writing *self = (writing *)writer;
    for (int i = 0; i < LP_SCRATCH_COUNT; i++)
        scratch[i].size = 0;
    out->size = 0;
    bool copies = unchanged && writer->codec->copy && lp_writer_patches(writer) &&
                  !self->fit.flip.x && !self->fit.flip.y;
    lp_status status = copies ? writer->codec->copy(writer, index, layer, scratch, out, err)
                              : fit_and_encode(self, index, layer, scratch, out, err);
    if (status != LP_OK)
        lp_error_place(err, "%s: layer %u", self->path, index);
    return status;
}

lp_status lp_writer_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    return placed(((writing *)writer)->path, writer->codec->append(writer, index, encoded, err),
                  err);
}

lp_status lp_writer_finish(lp_writer *writer, lp_error *err) {
    const writing *self = (const writing *)writer;
    lp_status status =
        self->samples ? lp_preview_draw(self->samples, &writer->preview, err) : LP_OK;
    if (status == LP_OK)
        status = writer->codec->finish(writer, err);
    if (status == LP_OK)
        status = lp_output_flush(&writer->output, err);
    status = lp_reader_confirm(self->like, status, err);
    if (status == LP_OK && self->must_verify)
        status = lp_fit_verify(writer, &self->fit, self->path, err);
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
    lp_reader_close(self->like);
    free(self->samples);
    free(self->path);
    free(self);
}
