/* The kinds of finding. Each is one lp_kind_def and one line in ops/kinds.def. Grading, wording and
 * the JSON read that table, and the terminal and the pages read the JSON. */
#pragma once

#include "ops/check/rules.h"

enum {
#define LP_KIND(kind, name) kind##_RANK,
#include "ops/kinds.def"
#undef LP_KIND
    LP_KIND_COUNT
};

typedef enum {
    LP_NEEDS_PIXEL_SIZE = 1, /* it is not looked for in a file that gives none */
    LP_NEEDS_HEIGHTS = 2,    /* likewise, for Z or a layer height */
    LP_GRADED_BY_VOLUME = 4, /* it is found without either, but then stays a note */
    LP_NEEDS_VOIDS = 8,      /* the solid mask's void must be labelled too */
} lp_kind_trait;

typedef struct lp_detector lp_detector;

typedef struct {
    const char *noun;   /* for counting: "3 choked voids" */
    const char *advice; /* what to do about it, in full sentences */
    const char *caveat; /* optional: a sentence on what finding none does not prove */
    uint32_t traits;    /* lp_kind_trait */
    /* What finds it (detector.h). NULL: the check's own ordered task. */
    const lp_detector *detector;
    /* Grades a finding that has its `id`. NULL: its `severity` is set already. */
    lp_severity (*grade)(const lp_check_rules *rules, const lp_finding *finding);
    /* Optional. The command line that would mend a warning or an error. Its words in capitals are
     * for the user to fill in. */
    const char *(*command)(const lp_finding *finding);
    /* What it is, in a few words. */
    void (*describe)(const lp_finding *finding, char *text, size_t size);
    /* Optional. An object of the JSON members that only this kind has; NULL if out of memory. */
    json_t *(*members)(const lp_finding *finding);
} lp_kind_def;

#define LP_REPAIR(options) "layerpipe repair FILE -o OUT" options

/* The `command` of the kinds that supports mend. */
const char *lp_support_command(const lp_finding *finding);

/* Each is indexed by lp_kind. The names end with NULL. */
extern const lp_kind_def *const lp_kinds[LP_KIND_COUNT];
extern const char *const lp_kind_names[LP_KIND_COUNT + 1];
extern const uint8_t lp_kind_ranks[LP_KIND_COUNT];

/* A bit for each kind that has any of `traits`. */
uint32_t lp_kinds_with(uint32_t traits);

/* The names of the bits in a set, or of a set of kinds, as an array. NULL: out of memory. */
json_t *lp_json_names(const char *const *names, uint32_t set);
json_t *lp_kinds_json(uint32_t kinds);

static inline lp_severity lp_grade(bool error, bool warning) {
    return error ? LP_SEVERITY_ERROR : warning ? LP_SEVERITY_WARNING : LP_SEVERITY_NOTE;
}
