/* `views`: the whole plate from above and from the front, shaded from depth maps. It draws any
 * node's layers as they pass. The pages' pictures come from a file's surface instead (sides.c). */
#include <math.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/context.h"
#include "engine/print/places.h"
#include "ops/report/page.h"

typedef struct {
    int32_t width;
} views_params;

/* The tasks' arguments: the grid that both views share. */
typedef struct {
    double cell, pitch[2]; /* in mm, or in pixels if the file has no scale */
    uint32_t cells[3];     /* along X, Y and Z */
    uint32_t mirrored[2];  /* the stored image is, so the cells run against its pixels */
} grid;

/* Cells of one row that hold solid. A layer gives a uint64_t of lit pixels, and then these. */
typedef struct {
    uint16_t y, first, end;
} cell_span;

/* How near the viewer the surface is in each cell, plus one, in cells; 0 where there is none. */
typedef struct {
    LP_ARRAY(float) depths;
    uint32_t width, height;
} depth_map;

typedef struct {
    depth_map top, front;
    double reached;         /* the top of the layers so far */
    LP_ARRAY(uint64_t) lit; /* for each layer */
} views_state;

static bool has_scale(const lp_stack *stack) {
    return stack->pixel_mm[0] > 0 && stack->pixel_mm[1] > 0 &&
           stack->layers[stack->layer_count - 1].of[LP_Z] > stack->layers[0].of[LP_Z];
}

static double top_of(const lp_stack *stack, uint32_t layer) {
    return has_scale(stack) ? stack->layers[layer].of[LP_Z] : layer + 1.0;
}

static grid grid_for(const lp_stack *stack, int32_t side) {
    grid at = {0};
    lp_model_frame frame = lp_model_frame_of(stack, NULL);
    for (int axis = 0; axis < 2; axis++) {
        at.pitch[axis] = has_scale(stack) ? stack->pixel_mm[axis] : 1;
        at.mirrored[axis] = frame.mirrored[axis];
    }
    double size[] = {stack->width * at.pitch[0], stack->height * at.pitch[1], 0};
    for (uint32_t layer = 0; layer < stack->layer_count; layer++)
        size[2] = LP_MAX(size[2], top_of(stack, layer));
    at.cell = LP_MAX(LP_MAX(size[0], size[1]), size[2]) / side;
    at.cell = LP_MAX(at.cell, LP_MAX(at.pitch[0], at.pitch[1]));
    for (int axis = 0; axis < 3; axis++)
        at.cells[axis] = (uint32_t)LP_MAX(ceil(size[axis] / at.cell - 1e-6), 1);
    return at;
}

static uint32_t cell_at(double place, uint32_t count) {
    return (uint32_t)LP_CLAMP(place, 0, count - 1);
}

/* ---- Each layer, on any thread ---- */

/* Takes the row of pixels through the middle of the cells. Returns the end of its spans. */
static cell_span *sample_row(const grid *at, const lp_layer *layer, uint32_t cell_y,
                             cell_span *next) {
    uint32_t stored_y = at->mirrored[1] ? at->cells[1] - 1 - cell_y : cell_y;
    uint32_t y = cell_at((stored_y + 0.5) * at->cell / at->pitch[1], layer->height);
    double scale = at->pitch[0] / at->cell;
    cell_span *begin = next;
    const lp_run *run = lp_layer_row(layer, y);
    for (uint32_t x = 0; x < layer->width; x = lp_run_end(*run++)) {
        if (lp_run_grey(*run) < 128)
            continue;
        uint32_t first = cell_at((x + 0.5) * scale, at->cells[0]);
        if (next == begin || next[-1].end < first)
            *next++ = (cell_span){.y = cell_y, .first = first};
        next[-1].end = cell_at((lp_run_end(*run) - 0.5) * scale, at->cells[0]) + 1;
    }
    for (; at->mirrored[0] && begin < next; begin++)
        *begin = (cell_span){begin->y, at->cells[0] - begin->end, at->cells[0] - begin->first};
    return next;
}

