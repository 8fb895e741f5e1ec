/* Moving a chitu_header from and to the blocks of a file. */
#include <math.h>

#include "codecs/chitu/chitu.h"

enum { LARGEST_BLOCK = 4096 };

static bool is_present(const chitu_section *section, const chitu_header *header) {
    return header->version >= section->since &&
           (section->part == CHITU_HEAD || header->at[section->part]);
}

/* The start of the section's block, up to its last field. Blocks misstate their sizes, so those
 * count only where AES needs the whole. */
static lp_status block_of(const chitu_section *section, const chitu_header *header,
                          lp_file_part *block, lp_error *err) {
    *block = (lp_file_part){header->at[section->part],
                            section->offset + lp_fields_size(section->fields)};
    if (section->part != CHITU_SETTINGS)
        return LP_OK;
    uint32_t size = header->size[CHITU_SETTINGS];
    if (size < block->size || size > LARGEST_BLOCK)
        return lp_fail(err, LP_ERR_CORRUPT, "the settings are said to take %u bytes", size);
    block->size = size;
    return LP_OK;
}

lp_status lp_chitu_read_header(const lp_file *file, const chitu_variant *variant,
                               chitu_header *header, lp_error *err) {
    for (const chitu_section *section = variant->sections; section->fields; section++) {
        if (section->write_only || !is_present(section, header))
            continue;
        uint8_t bytes[LARGEST_BLOCK];
        lp_file_part block;
        LP_TRY(block_of(section, header, &block, err));
        LP_TRY(lp_file_read(file, block.at, bytes, block.size, err));
        if (section->part == CHITU_SETTINGS)
            LP_TRY(lp_chitu_decrypt(bytes, block.size, err));
        lp_bytes fields = {bytes + section->offset, block.size - section->offset};
        LP_TRY(lp_fields_read(section->fields, LP_LITTLE, fields, header, err));
    }
    return LP_OK;
}

lp_status lp_chitu_claim_blocks(lp_splice *splice, const chitu_variant *variant,
                                const chitu_header *header, lp_error *err) {
    lp_file_part blocks[CHITU_PART_COUNT] = {0};
    for (const chitu_section *section = variant->sections; section->fields; section++) {
        lp_file_part block = {0};
        if (is_present(section, header))
            LP_TRY(block_of(section, header, &block, err));
        if (block.size > blocks[section->part].size)
            blocks[section->part] = block;
    }
    for (int part = 0; part < CHITU_PART_COUNT; part++)
        LP_TRY(lp_splice_claim(splice, blocks[part], LP_USE_KEPT, err));
    return LP_OK;
}

lp_status lp_chitu_write_header(lp_splice *splice, const chitu_variant *variant,
                                const chitu_header *old, const chitu_header *now,
                                const chitu_header *was, lp_error *err) {
    for (const chitu_section *section = variant->sections; section->fields; section++) {
        if (!is_present(section, old))
            continue;
        uint8_t bytes[LARGEST_BLOCK];
        lp_file_part block;
        LP_TRY(block_of(section, old, &block, err));
        LP_TRY(lp_splice_get(splice, block, bytes, err));
        if (section->part == CHITU_SETTINGS)
            LP_TRY(lp_chitu_decrypt(bytes, block.size, err));
        LP_TRY(lp_fields_write(section->fields, LP_LITTLE, bytes + section->offset,
                               block.size - section->offset, now, was, err));
        if (section->part == CHITU_SETTINGS)
            LP_TRY(lp_chitu_encrypt(bytes, block.size, err));
        LP_TRY(lp_splice_put(splice, block, bytes, err));
    }
    return LP_OK;
}

lp_capacity lp_chitu_capacity(const lp_writer *writer, const chitu_variant *variant,
                              uint32_t version) {
    chitu_header header = {.version = version};
    for (const chitu_slot *slot = variant->slots; slot->part != CHITU_TABLE; slot++)
        header.at[slot->part] = version >= slot->since;
    if (writer->base) {
        header = ((const chitu_file *)writer->base->state)->header;
        variant = ((const chitu_file *)writer->base->state)->variant;
    }
    const chitu_layers *layers = variant->layers;
    lp_capacity can = {.layer = lp_fields_settings(layers->row, offsetof(chitu_entry, settings))};
    for (const chitu_section *section = layers->record; section->fields; section++)
        if (header.version >= LP_MAX(section->since, layers->record_since))
            can.layer |= lp_fields_settings(section->fields, offsetof(chitu_entry, settings));
    for (const chitu_section *section = variant->sections; section->fields; section++) {
        if (!is_present(section, &header))
            continue;
        can.header |= lp_fields_settings(section->fields, offsetof(chitu_header, stack.normal));
        can.bottom |= lp_fields_settings(section->fields, offsetof(chitu_header, stack.bottom));
    }
    can.ramp = LP_RAMP_COUNTED; /* or, in the variants with no flag, it is in the rows alone */
    can.may_ignore_z = header.version < 3;
    return can;
}

lp_file_part lp_chitu_signature(const lp_file *file, const chitu_header *header) {
    uint64_t page = file->size > UINT32_MAX ? header->signature_page : 0;
    return (lp_file_part){page << 32 | header->at[CHITU_SIGNATURE], LP_CHITU_SIGNATURE_BYTES};
}

lp_settings lp_chitu_join_lifts(lp_settings settings) {
    if (isfinite(settings.of[LP_LIFT2]))
        settings.of[LP_LIFT] += settings.of[LP_LIFT2];
    return settings;
}

void lp_chitu_split_lifts(lp_settings *settings) {
    if (isfinite(settings->of[LP_LIFT2]))
        settings->of[LP_LIFT] -= settings->of[LP_LIFT2];
}
