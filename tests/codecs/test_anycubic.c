#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "codecs/anycubic/pw0.h"
#include "tests/codecs/support/handmade.h"

enum {
    CHECKSUMS = 1,
    SHORT_PREVIEW_LENGTH = 2, /* its length word leaves out the 16 bytes of the name */
    NO_THICKNESS = 4,
    STRAY_ADDRESS = 8, /* the unused software slot repeats the first image's address */
    ONE_LEVEL = 16,
};

enum { HEADER_AT = 64, ANTI_ALIAS_AT = HEADER_AT + 56 };

static uint8_t sixteen_greys(uint8_t grey, uint32_t planes) {
    return planes ? handmade_plane_grey(grey, planes) : (uint8_t)(grey / 16 * 17);
}

static void add_image(lp_buffer *file, const handmade_kind *kind, const handmade_print *print,
                      uint32_t layer) {
    const uint8_t *pixels = test_pixel(&print->pixels, 0, 0, layer);
    size_t start = file->size,
           count = kind->planes ? 0 : print->pixels.width * print->pixels.height;
    for (uint32_t plane = 1; plane <= kind->planes; plane++)
        handmade_plane(file, print, layer, (int)(256 * plane / kind->planes - 1));
    for (size_t at = 0, length; at < count; at += length) {
        bool is_plain = pixels[at] % 255 == 0;
        length = handmade_run(pixels, at, LP_MIN(count, at + (is_plain ? 4095 : 15)), 4, 0);
        handmade_number(file, 1 + is_plain, (pixels[at] >> 4 << (is_plain ? 12 : 4)) + length);
    }
    if (kind->quirks & CHECKSUMS)
        handmade_number(file, 2,
                        lp_pw0_checksum((lp_bytes){file->data + start, file->size - start}));
}

static size_t add_table(lp_buffer *file, size_t slot, const char *name, size_t size,
                        size_t length) {
    size_t at = handmade_junk(file, size, (uint32_t)slot);
    memset(file->data + at, 0, 12);
    memcpy(file->data + at, name, strlen(name) + 1);
    handmade_word(file, at + 12, length);
    handmade_word(file, slot, at);
    return at;
}

static void add_preview(lp_buffer *file, size_t slot, const char *name, uint32_t quirks) {
    size_t at = add_table(file, slot, name, 28 + 2 * 12, quirks & SHORT_PREVIEW_LENGTH ? 36 : 52);
    handmade_word(file, at + 16, 4);
    handmade_word(file, at + 24, 3);
}

static void add_header(lp_buffer *file, const handmade_kind *kind, const handmade_print *print) {
    size_t length = kind->version < 516    ? 80
                    : kind->version == 516 ? 84
                                           : 92 + 4 * (kind->version - 517);
    size_t at = add_table(file, 20, "HEADER", 16 + length, length);
    const float reals[] = {50, 0.05F, print->exposure, 0.5F, 30, 2, kind->version < 516 ? 5 : 7, 1,
                           3,  0 /* no resin, which an edit would restate */};
    for (size_t i = 0; i < LP_COUNT(reals); i++)
        handmade_real(file, at + 16 + 4 * i, reals[i]);
    handmade_word(file, at + 56, kind->planes ? kind->planes : kind->quirks & ONE_LEVEL ? 1 : 16);
    handmade_word(file, at + 60, print->pixels.width);
    handmade_word(file, at + 64, print->pixels.height);
    handmade_word(file, at + 80, print->per_layer_flag);
    handmade_word(file, at + 84, 0);
    handmade_word(file, at + 88, 0);
    if (kind->version >= 516)
        handmade_word(file, at + 96, 1);
    if (kind->version >= 518) /* automatic exposure, which an edit of exposures turns off */
        handmade_word(file, at + 108, print->exposure == 2.5F && !print->per_layer_flag);
}

/* The X and Y of two corners of what is lit, in mm from the middle of the screen. */
static void fill_box(lp_buffer *file, size_t at, const test_stack *pixels) {
    const uint32_t size[] = {pixels->width, pixels->height};
    uint32_t low[] = {size[0], size[1]}, high[] = {0, 0};
    for (uint32_t i = 0; i < size[0] * size[1] * pixels->layers; i++)
        for (size_t axis = 0; pixels->pixels[i] && axis < 2; axis++) {
            uint32_t place = axis ? i / size[0] % size[1] : i % size[0];
            low[axis] = LP_MIN(low[axis], place);
            high[axis] = LP_MAX(high[axis], place + 1);
        }
    for (size_t axis = 0; axis < 2; axis++) {
        handmade_real(file, at + 4 * axis, (float)((low[axis] - size[axis] / 2.0) * 0.05));
        handmade_real(file, at + 12 + 4 * axis, (float)((high[axis] - size[axis] / 2.0) * 0.05));
    }
}

