/* The 3D surface: closed, true to the voxels, and the same on any number of threads. */
#include <math.h>
#include <stdlib.h>

#include "ops/surface/surface.h"
#include "tests/support/support.h"

static const double PIXEL_MM = 0.05, PI = 3.14159265358979;

typedef struct {
    lp_bytes bytes;
    const lp_surface_header *header;
    const lp_surface_vertex *vertices;
    const uint32_t *indices;
    uint32_t triangles;
} surface;

static surface surface_on(uint32_t threads, const char *path, const char *before,
                          lp_surface_params params) {
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = threads});
    lp_reader *input, *earlier = NULL;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &input, &err));
    if (before)
        ASSERT_OK(lp_reader_open(ctx, before, NULL, &earlier, &err));
    params.before = earlier;
    lp_buffer out = {0};
    ASSERT_OK(lp_surface_build(ctx, input, &params, NULL, &out, &err));
    surface made = {.bytes = {memcpy(test_alloc(out.size), out.data, out.size), out.size}};
    made.header = made.bytes.data;
    made.vertices = lp_surface_vertices(made.header);
    made.indices = lp_surface_indices(made.header);
    made.triangles = made.header->outer_triangles + made.header->cavity_triangles;
    cr_assert_eq((const char *)(made.indices + 3 * (size_t)made.triangles),
                 (const char *)made.bytes.data + out.size);
    lp_buffer_release(&out);
    lp_reader_close(earlier);
    lp_reader_close(input);
    lp_context_destroy(ctx);
    return made;
}

static surface surface_of(const char *path, uint32_t triangles) {
    return surface_on(2, path, NULL, (lp_surface_params){.triangles = triangles});
}

static double mm_of(const surface *mesh, uint32_t vertex, int axis) {
    float mm[3];
    lp_surface_vertex_mm(mesh->header, vertex, mm);
    return mm[axis];
}

/* What some of the triangles enclose. It is negative if they face inwards. */
static double volume_mm3(const surface *mesh, uint32_t first, uint32_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        const uint32_t *at = mesh->indices + 3 * i;
        for (int axis = 0; axis < 3; axis++) {
            int next = (axis + 1) % 3, last = (axis + 2) % 3;
            sum += mm_of(mesh, at[0], axis) * (mm_of(mesh, at[1], next) * mm_of(mesh, at[2], last) -
                                               mm_of(mesh, at[1], last) * mm_of(mesh, at[2], next));
        }
    }
    return sum / 6;
}

