/* How a region's lp_cross_section is measured.
 *
 * Forces are uncertain by a factor of two, so shapes need not be exact, and walking every run would
 * add half to the time of a check. A region is measured on 8 to 48 rows spread evenly over its
 * box. A small one that fills its box as a disc or a square does is *compact*. It is measured from
 * that box alone, which takes care of most supports.
 *
 * On the GPU one thread takes a region through all the steps, in lp_measure_section(). The CPU
 * takes many rows through each step in turn. The steps use plain arithmetic and square roots only,
 * and rows are added from the top down, so both give the same bytes. */
#pragma once

#include "ops/forces/section_row.h"
#include "ops/forces/sections.h"

LP_BEGIN_C

/* ---- Choosing rows ---- */

enum { LP_MOST_SAMPLED_ROWS = 48 };

/* Each sampled row stands for a strip of the box, which is `step` rows high. */
typedef struct {
    int32_t rows;
    double step;
} lp_sampling;

LP_SHARED bool lp_region_is_compact(const lp_region *region, lp_pitch pitch) {
    int32_t width = region->right - region->left, height = region->bottom - region->top;
    return (width * pitch.x <= 2) & (height * pitch.y <= 2) &
           (region->pixels >= 0.76 * width * height);
}

LP_SHARED lp_sampling lp_sampling_of(const lp_region *region, lp_pitch pitch) {
    uint32_t height = region->bottom - region->top, wanted = 7 + (uint32_t)(height * pitch.y);
    int32_t rows = (int32_t)LP_MIN(height, LP_CLAMP(wanted, 8U, (uint32_t)LP_MOST_SAMPLED_ROWS));
    lp_sampling sampling = {rows, (double)height / rows};
    return sampling;
}

/* How far the middle of strip `i` lies below the top of the box. That is where its row is. */
LP_SHARED double lp_strip_depth(lp_sampling sampling, int32_t i) {
    return (i + 0.5) * sampling.step;
}

LP_SHARED uint32_t lp_sampled_row(const lp_region *region, lp_sampling sampling, int32_t i) {
    return region->top + (uint32_t)(int32_t)lp_strip_depth(sampling, i);
}

/* ---- One row ---- */

/* What a region has in one row, in pixels. Columns count from the left of its box. All are whole
 * numbers, which doubles hold exactly. */
typedef struct {
    double pixels, twice_x, thrice_xx;
    int32_t shared; /* with the row that was measured before */
    int32_t ends, hole_ends;
} lp_row_sums;

LP_SHARED void lp_sum_run(lp_row_sums *sums, uint32_t from, uint32_t to, uint32_t left) {
    double a = (int32_t)(from - left), b = (int32_t)(to - left);
    sums->pixels += b - a;
    sums->twice_x += b * b - a * a;
    sums->thrice_xx += b * b * b - a * a * a;
    sums->ends += 2;
}

LP_SHARED int32_t lp_shared_columns(uint32_t from, uint32_t to, uint32_t other_from,
                                    uint32_t other_to) {
    return LP_MAX((int32_t)(LP_MIN(other_to, to) - LP_MAX(other_from, from)), 0);
}

LP_SHARED lp_row_sums lp_sum_row(lp_labelled layer, lp_section_row row, lp_section_row before) {
    const lp_region *regions = lp_labels_regions(layer.labels);
    lp_row_sums sums = {0, 0, 0, 0, 0, 0};
    for (uint32_t left = regions[row.label].left; row.to;) {
        while (before.right && before.to && before.to <= row.from)
            lp_section_row_next(&before);
        lp_section_row over = before;
        do {
            sums.shared += lp_shared_columns(row.from, row.to, over.from, over.to);
            lp_section_row_next(&over);
        } while (over.to && over.from < row.to);
        lp_sum_run(&sums, row.from, row.to, left);
        uint32_t run = row.index;
        lp_section_row_next(&row);
        /* What surrounds a region begins before it, and its holes after it. */
        uint32_t gap = row.to ? row.labels[run + 1] : 0;
        sums.hole_ends +=
            2 * (gap > row.label && gap != LP_NO_REGION &&
                 !lp_region_at_side(&regions[gap], layer.mask->width, layer.mask->height));
    }
    return sums;
}

/* ---- Adding rows ---- */

/* In pixels from the corner of the box; but `outline` is in mm. */
typedef struct {
    double pixels, twice_x, thrice_xx, y, yy, twice_xy, outline, ends;
} lp_strip_sums;

/* The outline beyond the first or the last measured row: halfway between a round and a square end.
 */
LP_SHARED double lp_cap_length(double width, double sides) {
    return (sqrt(width * width + sides * sides) + width + sides) / 2;
}

/* What one row adds. Between two measured rows, the outline moves sideways by the pixels that only
 * one of them has, and down by their distance at each end of a run. The first row has no
 * `last_pixels` or `last_ends`. */
LP_SHARED lp_strip_sums lp_sum_strip(lp_row_sums row, double last_pixels, int32_t last_ends,
                                     double depth, double step, lp_pitch pitch) {
    double aside = (row.pixels + last_pixels - 2 * row.shared) * pitch.x;
    double along = (row.ends + last_ends) * (step * pitch.y) / 2;
    double slant = sqrt(aside * aside + along * along), cap = lp_cap_length(aside, along);
    lp_strip_sums sums = {row.pixels,
                          row.twice_x,
                          row.thrice_xx,
                          row.pixels * depth,
                          row.pixels * depth * depth,
                          row.twice_x * depth,
                          last_ends ? slant : cap,
                          (double)row.ends};
    return sums;
}

