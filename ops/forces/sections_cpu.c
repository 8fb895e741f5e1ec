/* Sections on the CPU.
 *
 * By now the mask has mostly left the nearest caches, and a region's sampled rows lie far apart in
 * it. Measured one at a time, each region would wait for its own rows, and then for a chain of
 * divisions and square roots. So regions are taken in groups, and each step of sampling.h is one
 * loop over all of a group's rows. The cache misses then overlap, and the compiler vectorises the
 * arithmetic.
 *
 * Most rows have one solid run in their region's box. All are first summed as if they had. A
 * *crowded* row has more, or follows one of its region that has, and is summed again run by run. */
#include "engine/layer/vector.h"
#include "ops/forces/sampling.h"
#include "ops/simd.h"

enum {
    GROUP_REGIONS = 64,
    GROUP_ROWS = 192,
    ROW_ROOM = GROUP_ROWS + 16, /* with a vector to spare */
    ROWS_AT_ONCE = 16,          /* are listed, whether or not the region has so many left */
    RUNS_AT_ONCE = 32,          /* are compared with a column */
};

/* Row 0 is only there to come before row 1. */
typedef struct {
    uint32_t y[ROW_ROOM], left[ROW_ROOM];
    uint32_t member[ROW_ROOM]; /* its region, in the group */
    double depth[ROW_ROOM], step[ROW_ROOM];
    uint32_t start[ROW_ROOM]; /* among the mask's words */
    lp_run after[ROW_ROOM];   /* the run after its first */
    /* Its lp_first_run. As it is listed, `right` is the box's. */
    uint32_t index[ROW_ROOM], from[ROW_ROOM], to[ROW_ROOM], right[ROW_ROOM];
    /* Its lp_row_sums. */
    double pixels[ROW_ROOM], twice_x[ROW_ROOM], thrice_xx[ROW_ROOM];
    int32_t shared[ROW_ROOM], ends[ROW_ROOM];
    lp_strip_sums strips[ROW_ROOM];
    uint32_t crowded[ROW_ROOM];
} row_table;

typedef struct {
    uint32_t label, member, first_row;
    int32_t rows;
} listed_region;

/* Consecutive solid regions. */
typedef struct {
    row_table rows;
    size_t row_end, count, sampled_count, compact_count;
    listed_region sampled[GROUP_REGIONS], compact[GROUP_REGIONS];
    uint32_t labels[GROUP_REGIONS];
    int32_t hole_ends[GROUP_REGIONS];
    double areas[GROUP_REGIONS], outlines[GROUP_REGIONS];
    float shapes[GROUP_REGIONS];
} region_group;

/* ---- Listing ---- */

static void start_group(region_group *group) {
    row_table *rows = &group->rows;
    group->row_end = 1;
    group->count = group->sampled_count = group->compact_count = 0;
    rows->member[0] = GROUP_REGIONS;
    rows->from[0] = rows->to[0] = rows->right[0] = 0;
    rows->pixels[0] = rows->ends[0] = 0;
}

static bool is_full(const region_group *group) {
    _Static_assert(LP_MOST_SAMPLED_ROWS % ROWS_AT_ONCE == 0, "listing stays within that many");
    return group->count == GROUP_REGIONS || group->row_end + LP_MOST_SAMPLED_ROWS > GROUP_ROWS;
}

LP_INLINE void list_row(row_table *rows, size_t i, const lp_region *region, uint32_t member,
                        uint32_t y, double depth, double step) {
    rows->y[i] = y;
    rows->left[i] = region->left;
    rows->right[i] = region->right;
    rows->member[i] = member;
    rows->depth[i] = depth;
    rows->step[i] = step;
}