static int compare_edges(const void *a, const void *b) {
    uint64_t one = *(const uint64_t *)a, other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

/* Each edge is walked as often in one direction as in the other. */
static bool is_closed(const surface *mesh) {
    size_t count = 3 * (size_t)mesh->triangles;
    uint64_t *forth = test_alloc(8 * count + 1), *back = test_alloc(8 * count + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t from = mesh->indices[i], to = mesh->indices[i / 3 * 3 + (i + 1) % 3];
        if (from >= mesh->header->vertex_count)
            return false;
        forth[i] = from << 32 | to;
        back[i] = to << 32 | from;
    }
    qsort(forth, count, sizeof *forth, compare_edges);
    qsort(back, count, sizeof *back, compare_edges);
    return memcmp(forth, back, count * sizeof *forth) == 0;
}

static void paint_ball(const test_stack *stack, const int centre[3], int radius, uint8_t grey) {
    for (int z = -radius; z < radius; z++)
        for (int y = -radius; y < radius; y++)
            for (int x = -radius; x < radius; x++)
                if (hypot(hypot(x + 0.5, y + 0.5), z + 0.5) < radius)
                    *test_pixel(stack, centre[0] + x, centre[1] + y, centre[2] + z) = grey;
}

static void paint_box(const test_stack *stack, const uint32_t box[6], uint8_t grey) {
    for (uint32_t z = box[2]; z < box[5]; z++)
        for (uint32_t y = box[1]; y < box[4]; y++)
            memset(test_pixel(stack, box[0], y, z), grey, box[3] - box[0]);
}

static char *save(test_stack stack, const char *name, const lp_stack *about) {
    char *path = test_stack_save(&stack, name, about);
    free(stack.pixels);
    return path;
}

/* Its radius is 2.5 mm, and the stored image has it 2 mm left of the centre and 1 mm above it. */
static test_stack ball(int hollow_radius) {
    static const int centre[] = {60, 60, 55};
    test_stack stack = test_stack_new(200, 160, 110);
    paint_ball(&stack, centre, 50, 255);
    paint_ball(&stack, centre, hollow_radius, 0);
    return stack;
}

Test(surface, is_closed_and_the_same_on_any_number_of_threads) {
    for (uint32_t seed = 0; seed < test_seeds(30); seed++) {
        test_dice dice = {seed};
        uint32_t width = test_roll(&dice, 1, 90), height = test_roll(&dice, 1, 70);
        char *path = save(test_stack_random(&dice, width, height, test_roll(&dice, 1, 40)),
                          test_format("%u.lpz", seed), NULL);
        double box[6];
        for (int axis = 0; axis < 3; axis++) {
            box[axis] = test_roll(&dice, -20, 5) / 10.0;
            box[3 + axis] = box[axis] + test_roll(&dice, 0, 40) / 10.0;
        }
        lp_surface_params params = {test_roll(&dice, 2000, 30000), .box_mm = seed % 2 ? box : NULL};
        surface one = surface_on(1, path, NULL, params), many = surface_on(5, path, NULL, params);
        cr_assert(is_closed(&one), "seed %u", seed);
        cr_assert_leq(one.triangles, 3 * params.triangles, "seed %u", seed);
        cr_assert_eq(one.bytes.size, many.bytes.size, "seed %u", seed);
        cr_assert_arr_eq(one.bytes.data, many.bytes.data, one.bytes.size, "seed %u", seed);
    }
}

Test(surface, a_ball_keeps_its_volume_and_is_smooth_within_any_budget) {
    char *path = save(ball(0), "ball.lpz", NULL);
    for (uint32_t budget = 3000; budget < 100000; budget *= 3) {
        surface mesh = surface_of(path, budget);
        cr_assert(mesh.triangles > budget / 4 && mesh.triangles <= 2 * budget, "%u", budget);
        cr_assert_float_eq(volume_mm3(&mesh, 0, mesh.triangles) / (4 * PI / 3 * pow(2.5, 3)), 1,
                           0.02, "%u", budget);
        const double centre[] = {-2, 1, 2.75};
        for (uint32_t i = 0; i < mesh.header->vertex_count; i++) {
            double radius = 0, facing = 0;
            for (int axis = 0; axis < 3; axis++) {
                double out = mm_of(&mesh, i, axis) - centre[axis];
                radius = hypot(radius, out);
                facing += out / 2.5 * mesh.vertices[i].normal[axis] / INT8_MAX;
            }
            cr_assert_float_eq(radius, 2.5, mesh.header->cell_mm[0] / 2, "%u", budget);
            cr_assert_gt(facing, 0.93, "%u", budget);
        }
    }
}

Test(surface, is_as_in_the_hand_and_faces_outwards_however_the_file_is_mirrored) {
    for (int mirror = 0; mirror < 4; mirror++) {
        lp_stack about;
        lp_stack_init(&about);
        about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = PIXEL_MM;
        about.mirror[0] = mirror & 1 ? LP_YES : LP_NO;
        about.mirror[1] = mirror & 2 ? LP_YES : LP_NO;
        surface mesh = surface_of(save(ball(0), test_format("%d.lpz", mirror), &about), 8000);
        cr_assert_float_eq(mesh.header->low_mm[0], (mirror & 1 ? 2 : -2) - 2.5, 0.05);
        cr_assert_float_eq(mesh.header->high_mm[1], (mirror & 2 ? -1 : 1) + 2.5, 0.05);
        cr_assert_float_eq(mesh.header->low_mm[2], 0.25, 0.05);
        cr_assert_gt(volume_mm3(&mesh, 0, mesh.triangles), 60);
    }
}

Test(surface, a_support_that_is_thinner_than_a_cell_is_there_at_every_height) {
    for (uint32_t x = 150; x < 158; x++) {
        test_stack stack = ball(0);
        paint_box(&stack, (uint32_t[]){x, x - 50, 0, x + 2, x - 48, 110}, 255);
        surface mesh = surface_of(save(stack, test_format("%u.lpz", x), NULL), 2000);
        cr_assert_gt(mesh.header->cell_mm[0], 6 * PIXEL_MM);
        uint32_t half_millimetres = 0;
        for (uint32_t i = 0; i < mesh.header->vertex_count; i++)
            if (mm_of(&mesh, i, 0) > 2)
                half_millimetres |= 1U << (int)(2 * mm_of(&mesh, i, 2));
        cr_assert_eq(half_millimetres & 0x7FF, 0x7FF, "at %u", x);
    }
}

Test(surface, a_cavity_is_told_apart_with_or_without_a_drain_hole) {
    cr_assert_eq(surface_of(save(ball(0), "solid.lpz", NULL), 20000).header->cavity_triangles, 0);
    surface sealed = surface_of(save(ball(30), "sealed.lpz", NULL), 20000);
    cr_assert_float_eq(volume_mm3(&sealed, sealed.header->outer_triangles, sealed.triangles),
                       -4 * PI / 3 * pow(1.5, 3), 0.3);
    test_stack stack = ball(30);
    paint_box(&stack, (uint32_t[]){0, 55, 50, 60, 65, 60}, 0);
    surface drained = surface_of(save(stack, "drained.lpz", NULL), 20000);
    cr_assert_gt(drained.header->cavity_triangles, sealed.header->cavity_triangles / 2);
}

Test(surface, a_cup_is_a_cavity_and_a_short_hole_through_a_part_is_not) {
    for (uint32_t shape = 0; shape < 4; shape++) {
        bool has_lid = shape & 1, is_on_plate = shape & 2;
        test_stack stack = test_stack_new(100, 100, 70);
        paint_box(&stack, (uint32_t[]){10, 10, is_on_plate ? 0 : 10, 90, 90, 70}, 255);
        paint_box(&stack, (uint32_t[]){30, 30, 0, 70, 70, has_lid ? 60 : 70}, 0);
        surface mesh = surface_of(save(stack, test_format("%u.lpz", shape), NULL), 20000);
        cr_assert_eq(mesh.header->cavity_triangles > 0, has_lid || is_on_plate, "%u", shape);
    }
}

Test(surface, a_box_is_drawn_down_to_single_voxels) {
    test_stack stack = ball(0);
    paint_box(&stack, (uint32_t[]){160, 20, 10, 163, 24, 15}, 255);
    const double box[] = {2.5, 2, 0, 4, 4, 2}, low[] = {3, 2.8, 0.5}, high[] = {3.15, 3, 0.75};
    surface mesh = surface_on(2, save(stack, "speck.lpz", NULL), NULL,
                              (lp_surface_params){2000, .box_mm = box});
    cr_assert(mesh.header->is_finest);
    for (int axis = 0; axis < 3; axis++) {
        cr_assert_float_eq(mesh.header->low_mm[axis], low[axis], 1e-4);
        cr_assert_float_eq(mesh.header->high_mm[axis], high[axis], 1e-4);
    }
}

Test(surface, what_an_edit_added_and_removed_is_marked_although_it_raised_the_print) {
    test_stack before = test_stack_new(200, 100, 60), after = test_stack_new(200, 100, 80);
    paint_box(&before, (uint32_t[]){10, 10, 0, 90, 90, 60}, 255);
    paint_box(&after, (uint32_t[]){10, 10, 20, 90, 90, 80}, 255);
    paint_box(&after, (uint32_t[]){40, 40, 20, 60, 60, 80}, 0);
    paint_box(&after, (uint32_t[]){150, 40, 0, 153, 43, 80}, 255);
    surface mesh = surface_on(2, save(after, "after.lpz", NULL), save(before, "before.lpz", NULL),
                              (lp_surface_params){5000, .raised_mm = 1});
    uint32_t seen[3] = {0};
    for (uint32_t i = 0; i < mesh.header->vertex_count; i++) {
        double x = mm_of(&mesh, i, 0), z = mm_of(&mesh, i, 2);
        double from_hole = fmax(fabs(x + 2.5), fabs(mm_of(&mesh, i, 1)));
        int wanted = x > 0 ? 1 : from_hole < 0.6 ? -1 : 0;
        if (x < 0 && from_hole < 1 && (from_hole >= 0.6 || z < 1.3 || z > 3.7))
            continue; /* the hole's rims */
        cr_assert_eq(mesh.vertices[i].change, wanted * INT16_MAX, "x %g, z %g", x, z);
        seen[wanted + 1]++;
    }
    cr_assert(seen[0] && seen[1] && seen[2]);
}

Test(surface, a_print_with_nothing_lit_has_none) {
    cr_assert_eq(surface_of(save(test_stack_new(30, 20, 5), "dark.lpz", NULL), 0).bytes.size,
                 sizeof(lp_surface_header));
}