static lp_status sample_layer(const lp_work *work) {
    const grid *at = work->args;
    const lp_layer *layer = lp_work_layer(work, 0);
    lp_buffer *out = work->out;
    uint64_t lit = lp_layer_lit_pixels(layer);
    LP_TRY(lp_buffer_append(out, &lit, sizeof lit, work->err));
    for (uint32_t y = 0; y < at->cells[1]; y++) {
        LP_TRY(lp_buffer_reserve(out, sizeof(cell_span) * at->cells[0], work->err));
        cell_span *next = (cell_span *)(out->data + out->size);
        out->size += sizeof *next * (size_t)(sample_row(at, layer, y, next) - next);
    }
    return LP_OK;
}

/* ---- The depth maps, in order ---- */

static lp_status clear_map(const lp_work *work, depth_map *map, uint32_t width, uint32_t height) {
    *map = (depth_map){{.buffer.pool = work->ctx->pool}, width, height};
    LP_TRY(LP_ARRAY_RESIZE(&map->depths, width * height, work->err));
    memset(map->depths.buffer.data, 0, map->depths.buffer.size);
    return LP_OK;
}

static lp_status start(const lp_work *work) {
    views_state *state = work->state;
    const uint32_t *cells = ((const grid *)work->args)->cells;
    state->lit.buffer.pool = work->ctx->pool;
    LP_TRY(clear_map(work, &state->top, cells[0], cells[1]));
    return clear_map(work, &state->front, cells[0], cells[2]);
}

static float *row_of(const depth_map *map, uint32_t y) {
    return map->depths.items + (size_t)y * map->width;
}

/* Later layers are higher and later rows nearer, so each simply paints over what was there. */
static lp_status add_layer(const lp_work *work) {
    views_state *state = work->state;
    const depth_map *front = &state->front;
    double cell = ((const grid *)work->args)->cell;
    uint32_t from = cell_at(state->reached / cell, front->height);
    state->reached = LP_MAX(state->reached, top_of(work->stack, work->layer));
    uint32_t to = cell_at(state->reached / cell - 1e-6, front->height);
    LP_TRY(lp_buffer_resize(work->scratch, sizeof(float) * front->width, work->err));
    float *nearest = memset(work->scratch->data, 0, work->scratch->size);
    float height = (float)(state->reached / cell + 1);
    const uint64_t *lit = work->in[0].data;
    const cell_span *solid = (const cell_span *)(lit + 1);
    for (size_t i = 0; i < (work->in[0].size - sizeof *lit) / sizeof *solid; i++) {
        float *top = row_of(&state->top, solid[i].y);
        for (uint32_t x = solid[i].first; x < solid[i].end; x++) {
            top[x] = height;
            nearest[x] = (float)solid[i].y + 1;
        }
    }
    for (uint32_t z = from; z <= to; z++) {
        float *row = row_of(front, front->height - 1 - z);
        for (uint32_t x = 0; x < front->width; x++)
            row[x] = LP_MAX(row[x], nearest[x]);
    }
    return LP_ARRAY_PUSH(&state->lit, lit, work->err);
}

/* Lit from the upper left, and paler where nearer. */
static void shade(const depth_map *map, uint32_t x, uint32_t y, float nearest, uint8_t *rgb) {
    static const uint8_t resin[] = {208, 218, 235};
    float here = row_of(map, y)[x];
    float across = row_of(map, y)[LP_MIN(x + 1, map->width - 1)] - row_of(map, y)[x ? x - 1 : 0];
    float down = row_of(map, LP_MIN(y + 1, map->height - 1))[x] - row_of(map, y ? y - 1 : 0)[x];
    float facing =
        (0.35F * across + 0.45F * down + 1.64F) / sqrtf(across * across + down * down + 4);
    float light = (0.35F + 0.65F * LP_CLAMP(facing, 0, 1)) * (0.55F + 0.45F * here / nearest);
    for (int i = 0; i < 3; i++)
        rgb[i] = here > 0 ? (uint8_t)(resin[i] * ceilf(light * 32) / 32) : lp_picture_background[i];
}