/* They lie behind the list of layers, and so move when it shrinks. */
static void add_later_tables(lp_buffer *file, const handmade_kind *kind,
                             const handmade_print *print) {
    size_t at = add_table(file, 40, "EXTRA", 72, 24), size = kind->version < 518 ? 156 : 224;
    for (size_t group = at + 20; group < at + 72; group += 28) {
        handmade_real(file, group, 5);
        handmade_real(file, group + 12, 2);
    }
    at = add_table(file, 44, "MACHINE", size, size);
    handmade_real(file, at + 136, 0.0497F * (float)print->pixels.width); /* as advertised */
    handmade_real(file, at + 140, 0.0495F * (float)print->pixels.height);
    if (kind->version < 517)
        return;
    if (kind->version >= 518) {
        handmade_real(file, at + 156, 50);
        handmade_real(file, at + 160, 50);
        add_preview(file, 60, "PREVIEW2", 0);
    }
    handmade_word(file, 24, handmade_junk(file, 164, 1));
    at = add_table(file, 52, "MODEL", 48, 0);
    handmade_real(file, at + 36, print->layers[print->pixels.layers - 1].z);
    fill_box(file, at + 16, &print->pixels);
}

static size_t add_list(lp_buffer *file, size_t slot, const handmade_print *print) {
    size_t count = print->pixels.layers, row = slot == 36 ? 32 : 44;
    size_t at = slot == 36 ? add_table(file, slot, "LAYERDEF", 20, 4 + row * count)
                           : add_table(file, slot, "SUBIMGS", 24, 24 + row * count);
    handmade_word(file, at + 16, count);
    for (size_t i = 0; i < count; i++)
        handmade_junk(file, row, print->layers[i].tag);
    return file->size - row * count;
}

static lp_buffer build(const handmade_kind *kind, const handmade_print *print) {
    lp_buffer file = {0};
    handmade_bytes(&file, "ANYCUBIC\0\0\0", 12);
    handmade_junk(&file, HEADER_AT - 12, 0);
    handmade_word(&file, 12, kind->version);
    add_header(&file, kind, print);
    add_preview(&file, 28, "PREVIEW", kind->quirks);
    if (kind->version >= 515) {
        handmade_word(&file, 32, handmade_junk(&file, 28, 0));
        handmade_word(&file, file.size - 24, 16);
    }
    size_t rows = add_list(&file, 36, print);
    handmade_gap(&file);
    if (kind->version >= 516)
        add_later_tables(&file, kind, print);
    size_t subimages = kind->version >= 518 ? add_list(&file, 56, print) : 0;
    handmade_word(&file, kind->version < 516 ? 44 : 48, file.size);
    if (kind->quirks & STRAY_ADDRESS)
        handmade_word(&file, 24, file.size);
    for (uint32_t i = 0; i < print->pixels.layers; i++) {
        const handmade_layer *layer = &print->layers[i];
        size_t at = file.size, row = rows + 32 * i;
        add_image(&file, kind, print, i);
        handmade_word(&file, row, at);
        handmade_word(&file, row + 4, file.size - at);
        handmade_real(&file, row + 8, layer->lift + (kind->version < 516 ? 0.0F : 2));
        handmade_real(&file, row + 16, layer->exposure);
        handmade_real(&file, row + 20, kind->quirks & NO_THICKNESS ? 0 : layer->thickness);
        handmade_word(&file, row + 24, handmade_lit(print, i));
        if (subimages) {
            memcpy(file.data + subimages + 44 * i, file.data + row, 8);
            handmade_word(&file, subimages + 44 * i + 8, handmade_lit(print, i));
        }
    }
    return file;
}

static handmade_kind kind_of(const char *extension, uint32_t version, uint32_t planes,
                             uint32_t quirks) {
    return (handmade_kind){test_format("pw%u", version),
                           extension,
                           build,
                           sixteen_greys,
                           .version = version,
                           .planes = planes,
                           .quirks = quirks,
                           .has_exposures = true,
                           .has_lifts = true,
                           .has_flag = true};
}

