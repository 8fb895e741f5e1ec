#include <libdeflate.h>
#include <stdlib.h>

#include "codecs/chitu/cipher.h"
#include "codecs/common/checksum.h"
#include "tests/codecs/support/handmade.h"

enum {
    SIDES_SWAPPED = 1, /* and written with decimal commas */
    LINES_BACKWARDS = 2,
    MASKED = 4,
    PIXEL_PAIRS = 8,
    SIX_BITS = 16,
    UNLISTED_MODEL = 32,
};

enum { VERSION_AT = 13, V4_HEADER_AT = 26 };

static void add_string(lp_buffer *file, const char *text) {
    handmade_number(file, 4, strlen(text) + 1);
    handmade_bytes(file, text, strlen(text) + 1);
}

static lp_buffer opening(uint32_t version, const char *model) {
    lp_buffer file = {0};
    add_string(&file, "CXSW3DV2");
    handmade_number(&file, 2, version);
    add_string(&file, model);
    return file;
}

static lp_buffer sealed(lp_buffer file, uint32_t version) {
    uint32_t sum = version == 2 ? 0 : ~libdeflate_crc32(UINT32_MAX, file.data, file.size);
    for (size_t i = 0; version == 2 && i < file.size; i++)
        sum ^= file.data[i];
    handmade_number(&file, 4, sum);
    return file;
}

/* ---- Versions 2 and 3 ---- */

static void add_wide(lp_buffer *file, const char *text) {
    handmade_number(file, 4, 2 * strlen(text));
    for (; *text; text++)
        handmade_number(file, 2, (uint8_t)*text);
}

static void add_line_end(lp_buffer *file, size_t junk) {
    handmade_junk(file, junk, 0);
    handmade_bytes(file, "\r\n", 2);
}

static void add_lines(lp_buffer *file, const test_stack *pixels, uint32_t layer, bool backwards) {
    size_t start = handmade_junk(file, 4, 0);
    for (uint64_t i = 0; i < pixels->width; i++) {
        uint64_t x = backwards ? pixels->width - 1 - i : i;
        for (uint64_t top = 0, last; top < pixels->height; top = last + 1) {
            uint8_t grey = *test_pixel(pixels, x, top, layer);
            for (last = top;
                 last + 1 < pixels->height && *test_pixel(pixels, x, last + 1, layer) == grey;)
                last++;
            if (grey)
                handmade_number(file, 6, top << 35 | last << 22 | x << 8 | grey);
        }
    }
    lp_store(file->data + start, 4, LP_BIG, (file->size - start - 4) / 6);
    add_line_end(file, 0);
}

static lp_buffer build_columns(const handmade_kind *kind, const handmade_print *print) {
    const test_stack *pixels = &print->pixels;
    lp_buffer file = opening(kind->version, "CL-79");
    handmade_number(&file, 6,
                    (uint64_t)pixels->layers << 32 | pixels->width << 16 | pixels->height);
    handmade_gap(&file);
    add_line_end(&file, 64 - strlen(HANDMADE_GAP) + 2 * 116 * 116);
    add_line_end(&file, 2 * 290 * 290);
    add_line_end(&file, 2 * 290 * 290);
    add_wide(&file, kind->quirks & SIDES_SWAPPED ? "1,05" : "15.000000");
    add_wide(&file, kind->quirks & SIDES_SWAPPED ? "15" : "1.050000");
    add_wide(&file, "0.050000");
    const uint32_t settings[] = {
        (uint32_t)(10 * print->exposure), 0, 30, 2, 5, 1, 5, 1, 2, 255, 255};
    for (size_t i = 0; i < LP_COUNT(settings); i++)
        handmade_number(&file, 2, settings[i]);
    for (uint32_t i = 0; i < pixels->layers; i++)
        handmade_number(&file, 4, print->layers[i].area);
    add_line_end(&file, 0);
    if (kind->version == 3) {
        add_string(&file, "a slicer");
        add_string(&file, HANDMADE_GAP);
        add_line_end(&file, 20);
    }
    for (uint32_t i = 0; i < pixels->layers; i++) {
        handmade_number(&file, 4, print->layers[i].area);
        add_lines(&file, pixels, i, kind->quirks & LINES_BACKWARDS);
    }
    add_string(&file, kind->version == 3 ? "CXSW3D" : "CXSW3DV2");
    return sealed(file, kind->version);
}

