/* What the random graphs do not reach: each SIMD level, large layers, fusion and refusals. */
#include "engine/base/picture.h"
#include "engine/layer/join.h"
#include "tests/neighbourhood/support/near.h"
#include "tests/operations/support/jobs.h"

static void assert_joins(const test_stack *picture, const uint8_t *table, uint32_t seed) {
    size_t area = (size_t)picture->width * picture->height;
    uint8_t *mapped = test_alloc(area);
    lp_run *loose = test_alloc(sizeof *loose * area); /* a run for each pixel */
    for (size_t i = 0; i < area; i++) {
        mapped[i] = table ? table[picture->pixels[i]] : picture->pixels[i];
        loose[i] = lp_run_make(i % picture->width + 1, picture->pixels[i]);
    }
    lp_buffer wanted = {0}, got = {0};
    ASSERT_OK(test_layer_from_pixels(&wanted, mapped, picture->width, picture->height,
                                     picture->width, &err));
    for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
        uint32_t half = picture->height / 2;
        size_t top = (size_t)half * picture->width;
        ASSERT_OK(lp_layer_start(&got, picture->width, picture->height, 0, &err));
        ASSERT_OK(lp_join(test_simd(level), &(lp_join_rows){loose, top, 0, table}, &got, &err));
        ASSERT_OK(lp_join(test_simd(level), &(lp_join_rows){loose + top, area - top, half, table},
                          &got, &err));
        cr_assert(got.size == wanted.size && memcmp(got.data, wanted.data, got.size) == 0,
                  "seed %u, level %d", seed, level);
    }
    lp_buffer_release(&wanted);
    lp_buffer_release(&got);
}

Test(pixel, every_simd_level_joins_alike) {
    for (uint32_t seed = 1; seed <= test_seeds(200); seed++) {
        test_dice dice = {seed};
        uint32_t width = test_roll(&dice, 1, seed % 2 ? 4 : 70), height = test_roll(&dice, 1, 90);
        test_stack picture = test_stack_random(&dice, width, height, 1);
        uint8_t greys[259] = {0}, mask[259] = {0}, threshold[259] = {0};
        int first_white = test_roll(&dice, 0, 256);
        for (int i = 0; i < 256; i++) {
            greys[i] = (uint8_t)(85 * test_roll(&dice, 0, 3));
            mask[i] = greys[i] & 128 ? 255 : 0;
            threshold[i] = i >= first_white ? 255 : 0;
        }
        assert_joins(&picture, NULL, seed);
        assert_joins(&picture, greys, seed);
        assert_joins(&picture, mask, seed);
        assert_joins(&picture, threshold, seed);
        free(picture.pixels);
    }
}

/* Rows of many more runs than a band holds, and many bands of short rows. */
Test(pixel, merges_span_many_bands) {
    static const uint32_t sizes[][2] = {{5003, 7}, {37, 1201}, {LP_MAX_SIDE, 1}};
    for (uint32_t seed = 0; seed < 3 * LP_COUNT(sizes); seed++) {
        test_dice dice = {seed};
        test_stack in = test_stack_random(&dice, sizes[seed % 3][0], sizes[seed % 3][1], 8);
        test_stack wanted = test_stack_new(in.width, in.height, in.layers);
        uint32_t sources = 2 + seed / 3;
        size_t area = (size_t)in.width * in.height;
        char *list = "'input'";
        for (uint32_t below = 0; below < sources; below++) {
            list = below ? test_format("%s, 'input[-%u]'", list, below) : list;
            for (size_t i = 0; i < area * in.layers; i++)
                wanted.pixels[i] ^= in.pixels[i / area >= below ? i - below * area : i % area];
        }
        test_stack got = job_layers(test_format("node.last = {op = 'xor', from = [%s]}", list),
                                    test_stack_save(&in, "in.lpz", NULL));
        test_assert_same(&got, &wanted, test_format("seed %u", seed));
        free(in.pixels), free(wanted.pixels), free(got.pixels);
    }
}

