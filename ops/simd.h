/* The operations' part of the table in engine/layer/simd.h. */
#pragma once

#include "engine/kernel.h"
#include "engine/layer/simd.h"

struct lp_beam;
struct lp_frame;
union lp_matrix;
struct lp_network;
struct lp_pitch;
struct lp_point;
struct lp_probe;
struct lp_reach;
struct lp_sampled_line;

struct lp_op_simd {
    /* Runs a per-pixel program of several inputs. It cuts the rows wherever any input's run ends,
     * and runs each step over many pieces at once, so that a longer program costs little more.
     * Every input is of the screen's size, and every run is visited. It uses the first scratch
     * buffer. */
    lp_status (*merge)(const lp_work *work);

    /* Applies the lp_stencil in `args`. It calls the next two. */
    lp_status (*stencil)(const lp_work *work);
    /* In rows of `count` bytes, a multiple of 64, each becomes the XOR of all up to it. That turns
     * changes of grey into greys. */
    void (*fill_rows)(uint8_t *pixels, size_t count, size_t rows);
    /* Writes a run for each of the first `count` pixels that differs from the next, and gives how
     * many. `ends` has a black run that ends with each pixel. It reads and writes up to 64 more. */
    uint32_t (*compact_row)(const uint8_t *pixels, uint32_t count, const lp_run *ends,
                            lp_run *runs);

    /* Gives what `stencil` would for an LP_STENCIL_BLEND, unless that would be quicker. Either
     * way, it leaves the mask of all the neighbours in the first scratch buffer. */
    lp_status (*blend_thin_steps)(const lp_work *work, bool *done);

    /* The first gives `reach` its arrays, which are in `scratch`. The second writes a row of a
     * mask, with the grey `flip_out` wherever the element reaches from the cover's grey `flip_in`,
     * and gives the number of its runs. It is quickest on rows that come in order. */
    lp_status (*start_reach)(struct lp_reach *reach, lp_buffer *scratch, lp_error *err);
    uint32_t (*unreached_row)(struct lp_reach *reach, const lp_layer *mask, uint32_t y,
                              lp_run *runs);

    /* A bit for each of `count` points of the line from `first` on, which is set if the probe has
     * solid there. It takes at most LP_LINE_POINTS (ops/repair/steps/probe.h). */
    uint64_t (*probe_line)(const struct lp_probe *probe, const struct lp_sampled_line *line,
                           int first, int count);

    /* Puts the lp_sections of a layer in `out` (ops/forces/sections.h). */
    lp_status (*sections)(lp_labelled layer, const struct lp_pitch *pitch, lp_buffer *out,
                          lp_buffer *scratch, lp_error *err);

    /* Elasticity (ops/loads/compliance.h). The first adds a beam's compliance, and the second what
     * lp_stiffness_about() gives. The third is lp_wide_invert(). */
    void (*add_beam)(union lp_matrix *sum, const struct lp_beam *beam,
                     const struct lp_point *about);
    void (*add_stiffness)(union lp_matrix *sum, const union lp_matrix *compliance,
                          const struct lp_point *from, const struct lp_point *to);
    void (*invert)(union lp_matrix *matrix);

    /* Takes `node`, which lies near the frame's `about`, and all that is joined to it. Beyond the
     * `nearest` few, it stops at nodes so firm that through them 1 N at `about` moves that point by
     * less than `negligible` mm. Until lp_frame_clear(), the mark of each node that was taken is
     * the index of its unknown. */
    lp_status (*build_frame)(struct lp_frame *frame, struct lp_network *network, uint32_t node,
                             uint32_t nearest, double negligible, lp_error *err);
    /* `*solved` is false if the budget ran out. */
    lp_status (*solve_frame)(struct lp_frame *frame, bool *solved, lp_error *err);
};