/* A compact region needs only the row of its middle, and a rectangle not even that. */
static void list_region(region_group *group, uint32_t label, lp_region region, lp_pitch pitch) {
    listed_region listed = {label, (uint32_t)group->count++, (uint32_t)group->row_end, 0};
    const size_t first = listed.first_row;
    if (lp_region_is_compact(&region, pitch)) {
        listed.rows =
            region.pixels != (uint32_t)(region.right - region.left) * (region.bottom - region.top);
        list_row(&group->rows, first, &region, listed.member, lp_region_middle_y(&region), 0, 0);
        group->compact[group->compact_count++] = listed;
    } else {
        const lp_sampling sampling = lp_sampling_of(&region, pitch);
        for (int32_t done = 0; done < sampling.rows; done += ROWS_AT_ONCE)
#pragma GCC unroll 1
            for (int32_t i = 0; i < ROWS_AT_ONCE; i++)
                list_row(&group->rows, first + done + i, &region, listed.member,
                         lp_sampled_row(&region, sampling, done + i),
                         lp_strip_depth(sampling, done + i), sampling.step);
        listed.rows = sampling.rows;
        group->sampled[group->sampled_count++] = listed;
    }
    group->row_end += listed.rows;
    group->labels[listed.member] = label;
    group->hole_ends[listed.member] = 0;
    group->areas[listed.member] = lp_region_area(&region, pitch);
}

/* ---- Rows ---- */

/* A bit for each of the next runs that ends beyond column x. A row's last run does, so the lowest
 * bit is never one of a later row. */
LP_INLINE uint32_t runs_beyond(const lp_run *runs, uint32_t x) {
    const lp_words before = (lp_words){0} + (int32_t)lp_run_make(x, 255);
    uint32_t beyond = 0;
    for (int i = 0; i < RUNS_AT_ONCE; i += LP_WORD_LANES)
        beyond |= lp_words_above(*(const lp_words *)(runs + i), before) << i;
    return beyond;
}

/* Gives each row what lp_find_first_run() would. Each loop is short, so that many of its turns are
 * under way at once. Until the last, `index` counts the mask's words, and `from` and `to` are runs.
 */
static void find_first_runs(row_table *restrict rows, size_t end, const lp_layer *mask) {
    const uint32_t *words = mask->words, first_run = words[0], last_run = words[mask->height] - 1;
    for (size_t i = 1; i < end; i++) {
        rows->start[i] = words[rows->y[i]];
        __builtin_prefetch(&words[rows->start[i]]);
        __builtin_prefetch(&words[rows->start[i]] + RUNS_AT_ONCE / 2);
    }
    for (size_t i = 1; i < end; i++) {
        const uint32_t start = rows->start[i], left = rows->left[i];
        const uint32_t beyond =
            start + RUNS_AT_ONCE <= last_run ? runs_beyond(words + start, left) : 0;
        rows->index[i] = beyond ? start + (uint32_t)__builtin_ctz(beyond)
                                : (uint32_t)(lp_layer_find(mask, left, rows->y[i]) - words);
    }
    for (size_t i = 1; i < end; i++) {
        const size_t at = rows->index[i] + (~words[rows->index[i]] & 1);
        rows->index[i] = (uint32_t)at;
        rows->from[i] = words[at - 1];
        rows->to[i] = words[at];
        rows->after[i] = words[at + (at < last_run)];
    }
    for (size_t i = 1; i < end; i++) {
        rows->from[i] = lp_run_end(rows->from[i]) & -(uint32_t)(rows->index[i] > rows->start[i]);
        rows->to[i] = lp_run_end(rows->to[i]);
        rows->right[i] =
            lp_right_unless_only(rows->right[i], rows->to[i], lp_run_end(rows->after[i]));
        rows->index[i] -= first_run;
    }
}

LP_INLINE lp_section_row row_of(const row_table *rows, size_t i, lp_labelled layer,
                                uint32_t label) {
    return lp_section_row_from(
        layer, label, (lp_first_run){rows->index[i], rows->from[i], rows->to[i], rows->right[i]});
}

