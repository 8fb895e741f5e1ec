/* Half-copied files, lying headers and bombs. tests/codecs cuts and corrupts each format too. */
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "codecs/png/chunks.h"
#include "tests/codecs/support/archives.h"
#include "tests/codecs/support/handmade.h"
#include "tests/faults/support/plate.h"

TestSuite(damage, .init = archive_set_up, .fini = archive_tear_down);

static const char *const extensions[] = {"goo", "lpz", "ctb",  "jxs",     "cbddlp", "phz",
                                         "fdg", "pws", "pwmx", "pm5s",    "cxdlp",  "cxdlpv4",
                                         "sl1", "zip", "cws",  "nanodlp", "uvj",    "pwsz"};

static char *plate_as(const char *extension, uint32_t layers) {
    test_stack stack = faults_plate(layers);
    return test_stack_save(&stack, test_format("plate.%s", extension), NULL);
}

/* What does not open cannot be called clean, even by a job that reads only its first layer. */
static void assert_does_not_open(const char *path, const char *how, size_t at) {
    lp_reader *reader;
    lp_error err;
    lp_status status = lp_reader_open(archive_ctx, path, NULL, &reader, &err);
    cr_expect(status == LP_ERR_CORRUPT || status == LP_ERR_FORMAT, "%s, %s %zu, gives status %d",
              path, how, at, status);
    lp_reader_close(reader);
}

/* From the end: first byte by byte, then in ever longer strides. */
Test(damage, a_half_copied_file_does_not_open) {
    enum { FEWEST_ZEROS = 32 };
    for (size_t i = 0; i < LP_COUNT(extensions); i++) {
        const char *path = plate_as(extensions[i], 12);
        size_t size = test_read(path).size;
        for (size_t lost = 1; lost < size; lost += 1 + lost / 16) {
            cr_assert_eq(truncate(path, (off_t)(size - lost)), 0);
            assert_does_not_open(path, "cut to", size - lost);
            cr_assert_eq(truncate(path, (off_t)size), 0);
            if (lost >= FEWEST_ZEROS)
                assert_does_not_open(path, "with zeros from", size - lost);
        }
    }
}

static void assert_incomplete(const char *path) {
    lp_reader *reader;
    char *json;
    lp_check_setting only = {"only", "edge"};
    lp_check_params params = {LP_INIT(lp_check_params), .settings = &only, .setting_count = 1};
    ASSERT_OK(lp_reader_open(archive_ctx, path, NULL, &reader, &err));
    ASSERT_OK(lp_check(archive_ctx, reader, &params, &json, &err));
    ASSERT_CONTAINS(json, "\"verdict\": \"incomplete\"");
    ASSERT_CONTAINS(json, "may be missing");
    lp_free(json);
    lp_reader_close(reader);
}

Test(damage, an_archive_that_lacks_its_top_is_not_clean) {
    test_zip zip = zip_load(plate_as("sl1", 4));
    zip_drop(&zip, "job00003.png");
    assert_incomplete(zip_save(&zip, "short.sl1"));
    zip = zip_load(plate_as("zip", 4));
    *strstr(zip_text(&zip, "run.gcode"), ";LAYER_START:3") = '\0';
    zip_put_text(&zip, "run.gcode", zip_text(&zip, "run.gcode"));
    assert_incomplete(zip_save(&zip, "short.zip"));
}

Test(damage, the_text_in_an_archive_is_read_whole_or_the_cause_is_named) {
    const test_zip whole = zip_load(plate_as("sl1", 3));
    test_zip zip = whole;
    zip_edit(&zip, "prusaslicer.ini", "display_height = ", "display_height\xC2\xA0=\xC2\xA0 ");
    ASSERT_NEAR(archive_about(zip_save(&zip, "pasted.sl1")).pixel_mm[1], 0.05);
    zip_put_text(&zip, "prusaslicer.ini", "");
    archive_about(zip_save(&zip, "empty.sl1"));
    ASSERT_CONTAINS(archive_warnings, "prusaslicer.ini is empty");
    zip = whole;
    *strstr(zip_text(&zip, "config.ini"), "numFade") = '\0';
    archive_fails(zip_save(&zip, "holed.sl1"), "config.ini: it is damaged");
}

