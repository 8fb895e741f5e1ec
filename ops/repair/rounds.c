/* The rounds of a repair: propose, survey the result, take back what did harm, and go on. */
#include <stdlib.h>
#include <string.h>

#include "engine/context.h"
#include "ops/repair/state.h"

/* Every change removes a finding, so the rounds end; this only bounds the time. */
enum { MOST_ROUNDS = 100 };

/* A bridge restores a missing layer, a dropped layer can save a body from deletion, and a fill can
 * save a hole. Bridges pass over the specks that are to be deleted. */
static const lp_repair_step *const steps[] = {&lp_bridge_step, &lp_drop_step, &lp_mend_step,
                                              &lp_vent_step};

lp_status lp_propose_chosen(lp_proposal *proposal) {
    const lp_look *look = &proposal->mender->now;
    LP_TRY(lp_buffer_resize(&proposal->changes, sizeof(lp_change) * look->chosen_count,
                            proposal->mender->work->err));
    for (size_t i = 0; i < look->chosen_count; i++) {
        const lp_finding *finding = &look->chosen[i].finding;
        ((lp_change *)proposal->changes.data)[i] =
            (lp_change){.kind = finding->kind,
                        .size = finding->volume_mm3,
                        .cause = lp_scope_of(look->draft, finding),
                        .inside = {finding->point[0], finding->point[1],
                                   look->draft->origin[finding->show_layer]}};
    }
    return LP_OK;
}

static void add_span(lp_change *change, const lp_span *span) {
    uint32_t layer = lp_span_layer(span), x = lp_span_x(span), y = lp_span_y(span);
    lp_scope own = {layer, layer, x, y, x + span->length, y + 1};
    lp_scope was = change->pixels ? change->scope : own;
    change->scope = (lp_scope){LP_MIN(was.first, layer),     LP_MAX(was.last, layer),
                               LP_MIN(was.left, own.left),   LP_MIN(was.top, own.top),
                               LP_MAX(was.right, own.right), LP_MAX(was.bottom, own.bottom)};
    change->pixels += span->length;
}

void lp_changes_measure(const lp_buffer *changes, lp_patch patch) {
    size_t count;
    lp_change *all = lp_changes_in(changes, &count);
    for (size_t i = 0; i < count; i++)
        all[i].pixels = 0;
    for (const lp_span *span = patch.first; span != patch.end; span++)
        add_span(&all[span->change], span);
}

static double off_centre(const lp_scope *scope, const uint32_t voxel[3]) {
    double x = voxel[0] - (scope->left + scope->right - 1) / 2.0;
    double y = voxel[1] - (scope->top + scope->bottom - 1) / 2.0;
    double z = voxel[2] - (scope->first + scope->last) / 2.0;
    return x * x + y * y + z * z;
}

/* Sets each measured change's `inside` to the middle of its most central span. */
static void locate_changes(const lp_buffer *changes, lp_patch patch) {
    size_t count;
    lp_change *all = lp_changes_in(changes, &count);
    for (size_t i = 0; i < count; i++)
        if (all[i].pixels)
            all[i].inside[0] = UINT32_MAX;
    for (const lp_span *span = patch.first; span != patch.end; span++) {
        lp_change *change = &all[span->change];
        const uint32_t middle[] = {lp_span_x(span) + (span->length - 1U) / 2, lp_span_y(span),
                                   lp_span_layer(span)};
        if (off_centre(&change->scope, middle) < off_centre(&change->scope, change->inside))
            memcpy(change->inside, middle, sizeof middle);
    }
}

bool lp_scopes_touch(lp_scope a, lp_scope b, uint32_t pixels, uint32_t layers) {
    return a.first <= b.last + layers && b.first <= a.last + layers && a.left < b.right + pixels &&
           b.left < a.right + pixels && a.top < b.bottom + pixels && b.top < a.bottom + pixels;
}

/* ---- Harm ---- */

static bool is_same(const lp_brief *a, const lp_brief *b) {
    return a->kind == b->kind && a->voxels == b->voxels &&
           memcmp(&a->scope, &b->scope, sizeof a->scope) == 0;
}

/* A trap that has been opened may leave a cup. */
static bool may_stem_from(const lp_brief *error, const lp_brief *old) {
    return (error->kind == old->kind ||
            (error->kind == LP_KIND_CUP && old->kind == LP_KIND_TRAP)) &&
           lp_scopes_touch(error->scope, old->scope, 0, 0);
}

/* Removes from `errors` each that is `related` to one of `old`, and that one too unless its kind is
 * among `splits`. */
static void cancel_out(lp_buffer *errors, lp_buffer *old,
                       bool (*related)(const lp_brief *, const lp_brief *), uint32_t splits) {
    lp_brief *ours = (lp_brief *)errors->data, *theirs = (lp_brief *)old->data;
    for (size_t i = errors->size / sizeof *ours; i-- > 0;) {
        size_t match = old->size / sizeof *theirs;
        while (match && !related(&ours[i], &theirs[match - 1]))
            match--;
        if (!match)
            continue;
        errors->size -= sizeof *ours;
        ours[i] = ours[errors->size / sizeof *ours];
        if (splits >> theirs[match - 1].kind & 1)
            continue;
        old->size -= sizeof *theirs;
        theirs[match - 1] = theirs[old->size / sizeof *theirs];
    }
}

