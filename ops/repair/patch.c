#include "ops/repair/patch.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/base/sort.h"

lp_status lp_patch_add(lp_buffer *spans, const lp_layer *pixels, uint32_t layer, lp_stroke stroke,
                       lp_error *err) {
    const lp_run *run = lp_layer_find(pixels, stroke.start, stroke.y);
    for (uint32_t x = stroke.start; x < stroke.end; x = lp_run_end(*run++)) {
        lp_patch_span span = {lp_voxel_key(layer, stroke.y, x), stroke.change,
                              LP_MIN(lp_run_end(*run), stroke.end) - x, lp_run_grey(*run),
                              stroke.grey};
        if (span.was != span.now)
            LP_TRY(lp_buffer_append(spans, &span, sizeof span, err));
    }
    return LP_OK;
}

static int earlier_first(const void *one, const void *other) {
    const lp_patch_span *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

void lp_patch_sort(lp_buffer *spans) {
    lp_patch patch = lp_patch_in(spans);
    for (const lp_patch_span *span = patch.first; span != patch.end && span + 1 != patch.end;
         span++)
        if (span[0].start > span[1].start) {
            lp_sort(spans->data, spans->size / sizeof *span, sizeof *span, earlier_first);
            return;
        }
}

static uint64_t end_of(const lp_patch_span *span) {
    return span->start + span->length;
}

/* Moves on to place `at`. Returns the span that holds it, if any, and lowers `*next` to where
 * that answer changes. */
static const lp_patch_span *seek(lp_patch *patch, uint64_t at, uint64_t *next) {
    while (patch->first != patch->end && end_of(patch->first) <= at)
        patch->first++;
    if (patch->first == patch->end)
        return NULL;
    bool holds = patch->first->start <= at;
    *next = LP_MIN(*next, holds ? end_of(patch->first) : patch->first->start);
    return holds ? patch->first : NULL;
}

lp_status lp_patch_merge(lp_patch earlier, lp_patch later, lp_buffer *out, lp_error *err) {
    size_t guess = (size_t)(earlier.end - earlier.first) + (size_t)(later.end - later.first);
    LP_TRY(lp_buffer_reserve(out, guess * sizeof(lp_patch_span), err));
    for (uint64_t at = 0, next; at != UINT64_MAX; at = next) {
        next = UINT64_MAX;
        const lp_patch_span *under = seek(&earlier, at, &next), *over = seek(&later, at, &next);
        const lp_patch_span *first = under ? under : over, *last = over ? over : under;
        if (!first || first->was == last->now)
            continue;
        lp_patch_span piece = {at, last->change, (uint16_t)(next - at), first->was, last->now};
        LP_TRY(lp_buffer_append(out, &piece, sizeof piece, err));
    }
    return LP_OK;
}

static const lp_patch_span *first_from(lp_patch patch, uint64_t place) {
    while (patch.first != patch.end) {
        const lp_patch_span *middle = patch.first + (patch.end - patch.first) / 2;
        if (middle->start < place)
            patch.first = middle + 1;
        else
            patch.end = middle;
    }
    return patch.first;
}

lp_patch lp_patch_of_layer(lp_patch patch, uint32_t layer) {
    return (lp_patch){first_from(patch, lp_voxel_key(layer, 0, 0)),
                      first_from(patch, lp_voxel_key(layer + 1, 0, 0))};
}

/* Copies the columns from `x` up to `end`, whose first lies in `*run` or a later one. */
LP_INLINE void copy_columns(const lp_run **run, uint32_t x, uint32_t end, lp_row *row) {
    assert(row->runs);
    if (x == end)
        return;
    const lp_run *from = *run;
    while (lp_run_end(*from) <= x)
        from++;
    lp_row_put(row, end, lp_run_grey(*from)); /* only the first can join the run before it */
    lp_run *to = row->runs + row->count - 1;
    while (lp_run_end(*from) < end)
        *to++ = *from++;
    *to = lp_run_make(end, lp_run_grey(*from));
    *row = (lp_row){row->runs, (uint32_t)(to + 1 - row->runs), lp_run_grey(*from)};
    *run = from;
}

/* Copies the rows from `first` up to `end`, in one piece. */
static lp_status copy_rows(const lp_layer *layer, uint32_t first, uint32_t end, lp_buffer *out,
                           lp_error *err) {
    const size_t count = layer->words[end] - layer->words[first];
    LP_TRY(lp_buffer_append(out, lp_layer_row(layer, first), sizeof(lp_run) * count, err));
    uint32_t *words = ((lp_layer *)out->data)->words;
    const uint32_t shift = words[first] - layer->words[first];
    for (uint32_t y = first; y < end; y++)
        words[y + 1] = layer->words[y + 1] + shift;
    return LP_OK;
}

lp_status lp_patch_paint(const lp_layer *layer, lp_patch patch, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_layer_start(out, layer->width, layer->height, lp_layer_runs(layer), err));
    uint32_t done = 0;
    for (const lp_patch_span *span = patch.first; span != patch.end;) {
        const uint32_t y = lp_span_y(span);
        assert(y >= done && y < layer->height);
        if (y > done)
            LP_TRY(copy_rows(layer, done, y, out, err));
        const lp_run *run = lp_layer_row(layer, y);
        uint32_t x = 0;
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        for (; span != patch.end && lp_span_y(span) == y; span++) {
            assert(lp_span_x(span) >= x);
            copy_columns(&run, x, lp_span_x(span), &row);
            x = lp_span_x(span) + span->length;
            lp_row_put(&row, x, span->now);
        }
        copy_columns(&run, x, layer->width, &row);
        lp_layer_close_row(out, y, &row);
        done = y + 1;
    }
    return copy_rows(layer, done, layer->height, out, err);
}

lp_status lp_strokes_paint(const lp_layer *layer, const lp_strokes *strokes, uint8_t grey,
                           lp_buffer *spans, lp_buffer *out, lp_error *err) {
    lp_patch_span *span;
    spans->size = 0;
    LP_TRY(LP_ARRAY_IN(spans, LP_ARRAY_COUNT(strokes), &span, err));
    for (size_t i = 0; i < LP_ARRAY_COUNT(strokes); i++) {
        const lp_stroke *stroke = &strokes->items[i];
        assert(stroke->start < stroke->end);
        span[i] = (lp_patch_span){.start = lp_voxel_key(0, stroke->y, stroke->start),
                                  .length = stroke->end - stroke->start,
                                  .now = grey};
    }
    return lp_patch_paint(layer, lp_patch_in(spans), out, err);
}
