/* What all archives share, shown on SL1: the zip, files as people save them, and folders. */
#include <ctype.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codecs/png/chunks.h"
#include "codecs/zip/zip.h"
#include "tests/codecs/support/archives.h"

#define CONFIG                                                                                     \
    "expTime = 2.5\nexpTimeFirst = 10\njobDir = part 7\nlayerHeight = 0.05\nnumFade = 3\n"         \
    "numFast = 3\nnumSlow = 1\nprinterModel = SL1S\nsecret = kept\nusedMaterial = 99\n"
#define PROFILE                                                                                    \
    "display_height = 1.2\ndisplay_mirror_x = 1\ndisplay_mirror_y = 0\n"                           \
    "display_orientation = landscape\ndisplay_pixels_x = 40\ndisplay_pixels_y = 30\n"              \
    "display_width = 2\nexposure_time = 2.5\nlayer_height = 0.05\n"

static test_stack pixels;
static test_zip zip;

static void set_up(void) {
    archive_set_up();
    pixels = test_stack_random(&(test_dice){4}, 40, 30, 4);
    zip_put_text(&zip, "config.ini", CONFIG);
    zip_put_layers(&zip, &pixels, 1, "part 7%05u.png", 0);
    zip_put_text(&zip, "prusaslicer.ini", PROFILE);
    zip_put_text(&zip, "notes/r\xC3\xA9sine.txt", "mine");
}

static void tear_down(void) {
    free(pixels.pixels);
    archive_tear_down();
}

TestSuite(archives, .init = set_up, .fini = tear_down);

static void assert_is_the_job(const char *path) {
    lp_stack about = archive_about(path);
    const float exposures[] = {10, 6.25F, 2.5F, 2.5F};
    for (uint32_t i = 0; i < 4; i++) {
        ASSERT_NEAR(about.layers[i].of[LP_EXPOSURE], exposures[i]);
        ASSERT_NEAR(about.layers[i].of[LP_Z], 0.05 * (i + 1));
    }
    ASSERT_NEAR(about.pixel_mm[0], 0.05);
    ASSERT_NEAR(about.pixel_mm[1], 0.04);
    cr_assert(about.mirror[0] == LP_YES && about.mirror[1] == LP_NO);
    archive_holds(path, &pixels);
}

/* In name, order and content, but for the two that are named. */
static void assert_same_entries(const test_zip *got, const char *changed, const char *also) {
    cr_assert_eq(got->count, zip.count);
    for (uint32_t i = 0; i < zip.count; i++) {
        cr_assert_str_eq(got->names[i], zip.names[i]);
        bool same = got->contents[i].size == zip.contents[i].size &&
                    memcmp(got->contents[i].data, zip.contents[i].data, zip.contents[i].size) == 0;
        cr_assert_eq(same, strcmp(zip.names[i], changed) != 0 && strcmp(zip.names[i], also) != 0,
                     "%s", zip.names[i]);
    }
}

Test(archives, a_pixel_edit_changes_its_image_and_the_volume_only) {
    char *path = zip_save(&zip, "in.sl1s");
    assert_is_the_job(path);
    *test_pixel(&pixels, 3, 3, 2) ^= 0x80;
    char *edited = archive_rewrite(path, "out.sl1s", NULL, NULL, &pixels);
    assert_is_the_job(edited);
    test_zip got = zip_load(edited);
    assert_same_entries(&got, "part 700002.png", "config.ini");
    cr_assert_eq(strncmp(zip_text(&got, "config.ini"), CONFIG, sizeof CONFIG - 4), 0);
}

Test(archives, config_json_outranks_the_ini_and_both_are_edited) {
    zip_put_text(&zip, "config.json",
                 "{\n    \"expTime\": 4.0,\n    \"tilt\": 0.30000000000000004\n}");
    char *path = zip_save(&zip, "in.sl1s");
    lp_stack about = archive_about(path);
    ASSERT_NEAR(about.normal.of[LP_EXPOSURE], 4);
    about.normal.of[LP_EXPOSURE] = 3;
    test_zip got = zip_load(archive_rewrite(path, "out.sl1s", &about, NULL, &pixels));
    zip_edit(&zip, "config.json", "4.0", "3.0");
    cr_assert_str_eq(zip_text(&got, "config.json"), zip_text(&zip, "config.json"));
    ASSERT_CONTAINS(zip_text(&got, "config.ini"), "expTime = 3\nexpTimeFirst = 10\n");
    ASSERT_CONTAINS(zip_text(&got, "prusaslicer.ini"), "exposure_time = 3\n");
}

