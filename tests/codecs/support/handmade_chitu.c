#include "tests/codecs/support/handmade_chitu.h"

#include <libdeflate.h>

#include "codecs/chitu/chitu.h"

enum { SEED = 0x12345678 };

uint8_t handmade_repeats_grey(uint8_t grey, uint32_t planes) {
    (void)planes;
    return (uint8_t)(grey >= 248 ? 255 : grey / 2 * 2 + grey / 2 % 2);
}

static void add_repeats(lp_buffer *file, const handmade_print *print, uint32_t layer) {
    const uint8_t *pixels = test_pixel(&print->pixels, 0, 0, layer);
    size_t half = print->pixels.width / 2;
    for (size_t at = 0, length; at < 2 * half * print->pixels.height; at += length) {
        length = handmade_run(pixels, at, at - at % half + half, 0, 0);
        handmade_number(file, 1, 0x80 + LP_MIN(pixels[at] / 2, 0x7C));
        for (size_t more = length - 1; more; more -= LP_MIN(more, 125))
            handmade_number(file, 1, LP_MIN(more, 125));
    }
}

static bool is_flat(const handmade_kind *kind) {
    return kind->magic == CHITU_PHZ || kind->magic == CHITU_FDG;
}

static uint32_t seed_of(const handmade_kind *kind) {
    return kind->magic == CHITU_CBDDLP || kind->quirks & UNMASKED ? 0 : SEED;
}

static size_t add_runs(lp_buffer *file, const handmade_kind *kind, const handmade_print *print,
                       uint32_t layer, uint32_t plane) {
    size_t at = file->size;
    lp_cipher cipher = kind->magic == CHITU_PHZ ? LP_CIPHER_PHZ : LP_CIPHER_FDG;
    if (kind->magic == CHITU_CBDDLP)
        handmade_plane(file, print, layer, (int)(256 * (plane + 1) / kind->planes - 1));
    else if (is_flat(kind))
        add_repeats(file, print, layer);
    else
        handmade_seven_bit(file, print, layer);
    lp_chitu_mask(is_flat(kind) ? cipher : LP_CIPHER_CTB, seed_of(kind), layer, file->data + at,
                  file->size - at);
    return file->size - at;
}

static size_t add_preview(lp_buffer *file, size_t head_size) {
    size_t at = handmade_junk(file, head_size, 1);
    handmade_word(file, at, 4);
    handmade_word(file, at + 4, 2);
    handmade_word(file, at + 12, 6);
    handmade_word(file, at + 8, handmade_bytes(file, "\x20\xF8\x06\x30\x1F\x00", 6));
    return at;
}

/* Sets a pointer, and the length behind it. */
static void add_text(lp_buffer *file, size_t pointer, const char *text) {
    handmade_word(file, pointer, handmade_bytes(file, text, strlen(text)));
    handmade_word(file, pointer + 4, strlen(text));
}

static size_t add_resin(lp_buffer *file) {
    size_t at = handmade_junk(file, 40, 2);
    const size_t pointers[] = {16, 24, 8}, lengths[] = {12, 20, 28};
    for (size_t i = 0; i < 3; i++) {
        handmade_word(file, at + pointers[i], handmade_bytes(file, "resin", 5));
        handmade_word(file, at + lengths[i], 5);
    }
    return at;
}

/* All but its totals, which wait for the layers. */
static void fill_v4(lp_buffer *file, size_t at) {
    add_text(file, at + 72, "a stand-in for the notice");
    handmade_word(file, at + 48, 1);
}

static void fill_totals(lp_buffer *file, size_t v4, const handmade_print *print, size_t largest) {
    double seconds = 0;
    for (uint32_t i = 0; i < print->pixels.layers; i++)
        seconds += print->layers[i].exposure + 1.75;
    handmade_real(file, v4 + 40, (float)seconds);
    handmade_word(file, v4 + 44, largest);
    handmade_word(file, v4 + 52, print->pixels.layers - 1);
}

/* Where a variant's header has each field. */
typedef struct {
    size_t display, layer_height, bottom_layers, width, count, time, height, seed;
    size_t large_preview, small_preview, table, machine, motion;
} offsets;

/* Junk there would read as the placeholders of a tilting vat. The resin follows them, and 0 there
 * stays 0 in an edit. */
static void fill_lifts(lp_buffer *file, size_t motion) {
    for (size_t i = 0; i < 5; i++)
        handmade_real(file, motion + 4 * i, i == 0 || i == 2 ? 5 : 65);
    handmade_real(file, motion + 20, 0);
}

