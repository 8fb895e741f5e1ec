#include "codecs/common/footprint.h"

void lp_footprint_enclose(lp_footprint *footprint, lp_footprint more) {
    bool is_first = !footprint->right;
    footprint->left = is_first ? more.left : LP_MIN(footprint->left, more.left);
    footprint->top = is_first ? more.top : LP_MIN(footprint->top, more.top);
    footprint->right = LP_MAX(footprint->right, more.right);
    footprint->bottom = LP_MAX(footprint->bottom, more.bottom);
}

lp_status lp_footprint_of(const lp_simd *simd, const lp_layer *layer, const uint8_t *stored,
                          lp_buffer scratch[3], lp_footprint *footprint, lp_error *err) {
    uint8_t lit[LP_JOIN_TABLE_BYTES] = {0};
    for (int grey = 0; grey < 256; grey++)
        lit[grey] = (stored ? stored[grey] : grey) ? 255 : 0;
    LP_TRY(lp_join_layer(simd, layer, lit, &scratch[0], err));
    scratch[1].size = scratch[2].size = 0;
    LP_TRY(simd->label(lp_layer_in(&scratch[0]), (lp_label_rule){.diagonal = true}, &scratch[1],
                       &scratch[2], err));
    const lp_labels *labels = (const lp_labels *)scratch[1].data;
    *footprint = (lp_footprint){.regions = labels->region_count};
    for (uint32_t i = 0; i < labels->region_count; i++) {
        const lp_region *region = &lp_labels_regions(labels)[i];
        footprint->pixels += region->pixels;
        footprint->largest = LP_MAX(footprint->largest, region->pixels);
        footprint->smallest = i ? LP_MIN(footprint->smallest, region->pixels) : region->pixels;
        lp_footprint_enclose(footprint, (lp_footprint){.left = region->left,
                                                       .top = region->top,
                                                       .right = region->right,
                                                       .bottom = region->bottom});
    }
    return LP_OK;
}
