/* What every container must bear: being read, described, checked, rewritten and converted. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/json.h"
#include "tests/fuzz/support/fuzz.h"

/* Larger stacks are only opened and sampled: they would take the time of thousands of inputs. */
enum { MOST_LAYERS = 8, MOST_PIXELS = 1 << 16 };
enum { LAYERS = LP_SCRATCH_COUNT, ENCODED = LAYERS + MOST_LAYERS, READ_BACK, BUFFER_COUNT };

static const lp_reader_params read_on = {LP_INIT(lp_reader_params), .ignore_checksums = true};

static void require_named(lp_status status, const lp_error *err, const char *path) {
    FUZZ_REQUIRE(status == LP_OK || (err->status == status && strstr(err->message, path)),
                 "status %d comes with this error: %s", status, err->message);
}

static void require_json(char *text) {
    json_t *parsed = json_loads(text, 0, NULL);
    FUZZ_REQUIRE(parsed, "this is not JSON: %s", text);
    json_decref(parsed);
    lp_free(text);
}

static void require_sound_stack(const lp_stack *stack) {
    FUZZ_REQUIRE(stack->width - 1 < LP_MAX_SIDE && stack->height - 1 < LP_MAX_SIDE &&
                     stack->layer_count - 1 < LP_MAX_LAYERS,
                 "the stack's size is out of bounds");
    for (uint32_t i = 0; i < LP_MIN(stack->layer_count, MOST_LAYERS); i++)
        FUZZ_REQUIRE(isfinite(stack->layers[i].of[LP_Z]), "layer %u has no Z", i);
}

static bool read_layers(const lp_reader *reader, lp_buffer *own) {
    const lp_stack *stack = &reader->stack;
    bool small = stack->width * stack->height <= MOST_PIXELS;
    for (uint32_t i = 0; i < LP_MIN(stack->layer_count, small ? MOST_LAYERS : 1); i++) {
        lp_error err;
        lp_status status = lp_reader_decode(reader, i, own, &own[LAYERS + i], &err);
        require_named(status, &err, reader->file.path);
        if (status != LP_OK)
            return false;
        fuzz_require_sound(lp_layer_in(&own[LAYERS + i]), stack->width, stack->height);
    }
    return small && stack->layer_count <= MOST_LAYERS;
}

/* Both are sound, so they are equal if every run of `sent` lies in one of its stored grey. */
static bool holds(const lp_layer *got, const lp_layer *sent, const uint8_t *stored_grey) {
    for (uint32_t y = 0; y < sent->height; y++) {
        const lp_run *run = lp_layer_row(sent, y);
        for (uint32_t x = 0; x < sent->width; x = lp_run_end(*run++)) {
            lp_run found = *lp_layer_find(got, x, y);
            uint32_t grey = stored_grey ? stored_grey[lp_run_grey(*run)] : lp_run_grey(*run);
            if (lp_run_end(found) < lp_run_end(*run) || lp_run_grey(found) != grey)
                return false;
        }
    }
    return true;
}

static void require_written(const lp_writer *writer, const lp_layer *const *layers,
                            const bool *unchanged, uint32_t count, lp_buffer *own) {
    lp_reader *reader;
    lp_error err;
    FUZZ_REQUIRE(lp_reader_open(writer->ctx, writer->output.path, &read_on, &reader, &err) == LP_OK,
                 "what was written does not open: %s", err.message);
    FUZZ_REQUIRE(reader->stack.layer_count == count && reader->stack.width == writer->stack.width &&
                     reader->stack.height == writer->stack.height,
                 "what was written has another size");
    for (uint32_t i = 0; i < count; i++) {
        FUZZ_REQUIRE(lp_reader_decode(reader, i, own, &own[READ_BACK], &err) == LP_OK,
                     "what was written does not read: %s", err.message);
        const lp_layer *got = lp_layer_in(&own[READ_BACK]);
        FUZZ_REQUIRE(holds(got, layers[i], writer->stored_grey) ||
                         (unchanged[i] && holds(got, layers[i], NULL)),
                     "layer %u was written wrongly", i);
    }
    lp_reader_close(reader);
}

