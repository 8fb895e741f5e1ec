/* Stresses and sway against beam theory. Forces are 15 kPa times the area here. */
#include <math.h>

#include "tests/loads/support/solids.h"

#define PLAIN "load_terms=bending overload_note=0.001 sway_warning=0.00001"

static const double peel = 0.015, strength = 4.8, modulus = 850, side = 0.08;

Test(beams, an_upright_rod) {
    solid_scene scene = solid_scene_new(3, 3, 20, 0.019, 0.024);
    solid_rod(&scene, 1.5, 1.5, 0, 20, 1, 0, 0);
    const json_t *report = loads_check(solid_save(&scene), PLAIN);
    double force = peel * M_PI / 4, inertia = M_PI / 64;
    ASSERT_NEAR(loads_number(loads_worst(report, "overload"), "ratio"), peel / strength, 0.02);
    const json_t *sway = loads_worst(report, "sway");
    ASSERT_NEAR(loads_number(sway, "sway_mm"), side * force * 8000 / (3 * modulus * inertia), 0.05);
    cr_assert_eq(loads_number(sway, "load_layer"), 399);
    cr_assert_eq(loads_serious(report, "sway"), 1);
}

Test(beams, a_blade_sways_across_its_width) {
    solid_scene scene = solid_scene_new(8, 3, 15, 0.05, 0.05);
    solid_block(&scene, 4, 1.5, 0, 15, 6, 0.5, 255);
    ASSERT_NEAR(
        loads_number(loads_worst(loads_check(solid_save(&scene), PLAIN), "sway"), "sway_mm"),
        side * peel * 3 * pow(15, 3) / (3 * modulus * 6 * pow(0.5, 3) / 12), 0.05);
}

/* A column with a slab on top, whose middle is 5 mm to one side. */
Test(beams, a_cantilever) {
    for (int is_round = 0; is_round < 2; is_round++) {
        solid_scene scene = solid_scene_new(16, 8, 10.5, 0.05, 0.05);
        if (is_round)
            solid_rod(&scene, 3, 4, 0, 10, 2, 0, 0);
        else
            solid_block(&scene, 3, 4, 0, 10, 2, 2, 255);
        solid_block(&scene, 8, 4, 10, 10.5, 14, 6, 255);
        const json_t *report = loads_check(solid_save(&scene), PLAIN),
                     *worst = loads_worst(report, "overload");
        double force = peel * 84, area = is_round ? M_PI : 4,
               inertia = is_round ? M_PI / 4 : 4.0 / 3;
        ASSERT_NEAR(loads_number(worst, "ratio"), (force / area + force * 5 / inertia) / strength,
                    0.05);
        ASSERT_NEAR(loads_number(worst, "straight_ratio"), force / area / strength, 0.02);
        ASSERT_NEAR(loads_number(worst, "force_n"), force, 0.001);
        ASSERT_NEAR(loads_number(worst, "contact_mm2"), area, 0.02);
        cr_assert_eq(loads_number(worst, "load_layer"), 200);
        cr_assert_str_eq(loads_text(worst, "severity"), "warning");
        ASSERT_CONTAINS(loads_text(worst, "text"), "layer 200 bends 1 contact");
        /* A push across the slab also twists the column. */
        double lean = force * 5 * (50 + 10 * 0.5) / (modulus * inertia);
        double push = (pow(10.5, 3) / (3 * modulus * inertia) +
                       25 * 10 * 2.7 / (modulus * (is_round ? M_PI / 2 : 2.25)));
        ASSERT_NEAR(loads_number(loads_worst(report, "sway"), "sway_mm"),
                    lean + side * force * push, 0.1);
    }
}

