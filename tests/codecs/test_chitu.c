#include <stdlib.h>

#include "codecs/chitu/chitu.h"
#include "tests/codecs/support/handmade_chitu.h"

static handmade_kind kind_of(const char *family, uint32_t magic, uint32_t version, uint32_t planes,
                             uint32_t quirks) {
    bool is_flat = magic == CHITU_PHZ || magic == CHITU_FDG, is_planar = magic == CHITU_CBDDLP;
    return (handmade_kind){.format = test_format("%s%u", family, version),
                           .extension = is_flat || is_planar ? family : "ctb",
                           .build = magic == CHITU_WRAPPED ? handmade_wrapped_chitu
                                                           : handmade_plain_chitu,
                           .stored_grey = is_planar ? handmade_plane_grey
                                          : is_flat ? handmade_repeats_grey
                                                    : handmade_seven_bit_grey,
                           .magic = magic,
                           .version = version,
                           .planes = planes,
                           .quirks = quirks,
                           .has_exposures = true,
                           .has_lifts = version >= 3,
                           .has_flag = !is_flat && version >= 2};
}

static handmade_kind ctb(uint32_t version, uint32_t quirks) {
    return kind_of("ctb", version < 4 ? CHITU_CTB : CHITU_CTB4, version, 1, quirks);
}

static handmade_kind wrapped(uint32_t version, uint32_t quirks) {
    return kind_of("ctbaes", CHITU_WRAPPED, version, 1, quirks);
}

static handmade_kind cbddlp(uint32_t version, uint32_t planes, uint32_t quirks) {
    return kind_of("cbddlp", CHITU_CBDDLP, version, planes, quirks);
}

static char *sample(handmade_kind kind) {
    handmade_print print = handmade_random(&kind, 5);
    return handmade_save(&kind, &print, kind.format);
}

static void check_all(const handmade_kind *kinds, size_t count, bool exactly) {
    for (size_t i = 0; i < count; i++) {
        handmade_check_reading(&kinds[i]);
        handmade_check_edits(&kinds[i], exactly);
        handmade_check_lending(&kinds[i]);
    }
}

Test(chitu, plain_variants_are_patched_exactly) {
    const handmade_kind kinds[] = {ctb(2, 0),
                                   ctb(3, TRAILER),
                                   ctb(3, UNMASKED),
                                   ctb(4, 0),
                                   ctb(5, TRAILER),
                                   ctb(5, TABLE_LAST),
                                   cbddlp(1, 1, 0),
                                   cbddlp(2, 4, 0),
                                   cbddlp(2, 16, TABLE_LAST),
                                   cbddlp(3, 2, 0),
                                   cbddlp(4, 8, 0),
                                   kind_of("ctb", CHITU_CTB, 5, 1, 0),
                                   kind_of("gktwo", CHITU_GKTWO, 4, 1, 0)};
    check_all(kinds, LP_COUNT(kinds), true);
}

Test(chitu, phz_and_fdg_are_patched_exactly) {
    for (uint32_t version = 2; version <= 4; version++) {
        const handmade_kind kinds[] = {kind_of("phz", CHITU_PHZ, version, 1, 0),
                                       kind_of("fdg", CHITU_FDG, version, 1, TRAILER)};
        check_all(kinds, LP_COUNT(kinds), true);
    }
}

Test(chitu, wrapped_variants_are_patched_exactly) {
    const handmade_kind kinds[] = {wrapped(4, 0), wrapped(4, SPANS), wrapped(5, VENDOR_V5 | SPANS)};
    check_all(kinds, LP_COUNT(kinds), true);
}

Test(chitu, a_resin_block_and_bytes_after_the_signature_survive_an_edit) {
    const handmade_kind kinds[] = {wrapped(5, TRAILER), wrapped(5, TRAILER | VENDOR_V5)};
    check_all(kinds, LP_COUNT(kinds), true);
}

Test(chitu, layers_may_lie_in_any_order_and_share_their_bytes) {
    const handmade_kind kinds[] = {ctb(3, BACKWARDS),         ctb(4, BACKWARDS | TABLE_LAST),
                                   ctb(2, SHARED | UNMASKED), ctb(3, SHARED | UNMASKED),
                                   cbddlp(2, 4, BACKWARDS),   cbddlp(2, 4, SHARED),
                                   wrapped(4, DATA_APART)};
    check_all(kinds, LP_COUNT(kinds), false);
}

