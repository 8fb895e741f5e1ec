#include "engine/op.h"
#include "ops/check/kinds.h"
#include "ops/simd.h"

#define LP_OP(name) extern const lp_op lp_op_##name;
#include "ops/registry.def"
#undef LP_OP

const lp_op *const lp_ops[] = {
#define LP_OP(name) &lp_op_##name,
#include "ops/registry.def"
    NULL};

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

const size_t lp_op_simd_size = sizeof(struct lp_op_simd);
