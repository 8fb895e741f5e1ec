/* Runs the fuzz targets on their seeds, which are made here, and on the inputs in found/, each of
 * which once broke a promise. If LP_FUZZ_SEEDS names a folder, the seeds are saved there. */
#include <glob.h>
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "codecs/chitu/chitu.h"
#include "tests/codecs/support/archives.h"
#include "tests/codecs/support/handmade_chitu.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/graph/support/job.h"

enum { WIDTH = 24, HEIGHT = 6, LAYERS = 3 };

TestSuite(fuzz, .init = archive_set_up, .fini = archive_tear_down);

static void replay(const char *name, lp_bytes input) {
    const fuzz_target *target = fuzz_targets;
    while (target->name && strcmp(target->name, name) != 0)
        target++;
    cr_assert_not_null(target->name, "there is no fuzz target named %s", name);
    mkdir(test_path("scratch"), 0777);
    fuzz_run(target, test_path("scratch"), input);
}

static void sow(const char *target, unsigned choice, lp_bytes rest) {
    uint8_t *seed = test_alloc(rest.size + 1);
    seed[0] = (uint8_t)choice;
    memcpy(seed + 1, rest.data, rest.size);
    const char *folder = getenv("LP_FUZZ_SEEDS");
    if (folder) {
        uint32_t name = libdeflate_crc32(0, seed, rest.size + 1);
        ASSERT_OK(lp_write_file(test_format("%s/%s/%08x", folder, target, name), seed,
                                rest.size + 1, &err));
    }
    replay(target, (lp_bytes){seed, rest.size + 1});
}

static test_stack tiny_stack(void) {
    test_stack stack = {WIDTH, HEIGHT, LAYERS, test_alloc(WIDTH * HEIGHT * LAYERS)};
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        for (uint32_t y = 1; y < HEIGHT - layer; y++) {
            memset(test_pixel(&stack, 2 + y, y, layer), 255, 9);
            *test_pixel(&stack, 11 + y, y, layer) = (uint8_t)(40 * y);
        }
    return stack;
}

/* Written anew, or in the container of `base`. */
static char *tiny_file(const char *name, const lp_reader *base) {
    test_stack pixels = tiny_stack();
    lp_stack stack = every_setting(WIDTH, HEIGHT, LAYERS);
    lp_target target = {.path = test_path(name), .input = base, .stack = &stack};
    every_write(archive_ctx, &target, &pixels);
    lp_stack_release(&stack);
    return test_path(name);
}

/* Some variants are made only for a printer, and then at its full size. */
static char *tiny_file_for(const char *printer, const char *name) {
    lp_reader *reader;
    char *full = test_path(test_format("full-%s", name));
    lp_convert_params params = {LP_INIT(lp_convert_params), .printer = printer, .mirror = "none",
                                .resample = true};
    ASSERT_OK(lp_reader_open(archive_ctx, tiny_file("source.lpz", NULL), NULL, &reader, &err));
    ASSERT_OK(lp_convert(archive_ctx, reader, full, &params, NULL, &err));
    lp_reader_close(reader);
    ASSERT_OK(lp_reader_open(archive_ctx, full, NULL, &reader, &err));
    char *path = tiny_file(name, reader);
    lp_reader_close(reader);
    return path;
}

static void sow_uses(const char *target, unsigned framing, lp_bytes input) {
    for (unsigned use = 0; use < FUZZ_USES; use++)
        sow(target, FUZZ_USES * framing + use, input);
    sow(target, FUZZ_USES * (framing + 13 * FUZZ_FRAMINGS) + FUZZ_EDIT, input); /* and settings */
}

