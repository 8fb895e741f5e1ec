/* Arithmetic on the remainders of CRC-32: polynomials in x over GF(2), modulo the CRC's own. They
 * are held as the CRC is, with x^0 in the top bit, so adding is XOR and a factor x shifts right. */
#pragma once

#include <stdint.h>

#define LP_CRC_ONE 0x80000000U
#define LP_CRC_X8 (LP_CRC_ONE >> 8) /* the factor by which one more byte moves all before it */
#define LP_CRC_X32 0xEDB88320U

static inline uint32_t lp_crc_times_x(uint32_t a) {
    return a >> 1 ^ (a & 1) * LP_CRC_X32;
}

static inline uint32_t lp_crc_multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (; a; a <<= 1, b = lp_crc_times_x(b))
        product ^= (a >> 31) * b;
    return product;
}

static inline uint32_t lp_crc_power(uint32_t base, uint64_t exponent) {
    uint32_t result = LP_CRC_ONE;
    for (; exponent; exponent >>= 1, base = lp_crc_multiply(base, base))
        result = exponent & 1 ? lp_crc_multiply(result, base) : result;
    return result;
}
