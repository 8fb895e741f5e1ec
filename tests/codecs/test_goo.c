/* goo and prz, on files put together here from the format's description. */
#include <openssl/evp.h>
#include <stdlib.h>
#include <unistd.h>

#include "codecs/common/fields.h"
#include "tests/codecs/support/every_format.h"

enum { HEADER = 195477, RECORD = 66, FLAG_AT = 195445, RETRACT_AT = 195401 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    lp_order order;
} draft;

#define BYTES(text) ((lp_bytes){text, sizeof(text) - 1})

static void add(draft *file, lp_bytes bytes) {
    memcpy(file->bytes + file->size, bytes.data, bytes.size);
    file->size += bytes.size;
}

static void add_word(draft *file, size_t value) {
    lp_store(file->bytes + file->size, 4, file->order, value);
    file->size += 4;
}

/* The previews are noise, and so are texts and figures that no edit concerns. It states
 * a weight but no volume, so neither follows an edit of pixels. */
static draft start_file(const char *version, uint32_t width, uint32_t height, uint32_t layers) {
    draft file = {test_alloc(HEADER + 1000 + 200 * layers), HEADER, version[1] == '3'};
    test_dice dice = {7};
    for (size_t i = 156; i < 195308; i++)
        file.bytes[i] = (uint8_t)test_roll(&dice, 0, 255);
    memcpy(file.bytes, version, 4);
    memcpy(file.bytes + 4, "\x07\0\0\0DLP", 8);
    lp_store(file.bytes + 27106, 2, LP_BIG, 0x0D0A);
    lp_store(file.bytes + 195308, 2, LP_BIG, 0x0D0A);
    lp_store(file.bytes + 195310, 4, file.order, layers);
    lp_store(file.bytes + 195314, 2, file.order, width);
    lp_store(file.bytes + 195316, 2, file.order, height);
    const float figures[][2] = {{195320, 0.05F * (float)width},
                                {195324, 0.05F * (float)height},
                                {195332, 0.05F},
                                {195336, 2},
                                {195385, 2},
                                {195389, 60},
                                {195405, 60},
                                {RETRACT_AT, 1.95F},
                                {195454, 77}};
    for (size_t i = 0; i < LP_COUNT(figures); i++)
        lp_store_f32(file.bytes + (size_t)figures[i][0], file.order, figures[i][1]);
    lp_store(file.bytes + 195443, 2, file.order, 255);
    lp_store(file.bytes + 195470, 4, file.order, HEADER);
    return file;
}

static void add_record(draft *file, float z) {
    const float figures[] = {200, z, 2, 0, 0, 0, 0, 2, 60, 0, 0, 1.95F};
    for (size_t i = 0; i < LP_COUNT(figures); i++)
        lp_store_f32(file->bytes + file->size + 2 + 4 * i, file->order, figures[i]);
    file->size += RECORD - 2;
    add(file, BYTES("\r\n"));
}

static void add_image(draft *file, lp_bytes codes) {
    uint8_t checksum = 255;
    for (size_t i = 0; i < codes.size; i++)
        checksum -= ((const uint8_t *)codes.data)[i];
    add(file, BYTES("\x55"));
    add(file, codes);
    add(file, (lp_bytes){&checksum, 1});
    add(file, BYTES("\r\n"));
}

/* Z is summed in floats, as some slicers do. */
static draft make_v3(uint32_t width, uint32_t height, uint32_t layers, lp_bytes codes) {
    draft file = start_file("V3.0", width, height, layers);
    float z = 0;
    for (uint32_t i = 0; i < layers; i++) {
        add_record(&file, z += 0.05F);
        add_word(&file, codes.size + 2);
        add_image(&file, codes);
    }
    add(&file, BYTES("\0\0\0\x07\0\0\0DLP\0"));
    return file;
}

