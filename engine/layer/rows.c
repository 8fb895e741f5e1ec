#include "engine/rows.h"

lp_status lp_rows_start(const lp_work *work, size_t scratch, lp_rows *rows) {
    lp_buffer *room = &work->scratch[LP_SCRATCH_COUNT - 1];
    if (scratch)
        LP_TRY(lp_buffer_resize(room, scratch, work->err));
    *rows = (lp_rows){.args = work->args,
                      .in = work->in,
                      .in_count = work->in_count,
                      .layer = work->layer,
                      .width = work->stack->width,
                      .height = work->stack->height,
                      .scratch = room->data};
    size_t runs = work->in_count ? work->in[0].size / sizeof(lp_run) : rows->height;
    return lp_layer_start(work->out, rows->width, rows->height, runs, work->err);
}
