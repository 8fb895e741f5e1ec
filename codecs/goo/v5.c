/* The V5 container. After the header come its extension; the tables of records, images, resin
 * blocks and extension blocks; all records; all images; the blocks; and the MD5 of all that. */
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "codecs/goo/goo.h"

enum {
    RECORDS_MARK = 0xA1,
    IMAGES_MARK = 0xA2,
    BLOCKS_MARK = 0xA3, /* and 0xA4 */
    ENTRY_BYTES = 8,
    BLOCKS_HEAD_BYTES = 5,
    SHORT_FRONT = GOO_HEADER_BYTES + 15,
    LONG_FRONT = SHORT_FRONT + 4, /* with the offset of the table of extension blocks */
    RESIN_BYTES = 142,
    HASHED_BYTES = 256 << 10,
};

static const lp_field extension_fields[] = {
    {LP_FIELD("strips", 0, LP_U8, goo_extension, strips)},
    {LP_FIELD("records", 1, LP_U32, goo_extension, records_at)},
    {LP_FIELD("images", 5, LP_U32, goo_extension, images_at)},
    {LP_FIELD("resin", 9, LP_U32, goo_extension, blocks_at[0])},
    {LP_FIELD("bits", 14, LP_U8, goo_extension, bits)},
    {0},
};

static lp_file_part load_entry(const uint8_t *entry) {
    return (lp_file_part){lp_load(entry, 4, LP_LITTLE), lp_load(entry + 4, 4, LP_LITTLE)};
}

static lp_status store_entry(uint8_t *entry, lp_file_part extent, lp_error *err) {
    if (extent.at + extent.size > UINT32_MAX)
        return lp_fail(err, LP_ERR_LIMIT, "a goo V5 file cannot pass 4 GiB");
    lp_store(entry, 4, LP_LITTLE, extent.at);
    lp_store(entry + 4, 4, LP_LITTLE, extent.size);
    return LP_OK;
}

/* The MD5 of the first `size` bytes, in hexadecimal. It means nothing once `*give_up` is set. */
static lp_status digest(const lp_file *file, uint64_t size, const bool *give_up,
                        char text[GOO_MD5_BYTES + 1], lp_error *err) {
    lp_buffer piece = {0};
    uint8_t sum[EVP_MAX_MD_SIZE];
    EVP_MD_CTX *md5 = EVP_MD_CTX_new();
    /* The sum finds damage and guards no secret, so a system in FIPS mode may compute it too. */
    EVP_MD *method = EVP_MD_fetch(NULL, "MD5", "-fips");
    bool hashed = md5 && method && EVP_DigestInit_ex(md5, method, NULL);
    lp_status status = LP_OK;
    for (uint64_t at = 0; hashed && status == LP_OK && at < size; at += HASHED_BYTES) {
        if (give_up && __atomic_load_n(give_up, __ATOMIC_RELAXED))
            break;
        piece.size = 0;
        status = lp_file_load(file, at, LP_MIN(size - at, HASHED_BYTES), &piece, err);
        hashed = EVP_DigestUpdate(md5, piece.data, piece.size);
    }
    hashed = hashed && EVP_DigestFinal_ex(md5, sum, NULL);
    EVP_MD_CTX_free(md5);
    EVP_MD_free(method);
    lp_buffer_release(&piece);
    LP_TRY(status);
    if (!hashed)
        return lp_fail(err, LP_ERR_IO, "OpenSSL could not compute an MD5");
    for (int i = 0; i < GOO_MD5_BYTES / 2; i++)
        snprintf(text + 2 * i, 3, "%02x", sum[i]);
    return LP_OK;
}

/* ---- Reading ---- */

/* Appends a table, mark included. */
static lp_status load_table(const lp_file *file, uint64_t at, int mark, uint64_t bytes,
                            lp_buffer *out, lp_error *err) {
    size_t start = out->size;
    LP_TRY(lp_file_load(file, at, bytes, out, err));
    if (out->data[start] != mark)
        return lp_fail(err, LP_ERR_CORRUPT, "the table %X is not where the header says", mark);
    return LP_OK;
}

static lp_status load_block_table(const lp_file *file, const goo_extension *extension, int kind,
                                  lp_buffer *out, lp_error *err) {
    uint8_t head[BLOCKS_HEAD_BYTES];
    LP_TRY(lp_file_read(file, extension->blocks_at[kind], head, sizeof head, err));
    return load_table(file, extension->blocks_at[kind], BLOCKS_MARK + kind,
                      sizeof head + ENTRY_BYTES * lp_load(head + 1, 4, LP_LITTLE), out, err);
}

static lp_status check_strips(const goo_extension *extension, uint32_t width, lp_status status,
                              lp_error *err) {
    if (extension->strips && width % extension->strips == 0)
        return LP_OK;
    return lp_fail(err, status, "a width of %u cannot be cut into %u equal strips", width,
                   extension->strips);
}

