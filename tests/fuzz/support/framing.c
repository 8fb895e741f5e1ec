/* Making a file of an input, with the seals and framing that a fuzzer could not guess. */
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "codecs/chitu/chitu.h"
#include "codecs/zip/zip.h"
#include "tests/fuzz/support/fuzz.h"

enum { LARGEST_FILE = 1 << 20, LPZ_HEADER = 0x184D2A5C };

static void expand_zeros(lp_bytes rest, lp_buffer *file) {
    fuzz_append(file, "", 0);
    while (rest.size) {
        lp_bytes plain = fuzz_take(&rest, FUZZ_ZEROS);
        fuzz_append(file, plain.data, plain.size);
        size_t count = rest.size >= 3 ? lp_load(rest.data, 3, LP_LITTLE) : LARGEST_FILE;
        if (file->size + count >= LARGEST_FILE || lp_buffer_reserve(file, count, NULL) != LP_OK)
            continue;
        memset(file->data + file->size, 0, count);
        file->size += count;
        rest = (lp_bytes){(const char *)rest.data + 3, rest.size - 3};
    }
}

static uint64_t word_at(const lp_buffer *file, size_t at) {
    return at + 4 <= file->size ? lp_load(file->data + at, 4, LP_LITTLE) : 0;
}

void fuzz_cipher_settings(lp_buffer *file, bool encrypt) {
    uint64_t size = word_at(file, 4), at = word_at(file, 8);
    if (word_at(file, 0) == CHITU_WRAPPED && at + size <= file->size)
        (encrypt ? lp_chitu_encrypt : lp_chitu_decrypt)(file->data + at, size, NULL);
}

static void seal_frame(uint8_t *frame, size_t size) {
    lp_store(frame + size - 4, 4, LP_LITTLE, libdeflate_crc32(0, frame, size - 4));
}

/* Its two checksums are the only ones that a reader cannot be told to ignore. */
static void seal_lpz(lp_buffer *file) {
    uint64_t header = 8 + word_at(file, 4), index = 8 * word_at(file, 24) + 20;
    if (word_at(file, 0) != LPZ_HEADER || header + index > file->size)
        return;
    seal_frame(file->data, header);
    seal_frame(file->data + file->size - index, index);
}

void fuzz_binary(const fuzz_case *test) {
    lp_buffer file = {0};
    expand_zeros(test->input, &file);
    fuzz_cipher_settings(&file, true);
    seal_lpz(&file);
    fuzz_path path = fuzz_write(test, "input", lp_buffer_bytes(&file));
    lp_buffer_release(&file);
    fuzz_use_file(test, path.text, test->choice % FUZZ_USES);
}

static lp_bytes take_entry(lp_bytes *rest, char name[200]) {
    lp_bytes content = fuzz_take(rest, FUZZ_CUT), line = fuzz_take(&content, "\n");
    size_t length = LP_MIN(line.size, 199);
    *(char *)mempcpy(name, line.data, length) = '\0';
    return content;
}

static void make_zip(lp_bytes rest, const char *path) {
    lp_output output;
    lp_zip zip = {.output = &output};
    lp_status status = lp_output_open(&output, path, false, NULL);
    while (status == LP_OK && rest.size) {
        char name[200];
        lp_bytes content = take_entry(&rest, name);
        lp_packing packing = {content.size, libdeflate_crc32(0, content.data, content.size),
                              LP_STORED};
        status = lp_zip_add(&zip, name, 0, packing, content, NULL);
    }
    FUZZ_REQUIRE(status == LP_OK && lp_zip_finish(&zip, NULL) == LP_OK &&
                     lp_output_flush(&output, NULL) == LP_OK &&
                     lp_output_commit(&output, NULL) == LP_OK,
                 "cannot write %s", path);
    lp_zip_release(&zip);
    lp_output_close(&output);
}

static void make_folder(const fuzz_case *test, const char *path) {
    mkdir(path, 0777);
    for (lp_bytes rest = test->input; rest.size;) {
        char name[200], inside[256];
        lp_bytes content = take_entry(&rest, name);
        snprintf(inside, sizeof inside, "input/%s", name);
        if (*name && *name != '.' && !strchr(name, '/') && !strstr(name, ".layerpipe-"))
            fuzz_write(test, inside, content);
    }
}

void fuzz_archive(const fuzz_case *test) {
    unsigned framing = test->choice / FUZZ_USES % FUZZ_FRAMINGS;
    fuzz_path path = fuzz_path_of(test, "input");
    if (framing == FUZZ_RAW_ZIP || !test->input.size)
        fuzz_write(test, "input", test->input);
    else if (framing == FUZZ_STORED_ZIP)
        make_zip(test->input, path.text);
    else
        make_folder(test, path.text);
    fuzz_use_file(test, path.text, test->choice % FUZZ_USES);
}
