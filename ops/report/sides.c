/* The model from four sides, each picture fitted to the parts. */
#include <math.h>

#include "engine/base/json.h"
#include "engine/context.h"
#include "engine/nested.h"
#include "engine/print/places.h"
#include "ops/report/page.h"
#include "ops/report/render.h"

enum { MOST_TRIANGLES = 400000, MOST_PIXELS_TO_A_CELL = 6 };

/* A triangle takes about 100 bytes while it is built, and a try may give several times too many. */
enum { BYTES_TO_A_TRIANGLE = 800 };

static const struct {
    const char *name;
    double yaw, pitch;
} sides[] = {{"above", 0.5, 0.42}, {"below", 0.5, -0.4}, {"front", 0, 0}, {"top", 0, M_PI / 2}};

enum { NOW, BEFORE, MOMENTS };

typedef struct {
    lp_buffer surfaces[MOMENTS]; /* the second is empty unless two prints are compared */
    uint32_t most_pixels;
    float cell_mm;
    json_t *list;
} drawing;

static json_t *vector_json(const float vector[3]) {
    return json_pack("[ooo]", lp_json_number(vector[0], 6), lp_json_number(vector[1], 6),
                     lp_json_number(vector[2], 6));
}

static lp_status draw_side(void *user, size_t index, const lp_work *work) {
    static const char *const keys[MOMENTS] = {"picture", "before"};
    const drawing *all = user;
    const lp_surface_header *surfaces[MOMENTS] = {(const void *)all->surfaces[NOW].data,
                                                  (const void *)all->surfaces[BEFORE].data};
    lp_camera camera = lp_camera_at(sides[index].yaw, sides[index].pitch);
    for (int i = 0; i < MOMENTS && surfaces[i]; i++)
        lp_camera_include(&camera, surfaces[i]);
    float width = camera.high[0] - camera.low[0], height = camera.high[1] - camera.low[1];
    float pixels = MOST_PIXELS_TO_A_CELL * fmaxf(width, height) / all->cell_mm;
    json_t *side = json_array_get(all->list, index);
    for (int i = 0; i < MOMENTS && surfaces[i]; i++)
        LP_TRY(lp_render_surface(surfaces[i], &camera,
                                 (uint32_t)fminf(pixels, (float)all->most_pixels), side, keys[i],
                                 work));
    LP_TRY(lp_json_set(side, "right", vector_json(camera.axes[0]), work->err));
    LP_TRY(lp_json_set(side, "down", vector_json(camera.axes[1]), work->err));
    return lp_json_set(side, "window",
                       json_pack("[oooo]", lp_json_number(camera.low[0], 4),
                                 lp_json_number(camera.low[1], 4), lp_json_number(width, 4),
                                 lp_json_number(height, 4)),
                       work->err);
}

static lp_status draw(drawing *all, lp_context *ctx, const lp_reader *const prints[MOMENTS],
                      const lp_run_params *run, lp_error *err) {
    uint32_t vertices = 0;
    for (int i = 0; i < MOMENTS && prints[i]; i++) {
        lp_surface_params params = {
            (uint32_t)LP_MIN(MOST_TRIANGLES, ctx->params.memory / BYTES_TO_A_TRIANGLE),
            .before = i == NOW ? prints[BEFORE] : NULL};
        LP_TRY(lp_surface_build(ctx, prints[i], &params, run, &all->surfaces[i], err));
        const lp_surface_header *surface = (const void *)all->surfaces[i].data;
        vertices += surface->vertex_count;
        all->cell_mm = fmaxf(all->cell_mm, surface->cell_mm[0]);
    }
    if (!vertices)
        return LP_OK;
    for (size_t i = 0; i < LP_COUNT(sides); i++)
        LP_TRY(lp_json_append(all->list, json_pack("{ss}", "name", sides[i].name), err));
    lp_spread spread = {draw_side, all, .count = LP_COUNT(sides)};
    return lp_run_tasks(ctx, prints[NOW], run, lp_build_spread, &spread, NULL, err);
}

lp_status lp_draw_sides(lp_context *ctx, const lp_reader *input, const lp_reader *before,
                        uint32_t most_pixels, const lp_run_params *run, json_t *views,
                        lp_error *err) {
    lp_model_frame frame = lp_model_frame_of(&input->stack, NULL);
    LP_TRY(lp_json_set(views, "mirror", json_pack("s?", lp_model_mirror_name(&frame)), err));
    json_t *heights = json_array();
    LP_TRY(lp_json_set(views, "z_mm", heights, err));
    for (uint32_t i = 0; i < input->stack.layer_count; i++)
        LP_TRY(lp_json_append(heights, lp_json_number(input->stack.layers[i].of[LP_Z], 4), err));
    drawing all = {.most_pixels = most_pixels, .list = json_array()};
    LP_TRY(lp_json_set(views, "sides", all.list, err));
    lp_buffers_start(all.surfaces, MOMENTS, ctx->pool);
    lp_status status = draw(&all, ctx, (const lp_reader *[]){input, before}, run, err);
    lp_buffers_release(all.surfaces, MOMENTS);
    return status;
}
