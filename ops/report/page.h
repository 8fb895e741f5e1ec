/* What the web pages share: pictures, and the frame around a script and its data. */
#pragma once

#include "engine/codec.h"
#include "engine/op.h"

extern const char lp_report_page_css[], lp_report_page_js[], lp_report_check_js[],
    lp_report_repair_js[];

/* Rows of red, green and blue as a PNG in a data: URL, under `key`. */
lp_status lp_picture_set(json_t *object, const char *key, const uint8_t *rgb, uint32_t width,
                         uint32_t height, lp_error *err);

/* A close-up of `box` (x, y, width, height) and its surroundings in `layer`, drawn over `under`:
 * grey where both are lit, orange where only `layer` is, and blue where only `under` is. Sets
 * `picture`, the `window` of the stored image that it shows, and the `mirror` that is undone. */
lp_status lp_picture_zoom(const lp_stack *stack, const lp_layer *layer, const lp_layer *under,
                          const uint32_t box[4], json_t *into, lp_error *err);

/* The tasks of `views`, whose longest side has `side` pixels. */
enum { LP_VIEW_SIDE = 900 };
lp_status lp_build_views(const lp_build *build, int32_t side);

/* Tasks that make the depth maps of `from`. lp_compare_views() takes the states of two such `maps`,
 * and sets `front`, `side` and `top`: each has a `before`, an `after` in which what was added is
 * orange and what was removed is blue, and the `window` of the whole view that both show. It also
 * sets `size`, `unit` and `mirror`, as `views` does. */
lp_status lp_build_view_maps(const lp_build *build, lp_ref from, lp_ref *maps);
lp_status lp_compare_views(const lp_work *work, const lp_stack *stack, const void *before,
                           const void *after, json_t *node);

/* The page of a check's report. It adds the pictures to `data`. */
lp_status lp_page_of_check(lp_context *ctx, const lp_reader *input, const lp_run_params *params,
                           json_t *data, char **html, lp_error *err);

/* A page on which `script` runs with `data`. The data reaches the page as text only. */
lp_status lp_page_make(const char *script, const json_t *data, char **html, lp_error *err);