LP_SHARED void lp_add_strip(lp_strip_sums *all, const lp_strip_sums *strip) {
    all->pixels += strip->pixels;
    all->twice_x += strip->twice_x;
    all->thrice_xx += strip->thrice_xx;
    all->y += strip->y;
    all->yy += strip->yy;
    all->twice_xy += strip->twice_xy;
    all->outline += strip->outline;
    all->ends += strip->ends;
}

/* ---- Sections ---- */

/* A section that still lacks its `shape` and its `middle`, with its outline before rounding. */
typedef struct {
    lp_cross_section section;
    double outline;
} lp_section_moments;

LP_SHARED lp_section_moments lp_moments_of_strips(const lp_region *region, const lp_strip_sums *all,
                                                  const lp_strip_sums *last, int32_t hole_ends,
                                                  double step, lp_pitch pitch) {
    double gap = step * pitch.y, area = all->pixels;
    double outline = all->outline + lp_cap_length(last->pixels * pitch.x, last->ends * gap / 2);
    double x = all->twice_x / (2 * area), y = all->y / area;
    lp_section_moments moments = {
        {(float)((region->left + x) * pitch.x),
         (float)((region->top + y) * pitch.y),
         (float)((all->thrice_xx / (3 * area) - x * x) * pitch.x * pitch.x),
         (float)((all->twice_xy / (2 * area) - x * y) * pitch.x * pitch.y),
         (float)((all->yy / area - y * y) * pitch.y * pitch.y + gap * gap / 12),
         (float)outline,
         (float)(outline * hole_ends / all->ends),
         0,
         {0, 0}},
        outline};
    return moments;
}

LP_SHARED double lp_region_area(const lp_region *region, lp_pitch pitch) {
    return region->pixels * pitch.x * pitch.y;
}

LP_SHARED lp_section_moments lp_moments_of_box(const lp_region *region, lp_pitch pitch) {
    double width = (region->right - region->left) * pitch.x;
    double height = (region->bottom - region->top) * pitch.y;
    double area = lp_region_area(region, pitch), fill = area / (width * height);
    /* From an ellipse, which fills pi / 4 of its box, to a rectangle. */
    double squareness = LP_MAX((fill - M_PI / 4) / (1 - M_PI / 4), 0);
    double spread = area * (1 / (4 * M_PI) + squareness * (1.0 / 12 - 1 / (4 * M_PI)));
    double outline = (width + height) * (M_PI / 2 + squareness * squareness * (2 - M_PI / 2));
    lp_section_moments moments = {{(float)(region->left * pitch.x + width / 2),
                                   (float)(region->top * pitch.y + height / 2),
                                   (float)(spread * width / height),
                                   0,
                                   (float)(spread * height / width),
                                   (float)outline,
                                   0,
                                   0,
                                   {0, 0}},
                                  outline};
    return moments;
}

/* A sampled region's middle is that of its first run in the sampled row `rows / 2`. */
LP_SHARED void lp_set_middle(lp_cross_section *section, uint32_t from, uint32_t to, uint32_t y) {
    section->middle[0] = (uint16_t)((from + to - 1) / 2);
    section->middle[1] = (uint16_t)y;
}

/* A compact region's is its own. */
LP_SHARED void lp_set_own_middle(lp_cross_section *section, lp_labelled layer, uint32_t label) {
    section->middle[0] = lp_region_middle_x(layer.labels, layer.mask, label);
    section->middle[1] = (uint16_t)lp_region_middle_y(&lp_labels_regions(layer.labels)[label]);
}

/* ---- One region at a time ---- */

LP_SHARED lp_section_moments lp_sample_moments(lp_labelled layer, uint32_t label, lp_pitch pitch) {
    const lp_region *region = &lp_labels_regions(layer.labels)[label];
    const lp_sampling sampling = lp_sampling_of(region, pitch);
    lp_section_row before = {NULL, NULL, 0, 0, 0, 0, 0}, halfway = before;
    lp_strip_sums all = {0, 0, 0, 0, 0, 0, 0, 0}, last = all;
    int32_t hole_ends = 0;
    for (int32_t i = 0; i < sampling.rows; i++) {
        lp_section_row row = lp_section_row_at(layer, label, lp_sampled_row(region, sampling, i));
        lp_row_sums sums = lp_sum_row(layer, row, before);
        last = lp_sum_strip(sums, last.pixels, (int32_t)last.ends, lp_strip_depth(sampling, i),
                            sampling.step, pitch);
        lp_add_strip(&all, &last);
        hole_ends += sums.hole_ends;
        if (i == sampling.rows / 2)
            halfway = row;
        before = row;
    }
    lp_section_moments moments =
        lp_moments_of_strips(region, &all, &last, hole_ends, sampling.step, pitch);
    lp_set_middle(&moments.section, halfway.from, halfway.to,
                  lp_sampled_row(region, sampling, sampling.rows / 2));
    return moments;
}

LP_SHARED lp_cross_section lp_measure_section(lp_labelled layer, uint32_t label, lp_pitch pitch) {
    const lp_region *region = &lp_labels_regions(layer.labels)[label];
    const bool is_compact = lp_region_is_compact(region, pitch);
    lp_section_moments moments =
        is_compact ? lp_moments_of_box(region, pitch) : lp_sample_moments(layer, label, pitch);
    if (is_compact)
        lp_set_own_middle(&moments.section, layer, label);
    moments.section.shape = (float)lp_shape_factor(lp_region_area(region, pitch), moments.outline);
    return moments.section;
}

LP_END_C
