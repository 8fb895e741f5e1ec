/* pw0Img, the run coding of both Anycubic containers: 16 levels, in one byte for a short grey run
 * and two for a black or white one. */
#pragma once

#include "codecs/common/spans.h"

enum { LP_PW0_WHITE = 15, LP_PW0_LONGEST_GREY = 15, LP_PW0_LONGEST_PLAIN = 4095 };

/* Decodes a layer of `reader`'s size. A checksum behind the runs is verified. */
lp_status lp_pw0_decode(const lp_reader *reader, uint32_t index, lp_bytes data, lp_buffer *layer,
                        lp_error *err);

/* Appends to `out`, and counts the pixels that stay lit. */
lp_status lp_pw0_encode(const lp_simd *simd, const lp_layer *layer, bool with_checksum,
                        lp_buffer *out, uint32_t *lit, lp_error *err);

/* Fills a writer's `stored_grey`. */
void lp_pw0_stored_greys(uint8_t *stored_grey);

/* Whether the runs of an image of this many pixels are followed by a checksum. */
bool lp_pw0_has_checksum(lp_bytes data, uint32_t pixels);

/* The runs alone. Reading stops at the image's last pixel, and gives the bytes `used`. */
lp_status lp_pw0_read(lp_bytes data, lp_sink *sink, size_t *used, lp_error *err);

/* Writes the spans from `first` up to `stop`, whose greys are levels, and returns the end. */
uint8_t *lp_pw0_put(uint8_t *to, const lp_spans *spans, uint32_t first, uint32_t stop);

/* It is stored big-endian. */
uint16_t lp_pw0_checksum(lp_bytes runs);
