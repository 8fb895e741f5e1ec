#include "engine/io/target.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "engine/context.h"
#include "engine/io/unsupported.h"
#include "engine/print/cycle.h"
#include "engine/print/plan.h"

/* ---- The format ---- */

lp_extension lp_extension_of(const char *path) {
    lp_extension found = {0};
    const char *dot = strrchr(lp_path_name(path), '.');
    if (!dot || lp_fs_stat(path).kind == LP_FS_FOLDER)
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

lp_status lp_writer_knows(const char *path, lp_error *err) {
    const lp_codec *codec;
    lp_status status = codec_for(lp_extension_of(path).text, &codec, err);
    if (status != LP_OK)
        lp_error_place(err, "%s", path);
    return status;
}

static bool is_named(const lp_reader *reader, const char *extension) {
    return *extension && strcmp(lp_extension_of(reader->file.path).text, extension) == 0;
}

static bool can_be_base(const lp_reader *reader, const char *text) {
    if (!reader || !reader->codec->begin || !claims(reader->codec, text))
        return false;
    return !reader->codec->serves || is_named(reader, text) || reader->codec->serves(reader, text);
}

/* Returns whether it is the input's format that is asked for, whatever the name. */
static bool choose_extension(const lp_target *target, lp_extension *extension) {
    const lp_reader *input = target->input;
    const lp_codec *codec;
    *extension = lp_extension_of(target->path);
    if (!target->keep_format || !input || !input->codec->begin ||
        (*extension->text && !is_named(input, extension->text) &&
         (codec_for(extension->text, &codec, NULL) == LP_OK || lp_is_unsupported(target->path))))
        return false;
    *extension = lp_extension_of(input->file.path);
    for (const char *const *known = input->codec->extensions;
         *known && !can_be_base(input, extension->text); known++)
        snprintf(extension->text, sizeof extension->text, "%s", *known);
    return true;
}

bool lp_target_is_print(const lp_target *target) {
    const lp_codec *codec = NULL;
    lp_extension extension;
    choose_extension(target, &extension);
    codec_for(extension.text, &codec, NULL);
    return codec && !codec->keeps_unknowns;
}

/* ---- The printer ---- */

/* Whether a file is fit for the one model that an extension belongs to, if there is one. */
static bool suits_extension(const lp_reader *reader, const char *extension) {
    const lp_printer *model = lp_printer_of_extension(extension);
    const lp_printer *own = lp_stack_printer(&reader->stack);
    return !model || is_named(reader, extension) ||
           (own ? lp_printer_reads(own, extension) : lp_printer_has_screen(model, &reader->stack));
}

/* Whether the output can be the input's container, patched. A tilting vat's file is not patched
 * into the extension of other printers, such as prz, since those would lift by its placeholders. */
static bool can_patch(const lp_reader *input, const char *extension, bool is_own_format) {
    if (!can_be_base(input, extension))
        return false;
    if (is_own_format || is_named(input, extension) || input->codec->keeps_unknowns)
        return true;
    const lp_printer *own = lp_stack_printer(&input->stack);
    return own && own->tilts ? lp_printer_reads(own, extension) : suits_extension(input, extension);
}

static const lp_printer *implied_printer(const lp_destination *to, const lp_stack *input) {
    const char *extension = to->extension.text;
    const lp_printer *own = lp_stack_printer(input), *model = lp_printer_of_extension(extension);
    bool is_general = !model && to->codec->takes_any_screen;
    return own && lp_printer_reads(own, extension) && !is_general ? own : model;
}

static lp_status open_like(lp_context *ctx, const lp_target *target, lp_destination *to,
                           lp_error *err) {
    const char *extension = to->extension.text;
    lp_reader_params params = {LP_INIT(lp_reader_params), .defer_checksum = true};
    params.ignore_checksums = target->input && target->input->params.ignore_checksums;
    LP_TRY(lp_reader_open(ctx, target->like, &params, &to->like, err));
    if (can_be_base(to->like, extension))
        to->base = to->like;
    else if (!to->codec->keeps_unknowns)
        return lp_fail(err, LP_ERR_USAGE, "%s is in the format %s, which cannot be a .%s file%s",
                       target->like, to->like->stack.format, extension,
                       claims(to->like->codec, extension) ? ": it is for another printer" : "");
    if (!to->printer && !suits_extension(to->like, extension))
        return lp_fail(err, LP_ERR_USAGE, "a .%s file is for the %s, and %s is for another printer",
                       extension, lp_printer_of_extension(extension)->model, target->like);
    return LP_OK;
}

/* Any other format that the printer is not known to read is a warning, once it is written. */
static lp_status check_format(const lp_destination *to, lp_error *err) {
    const char *extension = to->extension.text;
    const lp_printer *model = lp_printer_of_extension(extension);
    if (lp_printer_reads(to->printer, extension) || to->codec->keeps_unknowns)
        return LP_OK;
    if (model && !lp_printer_has_screen(model, &to->machine))
        return lp_fail(err, LP_ERR_USAGE,
                       "a .%s file is for the %s, which has another screen; the %s reads .%s",
                       extension, model->model, to->printer->model, to->printer->extension);
    if (to->printer->tilts)
        return lp_fail(err, LP_ERR_USAGE,
                       "the %s reads .%s, and its placeholders for lifts would not peel a layer "
                       "on a printer that reads .%s",
                       to->printer->model, to->printer->extension, extension);
    return LP_OK;
}

/* What the printer of the `like` file does on a bottom layer and on a normal one. */
static void lend_settings(const lp_stack *like, bool lends_motion, lp_stack *machine) {
    lp_layer_range bottom = lp_print_bottom_layers(like);
    uint32_t top = like->layer_count - 1;
    lp_settings lent[] = {
        bottom.first < bottom.end ? lp_print_layer(like, bottom.first) : like->bottom,
        lp_print_transition_layers(like).end <= top ? lp_print_layer(like, top) : like->normal};
    for (int i = 0; i < 2; i++) {
        lp_settings *own = i ? &machine->normal : &machine->bottom;
        lp_cycle_use_waits(&lent[i]);
        for (int setting = LP_EXPOSURE; setting < LP_SETTING_COUNT; setting++)
            if (lends_motion || !(LP_MOTION & LP_SETTING(setting)))
                own->of[setting] = lent[i].of[setting];
    }
    machine->bottom_layers = like->bottom_layers - (like->has_dummy_layer && like->bottom_layers);
    machine->layer_height_mm = like->layer_height_mm;
}

/* The table's figures outrank those of the `like` file, if a printer is named too. */
static void describe_machine(lp_destination *to) {
    const lp_stack *like = to->like ? &to->like->stack : NULL;
    if (to->printer) {
        to->machine = lp_printer_stack(to->printer);
        to->tilts = to->printer->tilts;
    } else {
        to->machine = *like;
        to->machine.layers = NULL;
        to->machine.bottom = to->machine.normal = lp_settings_unknown();
        lp_stack_mirroring(like, to->machine.mirror);
        to->tilts = lp_print_tilts(like);
    }
    if (like)
        lend_settings(like, lp_print_tilts(like) == to->tilts, &to->machine);
}

/* Placeholders for lifts are safe only in the formats that the printers with a tilting vat read. */
static bool may_tilt(const lp_destination *to) {
    for (const lp_printer *row = lp_printers; row->model; row++)
        if (row->tilts && lp_printer_reads(row, to->extension.text))
            return true;
    return to->base || to->codec->keeps_unknowns;
}

lp_status lp_destination_find(lp_context *ctx, const lp_target *target, lp_destination *to,
                              lp_error *err) {
    *to = (lp_destination){0};
    const lp_reader *input = target->input;
    const char *extension = to->extension.text;
    bool is_own_format = choose_extension(target, &to->extension);
    LP_TRY(codec_for(extension, &to->codec, err));
    if (target->printer)
        LP_TRY(lp_printer_find(target->printer, &to->printer, err));
    if (target->like)
        LP_TRY(open_like(ctx, target, to, err));
    else if (!to->printer && !target->resample && can_patch(input, extension, is_own_format))
        to->base = input;
    else if (!to->printer && target->plan)
        to->printer = implied_printer(to, &target->plan->stack);
    if (to->base)
        to->codec = to->base->codec;
    to->is_known = to->printer || to->like;
    if (!to->is_known) {
        to->tilts = target->plan && target->plan->tilts && may_tilt(to);
        return LP_OK;
    }
    describe_machine(to);
    if (to->printer)
        return check_format(to, err);
    to->printer = lp_stack_printer(&to->like->stack);
    return LP_OK;
}

lp_capacity lp_destination_capacity(const lp_destination *to) {
    if (to->codec->keeps_unknowns)
        return (lp_capacity){LP_ALL_BUT_Z, LP_ALL_BUT_Z, LP_ALL_BUT_Z, .ramp = LP_RAMP_COUNTED};
    const char *extension = to->extension.text;
    return to->codec->capacity(
        &(lp_writer){.codec = to->codec,
                     .extension = extension,
                     .variant = to->printer ? lp_printer_variant(to->printer, extension) : "",
                     .base = to->base});
}
