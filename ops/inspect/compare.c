/* `compare`: which pixels and settings differ from those of another file. */
#include <math.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/codec.h"
#include "ops/inspect/inspect.h"

typedef struct {
    const char *path;
} compare_params;

typedef struct {
    uint32_t layer, pixels, largest;
    uint32_t left, top, right, bottom;
} difference;

static bool same_screen(const lp_stack *a, const lp_stack *b) {
    return a->width == b->width && a->height == b->height;
}

/* ---- Pixels ---- */

static void compare_row(const lp_run *a, const lp_run *b, uint32_t width, difference *found) {
    difference sum = *found;
    for (uint32_t x = 0, end; x < width; x = end) {
        uint32_t one = lp_run_grey(*a), other = lp_run_grey(*b);
        uint32_t differs = -(uint32_t)(one != other);
        end = lp_run_end(LP_MIN(*a, *b));
        sum.pixels += (end - x) & differs;
        sum.largest = LP_MAX(sum.largest, LP_MAX(one, other) - LP_MIN(one, other));
        sum.left = LP_MIN(sum.left, x | ~differs);
        sum.right = LP_MAX(sum.right, end & differs);
        a += lp_run_end(*a) == end;
        b += lp_run_end(*b) == end;
    }
    *found = sum;
}

/* Gives a `difference`, or nothing. */
static lp_status compare_layer(const lp_work *work) {
    const lp_reader *other = lp_reader_of(work->args);
    if (!same_screen(work->stack, &other->stack) || work->layer >= other->stack.layer_count)
        return LP_OK;
    LP_TRY(lp_reader_decode(other, work->layer, work->scratch, work->out, work->err));
    const lp_layer *a = lp_work_layer(work, 0), *b = lp_layer_in(work->out);
    difference found = {.layer = work->layer, .left = UINT32_MAX, .top = UINT32_MAX};
    for (uint32_t y = lp_layer_equal(a, b) ? a->height : 0; y < a->height; y++) {
        uint32_t count = lp_layer_row_runs(a, y);
        if (count == lp_layer_row_runs(b, y) &&
            memcmp(lp_layer_row(a, y), lp_layer_row(b, y), sizeof(lp_run) * count) == 0)
            continue;
        compare_row(lp_layer_row(a, y), lp_layer_row(b, y), a->width, &found);
        found.top = LP_MIN(found.top, y);
        found.bottom = y + 1;
    }
    lp_buffer_release(work->out);
    return lp_buffer_append(work->out, &found, found.pixels ? sizeof found : 0, work->err);
}

static lp_status list_layers(const lp_buffer *all, json_t *layers, uint64_t *total, lp_error *err) {
    for (size_t i = 0; i < all->size / sizeof(difference); i++) {
        const difference *row = (const difference *)all->data + i;
        *total += row->pixels;
        LP_TRY(lp_json_append(layers,
                              json_pack("{si si si s[iiii]}", "layer", row->layer, "pixels",
                                        row->pixels, "largest", row->largest, "box", row->left,
                                        row->top, row->right - row->left, row->bottom - row->top),
                              err));
    }
    return LP_OK;
}

/* ---- Settings. One that only one file states is no difference. ---- */

/* Formats round differently, so numbers must differ by more than a float's last digits. */
static bool numbers_differ(double a, double b) {
    return fabs(a - b) > 1e-6 + 2e-6 * fabs(a);
}

static bool values_differ(const json_t *a, const json_t *b) {
    if (json_is_null(a) || json_is_null(b))
        return false;
    if (json_is_real(a))
        return numbers_differ(json_real_value(a), json_real_value(b));
    if (!json_is_array(a))
        return !json_equal(a, b);
    for (size_t axis = 0; axis < 2; axis++) { /* the pixel size, where 0 is unknown */
        double one = json_real_value(json_array_get(a, axis));
        double other = json_real_value(json_array_get(b, axis));
        if (one > 0 && other > 0 && numbers_differ(one, other))
            return true;
    }
    return false;
}

static lp_status list_members(const char *prefix, json_t *a, const json_t *b, json_t *list,
                              lp_error *err) {
    const char *key;
    json_t *one;
    json_object_foreach(a, key, one) {
        json_t *other = json_object_get(b, key);
        if (json_is_object(one))
            LP_TRY(list_members(key, one, other, list, err));
        else if (values_differ(one, other))
            LP_TRY(lp_json_append(list,
                                  json_pack("{ss++ sO sO}", "name", prefix, *prefix ? "." : "", key,
                                            "a", one, "b", other),
                                  err));
    }
    return LP_OK;
}

