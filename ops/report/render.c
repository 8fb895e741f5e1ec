/* A depth buffer with two samples a pixel on each axis. A sample is one word with its depth in the
 * high bits, so that the nearer of two is simply the larger. */
#include "ops/report/render.h"

#include <math.h>

#include "engine/base/maths.h"
#include "ops/report/page.h"

enum { SAMPLES = 2 };

/* A sample is its depth, its hue, and its light. 0 is the background. */
enum { LIGHT_BITS = 8, HUE_BITS = 2, DEPTH_SHIFT = LIGHT_BITS + HUE_BITS, DEEPEST = 1 << 20 };
enum { RESIN, CAVITY, ADDED, REMOVED, HUES };

/* Few shades make a small PNG. */
enum { SHADES = 40 };

typedef struct {
    float place[3]; /* in samples, and then in steps of depth */
    float light;
} seen_vertex;

typedef struct {
    uint32_t *samples;
    uint32_t width, height;
    const seen_vertex *vertices;
} canvas;

/* ---- The camera ---- */

lp_camera lp_camera_at(double yaw, double pitch) {
    float across = (float)lp_sin(yaw), ahead = (float)lp_cos(yaw);
    float rise = (float)lp_sin(pitch), level = (float)lp_cos(pitch);
    return (lp_camera){{{ahead, across, 0},
                        {across * rise, -ahead * rise, -level},
                        {across * level, -ahead * level, rise}},
                       {INFINITY, INFINITY, INFINITY},
                       {-INFINITY, -INFINITY, -INFINITY}};
}

static float along(const float axis[3], const float vector[3]) {
    return axis[0] * vector[0] + axis[1] * vector[1] + axis[2] * vector[2];
}

void lp_camera_include(lp_camera *camera, const lp_surface_header *surface) {
    for (uint32_t i = 0; i < surface->vertex_count; i++) {
        float mm[3];
        lp_surface_vertex_mm(surface, i, mm);
        for (int axis = 0; axis < 3; axis++) {
            float seen = along(camera->axes[axis], mm), margin = surface->cell_mm[0];
            camera->low[axis] = LP_MIN(camera->low[axis], seen - margin);
            camera->high[axis] = LP_MAX(camera->high[axis], seen + margin);
        }
    }
}

/* One lamp is at the upper left and a weak one at the lower right, and what is nearer is paler. */
static float light_of(const lp_camera *camera, const int8_t normal[3], float nearness) {
    static const float key[] = {-0.45F, -0.65F, 0.6F}, fill[] = {0.8F, 0.35F, 0.45F};
    float facing[3];
    for (int axis = 0; axis < 3; axis++)
        facing[axis] = along(camera->axes[axis], (float[]){normal[0], normal[1], normal[2]}) / 127;
    float light = 0.08F + 0.75F * fmaxf(along(key, facing), 0) +
                  0.14F * fmaxf(along(fill, facing), 0) + 0.14F * fmaxf(facing[2], 0);
    return 255 * fminf(sqrtf(light) * (0.7F + 0.34F * nearness), 1);
}

static void see_vertices(const lp_surface_header *surface, const lp_camera *camera,
                         const canvas *onto, seen_vertex *seen) {
    const float sizes[] = {(float)onto->width, (float)onto->height, DEEPEST};
    for (uint32_t i = 0; i < surface->vertex_count; i++) {
        float mm[3];
        lp_surface_vertex_mm(surface, i, mm);
        for (int axis = 0; axis < 3; axis++)
            seen[i].place[axis] = (along(camera->axes[axis], mm) - camera->low[axis]) *
                                  sizes[axis] / (camera->high[axis] - camera->low[axis]);
        seen[i].light =
            light_of(camera, lp_surface_vertices(surface)[i].normal, seen[i].place[2] / DEEPEST);
    }
}

/* ---- Triangles ---- */

/* Twice the area of the triangle from `a` and `b` to a point; above 0 if it faces the viewer. */
static float area_to(const seen_vertex *a, const seen_vertex *b, float x, float y) {
    return (b->place[0] - x) * (a->place[1] - y) - (a->place[0] - x) * (b->place[1] - y);
}

static void put_sample(uint32_t *sample, uint32_t depth, uint32_t hue, uint32_t light) {
    *sample = LP_MAX(*sample, (depth + 1) << DEPTH_SHIFT | hue << LIGHT_BITS | light);
}

static uint32_t hue_of(uint32_t sample) {
    return sample >> LIGHT_BITS & (HUES - 1);
}

