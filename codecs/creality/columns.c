#include "codecs/creality/columns.h"

#include <string.h>

#include "engine/base/byte_order.h"
#include "engine/layer/vector.h"

typedef struct {
    uint32_t top, stop, x, grey; /* `stop` is the row below its last */
} line;

static inline line load_line(const uint8_t *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    word = lp_big_64(word) >> 16;
    return (line){(uint32_t)(word >> 35), (word >> 22 & 0x1FFF) + 1, word >> 8 & 0x3FFF,
                  word & 255};
}

/* Writes two more bytes. */
static inline void store_line(uint8_t *data, line run) {
    uint64_t word =
        (uint64_t)run.top << 35 | (uint64_t)(run.stop - 1) << 22 | run.x << 8 | run.grey;
    word = lp_big_64(word << 16);
    memcpy(data, &word, sizeof word);
}

/* A change is a pixel that differs from the one above: its column or row, times 256, plus its grey.
 * They are kept in groups, one for each row or column. */
static inline uint32_t change_make(uint32_t place, uint32_t grey) {
    return place << 8 | grey;
}

static lp_status zero_words(lp_buffer *buffer, size_t count, uint32_t **out, lp_error *err) {
    LP_TRY(LP_ARRAY_IN(buffer, count, out, err));
    memset(*out, 0, buffer->size);
    return LP_OK;
}

/* Turns the sizes of groups into their starts, and returns the sum. */
static uint32_t start_groups(uint32_t *groups, uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = groups[i];
        groups[i] = sum;
        sum += size;
    }
    return sum;
}

/* ---- Lines to rows ---- */

typedef enum { IN_ORDER, OUT_OF_ORDER, OFF_PANEL } line_order;

/* Counts each row's changes: one where a line starts, and one below it unless the next begins
 * there. */
static line_order count_changes(lp_bytes lines, uint32_t width, uint32_t height, uint32_t *rows) {
    const uint8_t *at = lines.data, *end = at + lines.size;
    uint32_t reached = 0, disorder = 0;
    for (; at < end; at += LP_LINE_BYTES) {
        line run = load_line(at);
        if (run.top >= run.stop || run.stop > height || run.x >= width)
            return OFF_PANEL;
        uint32_t start = run.x << 14 | run.top;
        disorder |= start < reached;
        rows[run.top] += start != reached || at == lines.data;
        rows[run.stop]++;
        reached = run.x << 14 | run.stop;
    }
    return disorder ? OUT_OF_ORDER : IN_ORDER;
}

/* Leaves `rows` at the end of each group. */
static void group_changes(lp_bytes lines, uint32_t *rows, uint32_t *changes) {
    const uint8_t *at = lines.data, *end = at + lines.size;
    for (uint32_t reached = UINT32_MAX; at < end; at += LP_LINE_BYTES) {
        line run = load_line(at);
        uint32_t next = rows[run.top] + ((run.x << 14 | run.top) != reached);
        changes[next - 1] = change_make(run.x, run.grey);
        rows[run.top] = next;
        changes[rows[run.stop]++] = change_make(run.x, 0);
        reached = run.x << 14 | run.stop;
    }
}

/* One row of pixels, with a mark for each block of 64 in which a run may end. */
enum { BLOCK = 64 };

typedef struct {
    _Alignas(64) uint8_t pixels[LP_LINE_MAX_WIDTH + BLOCK];
    uint8_t touched[LP_LINE_MAX_WIDTH / BLOCK + BLOCK];
} scan_line;

LP_INLINE lp_run *put_row(scan_line *scan, uint32_t width, lp_run *to) {
    static const uint8_t untouched[BLOCK];
    for (uint32_t first = 0; first * BLOCK < width; first += 64) {
        uint64_t blocks = lp_differences(scan->touched + first, untouched);
        for (; blocks; blocks &= blocks - 1) {
            uint32_t block = first + (uint32_t)__builtin_ctzll(blocks);
            lp_run *before = to;
            const uint8_t *pixels = scan->pixels + block * BLOCK;
            to = lp_collect_runs(to, pixels, lp_differences(pixels, pixels + 1), block * BLOCK, 1);
            scan->touched[block] = to != before;
        }
    }
    if (!scan->pixels[width - 1]) /* otherwise the black beyond the panel has ended the last run */
        *to++ = lp_run_make(width, 0);
    return to;
}

