/* The shape of each solid region of a layer: its centroid, second moments and outline.
 *
 * Forces are uncertain by a factor of two, so shapes need not be exact, and walking every run would
 * add half to the time of a check. A region is measured on 8 to 48 rows spread evenly over its
 * box. A small one that fills its box as a disc or a square does is measured from that box alone,
 * which takes care of most supports. One thread measures one region, with plain arithmetic and
 * square roots only, so both back ends give the same bytes. */
#pragma once

#include <math.h>

#include "engine/kernel.h"
#include "engine/layer/regions.h"

LP_BEGIN_C

/* The size of a pixel in mm, along a row and between rows. */
typedef struct {
    double x, y;
} lp_pitch;

/* In mm, from the stored image's corner. */
typedef struct {
    float x, y;         /* the centroid */
    float xx, xy, yy;   /* second moments about it, divided by the area */
    float outline;      /* with that of its holes */
    float holes;        /* the holes' part of `outline` */
    float shape;        /* lp_shape_factor() */
    uint16_t middle[2]; /* a pixel inside it, about halfway down its box */
} lp_cross_section;

/* `of_region` holds, for a solid region, the index of its lp_cross_section; for a void, the solid
 * region that surrounds it, or LP_NO_REGION if it reaches the screen's edge. The sections follow.
 */
typedef struct {
    uint32_t region_count, count;
    uint32_t of_region[];
} lp_sections;

LP_SHARED size_t lp_sections_bytes(size_t region_count, size_t count) {
    return sizeof(lp_sections) + sizeof(uint32_t) * region_count + sizeof(lp_cross_section) * count;
}

LP_SHARED const lp_cross_section *lp_sections_list(const lp_sections *sections) {
    return (const lp_cross_section *)(sections->of_region + sections->region_count);
}

/* How hard a shape pulls, as a share of a disc of its area: (4 pi A / P^2)^0.2, and at least half.
 * The root is Newton's, because pow() differs between systems. */
LP_SHARED double lp_shape_factor(double area, double outline) {
    double roundness = 4 * M_PI * area / (outline * outline);
    if (roundness >= 1 || roundness <= 1.0 / 32)
        return roundness >= 1 ? 1 : 0.5;
    double root = sqrt(sqrt(roundness));
    for (int step = 0; step < 2; step++)
        root = 0.8 * root + 0.2 * roundness / (root * root * root * root);
    return root;
}

/* Goes through a region's runs in one row. */
typedef struct {
    const lp_run *runs;
    const uint32_t *labels;
    uint32_t right, label; /* the region's; but `right` is 0 if the current run is its only one */
    uint32_t index;        /* of its current run */
    uint32_t from, to;     /* `to` is 0 after its last */
} lp_section_row;

/* Solid and void alternate, so the next solid run is two on. */
LP_SHARED void lp_section_row_next(lp_section_row *row) {
    while (row->to < row->right &&
           (row->from = lp_run_end(row->runs[row->index + 1])) < row->right) {
        row->index += 2;
        row->to = lp_run_end(row->runs[row->index]);
        if (row->labels[row->index] == row->label)
            return;
    }
    row->to = 0;
}

/* The index in row y of the first solid run that ends beyond column x. There must be one. */
LP_SHARED uint32_t lp_solid_run_from(const lp_layer *mask, uint32_t x, uint32_t y) {
    const lp_run *run = lp_layer_find(mask, x, y);
    return (uint32_t)(run - lp_layer_row(mask, y)) + (~*run & 1);
}

