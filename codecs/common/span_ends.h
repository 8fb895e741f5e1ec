/* What the sink and the cursor share: spans joined with equal neighbours, each given by the
 * pixel at which it ends and not by its length. */
#pragma once

#include "codecs/common/spans.h"

/* `end` counts pixels from the layer's first. It is followed by LP_END_PADDING entries that
 * lie beyond every layer. */
enum { LP_END_PADDING = 64 };
enum { LP_NO_GREY = 256 };

typedef struct {
    _Alignas(64) uint32_t end[LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
    uint8_t grey[LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
    uint32_t count;
} lp_span_ends;

/* How many spans have been taken and how many joined ones made, and the pixel at which they end. */
typedef struct {
    uint32_t taken, made;
    uint64_t position;
} lp_ends_progress;

/* Joins the spans, which begin at pixel `start`, and returns where they end. None of the joined
 * spans is empty, and neighbours differ. An end beyond 2^32 is not stored as it is. */
uint64_t lp_span_ends_from(const lp_simd *simd, const lp_spans *spans, uint32_t count,
                           uint32_t start, lp_span_ends *out);
