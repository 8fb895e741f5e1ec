/* The tables of the kinds of finding, made from the list in ops/kinds.def. */
#include "ops/check/kinds.h"

#define LP_KIND(kind, name) extern const lp_kind_def lp_kind_##name;
#include "ops/kinds.def"
#undef LP_KIND

const lp_kind_def *const lp_kinds[LP_KIND_COUNT] = {
#define LP_KIND(kind, name) [kind] = &lp_kind_##name,
#include "ops/kinds.def"
#undef LP_KIND
};

const char *const lp_kind_names[LP_KIND_COUNT + 1] = {
#define LP_KIND(kind, name) [kind] = #name,
#include "ops/kinds.def"
#undef LP_KIND
};

const uint8_t lp_kind_ranks[LP_KIND_COUNT] = {
#define LP_KIND(kind, name) [kind] = kind##_RANK,
#include "ops/kinds.def"
#undef LP_KIND
};