/* Two layers of two strips of 35 x 1, with a resin block and an extension block. */
static draft make_v5(lp_bytes codes) {
    draft file = start_file("V5.2", 70, 1, 2);
    size_t tables = HEADER + 19, records = tables + 17 + 33 + 13 + 13,
           images = records + 2 * RECORD;
    size_t image = codes.size + 4, blocks = images + 4 * image;
    add(&file, BYTES("\x02"));
    add_word(&file, tables);
    add_word(&file, tables + 17);
    add_word(&file, tables + 50);
    add(&file, BYTES("\x00\x03"));
    add_word(&file, tables + 63);
    const size_t rows[][4] = {{0xA1, 2, records, RECORD},
                              {0xA2, 4, images, image},
                              {0xA3, 1, blocks, 6},
                              {0xA4, 1, blocks + 6, 5}};
    for (size_t table = 0; table < 4; table++) {
        file.bytes[file.size++] = (uint8_t)rows[table][0];
        if (table >= 2)
            add_word(&file, 1);
        for (size_t i = 0; i < rows[table][1]; i++) {
            add_word(&file, rows[table][2] + i * rows[table][3]);
            add_word(&file, rows[table][3]);
        }
    }
    add_record(&file, 0.05F);
    add_record(&file, 0.1F);
    for (int i = 0; i < 4; i++)
        add_image(&file, codes);
    add(&file, BYTES("fresinTcure"));
    uint8_t md5[EVP_MAX_MD_SIZE];
    cr_assert(EVP_Digest(file.bytes, file.size, md5, NULL, EVP_md5(), NULL));
    for (int i = 0; i < 16; i++)
        add(&file, (lp_bytes){test_format("%02x", md5[i]), 2});
    return file;
}

/* 3 black, 2 of 63, 1 of 64, 2 of 66, 1 of 65, 3 of 50, 20 white. */
static const lp_bytes ramp = {"\x03\x42\x3F\x81\x92\x02\xA1\xBF\x03\xD4\x01", 11};
/* 8 black, 20 white, 1 black, 2 at level 3, 3 at level 5, 1 white. */
static const lp_bytes strip = {"\x38\x40\xA7\x52\x01\x99\x13\x02\x05\xA2", 10};

static const char *save(const char *name, draft file) {
    return test_write(name, file.bytes, file.size);
}

static test_result run(int status, const char *command) {
    test_result result = test_shell("cd '%s' && layerpipe %s", test_path(""), command);
    cr_assert_eq(result.status, status, "%s: status %d: %s", command, result.status, result.err);
    return result;
}

/* Runs a job of one node, whose keys are given. */
static void edit(const char *node, const char *input, const char *output) {
    test_write_text("job.toml",
                    test_format("node.n = {from = 'input', %s}\noutput.from = 'n'", node));
    run(0, test_format("run job.toml %s -o %s", input, output));
}

/* `runs` is pairs of a length and a grey. */
static void assert_pixels(const char *path, const char *runs, size_t count) {
    test_stack stack = test_stack_load(path);
    const uint8_t *pixel = stack.pixels;
    for (size_t i = 0; i < count; i++)
        for (int n = 0; n < runs[2 * i]; n++)
            cr_assert_eq(*pixel++, (uint8_t)runs[2 * i + 1], "run %zu", i);
    free(stack.pixels);
}

Test(goo, steps_and_runs_across_rows_are_read) {
    assert_pixels(save("a.goo", make_v3(8, 4, 1, ramp)),
                  "\x03\x00\x02\x3F\x01\x40\x02\x42\x01\x41\x03\x32\x14\xFF", 7);
}

Test(goo, bad_codes_are_named) {
    const struct {
        lp_bytes codes;
        const char *words;
    } rows[] = {{BYTES("\xC1\x81"), "a.goo: layer 0: a step leaves"},
                {BYTES("\x01\x60\x07\x01"), "a.goo: layer 0: its last code is cut short"},
                {BYTES("\xD1\x02"), "a.goo: layer 0: its runs cover more"}};
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        save("a.goo", make_v3(8, 4, 1, rows[i].codes));
        ASSERT_CONTAINS(run(3, "info --layers a.goo").err, rows[i].words);
    }
    save("a.goo", make_v5(BYTES("\xC0")));
    ASSERT_CONTAINS(run(3, "info --layers a.goo").err, "a code that is not defined");
    save("a.goo", make_v5(BYTES("\xA7\xA1")));
    ASSERT_CONTAINS(run(3, "info --layers a.goo").err, "leaves the range of greys");
}

Test(goo, short_layers_end_in_black_with_one_warning) {
    assert_pixels(save("a.goo", make_v3(8, 4, 5, BYTES("\xC9"))), "\x09\xFF\x17\x00", 2);
    const char *warnings = run(0, "info --layers a.goo").err;
    ASSERT_CONTAINS(warnings, "stop short");
    cr_assert_eq(strchr(warnings, '\n')[1], '\0');
}

