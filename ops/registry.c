#include "engine/op.h"
#include "ops/simd.h"

#define LP_OP(name) extern const lp_op lp_op_##name;
#include "ops/registry.def"
#undef LP_OP

const lp_op *const lp_ops[] = {
#define LP_OP(name) &lp_op_##name,
#include "ops/registry.def"
    NULL};

const size_t lp_op_simd_size = sizeof(struct lp_op_simd);