Test(chitu, heights_summed_in_floats_change_no_setting) {
    const handmade_kind kinds[] = {ctb(4, 0), wrapped(4, 0)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++)
        handmade_check_summed_heights(&kinds[i]);
}

Test(chitu, cuts_and_wrong_bytes_give_errors) {
    const handmade_kind kinds[] = {ctb(5, 0), cbddlp(4, 4, 0), wrapped(4, SPANS),
                                   wrapped(5, VENDOR_V5)};
    lp_context *ctx = test_context(NULL);
    for (size_t i = 0; i < LP_COUNT(kinds); i++)
        every_damage_is_caught(ctx, sample(kinds[i]), i);
    lp_context_destroy(ctx);
}

Test(chitu, a_damaged_base_is_refused_or_patched_correctly) {
    const handmade_kind kinds[] = {ctb(5, 0), ctb(2, UNMASKED | TABLE_LAST), wrapped(5, VENDOR_V5)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++)
        handmade_check_damaged_bases(&kinds[i]);
}

/* Where the plain header has its pointers, and a row its own. */
enum { LARGE_PREVIEW_AT = 60, TABLE_AT = 64, MOTION_AT = 84, SLICER_AT = 104, DATA_AT = 12 };

Test(chitu, a_stray_pointer_never_leads_to_a_bad_file) {
    const handmade_kind kinds[] = {ctb(3, UNMASKED), cbddlp(2, 4, TABLE_LAST)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        const char *path = sample(kinds[i]);
        const size_t pointers[] = {MOTION_AT, handmade_word_at(path, LARGE_PREVIEW_AT) + 8,
                                   handmade_word_at(path, SLICER_AT) + 28 /* the machine's name */};
        for (size_t k = 0; k < LP_COUNT(pointers); k++)
            handmade_check_stray_pointer(&kinds[i], path, pointers[k]);
    }
}

/* Edits a copy of `path` in which the pointer at `at` is `to`. */
static test_result edit_with_pointer(const char *path, size_t at, size_t to, const char *edit) {
    return test_shell("layerpipe edit --backend cpu '%s' -o '%s' %s",
                      handmade_patched(path, at, 4, LP_LITTLE, to),
                      test_path(test_format("edited%s", strrchr(path, '.'))), edit);
}

static void assert_overlap(test_result result, size_t at) {
    cr_assert_neq(result.status, 0);
    ASSERT_CONTAINS(result.err, "edited.");
    ASSERT_CONTAINS(result.err, test_format("has parts that overlap at offset %zu", at));
}

/* The resin's volume, 20 bytes into its block, would replace the pointer to a preview's pixels. */
Test(chitu, a_block_is_not_patched_over_another) {
    const char *path = sample(cbddlp(2, 4, 0));
    size_t preview = handmade_word_at(path, LARGE_PREVIEW_AT);
    assert_overlap(edit_with_pointer(path, MOTION_AT, preview + 8 - 20, "invert"), preview);
}

/* A header of 108 bytes lacks the last word, which is then read from the preview's block. */
Test(chitu, blocks_may_share_bytes_that_stay_as_they_are) {
    const char *path = sample(cbddlp(1, 1, 0));
    lp_bytes file = test_read(path);
    cr_assert_eq(handmade_word_at(path, LARGE_PREVIEW_AT), 108);
    memset((uint8_t *)file.data + MOTION_AT, 0, 108 - MOTION_AT);
    path = test_write("short.cbddlp", file.data, file.size);
    test_result result = edit_with_pointer(path, 4 /* the version */, 2, "invert");
    cr_assert_eq(result.status, 0, "%s", result.err);
}

/* Its record would be the end of the layer before it, and be patched there. */
Test(chitu, a_record_is_not_patched_over_a_layer) {
    const char *path = sample(ctb(3, UNMASKED));
    size_t row = handmade_word_at(path, TABLE_AT) + 36,
           record = handmade_word_at(path, row + DATA_AT) - 84;
    path = handmade_patched(path, row - 36 + DATA_AT + 4, 4, LP_LITTLE,
                            handmade_word_at(path, row - 36 + DATA_AT + 4) + 1);
    assert_overlap(edit_with_pointer(path, MOTION_AT, 0, "invert"), record);
}