Test(goo, an_unknown_version_is_refused_by_name) {
    save("a.goo", start_file("V4.7", 8, 4, 1));
    ASSERT_CONTAINS(run(3, "info a.goo").err, "a.goo: goo version V4.7 is not supported");
}

Test(goo, a_wrong_checksum_names_its_layer_and_can_be_read_past) {
    draft file = make_v3(8, 4, 3, ramp);
    save("good.goo", file);
    file.bytes[HEADER + 2 * (RECORD + 8 + ramp.size) - 3]++;
    save("bad.goo", file);
    ASSERT_CONTAINS(run(3, "convert bad.goo out.goo").err,
                    "bad.goo: layer 1: the checksum is wrong");
    ASSERT_CONTAINS(run(0, "convert bad.goo out.goo --ignore-checksums").err,
                    "layer 1: the checksum is wrong");
    every_byte_same(test_path("out.goo"), test_path("good.goo"));
}

Test(goo, a_layer_that_is_read_again_is_warned_of_once) {
    const lp_bytes black = {(const uint8_t[]){0x10, 0x02}, 2};
    draft file = make_v3(8, 4, 3, black);
    file.bytes[HEADER + 2 * (RECORD + 8 + black.size) - 3]++;
    save("bad.goo", file);
    const char *commands[] = {"check bad.goo", "check bad.goo --html a.html",
                              "repair bad.goo -o out.goo"};
    for (size_t i = 0; i < LP_COUNT(commands); i++) {
        const char *said =
            test_shell("cd '%s'; layerpipe %s --ignore-checksums", test_path(""), commands[i]).err;
        const char *warning = strstr(said, "layer 1: the checksum is wrong");
        cr_assert(warning && !strstr(warning + 1, "layer 1: the checksum is wrong"), "%s: %s",
                  commands[i], said);
    }
}

Test(goo, prz_gets_no_steps_and_goo_keeps_them) {
    save("a.prz", make_v3(8, 4, 2, ramp));
    run(0, "convert a.prz same.goo");
    every_byte_same(test_path("a.prz"), test_path("same.goo"));
    edit("op = 'lut', gamma = 1.001, layers = '1..1'", "a.prz", "edited.prz");
    save("wanted.prz",
         make_v3(8, 4, 2, BYTES("\x03\x42\x3F\x41\x40\x42\x42\x41\x41\x43\x32\xD4\x01")));
    every_byte_same(test_path("edited.prz"), test_path("wanted.prz"));
    edit("op = 'invert'", "a.prz", "inverted.prz");
    save("wanted.prz",
         make_v3(8, 4, 2, BYTES("\xC3\x42\xC0\x41\xBF\x42\xBD\x41\xBE\x43\xCD\x14\x01")));
    every_byte_same(test_path("inverted.prz"), test_path("wanted.prz"));
}

Test(goo, an_edit_keeps_drifting_heights_lifts_and_the_flag) {
    save("a.goo", make_v3(8, 4, 2000, ramp));
    edit("op = 'threshold', at = 64", "a.goo", "edited.goo");
    save("wanted.goo", make_v3(8, 4, 2000, BYTES("\x05\xC4\x03\xD4\x01")));
    every_byte_same(test_path("edited.goo"), test_path("wanted.goo"));
}

Test(goo, retracts_follow_an_edited_lift) {
    save("a.goo", make_v3(8, 4, 2, ramp));
    edit("op = 'settings', lift_mm = 5", "a.goo", "edited.goo");
    const uint8_t *bytes = test_read(test_path("edited.goo")).data;
    cr_assert_float_eq(lp_load_f32(bytes + RETRACT_AT, LP_BIG), 4.95, 1e-5);
    cr_assert_float_eq(lp_load_f32(bytes + HEADER + 46, LP_BIG), 4.95, 1e-5);
    cr_assert_eq(bytes[FLAG_AT], 0);
}