static lp_status read_extension(const lp_reader *reader, goo_file *goo, lp_error *err) {
    uint8_t bytes[LONG_FRONT - GOO_HEADER_BYTES];
    goo_extension *extension = &goo->extension;
    LP_TRY(lp_file_read(&reader->file, GOO_HEADER_BYTES, bytes, sizeof bytes, err));
    LP_TRY(lp_fields_read(extension_fields, LP_LITTLE, (lp_bytes){bytes, sizeof bytes}, extension,
                          err));
    goo->front_bytes = extension->records_at;
    if (goo->front_bytes >= LONG_FRONT)
        extension->blocks_at[1] = (uint32_t)lp_load(bytes + sizeof bytes - 4, 4, LP_LITTLE);
    if (goo->front_bytes < SHORT_FRONT)
        return lp_fail(err, LP_ERR_CORRUPT, "the tables are said to lie inside the header");
    if (extension->bits < 1 || extension->bits > 8)
        return lp_fail(err, LP_ERR_CORRUPT, "a pixel is said to have %u bits", extension->bits);
    return check_strips(extension, reader->stack.width, LP_ERR_CORRUPT, err);
}

static lp_status read_records(lp_reader *reader, goo_file *goo, lp_buffer *table, lp_error *err) {
    size_t count = reader->stack.layer_count;
    LP_TRY(load_table(&reader->file, goo->extension.records_at, RECORDS_MARK,
                      1 + ENTRY_BYTES * count, table, err));
    for (size_t i = 0; i < count; i++) {
        lp_status status =
            lp_file_load(&reader->file, load_entry(table->data + 1 + ENTRY_BYTES * i).at,
                         GOO_RECORD_BYTES, &goo->records, err);
        if (status == LP_OK)
            status = lp_goo_read_record(goo->records.data + GOO_RECORD_BYTES * i, LP_LITTLE,
                                        &reader->stack, (uint32_t)i, err);
        if (status != LP_OK) {
            lp_error_place(err, "layer %zu", i);
            return status;
        }
    }
    return LP_OK;
}

static lp_status read_images(const lp_reader *reader, goo_file *goo, lp_buffer *table,
                             lp_error *err) {
    uint64_t count = (uint64_t)reader->stack.layer_count * goo->extension.strips;
    table->size = 0;
    LP_TRY(load_table(&reader->file, goo->extension.images_at, IMAGES_MARK, 1 + ENTRY_BYTES * count,
                      table, err));
    for (size_t i = 0; i < count; i++) {
        lp_file_part image = load_entry(table->data + 1 + ENTRY_BYTES * i);
        goo->tail_at = LP_MAX(goo->tail_at, image.at + image.size);
        if (goo->tail_at + GOO_MD5_BYTES > reader->file.size)
            return lp_fail(err, LP_ERR_CORRUPT,
                           "layer %zu: the file is cut short or damaged: it ends too early",
                           i / goo->extension.strips);
        LP_TRY(LP_ARRAY_PUSH(&goo->images, &image, err));
    }
    return LP_OK;
}

static lp_status check_md5(const lp_reader *reader, const lp_file *file, bool *agrees,
                           lp_error *err) {
    char stored[GOO_MD5_BYTES], computed[GOO_MD5_BYTES + 1];
    uint64_t size = file->size - GOO_MD5_BYTES;
    LP_TRY(lp_file_read(file, size, stored, sizeof stored, err));
    LP_TRY(digest(file, size, &reader->is_closing, computed, err));
    *agrees = strncasecmp(stored, computed, sizeof stored) == 0;
    return LP_OK;
}

lp_status lp_goo5_read_index(lp_reader *reader, goo_file *goo, lp_error *err) {
    LP_TRY(read_extension(reader, goo, err));
    lp_buffer table = {.pool = goo->images.buffer.pool};
    lp_status status = read_records(reader, goo, &table, err);
    if (status == LP_OK)
        status = read_images(reader, goo, &table, err);
    lp_buffer_release(&table);
    reader->check_file_sum = check_md5;
    return status;
}

/* ---- Writing ---- */

/* Appends `size` bytes that are zero but for the first, and gives their offset. */
static lp_status add_part(lp_buffer *front, int mark, size_t size, uint32_t *at, lp_error *err) {
    *at = (uint32_t)front->size;
    LP_TRY(lp_buffer_resize(front, *at + size, err));
    memset(front->data + *at, 0, size);
    front->data[*at] = (uint8_t)mark;
    return LP_OK;
}

