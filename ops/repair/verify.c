#include "ops/repair/verify.h"

#include "engine/context.h"

/* ---- A trial ---- */

static bool is_same(const lp_draft_finding *a, const lp_draft_finding *b) {
    return a->kind == b->kind && a->voxels == b->voxels &&
           memcmp(&a->bounds, &b->bounds, sizeof a->bounds) == 0;
}

/* A trap that has been opened may leave a cup. */
static bool may_stem_from(const lp_draft_finding *error, const lp_draft_finding *old) {
    return (error->kind == old->kind ||
            (error->kind == LP_KIND_CUP && old->kind == LP_KIND_TRAP)) &&
           lp_bounds_touch(error->bounds, old->bounds, 0, 0);
}

/* Removes from `errors` each that is `related` to one of `old`, and that one too unless its kind is
 * among `splits`. */
static void cancel_out(lp_draft_findings *errors, lp_draft_findings *old,
                       bool (*related)(const lp_draft_finding *, const lp_draft_finding *),
                       uint32_t splits) {
    for (size_t i = LP_ARRAY_COUNT(errors); i-- > 0;) {
        size_t match = LP_ARRAY_COUNT(old);
        while (match && !related(&errors->items[i], &old->items[match - 1]))
            match--;
        if (!match)
            continue;
        errors->buffer.size -= sizeof *errors->items;
        errors->items[i] = errors->items[LP_ARRAY_COUNT(errors)];
        if (splits >> old->items[match - 1].kind & 1)
            continue;
        old->buffer.size -= sizeof *old->items;
        old->items[match - 1] = old->items[LP_ARRAY_COUNT(old)];
    }
}

/* `reach` is the most layers that one level has. */
static bool is_next_to_any(const lp_change *change, const lp_draft_findings *errors,
                           uint32_t reach) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(errors); i++) {
        const lp_draft_finding *error = &errors->items[i];
        if (!(change->action->never_causes >> error->kind & 1) &&
            lp_bounds_touch(change->bounds, error->bounds, 1,
                            error->kind == LP_KIND_EMPTY ? 0 : reach))
            return true;
    }
    return false;
}

static void take_back_causes(const lp_proposal *proposal, const lp_draft_findings *errors) {
    const lp_levels *levels = &proposal->draft->levels;
    uint32_t reach = 1;
    for (const lp_level *level = levels->levels; level < levels->levels + levels->count; level++)
        reach = LP_MAX(reach, level->last - level->first + 1);
    bool any = false;
    for (int all = 0; all < 2 && !any; all++)
        for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
            lp_change *change = &proposal->changes.items[i];
            if (lp_change_is_active(change) && (all || is_next_to_any(change, errors, reach))) {
                lp_change_take_back(change, LP_HARMS);
                any = true;
            }
        }
}

lp_status lp_verify_trial(const lp_proposal *proposal, const lp_draft *trial, uint32_t splits,
                          bool *harmed) {
    const lp_buffer *before = &proposal->draft->errors.buffer, *after = &trial->errors.buffer;
    lp_draft_findings errors = {lp_buffer_like(after)}, old = errors;
    lp_status status =
        lp_buffer_append(&errors.buffer, after->data, after->size, proposal->work->err);
    if (status == LP_OK)
        status = lp_buffer_append(&old.buffer, before->data, before->size, proposal->work->err);
    if (status == LP_OK) {
        cancel_out(&errors, &old, is_same, 0);
        cancel_out(&errors, &old, may_stem_from, splits);
        *harmed = errors.buffer.size > 0;
    }
    if (*harmed)
        take_back_causes(proposal, &errors);
    lp_buffer_release(&errors.buffer);
    lp_buffer_release(&old.buffer);
    return status;
}

/* ---- A written file ---- */

/* The kinds whose errors a repair must not add to. */
static const uint32_t grave_kinds = 1U << LP_KIND_ISLAND | 1U << LP_KIND_TRAP | 1U << LP_KIND_CUP |
                                    1U << LP_KIND_CHOKED | 1U << LP_KIND_EMPTY |
                                    1U << LP_KIND_HEIGHT;

static void add_errors(const lp_draft *draft, size_t counts[LP_KIND_COUNT]) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&draft->errors); i++)
        counts[draft->errors.items[i].kind]++;
}

/* Checks `file` as it is, and adds its errors to `counts`. Messages call it `name`. */
static lp_status count_errors(const lp_work *work, const lp_repair_settings *settings,
                              const lp_reader *file, const char *name, lp_draft_request request,
                              size_t counts[LP_KIND_COUNT]) {
    lp_draft *draft;
    lp_status status = lp_draft_open(file, settings, &(lp_changes){0}, &draft, work->err);
    if (status == LP_OK) {
        draft->layers.reader.file.path = (char *)name;
        status = lp_draft_check(draft, work, request);
        add_errors(draft, counts);
    }
    lp_draft_close(draft);
    return status;
}

/* Later nodes and the writer may move things, so here errors are counted, and not matched. */
static lp_status check_written(const lp_work *work, const lp_draft *draft, lp_reader *file,
                               const char *name, json_t **remains) {
    const lp_reader *source = draft->layers.source;
    bool same_screen =
        file->stack.width == draft->stack->width && file->stack.height == draft->stack->height;
    for (int axis = 0; same_screen && axis < 2; axis++)
        if (source->params.pixel_mm[axis] > 0 || !(file->stack.pixel_mm[axis] > 0))
            file->stack.pixel_mm[axis] = draft->stack->pixel_mm[axis];
    lp_draft_request request = {draft->settings->check.only, .report = remains};
    if (*remains || (request.kinds & grave_kinds) != grave_kinds)
        request = (lp_draft_request){.kinds = grave_kinds};
    size_t found[LP_KIND_COUNT] = {0}, known[LP_KIND_COUNT] = {0};
    LP_TRY(count_errors(work, draft->settings, file, name, request, found));
    add_errors(draft, known);
    lp_draft_request unwatched = {0};
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        unwatched.kinds |= (uint32_t)(found[kind] > 0) << kind & ~draft->kinds;
    if (unwatched.kinds)
        LP_TRY(count_errors(work, draft->settings, source, source->file.path, unwatched, known));
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        if (found[kind] > known[kind])
            return lp_fail(
                work->err, LP_ERR_REFUSED,
                "%s: not written, since it would have a new error: %zu of the kind '%s', "
                "where the repair of %s leaves %zu",
                name, found[kind], lp_kind_name(kind), source->file.path, known[kind]);
    return LP_OK;
}

lp_status lp_verify_output(const lp_work *work, const lp_draft *draft, const char *temporary,
                           const char *name, json_t **remains) {
    const lp_reader *source = draft->layers.source;
    /* Its warnings would be about a temporary file. */
    lp_context quiet = lp_context_quiet(work->ctx);
    /* A layer that was copied keeps its wrong checksum. */
    lp_reader_params params = {LP_INIT(lp_reader_params),
                               .ignore_checksums = source->params.ignore_checksums,
                               .layer_height_mm = source->params.layer_height_mm};
    lp_reader *file;
    lp_status status = lp_reader_open_written(&quiet, temporary, &params, &file, work->err);
    if (status == LP_OK)
        status = check_written(work, draft, file, name, remains);
    else
        lp_error_place(work->err, "%s: cannot read back what was written", name);
    lp_reader_close(file);
    return status;
}
