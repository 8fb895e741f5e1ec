#include "codecs/common/simd.h"
#include "engine/codec.h"

#define LP_CODEC(name) extern const lp_codec lp_codec_##name;
#include "codecs/registry.def"
#undef LP_CODEC

const lp_codec *const lp_codecs[] = {
#define LP_CODEC(name) &lp_codec_##name,
#include "codecs/registry.def"
    NULL};

const size_t lp_codec_simd_size = sizeof(struct lp_codec_simd);