static uint8_t any_grey(uint8_t grey, uint32_t planes) {
    (void)planes;
    return grey;
}

static handmade_kind columns(uint32_t version, uint32_t quirks) {
    return (handmade_kind){test_format("cxdlp%u", version),
                           "cxdlp",
                           build_columns,
                           any_grey,
                           .version = version,
                           .quirks = quirks};
}

/* ---- Version 4 ---- */

static void add_row_runs(lp_buffer *file, const test_stack *pixels, uint32_t layer, bool in_pairs) {
    uint32_t units = pixels->width >> in_pairs;
    uint8_t *values = test_alloc(units);
    for (uint32_t y = 0; y < pixels->height; y++) {
        const uint8_t *row = test_pixel(pixels, 0, y, layer);
        for (uint32_t i = 0; i < units; i++)
            values[i] =
                (uint8_t)(in_pairs ? row[2 * i] >> 5 | row[2 * i + 1] >> 5 << 3 : row[i] >> 2);
        for (uint32_t at = 0, length; at < units; at += length) {
            length = handmade_run(values, at, units, 0, 0);
            handmade_number(file, 1, 0x80 + values[at]);
            if (length > 128)
                handmade_number(file, 1, (length - 1) / 128);
            if (length > 1)
                handmade_number(file, 1, (length - 1) % 128);
        }
    }
}

static void add_v4_layer(lp_buffer *file, const handmade_kind *kind, const handmade_print *print,
                         uint32_t index, size_t row) {
    const handmade_layer *layer = &print->layers[index];
    size_t at = handmade_junk(file, 44, 0);
    handmade_layer_motion(file, at, layer, true);
    if (kind->quirks & (PIXEL_PAIRS | SIX_BITS))
        add_row_runs(file, &print->pixels, index, kind->quirks & PIXEL_PAIRS);
    else
        handmade_seven_bit(file, print, index);
    lp_chitu_mask(LP_CIPHER_CTB, kind->quirks & MASKED, index, file->data + at + 44,
                  file->size - at - 44);
    handmade_real(file, row, layer->z);
    handmade_real(file, row + 4, layer->exposure);
    handmade_word(file, row + 12, at);
    handmade_word(file, row + 16, file->size - at);
    handmade_word(file, row + 20, 0);
    handmade_word(file, row + 28, layer->area);
}

static lp_buffer build_v4(const handmade_kind *kind, const handmade_print *print) {
    const test_stack *pixels = &print->pixels;
    const char *model = kind->quirks & UNLISTED_MODEL ? "CL-999" : "CL-103";
    lp_buffer file = opening(4, kind->quirks & PIXEL_PAIRS ? "R009"
                                : kind->quirks & SIX_BITS  ? "R012"
                                                           : model);
    size_t head = handmade_junk(&file, 80, 0), row_size = kind->quirks & PIXEL_PAIRS ? 120 : 40;
    handmade_gap(&file);
    size_t parameters = handmade_junk(&file, 68, 1), slicer = handmade_junk(&file, 76, 2);
    const size_t words[][2] = {{0, pixels->width | pixels->height << 16},
                               {24, 2},
                               {28, 0},
                               {32, file.size},
                               {36, pixels->layers},
                               {40, 0},
                               {44, 0},
                               {52, parameters},
                               {68, kind->quirks & MASKED},
                               {72, slicer}};
    for (size_t i = 0; i < LP_COUNT(words); i++)
        handmade_word(&file, head + words[i][0], words[i][1]);
    handmade_real(&file, head + 4, 0.05F * (float)pixels->width);
    handmade_real(&file, head + 8, 0.05F * (float)pixels->height);
    handmade_real(&file, head + 16, print->layers[pixels->layers - 1].z);
    handmade_real(&file, head + 20, 0.05F);
    handmade_real(&file, parameters + 20, 0); /* no resin, which an edit would restate */
    handmade_real(&file, parameters + 44, print->exposure);
    handmade_real(&file, slicer + 52, print->exposure);
    handmade_word(&file, slicer + 28, print->per_layer_flag);
    handmade_word(&file, slicer + 64, 0);
    size_t table = file.size;
    for (uint32_t i = 0; i < pixels->layers; i++)
        handmade_junk(&file, row_size, print->layers[i].tag);
    for (uint32_t i = 0; i < pixels->layers; i++)
        add_v4_layer(&file, kind, print, i, table + row_size * i);
    return sealed(file, 4);
}

