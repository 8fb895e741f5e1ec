/* A trial: would it pay to decode and encode run codes on the GPU? Every layer of a goo V3.0 plate
 * goes from the file to the GPU, and then back to codes, with each of the two done on either side.
 * Usage: layerpipe-bench-codes PLATE. One thread works on each core that it may use. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codecs/goo/codes.h"
#include "codecs/goo/goo.h"
#include "engine/device.h"
#include "tests/bench/device_codes/kernels.h"

enum { BATCH = 16, MOST_THREADS = 16, REPEATS = 3 };

typedef enum { NOWHERE, HOST, DEVICE } place;

typedef struct {
    lp_reader *reader;
    lp_device *device;
    place decode, encode;
    bool verify;
    _Atomic int32_t next_layer;
    _Atomic uint32_t next_stream;
} trial;

typedef struct {
    lp_buffer codes[BATCH], layers[BATCH], results[BATCH], encoded;
    lp_error err;
} buffers;

static void must(lp_status status, const lp_error *err) {
    if (status != LP_OK) {
        fprintf(stderr, "%s\n", err->message);
        exit(EXIT_FAILURE);
    }
}

static lp_bytes codes_in(const lp_buffer *image) {
    return (lp_bytes){image->data + 1, image->size - GOO_FRAME_BYTES};
}

static lp_status read_layer(const trial *all, uint32_t layer, buffers *own, lp_buffer *given) {
    lp_buffer *image = &own->codes[layer % BATCH], *runs = &own->layers[layer % BATCH];
    lp_part extent = goo_image(all->reader->state, layer, 0);
    LP_TRY(lp_file_load(&all->reader->file, extent.at, extent.size, image, &own->err));
    lp_bytes codes = codes_in(image);
    *given = (lp_buffer){.data = (uint8_t *)codes.data, .size = codes.size, .slab = image->slab};
    if (all->decode == DEVICE)
        return LP_OK;
    const lp_stack *stack = &all->reader->stack;
    lp_sink sink;
    LP_TRY(
        lp_sink_start(&sink, runs, stack->width, stack->height, codes.size * 11 / 16, &own->err));
    LP_TRY(lp_goo3_decode(codes, &sink, &own->err));
    LP_TRY(lp_sink_finish(&sink, NULL, &own->err));
    *given = *runs;
    return LP_OK;
}

static lp_status take_result(const trial *all, uint32_t layer, buffers *own) {
    const lp_buffer *result = &own->results[layer % BATCH];
    if (all->encode == HOST) {
        lp_span_cursor cursor = lp_spans_start(lp_layer_in(result), NULL);
        own->encoded.size = 0;
        LP_TRY(lp_goo3_encode(&cursor, &own->encoded, &own->err));
        result = &own->encoded;
    }
    lp_bytes codes = codes_in(&own->codes[layer % BATCH]);
    if (all->verify &&
        (result->size != codes.size || memcmp(result->data, codes.data, codes.size) != 0))
        return lp_fail(&own->err, LP_ERR_CORRUPT, "layer %u came back changed", layer);
    return LP_OK;
}

static lp_status run_batch(const trial *all, uint32_t stream, lp_range layers, buffers *own) {
    static const lp_kernel decode = {.name = "decode", .cuda = trial_decode_cuda};
    static const lp_kernel encode = {.name = "encode", .cuda = trial_encode_cuda};
    lp_buffer given[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        own->codes[i].crosses_bus = all->decode == DEVICE;
        own->layers[i].crosses_bus = own->results[i].crosses_bus = true;
    }
    for (int32_t layer = layers.first; layer < layers.end; layer++)
        LP_TRY(read_layer(all, (uint32_t)layer, own, &given[layer % BATCH]));
    lp_edge edges[] = {{.task = 0, .when = layers}, {.task = 1, .when = layers}};
    lp_slice slices[3] = {{.type = LP_DATA, .layers = layers, .given = given}}, *last = slices;
    const lp_kernel *kernels[] = {all->decode == DEVICE ? &decode : NULL,
                                  all->encode == DEVICE ? &encode : NULL};
    for (size_t i = 0; i < LP_COUNT(kernels); i++)
        if (kernels[i]) {
            last[1] = (lp_slice){.kernel = kernels[i],
                                 .type = LP_DATA,
                                 .inputs = &edges[last - slices],
                                 .input_count = 1,
                                 .layers = layers};
            last++;
        }
    last->wanted = all->encode ? layers : (lp_range){0, 0};
    last->results = own->results;
    lp_batch batch = {&all->reader->stack, slices, (uint32_t)(last - slices) + 1};
    LP_TRY(lp_device_submit(all->device, stream, &batch, &own->err));
    LP_TRY(lp_device_collect(all->device, stream, &own->err));
    for (int32_t layer = last->wanted.first; layer < last->wanted.end; layer++)
        LP_TRY(take_result(all, (uint32_t)layer, own));
    return LP_OK;
}

static void *work(void *argument) {
    trial *all = argument;
    buffers own = {0};
    lp_buffer *sets[] = {own.codes, own.layers, own.results};
    for (size_t i = 0; i < LP_COUNT(sets); i++)
        lp_buffers_start(sets[i], BATCH, all->reader->ctx->pool);
    uint32_t stream = atomic_fetch_add(&all->next_stream, 1);
    int32_t count = (int32_t)all->reader->stack.layer_count;
    for (int32_t first; (first = atomic_fetch_add(&all->next_layer, BATCH)) < count;) {
        must(run_batch(all, stream, (lp_range){first, LP_MIN(first + BATCH, count)}, &own),
             &own.err);
        for (size_t i = 0; i < LP_COUNT(sets); i++)
            lp_buffers_release(sets[i], BATCH);
    }
    lp_buffer_release(&own.encoded);
    return NULL;
}

/* The best of a few runs, after one that warms the GPU and checks the codes. */
static void time_trial(trial *all, uint32_t thread_count) {
    static const char *const names[] = {"not at all", "host", "GPU"};
    double best = 0;
    lp_device_times times = {0};
    for (int i = 0; i <= REPEATS; i++) {
        pthread_t threads[MOST_THREADS];
        all->next_layer = 0;
        all->next_stream = 0;
        all->verify = i == 0;
        double started = lp_now();
        for (uint32_t k = 0; k < thread_count; k++)
            if (pthread_create(&threads[k], NULL, work, all) != 0)
                exit(EXIT_FAILURE);
        for (uint32_t k = 0; k < thread_count; k++)
            pthread_join(threads[k], NULL);
        double seconds = lp_now() - started;
        best = i > 1 ? LP_MIN(best, seconds) : seconds;
        times = lp_device_take_times(all->device);
    }
    printf("| %-7s | %-10s | %.3f | %7.3f | %5.0f | %7.0f |\n", names[all->decode],
           names[all->encode], best, times.kernels, 1e-6 * (double)times.bytes_up,
           1e-6 * (double)times.bytes_down);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s PLATE\n", argv[0]);
        return EXIT_FAILURE;
    }
    lp_error err;
    lp_context *ctx;
    trial all = {0};
    must(lp_context_create(NULL, &ctx, &err), &err);
    must(lp_reader_open(ctx, argv[1], NULL, &all.reader, &err), &err);
    if (strcmp(all.reader->codec->name, "goo") != 0 || ((goo_file *)all.reader->state)->is_v5)
        must(lp_fail(&err, LP_ERR_USAGE, "%s is not goo V3.0", argv[1]), &err);
    lp_context_params params = ctx->params;
    params.streams = LP_MIN(params.threads, MOST_THREADS);
    must(lp_device_open(&params, &all.device, &err), &err);
    printf("%s, %u threads:\n\n| Decoded | Encoded    | s     | Kernels | MB up | MB down |\n"
           "|---|---|---|---|---|---|\n",
           argv[1], params.streams);
    for (all.encode = NOWHERE; all.encode <= DEVICE; all.encode++)
        for (all.decode = HOST; all.decode <= DEVICE; all.decode++)
            time_trial(&all, params.streams);
    putchar('\n');
    lp_device_close(all.device);
    lp_reader_close(all.reader);
    lp_context_destroy(ctx);
    return EXIT_SUCCESS;
}