/* ---- Under a cap of 2 GB ---- */

static double seconds_of_children(void) {
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           1e-6 * (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

static test_result capped(const char *command, const char *path) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    cr_skip_test("a sanitizer needs more address space than the cap allows");
#endif
    return test_shell("ulimit -v 2000000; layerpipe %s '%s' --backend cpu --threads 16", command,
                      path);
}

/* CPU time, which a busy machine does not stretch, tells a refusal from an attempt. */
static void assert_refused(const char *path, const char *cause) {
    double before = seconds_of_children();
    test_result result = capped("check", path);
    cr_expect_eq(result.status, 3, "%s: status %d: %s", cause, result.status, result.err);
    cr_expect(strstr(result.err, path) && strstr(result.err, cause), "%s: %s", cause, result.err);
    cr_expect_lt(seconds_of_children() - before, 1, "%s", result.err);
}

Test(damage, lying_headers_are_refused_at_once) {
    static const struct {
        const char *extension;
        size_t at;
        unsigned bytes;
        lp_order order;
        uint64_t value;
        const char *cause;
    } lies[] = {
        {"goo", 195310, 4, LP_BIG, 200001, "the limit is 200000"},
        {"goo", 195310, 4, LP_BIG, 200000, "too small for its 200000 layers"},
        {"goo", 195314, 2, LP_BIG, 32769, "the limit is 32768"},
        {"goo", 195477 + 66, 4, LP_BIG, 0xFFFFFFF0, "layer 0"},
        {"lpz", 4, 4, LP_LITTLE, 0xFFFFFFF0, "cut short or damaged"},
        {"ctb", 52, 4, LP_LITTLE, 0x7FFFFFFF, "the limit is 32768"},
        {"ctb", 68, 4, LP_LITTLE, 0xFFFFFFFF, "cut short or damaged"},
        {"cbddlp", 92, 4, LP_LITTLE, 0xFFFFFFFF, "planes"},
        {"pwmx", 36, 4, LP_LITTLE, 0xFFFFFF00, "cut short or damaged"},
        {"cxdlp", 15, 4, LP_BIG, 0xFFFFFFFF, "cut short or damaged"},
    };
    for (size_t i = 0; i < LP_COUNT(lies); i++)
        assert_refused(handmade_patched(plate_as(lies[i].extension, 3), lies[i].at, lies[i].bytes,
                                        lies[i].order, lies[i].value),
                       lies[i].cause);
}

static void put_chunk(lp_buffer *file, const char *type, const void *data, size_t size) {
    handmade_number(file, 4, size);
    size_t start = handmade_bytes(file, type, 4);
    handmade_bytes(file, data, size);
    handmade_number(file, 4, libdeflate_crc32(0, file->data + start, 4 + size));
}

/* Its image data is `megabytes` of zeros, whatever the header says. */
static lp_bytes png_bomb(uint32_t side, uint8_t colour, bool interlaced, size_t megabytes) {
    uint8_t header[13] = {[8] = 8, colour, [12] = interlaced};
    lp_png_store(header, side);
    lp_png_store(header + 4, side);
    void *zeros = calloc(megabytes, 1 << 20), *stream = test_alloc(megabytes << 13);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    size_t size =
        libdeflate_zlib_compress(deflater, zeros, megabytes << 20, stream, megabytes << 13);
    libdeflate_free_compressor(deflater);
    free(zeros);
    lp_buffer file = {0};
    handmade_bytes(&file, LP_PNG_SIGNATURE, LP_PNG_FIRST_CHUNK);
    put_chunk(&file, "IHDR", header, sizeof header);
    put_chunk(&file, "IDAT", stream, size);
    put_chunk(&file, "IEND", "", 0);
    lp_bytes kept = {memcpy(test_alloc(file.size), file.data, file.size), file.size};
    lp_buffer_release(&file);
    return kept;
}

static char *with_image(const char *name, lp_bytes image) {
    test_zip zip = zip_load(plate_as("sl1", 3));
    zip_put(&zip, name, image);
    return zip_save(&zip, "bomb.sl1");
}

Test(damage, png_bombs_are_refused_at_once) {
    enum { GREY = 0, RGBA = LP_PNG_RGB | LP_PNG_ALPHA };
    assert_refused(with_image("job00000.png", png_bomb(1 << 30, GREY, false, 1)), "the limit is");
    assert_refused(with_image("job00001.png", png_bomb(32768, GREY, false, 1)), "first layer's is");
    assert_refused(with_image("job00000.png", png_bomb(32768, RGBA, false, 64)), "ends at row");
    assert_refused(with_image("job00000.png", png_bomb(32768, GREY, true, 1)), "too short");
    assert_refused(with_image("job00000.png", png_bomb(32768, RGBA, true, 160)), "memory limit");
}

Test(damage, zip_bombs_are_refused_at_once) {
    lp_bytes zeros = {test_alloc(16 << 20), 16 << 20};
    assert_refused(with_image("job00002.png", zeros), "the limit for it");
    assert_refused(with_image("config.ini", zeros), "the limit for it");

    const char *path = plate_as("sl1", 3);
    lp_bytes file = test_read(path);
    const char *end = (const char *)file.data + file.size;
    for (char *at = (char *)file.data; (at = memmem(at, end - at, "PK\1\2", 4)); at += 4)
        lp_store(at + 20, 4, LP_LITTLE, file.size / 2); /* as if they all shared their bytes */
    assert_refused(test_write("shared.sl1", file.data, file.size), "larger than the zip");
}

Test(damage, an_ordinary_12k_job_runs_under_the_cap) {
    const char *large = test_path("large.goo");
    cr_assert_eq(test_shell("layerpipe convert --backend cpu '%s' '%s' --printer 'Saturn 3' "
                            "--resample --mirror none",
                            plate_as("lpz", 96), large)
                     .status,
                 0);
    cr_assert_lt(capped("check", large).status, 2);
    test_result result = capped(
        test_format("run samples/edge-smoothing.toml -o '%s'", test_path("smooth.ctb")), large);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

/* ---- Files over 4 GiB, most of which is a hole. Chitu's and zip's are in tests/codecs. ---- */

Test(damage, goo_and_lpz_may_pass_4_gib) {
    handmade_kind kind = {.stored_grey = handmade_seven_bit_grey};
    handmade_print print = handmade_random(&kind, 3);
    const char *path = test_stack_save(&print.pixels, "far.goo", NULL);
    enum { HEADER = 195477, FIRST_LAYER_AT = 195470 };
    const off_t start = UINT32_MAX - 100;
    lp_bytes file = test_read(path);
    lp_store((char *)file.data + FIRST_LAYER_AT, 4, LP_BIG, start);
    int fd = open(test_write("far.goo", file.data, HEADER), O_WRONLY);
    cr_assert_gt(pwrite(fd, (const char *)file.data + HEADER, file.size - HEADER, start), 0);
    close(fd);
    archive_holds(path, &print.pixels);

    lp_stack stack = every_setting(print.pixels.width, print.pixels.height, 3);
    lp_writer *writer;
    lp_buffer own[LP_SCRATCH_COUNT + 2] = {0}, *layer = &own[LP_SCRATCH_COUNT], *bytes = layer + 1;
    lp_target target = {.path = test_path("far.lpz"), .stack = &stack};
    ASSERT_OK(lp_writer_open(archive_ctx, &target, &writer, &err));
    writer->output.size += UINT64_C(1) << 32;
    for (uint32_t i = 0; i < stack.layer_count; i++) {
        ASSERT_OK(test_layer_from_pixels(layer, test_pixel(&print.pixels, 0, 0, i), stack.width,
                                         stack.height, stack.width, &err));
        ASSERT_OK(
            lp_writer_encode(writer, i, lp_layer_in(layer), (lp_origin){0}, own, bytes, &err));
        ASSERT_OK(lp_writer_append(writer, i, lp_buffer_bytes(bytes), &err));
    }
    ASSERT_OK(lp_writer_finish(writer, &err));
    archive_holds(writer->output.temporary, &print.pixels);
    lp_writer_close(writer);
    lp_stack_release(&stack);
    for (size_t i = 0; i < LP_COUNT(own); i++)
        lp_buffer_release(&own[i]);
}