/* All bits if row i follows another of its region, or else none. */
LP_INLINE uint32_t if_follows(const row_table *rows, size_t i) {
    return -(uint32_t)(rows->member[i] == rows->member[i - 1]);
}

LP_INLINE void put_sums(row_table *rows, size_t i, lp_row_sums sums) {
    rows->pixels[i] = sums.pixels;
    rows->twice_x[i] = sums.twice_x;
    rows->thrice_xx[i] = sums.thrice_xx;
    rows->shared[i] = sums.shared;
    rows->ends[i] = sums.ends;
}

/* Returns how many there are, and asks for their labels. */
static size_t list_crowded_rows(row_table *rows, size_t end, const lp_labels *labels) {
    size_t count = 0;
    lp_words places;
    for (int lane = 0; lane < LP_WORD_LANES; lane++)
        places[lane] = 1 + lane;
    for (size_t i = 1; i < end; i += LP_WORD_LANES, places += LP_WORD_LANES) {
        const lp_words follows =
            *(const lp_words *)&rows->member[i] == *(const lp_words *)&rows->member[i - 1];
        const lp_words rights =
            *(const lp_words *)&rows->right[i] | (*(const lp_words *)&rows->right[i - 1] & follows);
        const uint32_t lanes = lp_words_above(rights, (lp_words){0}) &
                               lp_first_lanes(LP_MIN(end - i, (size_t)LP_WORD_LANES));
        lp_store_lanes(rows->crowded + count, places, lanes);
        count += lp_count_lanes(lanes);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&labels->of_run[rows->index[rows->crowded[i]]]);
    return count;
}

static void sum_rows(region_group *restrict group, lp_labelled layer) {
    row_table *rows = &group->rows;
    const size_t end = group->row_end, crowded = list_crowded_rows(rows, end, layer.labels);
    for (size_t i = 1; i < end; i++) {
        lp_row_sums sums = {.shared =
                                lp_shared_columns(rows->from[i], rows->to[i], rows->from[i - 1],
                                                  rows->to[i - 1] & if_follows(rows, i))};
        lp_sum_run(&sums, rows->from[i], rows->to[i], rows->left[i]);
        put_sums(rows, i, sums);
    }
    lp_section_row before = {0};
    for (size_t k = 0, last = 0; k < crowded; last = rows->crowded[k++]) {
        const size_t i = rows->crowded[k];
        const uint32_t member = rows->member[i], label = group->labels[member];
        if (last != i - 1 || !if_follows(rows, i))
            before = (lp_section_row){.from = rows->from[i - 1],
                                      .to = rows->to[i - 1] & if_follows(rows, i)};
        const lp_section_row row = row_of(rows, i, layer, label);
        const lp_row_sums sums = lp_sum_row(layer, row, before);
        put_sums(rows, i, sums);
        group->hole_ends[member] += sums.hole_ends;
        before = row;
    }
}

static void sum_strips(row_table *rows, size_t end, lp_pitch pitch) {
    for (size_t i = 1; i < end; i++) {
        const lp_row_sums sums = {rows->pixels[i], rows->twice_x[i], rows->thrice_xx[i],
                                  rows->shared[i], rows->ends[i],    0};
        const int32_t last_ends = rows->ends[i - 1] & (int32_t)if_follows(rows, i);
        const double last_pixels = rows->pixels[i - 1];
        rows->strips[i] = lp_sum_strip(sums, last_ends ? last_pixels : 0, last_ends, rows->depth[i],
                                       rows->step[i], pitch);
    }
}

/* ---- Regions ---- */

static lp_section_moments sampled_moments(const region_group *group, const listed_region *listed,
                                          lp_labelled layer, lp_pitch pitch) {
    const row_table *rows = &group->rows;
    const lp_strip_sums *strips = &rows->strips[listed->first_row];
    lp_strip_sums all = {0};
    for (int32_t i = 0; i < listed->rows; i++)
        lp_add_strip(&all, &strips[i]);
    lp_section_moments moments = lp_moments_of_strips(
        &lp_labels_regions(layer.labels)[listed->label], &all, &strips[listed->rows - 1],
        group->hole_ends[listed->member], rows->step[listed->first_row], pitch);
    const size_t halfway = listed->first_row + listed->rows / 2;
    const lp_section_row row = row_of(rows, halfway, layer, listed->label);
    lp_set_middle(&moments.section, row.from, row.to, rows->y[halfway]);
    return moments;
}