Test(archives, dropped_layers_leave_no_image_and_no_count) {
    lp_stack about = archive_about(zip_save(&zip, "in.sl1s"));
    about.layer_count = pixels.layers = 2;
    memmove(test_pixel(&pixels, 0, 0, 1), test_pixel(&pixels, 0, 0, 3), 40 * 30);
    test_zip got = zip_load(
        archive_rewrite(test_path("in.sl1s"), "out.sl1s", &about, (uint32_t[]){0, 3}, &pixels));
    cr_assert_eq(got.count, zip.count - 2);
    lp_bytes moved = zip_bytes(&zip, "part 700003.png");
    cr_assert_arr_eq(zip_bytes(&got, "part 700001.png").data, moved.data, moved.size);
    ASSERT_CONTAINS(zip_text(&got, "config.ini"), "numFast = 1\nnumSlow = 1\n");
}

Test(archives, an_sl1_without_the_slicers_profile_opens) {
    zip_drop(&zip, "prusaslicer.ini");
    char *path = zip_save(&zip, "bare.sl1s");
    lp_stack about = archive_about(path);
    cr_assert(about.width == 40 && about.height == 30 && about.pixel_mm[0] == 0);
    archive_holds(path, &pixels);
}

Test(archives, images_outrank_a_resolution_that_is_the_other_way_round) {
    zip_edit(&zip, "prusaslicer.ini", "x = 40\ndisplay_pixels_y = 30\ndisplay_width = 2",
             "x = 30\ndisplay_pixels_y = 40\ndisplay_width = 1.2");
    zip_edit(&zip, "prusaslicer.ini", "height = 1.2", "height = 2");
    assert_is_the_job(zip_save(&zip, "turned.sl1s"));
    zip_edit(&zip, "prusaslicer.ini", "landscape", "portrait");
    assert_is_the_job(zip_save(&zip, "portrait.sl1s"));
}

Test(archives, a_layer_height_of_0_in_one_ini_is_warned_of_and_islands_are_found) {
    memset(pixels.pixels, 0, 40 * 30 * 4);
    for (uint32_t layer = 0; layer < 4; layer++)
        *test_pixel(&pixels, 10, 10, layer) = 255;
    *test_pixel(&pixels, 20, 20, 2) = 255;
    zip_put_layers(&zip, &pixels, 1, "part 7%05u.png", 0);
    test_zip other = zip;
    zip_edit(&zip, "config.ini", "layerHeight = 0.05", "layerHeight = 0");
    zip_edit(&other, "prusaslicer.ini", "layer_height = 0.05", "layer_height = 0");
    const char *paths[] = {zip_save(&zip, "a.sl1s"), zip_save(&other, "b.sl1s")};
    for (size_t i = 0; i < 2; i++) {
        assert_is_the_job(paths[i]);
        test_result result = test_shell("layerpipe check --json --only island '%s'", paths[i]);
        ASSERT_CONTAINS(result.out, "\"first_layer\": 2");
        ASSERT_CONTAINS(result.err, "gives a layer height of 0");
    }
}

static char *as_windows_saves(const char *text) {
    char *saved = test_alloc(2 * strlen(text) + 4), *next = stpcpy(saved, "\xEF\xBB\xBF");
    for (; *text; text++) {
        if (*text == '\n')
            *next++ = '\r';
        *next++ = (char)(*text == '.' ? ',' : *text);
    }
    return saved;
}