static void fill_header(lp_buffer *file, const offsets *at, const handmade_kind *kind,
                        const handmade_print *print) {
    handmade_real(file, at->display, 0.05F * (float)print->pixels.width);
    handmade_real(file, at->display + 4, 0.05F * (float)print->pixels.height);
    handmade_real(file, at->layer_height, 0.05F);
    handmade_real(file, at->layer_height + 4, print->exposure);
    handmade_real(file, at->layer_height + 8, 30);
    handmade_word(file, at->bottom_layers, 2);
    handmade_word(file, at->width, print->pixels.width);
    handmade_word(file, at->width + 4, print->pixels.height);
    handmade_word(file, at->count, print->pixels.layers);
    handmade_word(file, at->time, 0);
    handmade_real(file, at->height, print->layers[print->pixels.layers - 1].z);
    handmade_word(file, at->seed, seed_of(kind));
    if (at->motion)
        fill_lifts(file, at->motion);
}

/* Returns where the v4 block is, if there is one. */
static size_t add_blocks(lp_buffer *file, const handmade_kind *kind, const handmade_print *print) {
    handmade_word(file, 92, kind->planes);
    handmade_word(file, 84, handmade_junk(file, 60, 3));
    fill_lifts(file, file->size - 60);
    size_t slicer = handmade_junk(file, 76, 4);
    handmade_word(file, 104, slicer);
    handmade_word(file, slicer + 60, 0);
    file->data[slicer + 39] = (uint8_t)(print->per_layer_flag ? 0x10 * kind->version : 0);
    add_text(file, slicer + 28, "Test printer");
    if (kind->version < 4)
        return 0;
    size_t v4 = handmade_junk(file, 464, 5);
    handmade_word(file, slicer + 64, v4);
    fill_v4(file, v4);
    if (kind->version >= 5)
        handmade_word(file, v4 + 80, add_resin(file));
    return v4;
}

static size_t add_flat_blocks(lp_buffer *file, const handmade_kind *kind, size_t machine) {
    add_text(file, machine, "Test printer");
    if (kind->version < 4)
        return 0;
    size_t v4 = handmade_junk(file, 80, 5);
    handmade_word(file, 200, 0);
    handmade_word(file, 204, v4);
    fill_v4(file, v4);
    return v4;
}

static size_t add_plain_layer(lp_buffer *file, const handmade_kind *kind,
                              const handmade_print *print, uint32_t index, uint32_t plane,
                              lp_buffer *rows) {
    const handmade_layer *layer = &print->layers[index];
    size_t record = handmade_junk(file, kind->version >= 3 ? 84 : 0, layer->tag), data = file->size;
    size_t size = add_runs(file, kind, print, index, plane);
    size_t row = 36 * (plane * print->pixels.layers + index);
    handmade_real(rows, row, layer->z);
    handmade_real(rows, row + 4, layer->exposure);
    handmade_real(rows, row + 8, 0);
    handmade_word(rows, row + 12, data);
    handmade_word(rows, row + 16, size);
    handmade_word(rows, row + 24, data - record);
    if (kind->version >= 3) {
        memcpy(file->data + record, rows->data + row, 36);
        handmade_word(file, record + 36, 84 + size);
        handmade_layer_motion(file, record + 40, layer, kind->version >= 4);
    }
    if (kind->quirks & SHARED && index + 1 == print->pixels.layers) {
        memcpy(rows->data + row + 12, rows->data + row - 36 + 12, 4);
        file->size = record;
    }
    return size;
}

lp_buffer handmade_plain_chitu(const handmade_kind *kind, const handmade_print *print) {
    static const offsets ctb = {8, 32, 48, 52, 68, 76, 28, 100, 60, 72, 64, 0, 0};
    static const offsets phz = {76, 8, 20, 24, 40, 48, 72, 88, 32, 44, 36, 144, 108};
    static const offsets fdg = {80, 32, 12, 24, 8, 56, 76, 92, 44, 48, 52, 116, 136};
    const offsets *at = kind->magic == CHITU_PHZ ? &phz : kind->magic == CHITU_FDG ? &fdg : &ctb;
    lp_buffer file = {0}, rows = {0};
    uint32_t count = print->pixels.layers;
    handmade_junk(&file, is_flat(kind) ? 216 : kind->version == 1 ? 108 : 112, 0);
    handmade_word(&file, 0, kind->magic);
    handmade_word(&file, 4, kind->version);
    fill_header(&file, at, kind, print);
    if (kind->magic == CHITU_FDG) /* it has the resin elsewhere */
        handmade_real(&file, 104, 0);
    handmade_word(&file, at->large_preview, add_preview(&file, 32));
    size_t v4 = 0, largest = 0, table = 0;
    if (kind->version > 1)
        v4 = is_flat(kind) ? add_flat_blocks(&file, kind, at->machine)
                           : add_blocks(&file, kind, print);
    for (uint32_t row = 0; row < count * kind->planes; row++)
        handmade_junk(&rows, 36, print->layers[row % count].tag);
    for (uint32_t behind = 0; behind < 2; behind++) {
        handmade_gap(&file);
        if (behind == (kind->quirks & TABLE_LAST)) {
            handmade_word(&file, at->small_preview, add_preview(&file, 32));
            handmade_word(&file, at->table, table = handmade_junk(&file, rows.size, 0));
        }
        for (uint32_t i = 0; !behind && i < count * kind->planes; i++) {
            uint32_t index = kind->quirks & BACKWARDS ? count - 1 - i % count : i / kind->planes;
            uint32_t plane = kind->quirks & BACKWARDS ? i / count : i % kind->planes;
            size_t size = add_plain_layer(&file, kind, print, index, plane, &rows);
            largest = LP_MAX(largest, size);
        }
    }
    if (!(kind->quirks & (TRAILER | TABLE_LAST)))
        file.size -= strlen(HANDMADE_GAP);
    for (size_t i = 0; i < rows.size; i++)
        file.data[table + i] = rows.data[i];
    if (v4)
        fill_totals(&file, v4, print, largest);
    lp_buffer_release(&rows);
    return file;
}