static char *sample(handmade_kind kind) {
    handmade_print print = handmade_random(&kind, 5);
    return handmade_save(&kind, &print, kind.format);
}

Test(anycubic, every_version_is_patched_exactly) {
    const handmade_kind kinds[] = {
        kind_of("pws", 1, 1, 0),         kind_of("pws", 1, 4, NO_THICKNESS),
        kind_of("pws", 1, 16, 0),        kind_of("pws", 1, 0, 0),
        kind_of("pw0", 1, 0, CHECKSUMS), kind_of("pwmo", 515, 0, 0),
        kind_of("pwmx", 516, 0, 0),      kind_of("pwmb", 516, 0, CHECKSUMS | STRAY_ADDRESS),
        kind_of("pm3r", 517, 0, 0),      kind_of("pm5s", 518, 0, 0)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        handmade_check_reading(&kinds[i]);
        handmade_check_edits(&kinds[i], true);
        handmade_check_lending(&kinds[i]);
    }
}

Test(anycubic, preview_lengths_may_differ_by_16_bytes) {
    for (uint32_t quirks = 0; quirks <= SHORT_PREVIEW_LENGTH; quirks += SHORT_PREVIEW_LENGTH) {
        handmade_kind kind = kind_of("pwx", 1, 0, quirks);
        handmade_check_reading(&kind);
        handmade_check_edits(&kind, true);
    }
}

Test(anycubic, junk_in_the_slot_of_an_optional_table_is_passed_over) {
    const char *path = handmade_patched(sample(kind_of("pm3r", 517, 0, 0)), 52, 4, LP_LITTLE, 7);
    const char *copy = test_path("copy.pm3r");
    cr_assert_eq(handmade_convert(path, copy, "").status, LP_OK);
    every_byte_same(path, copy);
}

Test(anycubic, heights_summed_in_floats_change_no_setting) {
    handmade_kind kind = kind_of("pm5s", 518, 0, 0);
    handmade_check_summed_heights(&kind);
}

Test(anycubic, cuts_and_wrong_bytes_give_errors) {
    lp_context *ctx = test_context(NULL);
    every_damage_is_caught(ctx, sample(kind_of("pws", 1, 4, 0)), 1);
    every_damage_is_caught(ctx, sample(kind_of("pm5s", 518, 0, CHECKSUMS)), 2);
    lp_context_destroy(ctx);
}

Test(anycubic, a_damaged_base_is_refused_or_patched_correctly) {
    handmade_kind kind = kind_of("pm5s", 518, 0, 0);
    handmade_check_damaged_bases(&kind);
}

/* The software's table is the one that has no name to confirm its place. */
Test(anycubic, a_stray_pointer_never_leads_to_a_bad_file) {
    handmade_kind kind = kind_of("pm5s", 518, 0, 0);
    handmade_check_stray_pointer(&kind, sample(kind), 24);
}

Test(anycubic, unknown_versions_and_lies_are_refused) {
    const char *path = sample(kind_of("pwmx", 516, 0, CHECKSUMS));
    size_t layers = handmade_word_at(path, 36), size = test_read(path).size;
    handmade_assert_refused(handmade_patched(path, 12, 4, LP_LITTLE, 519), LP_ERR_FORMAT,
                            "version 519");
    handmade_assert_refused(handmade_patched(path, 36, 4, LP_LITTLE, 70), LP_ERR_CORRUPT,
                            "no LAYERDEF");
    handmade_assert_refused(handmade_patched(path, layers + 16, 4, LP_LITTLE, UINT32_MAX),
                            LP_ERR_CORRUPT, "cut short");
    handmade_assert_refused(handmade_patched(path, layers + 24, 4, LP_LITTLE, 2), LP_ERR_CORRUPT,
                            "short of the image");
    handmade_assert_refused(handmade_patched(path, size - 2, 2, LP_LITTLE, 0), LP_ERR_CORRUPT,
                            "layer 4: the checksum");
}