static lp_section_moments compact_moments(const row_table *rows, const listed_region *listed,
                                          lp_labelled layer, lp_pitch pitch) {
    lp_section_moments moments =
        lp_moments_of_box(&lp_labels_regions(layer.labels)[listed->label], pitch);
    const size_t i = listed->first_row;
    if (listed->rows && !rows->right[i])
        lp_set_middle(&moments.section, rows->from[i], rows->to[i], rows->y[i]);
    else
        lp_set_own_middle(&moments.section, layer, listed->label);
    return moments;
}

/* Its last section is the last so far in `sections`. */
static void measure_group(region_group *restrict group, lp_labelled layer, lp_pitch pitch,
                          lp_sections *sections) {
    find_first_runs(&group->rows, group->row_end, layer.mask);
    sum_rows(group, layer);
    sum_strips(&group->rows, group->row_end, pitch);
    lp_cross_section *list =
        (lp_cross_section *)lp_sections_list(sections) + sections->count - group->count;
    for (const listed_region *listed = group->sampled;
         listed < group->sampled + group->sampled_count; listed++) {
        const lp_section_moments moments = sampled_moments(group, listed, layer, pitch);
        list[listed->member] = moments.section;
        group->outlines[listed->member] = moments.outline;
    }
    for (const listed_region *listed = group->compact;
         listed < group->compact + group->compact_count; listed++) {
        const lp_section_moments moments = compact_moments(&group->rows, listed, layer, pitch);
        list[listed->member] = moments.section;
        group->outlines[listed->member] = moments.outline;
    }
    for (size_t i = 0; i < group->count; i++)
        group->shapes[i] = (float)lp_shape_factor(group->areas[i], group->outlines[i]);
    for (size_t i = 0; i < group->count; i++)
        list[i].shape = group->shapes[i];
    start_group(group);
}

static lp_status measure_sections(lp_labelled layer, const lp_pitch *pitch, lp_buffer *out,
                                  lp_buffer *scratch, lp_error *err) {
    const lp_region *regions = lp_labels_regions(layer.labels);
    uint32_t region_count = layer.labels->region_count, count = 0;
    for (uint32_t i = 0; i < region_count; i++)
        count += regions[i].solid;
    LP_TRY(lp_buffer_resize(out, lp_sections_bytes(region_count, count), err));
    lp_sections *sections = (lp_sections *)out->data;
    *sections = (lp_sections){region_count, 0};
    region_group *group;
    LP_TRY(LP_ARRAY_IN(scratch, 1, &group, err));
    start_group(group);
    /* Regions come in raster order, so one pass over the runs finds what is left of every hole. */
    const lp_run *run = lp_layer_row(layer.mask, 0);
    for (uint32_t i = 0; i < region_count; i++) {
        const lp_region *region = &regions[i];
        if (region->solid) {
            if (is_full(group))
                measure_group(group, layer, *pitch, sections);
            list_region(group, i, *region, *pitch);
            sections->of_region[i] = sections->count++;
        } else if (lp_region_at_side(region, layer.mask->width, layer.mask->height)) {
            sections->of_region[i] = LP_NO_REGION;
        } else {
            run = LP_MAX(run, lp_layer_row(layer.mask, region->top));
            while (lp_run_end(*run) < region->first_x)
                run++;
            sections->of_region[i] = layer.labels->of_run[run - lp_layer_row(layer.mask, 0)];
        }
    }
    measure_group(group, layer, *pitch, sections);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->sections = measure_sections;
}
