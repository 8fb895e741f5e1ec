/* What a slice file says about its layers, apart from their pixels, in terms common to all
 * formats. Units are mm, mm/min and s. */
#pragma once

#include "engine/base/error.h"

LP_BEGIN_C

/* The print settings of a layer. Each stage of a lift or retract has its own height. */
typedef enum {
    LP_Z, /* absolute: the first layer is at one layer height */
    LP_EXPOSURE,
    LP_LIGHT_OFF,
    LP_WAIT_BEFORE_CURE, /* after the retract */
    LP_WAIT_AFTER_CURE,  /* before the lift */
    LP_WAIT_AFTER_LIFT,
    LP_LIFT,
    LP_LIFT_SPEED,
    LP_LIFT2,
    LP_LIFT2_SPEED,
    LP_RETRACT_SPEED,
    LP_RETRACT2, /* the first stage retracts the rest of the lifts */
    LP_RETRACT2_SPEED,
    LP_PWM, /* 0..255 */
    LP_SETTING_COUNT
} lp_setting;

/* Sets of settings have a bit for each. */
#define LP_SETTING(setting) (1U << (setting))
enum {
    LP_ALL_WAITS = 7U << LP_WAIT_BEFORE_CURE,
    LP_DELAYS = LP_ALL_WAITS | LP_SETTING(LP_LIGHT_OFF),
    LP_FIRST_STAGES = 3U << LP_LIFT | LP_SETTING(LP_RETRACT_SPEED),
    LP_SECOND_STAGES = 3U << LP_LIFT2 | 3U << LP_RETRACT2,
    LP_MOTION = LP_FIRST_STAGES | LP_SECOND_STAGES,
    LP_LIGHT = LP_SETTING(LP_EXPOSURE) | LP_SETTING(LP_PWM),
    LP_ALL_BUT_Z = LP_LIGHT | LP_DELAYS | LP_MOTION,
};

typedef struct {
    float of[LP_SETTING_COUNT]; /* NAN where the file does not say */
    /* How much longer the retracts are than the lifts. Only goo states both, and can differ. */
    float retract_excess;
} lp_settings;

/* In a list of layers' numbers in an earlier stack: the layer is new. */
#define LP_NO_ORIGIN UINT32_MAX

typedef enum { LP_UNKNOWN, LP_NO, LP_YES } lp_known;

/* A repair compares stacks as bytes, so the members up to `layers` have no padding between them. */
typedef struct {
    char format[24]; /* family and version, such as "goo30" */
    char machine[64], software[64];
    double pixel_mm[2], layer_height_mm, machine_z_mm; /* 0 where the file does not say */
    double resin_ml;                                   /* as the file states it, or 0 */
    uint32_t width, height, layer_count;
    uint32_t bottom_layers, transition_layers;
    lp_known mirror[2];      /* what the slicer has already done, in X and in Y */
    lp_known per_layer_flag; /* LP_NO: the printer ignores `layers` until the flag is set */
    uint32_t header_only;    /* settings whose places in `layers` the slicer left blank */
    uint32_t ignored;        /* settings that the file states, but tells the printer to ignore */
    bool has_dummy_layer;    /* layer 0 cures nothing: it is there so that the resin can settle */
    bool may_omit_mirror;    /* slicers of this format mirror and still leave the flags clear */
    bool names_stand_in;     /* `machine` is not the printer that the file was sliced for */
    bool lacks_layers;       /* the file tells of more layers than it prints */
    lp_settings bottom, normal; /* the header's values; LP_Z is unused */
    lp_settings *layers;        /* layer_count entries, owned by the stack; LP_Z is always set */
} lp_stack;

/* What a container can tell its printer. The first three are sets of settings. */
typedef struct {
    uint32_t header; /* those that the header holds */
    uint32_t bottom; /* those of which it holds another value for the bottom layers */
    uint32_t layer;  /* those that each layer can have of its own */
    enum {
        LP_RAMP_NONE,
        LP_RAMP_COUNTED, /* the header counts the transition layers */
        LP_RAMP_FADE,    /* likewise, but the ramp starts at once, after a single bottom layer */
    } ramp;
    bool flag_is_risky; /* a printer is reported to fail on files with the per-layer flag set */
    bool may_ignore_z;  /* it holds each layer's Z, but some of its printers go by the header */
    /* If its numbers are coarse: rounds to what it can hold, in the safe direction. */
    void (*round)(lp_settings *settings, bool is_bottom);
} lp_capacity;

/* Each setting's name in jobs and JSON, such as "exposure_s". */
extern const char *const lp_setting_names[LP_SETTING_COUNT];

/* "none", "x", "y" or "xy"; NULL if the file says nothing of either axis. */
const char *lp_stack_mirror_name(const lp_known mirror[2]);

/* Every one NAN. */
lp_settings lp_settings_unknown(void);

/* Whether two values are the same, or both unknown. */
static inline bool lp_setting_same(float a, float b) {
    return a == b || (a != a && b != b);
}

bool lp_settings_same(const lp_settings *a, const lp_settings *b);

/* Takes from `from` each setting that is NAN. */
void lp_settings_fill(lp_settings *settings, const lp_settings *from);

/* What the header alone says of a layer: bottom or normal values, with the exposure ramped over
 * the transition layers, and Z from the layer height. */
lp_settings lp_stack_header_settings(const lp_stack *stack, uint32_t index);

/* The settings that are above 0 in the header or in any layer. */
uint32_t lp_stack_used_settings(const lp_stack *stack);

/* Gives each layer the header's value wherever it has none of its own. */
void lp_stack_fill_layers(lp_stack *stack);

/* A stack of no layers that says nothing. */
void lp_stack_init(lp_stack *stack);

/* Checks the size against the limits and allocates `layers`, with every setting NAN. */
lp_status lp_stack_size(lp_stack *stack, uint64_t width, uint64_t height, uint64_t layer_count,
                        lp_error *err);

lp_status lp_stack_copy(lp_stack *to, const lp_stack *from, lp_error *err);
void lp_stack_release(lp_stack *stack);

LP_END_C
