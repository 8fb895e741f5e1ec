/* The numbers that archives keep under one key or another, and tables of those keys. */
#pragma once

#include "codecs/archive/document.h"
#include "engine/stack.h"

/* In the units of lp_stack. Pairs are X, then Y. */
typedef enum {
    LP_PIXELS,
    LP_HALF_PIXELS = LP_PIXELS + 2,
    LP_PANEL_MM = LP_HALF_PIXELS + 2,
    LP_PIXEL_MM = LP_PANEL_MM + 2,
    LP_PIXELS_PER_MM = LP_PIXEL_MM + 2,
    LP_MIRRORED = LP_PIXELS_PER_MM + 2,
    LP_MIRROR_IMAGE = LP_MIRRORED + 2, /* mirrored on one axis, whichever it is */
    LP_MACHINE_Z,                      /* the last that describes the printer */
    LP_LAYER_HEIGHT,
    LP_FIRST_HEIGHT,
    LP_LAYERS,
    LP_BOTTOM_LAYERS,
    LP_TRANSITION_LAYERS,
    LP_OBEYS_LAYERS,
    LP_VOLUME_ML,
    LP_WEIGHT,
    LP_PRICE,
    LP_PRINT_TIME,
    LP_TOP_Z,
    LP_LOW_MM, /* the print's bounds, from the panel's centre */
    LP_HIGH_MM = LP_LOW_MM + 2,
    LP_BOTTOM = LP_HIGH_MM + 2,               /* plus an lp_setting */
    LP_NORMAL = LP_BOTTOM + LP_SETTING_COUNT, /* likewise */
    LP_OWN = LP_NORMAL + LP_SETTING_COUNT,    /* and up: a format's own */
    LP_QUANTITY_COUNT = LP_OWN + 16
} lp_quantity;

/* NAN where unknown. */
typedef struct {
    double of[LP_QUANTITY_COUNT];
} lp_values;

/* A table of these ends with an empty row. Of the keys for one quantity, the first is read, passing
 * over a size of 0, and all are written. */
typedef struct {
    uint32_t document;
    const char *key;
    uint32_t quantity;
    double factor; /* the file's number is the quantity times this; 0 means 1 */
} lp_key;

lp_values lp_values_unknown(void);

/* The settings that a table has keys for: in `header` and in `bottom`. */
lp_capacity lp_keys_capacity(const lp_key *keys);

/* Fills in those that are still unknown. */
void lp_values_read(const lp_key *keys, const lp_document *documents, lp_values *values);

/* Sets the keys whose quantity is known, and differs from what it `was`. */
lp_status lp_values_write(const lp_key *keys, lp_document *documents, const lp_values *values,
                          const lp_values *was, lp_error *err);

/* Takes the keys for mirroring out of a new container where they would be a guess. */
lp_status lp_values_omit_mirror(const lp_key *keys, lp_document *documents, const lp_values *values,
                                lp_error *err);

/* Exchanges X and Y of the panel's measures. */
void lp_values_transpose(lp_values *values);

/* Everything but the size, which the images decide. */
void lp_values_to_stack(const lp_values *values, lp_stack *stack);

lp_values lp_values_of_stack(const lp_stack *stack);

/* The keys of a JSON object that holds a layer's settings. The table ends with an empty row. */
typedef struct {
    const char *key;
    lp_setting setting;
    double factor;
} lp_setting_key;

/* Leaves the settings that the object lacks as they are. */
void lp_settings_read(const lp_setting_key *keys, const json_t *object, lp_settings *settings);

/* Sets the keys that do not already give `settings` when read over `fallback`. */
lp_status lp_settings_write(const lp_setting_key *keys, json_t *object, const lp_settings *settings,
                            lp_settings fallback, lp_error *err);
