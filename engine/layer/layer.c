#include "engine/layer.h"

#include <string.h>

#include "engine/base/simd.h"

#ifdef LP_X86
#include <immintrin.h>
#endif

lp_status lp_layer_start(lp_buffer *out, uint32_t width, uint32_t height, size_t runs,
                         lp_error *err) {
    size_t head = sizeof(lp_layer) + sizeof(uint32_t) * (height + 1);
    out->size = 0;
    LP_TRY(lp_buffer_reserve(out, head + sizeof(lp_run) * (runs + width + 64), err));
    lp_layer *layer = (lp_layer *)out->data;
    layer->width = width;
    layer->height = height;
    layer->words[0] = height + 1;
    out->size = head;
    return LP_OK;
}

lp_status lp_layer_flat(lp_buffer *out, uint32_t width, uint32_t height, uint8_t grey,
                        lp_error *err) {
    LP_TRY(lp_layer_start(out, width, height, height, err));
    for (uint32_t y = 0; y < height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        lp_row_put(&row, width, grey);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

bool lp_layer_equal(const lp_layer *a, const lp_layer *b) {
    size_t size = lp_layer_bytes(a);
    return a == b || (size == lp_layer_bytes(b) && memcmp(a, b, size) == 0);
}

uint64_t lp_layer_lit_pixels(const lp_layer *layer) {
    const lp_run *runs = lp_layer_row(layer, 0);
    uint32_t width = layer->width, lit = lp_run_grey(runs[0]) ? lp_run_end(runs[0]) : 0;
    /* No run waits for the one before, so this vectorises. */
    for (size_t i = 1, count = lp_layer_runs(layer); i < count; i++) {
        uint32_t start = lp_run_end(runs[i - 1]), end = lp_run_end(runs[i]);
        lit += (end - (start == width ? 0 : start)) & -(uint32_t)(lp_run_grey(runs[i]) != 0);
    }
    return lit;
}

enum { BLOCK = 64 };

/* Bit i is set where pixel i differs from pixel i + 1. */
typedef uint64_t edge_finder(const uint8_t *pixels);

LP_VECTOR_BODY uint64_t edges_scalar(const uint8_t *pixels) {
    uint64_t edges = 0;
    if (memcmp(pixels, pixels + 1, BLOCK) != 0)
        for (int i = 0; i < BLOCK; i++)
            edges |= (uint64_t)(pixels[i] != pixels[i + 1]) << i;
    return edges;
}

LP_VECTOR_BODY void put_pixels(lp_row *out, const uint8_t *pixels, uint32_t count,
                               edge_finder *find_edges) {
    lp_row row = *out;
    uint32_t at = 0;
    for (; at + BLOCK < count; at += BLOCK) {
        __builtin_prefetch(pixels + at + 32 * BLOCK); /* across pages, where hardware stops */
        for (uint64_t edges = find_edges(pixels + at); edges; edges &= edges - 1) {
            uint32_t last = at + (uint32_t)__builtin_ctzll(edges);
            lp_row_put(&row, last + 1, pixels[last]);
        }
    }
    bool flat_tail = count > BLOCK && !find_edges(pixels + count - BLOCK - 1);
    for (at = flat_tail ? count - 1 : at; at < count; at++)
        lp_row_put(&row, at + 1, pixels[at]);
    *out = row;
}

static void put_scalar(lp_row *row, const uint8_t *pixels, uint32_t count) {
    put_pixels(row, pixels, count, edges_scalar);
}

#ifdef LP_X86
LP_TARGET_AVX2 LP_VECTOR_BODY uint64_t edges_avx2(const uint8_t *pixels) {
    uint64_t same = 0;
    for (int half = 0; half < BLOCK; half += 32) {
        __m256i here = _mm256_loadu_si256((const __m256i *)(pixels + half));
        __m256i next = _mm256_loadu_si256((const __m256i *)(pixels + half + 1));
        same |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(here, next)) << half;
    }
    return ~same;
}

LP_TARGET_AVX2 static void put_avx2(lp_row *row, const uint8_t *pixels, uint32_t count) {
    put_pixels(row, pixels, count, edges_avx2);
}
#endif

lp_status lp_layer_from_pixels(lp_buffer *out, const uint8_t *pixels, uint32_t width,
                               uint32_t height, size_t stride, lp_error *err) {
    const lp_simd simd = lp_simd_best();
    LP_TRY(lp_layer_start(out, width, height, 8 * (size_t)height, err));
    for (uint32_t y = 0; y < height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        LP_SIMD_PICK(simd, put_scalar, put_avx2, put_avx2)(&row, pixels + y * stride, width);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}
