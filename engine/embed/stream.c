/* A job that runs on a thread of its own while the caller pushes its layers. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/io/inbox.h"
#include "engine/io/outlines.h"
#include "engine/layer/image.h"
#include "engine/print/defaults.h"
#include "engine/print/machine.h"
#include "engine/run/run.h"

struct lp_stream {
    lp_reader reader;
    lp_inbox inbox;
    lp_runner run;
    lp_thread_id thread;
    lp_mutex end_lock;
    bool running; /* the thread has yet to be joined */
    lp_error outcome;
};

/* Fills in what `given` leaves out. Layers for another screen are not the printer's own. */
static lp_status take_printer(lp_stream_params *given, lp_stack *stack, lp_error *err) {
    const lp_printer *printer;
    LP_TRY(lp_printer_find(given->printer, &printer, err));
    const lp_stack machine = lp_printer_stack(printer);
    if ((given->width && given->width != machine.width) ||
        (given->height && given->height != machine.height))
        return lp_fail(err, LP_ERR_USAGE, "the %s has %u x %u pixels, and not %u x %u",
                       printer->model, machine.width, machine.height, given->width, given->height);
    given->width = machine.width;
    given->height = machine.height;
    for (int axis = 0; axis < 2; axis++)
        given->pixel_mm[axis] = given->pixel_mm[axis] ?: machine.pixel_mm[axis];
    given->machine_z_mm = given->machine_z_mm ?: machine.machine_z_mm;
    const char *own = lp_stack_mirror_name(machine.mirror);
    given->mirror = given->mirror ?: own;
    if (!given->mirror)
        return lp_fail(err, LP_ERR_USAGE,
                       "it is not known how the %s wants the image mirrored; say so with the "
                       "stream's `mirror`",
                       printer->model);
    /* An output for the machine that its input names is never flipped. */
    if (!own || strcmp(own, given->mirror) == 0)
        memcpy(stack->machine, machine.machine, sizeof stack->machine);
    return LP_OK;
}

static lp_status take_mirror(const char *name, lp_stack *stack, lp_error *err) {
    stack->mirror[0] = strchr(name, 'x') ? LP_YES : LP_NO;
    stack->mirror[1] = strchr(name, 'y') ? LP_YES : LP_NO;
    if (strcmp(lp_stack_mirror_name(stack->mirror), name) != 0)
        return lp_fail(err, LP_ERR_USAGE, "`mirror` is none, x, y or xy, and not '%s'", name);
    return LP_OK;
}

static lp_status describe(lp_stream_params *given, lp_stack *stack, lp_error *err) {
    if (given->printer)
        LP_TRY(take_printer(given, stack, err));
    if (given->mirror)
        LP_TRY(take_mirror(given->mirror, stack, err));
    if (!given->width || !given->height || !given->layer_count)
        return lp_fail(err, LP_ERR_USAGE, "a stream needs a width, a height and a layer count");
    const double amounts[] = {given->pixel_mm[0],  given->pixel_mm[1], given->layer_height_mm,
                              given->machine_z_mm, given->exposure_s,  given->bottom_exposure_s};
    for (size_t i = 0; i < LP_COUNT(amounts); i++)
        if (!isfinite(amounts[i]) || amounts[i] < 0)
            return lp_fail(err, LP_ERR_USAGE, "a size or a time is %g", amounts[i]);
    LP_TRY(lp_stack_size(stack, given->width, given->height, given->layer_count, err));
    snprintf(stack->format, sizeof stack->format, "%s", lp_codec_inbox.name);
    memcpy(stack->pixel_mm, given->pixel_mm, sizeof stack->pixel_mm);
    stack->layer_height_mm = given->layer_height_mm;
    stack->machine_z_mm = given->machine_z_mm;
    stack->bottom_layers = given->bottom_layers;
    if (!given->bottom_layers && given->exposure_s > 0 &&
        given->bottom_exposure_s > given->exposure_s)
        stack->bottom_layers = LP_MIN(LP_USUAL_BOTTOM_LAYERS, given->layer_count);
    stack->normal.of[LP_EXPOSURE] = given->exposure_s > 0 ? (float)given->exposure_s : NAN;
    stack->bottom.of[LP_EXPOSURE] =
        given->bottom_exposure_s > 0 ? (float)given->bottom_exposure_s : NAN;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        double z = given->z_mm ? given->z_mm[i] : given->layer_height_mm * (i + 1);
        if (!isfinite((float)z))
            return lp_fail(err, LP_ERR_USAGE, "the Z of layer %u is %g", i, z);
        stack->layers[i] = i < stack->bottom_layers ? stack->bottom : stack->normal;
        stack->layers[i].of[LP_Z] = (float)z;
    }
    return LP_OK;
}