static lp_status set_view(const lp_work *work, json_t *node, const char *key,
                          const depth_map *map) {
    size_t area = (size_t)map->width * map->height;
    float nearest = 1;
    for (size_t i = 0; i < area; i++)
        nearest = LP_MAX(nearest, row_of(map, 0)[i]);
    lp_buffer rgb = {.pool = work->ctx->pool};
    LP_TRY(lp_buffer_resize(&rgb, 3 * area, work->err));
    for (size_t i = 0; i < area; i++)
        shade(map, (uint32_t)(i % map->width), (uint32_t)(i / map->width), nearest,
              rgb.data + 3 * i);
    lp_status status = lp_picture_set(node, key, rgb.data, map->width, map->height, work->err);
    lp_buffer_release(&rgb);
    return status;
}

static lp_status set_frame(const lp_stack *stack, const grid *at, json_t *node, lp_error *err) {
    json_t *size = json_pack("[fff]", at->cells[0] * at->cell, at->cells[1] * at->cell,
                             at->cells[2] * at->cell);
    LP_TRY(lp_json_set(node, "size", size, err));
    LP_TRY(lp_json_set(node, "unit", json_string(has_scale(stack) ? "mm" : "px"), err));
    lp_model_frame frame = lp_model_frame_of(stack, NULL);
    return lp_json_set(node, "mirror", json_pack("s?", lp_model_mirror_name(&frame)), err);
}

static lp_status report(const lp_work *work, json_t *node) {
    const views_state *state = work->state;
    LP_TRY(set_view(work, node, "top", &state->top));
    LP_TRY(set_view(work, node, "front", &state->front));
    LP_TRY(set_frame(work->stack, work->args, node, work->err));
    json_t *rows = json_array();
    LP_TRY(lp_json_set(node, "layers", rows, work->err));
    for (uint32_t i = 0; i < work->stack->layer_count; i++)
        LP_TRY(lp_json_append(rows,
                              json_pack("[oI]", lp_json_number(top_of(work->stack, i), 4),
                                        (json_int_t)state->lit.items[i]),
                              work->err));
    return LP_OK;
}

static void destroy(void *object) {
    views_state *state = object;
    lp_buffer_release(&state->top.depths.buffer);
    lp_buffer_release(&state->front.depths.buffer);
    lp_buffer_release(&state->lit.buffer);
}

static const lp_kernel sample_kernel = {.name = "sample-views", .cpu = sample_layer};
static const lp_kernel views_kernel = {.name = "views",
                                       .cpu = add_layer,
                                       .ordered = true,
                                       .state_size = sizeof(views_state),
                                       .start = start,
                                       .report = report,
                                       .destroy = destroy};

/* ---- The operation ---- */

static lp_status build_views(const lp_build *build, lp_ref *result) {
    (void)result;
    grid at = grid_for(build->stack, ((const views_params *)build->params)->width);
    lp_ref samples, maps;
    lp_task_def def = {&sample_kernel, LP_DATA, {&at, sizeof at}, build->from, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &samples));
    def = (lp_task_def){&views_kernel, LP_NOTHING, def.args, &samples, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &maps));
    return lp_build_report(build, maps);
}

static const lp_param views_table[] = {{LP_PARAM("width", INT, views_params, width),
                                        .initial = "900", .min = 16, .max = 4096,
                                        .help = "The pictures' longest side, in pixels."}};

const lp_op lp_op_views = {
    .name = "views",
    .summary = "Draw the print from above and from the front.",
    .details = "The results hold `top` and `front`, each a PNG in a `data:` URL. They cover the "
               "`size` [x, y, z], whose `unit` is mm, or px and layers if the file has no scale. "
               "Under `layers`, each layer has a pair of its top and its count of lit pixels. The "
               "pictures show the part as it will be in the hand: `mirror` is the file's "
               "mirroring, which is undone, or null if that is not known.",
    LP_PARAMS(views_table, views_params),
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .whole_stack = true,
    .build = build_views,
};
