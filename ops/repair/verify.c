#include "ops/repair/verify.h"

#include "engine/base/sort.h"
#include "engine/context.h"
#include "ops/repair/finding_tree.h"

/* ---- A trial. An error that has been matched gets the kind LP_NO_KIND. ---- */

static void drop_matched(lp_draft_findings *errors) {
    size_t kept = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(errors); i++)
        if (errors->items[i].kind != LP_NO_KIND)
            errors->items[kept++] = errors->items[i];
    errors->buffer.size = kept * sizeof *errors->items;
}

typedef struct {
    lp_draft_finding *error;
} error_ref;

/* Any order serves in which only the same errors are equal. */
static int compare_errors(const void *one, const void *other) {
    const lp_draft_finding *a = ((const error_ref *)one)->error;
    const lp_draft_finding *b = ((const error_ref *)other)->error;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->voxels != b->voxels)
        return a->voxels < b->voxels ? -1 : 1;
    return memcmp(&a->bounds, &b->bounds, sizeof a->bounds);
}

/* Lists the errors in `refs`, sorted, and returns the end of that list. */
static error_ref *sort_errors(lp_draft_findings *errors, error_ref *refs) {
    const size_t count = LP_ARRAY_COUNT(errors);
    for (size_t i = 0; i < count; i++)
        refs[i].error = &errors->items[i];
    lp_sort(refs, count, sizeof *refs, compare_errors);
    return refs + count;
}

/* Removes the errors that both lists have. The others keep their order. */
static lp_status cancel_same(lp_draft_findings *errors, lp_draft_findings *old, lp_error *err) {
    if (!errors->buffer.size || !old->buffer.size)
        return LP_OK;
    LP_ARRAY(error_ref) refs = {lp_buffer_like(&errors->buffer)};
    LP_TRY(LP_ARRAY_RESIZE(&refs, LP_ARRAY_COUNT(errors) + LP_ARRAY_COUNT(old), err));
    error_ref *const old_refs = sort_errors(errors, refs.items);
    const error_ref *const end = sort_errors(old, old_refs);
    for (const error_ref *a = refs.items, *b = old_refs; a < old_refs && b < end;) {
        const int order = compare_errors(a, b);
        if (!order)
            a->error->kind = b->error->kind = LP_NO_KIND;
        a += order <= 0;
        b += order >= 0;
    }
    lp_buffer_release(&refs.buffer);
    drop_matched(errors);
    drop_matched(old);
    return LP_OK;
}

/* Removes each error that touches an old one of its kind, and so may stem from it. A trap that has
 * been opened may also leave a cup. An old error accounts for only one, unless its kind is among
 * `splits`. Both lists are in the check's order and are taken from their ends, so that an error
 * among overlapping ones meets its own first. */
static lp_status cancel_changed(lp_draft_findings *errors, lp_draft_findings *old, uint32_t splits,
                                lp_error *err) {
    lp_finding_tree tree;
    lp_status status = lp_finding_tree_init(&tree, old, err);
    for (size_t i = LP_ARRAY_COUNT(errors); status == LP_OK && i-- > 0;) {
        lp_draft_finding *error = &errors->items[i];
        uint32_t kinds = 1U << error->kind | (error->kind == LP_KIND_CUP ? 1U << LP_KIND_TRAP : 0);
        if (lp_finding_tree_find(&tree,
                                 (lp_finding_query){kinds, error->bounds, .removes = ~splits}))
            error->kind = LP_NO_KIND;
    }
    lp_finding_tree_release(&tree);
    drop_matched(errors);
    return status;
}

/* `reach` is the most layers that one level has. */
static bool is_next_to_any(const lp_change *change, lp_finding_tree *errors, uint32_t reach) {
    const uint32_t kinds = ~change->action->never_causes, empty = 1U << LP_KIND_EMPTY;
    lp_finding_query near = {kinds & ~empty, change->bounds, .pixels = 1, .layers = reach};
    lp_finding_query within = {kinds & empty, change->bounds, .pixels = 1};
    return lp_finding_tree_find(errors, near) || lp_finding_tree_find(errors, within);
}

static lp_status take_back_causes(const lp_proposal *proposal, lp_draft_findings *errors) {
    const lp_levels *levels = &proposal->draft->levels;
    uint32_t reach = 1;
    for (const lp_level *level = levels->levels; level < levels->levels + levels->count; level++)
        reach = LP_MAX(reach, level->last - level->first + 1);
    lp_finding_tree tree;
    lp_status status = lp_finding_tree_init(&tree, errors, proposal->work->err);
    bool any = false;
    for (int all = 0; status == LP_OK && all < 2 && !any; all++)
        for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
            lp_change *change = &proposal->changes.items[i];
            if (lp_change_is_active(change) && (all || is_next_to_any(change, &tree, reach))) {
                lp_change_take_back(change, LP_HARMS);
                any = true;
            }
        }
    lp_finding_tree_release(&tree);
    return status;
}

/* Leaves in `errors` those of `trial` that `draft` does not account for. */
static lp_status find_new_errors(const lp_draft *draft, const lp_draft *trial, uint32_t splits,
                                 lp_draft_findings *errors, lp_draft_findings *old, lp_error *err) {
    const lp_buffer *before = &draft->errors.buffer, *after = &trial->errors.buffer;
    LP_TRY(lp_buffer_append(&errors->buffer, after->data, after->size, err));
    LP_TRY(lp_buffer_append(&old->buffer, before->data, before->size, err));
    LP_TRY(cancel_same(errors, old, err));
    return errors->buffer.size ? cancel_changed(errors, old, splits, err) : LP_OK;
}

lp_status lp_verify_trial(const lp_proposal *proposal, const lp_draft *trial, uint32_t splits,
                          bool *harmed) {
    lp_draft_findings errors = {lp_buffer_like(&trial->errors.buffer)}, old = errors;
    lp_status status =
        find_new_errors(proposal->draft, trial, splits, &errors, &old, proposal->work->err);
    lp_buffer_release(&old.buffer);
    *harmed = status == LP_OK && errors.buffer.size;
    if (*harmed)
        status = take_back_causes(proposal, &errors);
    lp_buffer_release(&errors.buffer);
    return status;
}

/* ---- A written file ---- */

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
static lp_status check_written(const lp_work *work, const lp_draft *draft, lp_early_check *early,
                               lp_reader *file, const char *name, json_t **remains) {
    const lp_reader *source = draft->layers.source;
    bool same_screen =
        file->stack.width == draft->stack->width && file->stack.height == draft->stack->height;
    for (int axis = 0; same_screen && axis < 2; axis++)
        if (source->params.pixel_mm[axis] > 0 || !(file->stack.pixel_mm[axis] > 0))
            file->stack.pixel_mm[axis] = draft->stack->pixel_mm[axis];
    lp_draft_request request = {draft->settings->check.only, .report = remains};
    if (*remains || (request.kinds & LP_GRAVE_KINDS) != LP_GRAVE_KINDS)
        request = (lp_draft_request){.kinds = LP_GRAVE_KINDS};
    size_t found[LP_KIND_COUNT] = {0}, known[LP_KIND_COUNT] = {0};
    bool is_checked;
    LP_TRY(lp_early_check_confirm(early, work, file, found, &is_checked));
    if (!is_checked)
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

lp_status lp_verify_output(const lp_work *work, const lp_draft *draft, lp_early_check *early,
                           const char *temporary, const char *name, json_t **remains) {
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
        status = check_written(work, draft, early, file, name, remains);
    else
        lp_error_place(work->err, "%s: cannot read back what was written", name);
    lp_reader_close(file);
    return status;
}
