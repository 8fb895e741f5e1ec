/* Inflates to runs a portion of a block in which nearly all matches are at distance 1. */
#pragma once

#include "codecs/png/fast_table.h"
#include "engine/layer.h"

enum {
    LP_DECODERS = 5,
    LP_DECODER_ENTRIES = 768,
    /* In bits. With longer ones the lists leave the cache, and more is wasted after a block. */
    LP_LONGEST_SEGMENT = 4096,
    LP_DECODER_SLACK = 32, /* words that may be spoilt after an array's last */
    /* The most that one portion adds. */
    LP_PORTION_RUNS = LP_DECODERS * LP_DECODER_ENTRIES,
    LP_PORTION_BYTES = LP_PORTION_RUNS * LP_FAST_LONGEST
};

typedef struct {
    uint32_t entries[LP_DECODER_ENTRIES + LP_DECODER_SLACK];
    /* What the stream holds from each entry's first bit on. */
    uint32_t bits[LP_DECODER_ENTRIES + LP_DECODER_SLACK];
} lp_decoder;

/* The working memory of `inflate_portion` in codecs/common/simd.h. */
typedef struct lp_speculation {
    lp_decoder decoders[LP_DECODERS];
    lp_run starts[1 + LP_PORTION_RUNS + LP_DECODER_SLACK];
    /* What the last portion has taught. */
    size_t segment_bits;
    bool seeks_likeness;
} lp_speculation;

/* Before a stream's first portion. */
static inline void lp_speculation_start(lp_speculation *work) {
    work->segment_bits = LP_LONGEST_SEGMENT;
    work->seeks_likeness = false;
}