/* With its data apart, the one record could not point to an edited layer and to the other. */
Test(chitu, layers_do_not_share_a_record_that_is_patched_in_place) {
    const char *path = sample(wrapped(4, DATA_APART));
    lp_bytes file = test_read(path);
    const char *gap = memmem(file.data, file.size, HANDMADE_GAP, strlen(HANDMADE_GAP));
    size_t table = (size_t)(gap - (const char *)file.data) + strlen(HANDMADE_GAP);
    size_t record = handmade_word_at(path, table + 16 * 3);
    assert_overlap(edit_with_pointer(path, table + 16 * 4, record, "invert layers=3..3"), record);
}

Test(chitu, unknown_versions_and_lies_are_refused) {
    const char *path = sample(ctb(3, 0));
    handmade_assert_refused(handmade_patched(path, 4, 4, LP_LITTLE, 6), LP_ERR_FORMAT,
                            "ctb version 6");
    handmade_assert_refused(handmade_patched(path, 68, 4, LP_LITTLE, 150000), LP_ERR_CORRUPT,
                            "cut short");
    handmade_assert_refused(handmade_patched(path, 52, 4, LP_LITTLE, 1 << 30), LP_ERR_LIMIT,
                            "32768");
    handmade_assert_refused(handmade_patched(path, 56, 4, LP_LITTLE, 2), LP_ERR_CORRUPT, "layer 0");
    path = sample(cbddlp(2, 4, 0));
    handmade_assert_refused(handmade_patched(path, 92, 4, LP_LITTLE, 999), LP_ERR_CORRUPT,
                            "999 anti-alias");
    path = sample(wrapped(4, 0));
    handmade_assert_refused(handmade_patched(path, 16, 4, LP_LITTLE, 9), LP_ERR_FORMAT,
                            "version 9");
    handmade_assert_refused(handmade_patched(path, test_read(path).size - 8, 8, LP_LITTLE, 0),
                            LP_ERR_CORRUPT, "checksum");
}

Test(chitu, a_wrong_closing_crc_is_warned_of_and_kept) {
    const char *path = sample(wrapped(5, VENDOR_V5)), *copy = test_path("copy.ctb");
    cr_assert_str_empty(handmade_convert(path, copy, "").message);
    path = handmade_patched(path, test_read(path).size - 4, 4, LP_LITTLE, 1);
    lp_error result = handmade_convert(path, copy, "");
    cr_assert_eq(result.status, LP_OK);
    ASSERT_CONTAINS(result.message, "CRC-32");
    every_byte_same(path, copy);
}

Test(chitu, files_may_pass_4_gib) {
    const handmade_kind kinds[] = {ctb(3, 0), wrapped(4, 0), ctb(4, TABLE_LAST)};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        handmade_print print = handmade_random(&kinds[i], 3);
        lp_error err = handmade_write_huge(&print, test_path("huge.ctb"), sample(kinds[i]));
        if (kinds[i].quirks & TABLE_LAST)
            ASSERT_CONTAINS(err.message, "4 GiB");
        else
            cr_assert_eq(err.status, LP_OK, "%s", err.message);
    }
}

static bool holds(const char *path, const char *text) {
    lp_bytes file = test_read(path);
    return memmem(file.data, file.size, text, strlen(text));
}

/* The samples' settings are mostly noise, which no conversion would accept. */
static const char *printable(handmade_kind kind, const char *name) {
    const char *stages = kind.version < 4 ? "" : "lift2_mm = 0, retract2_mm = 0,";
    const char *job = "node.a = {op = 'settings', from = 'input', %s lift_mm = 6, lift_mm_min = "
                      "60, retract_mm_min = 150, pwm = 255}\noutput.path = '%s'";
    lp_context *ctx = test_context(NULL);
    json_decref(test_run(ctx, test_format(job, stages, test_path(name)), sample(kind)));
    lp_context_destroy(ctx);
    return test_path(name);
}

Test(chitu, the_printer_picks_the_variant_and_the_notice_is_only_borrowed) {
    const char *rows[][2] = {{"Saturn", "ctb3"}, {"Mars 2 Pro", "ctb4"}, {"Mars 3", "ctbaes4"}};
    const char *with = printable(ctb(4, 0), "4.ctb"), *without = printable(ctb(2, 0), "2.ctb"),
               *out = test_path("out.ctb");
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        const char *options = test_format("--printer '%s' --resample", rows[i][0]);
        cr_assert_eq(handmade_convert(with, out, options).status, LP_OK);
        cr_assert_eq(holds(out, "a stand-in for the notice"), i > 0);
        ASSERT_CONTAINS(test_shell("layerpipe info --json %s", out).out, rows[i][1]);
        lp_error result = handmade_convert(without, out, options);
        cr_assert_eq(result.status, LP_OK);
        cr_assert_eq(strstr(result.message, "vendor's notice") != NULL, i > 0);
    }
}