/* Run `first` is the row's first solid one in the region's box. */
LP_SHARED lp_section_row lp_section_row_from(lp_labelled layer, uint32_t label, uint32_t y,
                                             uint32_t first) {
    const lp_region *region = &lp_labels_regions(layer.labels)[label];
    const lp_run *runs = lp_layer_row(layer.mask, y), *run = runs + first;
    lp_section_row row = {runs,
                          lp_labels_row(layer.labels, layer.mask, y),
                          region->right,
                          label,
                          first,
                          first ? lp_run_end(run[-1]) : 0,
                          lp_run_end(*run)};
    /* Labels are seldom in the cache, and the only solid run in the box needs none. It is the
     * only one if it, or the void after it, reaches the box's side. */
    if (lp_run_end(run[row.to < row.right]) >= row.right)
        row.right = 0;
    else if (row.labels[row.index] != label)
        lp_section_row_next(&row);
    return row;
}

/* Being connected, a region has a run in every row of its box. */
LP_SHARED lp_section_row lp_section_row_at(lp_labelled layer, uint32_t label, uint32_t y) {
    uint32_t left = lp_labels_regions(layer.labels)[label].left;
    return lp_section_row_from(layer, label, y, lp_solid_run_from(layer.mask, left, y));
}

/* What a region has in one row, in pixels. Columns count from the left of its box. */
typedef struct {
    int64_t pixels, twice_x, thrice_xx;
    int64_t shared; /* with the row that was measured before */
    uint32_t ends, hole_ends;
} lp_row_sums;

LP_SHARED lp_row_sums lp_sum_row(lp_labelled layer, lp_section_row row, lp_section_row before) {
    const lp_region *regions = lp_labels_regions(layer.labels);
    lp_row_sums sums = {0, 0, 0, 0, 0, 0};
    for (int64_t left = regions[row.label].left; row.to;) {
        while (before.right && before.to && before.to <= row.from)
            lp_section_row_next(&before);
        lp_section_row over = before;
        do {
            sums.shared +=
                LP_MAX((int32_t)(LP_MIN(over.to, row.to) - LP_MAX(over.from, row.from)), 0);
            lp_section_row_next(&over);
        } while (over.to && over.from < row.to);
        int64_t a = row.from - left, b = row.to - left;
        sums.pixels += b - a;
        sums.twice_x += b * b - a * a;
        sums.thrice_xx += b * b * b - a * a * a;
        sums.ends += 2;
        uint32_t run = row.index;
        lp_section_row_next(&row);
        /* What surrounds a region begins before it, and its holes after it. */
        uint32_t gap = row.to ? row.labels[run + 1] : 0;
        sums.hole_ends += gap > row.label && gap != LP_NO_REGION &&
                          !lp_region_at_side(&regions[gap], layer.mask->width, layer.mask->height);
    }
    return sums;
}

/* The outline beyond the first or the last measured row: halfway between a round and a square end.
 */
LP_SHARED double lp_cap_length(double width, double sides) {
    return (sqrt(width * width + sides * sides) + width + sides) / 2;
}

/* Between two measured rows, the outline moves sideways by the pixels that only one of them has,
 * and down by their distance at each end of a run. */