static void sow_binary(const char *target, const char *path) {
    lp_bytes bytes = test_read(path);
    lp_buffer file = {.data = (uint8_t *)bytes.data, .size = bytes.size}, input = {0};
    fuzz_cipher_settings(&file, false);
    for (size_t at = 0, zeros; at < file.size; at += LP_MAX(zeros, 1)) {
        for (zeros = 0; at + zeros < file.size && !file.data[at + zeros];)
            zeros++;
        uint8_t count[3];
        lp_store(count, sizeof count, LP_LITTLE, zeros);
        if (zeros > 100) {
            fuzz_append(&input, FUZZ_ZEROS, strlen(FUZZ_ZEROS));
            fuzz_append(&input, count, sizeof count);
        } else {
            fuzz_append(&input, file.data + at, LP_MAX(zeros, 1));
        }
    }
    sow_uses(target, 0, lp_buffer_bytes(&input));
    lp_buffer_release(&input);
}

static void sow_binaries(const char *target, const char *const *extensions) {
    for (; *extensions; extensions++)
        sow_binary(target, tiny_file(test_format("tiny.%s", *extensions), NULL));
}

Test(fuzz, goo_seeds) {
    sow_binaries("goo", (const char *[]){"goo", "lpz", NULL});
    sow_binary("goo", tiny_file_for("Jupiter 2", "v5.goo"));
}

Test(fuzz, chitu_seeds) {
    sow_binaries("chitu", (const char *[]){"ctb", "jxs", "cbddlp", "phz", "fdg", NULL});
    sow_binary("chitu", tiny_file_for("Mars 2 Pro", "v4.ctb"));
    sow_binary("chitu", tiny_file_for("Mars 3", "wrapped.ctb"));
    const handmade_kind kinds[] = {
        {.magic = CHITU_CTB, .version = 2, .quirks = TABLE_LAST | BACKWARDS | UNMASKED},
        {.magic = CHITU_CTB4, .version = 5, .quirks = SHARED | TRAILER | UNMASKED},
        {.magic = CHITU_WRAPPED, .version = 5, .quirks = VENDOR_V5 | SPANS | UNMASKED}};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        handmade_kind kind = kinds[i];
        kind.extension = "ctb";
        kind.planes = 1;
        kind.stored_grey = handmade_seven_bit_grey;
        kind.build = kind.magic == CHITU_WRAPPED ? handmade_wrapped_chitu : handmade_plain_chitu;
        handmade_print print = handmade_random(&kind, LAYERS);
        sow_binary("chitu", handmade_save(&kind, &print, "handmade"));
    }
}

Test(fuzz, anycubic_seeds) {
    sow_binaries("anycubic", (const char *[]){"pws", "pw0", "pwmx", "pm3r", "pm5s", NULL});
}

Test(fuzz, creality_seeds) {
    sow_binaries("creality", (const char *[]){"cxdlp", "cxdlpv4", NULL});
    char *mage = tiny_file_for("HALOT-MAGE", "mage.cxdlpv4");
    sow_binary("creality", mage);
    lp_bytes file = test_read(mage);
    memcpy(memmem(file.data, file.size, "CL-103L", 7), "R009", sizeof "R009");
    sow_binary("creality", test_write("x1.cxdlpv4", file.data, file.size));
}

static lp_bytes vector_layer(void) {
    static const float ends[] = {-0.2F, -0.1F, -0.1F, 0.1F, 0.3F, 0.1F, 0.2F, -0.1F};
    enum { SIZE = 56 + 2 * 17 };
    uint8_t *data = test_alloc(SIZE);
    memcpy(data, "{==", 4);
    memcpy(data + 32, "[--\0\0\0\0\0\2", 10);
    for (size_t i = 0; i < LP_COUNT(ends); i++)
        lp_store_f32(data + 48 + 17 * (i / 4) + 4 * (i % 4), LP_LITTLE, ends[i]);
    memcpy(data + SIZE - 8, "--]\0==}", 8);
    return (lp_bytes){data, SIZE};
}