Test(goo, v5_is_read_and_rewritten_with_its_blocks) {
    const char *path = save("a.goo", make_v5(strip));
    assert_pixels(path, "\x08\x00\x14\xFF\x01\x00\x02\x6D\x03\xB6\x01\xFF\x08\x00\x14\xFF", 8);
    run(0, "convert a.goo same.goo");
    every_byte_same(path, test_path("same.goo"));
    edit("op = 'threshold', at = 128", "a.goo", "edited.goo");
    save("wanted.goo", make_v5(BYTES("\x38\x40\xA7\x52\x01\x99\x41\xA7\x42")));
    every_byte_same(test_path("edited.goo"), test_path("wanted.goo"));
    run(0, "convert a.goo old.prz");
    ASSERT_CONTAINS(run(0, "info old.prz").out, "goo30");
}

Test(goo, v5_is_read_where_openssl_asks_for_fips_algorithms) {
    const char *path = save("a.goo", make_v5(strip));
    const char *config = test_write_text("fips.cnf", "openssl_conf = a\n[a]\nalg_section = b\n"
                                                     "[b]\ndefault_properties = fips=yes\n");
    test_result result = test_shell("OPENSSL_CONF='%s' layerpipe info --layers '%s'", config, path);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

Test(goo, v5_is_guarded_by_its_md5) {
    draft file = make_v5(strip);
    file.bytes[195336]++;
    save("bad.goo", file);
    ASSERT_CONTAINS(run(3, "info bad.goo").err, "bad.goo: the checksum is wrong");
    run(0, "info bad.goo --ignore-checksums");
    lp_context *ctx = test_context(NULL);
    every_damage_is_caught(ctx, save("a.goo", make_v5(strip)), 1);
    lp_context_destroy(ctx);
}

Test(goo, nothing_comes_of_a_file_whose_md5_turns_out_wrong) {
    draft file = make_v5(strip);
    save("good.goo", file);
    file.bytes[195336]++;
    const char *bad = save("bad.goo", file);
    const char *commands[] = {"info bad.goo",
                              "check bad.goo",
                              "diff bad.goo good.goo",
                              "diff good.goo bad.goo",
                              "convert bad.goo out.goo",
                              "repair bad.goo -o out.goo",
                              "info bad.goo --layers",
                              "convert bad.goo out.unknown",
                              "repair bad.goo --in-place",
                              "convert good.goo out.goo --like bad.goo"};
    for (size_t i = 0; i < LP_COUNT(commands); i++) {
        test_result result = run(3, test_format("%s --threads 2", commands[i]));
        ASSERT_CONTAINS(result.err, "bad.goo: the checksum is wrong");
        cr_assert_neq(access(test_path("out.goo"), F_OK), 0, "%s", commands[i]);
    }
    ASSERT_CONTAINS(run(0, "convert bad.goo out.goo --threads 2 --ignore-checksums").err,
                    "bad.goo: the checksum is wrong");

    lp_context *ctx;
    ASSERT_OK(lp_context_create(&(lp_context_params){LP_INIT(lp_context_params), .threads = 2},
                                &ctx, &err));
    lp_reader *reader;
    lp_reader_params deferring = {LP_INIT(lp_reader_params), .defer_checksum = true};
    cr_assert_eq(lp_reader_open(ctx, bad, NULL, &reader, NULL), LP_ERR_CORRUPT);
    for (int calls = 0; calls < 3; calls++) {
        ASSERT_OK(lp_reader_open(ctx, bad, &deferring, &reader, &err));
        uint8_t pixel;
        for (int i = 0; i < calls; i++)
            cr_assert_eq(lp_reader_pixels(reader, 0, (uint32_t[]){0, 0, 1, 1}, &pixel, 1, NULL),
                         LP_ERR_CORRUPT);
        lp_reader_close(reader);
    }
    lp_context_destroy(ctx);
}

Test(goo, v5_strips_hold_random_layers) {
    lp_context *ctx = test_context(NULL);
    for (uint32_t seed = 0; seed < test_seeds(10); seed++) {
        test_dice dice = {seed};
        test_stack pixels = test_stack_random(&dice, 70, 1, 20);
        lp_stack stack = every_setting(70, 1, 20);
        lp_target target = {.path = test_path("b.goo"),
                            .stack = &stack,
                            .like = save("a.goo", make_v5(strip)),
                            .mirror = "none"};
        every_write(ctx, &target, &pixels);
        test_stack got = test_stack_load(target.path);
        test_assert_same(&got, &pixels, test_format("seed %u", seed));
        free(got.pixels);
        free(pixels.pixels);
        lp_stack_release(&stack);
    }
    lp_context_destroy(ctx);
}