Test(beams, a_leaning_rod) {
    const struct { double degrees, heading; } cases[] = {{15, 0}, {40, 90}, {45, 45}, {60, 20}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        double angle = cases[i].degrees * M_PI / 180, heading = cases[i].heading * M_PI / 180;
        double dx = tan(angle) * cos(heading), dy = tan(angle) * sin(heading), height = 10;
        solid_scene scene = solid_scene_new(3 + dx * height, 3 + dy * height, height, 0.03, 0.03);
        solid_rod(&scene, 1.5, 1.5, 0, height, 0.8, dx, dy);
        const json_t *report = loads_check(solid_save(&scene), PLAIN);
        double area = M_PI * 0.16, force = peel * area / cos(angle), length = height / cos(angle);
        double inertia = M_PI * pow(0.8, 4) / 64, give = pow(length, 3) / (3 * modulus * inertia);
        ASSERT_NEAR(loads_number(loads_worst(report, "overload"), "ratio"),
                    (force * cos(angle) / area + force * length * sin(angle) * 0.4 / inertia) /
                        strength,
                    0.1);
        ASSERT_NEAR(loads_number(loads_worst(report, "sway"), "sway_mm"),
                    force * give * (sin(angle) * cos(angle) + side), 0.1);
    }
}

/* A square of n by n tips 2 mm apart, under the middle of the slab or 4 mm off it. */
Test(beams, a_slab_on_tips) {
    for (int n = 2; n <= 5; n++)
        for (int offset = 0; offset <= 4; offset += 4) {
            solid_scene scene = solid_scene_new(20, 12, 1.2, 0.05, 0.05);
            double inertia = 0, tip = 0.16, force = peel * 180;
            for (int i = 0; i < n * n; i++) {
                int column = i % n, row = i / n;
                double x = 2 * column - (n - 1), y = 2 * row - (n - 1);
                solid_block(&scene, 10 + offset + x, 6 + y, 0, 1, 0.4, 0.4, 255);
                inertia += tip * x * x + tip * tip / 12;
            }
            solid_block(&scene, 10, 6, 1, 1.2, 18, 10, 255);
            const json_t *report = loads_check(solid_save(&scene), PLAIN),
                         *worst = loads_worst(report, "overload");
            ASSERT_NEAR(loads_number(worst, "ratio"),
                        (force / (n * n * tip) + force * offset * (n - 1 + 0.2) / inertia) /
                            strength,
                        0.02);
            cr_assert_eq(json_array_size(json_object_get(worst, "contacts")), (size_t)(n * n));
            cr_assert_leq(loads_serious(report, "overload"), 1);
        }
}

/* A straight pull would be no load at all for these tips, so the flow never meets them. */
Test(beams, a_lever_on_tips_at_several_heights) {
    solid_scene scene = solid_scene_new(30, 10, 3.2, 0.05, 0.05);
    solid_block(&scene, 3, 2, 0, 1, 1, 1, 255);
    solid_block(&scene, 3, 3, 1, 3, 2, 4, 255);
    solid_block(&scene, 3, 8, 0, 2, 1, 1, 255);
    solid_block(&scene, 3, 5, 2, 3, 2, 8, 255);
    solid_block(&scene, 15, 5, 3, 3.2, 26, 4, 255);
    const json_t *report = loads_check(solid_save(&scene), "load_terms=bending"),
                 *worst = loads_worst(report, "overload");
    double force = peel * 104;
    ASSERT_NEAR(loads_number(worst, "ratio"), (force / 2 + force * 12 * 3) / strength, 0.02);
    cr_assert_eq(json_array_size(json_object_get(worst, "contacts")), 2);
    cr_assert_eq(loads_serious(report, "overload"), 1);
}

/* The worst section of a bow is its farthest from the pull, which is neither end. */
Test(beams, a_bow) {
    solid_scene scene = solid_scene_new(12, 4, 16.1, 0.04, 0.04);
    solid_rod(&scene, 3, 2, 0, 7, 1, 1, 0);
    solid_rod(&scene, 10, 2, 7, 9, 1, 0, 0);
    solid_rod(&scene, 10, 2, 9, 16, 1, -1, 0);
    solid_block(&scene, 3, 2, 16, 16.1, 4, 3, 255);
    const json_t *worst = loads_worst(loads_check(solid_save(&scene), PLAIN), "overload");
    ASSERT_NEAR(loads_number(worst, "ratio"), peel * 12 * (4 / M_PI + 7 * 32 / M_PI) / strength,
                0.1);
    ASSERT_NEAR(loads_number(worst, "first_layer"), 160, 0.2);
}