/* Previews are left out but for one, for which a layer's image stands in. */
static void sow_entries(const test_zip *zip, unsigned framing, lp_bytes picture) {
    lp_buffer input = {0};
    for (uint32_t i = 0; i < zip->count; i++) {
        const char *name = zip->names[i];
        bool is_preview = strstr(name, "preview") || strstr(name, "thumb") || strstr(name, "3d.");
        lp_bytes content = is_preview ? picture : zip->contents[i];
        if (i)
            fuzz_append(&input, FUZZ_CUT, strlen(FUZZ_CUT));
        fuzz_append(&input, test_format("%s\n", name), strlen(name) + 1);
        fuzz_append(&input, content.data, content.size);
    }
    sow_uses("archives", framing, lp_buffer_bytes(&input));
    lp_buffer_release(&input);
}

Test(fuzz, archive_seeds) {
    static const char *const names[] = {"a.sl1",         "a.zip",     "a.cws",
                                        "a.rgb.cws",     "a.xml.cws", "a.nanodlp",
                                        "a.rgb.nanodlp", "a.uvj",     "a.pwsz"};
    tiny_file("folder", NULL);
    lp_bytes picture = test_read(test_path("folder/00000.png"));
    test_zip zip = {0};
    zip_put(&zip, "00000.png", picture);
    zip_put(&zip, "00001.png", picture);
    sow_uses("archives", FUZZ_RAW_ZIP, test_read(zip_save(&zip, "bare.zip")));
    zip_put(&zip, "00002.png", picture);
    zip_put(&zip, "layerpipe.json", test_read(test_path("folder/layerpipe.json")));
    sow_entries(&zip, FUZZ_FOLDER, picture);
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        zip = zip_load(tiny_file(names[i], NULL));
        if (strstr(names[i], "pwsz"))
            zip_put(&zip, "layer_images/layer_1.pwszImg", vector_layer());
        sow_entries(&zip, FUZZ_STORED_ZIP, picture);
    }
}

static void sow_codes(fuzz_coding coding, const lp_layer *layer, lp_bytes codes) {
    uint8_t *input = test_alloc(4 + codes.size);
    lp_store(input, 4, LP_LITTLE, (layer->width - 1) | (layer->height - 1) << 16);
    memcpy(input + 4, codes.data, codes.size);
    sow("runs", coding, (lp_bytes){input, 4 + codes.size});
}

Test(fuzz, run_seeds) {
    for (uint32_t seed = 0; seed < 6; seed++) {
        test_dice dice = {seed};
        test_stack stack = test_stack_random(&dice, 20 + 30 * seed, 8, 1);
        lp_buffer runs = {0};
        ASSERT_OK(test_layer_from_pixels(&runs, stack.pixels, stack.width, 8, stack.width, &err));
        const lp_layer *layer = lp_layer_in(&runs);
        for (fuzz_coding coding = 0; coding < FUZZ_LPZ; coding++) {
            lp_buffer codes = {0};
            fuzz_append(&codes, "", 0);
            fuzz_encode(coding, layer, &codes);
            sow_codes(coding, layer, lp_buffer_bytes(&codes));
            lp_buffer_release(&codes);
        }
        sow_codes(FUZZ_OUTLINE, layer, vector_layer());
        lp_buffer_release(&runs);
        free(stack.pixels);
    }
    const lp_layer row = {.width = 8, .height = 1};
    sow_codes(FUZZ_LPZ, &row, (lp_bytes){"\2\0\1\0\xFF\3\5", 7});
    sow_codes(FUZZ_ROW_RUNS, &row, (lp_bytes){"\x80\3\xBF\3", 4});
    sow_codes(FUZZ_PIXEL_PAIRS, &row, (lp_bytes){"\x80\1\x87\1", 4});
}

