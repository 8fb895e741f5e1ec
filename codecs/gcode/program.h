/* The G-code programs of Chitubox zip and CWS files: what they do to each layer, and changing that
 * while every other line stays as it is. */
#pragma once

#include "codecs/common/decimals.h"
#include "engine/codec.h"

typedef enum {
    LP_LINE_OTHER,
    LP_LINE_LAYER_START, /* ;LAYER_START:n */
    LP_LINE_LAYER_END,
    LP_LINE_ENDING,   /* the start of the program's closing part */
    LP_LINE_POSITION, /* ;currPos:z */
    LP_LINE_IMAGE,    /* M6054 "name" or ;<Slice> n */
    LP_LINE_LIGHT_ON,
    LP_LINE_EXPOSE, /* a dwell with an image lit */
    LP_LINE_WAIT,   /* any other dwell */
    LP_LINE_MOVE,
} lp_line_role;

typedef struct {
    uint32_t start, end;             /* in the text; the line break is included */
    uint32_t value_start, value_end; /* its number, or the image's name */
    lp_line_role role;
    bool in_seconds; /* a dwell's number, which is otherwise milliseconds */
    float feed;      /* of a move */
    double value;    /* a move's rise; a dwell's seconds, less what moves took of them */
} lp_line;

/* The lines of one layer. */
typedef struct {
    uint32_t first, end;
    uint32_t image, exposure; /* lines; the same line if it has no dwell */
    double z;                 /* where the plate is then */
    bool is_relative;
} lp_block;

typedef struct {
    const char *text;
    lp_buffer line_memory, block_memory;
    const lp_line *lines;
    const lp_block *blocks;
    uint32_t line_count, block_count;
    bool shows_images;   /* if not, its blocks are only comments, and the header rules */
    bool switches_light; /* if not, an image is lit for as long as it is shown */
    bool moves_first;    /* a block moves and then exposes, and not the other way round */
} lp_program;

/* The text, which ends with a NUL, must outlive the program. Release the program even if this
 * fails. */
lp_status lp_program_parse(lp_program *program, const char *text, lp_error *err);
void lp_program_release(lp_program *program);

/* How long the host must allow for a move, to the millisecond above. */
double lp_travel_seconds(double mm, double mm_per_minute);

/* Fills in the settings of a stack with one layer for each block. */
void lp_program_read_layers(const lp_program *program, lp_stack *stack);

typedef enum {
    LP_DIALECT_CHITUBOX, /* G0 and G4; images by name */
    LP_DIALECT_NOVA,     /* G1; a ;<Delay> covers the travel; images by number */
    LP_DIALECT_WORKSHOP, /* likewise, but G4 P0 waits for the travel */
} lp_dialect;

/* Says whether a layer's image has another name than its block gives it. If so, it gives the
 * image's place in the series, and its name in `size` bytes. */
typedef bool lp_image_namer(const lp_writer *writer, uint32_t layer, uint32_t *place, char *name,
                            size_t size);

/* Appends to `text` the program, changed to print the writer's layers, and a NUL beyond its size.
 */
lp_status lp_program_rewrite(const lp_program *program, const lp_writer *writer, lp_dialect dialect,
                             lp_image_namer *name_image, lp_buffer *text, lp_error *err);
