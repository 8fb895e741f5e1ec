#include "codecs/png/inflate.h"

#include "codecs/common/simd.h"
#include "engine/layer/vector.h"

/* The window slides once in this many bytes. A step of the decoder makes at most OVERRUN. */
enum { SLIDE = 192 << 10, OVERRUN = 32 * LP_LONGEST_MATCH };

enum { STRIDE = 64, VECTORS = STRIDE / LP_VECTOR_BYTES };
typedef uint8_t vector __attribute__((vector_size(LP_VECTOR_BYTES), aligned(1), may_alias));

/* Copies STRIDE bytes, all read before any is written. memmove() would be a call. */
LP_INLINE void move(uint8_t *to, const uint8_t *from) {
    vector all[VECTORS];
    for (size_t i = 0; i < VECTORS; i++)
        all[i] = ((const vector *)from)[i];
    for (size_t i = 0; i < VECTORS; i++)
        ((vector *)to)[i] = all[i];
}

/* May write up to two strides too many. Most matches are shorter than that, and so take no loop. */
LP_INLINE void copy_match(uint8_t *to, size_t distance, size_t length) {
    const uint8_t *from = to - distance, *end = to + length;
    if (distance == 1) {
        const vector value = (vector){0} + *from;
        do {
            for (size_t i = 0; i < 2 * VECTORS; i++)
                ((vector *)to)[i] = value;
        } while ((to += 2 * STRIDE) < end);
        return;
    }
    /* What is copied repeats the pattern, so each step can be twice the last. */
    for (; distance < STRIDE; to += distance, distance *= 2) {
        move(to, from);
        if (to + distance >= end)
            return;
    }
    do {
        move(to, to - distance);
        move(to + STRIDE, to + STRIDE - distance);
    } while ((to += 2 * STRIDE) < end);
}

/* Decodes until `goal` is reached or the block ends. */
static bool decode_symbols(lp_inflater *inflater, const uint8_t *goal) {
    lp_bit_reader in = inflater->blocks.in;
    uint8_t *out = inflater->made;
    const uint8_t *window = inflater->window, *last_refill = in.end + sizeof in.bits;
    const lp_inflate_code *literals = &inflater->blocks.literals;
    lp_refill_bits(&in);
    /* Each symbol is looked up early, since a mispredicted branch waits for it. */
    uint32_t entry = lp_peek_symbol(&in, literals);
    while (out < goal && in.next <= last_refill) {
        lp_refill_bits(&in);
        if (entry & LP_ENTRY_PLAIN) {
            uint8_t literal = (uint8_t)(entry >> 16);
            lp_take_bits(&in, entry & 63);
            entry = lp_peek_symbol(&in, literals);
            *out++ = literal;
            continue;
        }
        lp_bit_reader start = in;
        uint32_t length = lp_take_value(&in, entry);
        if (entry & LP_ENTRY_END) {
            inflater->blocks.has_codes = false;
            break;
        }
        uint32_t distance, far = lp_take_symbol(&in, &inflater->blocks.distances, &distance);
        if (!(entry & far & LP_ENTRY_MATCH) || distance > (size_t)(out - window))
            return false;
        if (length == LP_LONGEST_MATCH) {
            length += LP_LONGEST_MATCH * lp_take_repeats(&in, &start);
            lp_refill_bits(&in);
        }
        entry = lp_peek_symbol(&in, literals);
        copy_match(out, distance, length);
        out += length;
    }
    inflater->blocks.in = in;
    inflater->made = out;
    return true;
}

static void copy_stored(lp_inflater *inflater, const uint8_t *goal) {
    size_t size = LP_MIN(inflater->blocks.stored_left, (size_t)(goal - inflater->made));
    memcpy(inflater->made, inflater->blocks.in.next, size);
    inflater->made += size;
    inflater->blocks.in.next += size;
    inflater->blocks.stored_left -= (uint32_t)size;
}

static lp_status start_stream(lp_inflater *inflater, lp_bytes stream, size_t most,
                              lp_buffer *window, lp_error *err) {
    size_t room = LP_FARTHEST_MATCH + SLIDE + most;
    LP_TRY(lp_buffer_resize(window, room + OVERRUN + LP_INFLATE_PADDING, err));
    lp_blocks_start(&inflater->blocks, stream);
    inflater->window = inflater->taken = inflater->made = window->data;
    inflater->window_end = window->data + room;
    return LP_OK;
}

static const uint8_t *take(lp_inflater *inflater, size_t size) {
    if (inflater->window_end - inflater->taken < (ptrdiff_t)size) {
        const uint8_t *kept = inflater->taken - LP_FARTHEST_MATCH;
        memmove(inflater->window, kept, (size_t)(inflater->made - kept));
        inflater->made -= kept - inflater->window;
        inflater->taken -= kept - inflater->window;
    }
    uint8_t *bytes = inflater->taken, *goal = bytes + size;
    lp_blocks_allow(&inflater->blocks, size);
    while (inflater->made < goal) {
        if (inflater->blocks.stored_left)
            copy_stored(inflater, goal);
        else if (inflater->blocks.has_codes ? !decode_symbols(inflater, goal)
                                            : !lp_blocks_open_next(&inflater->blocks))
            return NULL;
        if (lp_bits_overran(&inflater->blocks.in))
            return NULL;
    }
    inflater->taken = goal;
    return bytes;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->inflate_start = start_stream;
    simd->codecs->inflate_take = take;
}
