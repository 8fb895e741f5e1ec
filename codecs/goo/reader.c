/* Reading goo files, and the codec's descriptor. */
#include <string.h>

#include "codecs/common/preview.h"
#include "codecs/goo/codes.h"
#include "codecs/goo/goo.h"
#include "engine/context.h"

static bool sniff(const lp_file *file, lp_bytes head) {
    (void)file;
    const char *bytes = head.data;
    return head.size >= 12 && bytes[0] == 'V' && memcmp(bytes + 4, GOO_TAG, GOO_TAG_BYTES) == 0;
}

/* Takes the layer at `*at`, and moves on to the next. */
static lp_status follow_link(const lp_file *file, goo_file *goo, uint64_t *at, lp_stack *stack,
                             uint32_t index, lp_error *err) {
    uint8_t link[GOO_RECORD_BYTES + 4];
    LP_TRY(lp_file_read(file, *at, link, sizeof link, err));
    LP_TRY(lp_goo_read_record(link, goo->order, stack, index, err));
    lp_file_part image = {*at + sizeof link, lp_load(link + GOO_RECORD_BYTES, 4, goo->order) + 2};
    if (image.size > file->size - image.at)
        return lp_fail(err, LP_ERR_CORRUPT,
                       "the file is cut short or damaged: it ends in this layer");
    *at = image.at + image.size;
    LP_TRY(lp_buffer_append(&goo->records, link, GOO_RECORD_BYTES, err));
    return LP_ARRAY_PUSH(&goo->images, &image, err);
}

static lp_status follow_chain(lp_reader *reader, goo_file *goo, lp_error *err) {
    goo->extension = (goo_extension){.strips = 1, .bits = 8};
    goo->tail_at = goo->front_bytes;
    for (uint32_t i = 0; i < reader->stack.layer_count; i++) {
        lp_status status = follow_link(&reader->file, goo, &goo->tail_at, &reader->stack, i, err);
        if (status != LP_OK) {
            lp_error_place(err, "layer %u", i);
            return status;
        }
    }
    uint8_t tag[GOO_TAG_BYTES];
    LP_TRY(lp_file_read(&reader->file, goo->tail_at + 3, tag, sizeof tag, err));
    if (memcmp(tag, GOO_TAG, sizeof tag) != 0)
        return lp_fail(err, LP_ERR_CORRUPT,
                       "the file is damaged: no end mark follows its %u layers",
                       reader->stack.layer_count);
    return LP_OK;
}

static lp_status open_goo(lp_reader *reader, lp_error *err) {
    goo_file *goo = reader->state;
    goo->records.pool = goo->images.buffer.pool = reader->ctx->pool;
    LP_TRY(lp_goo_read_header(&reader->file, goo, &reader->stack, err));
    return goo->is_v5 ? lp_goo5_read_index(reader, goo, err) : follow_chain(reader, goo, err);
}

/* An image is read in pieces of this size, which stay in the cache while they are summed and
 * decoded. So a worker never holds all the bytes of a dense layer. */
enum { PIECE_BYTES = 384 << 10, TAIL_BYTES = 3 }; /* the tail is the checksum and the end mark */

static lp_status decode_piece(const goo_file *goo, lp_code_piece *piece, lp_sink *sink,
                              lp_error *err) {
    const struct lp_codec_simd *coders = sink->simd->codecs;
    return goo->is_v5 ? coders->goo5_decode(piece, (1U << goo->extension.bits) - 1, sink, err)
                      : coders->goo3_decode(piece, sink, err);
}

static lp_status fail_marks(lp_error *err) {
    return lp_fail(err, LP_ERR_CORRUPT, "its image is damaged: a start or end mark is missing");
}

/* A wrong mark or checksum explains wrong codes, so it reads on after those to the image's end. */
static lp_status decode_image(const lp_reader *reader, uint32_t index, lp_file_part image,
                              lp_buffer *bytes, lp_sink *sink, lp_error *err) {
    lp_code_piece piece = {0};
    lp_status status = LP_OK;
    uint8_t sum = 0;
    for (bool is_first = true, is_last = false; !is_last; is_first = false) {
        is_last = image.size <= PIECE_BYTES + LP_CODE_BYTES + TAIL_BYTES;
        piece.overhang = is_last ? 0 : LP_CODE_BYTES;
        bytes->size = 0;
        LP_TRY(lp_file_load(&reader->file, image.at,
                            is_last ? image.size : PIECE_BYTES + piece.overhang, bytes, err));
        if (is_first && bytes->data[0] != GOO_IMAGE_MARK)
            return fail_marks(err);
        const uint8_t *start = piece.at = bytes->data + is_first;
        piece.end = bytes->data + (is_last ? bytes->size - TAIL_BYTES : PIECE_BYTES);
        if (status == LP_OK)
            status = decode_piece(reader->state, &piece, sink, err);
        const uint8_t *stop = status == LP_OK ? piece.at : piece.end;
        sum += (uint8_t)~lp_goo_checksum((lp_bytes){start, (size_t)(stop - start)});
        image.at += (size_t)(stop - bytes->data);
        image.size -= (size_t)(stop - bytes->data);
    }
    if (memcmp(piece.end + 1, "\r\n", 2) != 0)
        return fail_marks(err);
    if (sum + *piece.end != 255)
        LP_TRY(lp_reader_bad_checksum(reader, index, err));
    return status;
}