Test(fuzz, outline_seeds) {
    static const char star_and_frame[] =
        "\0\x30\x20\xD0\xC8\x10\x38\x10\xE0\xD0" FUZZ_CUT "\x90\xE8\x70\xE8\x70\x18\x90\x18";
    static const double far[] = {-1e6, 0.1, 3, 2.5, 999999, -4, 0.2, -3e5, 1e-300, 1e300};
    for (unsigned sharp = 0; sharp <= FUZZ_SHARP; sharp++) {
        sow("outlines", sharp, (lp_bytes){star_and_frame, sizeof star_and_frame - 1});
        sow("outlines", sharp | FUZZ_DOUBLES, (lp_bytes){far, sizeof far - sizeof *far});
    }
    sow("outlines", FUZZ_DOUBLES, (lp_bytes){far, sizeof far});
}

Test(fuzz, png_seeds) {
    static const png_style styles[] = {
        {PNG_COLOR_TYPE_GRAY, .filters = PNG_ALL_FILTERS, .level = 9},
        {PNG_COLOR_TYPE_GA, .filters = PNG_FILTER_AVG, .level = 1},
        {PNG_COLOR_TYPE_RGB, .filters = PNG_FILTER_PAETH, .level = 6},
        {PNG_COLOR_TYPE_RGBA, .filters = PNG_FILTER_SUB},
        {PNG_COLOR_TYPE_GRAY, .depth = 1, .interlaced = true},
        {PNG_COLOR_TYPE_PALETTE, .level = 6}};
    test_dice dice = {1};
    test_stack noise = test_stack_random(&dice, 80, 8, 64);
    for (size_t i = 0; i < LP_COUNT(styles); i++) {
        const uint8_t *samples = test_pixel(&noise, 0, 0, 4 * (uint32_t)i);
        lp_bytes file = png_make(samples, 70, 3, styles[i]);
        sow("png", FUZZ_PNG_FILE + FUZZ_PNG_MODES * 17 * (unsigned)i, file);
        uint8_t rows[13 + 3 * (1 + 4 * 70)];
        memcpy(mempcpy(rows, (const char *)file.data + 16, 13), samples, sizeof rows - 13);
        for (size_t y = 0; i < 4 && y < 3; y++)
            rows[13 + y * (1 + (i + 1) * 70)] = (uint8_t)(2 + y);
        sow("png", FUZZ_PNG_ROWS, (lp_bytes){rows, sizeof rows});

        uint8_t stream[2000];
        struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(2 * (int)i);
        size_t size = libdeflate_deflate_compress(deflater, samples, 1280, stream, sizeof stream);
        libdeflate_free_compressor(deflater);
        sow("png", FUZZ_DEFLATE, (lp_bytes){stream, size});
    }
    free(noise.pixels);
}

/* Without comments and folders, so that the target dares to run it. */
static void sow_job(const char *text, lp_bytes side) {
    lp_buffer input = {0};
    const char *folder = test_path("");
    for (; *text; text++) {
        text += strncmp(text, folder, strlen(folder)) == 0 ? strlen(folder) : 0;
        text += *text == '#' ? strcspn(text, "\n") : 0;
        fuzz_append(&input, *text == '/' ? "-" : text, 1);
    }
    fuzz_append(&input, FUZZ_CUT, side.size ? strlen(FUZZ_CUT) : 0);
    fuzz_append(&input, side.data, side.size);
    sow("jobs", 0, lp_buffer_bytes(&input));
    lp_buffer_release(&input);
}