static lp_status build_rows(const uint32_t *rows, const uint32_t *changes, uint32_t width,
                            uint32_t height, lp_buffer *layer, lp_error *err) {
    scan_line scan = {0};
    LP_TRY(lp_layer_start(layer, width, height, rows[height] + height, err));
    for (uint32_t y = 0, i = 0; y < height; y++) {
        for (uint32_t stop = rows[y]; i < stop; i++) {
            uint32_t change = changes[i], x = change >> 8;
            scan.pixels[x] = (uint8_t)change;
            scan.touched[x / BLOCK] = scan.touched[(x - (x > 0)) / BLOCK] = 1;
        }
        lp_row row;
        LP_TRY(lp_layer_open_row(layer, &row, err));
        row.count = (uint32_t)(put_row(&scan, width, row.runs) - row.runs);
        lp_layer_close_row(layer, y, &row);
    }
    return LP_OK;
}

static lp_status append_column(const uint8_t *pixels, uint32_t x, uint32_t height, lp_buffer *out,
                               lp_error *err) {
    LP_TRY(lp_buffer_reserve(out, LP_LINE_BYTES * height + 8, err));
    for (uint32_t top = 0, y = 1; y <= height; y++) {
        if (y < height && pixels[y] == pixels[top])
            continue;
        store_line(out->data + out->size, (line){top, y, x, pixels[top]});
        out->size += pixels[top] ? LP_LINE_BYTES : 0;
        top = y;
    }
    return LP_OK;
}

/* For lines that are out of order or overlap: paints each column, later lines on top. */
static lp_status tidy_lines(lp_bytes lines, uint32_t width, uint32_t height, lp_buffer *scratch,
                            lp_buffer *out, lp_error *err) {
    const uint8_t *data = lines.data;
    uint32_t count = (uint32_t)(lines.size / LP_LINE_BYTES), *columns, *sorted;
    LP_TRY(zero_words(&scratch[0], width, &columns, err));
    LP_TRY(LP_ARRAY_IN(&scratch[1], count, &sorted, err));
    for (size_t i = 0; i < count; i++)
        columns[load_line(data + LP_LINE_BYTES * i).x]++;
    start_groups(columns, width);
    for (size_t i = 0; i < count; i++)
        sorted[columns[load_line(data + LP_LINE_BYTES * i).x]++] = (uint32_t)i;
    for (uint32_t x = 0, i = 0; x < width; x++) {
        if (i == columns[x])
            continue;
        uint8_t pixels[LP_LINE_MAX_HEIGHT] = {0};
        for (; i < columns[x]; i++) {
            line run = load_line(data + LP_LINE_BYTES * (size_t)sorted[i]);
            memset(pixels + run.top, (int)run.grey, run.stop - run.top);
        }
        LP_TRY(append_column(pixels, x, height, out, err));
    }
    return LP_OK;
}

static lp_status decode(lp_bytes lines, uint32_t width, uint32_t height, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    uint32_t *rows, *changes;
    LP_TRY(zero_words(&scratch[0], height + 1, &rows, err));
    line_order order = count_changes(lines, width, height, rows);
    if (order == OFF_PANEL)
        return lp_fail(err, LP_ERR_CORRUPT, "a line leaves the panel or runs backwards");
    if (order == OUT_OF_ORDER) {
        LP_TRY(tidy_lines(lines, width, height, scratch, &scratch[2], err));
        lines = lp_buffer_bytes(&scratch[2]);
        LP_TRY(zero_words(&scratch[0], height + 1, &rows, err));
        count_changes(lines, width, height, rows);
    }
    LP_TRY(LP_ARRAY_IN(&scratch[1], start_groups(rows, height + 1), &changes, err));
    group_changes(lines, rows, changes);
    return build_rows(rows, changes, width, height, layer, err);
}

/* ---- Rows to lines ---- */

/* Walks a row and the one above it. Each step waits for the last, so several walk in turns. */
typedef struct {
    const lp_run *above, *below;
    uint32_t *to, x;
} walker;

enum { WALKERS = 4 };

static inline void step(walker *walk) {
    lp_run above = *walk->above, below = *walk->below;
    uint32_t differs = lp_run_grey(above ^ below) != 0;
    *walk->to = change_make(walk->x, lp_run_grey(below));
    walk->to += differs;
    walk->x = LP_MIN(lp_run_end(LP_MIN(above, below)), (walk->x + 1) | (differs - 1));
    walk->above += lp_run_end(above) == walk->x;
    walk->below += lp_run_end(below) == walk->x;
}

