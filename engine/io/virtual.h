/* A virtual reader is a stack made from the layers of other readers, with no file of its own.
 * Whatever takes an lp_reader takes it, so the scheduler never has to remap layers.
 *
 * A range, a concatenation or blank layers need only the right origins and settings. To resample or
 * pad, give a `decode` too, which makes each layer from those that it reads. */
#pragma once

#include "engine/codec.h"

typedef struct lp_virtual lp_virtual;

/* Makes layer `index`. The rules are those of a codec's `decode`. */
typedef lp_status lp_virtual_decode(const lp_virtual *self, uint32_t index, lp_buffer *scratch,
                                    lp_buffer *layer, lp_error *err);

/* Put it first in a struct that holds what `decode` needs. It must not move while it is open. */
struct lp_virtual {
    lp_reader reader;
    const lp_reader *source;
    lp_origin *origins; /* for each layer */
    uint32_t most_layers;
    lp_virtual_decode *decode;
};

/* Starts with the screen, header and name of `source`, which the caller may then change, and with
 * no layers. A NULL `decode` gives each layer as its origin has it. The readers are borrowed, and
 * their owners confirm their checksums. Close it even if this fails. */
lp_status lp_virtual_open(lp_virtual *self, const lp_reader *source, uint64_t most_layers,
                          lp_virtual_decode *decode, lp_error *err);
/* Likewise, with all the layers of `source` and their settings. */
lp_status lp_virtual_open_whole(lp_virtual *self, const lp_reader *source,
                                lp_virtual_decode *decode, lp_error *err);
void lp_virtual_close(lp_virtual *self);

/* Puts a layer on top, which is black if `origin` has no reader. Its settings hold its new Z. */
void lp_virtual_add(lp_virtual *self, lp_origin origin, lp_settings settings);

/* For a `decode`: the pixels of any layer of any reader. */
lp_status lp_virtual_read(const lp_virtual *self, lp_origin origin, lp_buffer *scratch,
                          lp_buffer *layer, lp_error *err);

/* Follows a layer down through the virtual readers that pass it on as it is, but not past `stop`.
 */
lp_origin lp_virtual_trace(lp_origin layer, const lp_reader *stop);
