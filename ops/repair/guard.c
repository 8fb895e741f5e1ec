/* Reading an output back and checking it, before it takes its name. */
#include "engine/context.h"
#include "ops/repair/state.h"

/* The kinds that can be errors. */
static const uint32_t grave_kinds = 1U << LP_KIND_ISLAND | 1U << LP_KIND_TRAP | 1U << LP_KIND_CUP |
                                    1U << LP_KIND_CHOKED | 1U << LP_KIND_EMPTY |
                                    1U << LP_KIND_HEIGHT;

/* Adds to `counts`, by kind, and returns the kinds that there are. */
static uint32_t count_errors(const lp_look *look, size_t counts[LP_KIND_COUNT]) {
    const lp_brief *errors = (const lp_brief *)look->errors.data;
    uint32_t kinds = 0;
    for (size_t i = 0; i < look->errors.size / sizeof *errors; i++) {
        counts[errors[i].kind]++;
        kinds |= 1U << errors[i].kind;
    }
    return kinds;
}

static lp_status count_in_source(const lp_mender *mender, uint32_t kinds,
                                 size_t counts[LP_KIND_COUNT]) {
    lp_look look = {0};
    lp_status status =
        lp_draft_open(mender->source, mender->name, NULL, &look.draft, mender->work->err);
    if (status == LP_OK)
        status = lp_look_at(mender, kinds, LP_TO_COUNT, &look);
    count_errors(&look, counts);
    lp_look_release(&look);
    return status;
}

/* The rounds have matched the draft's errors with the source's, place by place. Later nodes and
 * the writer may move things, so here errors are counted. */
static lp_status refuse_new_errors(const lp_mender *mender, const lp_look *written,
                                   const char *name) {
    size_t found[LP_KIND_COUNT] = {0}, known[LP_KIND_COUNT] = {0};
    uint32_t unwatched = count_errors(written, found) & ~mender->watched;
    count_errors(&mender->now, known);
    if (unwatched)
        LP_TRY(count_in_source(mender, unwatched, known));
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        if (found[kind] > known[kind])
            return lp_fail(
                mender->work->err, LP_ERR_REFUSED,
                "%s: not written, since it would have a new error: %zu of the kind '%s', "
                "where the repair of %s leaves %zu",
                name, found[kind], lp_kind_name(kind), mender->name, known[kind]);
    return LP_OK;
}

static lp_status check_written(lp_mender *mender, lp_reader *file, const char *name,
                               lp_look *look) {
    const lp_stack *own = &mender->source->stack;
    bool same_screen = file->stack.width == own->width && file->stack.height == own->height;
    for (int axis = 0; same_screen && axis < 2; axis++)
        if (mender->source->params.pixel_mm[axis] > 0 || !(file->stack.pixel_mm[axis] > 0))
            file->stack.pixel_mm[axis] = own->pixel_mm[axis];
    LP_TRY(lp_draft_open(file, name, NULL, &look->draft, mender->work->err));
    uint32_t only = mender->settings->check.only;
    bool reports = !mender->remains && (only & grave_kinds) == grave_kinds;
    LP_TRY(lp_look_at(mender, reports ? only : grave_kinds, reports ? LP_TO_REPORT : LP_TO_COUNT,
                      look));
    if (reports)
        mender->remains = json_incref(lp_nested_results(look->run));
    return refuse_new_errors(mender, look, name);
}

lp_status lp_guard(lp_mender *mender, const char *temporary, const char *name) {
    lp_context *ctx = mender->work->ctx;
    /* Its warnings would be about a temporary file. */
    lp_context quiet = {.params = ctx->params, .pool = ctx->pool, .simd = ctx->simd};
    quiet.params.on_warning = NULL;
    /* A layer that was copied keeps its wrong checksum. */
    lp_reader_params params = {LP_INIT(lp_reader_params),
                               .ignore_checksums = mender->source->params.ignore_checksums,
                               .layer_height_mm = mender->source->params.layer_height_mm};
    lp_reader *file;
    lp_look look = {0};
    lp_status status = lp_reader_open_written(&quiet, temporary, &params, &file, mender->work->err);
    if (status == LP_OK)
        status = check_written(mender, file, name, &look);
    else
        lp_error_place(mender->work->err, "%s: cannot read back what was written", name);
    lp_look_release(&look);
    lp_reader_close(file);
    return status;
}

lp_status lp_check_draft(lp_mender *mender) {
    if (mender->remains)
        return LP_OK;
    lp_look look = {.draft = mender->now.draft};
    lp_status status = lp_look_at(mender, mender->settings->check.only, LP_TO_REPORT, &look);
    if (status == LP_OK)
        mender->remains = json_incref(lp_nested_results(look.run));
    look.draft = NULL;
    lp_look_release(&look);
    return status;
}