Test(archives, a_file_repacked_and_retyped_reads_the_same_and_keeps_its_ways) {
    zip_put_text(&zip, "config.ini", as_windows_saves(CONFIG));
    zip_edit(&zip, "config.ini", "= part 7", "= \"part 7\"");
    zip_put_text(&zip, "prusaslicer.ini", as_windows_saves(PROFILE));
    for (uint32_t i = 0; i < zip.count; i++) {
        char *name = test_format("My Job\\%s", zip.names[i]);
        for (char *letter = name; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        zip.names[i] = name;
    }
    zip_put_text(&zip, "__MACOSX/config.ini", "litter");
    zip_put_text(&zip, "MY JOB\\._PART 700000.PNG", "litter");
    char *path = zip_save(&zip, "JOB.SL1S");
    assert_is_the_job(path);
    test_zip got = zip_load(archive_rewrite(path, "same.sl1s", NULL, NULL, &pixels));
    assert_same_entries(&got, "", "");
    *test_pixel(&pixels, 0, 0, 1) ^= 1;
    got = zip_load(archive_rewrite(path, "edited.sl1s", NULL, NULL, &pixels));
    assert_same_entries(&got, "MY JOB\\PART 700001.PNG", "MY JOB\\CONFIG.INI");
    assert_is_the_job(test_path("edited.sl1s"));
}

Test(archives, missing_and_misfit_layers_are_named) {
    test_zip gap = zip, headless = zip, topless = zip, misfit = zip;
    zip_drop(&gap, "part 700001.png");
    archive_fails(zip_save(&gap, "gap.sl1"), "layer 1: its image part 700001.png is missing");
    zip_drop(&headless, "part 700000.png");
    archive_fails(zip_save(&headless, "headless.sl1"), "the images before part 700001.png");
    zip_drop(&topless, "part 700003.png");
    cr_assert_eq(archive_about(zip_save(&topless, "topless.sl1")).layer_count, 3);
    ASSERT_CONTAINS(archive_warnings, "the settings count 4 layers");
    zip_put(&misfit, "part 700002.png", png_make(pixels.pixels, 30, 40, (png_style){0}));
    archive_fails(zip_save(&misfit, "misfit.sl1"), "layer 2: part 700002.png: the PNG is 30 x 40");
    zip_put_text(&zip, "config.json", "{\n\"expTime\": 2,5}");
    archive_fails(zip_save(&zip, "comma.sl1"), "config.json: line 2");
    zip_drop(&zip, "config.json");
    zip_edit(&zip, "config.ini", "2.5", "n/a");
    zip_drop(&zip, "prusaslicer.ini");
    archive_about(zip_save(&zip, "word.sl1"));
    ASSERT_CONTAINS(archive_warnings, "expTime is not a number");
    zip_put_text(&zip, "config.ini", "");
    archive_fails(zip_save(&zip, "empty.sl1"), "config.ini is empty");
    zip_put(&zip, "config.ini", (lp_bytes){"\xFF\xFEj\0o\0b\0", 8});
    archive_fails(zip_save(&zip, "wide.sl1"), "UTF-16");
}

/* Saves the zip with one field of its first directory record changed. */
static char *lying(const char *name, size_t at, unsigned bytes, uint64_t value) {
    lp_bytes file = test_read(zip_save(&zip, name));
    uint8_t *record = memmem(file.data, file.size, "PK\1\2", 4);
    lp_store(record + at, bytes, LP_LITTLE, value);
    return test_write(name, file.data, file.size);
}

Test(archives, lies_and_bombs_are_refused_by_their_cause) {
    archive_fails(lying("method.sl1", 10, 2, 9), "config.ini: it is compressed with Deflate64");
    archive_fails(lying("locked.sl1", 8, 2, 1), "password");
    archive_fails(lying("sum.sl1", 16, 4, 1), "checksum");
    archive_fails(lying("packed.sl1", 20, 4, 1 << 30), "larger than the zip");
    archive_fails(lying("size.sl1", 24, 4, 0xF0000000), "cannot unpack to the stated");
    archive_fails(lying("short.sl1", 24, 4, 20), "does not unpack to its stated size");
    test_zip text = zip, image = zip;
    lp_bytes zeros = {test_alloc(5 << 20), 5 << 20};
    zip_put(&text, "config.ini", zeros);
    archive_fails(zip_save(&text, "text.sl1"), "the limit for it");
    zip_put(&image, "part 700001.png", zeros);
    archive_fails(zip_save(&image, "image.sl1"), "the limit for it");
    lp_png_store((uint8_t *)zip_bytes(&zip, "part 700000.png").data + LP_PNG_WIDTH, 1 << 30);
    archive_fails(zip_save(&zip, "wide.sl1"), "the limit is 32768");
}

Test(archives, a_wrong_checksum_in_a_png_can_be_read_past) {
    lp_bytes png = zip_bytes(&zip, "part 700001.png");
    ((uint8_t *)png.data)[png.size - 13] ^= 1;
    char *path = zip_save(&zip, "sum.sl1");
    archive_fails(path, "layer 1: part 700001.png: the checksum is wrong");
    test_result result = test_shell("layerpipe info --layers --ignore-checksums '%s'", path);
    cr_assert_eq(result.status, 0, "%s", result.err);
    ASSERT_CONTAINS(result.err, "layer 1: the checksum is wrong");
}

/* Writes the job after a hole in the file, and then `more` empty entries. */
static void assert_zip64_reads(const char *name, uint64_t hole, uint32_t more) {
    lp_output output;
    lp_zip out = {.output = &output};
    ASSERT_OK(lp_output_open(&output, test_path(name), false, &err));
    for (uint32_t i = 0; i < zip.count + more; i++) {
        lp_buffer packed = {0};
        lp_packing packing;
        char number[16];
        snprintf(number, sizeof number, "%u", i);
        ASSERT_OK(lp_zip_pack(i < zip.count ? zip.contents[i] : (lp_bytes){"", 0}, true, &packing,
                              &packed, &err));
        ASSERT_OK(lp_zip_add(&out, i < zip.count ? zip.names[i] : number, 0, packing,
                             lp_buffer_bytes(&packed), &err));
        lp_buffer_release(&packed);
        output.size += i ? 0 : hole;
    }
    ASSERT_OK(lp_zip_finish(&out, &err));
    ASSERT_OK(lp_output_flush(&output, &err));
    ASSERT_OK(lp_output_commit(&output, &err));
    lp_zip_release(&out);
    lp_output_close(&output);
    assert_is_the_job(test_path(name));
}

/* Bit 11 of the flags in the entry's local header, which lies just before its name. */
static bool is_marked_utf8(lp_bytes file, const char *name) {
    const uint8_t *found = memmem(file.data, file.size, name, strlen(name));
    cr_assert_not_null(found, "no entry is named %s", name);
    return found[7 - 30] & 8;
}

/* GBK, Shift JIS, Windows-1252, and UTF-8, which alone may be marked as such. */
Test(archives, names_keep_their_bytes_in_any_code_page) {
    static const char *const stems[] = {"\xB2\xE2", "\x83\x65\x83\x58", "pi\xE8\x63\x65",
                                        "pi\xC3\xA8\x63\x65"};
    for (size_t i = 0; i < LP_COUNT(stems); i++) {
        test_zip own = {0};
        zip_put_text(&own, "config.ini", CONFIG);
        zip_edit(&own, "config.ini", "part 7", stems[i]);
        zip_put_layers(&own, &pixels, 1, test_format("%s%%05u.png", stems[i]), 0);
        zip_put_text(&own, "prusaslicer.ini", PROFILE);
        zip_put_text(&own, test_format("%s.txt", stems[i]), "mine");
        test_result run = test_shell("layerpipe run samples/elephant-foot.toml '%s' -o '%s'",
                                     zip_save(&own, "a.sl1"), test_path("b.sl1"));
        cr_assert_eq(run.status, 0, "%s", run.err);
        lp_bytes written = test_read(test_path("b.sl1"));
        cr_assert_eq(is_marked_utf8(written, test_format("%s00003.png", stems[i])), i == 3);
        cr_assert_eq(is_marked_utf8(written, test_format("%s.txt", stems[i])), i == 3);
        cr_assert_eq(archive_about(test_path("b.sl1")).layer_count, 4);
    }
}

Test(archives, a_comment_may_follow_the_directory_and_look_like_its_end) {
    static const char comment[] = "PK\5\6 is how the last record of a zip begins";
    lp_bytes file = test_read(zip_save(&zip, "plain.sl1"));
    uint8_t *longer = memcpy(test_alloc(file.size + sizeof comment), file.data, file.size);
    memcpy(longer + file.size, comment, sizeof comment);
    assert_is_the_job(test_write("trailing.sl1", longer, file.size + sizeof comment));
    lp_store(longer + file.size - 2, 2, LP_LITTLE, sizeof comment);
    assert_is_the_job(test_write("comment.sl1", longer, file.size + sizeof comment));
}

Test(archives, no_changed_byte_of_the_directory_gives_other_pixels) {
    lp_bytes file = test_read(zip_save(&zip, "a.sl1"));
    uint8_t *end = (uint8_t *)file.data + file.size, got[40 * 30];
    uint32_t refused = 0;
    for (uint8_t *at = memmem(file.data, file.size, "PK\1\2", 4); at < end; at++) {
        *at ^= 0x81;
        lp_reader *reader;
        if (lp_reader_open_memory(archive_ctx, "a.sl1", file.data, file.size, NULL, &reader,
                                  NULL) != LP_OK)
            refused++;
        else if (lp_reader_pixels(reader, 1, NULL, got, 40, NULL) == LP_OK)
            cr_assert_arr_eq(got, test_pixel(&pixels, 0, 0, 1), sizeof got, "%td from the end",
                             end - at);
        lp_reader_close(reader);
        *at ^= 0x81;
        *archive_warnings = '\0';
    }
    cr_assert_gt(refused, 100);
}

Test(archives, zip64_is_used_only_when_it_must_be) {
    assert_zip64_reads("small.sl1", 0, 0);
    lp_bytes small = test_read(test_path("small.sl1"));
    cr_assert_null(memmem(small.data, small.size, "PK\6\6", 4));
    assert_zip64_reads("far.sl1", UINT64_C(5) << 30, 0);
    assert_zip64_reads("many.sl1", 0, 66000);
}

Test(archives, a_folder_replaces_our_own_output_and_nothing_else) {
    char *folder = archive_rewrite(zip_save(&zip, "in.sl1s"), "layers", NULL, NULL, &pixels);
    assert_is_the_job(folder);
    test_write_text("layers/.DS_Store", "");
    pixels.layers = 2;
    test_stack_save(&pixels, "layers", NULL);
    archive_holds(folder, &pixels);
    cr_assert_str_eq(test_shell("ls -A '%s' | grep -c tmp", test_path("")).out, "0\n");
    char *own = test_write_text("layers/00002.png", "the user's");
    test_result result = test_shell("layerpipe convert '%s' '%s'", test_path("in.sl1s"), folder);
    cr_assert_eq(result.status, 3);
    ASSERT_CONTAINS(result.err, "holds 00002.png, which layerpipe did not write");
    cr_assert_str_eq(test_read(own).data, "the user's");
}

Test(archives, a_folder_of_images_is_read_by_number_and_a_lone_one_is_a_layer) {
    cr_assert_eq(mkdir(test_path("slices"), 0777), 0);
    archive_fails(test_path("slices"), "holds no PNG layers");
    for (uint32_t i = 0; i < 4; i++)
        test_write(test_format("slices/Slice_%u.PNG", 8 + i), zip.contents[1 + i].data,
                   zip.contents[1 + i].size);
    test_write_text("slices/preview1.png", "");
    test_write_text("slices/._Slice_8.PNG", "");
    archive_holds(test_path("slices"), &pixels);
    cr_assert_str_empty(archive_warnings);
    pixels.layers = 1;
    archive_holds(test_path("slices/Slice_8.PNG"), &pixels);
}

Test(archives, images_of_a_job_whose_name_ends_in_a_date_are_found) {
    cr_assert_eq(mkdir(test_path("unzipped"), 0777), 0);
    for (uint32_t i = 0; i < 4; i++)
        test_write(test_format("unzipped/cube_20240131%05u.png", i), zip.contents[1 + i].data,
                   zip.contents[1 + i].size);
    archive_holds(test_path("unzipped"), &pixels);
}

Test(archives, a_palette_is_guarded_by_its_checksum_which_can_be_read_past) {
    lp_bytes png = png_make(pixels.pixels, pixels.width, pixels.height,
                            (png_style){.colour = PNG_COLOR_TYPE_PALETTE});
    ((uint8_t *)memmem(png.data, png.size, "PLTE", 4))[4] ^= 1;
    char *path = test_write("lone.png", png.data, png.size);
    archive_fails(path, "the checksum is wrong");
    test_result result = test_shell("layerpipe info --layers --ignore-checksums '%s'", path);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

Test(archives, prusaslicers_own_files_are_no_smaller_than_ours) {
    const char *names[] = {"prusaslicer21-sl1-calibration.sl1", "prusaslicer27-sl1s-demo.sl1s",
                           "prusaslicer23-sl1-portrait-square.sl1", "slic3rpe-sl1-letters.sl1"};
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        char *theirs = test_shared(test_format("real/%s", names[i])), *ours = test_path(names[i]);
        lp_reader *reader;
        ASSERT_OK(lp_reader_open(archive_ctx, theirs, NULL, &reader, &err));
        lp_writer *writer;
        lp_target target = {.path = ours, .input = reader, .stack = &reader->stack};
        ASSERT_OK(lp_writer_open(archive_ctx, &target, &writer, &err));
        lp_buffer work[LP_SCRATCH_COUNT + 2] = {0};
        for (uint32_t layer = 0; layer < reader->stack.layer_count; layer++) {
            ASSERT_OK(lp_reader_decode(reader, layer, &work[2], &work[0], &err));
            ASSERT_OK(lp_writer_encode(writer, layer, lp_layer_in(work), (lp_origin){0}, &work[2],
                                       &work[1], &err));
            ASSERT_OK(lp_writer_append(writer, layer, lp_buffer_bytes(&work[1]), &err));
        }
        ASSERT_OK(lp_writer_finish(writer, &err));
        cr_assert_leq(writer->output.size, reader->file.size, "%s", names[i]);
        for (size_t j = 0; j < LP_COUNT(work); j++)
            lp_buffer_release(&work[j]);
        lp_writer_close(writer);
        lp_reader_close(reader);
    }
}
