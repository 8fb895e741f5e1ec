/* The table of printers that conversion can aim at. */
#pragma once

#include "engine/stack.h"

typedef struct {
    const char *maker, *model;
    uint32_t pixels[2];
    double display_mm[2], z_mm;
    const char *extension;
    const char *variant;      /* of that format, as its codec names them; "" if any will do */
    lp_known mirror[2];       /* what its slicer does to the image */
    const char *model_code;   /* that its firmware checks, or NULL */
    const char *also;         /* another extension that it reads, or NULL */
    const char *also_variant; /* of that other format; NULL if any will do */
    const char *alias;        /* another name of the model, or NULL */
    bool tilts;               /* the vat tilts, and the plate does not lift */
    bool needs_rising_z;      /* it is reported to misprint layers that repeat a Z */
} lp_printer;

/* Ends with an empty row. */
extern const lp_printer lp_printers[];

/* By any name that files and people use for it; printer_names.c has the rules. NULL: no model has
 * that name, or several could. */
const lp_printer *lp_printer_named(const char *name);

/* Likewise. The error lists the models that an ambiguous name could mean, or mends a misspelling.
 */
lp_status lp_printer_find(const char *name, const lp_printer **out, lp_error *err);

/* The model that an extension (lower case, without the dot) belongs to. NULL for a format that
 * printers with different screens read. Two models share the screen of pwmb, and two that of pws:
 * this gives one of them, and lp_printer_reads() is true of both. */
const lp_printer *lp_printer_of_extension(const char *extension);

bool lp_printer_reads(const lp_printer *printer, const char *extension);

/* The variant that the printer needs of the extension's format; "" if none is known. */
const char *lp_printer_variant(const lp_printer *printer, const char *extension);

/* A stack of no layers that holds what the table says of the printer. */
lp_stack lp_printer_stack(const lp_printer *printer);