LP_SHARED lp_cross_section lp_sample_section(lp_labelled layer, uint32_t label, lp_pitch pitch) {
    enum { MOST_ROWS = 48 };
    const lp_region *region = &lp_labels_regions(layer.labels)[label];
    uint32_t height = region->bottom - region->top, wanted = 7 + (uint32_t)(height * pitch.y);
    uint32_t rows = LP_MIN(height, LP_CLAMP(wanted, 8U, (uint32_t)MOST_ROWS));
    uint32_t ends = 0, hole_ends = 0;
    double step = (double)height / rows, gap = step * pitch.y, outline = 0;
    double area = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    lp_section_row before = {NULL, NULL, 0, 0, 0, 0, 0};
    uint16_t inside[2] = {0, 0};
    lp_row_sums last = {0, 0, 0, 0, 0, 0};
    /* On their own, these searches and their cache misses overlap. */
    uint16_t firsts[MOST_ROWS];
    for (uint32_t i = 0; i < rows; i++)
        firsts[i] = (uint16_t)lp_solid_run_from(layer.mask, region->left,
                                                region->top + (uint32_t)((i + 0.5) * step));
    for (uint32_t i = 0; i < rows; i++) {
        double middle = (i + 0.5) * step;
        lp_section_row row =
            lp_section_row_from(layer, label, region->top + (uint32_t)middle, firsts[i]);
        lp_row_sums sums = lp_sum_row(layer, row, before);
        if (i == rows / 2) {
            inside[0] = (uint16_t)((row.from + row.to - 1) / 2);
            inside[1] = (uint16_t)(region->top + (uint32_t)middle);
        }
        double pixels = (double)sums.pixels;
        area += pixels;
        x += (double)sums.twice_x;
        xx += (double)sums.thrice_xx;
        y += pixels * middle;
        yy += pixels * middle * middle;
        xy += (double)sums.twice_x * middle;
        double aside = (double)(sums.pixels + last.pixels - 2 * sums.shared) * pitch.x;
        double along = (sums.ends + last.ends) * gap / 2;
        outline += i ? sqrt(aside * aside + along * along) : lp_cap_length(aside, along);
        ends += sums.ends;
        hole_ends += 2 * sums.hole_ends;
        before = row;
        last = sums;
    }
    outline += lp_cap_length((double)last.pixels * pitch.x, last.ends * gap / 2);
    x /= 2 * area;
    y /= area;
    lp_cross_section section = {(float)((region->left + x) * pitch.x),
                                (float)((region->top + y) * pitch.y),
                                (float)((xx / (3 * area) - x * x) * pitch.x * pitch.x),
                                (float)((xy / (2 * area) - x * y) * pitch.x * pitch.y),
                                (float)((yy / area - y * y) * pitch.y * pitch.y + gap * gap / 12),
                                (float)outline,
                                (float)(outline * hole_ends / ends),
                                (float)lp_shape_factor(region->pixels * pitch.x * pitch.y, outline),
                                {inside[0], inside[1]}};
    return section;
}

LP_SHARED lp_cross_section lp_section_of_box(const lp_region *region, lp_pitch pitch) {
    double width = (region->right - region->left) * pitch.x;
    double height = (region->bottom - region->top) * pitch.y;
    double area = region->pixels * pitch.x * pitch.y, fill = area / (width * height);
    /* From an ellipse, which fills pi / 4 of its box, to a rectangle. */
    double squareness = LP_MAX((fill - M_PI / 4) / (1 - M_PI / 4), 0);
    double spread = area * (1 / (4 * M_PI) + squareness * (1.0 / 12 - 1 / (4 * M_PI)));
    double outline = (width + height) * (M_PI / 2 + squareness * squareness * (2 - M_PI / 2));
    lp_cross_section section = {(float)(region->left * pitch.x + width / 2),
                                (float)(region->top * pitch.y + height / 2),
                                (float)(spread * width / height),
                                0,
                                (float)(spread * height / width),
                                (float)outline,
                                0,
                                (float)lp_shape_factor(area, outline),
                                {0, 0}};
    return section;
}

LP_SHARED lp_cross_section lp_measure_section(lp_labelled layer, uint32_t label, lp_pitch pitch) {
    const lp_region *region = &lp_labels_regions(layer.labels)[label];
    uint32_t width = region->right - region->left, height = region->bottom - region->top;
    bool is_compact =
        width * pitch.x <= 2 && height * pitch.y <= 2 && region->pixels >= 0.76 * width * height;
    if (!is_compact)
        return lp_sample_section(layer, label, pitch);
    lp_cross_section section = lp_section_of_box(region, pitch);
    section.middle[0] = lp_region_middle_x(layer.labels, layer.mask, label);
    section.middle[1] = (uint16_t)lp_region_middle_y(region);
    return section;
}

/* The GPU's entry: mask, labels; an lp_pitch -> lp_sections. */
lp_status lp_sections_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "ops/regions/labels.h"

/* The lp_sections of each layer. The stack must have a pixel size. */
lp_status lp_build_sections(const lp_build *build, lp_labelled_ref solid, lp_ref *out);
#endif