static uint8_t x1_grey(uint8_t grey, uint32_t bits) {
    uint32_t top = grey >> (8 - bits) << (8 - bits);
    return (uint8_t)(top | top >> bits | top >> 2 * bits);
}

static handmade_kind v4(uint32_t quirks) {
    uint32_t bits = quirks & PIXEL_PAIRS ? 3 : quirks & SIX_BITS ? 6 : 0;
    return (handmade_kind){"cxdlp4",          "cxdlpv4",
                           build_v4,          bits ? x1_grey : handmade_seven_bit_grey,
                           .version = 4,      .planes = bits,
                           .quirks = quirks,  .has_exposures = true,
                           .has_lifts = true, .has_flag = true};
}

static char *sample(handmade_kind kind) {
    handmade_print print = handmade_random(&kind, 5);
    return handmade_save(&kind, &print, kind.format);
}

/* Changes a number, and gives the file the right checksum again. */
static char *resealed(const char *path, uint32_t version, size_t at, unsigned bytes,
                      uint64_t value) {
    lp_bytes old =
        test_read(handmade_patched(path, at, bytes, version == 4 ? LP_LITTLE : LP_BIG, value));
    lp_buffer file = {0};
    handmade_bytes(&file, old.data, old.size - 4);
    file = sealed(file, version);
    char *result = test_write(test_format("resealed%s", strrchr(path, '.')), file.data, file.size);
    lp_buffer_release(&file);
    return result;
}

Test(creality, every_version_is_patched_exactly) {
    const handmade_kind kinds[] = {columns(2, 0), columns(3, 0), columns(3, SIDES_SWAPPED),
                                   v4(0),         v4(MASKED),    v4(UNLISTED_MODEL)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        handmade_check_reading(&kinds[i]);
        handmade_check_edits(&kinds[i], true);
        handmade_check_lending(&kinds[i]);
    }
}

Test(creality, lines_may_come_in_any_order) {
    handmade_kind kind = columns(3, LINES_BACKWARDS);
    handmade_check_reading(&kind);
    handmade_check_edits(&kind, false);
}

Test(creality, the_x1_family_is_read_and_never_written) {
    const handmade_kind kinds[] = {v4(PIXEL_PAIRS), v4(SIX_BITS)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        handmade_print print = handmade_random(&kinds[i], 5);
        const char *path = handmade_save(&kinds[i], &print, "x1"), *out = test_path("out.cxdlpv4");
        test_stack got = test_stack_load(path);
        test_assert_same(&got, &print.pixels, path);
        free(got.pixels);
        ASSERT_CONTAINS(handmade_convert(path, out, "").message, "read-only");
        cr_assert_eq(handmade_convert(path, test_path("out.lpz"), "").status, LP_OK);
        handmade_assert_refused(resealed(path, 4, V4_HEADER_AT - 2, 2, 298), LP_ERR_CORRUPT,
                                "row 0");
    }
    const char *options = "--printer HALOT-X1 --resample --mirror none";
    ASSERT_CONTAINS(handmade_convert(sample(v4(0)), test_path("out.cxdlpv4"), options).message,
                    "read-only");
}

Test(creality, an_unlisted_model_is_written_only_if_its_runs_add_up) {
    const char *path = resealed(sample(v4(UNLISTED_MODEL)), 4, V4_HEADER_AT + 2, 2, 22);
    ASSERT_CONTAINS(handmade_convert(path, test_path("out.cxdlpv4"), "").message, "model 'CL-999'");
}

Test(creality, cuts_and_wrong_bytes_give_errors) {
    lp_context *ctx = test_context(NULL);
    every_damage_is_caught(ctx, sample(columns(2, 0)), 1);
    every_damage_is_caught(ctx, sample(v4(MASKED)), 2);
    lp_context_destroy(ctx);
}

static char *v4_with_word(const char *path, size_t at, uint32_t word) {
    return resealed(path, 4, at, 4, word);
}