Test(anycubic, an_empty_image_is_black_and_half_a_run_fills_the_rest) {
    const char *path = sample(kind_of("pwmx", 516, 0, 0)), *copy = test_path("copy.pwmx");
    size_t rows = handmade_word_at(path, 36) + 20;
    path = handmade_patched(path, rows + 4, 4, LP_LITTLE, 0);
    path = handmade_patched(path, rows + 32 + 4, 4, LP_LITTLE, 3);
    path = handmade_patched(path, handmade_word_at(path, rows + 32), 3, LP_BIG, 0x0002F0);
    test_stack got = test_stack_load(path);
    for (size_t i = 0, pixels = got.width * got.height; i < 2 * pixels; i++)
        if (got.pixels[i] != (i < pixels + 2 ? 0 : 255))
            cr_assert_fail("pixel %zu", i);
    free(got.pixels);
    cr_assert_eq(handmade_convert(path, copy, "").status, LP_OK);
    every_byte_same(path, copy);
}

static char *run_on(const char *input, const char *node) {
    char *output = test_path(test_format("edited%s", strrchr(input, '.')));
    lp_context *ctx = test_context(NULL);
    const char *job = "[node.a]\nfrom = 'input'\n%s\n[output]\nfrom = 'a'\npath = '%s'";
    json_decref(test_run(ctx, test_format(job, node, output), input));
    lp_context_destroy(ctx);
    return output;
}

Test(anycubic, adding_greys_declares_their_levels) {
    const char *path = sample(kind_of("pwmx", 516, 0, ONE_LEVEL));
    cr_assert_eq(handmade_word_at(run_on(path, "op = 'threshold'\nat = 128"), ANTI_ALIAS_AT), 1);
    path = run_on(path, "op = 'blur'\nradius = '2px'");
    cr_assert_eq(handmade_word_at(path, ANTI_ALIAS_AT), 16);
    cr_assert_eq(handmade_word_at(path, handmade_word_at(path, 32) + 8), 0x3F2F1F0F);
}

static char *saved_with(const lp_stack *about, const char *name) {
    test_stack pixels = test_stack_new(about->width, about->height, about->layer_count);
    memset(test_pixel(&pixels, 10, 4, 1), 255, 20);
    char *path = test_stack_save(&pixels, name, about);
    free(pixels.pixels);
    return path;
}

Test(anycubic, a_new_file_keeps_two_stages_oblong_pixels_and_the_models_box) {
    lp_stack about = every_setting(40, 10, 3);
    about.pixel_mm[1] = 0.08;
    lp_settings *all[] = {&about.bottom, &about.normal, &about.layers[0], &about.layers[1],
                          &about.layers[2]};
    for (size_t i = 0; i < LP_COUNT(all); i++) {
        all[i]->of[LP_LIFT2] = 3;
        all[i]->of[LP_LIFT2_SPEED] = 240;
    }
    const char *path = saved_with(&about, "new.pm5");
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    const float *of = reader->stack.layers[2].of;
    cr_assert(of[LP_LIFT] == 6 && of[LP_LIFT2] == 3 && of[LP_LIFT2_SPEED] == 240);
    cr_assert_float_eq(reader->stack.pixel_mm[1], 0.08, 1e-7);
    const float box[] = {-0.5F, -0.08F, 0, 0.5F, 0, 0.15F};
    const uint8_t *model = (const uint8_t *)test_read(path).data + handmade_word_at(path, 52);
    for (size_t i = 0; i < LP_COUNT(box); i++)
        cr_assert_float_eq(lp_load_f32(model + 16 + 4 * i, LP_LITTLE), box[i], 1e-6, "%zu", i);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    lp_stack_release(&about);
}

/* In mm/s, of the normal layers: stage 0 is next to the vat. */
static float down_speed(const char *path, size_t stage) {
    const uint8_t *extra = (const uint8_t *)test_read(path).data + handmade_word_at(path, 40);
    return lp_load_f32(extra + 56 + 12 * stage, LP_LITTLE);
}

Test(anycubic, a_retract_never_takes_the_speed_of_a_stage_of_no_length) {
    const char *edit = "op = 'settings'\nlayers = 'normal'\n%s";
    lp_stack about = every_setting(40, 10, 3);
    lp_settings *all[] = {&about.bottom, &about.normal, &about.layers[0], &about.layers[1],
                          &about.layers[2]};
    for (size_t i = 0; i < LP_COUNT(all); i++) {
        all[i]->of[LP_LIFT2] = 3;
        all[i]->of[LP_LIFT2_SPEED] = 240;
        all[i]->of[LP_RETRACT_SPEED] = 120;
        all[i]->of[LP_RETRACT2] = 0;
        all[i]->of[LP_RETRACT2_SPEED] = 600;
    }
    const char *path = test_path("new.pwc");
    cr_assert_eq(handmade_convert(saved_with(&about, "source.goo"), path, "").status, LP_OK);
    cr_expect(down_speed(path, 0) == 2 && down_speed(path, 1) == 2);
    lp_stack_release(&about);

    /* The file keeps two stages, of which the upper has no length and a speed of its own. */
    cr_assert_eq(rename(run_on(path, test_format(edit, "retract_mm_min = 300")), path), 0);
    cr_assert_eq(rename(run_on(path, test_format(edit, "lift2_mm = 0")), path), 0);
    cr_assert(down_speed(path, 0) == 2 && down_speed(path, 1) == 5);
    cr_expect_eq(down_speed(run_on(path, test_format(edit, "retract_mm_min = 180")), 0), 3);
    cr_expect_eq(down_speed(run_on(path, test_format(edit, "lift2_mm = 2")), 1), 2);
}

