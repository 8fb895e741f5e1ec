/* Pushed layers on their way to the workers, read through a codec of their own.
 *
 * A plan of one pass takes them from a short queue, which holds the pusher back. A plan of several
 * reads them again, so they go to a temporary file as LZ4. Lent runs stay where they are. */
#pragma once

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/device.h"

/* How a layer comes. Runs are the caller's, and are checked by the worker that takes them, which
 * also rasterises outlines. */
typedef enum { LP_MADE_LAYER, LP_COPIED_RUNS, LP_LENT_RUNS, LP_PACKED_OUTLINES } lp_push_form;

typedef struct {
    enum { LP_AWAITED, LP_ARRIVING, LP_PUSHED, LP_TAKEN } state;
    lp_push_form form;
    lp_buffer bytes;
    lp_bytes lent;
    uint64_t offset; /* in the spill file, with `packed` bytes for `size` */
    uint32_t packed, size;
} lp_pushed_layer;

enum { LP_ARRIVAL_CONDITIONS = 64 };

typedef struct {
    lp_mutex lock;
    /* Layer i is awaited at arrived[i % LP_ARRIVAL_CONDITIONS], so that a push wakes one worker. */
    lp_cond arrived[LP_ARRIVAL_CONDITIONS], taken;
    lp_pushed_layer *layers; /* one for each layer */
    lp_range wanted;         /* the layers that the plan reads; `first` rises as they are taken */
    int32_t depth;
    size_t held, most_held; /* bytes in the queue */
    bool warned;            /* of a layer that holds up the pushers */
    int spill;              /* the temporary file, or -1 */
    uint64_t spilled;
    lp_error failure; /* once set, nothing waits */
} lp_inbox;

/* Its reader's state is an lp_inbox. */
extern const lp_codec lp_codec_inbox;

void lp_inbox_init(lp_inbox *inbox);
lp_status lp_inbox_open(const lp_reader *reader, lp_range wanted, bool spill, lp_error *err);
void lp_inbox_close(const lp_reader *reader);

/* Makes `reader` a store for layers of the stack `like`, which can then be read in any order. Close
 * it even if this fails. Any thread may store a layer, of which a copy is taken. */
lp_status lp_inbox_open_store(lp_reader *reader, lp_inbox *inbox, const lp_reader *like,
                              lp_error *err);
lp_status lp_inbox_store(const lp_reader *reader, uint32_t index, lp_bytes layer, lp_error *err);

/* Waits until there is room for `layer`. Then comes lp_inbox_put(), which takes over its `bytes`.
 */
lp_status lp_inbox_reserve(const lp_reader *reader, uint32_t layer, lp_push_form form,
                           lp_error *err);
lp_status lp_inbox_put(const lp_reader *reader, uint32_t layer, lp_pushed_layer pushed,
                       lp_error *err);

/* The first layer that has not been pushed, or the layer count. */
uint32_t lp_inbox_first_missing(const lp_reader *reader);

/* Keeps the first failure, and wakes all that wait. */
void lp_inbox_fail(lp_inbox *inbox, const lp_error *err);
lp_status lp_inbox_failure(lp_inbox *inbox, lp_error *err);