Test(creality, a_stray_pointer_never_leads_to_a_bad_file) {
    enum { PARAMETERS_AT = 52, SLICER_AT = 72 };
    handmade_kind kind = v4(0);
    kind.with_word = v4_with_word;
    lp_buffer before_head = opening(4, "CL-103");
    handmade_check_stray_pointer(&kind, sample(kind), before_head.size + PARAMETERS_AT);
    handmade_check_stray_pointer(&kind, sample(kind), before_head.size + SLICER_AT);
    lp_buffer_release(&before_head);
}

Test(creality, unknown_versions_and_lies_are_refused) {
    const char *path = sample(columns(3, 0));
    size_t last_line = test_read(path).size - 4 - 11 - 2 - 6;
    handmade_assert_refused(handmade_patched(path, VERSION_AT, 2, LP_BIG, 1), LP_ERR_FORMAT,
                            "version 1");
    handmade_assert_refused(handmade_patched(path, VERSION_AT, 2, LP_BIG, 5), LP_ERR_FORMAT,
                            "version 5");
    handmade_assert_refused(handmade_patched(path, 200, 1, LP_BIG, 0), LP_ERR_CORRUPT, "checksum");
    handmade_assert_refused(resealed(path, 3, last_line, 6, 300 << 8 | 255), LP_ERR_CORRUPT,
                            "layer 4: a line leaves the panel");
    path = sample(v4(0));
    size_t table = lp_load((const uint8_t *)test_read(path).data + V4_HEADER_AT + 32, 4, LP_LITTLE);
    handmade_assert_refused(resealed(path, 4, table + 20, 4, 1), LP_ERR_FORMAT,
                            "layer 0: data type 1");
    handmade_assert_refused(resealed(path, 4, table + 16, 4, 43), LP_ERR_CORRUPT, "43 bytes");
}

Test(creality, a_layer_height_of_0_is_not_written) {
    const char *path = resealed(sample(v4(0)), 4, V4_HEADER_AT + 20, 4, 0);
    ASSERT_CONTAINS(handmade_convert(path, test_path("out.cxdlpv4"), "").message,
                    "layer height is 0");
}

Test(creality, a_new_file_names_its_model_and_no_setting_rounds_to_0) {
    lp_stack about = every_setting(8, 8, 3);
    about.normal.of[LP_LIFT_SPEED] = 20;
    about.normal.of[LP_LIFT] = 4.2F;
    test_stack pixels = test_stack_new(8, 8, 3);
    const char *source = test_stack_save(&pixels, "source.goo", &about),
               *path = test_path("new.cxdlp");
    ASSERT_CONTAINS(handmade_convert(source, path, "").message, "names no printer model");
    cr_assert_eq(handmade_convert(source, path, "--printer HALOT-SKY --resample").status, LP_OK);
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    const float *of = reader->stack.normal.of;
    cr_assert_str_eq(reader->stack.machine, "CL-89");
    cr_assert(of[LP_LIFT] == 5 && of[LP_LIFT_SPEED] == 60 && of[LP_WAIT_BEFORE_CURE] == 1);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    lp_stack_release(&about);
    free(pixels.pixels);
}

Test(creality, version_4_beyond_4_gib_is_refused) {
    handmade_kind kind = v4(0);
    handmade_print print = handmade_random(&kind, 3);
    lp_error err = handmade_write_huge(&print, test_path("huge.cxdlpv4"), NULL);
    cr_assert_eq(err.status, LP_ERR_LIMIT);
    ASSERT_CONTAINS(err.message, "4 GiB");
}

Test(creality, threads_share_the_checksum_of_a_large_file) {
    enum { SIZE = (13 << 20) + 5 };
    uint8_t *bytes = test_alloc(SIZE), all = 0;
    for (uint32_t i = 0; i < SIZE; i++)
        all ^= bytes[i] = (uint8_t)(i * 2654435761U >> 24);
    lp_context *ctx = test_context(&(lp_context_params){LP_INIT(lp_context_params), .threads = 3});
    lp_file file;
    uint32_t crc = 77, sum;
    ASSERT_OK(lp_file_open(&file, test_write("large", bytes, SIZE), &err));
    ASSERT_OK(lp_file_crc32(ctx, &file, SIZE, &crc, &err));
    ASSERT_OK(lp_file_xor(ctx, &file, SIZE, &sum, &err));
    cr_assert_eq(crc, libdeflate_crc32(77, bytes, SIZE));
    cr_assert_eq(sum, all);
    lp_file_close(&file);
    lp_context_destroy(ctx);
}
