/* Drawing solids in millimetres, and reading what a check says of their loads. */
#pragma once

#include "tests/check/support/shapes.h"

/* Layers are 0.05 mm high. */
typedef struct {
    test_stack stack;
    double pitch[2];
} solid_scene;

solid_scene solid_scene_new(double width, double depth, double height, double pitch_x,
                            double pitch_y);

/* Each is centred on (x, y) at height `from`. A rod's `diameter` is its own, and it leans by
 * (dx, dy) for each mm of height. A block of grey 0 is a hole. */
void solid_rod(const solid_scene *scene, double x, double y, double from, double to,
               double diameter, double dx, double dy);
void solid_block(const solid_scene *scene, double x, double y, double from, double to, double width,
                 double depth, uint8_t grey);

/* Saves the scene, releases it, and returns the path. */
char *solid_save(solid_scene *scene);

/* The report of overload and sway alone, which lasts until the test ends. */
const json_t *loads_check(const char *path, const char *settings);

/* The worst finding of a kind, or NULL; and how many there are above a note. */
const json_t *loads_worst(const json_t *report, const char *kind);
size_t loads_serious(const json_t *report, const char *kind);

/* The highest that a member is in any finding; 0 if none has it. */
double loads_highest(const json_t *report, const char *member);

/* A member that must be there. */
double loads_number(const json_t *object, const char *member);
const char *loads_text(const json_t *object, const char *member);

#define ASSERT_NEAR(got, wanted, share)                                                            \
    do {                                                                                           \
        double near_got = (got), near_wanted = (wanted);                                           \
        cr_assert(fabs(near_got - near_wanted) <= (share)*near_wanted, "%s is %g, and not %g",     \
                  #got, near_got, near_wanted);                                                    \
    } while (0)
