/* What the files of the repair share.
 *
 * A repair goes in rounds (rounds.c). In each, a step proposes changes to the draft, the draft with
 * those changes is surveyed (look.c), and changes that did harm are taken back. It ends with a
 * round in which no step has anything to do, so a second repair changes nothing. Only then is the
 * patch painted on the layers (node.c), and the written file checked (guard.c). */
#pragma once

#include "engine/run/nested.h"
#include "ops/check/survey.h"
#include "ops/repair/draft.h"

/* Millimetres and mm³; 0 turns a step off. */
typedef struct {
    lp_check_rules check;
    double delete_up_to, fill_up_to, cell_share, bridge;
    double vent_diameter, vent_length, vent_volume, vent_depth;
    bool drop_empty, guard, pictures;
    int32_t vent_severity, changes;
} lp_repair_settings;

enum { LP_LONGEST_VENT = 30 /* mm */ };

extern const lp_op lp_op_repair;

/* ---- Changes ---- */

typedef enum {
    LP_NO_ACTION,
    LP_BRIDGE,
    LP_DROP,
    LP_DELETE,
    LP_FILL,
    LP_VENT,
    LP_ACTION_COUNT
} lp_action;

/* Why a change is not made. Those of a vent are in order of how near it came to working. */
typedef enum {
    LP_NO_OBSTACLE,
    LP_WAITS, /* for another change; it is looked at again in the next round */
    LP_ODD_Z,
    LP_CARRIES,
    LP_IN_DIMMING,
    LP_CELLS,
    LP_TOO_THIN,
    LP_HARMS,
    LP_NO_THIN_WALL,
    LP_NO_ROOM,
    LP_LEADS_INWARD,
    LP_CUTS_SUPPORT,
    LP_STAYS_SEALED,
    LP_OBSTACLE_COUNT
} lp_obstacle;

/* The source's layers, inclusive, and a box whose `right` and `bottom` lie just beyond it. */
typedef struct {
    uint32_t first, last;
    uint16_t left, top, right, bottom;
} lp_scope;

/* A hole's axis, in millimetres, and a pixel of the cavity's floor that it must open. */
typedef struct {
    float from[3], to[3];
    uint32_t level;
    uint16_t x, y;
} lp_hole;

typedef struct {
    uint8_t action, obstacle; /* lp_action, lp_obstacle */
    uint8_t kind;             /* of the finding that causes it */
    uint8_t attempts;         /* holes that were tried and taken back */
    uint32_t number;          /* among the changes that are made */
    double size;              /* of the finding: mm³, or the depth of empty layers */
    lp_scope cause, scope;
    uint32_t inside[3]; /* x, y and the source's layer of one of its pixels, or of the finding's */
    uint64_t pixels;
    _Atomic uint32_t
        met; /* a bit for each obstacle to a part of it; one stands if nothing is left */
    lp_hole hole;
    /* Of a vent that is left: whether other settings were tried, and those that give a hole, or 0.
     */
    bool advised;
    float fitting_diameter, fitting_length;
} lp_change;

static inline bool lp_change_is_active(const lp_change *change) {
    return change->action != LP_NO_ACTION && change->obstacle == LP_NO_OBSTACLE;
}

/* Whether a vent is left because no hole had room. */
static inline bool lp_found_no_path(const lp_change *change) {
    return change->obstacle >= LP_NO_THIN_WALL && change->obstacle <= LP_CUTS_SUPPORT;
}

static inline lp_change *lp_changes_in(const lp_buffer *buffer, size_t *count) {
    *count = buffer->size / sizeof(lp_change);
    return (lp_change *)buffer->data;
}

/* ---- Surveys ---- */

/* A finding in brief. That of an island covers its body, and that of empty layers the screen. */
typedef struct {
    lp_kind kind;
    lp_scope scope;
    uint64_t voxels;
    double depth_mm;
} lp_brief;

/* A draft, and what a survey of it found. */
typedef struct {
    lp_draft *draft;
    lp_nested *run;
    const void *survey; /* for lp_survey_marks() */
    const void *bodies; /* for cells.c; NULL unless traps are filled */
    const lp_found *chosen;
    size_t chosen_count;
    lp_buffer errors, empties; /* lp_brief */
} lp_look;

