/* The Chitu codec: recognising its variants, choosing one for a new file, and the seals of the
 * AES-wrapped one. */
#include <string.h>

#include "codecs/chitu/chitu.h"
#include "codecs/common/checksum.h"
#include "engine/context.h"

extern const lp_codec lp_codec_chitu;

enum { CRC_BYTES = 4, STAND_IN_CRC = 0x6D4232B3 /* what some tools write in place of the CRC */ };

static bool sniff(const lp_file *file, lp_bytes head) {
    (void)file;
    return head.size >= 4 && lp_chitu_variant((uint32_t)lp_load(head.data, 4, LP_LITTLE));
}

static lp_status check_signature(const lp_reader *reader, lp_file_part signature, lp_error *err) {
    const chitu_header *header = &((const chitu_file *)reader->state)->header;
    uint8_t token[16], stored[LP_CHITU_SIGNATURE_BYTES], right[LP_CHITU_SIGNATURE_BYTES];
    LP_TRY(lp_file_read(&reader->file, header->at[CHITU_SETTINGS], token, sizeof token, err));
    LP_TRY(lp_file_read(&reader->file, signature.at, stored, sizeof stored, err));
    LP_TRY(lp_chitu_decrypt(token, sizeof token, err));
    LP_TRY(lp_chitu_sign(token, right, err));
    if (memcmp(stored, right, sizeof right) != 0)
        return lp_reader_bad_checksum(reader, LP_WHOLE_FILE, err);
    return LP_OK;
}

/* Version 5 may follow every layer's data with its area, which shows only as a gap. */
static bool has_areas(const lp_reader *reader, lp_file_part signature) {
    uint32_t count = reader->stack.layer_count;
    for (uint32_t i = 0; i < count; i++) {
        lp_file_part data = chitu_place_of(reader, i, 0)->data;
        uint64_t next = i + 1 < count ? chitu_place_of(reader, i + 1, 0)->record.at : signature.at;
        if (data.at + data.size + CHITU_AREA_BYTES != next)
            return false;
    }
    return true;
}

/* The rule for the last word is not proven, so a wrong one is only warned of. */
static lp_status check_trailer(lp_reader *reader, lp_file_part signature, lp_error *err) {
    chitu_file *self = reader->state;
    const lp_file *file = &reader->file;
    uint64_t trailer = file->size - signature.at - LP_CHITU_SIGNATURE_BYTES;
    bool is_v5 = self->header.version >= 5;
    self->has_areas = is_v5 && has_areas(reader, signature);
    if (trailer < CRC_BYTES && is_v5 && (trailer || self->has_areas))
        return lp_fail(err, LP_ERR_CORRUPT, "the file is cut short: its last word is missing");
    if (trailer < CRC_BYTES)
        return LP_OK;
    uint8_t word[CRC_BYTES];
    LP_TRY(lp_file_read(file, file->size - CRC_BYTES, word, sizeof word, err));
    uint32_t stored = (uint32_t)lp_load(word, CRC_BYTES, LP_LITTLE), crc = 0;
    if (stored == STAND_IN_CRC)
        return LP_OK;
    LP_TRY(lp_file_crc32(reader->ctx, file, file->size - CRC_BYTES, &crc, err));
    self->has_closing_crc = crc == stored;
    if (crc != stored && is_v5 && trailer == CRC_BYTES)
        lp_reader_warn_once(reader, LP_FLAW_OTHER,
                            "its last word is not its CRC-32, so the file may be damaged");
    return LP_OK;
}

static lp_status open_file(lp_reader *reader, lp_error *err) {
    chitu_file *self = reader->state;
    uint8_t head[20];
    LP_TRY(lp_file_read(&reader->file, 0, head, sizeof head, err));
    self->variant = lp_chitu_variant((uint32_t)lp_load(head, 4, LP_LITTLE));
    if (!self->variant)
        return lp_fail(err, LP_ERR_IO, "the file changed while it was being read");
    bool is_wrapped = self->variant->magic == CHITU_WRAPPED;
    self->header.version = (uint32_t)lp_load(head + (is_wrapped ? 16 : 4), 4, LP_LITTLE);
    LP_TRY(lp_chitu_open_header(reader, err));
    LP_TRY(lp_chitu_open_layers(reader, err));
    if (!is_wrapped)
        return LP_OK;
    lp_file_part signature = lp_chitu_signature(&reader->file, &self->header);
    LP_TRY(check_signature(reader, signature, err));
    return check_trailer(reader, signature, err);
}

/* ---- Writing ---- */

/* What a new file is, by its extension and the printer's version. The first match counts. */
static const struct {
    const char *extension, *printer_version; /* NULL: any */
    uint32_t magic, version;
} kinds[] = {
    {"ctb", "2", CHITU_CTB, 2},
    {"ctb", "4", CHITU_CTB4, 4},
    {"ctb", "encrypted", CHITU_WRAPPED, 4},
    {"ctb", "GKtwo variant", CHITU_GKTWO, 4},
    {"ctb", NULL, CHITU_CTB, 3}, /* the last that needs no notice */
    {"jxs", NULL, CHITU_GKTWO, 4},
    {"cbddlp", NULL, CHITU_CBDDLP, 2},
    {"photon", NULL, CHITU_CBDDLP, 2},
    {"phz", NULL, CHITU_PHZ, 2},
    {"fdg", NULL, CHITU_FDG, 2},
};