/* The layers that the plan reads. Returns in how many passes it reads any. */
static uint32_t find_reads(const lp_plan *plan, lp_range *wanted) {
    uint32_t count = 0;
    for (const lp_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        for (const lp_stage *stage = pass->stages; stage < pass->stages + pass->stage_count;
             stage++)
            if (stage->task->id == plan->input_ref.task) {
                *wanted = stage->layers;
                count++;
            }
    return count;
}

static void *run_main(void *argument) {
    lp_stream *stream = argument;
    lp_error err;
    if (lp_runner_execute(&stream->run, &err) != LP_OK) {
        stream->outcome = err;
        lp_inbox_fail(&stream->inbox, &err);
    }
    return NULL;
}

static lp_status start(lp_stream *stream, const lp_job *job, lp_stream_params *given,
                       const lp_run_params *run, lp_error *err) {
    lp_reader *reader = &stream->reader;
    reader->file.path = strdup(given->name ? given->name : "stream");
    if (!reader->file.path)
        return lp_fail_memory(err);
    LP_TRY(describe(given, &reader->stack, err));
    lp_run_params params;
    lp_params_copy(&params, sizeof params, run);
    params.in_place = true; /* the stream's name is no file's */
    if (params.dry_run)
        return lp_fail(err, LP_ERR_USAGE, "a stream has no dry run");
    LP_TRY(lp_runner_plan(&stream->run, reader->ctx, job, reader, &params, err));
    stream->run.form = LP_REPORT_TEXT;
    lp_range wanted = {0, 0};
    bool again = find_reads(&stream->run.plan, &wanted) > 1;
    LP_TRY(lp_inbox_open(reader, wanted, again, err));
    stream->running = lp_thread_start(&stream->thread, run_main, stream);
    return stream->running ? LP_OK : lp_fail_system(err, "cannot start a thread");
}

lp_status lp_stream_open(lp_context *ctx, const lp_job *job, const lp_stream_params *stack,
                         const lp_run_params *run, lp_stream **out, lp_error *err) {
    lp_stream_params given;
    lp_params_copy(&given, sizeof given, stack);
    lp_stream *stream = *out = malloc(sizeof *stream);
    if (!stream)
        return lp_fail_memory(err);
    *stream = (lp_stream){
        .reader = {.ctx = ctx, .file.fd = -1, .codec = &lp_codec_inbox, .state = &stream->inbox}};
    lp_inbox_init(&stream->inbox);
    lp_stack_init(&stream->reader.stack);
    lp_status status = start(stream, job, &given, run, err);
    if (status != LP_OK) {
        lp_stream_close(stream);
        *out = NULL;
    }
    return status;
}

void lp_stream_shape(const lp_stream *stream, lp_stack_shape *shape) {
    lp_reader_shape(&stream->reader, shape);
}

/* The job stops at a failure of its own by interrupting its input, and only then knows to say why;
 * so the cause is read once it has stopped. */
static lp_status await_end(lp_stream *stream, lp_error *err) {
    lp_mutex_lock(&stream->end_lock);
    if (stream->running)
        lp_thread_join(stream->thread);
    stream->running = false;
    lp_mutex_unlock(&stream->end_lock);
    lp_status status = lp_inbox_failure(&stream->inbox, err);
    if (status != LP_ERR_CANCELLED || stream->outcome.status == LP_OK ||
        stream->outcome.status == LP_ERR_CANCELLED)
        return status;
    if (err)
        *err = stream->outcome;
    return stream->outcome.status;
}

/* `given` is the runs, or for LP_MADE_LAYER the pixels and their stride. */
static lp_status enqueue(const lp_reader *reader, uint32_t layer, lp_push_form form, lp_bytes given,
                         lp_error *err) {
    const lp_stack *stack = &reader->stack;
    lp_pushed_layer pushed = {.form = form, .bytes.pool = reader->ctx->pool};
    if (!given.data)
        return lp_fail(err, LP_ERR_USAGE, "its %s are NULL",
                       form == LP_MADE_LAYER ? "pixels" : "runs");
    if (form == LP_MADE_LAYER)
        LP_TRY(lp_check_stride(stack->width, given.size, err));
    LP_TRY(lp_inbox_reserve(reader, layer, form, err));
    lp_status status = LP_OK;
    if (form == LP_LENT_RUNS)
        pushed.lent = given;
    else if (form == LP_COPIED_RUNS)
        status = lp_buffer_append(&pushed.bytes, given.data, given.size, err);
    else
        status = reader->ctx->simd->layer_from_pixels(&pushed.bytes, given.data, stack->width,
                                                      stack->height, given.size, err);
    if (status == LP_OK)
        return lp_inbox_put(reader, layer, pushed, err);
    lp_buffer_release(&pushed.bytes);
    return status;
}

static lp_status fail_push(lp_stream *stream, uint32_t layer, lp_error *cause, lp_error *err) {
    lp_error_place(cause, "%s: layer %u", stream->reader.file.path, layer);
    lp_inbox_fail(&stream->inbox, cause);
    return await_end(stream, err);
}

static lp_status push(lp_stream *stream, uint32_t layer, lp_push_form form, lp_bytes given,
                      lp_error *err) {
    lp_error cause;
    if (enqueue(&stream->reader, layer, form, given, &cause) == LP_OK)
        return LP_OK;
    return fail_push(stream, layer, &cause, err);
}

lp_status lp_stream_push_pixels(lp_stream *stream, uint32_t layer, const uint8_t *pixels,
                                size_t stride, lp_error *err) {
    return push(stream, layer, LP_MADE_LAYER, (lp_bytes){pixels, stride}, err);
}

lp_status lp_stream_push_runs(lp_stream *stream, uint32_t layer, const lp_run *runs, size_t count,
                              lp_error *err) {
    return push(stream, layer, LP_COPIED_RUNS, (lp_bytes){runs, count * sizeof *runs}, err);
}

lp_status lp_stream_lend_runs(lp_stream *stream, uint32_t layer, const lp_run *runs, size_t count,
                              lp_error *err) {
    return push(stream, layer, LP_LENT_RUNS, (lp_bytes){runs, count * sizeof *runs}, err);
}

lp_status lp_stream_push_outlines(lp_stream *stream, uint32_t layer, const lp_polygon *outlines,
                                  size_t count, lp_edge_mode edges, lp_error *err) {
    const lp_reader *reader = &stream->reader;
    lp_pushed_layer pushed = {.form = LP_PACKED_OUTLINES, .bytes.pool = reader->ctx->pool};
    lp_error cause;
    lp_status status = lp_inbox_reserve(reader, layer, pushed.form, &cause);
    if (status == LP_OK)
        status = lp_outlines_pack(&reader->stack, outlines, count, edges, &pushed.bytes, &cause);
    if (status == LP_OK)
        status = lp_inbox_put(reader, layer, pushed, &cause);
    else
        lp_buffer_release(&pushed.bytes);
    return status == LP_OK ? LP_OK : fail_push(stream, layer, &cause, err);
}

lp_status lp_stream_finish(lp_stream *stream, char **report, lp_error *err) {
    if (report)
        *report = NULL;
    uint32_t missing = lp_inbox_first_missing(&stream->reader);
    lp_error cause;
    if (missing < stream->reader.stack.layer_count) {
        lp_error_set(&cause, LP_ERR_USAGE, "%s: layer %u was never pushed",
                     stream->reader.file.path, missing);
        lp_inbox_fail(&stream->inbox, &cause);
    }
    LP_TRY(await_end(stream, err));
    lp_error_set(&cause, LP_ERR_USAGE, "the stream has finished");
    lp_inbox_fail(&stream->inbox, &cause);
    return lp_runner_commit(&stream->run, report, err);
}

void lp_stream_cancel(lp_stream *stream) {
    lp_runner_cancel(&stream->run);
    lp_codec_inbox.interrupt(&stream->inbox);
}

void lp_stream_close(lp_stream *stream) {
    if (!stream)
        return;
    lp_stream_cancel(stream);
    await_end(stream, NULL);
    lp_runner_release(&stream->run);
    lp_inbox_close(&stream->reader);
    lp_stack_release(&stream->reader.stack);
    free(stream->reader.file.path);
    free(stream);
}