/* A cavity's triangle also tints the plain resin in front of it, whichever way it faces. */
static void draw_triangle(const canvas *onto, const uint32_t corners[3], uint32_t hue,
                          bool is_cavity) {
    const seen_vertex *a = &onto->vertices[corners[0]], *b = &onto->vertices[corners[1]],
                      *c = &onto->vertices[corners[2]];
    bool faces_away = area_to(a, b, c->place[0], c->place[1]) <= 0;
    if (faces_away && !is_cavity)
        return;
    if (faces_away) {
        b = c;
        c = &onto->vertices[corners[1]];
    }
    uint32_t first[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        float low = LP_MIN(LP_MIN(a->place[axis], b->place[axis]), c->place[axis]);
        float high = LP_MAX(LP_MAX(a->place[axis], b->place[axis]), c->place[axis]);
        first[axis] = (uint32_t)(low + 0.5F);
        end[axis] = LP_MIN((uint32_t)(high + 0.5F), axis ? onto->height : onto->width);
    }
    for (uint32_t row = first[1]; row < end[1]; row++)
        for (uint32_t column = first[0]; column < end[0]; column++) {
            float x = (float)column + 0.5F, y = (float)row + 0.5F;
            float of_a = area_to(b, c, x, y), of_b = area_to(c, a, x, y),
                  of_c = area_to(a, b, x, y);
            float sum = of_a + of_b + of_c;
            if (of_a < 0 || of_b < 0 || of_c < 0 || sum <= 0)
                continue;
            uint32_t *sample = &onto->samples[(size_t)row * onto->width + column];
            if (!faces_away)
                put_sample(
                    sample,
                    (uint32_t)((of_a * a->place[2] + of_b * b->place[2] + of_c * c->place[2]) /
                               sum),
                    hue, (uint32_t)((of_a * a->light + of_b * b->light + of_c * c->light) / sum));
            if (is_cavity && *sample && hue_of(*sample) == RESIN)
                *sample |= CAVITY << LIGHT_BITS;
        }
}

static void draw_triangles(const lp_surface_header *surface, const canvas *onto) {
    const lp_surface_vertex *vertices = lp_surface_vertices(surface);
    const uint32_t *corners = lp_surface_indices(surface);
    for (uint32_t i = 0; i < surface->outer_triangles + surface->cavity_triangles; i++) {
        int change = 0;
        for (int k = 0; k < 3; k++)
            change += vertices[corners[k]].change;
        uint32_t hue = change > INT16_MAX ? ADDED : change < -INT16_MAX ? REMOVED : RESIN;
        draw_triangle(onto, corners, hue, i >= surface->outer_triangles);
        corners += 3;
    }
}

/* ---- Pixels ---- */

/* A sample that lies well behind one near it is darker, which parts a support from those behind. */
static uint32_t shaded_light(const canvas *from, uint32_t x, uint32_t y, uint32_t far_behind) {
    enum { REACH = 2 * SAMPLES };
    const uint32_t *row = from->samples + (size_t)y * from->width;
    const uint32_t *above = from->samples + (size_t)(y - LP_MIN(y, REACH)) * from->width;
    const uint32_t *below =
        from->samples + (size_t)LP_MIN(y + REACH, from->height - 1) * from->width;
    uint32_t nearest =
        LP_MAX(LP_MAX(row[x - LP_MIN(x, REACH)], row[LP_MIN(x + REACH, from->width - 1)]),
               LP_MAX(above[x], below[x]));
    uint32_t light = row[x] & 255;
    return nearest >> DEPTH_SHIFT > (row[x] >> DEPTH_SHIFT) + far_behind ? light * 5 / 8 : light;
}

static void put_pixel(const canvas *from, uint32_t x, uint32_t y, uint32_t far_behind,
                      uint8_t *rgb) {
    static const uint8_t colours[HUES][3] = {
        {214, 224, 240}, {206, 160, 250}, {255, 140, 40}, {70, 170, 255}};
    uint32_t light = 0, hue = RESIN;
    for (uint32_t i = 0; i < SAMPLES * SAMPLES; i++) {
        uint32_t column = SAMPLES * x + i % SAMPLES, row = SAMPLES * y + i / SAMPLES;
        uint32_t sample = from->samples[(size_t)row * from->width + column];
        light += sample ? shaded_light(from, column, row, far_behind) : 0;
        hue = LP_MAX(hue, hue_of(sample));
    }
    uint32_t shade = light * SHADES / (255 * SAMPLES * SAMPLES);
    for (int i = 0; i < 3; i++)
        rgb[i] = (uint8_t)((colours[hue][i] * shade + lp_picture_background[i] * (SHADES - shade)) /
                           SHADES);
}

lp_status lp_render_surface(const lp_surface_header *surface, const lp_camera *camera,
                            uint32_t side, json_t *into, const char *key, const lp_work *work) {
    float mm[3];
    for (int axis = 0; axis < 3; axis++)
        mm[axis] = camera->high[axis] - camera->low[axis];
    float pixel_mm = fmaxf(mm[0], mm[1]) / (float)side;
    uint32_t width = (uint32_t)fmaxf(roundf(mm[0] / pixel_mm), 1);
    uint32_t height = (uint32_t)fmaxf(roundf(mm[1] / pixel_mm), 1);
    canvas onto = {.width = SAMPLES * width, .height = SAMPLES * height};
    seen_vertex *seen;
    uint8_t *rgb;
    LP_TRY(
        LP_ARRAY_IN(&work->scratch[0], (size_t)onto.width * onto.height, &onto.samples, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[1], surface->vertex_count, &seen, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[2], (size_t)3 * width * height, &rgb, work->err));
    memset(onto.samples, 0, work->scratch[0].size);
    see_vertices(surface, camera, &onto, seen);
    onto.vertices = seen;
    draw_triangles(surface, &onto);
    uint32_t far_behind = (uint32_t)(fminf(14 * pixel_mm / mm[2], 1) * DEEPEST);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            put_pixel(&onto, x, y, far_behind, rgb + 3 * ((size_t)y * width + x));
    return lp_picture_set(into, key, rgb, width, height, work->err);
}
