/* PNG files to runs and back. Gamma, colour profiles and alpha are ignored, as printers do. */
#pragma once

#include "engine/codec.h"
#include "engine/layer/simd.h"

/* In a packed image, the three channels of a pixel are three columns of the layer. */
typedef enum { LP_PNG_UNPACKED, LP_PNG_PACKED_RGB, LP_PNG_PACKED_BGR } lp_png_packing;

typedef struct {
    uint32_t width, height; /* of the layer */
    uint32_t channels;      /* 1: grey; 2: grey and alpha; 3: RGB; 4: RGBA */
    lp_png_packing packing;
} lp_png_layout;

enum { LP_PNG_HEAD_BYTES = 33 };

bool lp_png_sniff(lp_bytes head);

/* The unpacked layout that the first LP_PNG_HEAD_BYTES give. */
lp_status lp_png_peek(lp_bytes head, lp_png_layout *layout, lp_error *err);

/* Of the header, the palette and the image. Other chunks are often faulty, and are never used.
 * Unless `file_crc` is NULL, the CRC-32 of the whole file must agree with that too. */
bool lp_png_sums_agree(const lp_buffer *file, const uint32_t *file_crc);

/* Fails unless the image has the layout's size; its channels may differ unless it is packed.
 * Unless `alike` is NULL, the layer gets `alike[grey]` for each grey. `file` is used up. This and
 * the next work in two scratch buffers. */
lp_status lp_png_read_layer(const lp_simd *simd, lp_buffer *file, const lp_png_layout *layout,
                            const uint8_t *alike, lp_buffer *scratch, lp_buffer *layer,
                            lp_error *err);

/* Appends to `out`. The layer's size stands in place of the layout's. */
lp_status lp_png_write_layer(const lp_layer *layer, const lp_png_layout *layout, lp_buffer *scratch,
                             lp_buffer *out, lp_error *err);

/* Any PNG, over black. */
lp_status lp_png_read_preview(lp_bytes file, lp_preview *preview, lp_error *err);