static float first_lift_speed(const char *path) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    float speed = reader->stack.layers[0].of[LP_LIFT_SPEED];
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return speed;
}

Test(anycubic, bottom_rows_that_only_repeat_the_normal_lift_speed_yield_to_the_header) {
    lp_stack about = every_setting(40, 10, 3);
    lp_settings *all[] = {&about.bottom, &about.normal, &about.layers[0], &about.layers[1],
                          &about.layers[2]};
    for (size_t i = 0; i < LP_COUNT(all); i++) {
        all[i]->of[LP_LIFT2] = 3;
        all[i]->of[LP_LIFT2_SPEED] = 240;
        all[i]->of[LP_LIFT_SPEED] = i ? 180 : 60;
    }
    about.per_layer_flag = LP_NO;
    const char *path = saved_with(&about, "new.pwmx");
    lp_stack_release(&about);
    size_t speed_at = handmade_word_at(path, 36) + 32;
    cr_assert_eq(lp_load_f32((const uint8_t *)test_read(path).data + speed_at, LP_LITTLE), 3);

    cr_assert_eq(first_lift_speed(path), 60);
    every_byte_same(path, run_on(path, "op = 'threshold'\nat = 128"));
    const char *edits[] = {"layers = 'normal'\nlift_mm_min = 120",
                           "layers = '1'\nexposure_s = 9\nper_layer_flag = true"};
    for (size_t i = 0; i < LP_COUNT(edits); i++)
        cr_expect_eq(first_lift_speed(run_on(path, test_format("op = 'settings'\n%s", edits[i]))),
                     60, "%s", edits[i]);
}

Test(anycubic, an_edit_of_one_layer_may_set_the_per_layer_flag) {
    enum { FLAG_AT = 80, SECOND_EXPOSURE_AT = 20 + 32 + 16 };
    lp_stack about = every_setting(40, 10, 3);
    const char *path = test_path("new.pwc");
    cr_assert_eq(handmade_convert(saved_with(&about, "source.goo"), path, "").status, LP_OK);
    lp_stack_release(&about);
    cr_assert_eq(handmade_word_at(path, handmade_word_at(path, 20) + FLAG_AT), 0);
    path = run_on(path, "op = 'settings'\nlayers = '1'\nexposure_s = 9\nlift_mm = 8\n"
                        "lift_mm_min = 30\nper_layer_flag = true");
    cr_assert_eq(handmade_word_at(path, handmade_word_at(path, 20) + FLAG_AT), 1);
    const uint8_t *rows = (const uint8_t *)test_read(path).data + handmade_word_at(path, 36);
    cr_assert_eq(lp_load_f32(rows + SECOND_EXPOSURE_AT, LP_LITTLE), 9);
}

Test(anycubic, two_layers_at_one_height_are_refused) {
    lp_stack about = every_setting(40, 10, 3);
    about.layers[2].of[LP_Z] = about.layers[1].of[LP_Z];
    lp_error result = handmade_convert(saved_with(&about, "source.goo"), test_path("new.pwc"), "");
    cr_assert_neq(result.status, LP_OK);
    ASSERT_CONTAINS(result.message, "layer 2 does not lie above");
    lp_stack_release(&about);
}

Test(anycubic, a_file_beyond_4_gib_is_refused) {
    handmade_kind kind = kind_of("pwmx", 516, 0, 0);
    handmade_print print = handmade_random(&kind, 3);
    lp_error err = handmade_write_huge(&print, test_path("huge.pwmx"), NULL);
    cr_assert_eq(err.status, LP_ERR_LIMIT);
    ASSERT_CONTAINS(err.message, "4 GiB");
}