Test(fuzz, job_seeds) {
    glob_t samples;
    cr_assert_eq(glob("samples/*.toml", 0, NULL, &samples), 0);
    for (size_t i = 0; i < samples.gl_pathc; i++)
        sow_job(test_format("%s\npath = 'out.lpz'\n", (char *)test_read(samples.gl_pathv[i]).data),
                (lp_bytes){0});
    static const char step[] =
        "settings-by-area\nsetting=lift_mm\npoints=[[1, 2], [3, 4]]\nlayers=1..2";
    sow_job(test_read(samples.gl_pathv[0]).data, (lp_bytes){step, sizeof step - 1});
    globfree(&samples);
    test_dice dice = {1};
    for (const graph_op *const *family = graph_families; *family; family++)
        for (const graph_op *op = *family; op->name; op++) {
            graph_job job = graph_job_roll(&dice, op);
            sow_job(job.toml.text, (lp_bytes){0});
            graph_job_release(&job);
        }
    const char *table = "";
    for (int grey = 0; grey < 256; grey++)
        table = test_format("%s%d,", table, grey / 40);
    sow_job("input = ['*.lpz']\nnode.a = {op = 'lut', from = 'input', path = 'side'}\n"
            "node.b = {op = 'check', from = 'a', only = 'island,cup', vent = 0.2}\n"
            "node.c = {op = 'finding-mask', from = 'input', severity = 'note'}\n"
            "node.d = {op = 'measure', from = 'c[-1]', csv = '{name}.csv'}\n"
            "node.e = {op = 'repair', from = 'input', fill = '5mm3'}\n"
            "node.f = {op = 'checksum', from = 'e'}\n"
            "report.path = 'report.json'\n",
            (lp_bytes){table, strlen(table)});
    static const char places[] = "3,-12.5,8; 0 mm, 4e0 ,20mm;";
    sow_job("node.a = {op = 'repair', from = 'input', vent_at = '0,0,0.1; -0.2mm, 1e-1 ,0', "
            "support_at = '0.1,0,0.2;9,9,9'}\n",
            (lp_bytes){places, sizeof places - 1});
    sow_job("node.a = {op = 'settings', from = 'input', exposure_s = [2, 3], layers = '1..2'}\n"
            "node.b = {op = 'compare', from = 'a', path = 'input.lpz'}\n"
            "node.c = {op = 'stack', path = 'input.lpz'}\nnode.d = {op = 'views', from = 'c'}\n"
            "output = [{from = 'a', path = 'a.ctb', mirror = 'x'}, {from = 'c', path = 'b'}]\n",
            (lp_bytes){0});
}

Test(fuzz, request_seeds) {
    static const char *const asks[] = {
        "'facts'",
        "'check', 'settings': {'vent': 0.2}",
        "'loads'",
        "'layer', 'layer': 1",
        "'surface', 'triangles': 2000, 'box_mm': [-1, -1, 0, 1, 1, 1], 'compare': true",
        "'choices'",
        "'save', 'extension': 'ctb', 'mirror': 'x', 'resample': false",
        "'job', 'printer': 'Mars 3'"};
    static const char *const steps[] = {
        "{'op': 'repair', 'set': {'delete_at': '0,0,0.1', 'finding_at': '0.1,0,0.2'}}",
        "{'op': 'brush', 'set': {'stroke': '1,2; 9,5 | 3,3', 'diameter': '3px', 'layers': '1..2'}}",
        "{'op': 'settings', 'set': {'exposure_s': [2, 3]}, 'label': 'Light'}",
        "{'op': 'max', 'set': {'with': '[-1]'}}",
        "{'recipe': 'elephant-foot', 'set': {'inset': '1px'}}"};
    for (size_t i = 0; i < LP_COUNT(asks); i++) {
        const char *first = steps[i % LP_COUNT(steps)], *second = steps[(i + 1) % LP_COUNT(steps)];
        char *text =
            test_format("{'ask': 'try', 'steps': [%s]}" FUZZ_CUT "{'ask': %s, 'steps': [%s, %s]}",
                        first, asks[i], first, second);
        for (char *quote = text; (quote = strchr(quote, '\''));)
            *quote = '"';
        sow("requests", 0, (lp_bytes){text, strlen(text)});
    }
}

Test(fuzz, past_findings_stay_mended) {
    glob_t found;
    cr_assert_eq(glob("tests/fuzz/found/*", 0, NULL, &found), 0, "tests/fuzz/found has no inputs");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        replay(test_format("%.*s", (int)strcspn(name, "-"), name), test_read(found.gl_pathv[i]));
    }
    globfree(&found);
}
