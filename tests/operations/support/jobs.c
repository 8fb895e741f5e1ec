#include "tests/operations/support/jobs.h"

#include <stdlib.h>
#include <unistd.h>

char *job_writing(const char *nodes, const char *output) {
    return test_format("%s\n[output]\nfrom = 'last'\npath = '%s'\n", nodes, test_path(output));
}

test_stack job_layers(const char *nodes, const char *input) {
    lp_context *ctx = test_context(NULL);
    json_decref(test_run(ctx, job_writing(nodes, "out.lpz"), input));
    lp_context_destroy(ctx);
    return test_stack_load(test_path("out.lpz"));
}

void job_assert_fails(const char *nodes, const char *input, lp_status status, const char *part) {
    lp_context *ctx = test_context(NULL);
    lp_error failure = test_run_fails(ctx, job_writing(nodes, "refused.goo"), input);
    lp_context_destroy(ctx);
    ASSERT_CONTAINS(failure.message, part);
    cr_assert_eq(failure.status, status, "%s", failure.message);
    cr_assert_neq(access(test_path("refused.goo"), F_OK), 0);
}

lp_stack job_settings_of(const char *path) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    lp_stack stack = reader->stack;
    size_t size = stack.layer_count * sizeof *stack.layers;
    stack.layers = memcpy(test_alloc(size), stack.layers, size);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return stack;
}

void job_fill(const test_stack *stack, uint32_t x, uint32_t y, uint32_t width, uint32_t height,
              uint32_t first, uint32_t last, uint8_t grey) {
    for (uint32_t layer = first; layer <= last; layer++)
        for (uint32_t row = y; row < y + height; row++)
            memset(test_pixel(stack, x, row, layer), grey, width);
}

double job_light(const test_stack *stack, uint32_t layer) {
    double sum = 0;
    for (size_t i = 0; i < (size_t)stack->width * stack->height; i++)
        sum += test_pixel(stack, 0, 0, layer)[i];
    return sum / 255;
}

double job_peak_force(const char *report) {
    static const char key[] = "\"peak_force_n\":";
    ASSERT_CONTAINS(report, key);
    return strtod(strstr(report, key) + strlen(key), NULL);
}