static size_t kind_for(const char *extension, const char *printer_version) {
    size_t i = 0;
    while (i + 1 < LP_COUNT(kinds) &&
           (strcmp(kinds[i].extension, extension) != 0 ||
            (kinds[i].printer_version && strcmp(kinds[i].printer_version, printer_version) != 0)))
        i++;
    return i;
}

static bool serves(const lp_reader *reader, const char *extension) {
    const chitu_variant *own = ((const chitu_file *)reader->state)->variant;
    uint32_t magic = kinds[kind_for(extension, "")].magic;
    return magic == CHITU_CTB ? own->coding == CHITU_SEVEN_BIT : own->magic == magic;
}

static lp_capacity capacity(const lp_writer *writer) {
    size_t kind = kind_for(writer->extension, writer->variant);
    return lp_chitu_capacity(writer, lp_chitu_variant(kinds[kind].magic), kinds[kind].version);
}

static uint32_t magic_of(const lp_reader *reader) {
    bool is_chitu = reader && reader->codec == &lp_codec_chitu;
    return is_chitu ? ((const chitu_file *)reader->state)->variant->magic : 0;
}

/* The notice is the vendor's text, so it comes only from a file of the user's. UniFormation's
 * differs from Chitu's, and its printer is reported not to print with any other. */
static lp_status borrow_notice(const lp_writer *writer, uint32_t magic, lp_buffer *notice,
                               lp_error *err) {
    const lp_reader *input = writer->input;
    if (magic_of(input) && (magic_of(input) == CHITU_GKTWO) == (magic == CHITU_GKTWO)) {
        const chitu_header *header = &((const chitu_file *)input->state)->header;
        if (header->size[CHITU_NOTICE])
            return lp_file_load(&input->file, header->at[CHITU_NOTICE], header->size[CHITU_NOTICE],
                                notice, err);
    }
    if (input && magic == CHITU_GKTWO)
        return lp_fail(err, LP_ERR_USAGE,
                       "the GKtwo prints only files with its vendor's notice; `like` takes that "
                       "from any file that was sliced for it");
    lp_warn(writer->ctx,
            "%s: the vendor's notice of ctb 4 and later is left out, and the printer may want it; "
            "`like` takes it from a file of your slicer",
            writer->output.path);
    return LP_OK;
}

static bool has_closing_crc(const lp_writer *writer) {
    return writer->base && ((const chitu_file *)writer->base->state)->has_closing_crc;
}

static lp_status begin(lp_writer *writer, lp_error *err) {
    size_t kind = kind_for(writer->extension, writer->variant);
    uint32_t magic = kinds[kind].magic, base_magic = magic_of(writer->base);
    if (writer->base && magic == CHITU_GKTWO && base_magic != magic && base_magic != CHITU_WRAPPED)
        return lp_fail(err, LP_ERR_USAGE, "%s is %s, which the GKtwo does not print",
                       writer->base->file.path, writer->base->stack.format);
    if (writer->base)
        return lp_chitu_begin_from_base(writer, has_closing_crc(writer) ? CRC_BYTES : 0, err);
    lp_buffer notice = {.pool = writer->ctx->pool};
    lp_status status =
        kinds[kind].version >= 4 ? borrow_notice(writer, magic, &notice, err) : LP_OK;
    if (status == LP_OK)
        status = lp_chitu_begin_new(writer, lp_chitu_variant(magic), kinds[kind].version,
                                    lp_buffer_bytes(&notice), err);
    lp_buffer_release(&notice);
    return status;
}

static lp_status finish(lp_writer *writer, lp_error *err) {
    LP_TRY(lp_chitu_finish(writer, err));
    if (!has_closing_crc(writer))
        return LP_OK;
    lp_file written = lp_output_as_file(&writer->output);
    uint32_t crc = 0;
    uint8_t word[CRC_BYTES];
    LP_TRY(lp_file_crc32(writer->ctx, &written, written.size - CRC_BYTES, &crc, err));
    lp_store(word, CRC_BYTES, LP_LITTLE, crc);
    return lp_output_patch(&writer->output, written.size - CRC_BYTES, word, CRC_BYTES, err);
}

const lp_codec lp_codec_chitu = {
    .name = "Chitu",
    .extensions = (const char *const[]){"ctb", "cbddlp", "photon", "phz", "fdg", "jxs", NULL},
    .sniff = sniff,
    .reader_size = sizeof(chitu_file),
    .open = open_file,
    .decode = lp_chitu_decode,
    .decode_merging = lp_chitu_decode_merging,
    .preview = lp_chitu_read_preview,
    .close = lp_chitu_close,
    .writer_size = sizeof(chitu_writer),
    .serves = serves,
    .capacity = capacity,
    .begin = begin,
    .encode = lp_chitu_encode,
    .can_copy = lp_chitu_can_copy,
    .copy = lp_chitu_copy,
    .append = lp_chitu_append,
    .finish = finish,
    .discard = lp_chitu_discard,
};
