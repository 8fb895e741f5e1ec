#include "ops/repair/loop.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/context.h"
#include "ops/repair/places.h"
#include "ops/repair/verify.h"

/* Every change removes a finding, so the rounds end; this only bounds the time. */
enum { MOST_ROUNDS = 100 };

/* A bridge restores a missing layer, a dropped layer can save a body from deletion, and a fill can
 * save a hole. A hole lessens the pull on supports, and has more room before them. Bridges and
 * supports pass over the specks that are to be deleted. */
const lp_repair_step *const lp_repair_steps[] = {
    &lp_bridge_step, &lp_drop_step, &lp_delete_fill_step, &lp_vent_step, &lp_support_step, NULL};

/* ---- What is due ---- */

static const lp_action *action_for(const lp_repair_step *step, const lp_repair_settings *settings,
                                   const lp_found *found) {
    for (const lp_action *action = step->actions; action < step->actions + step->action_count;
         action++)
        if (settings->check.only >> found->finding.kind & 1 && action->wants &&
            action->wants(settings, found) &&
            (step == &lp_support_step || lp_is_singled_out(settings, &found->finding)))
            return action;
    return NULL;
}

static bool is_due(const lp_repair_settings *settings, const lp_found *found) {
    for (const lp_repair_step *const *step = lp_repair_steps; *step; step++)
        if (action_for(*step, settings, found))
            return true;
    return false;
}

/* To fill or drill, every trap is chosen: those too large to fill tell cells from bubbles, and no
 * hole may end in one. */
static bool is_chosen(const lp_repair_settings *settings, const lp_found *found) {
    return is_due(settings, found) || (found->finding.kind == LP_KIND_TRAP && found->has_black &&
                                       (lp_fills(settings) || lp_drills(settings)));
}

static void warn_of_idle_places(const lp_repair_loop *loop, lp_context *ctx) {
    const lp_draft *draft = loop->draft;
    double mm[3];
    for (const char *rest = loop->settings->finding_at; lp_next_place(&rest, mm);) {
        bool any = false;
        for (size_t i = 0; i < draft->chosen_count && !any; i++)
            any = lp_lies_at(loop->settings, &draft->chosen[i].finding, mm) &&
                  is_due(loop->settings, &draft->chosen[i]);
        if (!any)
            lp_warn(ctx, "%s: no finding that these settings would mend lies at %g, %g, %g",
                    loop->source->file.path, mm[0], mm[1], mm[2]);
    }
}

static const lp_action *action_on(const lp_repair_loop *loop, const lp_repair_step *step,
                                  const lp_found *found) {
    bool is_spared = lp_is_spared(&loop->spared, loop->draft, &found->finding);
    return is_spared ? NULL : action_for(step, loop->settings, found);
}

static lp_status propose(const lp_repair_loop *loop, const lp_repair_step *step,
                         lp_proposal *proposal) {
    const lp_draft *draft = proposal->draft;
    bool any = false;
    for (size_t i = 0; i < draft->chosen_count && !any; i++)
        any = action_on(loop, step, &draft->chosen[i]);
    LP_TRY(LP_ARRAY_RESIZE(&proposal->changes, any ? draft->chosen_count : 0, proposal->work->err));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        const lp_finding *finding = &draft->chosen[i].finding;
        proposal->changes.items[i] =
            (lp_change){.action = action_on(loop, step, &draft->chosen[i]),
                        .kind = finding->kind,
                        .size = finding->volume_mm3,
                        .cause = lp_draft_bounds(draft, finding),
                        .inside = {finding->point[0], finding->point[1],
                                   lp_draft_origin(draft, finding->show_layer)}};
    }
    if (step->propose)
        LP_TRY(step->propose(proposal));
    for (size_t i = 0; lp_draft_has_odd_z(draft) && i < LP_ARRAY_COUNT(&proposal->changes); i++)
        if (proposal->changes.items[i].action)
            proposal->changes.items[i].obstacle = LP_ODD_Z;
    return LP_OK;
}

/* ---- Trials ---- */

/* A change with no pixels is left for the last obstacle that it met, or else was never due. */
static void give_up(lp_change *change) {
    for (int obstacle = 0; obstacle < LP_OBSTACLE_COUNT; obstacle++)
        if (change->met >> obstacle & 1)
            change->obstacle = obstacle;
    if (!change->obstacle)
        change->action = NULL;
}

static bool is_kept(const lp_proposal *proposal, const lp_strut *strut) {
    const lp_change *changes = proposal->changes.items;
    return lp_change_is_active(&changes[strut->change]) &&
           (strut->needs == LP_NO_CHANGE || lp_change_is_active(&changes[strut->needs]));
}

/* Counts each change's struts, and sets its bounds from them. */
static void measure_struts(const lp_proposal *proposal) {
    lp_change *changes = proposal->changes.items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++)
        changes[i].support.strut_count = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->struts); i++) {
        const lp_strut *strut = &proposal->struts.items[i];
        lp_change *change = &changes[strut->change];
        lp_bounds own = lp_draft_strut_bounds(proposal->draft, strut);
        if (is_kept(proposal, strut))
            change->bounds =
                change->support.strut_count++ ? lp_bounds_union(change->bounds, own) : own;
    }
}