/* Above the first row and below the last there is `black`. */
static const lp_run *row_or(const lp_layer *layer, uint32_t y, const lp_run *black) {
    return y < layer->height ? lp_layer_row(layer, y) : black;
}

static bool repeats_above(const lp_layer *layer, uint32_t y) {
    return y > 0 && y < layer->height &&
           lp_layer_row_runs(layer, y) == lp_layer_row_runs(layer, y - 1) &&
           memcmp(lp_layer_row(layer, y), lp_layer_row(layer, y - 1),
                  sizeof(lp_run) * lp_layer_row_runs(layer, y)) == 0;
}

/* Appends the changes of up to WALKERS rows, and notes how many each has. */
static lp_status walk_rows(const lp_layer *layer, const uint32_t *ys, uint32_t count,
                           uint32_t *sizes, lp_buffer *changes, lp_error *err) {
    const uint32_t width = layer->width, room = width + 17; /* odd, to spare the cache's sets */
    const lp_run black = lp_run_make(width, 0);
    LP_TRY(lp_buffer_reserve(changes, sizeof(uint32_t) * room * WALKERS, err));
    uint32_t *first = (uint32_t *)(changes->data + changes->size);
    walker walks[WALKERS];
    for (uint32_t k = 0; k < WALKERS; k++) {
        uint32_t y = ys[LP_MIN(k, count - 1)];
        walks[k] =
            (walker){row_or(layer, y - 1, &black), row_or(layer, y, &black), first + k * room, 0};
    }
    for (uint32_t furthest = 0; furthest < width;) {
        for (int k = 0; k < WALKERS; k++) {
            step(&walks[k]);
            furthest = LP_MAX(furthest, walks[k].x);
        }
    }
    for (uint32_t k = 0; k < count; k++) {
        walker walk = walks[k];
        while (walk.x < width)
            step(&walk);
        sizes[ys[k]] = (uint32_t)(walk.to - (first + k * room));
        memmove(changes->data + changes->size, first + k * room, sizeof(uint32_t) * sizes[ys[k]]);
        changes->size += sizeof(uint32_t) * sizes[ys[k]];
    }
    return LP_OK;
}

/* Lists the changes of each row, and of a black one below the last. */
static lp_status find_changes(const lp_layer *layer, uint32_t *sizes, lp_buffer *changes,
                              lp_error *err) {
    uint32_t ys[WALKERS], count = 0;
    changes->size = 0;
    for (uint32_t y = 0; y <= layer->height; y++) {
        if (!repeats_above(layer, y))
            ys[count++] = y;
        if (count == WALKERS || y == layer->height) {
            LP_TRY(walk_rows(layer, ys, count, sizes, changes, err));
            count = 0;
        }
    }
    return LP_OK;
}

static lp_status encode(const lp_layer *layer, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    uint32_t *rows, *columns, *sorted;
    LP_TRY(zero_words(&scratch[0], layer->height + 1, &rows, err));
    LP_TRY(find_changes(layer, rows, &scratch[1], err));
    const uint32_t *changes = (const uint32_t *)scratch[1].data;
    uint32_t count = (uint32_t)(scratch[1].size / sizeof *changes);

    LP_TRY(zero_words(&scratch[2], layer->width, &columns, err));
    LP_TRY(LP_ARRAY_IN(&scratch[3], count + 1, &sorted, err));
    for (uint32_t i = 0; i < count; i++)
        columns[changes[i] >> 8]++;
    start_groups(columns, layer->width);
    for (uint32_t y = 0, i = 0; y <= layer->height; y++)
        for (uint32_t stop = i + rows[y]; i < stop; i++)
            sorted[columns[changes[i] >> 8]++] = change_make(y, changes[i] & 255);
    sorted[count] = 0;

    /* Each column's last change is to black, and so starts no line. */
    LP_TRY(lp_buffer_reserve(out, LP_LINE_BYTES * (size_t)count + 8, err));
    uint8_t *to = out->data + out->size;
    for (uint32_t x = 0, i = 0; x < layer->width; x++) {
        for (uint32_t stop = columns[x]; i < stop; i++) {
            line run = {sorted[i] >> 8, sorted[i + 1] >> 8, x, sorted[i] & 255};
            store_line(to, run);
            to += run.grey ? LP_LINE_BYTES : 0;
        }
    }
    out->size = (size_t)(to - out->data);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->columns_decode = decode;
    simd->codecs->columns_encode = encode;
}
