/* The print's surface, for the 3D view. */
#include <math.h>

#include "ops/surface/surface.h"
#include "ops/view/view.h"

static lp_status read_box(const json_t *box, double mm[6], lp_error *err) {
    bool is_box = json_array_size(box) == 6;
    for (size_t i = 0; is_box && i < 6; i++) {
        mm[i] = json_number_value(json_array_get(box, i));
        is_box = json_is_number(json_array_get(box, i)) && fabs(mm[i]) <= 1e6 &&
                 (i < 3 || mm[i] >= mm[i - 3]);
    }
    return is_box
               ? LP_OK
               : lp_fail(err, LP_ERR_USAGE, "'box_mm' must be the low x, y and z, then the high");
}

lp_status lp_view_surface(const void *user, const lp_run_params *run, lp_result *result,
                          lp_error *err) {
    const lp_asking *asking = user;
    const json_t *triangles = json_object_get(asking->request, "triangles");
    const json_t *box = json_object_get(asking->request, "box_mm");
    double budget = json_number_value(triangles), box_mm[6];
    if ((triangles && !json_is_number(triangles)) || budget < 0)
        return lp_fail(err, LP_ERR_USAGE, "'triangles' must be a number from 0");
    lp_surface_params params = {.triangles = (uint32_t)fmin(budget, UINT32_MAX)};
    if (box && !json_is_null(box)) {
        LP_TRY(read_box(box, box_mm, err));
        params.box_mm = box_mm;
    }
    if (asking->edited && json_is_true(json_object_get(asking->request, "compare"))) {
        params.before = asking->view->input;
        params.raised_mm = asking->edited->raised_mm;
    }
    lp_status status =
        lp_surface_build(asking->view->ctx, asking->stack, &params, run, &result->bytes, err);
    return params.before ? lp_view_confirm_input(asking->view, status, err) : status;
}