/* Gives the trial the draft's struts, and then those of each change that was entered, together. */
static lp_status gather_struts(const lp_proposal *proposal, lp_draft *trial) {
    const lp_buffer *old = &proposal->draft->struts.buffer;
    const lp_change *changes = proposal->changes.items;
    lp_error *err = proposal->work->err;
    if (!old->size && !proposal->struts.buffer.size)
        return LP_OK;
    LP_TRY(lp_buffer_append(&trial->struts.buffer, old->data, old->size, err));
    size_t count = LP_ARRAY_COUNT(&trial->struts);
    size_t *next = malloc(sizeof *next * (LP_ARRAY_COUNT(&proposal->changes) + 1));
    if (!next)
        return lp_fail_memory(err);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        next[i] = count;
        count += changes[i].support.strut_count;
    }
    lp_status status = LP_ARRAY_RESIZE(&trial->struts, count, err);
    for (size_t i = 0; status == LP_OK && i < LP_ARRAY_COUNT(&proposal->struts); i++) {
        const lp_strut *strut = &proposal->struts.items[i];
        if (!is_kept(proposal, strut))
            continue;
        lp_strut *copy = &trial->struts.items[next[strut->change]++];
        *copy = *strut;
        copy->change = changes[strut->change].number;
    }
    free(next);
    return status;
}

/* Adds the changes that will do something to those that are made, and leaves only their spans, as a
 * patch that names them by their numbers there. */
static lp_status enter_changes(lp_repair_loop *loop, lp_proposal *proposal) {
    lp_changes_measure(&proposal->changes, lp_patch_in(&proposal->spans));
    measure_struts(proposal);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        lp_change *change = &proposal->changes.items[i];
        if (lp_change_is_active(change) && !change->pixels && !change->support.strut_count &&
            !change->action->drops_layers)
            give_up(change);
        change->number = LP_ARRAY_COUNT(&loop->made);
        if (lp_change_is_active(change))
            LP_TRY(LP_ARRAY_PUSH(&loop->made, change, proposal->work->err));
    }
    lp_patch_span *spans = (lp_patch_span *)proposal->spans.data;
    size_t kept = 0;
    for (size_t i = 0; i < proposal->spans.size / sizeof *spans; i++) {
        const lp_change *change = &proposal->changes.items[spans[i].change];
        spans[kept] = spans[i];
        spans[kept].change = change->number;
        kept += lp_change_is_active(change);
    }
    proposal->spans.size = kept * sizeof *spans;
    lp_patch_sort(&proposal->spans);
    return LP_OK;
}

/* Close `*trial` even if this fails. */
static lp_status run_trial(const lp_repair_loop *loop, const lp_repair_step *step,
                           lp_proposal *proposal, lp_draft **trial, bool *failed) {
    const lp_work *work = proposal->work;
    LP_TRY(lp_draft_open(loop->source, loop->settings, &loop->made, trial, work->err));
    LP_TRY(lp_patch_merge(lp_patch_in(&loop->draft->spans), lp_patch_in(&proposal->spans),
                          &(*trial)->spans, work->err));
    lp_buffer_release(&proposal->spans);
    LP_TRY(gather_struts(proposal, *trial));
    lp_draft_request request = {loop->draft->kinds, .choose = is_chosen, .earlier = loop->draft};
    LP_TRY(lp_draft_check(*trial, work, request));
    if (step->confirm)
        LP_TRY(step->confirm(proposal, *trial, failed));
    return *failed ? LP_OK : lp_verify_trial(proposal, *trial, step->splits, failed);
}

/* Readies the changes to be traced, and returns whether there are any. */
static bool reopen(const lp_changes *changes) {
    bool any = false;
    for (size_t i = 0; i < LP_ARRAY_COUNT(changes); i++) {
        if (changes->items[i].obstacle == LP_WAITS)
            changes->items[i].obstacle = LP_NO_OBSTACLE;
        any |= lp_change_is_active(&changes->items[i]);
    }
    return any;
}

/* Tries fewer and fewer changes, until a trial stands or none is left. A trial that stands replaces
 * the loop's draft, which ends the proposal. */
