#include "codecs/creality/creality.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codecs/common/checksum.h"
#include "codecs/common/fields.h"
#include "codecs/common/footprint.h"
#include "engine/context.h"

enum { TAG_STEM = 6, LONGEST_TAG = 64 };

lp_status lp_file_cursor_take(lp_file_cursor *cursor, void *data, size_t size, lp_error *err) {
    cursor->at += size;
    return lp_file_read(cursor->file, cursor->at - size, data, size, err);
}

lp_status lp_file_cursor_string(lp_file_cursor *cursor, char *text, size_t size, lp_error *err) {
    uint8_t count[4];
    LP_TRY(lp_file_cursor_take(cursor, count, sizeof count, err));
    lp_file_part string = {cursor->at, lp_load(count, sizeof count, LP_BIG)};
    LP_TRY(lp_file_part_check(cursor->file, string, err));
    cursor->at += string.size;
    memset(text, 0, size);
    return lp_file_read(cursor->file, string.at, text, LP_MIN(string.size, size - 1), err);
}

lp_status lp_creality_put_string(lp_buffer *out, const char *text, lp_error *err) {
    uint8_t count[4];
    lp_store(count, sizeof count, LP_BIG, strlen(text) + 1);
    LP_TRY(lp_buffer_append(out, count, sizeof count, err));
    return lp_buffer_append(out, text, strlen(text) + 1, err);
}

bool lp_creality_is_tag(const char *text) {
    return strncmp(text, LP_CREALITY_TAG, TAG_STEM) == 0;
}

bool lp_creality_sniff(lp_bytes head, uint32_t *version) {
    const char *bytes = head.data;
    if (head.size < 4 + TAG_STEM || !lp_creality_is_tag(bytes + 4))
        return false;
    uint64_t tag = lp_load(bytes, 4, LP_BIG);
    *version = 4 + tag + 2 <= head.size ? (uint32_t)lp_load(bytes + 4 + tag, 2, LP_BIG) : 0;
    return tag >= TAG_STEM && tag <= LONGEST_TAG;
}

lp_status lp_creality_read_opening(lp_reader *reader, lp_file_cursor *cursor, uint32_t *version,
                                   lp_error *err) {
    lp_stack *stack = &reader->stack;
    char tag[LONGEST_TAG];
    uint8_t word[2];
    *cursor = (lp_file_cursor){&reader->file, 0};
    LP_TRY(lp_file_cursor_string(cursor, tag, sizeof tag, err));
    LP_TRY(lp_file_cursor_take(cursor, word, sizeof word, err));
    *version = (uint32_t)lp_load(word, sizeof word, LP_BIG);
    if (*version < 2 || *version > 4)
        return lp_fail(err, LP_ERR_FORMAT, "cxdlp version %u is not supported; 2 to 4 are",
                       *version);
    snprintf(stack->format, sizeof stack->format, "cxdlp%u", *version);
    return lp_file_cursor_string(cursor, stack->machine, sizeof stack->machine, err);
}

static lp_status make_opening(const char *model, uint32_t version, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_creality_put_string(out, LP_CREALITY_TAG, err));
    LP_TRY(lp_buffer_append(out, (const uint8_t[]){0, (uint8_t)version}, 2, err));
    return lp_creality_put_string(out, model, err);
}

lp_status lp_creality_write_opening(lp_writer *writer, uint32_t version, lp_error *err) {
    if (!*writer->model_code)
        lp_warn(writer->ctx,
                "%s: it names no printer model, and Creality's printers take only files that name "
                "theirs; give `printer` or `like`",
                writer->output.path);
    lp_buffer opening = {.pool = writer->ctx->pool};
    lp_status status = make_opening(writer->model_code, version, &opening, err);
    if (status == LP_OK)
        status = lp_output_append(&writer->output, opening.data, opening.size, err);
    lp_buffer_release(&opening);
    return status;
}

/* Gives the checksum, and the end of the file that holds it: one byte of XOR, or a CRC-32 that
 * starts from 0 and is not inverted. */
static lp_status checksum(lp_context *ctx, const lp_file *file, uint32_t version, uint8_t *bytes,
                          lp_file_part *place, lp_error *err) {
    uint64_t body = file->size - LP_CREALITY_CHECKSUM_BYTES;
    uint32_t sum = UINT32_MAX, size = version == 2 ? 1 : LP_CREALITY_CHECKSUM_BYTES;
    LP_TRY(version == 2 ? lp_file_xor(ctx, file, body, &sum, err)
                        : lp_file_crc32(ctx, file, body, &sum, err));
    lp_store(bytes, size, LP_BIG, version == 2 ? sum : ~sum);
    *place = (lp_file_part){file->size - size, size};
    return LP_OK;
}

lp_status lp_creality_check_sum(const lp_reader *reader, const lp_file *file, bool *agrees,
                                lp_error *err) {
    uint8_t right[LP_CREALITY_CHECKSUM_BYTES], stored[LP_CREALITY_CHECKSUM_BYTES];
    lp_file_part place;
    uint32_t version = strcmp(reader->stack.format, "cxdlp2") == 0 ? 2 : 3;
    LP_TRY(checksum(reader->ctx, file, version, right, &place, err));
    LP_TRY(lp_file_read(file, place.at, stored, place.size, err));
    *agrees = memcmp(right, stored, place.size) == 0;
    return LP_OK;
}

lp_status lp_creality_seal(lp_writer *writer, uint32_t version, lp_error *err) {
    uint8_t bytes[LP_CREALITY_CHECKSUM_BYTES];
    lp_file_part place;
    lp_file written = lp_output_as_file(&writer->output);
    LP_TRY(checksum(writer->ctx, &written, version, bytes, &place, err));
    return lp_output_patch(&writer->output, place.at, bytes, place.size, err);
}

lp_status lp_creality_check_height(const lp_writer *writer, lp_error *err) {
    if (writer->stack.layer_height_mm >= 1e-6)
        return LP_OK;
    return lp_fail(err, LP_ERR_REFUSED,
                   "the layer height is 0, which would drive the plate into the screen");
}

lp_status lp_creality_area(const lp_writer *writer, const lp_layer *layer, lp_buffer *scratch,
                           uint32_t *area, lp_error *err) {
    lp_footprint lit;
    LP_TRY(lp_footprint_of(writer->ctx->simd, layer, writer->stored_grey, scratch, &lit, err));
    const double *pixel_mm = writer->stack.pixel_mm;
    *area = (uint32_t)fmin(round(1000.0 * lit.largest * pixel_mm[0] * pixel_mm[1]), UINT32_MAX);
    return LP_OK;
}