static lp_status list_header(const lp_stack *a, const lp_stack *b, json_t *list, lp_error *err) {
    json_t *one = lp_stack_json(a), *other = lp_stack_json(b);
    json_object_del(one, "format");
    json_object_del(one, "software");
    json_object_del(one, "height_mm"); /* the last layer's Z */
    lp_status status = one && other ? list_members("", one, other, list, err) : lp_fail_memory(err);
    json_decref(one);
    json_decref(other);
    return status;
}

/* One entry for each setting: in how many layers it differs, and its values in the first. */
static lp_status list_layer_settings(const lp_stack *a, const lp_stack *b, json_t *list,
                                     lp_error *err) {
    for (int setting = 0; setting < LP_SETTING_COUNT; setting++) {
        uint32_t count = 0, first = 0, last = 0;
        for (uint32_t i = 0; i < LP_MIN(a->layer_count, b->layer_count); i++)
            if (numbers_differ(a->layers[i].of[setting], b->layers[i].of[setting])) {
                first = count++ ? first : i;
                last = i;
            }
        if (!count)
            continue;
        json_t *entry = json_pack("{ss so so si si si}", "name", lp_setting_names[setting], "a",
                                  lp_json_number(a->layers[first].of[setting], 6), "b",
                                  lp_json_number(b->layers[first].of[setting], 6), "layers", count,
                                  "first_layer", first, "last_layer", last);
        LP_TRY(lp_json_append(list, entry, err));
    }
    return LP_OK;
}

static lp_status report(const lp_work *work, json_t *node) {
    const lp_stack *a = work->stack, *b = &lp_reader_of(work->args)->stack;
    uint32_t compared = same_screen(a, b) ? LP_MIN(a->layer_count, b->layer_count) : 0;
    json_t *results = json_pack("{so sb si si s[] s[]}", "other",
                                lp_json_text(lp_reader_of(work->args)->file.path), "same", false,
                                "compared_layers", compared, "pixels", 0, "settings", "layers");
    if (json_object_update_new(node, results) != 0)
        return lp_fail_memory(work->err);
    json_t *settings = json_object_get(node, "settings");
    uint64_t pixels = 0;
    LP_TRY(list_header(a, b, settings, work->err));
    LP_TRY(list_layer_settings(a, b, settings, work->err));
    LP_TRY(list_layers(work->state, json_object_get(node, "layers"), &pixels, work->err));
    LP_TRY(lp_json_set(node, "pixels", json_integer((json_int_t)pixels), work->err));
    return lp_json_set(node, "same", json_boolean(!pixels && !json_array_size(settings)),
                       work->err);
}

static const lp_kernel compare_kernel = {.name = "compare", .cpu = compare_layer};

static const lp_kernel list_kernel = {.name = "list differences",
                                      .cpu = lp_gather_rows,
                                      .ordered = true,
                                      .state_size = sizeof(lp_buffer),
                                      .report = report,
                                      .destroy = lp_release_rows};

static lp_status build_compare(const lp_build *build, lp_ref *result) {
    const compare_params *params = build->params;
    lp_reader *other;
    LP_TRY(lp_build_open(build, params->path, &build->input->params, &other));
    lp_bytes args = {&other, sizeof(lp_reader *)};
    lp_ref rows;
    LP_TRY(lp_build_task(
        build, &(lp_task_def){&compare_kernel, LP_DATA, args, build->from, .input_count = 1},
        &rows));
    LP_TRY(lp_build_task(
        build, &(lp_task_def){&list_kernel, LP_NOTHING, args, &rows, .input_count = 1}, result));
    return lp_build_report(build, *result);
}

static const lp_param compare_table[] = {
    {LP_PARAM("path", PATH, compare_params, path), .help = "The slice file to compare with."},
};

const lp_op lp_op_compare = {
    .name = "compare",
    .summary = "Find the pixels and settings that differ from another file's.",
    .details = "`layers` lists each layer that differs, with its count of `pixels`, the `largest` "
               "difference in grey, and their `box`. `settings` lists those of the job's input "
               "that differ; one that only one of the files states is no difference. `same` is "
               "true if both lists are empty. Pixels are compared only if the resolutions are "
               "equal, and only in the layers that both have.",
    LP_PARAMS(compare_table, compare_params),
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .build = build_compare,
};