static lp_status take_step(lp_repair_loop *loop, const lp_repair_step *step, lp_proposal *proposal,
                           bool *changed) {
    const size_t made = loop->made.buffer.size;
    LP_TRY(propose(loop, step, proposal));
    while (reopen(&proposal->changes)) {
        proposal->spans.size = 0;
        if (step->trace)
            LP_TRY(step->trace(proposal));
        LP_TRY(enter_changes(loop, proposal));
        if (loop->made.buffer.size == made)
            break;
        lp_draft *trial;
        bool failed = false;
        lp_status status = run_trial(loop, step, proposal, &trial, &failed);
        *changed = status == LP_OK && !failed;
        lp_draft_close(*changed ? loop->draft : trial);
        if (*changed) {
            loop->draft = trial;
            return LP_OK;
        }
        loop->made.buffer.size = made;
        LP_TRY(status);
    }
    if (step->advise)
        LP_TRY(step->advise(proposal));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        const lp_change *change = &proposal->changes.items[i];
        assert(!lp_change_is_active(change));
        if (change->obstacle)
            LP_TRY(LP_ARRAY_PUSH(&loop->left, change, proposal->work->err));
    }
    return LP_OK;
}

static void forget(lp_step_memory *memory) {
    if (memory->data)
        memory->release(memory->data);
    *memory = (lp_step_memory){0};
}

static lp_status try_step(lp_repair_loop *loop, const lp_repair_step *step, const lp_work *work,
                          bool *changed) {
    lp_buffer empty = {.pool = work->ctx->pool};
    lp_proposal proposal = {work,  loop->settings, loop->draft, {empty},
                            empty, &loop->made,    {empty},     &loop->memory};
    lp_status status = take_step(loop, step, &proposal, changed);
    lp_buffer_release(&proposal.changes.buffer);
    lp_buffer_release(&proposal.spans);
    lp_buffer_release(&proposal.struts.buffer);
    return status;
}

/* A second repair would remember nothing. So before a step leaves anything, it tries so too. */
static lp_status run_step(lp_repair_loop *loop, const lp_repair_step *step, const lp_work *work,
                          bool *changed) {
    const size_t left = loop->left.buffer.size;
    LP_TRY(try_step(loop, step, work, changed));
    if (!*changed && step->repeats && loop->memory.is_old && loop->left.buffer.size > left) {
        forget(&loop->memory);
        loop->left.buffer.size = left;
        LP_TRY(try_step(loop, step, work, changed));
    }
    loop->memory.is_old |= *changed;
    if (*changed && !step->repeats)
        forget(&loop->memory);
    return LP_OK;
}

/* `*last` is the step that changed the draft in the round before, and then in this one, or NULL. */
static lp_status run_round(lp_repair_loop *loop, const lp_work *work, const lp_repair_step **last) {
    const lp_repair_step *const again = *last && (*last)->repeats ? *last : NULL;
    bool changed = false;
    loop->left.buffer.size = 0;
    if (again)
        LP_TRY(run_step(loop, again, work, &changed));
    for (const lp_repair_step *const *step = lp_repair_steps; *step && !changed; step++)
        if (*step != again)
            LP_TRY(run_step(loop, *last = *step, work, &changed));
    if (!changed)
        *last = NULL;
    return LP_OK;
}

lp_status lp_repair_loop_run(lp_repair_loop *loop, const lp_work *work) {
    const lp_repair_settings *settings = loop->settings;
    const double *pitch = loop->source->stack.pixel_mm;
    loop->made.buffer.pool = loop->left.buffer.pool = loop->spared.buffer.pool = work->ctx->pool;
    LP_TRY(lp_draft_open(loop->source, settings, &loop->made, &loop->draft, work->err));
    if (!(pitch[0] > 0 && pitch[1] > 0 && loop->draft->levels.tick_mm > 0))
        return LP_OK;
    /* Choked cavities cost more to find than all the rest, so they are left to the check of the
     * written file unless a step may well make one. */
    bool may_choke = lp_drills(settings) || settings->bridge > 0 || settings->drop_empty;
    uint32_t kinds = 1U << LP_KIND_ISLAND | 1U << LP_KIND_TRAP | 1U << LP_KIND_CUP |
                     1U << LP_KIND_EMPTY | (uint32_t)may_choke << LP_KIND_CHOKED;
    kinds |= settings->support ? LP_SUPPORTED_KINDS & settings->check.only : 0;
    kinds |= settings->raised.first_layer ? 1U << LP_KIND_HEIGHT : 0;
    LP_TRY(lp_draft_check(loop->draft, work, (lp_draft_request){kinds, .choose = is_chosen}));
    warn_of_idle_places(loop, work->ctx);
    LP_TRY(lp_spare_others(&loop->spared, loop->draft, work->err));
    const lp_repair_step *last = NULL;
    for (int round = 0; (last || !round) && round < MOST_ROUNDS; round++)
        LP_TRY(run_round(loop, work, &last));
    forget(&loop->memory);
    if (last)
        lp_warn(work->ctx, "%s: the repair stops after %d rounds; another may do more",
                loop->source->file.path, MOST_ROUNDS);
    return lp_measure_repair(work, loop->draft, &loop->made, &loop->totals);
}

void lp_repair_loop_release(lp_repair_loop *loop) {
    forget(&loop->memory);
    lp_draft_close(loop->draft);
    lp_buffer_release(&loop->made.buffer);
    lp_buffer_release(&loop->left.buffer);
    lp_buffer_release(&loop->spared.buffer);
}