/* A writer may refuse. If it does not, the result must hold the layers that it was given. */
static void write_layers(lp_context *ctx, const lp_target *target, bool redraw, lp_buffer *own) {
    const lp_layer *layers[MOST_LAYERS];
    bool unchanged[MOST_LAYERS];
    const uint32_t count = target->stack->layer_count;
    lp_writer *writer;
    lp_error err;
    lp_status status = lp_writer_open(ctx, target, &writer, &err);
    for (uint32_t i = 0; status == LP_OK && i < count; i++) {
        unchanged[i] = !redraw || i;
        layers[i] =
            lp_layer_in(&own[LAYERS + (unchanged[i] ? target->origin[i]
                                                    : target->input->stack.layer_count - 1)]);
        status =
            lp_writer_encode(writer, i, layers[i],
                             (lp_origin){unchanged[i] ? writer->input : NULL, writer->origin[i]},
                             own, &own[ENCODED], &err);
        if (status == LP_OK)
            status = lp_writer_append(writer, i, lp_buffer_bytes(&own[ENCODED]), &err);
    }
    if (status == LP_OK)
        status = lp_writer_finish(writer, &err);
    require_named(status, &err, target->path);
    if (status == LP_OK && lp_output_commit(&writer->output, NULL) == LP_OK)
        require_written(writer, layers, unchanged, count, own);
    lp_writer_close(writer);
}

/* The first extension for which the file's own container is kept. */
static const char *own_extension(const lp_reader *reader) {
    const char *const *extension = reader->codec->extensions;
    while (extension[1] && reader->codec->serves && !reader->codec->serves(reader, *extension))
        extension++;
    return *extension;
}

static void rewrite(const fuzz_case *test, const lp_reader *reader, unsigned use, lp_buffer *own) {
    static const char *const others[] = {"lpz", "goo", "ctb", "cbddlp",  "pm5s", "cxdlp", "cxdlpv4",
                                         "sl1", "zip", "cws", "nanodlp", "uvj",  "pwsz"};
    const char *extension = use == FUZZ_CONVERT
                                ? others[test->choice / FUZZ_USES % LP_COUNT(others)]
                                : own_extension(reader);
    char name[64];
    snprintf(name, sizeof name, "output%s%s", *extension ? "." : "", extension);
    lp_settings settings[MOST_LAYERS];
    uint32_t origin[MOST_LAYERS];
    lp_stack stack = reader->stack;
    bool drops = use == FUZZ_EDIT && test->choice & 64 && stack.layer_count > 2;
    stack.layers = settings;
    stack.layer_count -= drops;
    for (uint32_t i = 0; i < stack.layer_count; i++) {
        origin[i] = i + (drops && i);
        settings[i] = reader->stack.layers[origin[i]];
        settings[i].of[LP_Z] = reader->stack.layers[i].of[LP_Z];
    }
    if (use == FUZZ_EDIT && test->choice & 128) {
        settings[0].of[LP_EXPOSURE] = 7;
        settings[stack.layer_count - 1].of[LP_LIFT] = 9;
    }
    fuzz_path path = fuzz_path_of(test, name);
    lp_target target = {.path = path.text, .input = reader, .stack = &stack, .origin = origin};
    write_layers(test->ctx, &target, use == FUZZ_EDIT, own);
}

static void describe(lp_context *ctx, lp_reader *reader) {
    char *json;
    lp_error err;
    FUZZ_REQUIRE(lp_reader_info(ctx, reader, NULL, &json, &err) == LP_OK, "%s", err.message);
    require_json(json);
    lp_preview preview = {.rgb.pool = ctx->pool};
    if (reader->codec->preview && reader->codec->preview(reader, &preview, NULL) == LP_OK)
        FUZZ_REQUIRE(preview.rgb.size >= 3 * (size_t)preview.width * preview.height,
                     "the preview is smaller than it says");
    lp_buffer_release(&preview.rgb);
}

static void check(lp_context *ctx, lp_reader *reader, bool repair) {
    const lp_repair_params trial = {LP_INIT(lp_repair_params), .dry_run = true};
    char *json;
    lp_error err;
    lp_status status = repair ? lp_repair(ctx, reader, NULL, &trial, &json, &err)
                              : lp_check(ctx, reader, NULL, &json, &err);
    require_named(status, &err, reader->file.path);
    if (status == LP_OK)
        require_json(json);
}

void fuzz_use_file(const fuzz_case *test, const char *path, unsigned use) {
    lp_reader *reader;
    lp_error err;
    lp_status status = lp_reader_open(test->ctx, path, &read_on, &reader, &err);
    require_named(status, &err, path);
    FUZZ_REQUIRE(status != LP_ERR_IO && status != LP_ERR_USAGE, "%s", err.message);
    if (status != LP_OK)
        return;
    require_sound_stack(&reader->stack);
    lp_buffer own[BUFFER_COUNT];
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        own[i] = (lp_buffer){.pool = test->ctx->pool};
    bool whole = read_layers(reader, own);
    if (use == FUZZ_READ)
        describe(test->ctx, reader);
    else if (whole && use == FUZZ_CHECK)
        check(test->ctx, reader, test->choice & 128);
    else if (whole)
        rewrite(test, reader, use, own);
    fuzz_release(own, BUFFER_COUNT);
    lp_reader_close(reader);
}
