/* Pushed outlines: they are refused, or every pixel gets its exact area. */
#include <stdlib.h>

#include "engine/io/outlines.h"
#include "engine/layer/image.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/raster/support/exact.h"

enum { WIDTH = 13, HEIGHT = 9, MOST_POINTS = 64 };

/* A byte is a place on a grid that reaches beyond the screen. A pixel is 1 mm. */
static bool take_number(lp_bytes *part, bool is_double, double *mm) {
    const size_t size = is_double ? sizeof *mm : 1;
    if (part->size < size)
        return false;
    if (is_double)
        memcpy(mm, part->data, size);
    else
        *mm = *(const int8_t *)part->data / 12.0;
    *part = (lp_bytes){(const char *)part->data + size, part->size - size};
    return true;
}

void fuzz_outlines(const fuzz_case *test) {
    const bool greys = !(test->choice & FUZZ_SHARP), is_double = test->choice & FUZZ_DOUBLES;
    double mm[MOST_POINTS][2], covered[WIDTH * HEIGHT];
    lp_vertex vertices[MOST_POINTS];
    lp_polygon polygons[MOST_POINTS];
    uint32_t sizes[MOST_POINTS], count = 0, total = 0;
    for (lp_bytes rest = test->input; rest.size && count < MOST_POINTS && total < MOST_POINTS;) {
        lp_bytes part = fuzz_take(&rest, FUZZ_CUT);
        const uint32_t first = total;
        for (; total < MOST_POINTS && take_number(&part, is_double, &mm[total][0]) &&
               take_number(&part, is_double, &mm[total][1]);
             total++)
            vertices[total] = (lp_vertex){WIDTH / 2.0 + mm[total][0], HEIGHT / 2.0 - mm[total][1]};
        sizes[count] = total - first;
        polygons[count++] = (lp_polygon){mm[first], total - first};
    }
    const lp_stack stack = {
        .width = WIDTH, .height = HEIGHT, .pixel_mm = {1, 1}, .mirror = {LP_NO, LP_NO}};
    lp_buffer own[2] = {0}, *packed = &own[0], *layer = &own[1];
    if (lp_outlines_pack(&stack, polygons, count, greys ? LP_EDGES_GREY : LP_EDGES_SHARP, packed,
                         NULL) == LP_OK) {
        FUZZ_REQUIRE(lp_outlines_draw(test->ctx->simd, &stack, lp_buffer_bytes(packed), layer,
                                      NULL) == LP_OK,
                     "outlines that were accepted cannot be drawn");
        fuzz_require_sound(lp_layer_in(layer), WIDTH, HEIGHT);
        FUZZ_REQUIRE(exact_coverage(&(lp_outlines){vertices, sizes, count}, WIDTH, HEIGHT, covered),
                     "out of memory");
        for (uint32_t i = 0; i < WIDTH * HEIGHT; i++) {
            uint32_t grey = lp_run_grey(*lp_layer_find(lp_layer_in(layer), i % WIDTH, i / WIDTH));
            FUZZ_REQUIRE(exact_allows(covered[i], greys, grey, 1e-4),
                         "pixel %u is %u, and %f of it is covered", i, grey, covered[i]);
        }
    }
    fuzz_release(own, LP_COUNT(own));
}
