/* The shape of each solid region of a layer: its centroid, second moments and outline.
 * sampling.h says how they are measured. */
#pragma once

#include <math.h>

#include "engine/kernel.h"
#include "engine/layer/regions.h"

LP_BEGIN_C

/* The size of a pixel in mm, along a row and between rows. */
typedef struct lp_pitch {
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
    double root = sqrt(sqrt(roundness));
    for (int step = 0; step < 2; step++)
        root = 0.8 * root + 0.2 * roundness / (root * root * root * root);
    return roundness >= 1 ? 1 : roundness <= 1.0 / 32 ? 0.5 : root;
}

/* The GPU's entry: mask, labels; an lp_pitch -> lp_sections. */
lp_status lp_sections_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "ops/regions/labels.h"

/* The lp_sections of each layer. The stack must have a pixel size. */
lp_status lp_build_sections(const lp_build *build, lp_labelled_ref solid, lp_ref *out);
#endif