Test(pixel, a_busy_picture_is_skipped_through) {
    test_dice dice = {1};
    test_stack in = test_stack_new(400, 20, 1), noise = test_stack_new(400, 20, 1);
    job_fill(&in, 100, 5, 30, 10, 0, 0, 255);
    for (size_t i = 0; i < 400 * 20; i++)
        noise.pixels[i] = (uint8_t)test_roll(&dice, 0, 255);
    test_stack got =
        job_layers(test_format("node.noise = {op = 'image', path = '%s'}\n"
                               "node.last = {op = 'multiply', from = ['input', 'noise']}",
                               test_stack_save(&noise, "noise.lpz", NULL)),
                   test_stack_save(&in, "in.lpz", NULL));
    for (size_t i = 0; i < 400 * 20; i++)
        noise.pixels[i] &= in.pixels[i];
    test_assert_same(&got, &noise, "the product");
    free(in.pixels), free(noise.pixels), free(got.pixels);
}

static char *blank_input(void) {
    test_stack in = test_stack_new(8, 8, 4);
    char *path = test_stack_save(&in, "in.lpz", NULL);
    free(in.pixels);
    return path;
}

/* The plan's per-pixel tasks, each as what it gives and how many layers it reads: "mask1 grey2 ".
 */
static char *per_pixel_tasks(const char *nodes) {
    test_result run =
        test_shell("layerpipe run '%s' '%s' --dry-run --report -",
                   test_write_text("job.toml", job_writing(nodes, "out.lpz")), blank_input());
    cr_assert_eq(run.status, 0, "%s", run.err);
    json_t *report = json_loads(run.out, 0, NULL), *task;
    char *tasks = "";
    size_t index;
    json_array_foreach(
        json_array_get(json_object_get(json_object_get(report, "plan"), "passes"), 0), index,
        task) {
        if (strcmp(json_string_value(json_object_get(task, "kernel")), "per-pixel") == 0)
            tasks =
                test_format("%s%s%zu ", tasks, json_string_value(json_object_get(task, "gives")),
                            json_array_size(json_object_get(task, "from")));
    }
    json_decref(report);
    return tasks;
}

static char *chain_of(int length, const char *operand) {
    static const char *const ops[] = {"add", "xor", "absdiff", "add", "multiply"};
    char *nodes = "node.n0 = {op = 'invert', from = 'input'}\n";
    for (int i = 1; i < length; i++)
        nodes = test_format("%snode.%s = {op = '%s', from = ['n%d', %s]}\n", nodes,
                            i + 1 < length ? test_format("n%d", i) : "last", ops[i % 5], i - 1,
                            operand);
    return nodes;
}

Test(pixel, chains_become_one_task) {
    cr_assert_str_eq(per_pixel_tasks(chain_of(10, "100")), "grey1 ");
    cr_assert_str_eq(per_pixel_tasks(chain_of(10, "'input[-1]'")), "grey2 ");
    cr_assert_str_eq(per_pixel_tasks(chain_of(40, "'input[-1]'")), "grey2 grey2 ");
}

Test(pixel, a_threshold_comes_before_a_merge) {
    cr_assert_str_eq(per_pixel_tasks("node.a = {op = 'threshold', from = 'input'}\n"
                                     "node.b = {op = 'threshold', from = 'input[-1]', at = 9}\n"
                                     "node.last = {op = 'subtract', from = ['a', 'b']}"),
                     "mask1 mask1 mask2 ");
}

Test(pixel, work_that_cancels_out_is_dropped) {
    cr_assert_str_eq(per_pixel_tasks("node.a = {op = 'invert', from = 'input'}\n"
                                     "node.last = {op = 'subtract', from = [255, 'a']}"),
                     "");
    cr_assert_str_eq(per_pixel_tasks("node.last = {op = 'xor', from = ['input', 'input']}"), "");
}

Test(pixel, a_shared_tile_is_never_a_whole_layer) {
    cr_assert_str_eq(per_pixel_tasks("node.t = {op = 'tile'}\n"
                                     "node.a = {op = 'min', from = ['input', 't']}\n"
                                     "node.b = {op = 'flip', from = 'a'}\n"
                                     "node.last = {op = 'max', from = ['b', 't']}"),
                     "grey2 grey2 ");
}

