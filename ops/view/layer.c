/* One layer, as the runs that the engine holds. */
#include "engine/context.h"
#include "ops/view/view.h"

/* It needs no run, so it is answered while others are under way. */
lp_status lp_view_layer(const void *user, const lp_run_params *run, lp_result *result,
                        lp_error *err) {
    (void)run;
    const lp_asking *asking = user;
    const json_t *layer = json_object_get(asking->request, "layer");
    json_int_t index = json_integer_value(layer), count = asking->stack->stack.layer_count;
    if (!json_is_integer(layer) || index < 0 || index >= count)
        return lp_fail(err, LP_ERR_USAGE, "'layer' must be a whole number from 0 to %d",
                       (int)count - 1);
    lp_buffer scratch[LP_SCRATCH_COUNT];
    lp_buffers_start(scratch, LP_COUNT(scratch), asking->view->ctx->pool);
    result->bytes.pool = asking->view->ctx->pool;
    lp_status status =
        lp_reader_decode(asking->stack, (uint32_t)index, scratch, &result->bytes, err);
    lp_buffers_release(scratch, LP_COUNT(scratch));
    return status;
}