/* A deletion cannot add to a body, nor a fill to a cavity or to empty layers. */
static bool may_cause(const lp_change *change, const lp_brief *error, uint32_t reach) {
    return lp_change_is_active(change) &&
           change->action != (error->kind == LP_KIND_ISLAND ? LP_DELETE : LP_FILL) &&
           lp_scopes_touch(change->scope, error->scope, 1,
                           error->kind == LP_KIND_EMPTY ? 0 : reach);
}

static void take_back(lp_change *change) {
    change->obstacle = LP_HARMS;
    if (change->action == LP_VENT)
        lp_vent_retry(change, LP_HARMS);
}

/* Takes back the changes next to the new errors, or else all of them. */
static void blame(const lp_proposal *proposal, const lp_buffer *errors) {
    const lp_brief *first = (const lp_brief *)errors->data;
    const lp_brief *end = first + errors->size / sizeof *first;
    size_t count, blamed = 0;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    const lp_levels *levels = &proposal->mender->now.draft->levels;
    uint32_t reach = 1;
    for (const lp_level *level = levels->levels; level < levels->levels + levels->count; level++)
        reach = LP_MAX(reach, level->last - level->first + 1);
    for (lp_change *change = changes; change < changes + count; change++) {
        const lp_brief *error = first;
        while (error < end && !may_cause(change, error, reach))
            error++;
        if (error < end) {
            take_back(change);
            blamed++;
        }
    }
    for (size_t i = 0; !blamed && i < count; i++)
        if (lp_change_is_active(&changes[i]))
            take_back(&changes[i]);
}

static lp_status find_harm(const lp_repair_step *step, const lp_proposal *proposal,
                           const lp_look *trial, bool *harmed) {
    const lp_work *work = proposal->mender->work;
    const lp_buffer *before = &proposal->mender->now.errors;
    lp_buffer errors = {.pool = work->ctx->pool}, old = errors;
    lp_status status = lp_buffer_append(&errors, trial->errors.data, trial->errors.size, work->err);
    if (status == LP_OK)
        status = lp_buffer_append(&old, before->data, before->size, work->err);
    if (status == LP_OK) {
        cancel_out(&errors, &old, is_same, 0);
        cancel_out(&errors, &old, may_stem_from, step->splits);
        *harmed = errors.size > 0;
    }
    if (*harmed)
        blame(proposal, &errors);
    lp_buffer_release(&errors);
    lp_buffer_release(&old);
    return status;
}

/* ---- Trials ---- */

/* A change with no pixels is left for the last obstacle that it met, or else was never due. */
static void give_up(lp_change *change) {
    for (int obstacle = 0; obstacle < LP_OBSTACLE_COUNT; obstacle++)
        if (change->met >> obstacle & 1)
            change->obstacle = obstacle;
    if (!change->obstacle)
        change->action = LP_NO_ACTION;
}

/* Adds the changes that will do something to the mender's, and leaves only their spans, as a
 * patch that names them by their numbers there. */
static lp_status enter_changes(lp_proposal *proposal) {
    lp_mender *mender = proposal->mender;
    size_t count, kept = 0;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    lp_changes_measure(&proposal->changes, lp_patch_in(&proposal->spans));
    for (lp_change *change = changes; change != changes + count; change++) {
        if (lp_change_is_active(change) && !change->pixels && change->action != LP_DROP)
            give_up(change);
        change->number = mender->changes.size / sizeof *change;
        if (lp_change_is_active(change))
            LP_TRY(lp_buffer_append(&mender->changes, change, sizeof *change, mender->work->err));
    }
    lp_span *spans = (lp_span *)proposal->spans.data;
    for (size_t i = 0; i < proposal->spans.size / sizeof *spans; i++) {
        const lp_change *change = &changes[spans[i].change];
        spans[kept] = spans[i];
        spans[kept].change = change->number;
        kept += lp_change_is_active(change);
    }
    proposal->spans.size = kept * sizeof *spans;
    lp_patch_sort(&proposal->spans);
    return LP_OK;
}

static lp_status open_draft(const lp_mender *mender, lp_draft **draft) {
    lp_error *err = mender->work->err;
    bool *dropped = calloc(mender->source->stack.layer_count, sizeof *dropped);
    if (!dropped)
        return lp_fail_memory(err);
    bool drops = lp_mark_dropped(&mender->changes, dropped);
    lp_status status =
        lp_draft_open(mender->source, mender->name, drops ? dropped : NULL, draft, err);
    free(dropped);
    return status;
}

static lp_status judge_trial(const lp_repair_step *step, lp_proposal *proposal, lp_look *trial,
                             bool *failed) {
    const lp_mender *mender = proposal->mender;
    LP_TRY(open_draft(mender, &trial->draft));
    LP_TRY(lp_patch_merge(lp_patch_in(&mender->now.draft->spans), lp_patch_in(&proposal->spans),
                          &trial->draft->spans, mender->work->err));
    lp_buffer_release(&proposal->spans);
    LP_TRY(lp_look_at(mender, mender->watched, LP_TO_MEND, trial));
    if (step->confirm)
        LP_TRY(step->confirm(proposal, trial, failed));
    return *failed ? LP_OK : find_harm(step, proposal, trial, failed);
}

