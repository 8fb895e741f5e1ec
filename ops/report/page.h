/* What the web pages share: pictures, and the frame around a script and its data. */
#pragma once

#include "engine/codec.h"
#include "engine/op.h"

extern const char lp_report_css[], lp_report_check_js[], lp_report_repair_js[];

/* The red, green and blue behind every picture. */
extern const uint8_t lp_picture_background[3];

/* Rows of red, green and blue as a PNG in a data: URL, under `key`. */
lp_status lp_picture_set(json_t *object, const char *key, const uint8_t *rgb, uint32_t width,
                         uint32_t height, lp_error *err);

/* A close-up of `box` (x, y, width, height) and its surroundings in `layer`, drawn over `under`:
 * grey where both are lit, orange where only `layer` is, and blue where only `under` is. Sets
 * `picture`, the `window` of the stored image that it shows, and the `mirror` that is undone. */
lp_status lp_picture_zoom(const lp_stack *stack, const lp_layer *layer, const lp_layer *under,
                          const uint32_t box[4], json_t *into, lp_error *err);

/* Sets the `mirror` that is undone; `z_mm`, the top of each layer, and `sides`: the model from
 * `above` and `below` at a slant, from the `front` and from the `top`; none if nothing is solid.
 * Each has its `name`, a `picture` of up to `most_pixels` a side, the directions `right` and `down`
 * on the model, and the `window` that it shows along those. If `before` is not NULL, each also has
 * that print as `before`, and the `picture` marks what differs. */
lp_status lp_draw_sides(lp_context *ctx, const lp_reader *input, const lp_reader *before,
                        uint32_t most_pixels, const lp_run_params *run, json_t *views,
                        lp_error *err);

/* The page of a check's report. It adds the pictures to `data`. */
lp_status lp_page_of_check(lp_context *ctx, const lp_reader *input, const lp_run_params *params,
                           json_t *data, char **html, lp_error *err);

/* A page on which `script` runs with `data`. The data reaches the page as text only. */
lp_status lp_page_make(const char *script, const json_t *data, char **html, lp_error *err);