Test(pixel, a_tile_shows_wherever_the_other_source_is_lit) {
    for (uint32_t seed = 0; seed < test_seeds(30); seed++) {
        test_dice dice = {seed};
        test_stack plate = near_plate(&dice, 2);
        uint32_t size = test_roll(&dice, 1, 9), pitch = size + test_roll(&dice, 1, 9);
        const char *job = test_format("node.t = {op = 'tile', size = '%upx', gap = '%upx'}\n"
                                      "node.last = {op = 'min', from = ['t', 'input']}",
                                      size, pitch - size);
        test_stack got = job_layers(job, test_stack_save(&plate, "plate.lpz", NULL));
        for (size_t i = 0; i < (size_t)plate.width * plate.height * plate.layers; i++)
            if ((i % plate.width % pitch < size) != (i / plate.width % plate.height % pitch < size))
                plate.pixels[i] = 0;
        test_assert_same(&got, &plate, test_format("seed %u", seed));
        free(got.pixels), free(plate.pixels);
    }
}

Test(pixel, a_wrong_table_is_refused) {
    const char *cases[][2] = {
        {"points = []", "1 to 256 pairs"},
        {"points = [[0, 0], [9]]", "point 2"},
        {"points = [[0, 0], [9, 'x']]", "point 2"},
        {"points = [[0, 300]]", "[0, 0] to [255, 255]"},
        {"points = [[9, 0], [9, 1]]", "must rise"},
        {"points = [[0, 0]], gamma = 2", "only one"},
        {"in_low = 9, in_high = 9", "below 'in_high'"},
        {test_format("path = '%s'", test_write_text("short.txt", "1 2 3")),
         "short.txt: holds 3 numbers"},
        {test_format("path = '%s'", test_write_text("real.txt", "1\n2.5\n")), "real.txt: line 2"},
        {test_format("path = '%s'", test_write_text("sheet.csv", "\"1\"\n\"Grey\"\n")),
         "line 2: expected a whole number from 0 to 255 in UTF-8 text, not 'Grey'"},
        {test_format("path = '%s'", test_write("wide.txt", "1\0\n\0", 4)), "UTF-8"},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++)
        job_assert_fails(test_format("node.last = {op = 'lut', from = 'input', %s}", cases[i][0]),
                         blank_input(), LP_ERR_USAGE, cases[i][1]);
    job_assert_fails("node.last = {op = 'lut', from = 'input', path = 'missing.txt'}",
                     blank_input(), LP_ERR_IO, "missing.txt");
}

Test(pixel, a_png_is_a_source) {
    uint8_t rgb[8 * 8 * 3];
    for (size_t i = 0; i < sizeof rgb; i++)
        rgb[i] = (uint8_t)(i / 3 * 4);
    void *png;
    size_t size;
    ASSERT_OK(lp_png_encode(rgb, 8, 8, &png, &size, &err));
    const char *path = test_write("Light Mask.PNG", png, size), *ops[] = {"image", "tile"};
    free(png);
    for (size_t op = 0; op < LP_COUNT(ops); op++) {
        test_stack got = job_layers(
            test_format("node.last = {op = '%s', path = '%s'}", ops[op], path), blank_input());
        for (size_t i = 0; i < 64 * got.layers; i++)
            cr_assert_eq(got.pixels[i], i % 64 * 4);
        free(got.pixels);
    }
}

Test(pixel, a_source_that_does_not_fit_is_refused) {
    test_stack small = test_stack_new(8, 7, 1), tall = test_stack_new(8, 8, 2);
    lp_stack coarse;
    lp_stack_init(&coarse);
    coarse.pixel_mm[0] = coarse.pixel_mm[1] = 0.1;
    const char *cases[][3] = {
        {"image", test_stack_save(&small, "small.lpz", NULL), "is 8 x 7, but the input is 8 x 8"},
        {"stack", test_path("small.lpz"), "is 8 x 7, but the input is 8 x 8"},
        {"stack", test_stack_save(&tall, "coarse.lpz", &coarse), "has pixels of 0.1 x 0.1 mm"},
        {"image", test_path("coarse.lpz"), "has 2 layers"},
        {"tile", test_path("coarse.lpz"), "has 2 layers"},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++)
        job_assert_fails(
            test_format("node.last = {op = '%s', path = '%s'}", cases[i][0], cases[i][1]),
            blank_input(), LP_ERR_USAGE, cases[i][2]);
    free(small.pixels), free(tall.pixels);
}