Test(chitu, the_gktwo_gets_only_its_own_notice) {
    const char *own = printable(kind_of("gktwo", CHITU_GKTWO, 4, 1, 0), "own.ctb"),
               *other = printable(ctb(4, 0), "other.ctb");
    const char *out = test_path("out.ctb"), *options = "--printer GKtwo --resample";
    ASSERT_CONTAINS(handmade_convert(other, out, options).message, "--like takes that");
    ASSERT_CONTAINS(handmade_convert(own, out, test_format("%s --like %s", options, other)).message,
                    "does not print");
    cr_assert_eq(handmade_convert(own, out, options).status, LP_OK);
    cr_assert(holds(out, "a stand-in for the notice"));
    ASSERT_CONTAINS(test_shell("layerpipe info --json %s", out).out, "gktwo4");
    cr_assert_eq(handmade_convert(own, out, "--printer 'Mars 3' --resample").status, LP_OK);
    cr_assert_not(holds(out, "a stand-in for the notice"));
}

Test(chitu, another_extension_of_the_same_format_keeps_the_container) {
    const char *path = sample(cbddlp(1, 1, 0)), *out = test_path("out.photon");
    cr_assert_eq(handmade_convert(path, out, "").status, LP_OK);
    every_byte_same(path, out);
}

Test(chitu, previews_are_read_and_carried_across) {
    const char *path = sample(ctb(3, 0));
    lp_context *ctx = test_context(NULL);
    for (const char *const *next = (const char *[]){"pwc", "cxdlp", "cxdlpv4", "phz", NULL};;
         next++) {
        lp_reader *reader;
        lp_preview picture = {0};
        ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
        ASSERT_OK(reader->codec->preview(reader, &picture, &err));
        size_t blue = 0, red = 0;
        for (const uint8_t *rgb = picture.rgb.data; rgb < picture.rgb.data + picture.rgb.size;
             rgb += 3) {
            red += rgb[0] == 255 && rgb[1] + rgb[2] == 0;
            blue += rgb[2] == 255 && rgb[0] + rgb[1] == 0;
        }
        cr_assert(blue > 0 && red >= 6 * blue, "%s: %zu red, %zu blue", path, red, blue);
        lp_buffer_release(&picture.rgb);
        lp_reader_close(reader);
        if (!*next)
            break;
        const char *out = test_path(test_format("out.%s", *next));
        lp_error result = handmade_convert(path, out, "");
        cr_assert_eq(result.status, LP_OK, "%s", result.message);
        path = out;
    }
    lp_context_destroy(ctx);
}

Test(chitu, the_ciphers_give_the_known_values) {
    const char *first[] = {[LP_CIPHER_CTB] = "\x4E\x05\x1E\x24\x11\x6A\x96\x78",
                           [LP_CIPHER_PHZ] = "\xEC\x3A\xA7\xF2\x60\xDD\x8F\x40",
                           [LP_CIPHER_FDG] = "\x70\x50\x00\xBE\xF4\x4B\x17\x8F"};
    for (int cipher = 0; cipher < 3; cipher++) {
        uint8_t stream[203] = {0};
        lp_chitu_mask(cipher, 0x12345678, 1, stream, sizeof stream);
        cr_assert_arr_eq(stream, first[cipher], 8);
        uint32_t word = lp_load(stream, 4, LP_LITTLE),
                 step = lp_load(stream + 4, 4, LP_LITTLE) - word;
        for (uint32_t i = 0; i < sizeof stream; i++)
            cr_assert_eq(stream[i], (uint8_t)((word + i / 4 * step) >> i % 4 * 8));
    }
    uint8_t signature[32];
    ASSERT_OK(lp_chitu_sign((uint8_t[8]){0}, signature, &err));
    cr_assert_eq(lp_load(signature, 8, LP_BIG), 0x1e9c9a1e7689201e);
    cr_assert_eq(lp_load(signature + 24, 8, LP_BIG), 0x13d35ee71acf87dc);
}