/* The entries keep the base's offsets until the blocks are written. */
static lp_status add_block_tables(const lp_writer *writer, goo_front *self, lp_error *err) {
    uint32_t *blocks_at = self->extension.blocks_at;
    if (!writer->base) {
        LP_TRY(
            add_part(&self->front, BLOCKS_MARK, BLOCKS_HEAD_BYTES + ENTRY_BYTES, blocks_at, err));
        self->front.data[blocks_at[0] + 1] = 1;
        return LP_OK;
    }
    const goo_extension *old = &((const goo_file *)writer->base->state)->extension;
    for (int kind = 0; kind < 2; kind++)
        if (old->blocks_at[kind]) {
            blocks_at[kind] = (uint32_t)self->front.size;
            LP_TRY(load_block_table(&writer->base->file, old, kind, &self->front, err));
        }
    if (blocks_at[1])
        lp_store(self->front.data + SHORT_FRONT, 4, LP_LITTLE, blocks_at[1]);
    return LP_OK;
}

lp_status lp_goo5_begin(lp_writer *writer, goo_front *self, lp_error *err) {
    goo_extension *extension = &self->extension;
    lp_buffer *front = &self->front;
    size_t count = writer->stack.layer_count;
    uint32_t at;
    *extension = writer->base ? ((const goo_file *)writer->base->state)->extension
                              : (goo_extension){.strips = 2, .bits = 3};
    LP_TRY(check_strips(extension, writer->stack.width, LP_ERR_REFUSED, err));
    if (!writer->base)
        LP_TRY(add_part(front, 0, SHORT_FRONT - GOO_HEADER_BYTES, &at, err));
    LP_TRY(add_part(front, RECORDS_MARK, 1 + ENTRY_BYTES * count, &extension->records_at, err));
    LP_TRY(add_part(front, IMAGES_MARK, 1 + ENTRY_BYTES * count * extension->strips,
                    &extension->images_at, err));
    LP_TRY(add_block_tables(writer, self, err));
    for (size_t i = 0; i < count; i++) {
        LP_TRY(add_part(front, 0, GOO_RECORD_BYTES, &at, err));
        LP_TRY(lp_goo_make_record(writer, LP_LITTLE, (uint32_t)i, front->data + at, err));
        LP_TRY(store_entry(front->data + extension->records_at + 1 + ENTRY_BYTES * i,
                           (lp_file_part){at, GOO_RECORD_BYTES}, err));
    }
    return lp_fields_write(extension_fields, LP_LITTLE, front->data + GOO_HEADER_BYTES,
                           SHORT_FRONT - GOO_HEADER_BYTES, extension, NULL, err);
}

lp_status lp_goo5_place_image(goo_front *self, size_t number, lp_file_part image, lp_error *err) {
    return store_entry(self->front.data + self->extension.images_at + 1 + ENTRY_BYTES * number,
                       image, err);
}

/* The printer is reported to want the resin named as the header's profile is. */
static lp_status write_new_resin(lp_writer *writer, goo_front *self, lp_error *err) {
    uint8_t resin[RESIN_BYTES] = {0x66, [RESIN_BYTES - 2] = '\r', '\n'};
    memcpy(resin + 1, self->front.data + GOO_PROFILE_AT, 32);
    lp_store_f32(resin + 132, LP_LITTLE, 1.1F);
    LP_TRY(store_entry(self->front.data + self->extension.blocks_at[0] + BLOCKS_HEAD_BYTES,
                       (lp_file_part){writer->output.size, sizeof resin}, err));
    return lp_output_append(&writer->output, resin, sizeof resin, err);
}

/* Carries all that followed the base's images, and after it any block that lay elsewhere. */
static lp_status carry_blocks(lp_writer *writer, goo_front *self, lp_error *err) {
    uint64_t old_tail = ((const goo_file *)writer->base->state)->tail_at;
    uint64_t tail = writer->output.size;
    LP_TRY(lp_goo_carry(writer, old_tail, writer->base->file.size - GOO_MD5_BYTES, err));
    for (int kind = 0; kind < 2; kind++) {
        uint8_t *table = self->front.data + self->extension.blocks_at[kind];
        uint64_t count = self->extension.blocks_at[kind] ? lp_load(table + 1, 4, LP_LITTLE) : 0;
        for (uint8_t *entry = table + BLOCKS_HEAD_BYTES; count--; entry += ENTRY_BYTES) {
            lp_file_part block = load_entry(entry), moved = {writer->output.size, block.size};
            if (block.at >= old_tail)
                moved.at = block.at - old_tail + tail;
            LP_TRY(store_entry(entry, moved, err));
            if (block.at < old_tail)
                LP_TRY(lp_goo_carry(writer, block.at, block.at + block.size, err));
        }
    }
    return LP_OK;
}

lp_status lp_goo5_finish(lp_writer *writer, goo_front *self, lp_error *err) {
    lp_output *output = &writer->output;
    LP_TRY(writer->base ? carry_blocks(writer, self, err) : write_new_resin(writer, self, err));
    LP_TRY(lp_output_patch(output, 0, self->front.data, self->front.size, err));
    char text[GOO_MD5_BYTES + 1];
    lp_file written = lp_output_as_file(output);
    LP_TRY(digest(&written, written.size, NULL, text, err));
    return lp_output_append(output, text, GOO_MD5_BYTES, err);
}
