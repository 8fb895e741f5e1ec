/* Between this processor's byte order and a stated one, in either direction. Not every system has
 * <endian.h>. */
#pragma once

#include <stdint.h>

enum { LP_IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

static inline uint32_t lp_little_32(uint32_t value) {
    return LP_IS_LITTLE_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t lp_little_64(uint64_t value) {
    return LP_IS_LITTLE_ENDIAN ? value : __builtin_bswap64(value);
}

static inline uint64_t lp_big_64(uint64_t value) {
    return LP_IS_LITTLE_ENDIAN ? __builtin_bswap64(value) : value;
}