/* Readies the changes to be traced, and returns whether there are any. */
static bool reopen(const lp_proposal *proposal) {
    size_t count;
    bool any = false;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    for (size_t i = 0; i < count; i++) {
        if (changes[i].obstacle == LP_WAITS)
            changes[i].obstacle = LP_NO_OBSTACLE;
        any |= lp_change_is_active(&changes[i]);
    }
    return any;
}

/* Tries fewer and fewer changes, until a trial stands or none is left. */
static lp_status try_proposal(const lp_repair_step *step, lp_proposal *proposal, bool *changed) {
    lp_mender *mender = proposal->mender;
    const size_t made = mender->changes.size;
    while (!*changed && reopen(proposal)) {
        proposal->spans.size = 0;
        if (step->trace)
            LP_TRY(step->trace(proposal));
        LP_TRY(enter_changes(proposal));
        if (mender->changes.size == made)
            break;
        lp_look trial = {0};
        bool failed = false;
        lp_status status = judge_trial(step, proposal, &trial, &failed);
        *changed = status == LP_OK && !failed;
        lp_look_release(*changed ? &mender->now : &trial);
        if (*changed)
            mender->now = trial;
        else
            mender->changes.size = made;
        LP_TRY(status);
    }
    return LP_OK;
}

static lp_status note_left(const lp_proposal *proposal) {
    lp_mender *mender = proposal->mender;
    size_t count;
    const lp_change *changes = lp_changes_in(&proposal->changes, &count);
    for (size_t i = 0; i < count; i++)
        if (changes[i].obstacle != LP_NO_OBSTACLE)
            LP_TRY(
                lp_buffer_append(&mender->left, &changes[i], sizeof *changes, mender->work->err));
    return LP_OK;
}

/* Exposure tests are made so. Their layers do not rest on each other in the order of the file, and
 * sound features seem to float. */
static void distrust_odd_z(const lp_proposal *proposal) {
    const lp_levels *levels = &proposal->mender->now.draft->levels;
    size_t count;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    for (size_t i = 0; i < count && (levels->first_fall || levels->never_rises); i++)
        if (changes[i].action != LP_NO_ACTION)
            changes[i].obstacle = LP_ODD_Z;
}

static lp_status take_step(lp_mender *mender, const lp_repair_step *step, bool *changed) {
    lp_buffer empty = {.pool = mender->work->ctx->pool};
    lp_proposal proposal = {mender, empty, empty};
    lp_status status = step->propose(&proposal);
    distrust_odd_z(&proposal);
    if (status == LP_OK)
        status = try_proposal(step, &proposal, changed);
    if (status == LP_OK && !*changed && step->advise)
        status = step->advise(&proposal);
    if (status == LP_OK && !*changed)
        status = note_left(&proposal);
    lp_buffer_release(&proposal.changes);
    lp_buffer_release(&proposal.spans);
    return status;
}

static bool has_scale(const lp_draft *draft) {
    const double *pitch = draft->reader.stack.pixel_mm;
    return pitch[0] > 0 && pitch[1] > 0 && draft->levels.tick_mm > 0;
}

lp_status lp_mender_run(lp_mender *mender) {
    const lp_repair_settings *settings = mender->settings;
    mender->changes = mender->left = (lp_buffer){.pool = mender->work->ctx->pool};
    LP_TRY(open_draft(mender, &mender->now.draft));
    if (!has_scale(mender->now.draft))
        return LP_OK;
    /* Choked cavities cost more to find than all the rest, so they are left to the guard unless a
     * step may well make one. */
    bool may_choke = settings->vent_diameter > 0 || settings->bridge > 0 || settings->drop_empty;
    mender->watched = 1U << LP_KIND_ISLAND | 1U << LP_KIND_TRAP | 1U << LP_KIND_CUP |
                      1U << LP_KIND_EMPTY | (uint32_t)may_choke << LP_KIND_CHOKED;
    LP_TRY(lp_look_at(mender, mender->watched, LP_TO_MEND, &mender->now));
    bool changed = true;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = false;
        mender->left.size = 0;
        for (size_t i = 0; i < LP_COUNT(steps) && !changed; i++)
            LP_TRY(take_step(mender, steps[i], &changed));
    }
    if (changed)
        lp_warn(mender->work->ctx, "%s: the repair stops after %d rounds; another may do more",
                mender->name, MOST_ROUNDS);
    lp_changes_measure(&mender->changes, lp_patch_in(&mender->now.draft->spans));
    locate_changes(&mender->changes, lp_patch_in(&mender->now.draft->spans));
    return LP_OK;
}

void lp_mender_release(lp_mender *mender) {
    lp_look_release(&mender->now);
    lp_buffer_release(&mender->changes);
    lp_buffer_release(&mender->left);
    json_decref(mender->remains);
}
