#include "tests/loads/support/solids.h"

#include <math.h>
#include <stdlib.h>

static const double layer_mm = 0.05;

solid_scene solid_scene_new(double width, double depth, double height, double pitch_x,
                            double pitch_y) {
    return (solid_scene){test_stack_new((uint32_t)lround(width / pitch_x),
                                        (uint32_t)lround(depth / pitch_y),
                                        (uint32_t)lround(height / layer_mm)),
                         {pitch_x, pitch_y}};
}

void solid_rod(const solid_scene *scene, double x, double y, double from, double to,
               double diameter, double dx, double dy) {
    double stretch = 1 + dx * dx + dy * dy, reach = diameter / 2 * sqrt(stretch);
    for (long layer = lround(from / layer_mm); layer < lround(to / layer_mm); layer++) {
        double rise = ((double)layer + 0.5) * layer_mm - from, cx = x + dx * rise,
               cy = y + dy * rise;
        for (int row = (int)((cy - reach) / scene->pitch[1]); row * scene->pitch[1] < cy + reach;
             row++)
            for (int column = (int)((cx - reach) / scene->pitch[0]);
                 column * scene->pitch[0] < cx + reach; column++) {
                double u = (column + 0.5) * scene->pitch[0] - cx,
                       v = (row + 0.5) * scene->pitch[1] - cy;
                double along = u * dx + v * dy;
                if (u * u + v * v - along * along / stretch <= diameter * diameter / 4)
                    shape_draw(&scene->stack,
                               (shape_box){column, row, 1, 1, (int)layer, (int)layer, 255});
            }
    }
}

void solid_block(const solid_scene *scene, double x, double y, double from, double to, double width,
                 double depth, uint8_t grey) {
    shape_draw(&scene->stack,
               (shape_box){(int)lround((x - width / 2) / scene->pitch[0]),
                           (int)lround((y - depth / 2) / scene->pitch[1]),
                           (int)lround(width / scene->pitch[0]),
                           (int)lround(depth / scene->pitch[1]), (int)lround(from / layer_mm),
                           (int)lround(to / layer_mm) - 1, grey});
}

char *solid_save(solid_scene *scene) {
    char *path = shape_save(&scene->stack, "in.lpz", scene->pitch[0], scene->pitch[1], NULL);
    free(scene->stack.pixels);
    return path;
}

const json_t *loads_check(const char *path, const char *settings) {
    json_t **kept = test_alloc(sizeof(json_t *));
    return *kept = shape_check(path, test_format("only=overload,sway %s", settings));
}

const json_t *loads_worst(const json_t *report, const char *kind) {
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (strcmp(loads_text(json_array_get(findings, i), "kind"), kind) == 0)
            return json_array_get(findings, i);
    return NULL;
}

size_t loads_serious(const json_t *report, const char *kind) {
    const json_t *counts =
        json_object_get(json_object_get(json_object_get(report, "counts"), "by_kind"), kind);
    return (size_t)(loads_number(counts, "error") + loads_number(counts, "warning"));
}

double loads_highest(const json_t *report, const char *member) {
    const json_t *findings = json_object_get(report, "findings");
    double highest = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        highest =
            fmax(highest, json_number_value(json_object_get(json_array_get(findings, i), member)));
    return highest;
}

double loads_number(const json_t *object, const char *member) {
    cr_assert(json_is_number(json_object_get(object, member)), "there is no %s", member);
    return json_number_value(json_object_get(object, member));
}

const char *loads_text(const json_t *object, const char *member) {
    cr_assert(json_is_string(json_object_get(object, member)), "there is no %s", member);
    return json_string_value(json_object_get(object, member));
}