static size_t add_wrapped_layer(lp_buffer *file, const handmade_kind *kind,
                                const handmade_print *print, uint32_t index, size_t row) {
    const handmade_layer *layer = &print->layers[index];
    size_t record = handmade_junk(file, 88, layer->tag);
    handmade_junk(file, kind->quirks & DATA_APART ? 5 : 0, 0);
    size_t data = file->size, size = add_runs(file, kind, print, index, 0);
    bool has_span = kind->quirks & SPANS && !layer->is_edited && layer->tag == index && size >= 48;
    const uint64_t words[][2] = {{0, 88},
                                 {12, 0},
                                 {16, data},
                                 {20, 0},
                                 {24, size},
                                 {32, 16 * has_span},
                                 {36, 32 * has_span}};
    for (size_t i = 0; i < LP_COUNT(words); i++)
        handmade_word(file, record + words[i][0], words[i][1]);
    handmade_real(file, record + 4, layer->z);
    handmade_real(file, record + 8, layer->exposure);
    handmade_layer_motion(file, record + 40, layer, true);
    if (has_span)
        ASSERT_OK(lp_chitu_encrypt(file->data + data + 16, 32, &err));
    if (kind->quirks & VENDOR_V5) {
        double pitch[] = {0.05F * (float)print->pixels.width, 0.05F * (float)print->pixels.height};
        double mm2 = handmade_lit(print, index) * (pitch[0] / print->pixels.width) *
                     (pitch[1] / print->pixels.height);
        handmade_real(file, handmade_bytes(file, (uint8_t[8]){0}, 8), (float)mm2);
    }
    handmade_word(file, row, record);
    handmade_word(file, row + 4, 0);
    handmade_word(file, row + 8, 88);
    return size;
}

lp_buffer handmade_wrapped_chitu(const handmade_kind *kind, const handmade_print *print) {
    enum { AT = 48, SIZE = 288, V4 = AT + 192 };
    static const offsets fields = {AT + 12,  AT + 36, AT + 52, AT + 56, AT + 64,  AT + 76, AT + 32,
                                   AT + 128, AT + 68, AT + 72, AT + 8,  AT + 160, AT + 84};
    lp_buffer file = {0};
    handmade_junk(&file, AT + SIZE, 0);
    const uint32_t words[][2] = {{0, CHITU_WRAPPED},  {4, SIZE}, {8, AT},
                                 {16, kind->version}, {20, 32},  {AT + 188, 0}};
    for (size_t i = 0; i < LP_COUNT(words); i++)
        handmade_word(&file, words[i][0], words[i][1]);
    fill_header(&file, &fields, kind, print);
    file.data[AT + 171] = print->per_layer_flag ? 0x40 : 0;
    handmade_word(&file, fields.large_preview, add_preview(&file, 16));
    handmade_word(&file, fields.small_preview, add_preview(&file, 16));
    add_text(&file, fields.machine, "Test printer");
    fill_v4(&file, V4);
    handmade_gap(&file);
    if (kind->version >= 5)
        handmade_word(&file, AT + 276, add_resin(&file));
    size_t table = file.size, largest = 0;
    handmade_word(&file, fields.table, table);
    for (uint32_t i = 0; i < print->pixels.layers; i++)
        handmade_junk(&file, 16, print->layers[i].tag);
    for (uint32_t i = 0; i < print->pixels.layers; i++) {
        size_t size = add_wrapped_layer(&file, kind, print, i, table + 16 * i);
        largest = LP_MAX(largest, size);
    }
    fill_totals(&file, V4, print, largest);
    size_t signature = handmade_junk(&file, 32, 0);
    handmade_word(&file, 24, signature);
    ASSERT_OK(lp_chitu_sign(file.data + AT, file.data + signature, &err));
    ASSERT_OK(lp_chitu_encrypt(file.data + AT, SIZE, &err));
    if (kind->quirks & TRAILER)
        handmade_gap(&file);
    if (kind->quirks & VENDOR_V5) {
        size_t end = handmade_junk(&file, 4, 0);
        handmade_word(&file, end, libdeflate_crc32(0, file.data, end));
    }
    return file;
}