static lp_status decode_strip(const lp_reader *reader, uint32_t index, uint32_t strip,
                              const uint8_t *alike, lp_buffer *bytes, lp_buffer *layer,
                              lp_error *err) {
    const goo_file *goo = reader->state;
    lp_file_part image = goo_image(goo, index, strip);
    if (image.size < GOO_FRAME_BYTES)
        return fail_marks(err);
    lp_sink sink;
    uint32_t width = reader->stack.width / goo->extension.strips, height = reader->stack.height;
    uint64_t runs =
        LP_MIN(LP_MIN(image.size, reader->file.size) * 11 / 16, (uint64_t)width * height);
    LP_TRY(lp_sink_start_merging(&sink, reader->ctx->simd, layer, width, height, (size_t)runs,
                                 alike, err));
    LP_TRY(decode_image(reader, index, image, bytes, &sink, err));
    return lp_sink_finish(&sink, reader, err);
}

static lp_status join_strips(const lp_layer *left, const lp_layer *right, lp_buffer *out,
                             lp_error *err) {
    LP_TRY(lp_layer_start(out, left->width + right->width, left->height,
                          (size_t)lp_layer_runs(left) + lp_layer_runs(right), err));
    for (uint32_t y = 0; y < left->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        const lp_run *runs = lp_layer_row(right, y);
        uint32_t count = lp_layer_row_runs(right, y), shift = lp_run_make(left->width, 0);
        row.count = lp_layer_row_runs(left, y);
        memcpy(row.runs, lp_layer_row(left, y), sizeof(lp_run) * row.count);
        row.count -= lp_run_grey(row.runs[row.count - 1]) == lp_run_grey(runs[0]);
        lp_run *to = row.runs + row.count;
        for (size_t i = 0; i < count; i++)
            to[i] = runs[i] + shift;
        row.count += count;
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

static lp_status decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    uint32_t strips = ((const goo_file *)reader->state)->extension.strips;
    lp_buffer *bytes = &scratch[0], *next = &scratch[1], *left = strips > 1 ? &scratch[2] : layer;
    LP_TRY(decode_strip(reader, index, 0, alike, bytes, left, err));
    for (uint32_t strip = 1; strip < strips; strip++) {
        lp_buffer *joined = strip + 1 == strips ? layer : &scratch[2 + strip % 2];
        LP_TRY(decode_strip(reader, index, strip, alike, bytes, next, err));
        LP_TRY(join_strips(lp_layer_in(left), lp_layer_in(next), joined, err));
        left = joined;
    }
    return LP_OK;
}

static lp_status decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    return decode_merging(reader, index, NULL, scratch, layer, err);
}

static lp_status preview(const lp_reader *reader, lp_preview *largest, lp_error *err) {
    return lp_preview_read565(&reader->file, GOO_LARGE_PREVIEW_AT, GOO_LARGE_PREVIEW_SIDE,
                              GOO_LARGE_PREVIEW_SIDE, ((const goo_file *)reader->state)->order,
                              largest, err);
}

static void close_goo(void *state) {
    goo_file *goo = state;
    lp_buffer_release(&goo->records);
    lp_buffer_release(&goo->images.buffer);
}

static bool serves(const lp_reader *reader, const char *extension) {
    return strcmp(extension, "prz") != 0 || !((const goo_file *)reader->state)->is_v5;
}

const lp_codec lp_codec_goo = {
    .name = "goo",
    .extensions = (const char *const[]){"goo", "prz", NULL},
    .sniff = sniff,
    .reader_size = sizeof(goo_file),
    .open = open_goo,
    .decode = decode,
    .decode_merging = decode_merging,
    .preview = preview,
    .close = close_goo,
    .writer_size = sizeof(goo_writer),
    .serves = serves,
    .capacity = lp_goo_capacity,
    .begin = lp_goo_begin,
    .encode = lp_goo_encode,
    .can_copy = lp_goo_can_copy,
    .copy = lp_goo_copy,
    .append = lp_goo_append,
    .finish = lp_goo_finish,
    .discard = lp_goo_discard,
};
