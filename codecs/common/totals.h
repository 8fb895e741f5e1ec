/* Keeping a header's summary of the print in step with what is written. */
#pragma once

#include "engine/codec.h"

typedef struct {
    float height_mm, volume_ml, weight_g, cost;
    uint32_t seconds;
} lp_totals;

/* `totals` are the base's, or zero. In the input's own container, time and height move only as far
 * as the settings did, and the resin stays the slicer's estimate if the writer `keeps_part`. All
 * else is worked out anew. */
void lp_totals_follow(lp_totals *totals, const lp_writer *writer);

/* The print time, in whole seconds. Whatever a patched file's `stated` time adds to ours, such as
 * the tilt of a vat, is added to each layer again. */
double lp_totals_seconds(const lp_writer *writer, double stated);

/* For each of the base's layers, a byte that is 1 if it is to be written. */
lp_status lp_writer_kept_layers(const lp_writer *writer, lp_buffer *is_kept, lp_error *err);

/* Whether any exposure is not the base's. A printer that can choose its own must then be stopped.
 */
bool lp_writer_changes_exposure(const lp_writer *writer);