/* ---- The repair ---- */

typedef struct {
    const lp_work *work; /* the call under way */
    const lp_repair_settings *settings;
    const lp_reader *source;
    const char *name;
    uint32_t watched; /* the kinds that each round's survey looks for */
    lp_look now;
    lp_buffer changes, left; /* lp_change: those made, and those that could not be */
    json_t *remains;         /* the results of checking the first output */
} lp_mender;

/* What a step would do to `now`. Each span names its change by its index here. */
typedef struct {
    lp_mender *mender;
    lp_buffer changes, spans;
} lp_proposal;

/* `trace` gives the spans of the active changes, and may set obstacles. It is called again after
 * changes have been taken back. `confirm`, if there is one, takes back those that failed of their
 * purpose in `trial`, and says whether there were any. `advise`, if there is one, adds to the
 * changes that are left. */
typedef struct {
    lp_status (*propose)(lp_proposal *proposal);
    lp_status (*trace)(lp_proposal *proposal);
    lp_status (*confirm)(lp_proposal *proposal, const lp_look *trial, bool *failed);
    lp_status (*advise)(lp_proposal *proposal);
    uint32_t splits; /* the kinds of which it may mend a part, and leave the rest as several */
} lp_repair_step;

extern const lp_repair_step lp_bridge_step, lp_drop_step, lp_mend_step, lp_vent_step;

static inline bool lp_mends(const lp_repair_settings *settings, lp_kind kind) {
    return settings->check.only >> kind & 1;
}

/* Which findings each action is for. */
bool lp_wants_bridge(const lp_repair_settings *settings, const lp_found *found);
bool lp_wants_delete(const lp_repair_settings *settings, const lp_found *found);
bool lp_wants_fill(const lp_repair_settings *settings, const lp_found *found);
bool lp_wants_vent(const lp_repair_settings *settings, const lp_found *found);

/* ---- rounds.c ---- */

lp_status lp_mender_run(lp_mender *mender);
void lp_mender_release(lp_mender *mender);

/* Gives the proposal a change for each of the chosen findings, in their order, with no action. */
lp_status lp_propose_chosen(lp_proposal *proposal);

/* Sets each change's `pixels` and `scope` from its spans. */
void lp_changes_measure(const lp_buffer *changes, lp_patch patch);

/* Whether two scopes overlap, or would if one were larger by `pixels` and `layers`. */
bool lp_scopes_touch(lp_scope a, lp_scope b, uint32_t pixels, uint32_t layers);

/* ---- look.c ---- */

typedef enum { LP_TO_COUNT, LP_TO_MEND, LP_TO_REPORT } lp_purpose;

/* Surveys `look->draft` for `kinds`. Release the look, with its draft, even if this fails. */
lp_status lp_look_at(const lp_mender *mender, uint32_t kinds, lp_purpose purpose, lp_look *look);
void lp_look_release(lp_look *look);

lp_scope lp_scope_of(const lp_draft *draft, const lp_finding *finding);

/* ---- Other files ---- */

/* drop.c: sets the entries of the layers that the changes drop. Returns whether there are any. */
bool lp_mark_dropped(const lp_buffer *changes, bool *dropped);

/* vent.c: takes a hole back, so that the next best is tried, or else `obstacle` stands. */
void lp_vent_retry(lp_change *change, lp_obstacle obstacle);

/* guard.c */
lp_status lp_guard(lp_mender *mender, const char *temporary, const char *name);
lp_status lp_check_draft(lp_mender *mender); /* fills `remains`, where no output has */

/* pictures.c: adds `pictures` to the `item` of each lp_picture_order, on all the threads. */
typedef struct {
    const lp_change *change;
    json_t *item;
} lp_picture_order;

lp_status lp_draw_changes(const lp_mender *mender, const lp_buffer *orders);

/* report.c */
lp_status lp_mender_report(lp_mender *mender, json_t *node);
