#include "tests/fuzz/support/fuzz.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The binary containers share their code, and differ in their seeds. */
const fuzz_target fuzz_targets[] = {{"goo", fuzz_binary},
                                    {"chitu", fuzz_binary},
                                    {"anycubic", fuzz_binary},
                                    {"creality", fuzz_binary},
                                    {"archives", fuzz_archive},
                                    {"runs", fuzz_runs},
                                    {"png", fuzz_png},
                                    {"jobs", fuzz_job},
                                    {"outlines", fuzz_outlines},
                                    {"requests", fuzz_requests},
                                    {0}};

void fuzz_fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("broken promise: ", stderr);
    vfprintf(stderr, format, args);
    fputs("\n", stderr);
    va_end(args);
    abort();
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind;
    FUZZ_REQUIRE(!strstr(path + place->base, ".layerpipe-") || strstr(path, ".layerpipe-files"),
                 "%s was left behind", path);
    return place->level ? remove(path) : 0;
}

void fuzz_run(const fuzz_target *target, const char *folder, lp_bytes input) {
    if (!input.size)
        return;
    const uint8_t *bytes = input.data;
    fuzz_case test = {.folder = folder, .choice = bytes[0], .input = {bytes + 1, input.size - 1}};
    lp_context_params params = {LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 1,
                                .memory = 128 << 20};
    FUZZ_REQUIRE(lp_context_create(&params, &test.ctx, NULL) == LP_OK, "there is no context");
    target->run(&test);
    FUZZ_REQUIRE(!lp_pool_used(test.ctx->pool), "a buffer was not released");
    lp_context_destroy(test.ctx);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

fuzz_path fuzz_path_of(const fuzz_case *test, const char *name) {
    fuzz_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", test->folder, name);
    return path;
}

fuzz_path fuzz_write(const fuzz_case *test, const char *name, lp_bytes data) {
    fuzz_path path = fuzz_path_of(test, name);
    FILE *file = fopen(path.text, "wb");
    FUZZ_REQUIRE(file && (!data.size || fwrite(data.data, data.size, 1, file)) && !fclose(file),
                 "cannot write %s", path.text);
    return path;
}

void fuzz_append(lp_buffer *buffer, const void *data, size_t size) {
    FUZZ_REQUIRE(lp_buffer_append(buffer, data, size, NULL) == LP_OK, "out of memory");
}

void fuzz_release(lp_buffer *buffers, size_t count) {
    for (size_t i = 0; i < count; i++)
        lp_buffer_release(&buffers[i]);
}

lp_bytes fuzz_take(lp_bytes *rest, const char *mark) {
    const char *start = rest->data, *found = memmem(start, rest->size, mark, strlen(mark));
    size_t size = found ? (size_t)(found - start) : rest->size;
    size_t used = found ? size + strlen(mark) : size;
    *rest = (lp_bytes){start + used, rest->size - used};
    return (lp_bytes){start, size};
}

void fuzz_require_sound(const lp_layer *layer, uint32_t width, uint32_t height) {
    bool sound = layer->width == width && layer->height == height && lp_layer_is_valid(layer);
    FUZZ_REQUIRE(sound, "a layer is not well formed");
}
