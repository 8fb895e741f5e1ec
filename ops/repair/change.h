/* A change is one action on one finding: a body deleted, a hole drilled. Its pixels are the spans
 * of a patch that carry its number. */
#pragma once

#include "ops/check/check.h"
#include "ops/check/kinds.h"
#include "ops/repair/patch.h"
#include "ops/repair/settings.h"
#include "ops/repair/struts.h"

typedef struct lp_change lp_change;

/* A kind of change. The step that makes it defines it (step.h). */
typedef struct {
    const char *name, *done; /* "fill", "filled" */
    const char *why;         /* the harm that the finding would do, as a sentence */
    int rank;                /* lower ranks are listed first */
    /* Optional. Whether it is due for a finding of a kind that is to be mended. */
    bool (*wants)(const lp_repair_settings *settings, const lp_found *found);
    uint32_t never_causes; /* the kinds of new error for which it is not taken back */
    uint8_t retries;       /* how often it is tried in another way after it was taken back */
    bool drops_layers;     /* those of its `cause`; it has no pixels */
    /* Optional. The end of the report's sentence, and an object of further members for its JSON. */
    void (*detail)(const lp_repair_settings *settings, const lp_change *change, char *text,
                   size_t size);
    json_t *(*members)(const lp_repair_settings *settings, const lp_change *change);
} lp_action;

/* Why a change is not made. Of several that it meets, the last in this list is reported. */
typedef enum {
    LP_NO_OBSTACLE,
    LP_WAITS, /* for another change; it is looked at again in the next round */
    LP_ODD_Z,
    LP_OUTSIDE,
    LP_NOT_RAISED,
    LP_NO_BODY,
    LP_CARRIES,
    LP_IN_DIMMING,
    LP_CELLS,
    LP_TOO_THIN,
    LP_HARMS,
    LP_IS_OPEN,
    LP_NO_WALL,
    LP_NO_THIN_WALL,
    LP_NO_ROOM,
    LP_LEADS_INWARD,
    LP_CUTS_SUPPORT,
    LP_STAYS_SEALED,
    LP_HAS_TIP,
    LP_NO_SURFACE,
    LP_NO_WAY,
    LP_IN_CAVITY,
    LP_OBSTACLE_COUNT
} lp_obstacle;

/* Layers, inclusive, and a box whose `right` and `bottom` lie just beyond it. */
typedef struct {
    uint32_t first, last;
    uint16_t left, top, right, bottom;
} lp_bounds;

static inline lp_bounds lp_bounds_union(lp_bounds a, lp_bounds b) {
    return (lp_bounds){LP_MIN(a.first, b.first), LP_MAX(a.last, b.last),
                       LP_MIN(a.left, b.left),   LP_MIN(a.top, b.top),
                       LP_MAX(a.right, b.right), LP_MAX(a.bottom, b.bottom)};
}

/* Whether they overlap, or would if one were larger by `pixels` and `layers`. */
bool lp_bounds_touch(lp_bounds a, lp_bounds b, uint32_t pixels, uint32_t layers);

typedef enum { LP_FROM_FLOOR, LP_FROM_ROOF, LP_FROM_PLACE } lp_hole_start;

/* What only a change that drills has. */
typedef struct {
    float from[3], to[3], diameter; /* the hole's axis and width, in millimetres */
    uint32_t first, last;           /* the levels that it passes through */
    uint32_t index; /* of its cavity among the draft's chosen findings, or of its place */
    uint32_t level; /* with x and y, its place, or a pixel of the floor that it must open */
    uint16_t x, y;
    uint8_t start;           /* lp_hole_start */
    uint8_t searches;        /* the change's `attempts` when the axis was found, plus 1 */
    bool is_second;          /* it drains a trap that another hole vents */
    uint8_t second_obstacle; /* why its trap gets no second hole */
    /* If it is left: whether other settings were tried, and those that give a hole, or 0. */
    bool advised;
    float fitting_diameter, fitting_length;
} lp_hole;

typedef enum { LP_ON_PLATE, LP_ON_RAFT, LP_ON_SUPPORT, LP_ON_PART } lp_landing;

/* What only a support has. Its pixels are those of the draft's struts that carry its number. */
typedef struct {
    bool
        is_served; /* in a proposal, of the change that stands for a finding: it has got supports */
    uint8_t landing; /* lp_landing */
    float tip_mm;
    uint32_t strut_count;
    /* Once the rounds are over. */
    const lp_strut *struts;
    uint64_t volume; /* in pixels times ticks */
    float resin_mm3;
} lp_support;

/* In place of a kind: no finding causes the change, but a setting names its `place`. */
enum { LP_ASKED_FOR = LP_KIND_COUNT };

/* Layers are the source's, even where the draft has dropped some. */
struct lp_change {
    const lp_action *action; /* NULL: none is due */
    uint8_t obstacle;        /* lp_obstacle */
    uint8_t kind;            /* of the finding that causes it, or LP_ASKED_FOR */
    uint8_t attempts;        /* how often it was taken back */
    bool is_pointed;         /* of a deletion: `place` means its body */
    uint32_t number;         /* among the changes that are made */
    double size;             /* of the finding: mm³, or the depth of empty layers */
    lp_bounds cause, bounds; /* of the finding, and of its own pixels */
    uint32_t inside[3];      /* x, y and layer of one of its pixels, or else of the finding's */
    float place[3];          /* where it was asked for, in `model_mm` */
    /* A bit for each obstacle that a part of it met. Any thread may set one. */
    _Atomic uint32_t met;
    uint64_t pixels;
    lp_hole hole;
    lp_support support;
};

typedef LP_ARRAY(lp_change) lp_changes;

static inline bool lp_change_is_active(const lp_change *change) {
    return change->action && change->obstacle == LP_NO_OBSTACLE;
}

/* Leaves it for `obstacle`, unless its action has another way to try. */
static inline void lp_change_take_back(lp_change *change, lp_obstacle obstacle) {
    change->obstacle = change->attempts++ < change->action->retries ? LP_NO_OBSTACLE : obstacle;
}

/* A point in millimetres, as the report gives it. NULL: out of memory. */
json_t *lp_point_json(double x, double y, double z);

/* Adds a span to its `pixels` and `bounds`. */
void lp_change_add_span(lp_change *change, const lp_patch_span *span);

/* Sets each change's `pixels` and `bounds` from the spans that name it by its index. */
void lp_changes_measure(const lp_changes *changes, lp_patch patch);

/* Then sets `inside` to the middle of its most central span. */
void lp_changes_locate(const lp_changes *changes, lp_patch patch);
