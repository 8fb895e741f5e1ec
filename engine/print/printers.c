#include "engine/print/printers.h"

#include <stdio.h>
#include <string.h>

#include "engine/base/json.h"

bool lp_printer_reads(const lp_printer *printer, const char *extension) {
    return strcmp(printer->extension, extension) == 0 ||
           (printer->also && strcmp(printer->also, extension) == 0);
}

const char *lp_printer_variant(const lp_printer *printer, const char *extension) {
    if (strcmp(printer->extension, extension) == 0)
        return printer->variant;
    return lp_printer_reads(printer, extension) && printer->also_variant ? printer->also_variant
                                                                         : "";
}

/* Anycubic gives each screen an extension, since the first Photon, whose format is Chitu's. */
static bool owns_extension(const lp_printer *row) {
    if (strcmp(row->maker, "Anycubic") == 0)
        return strcmp(row->extension, "photon") != 0;
    return strcmp(row->extension, "sl1s") == 0;
}

const lp_printer *lp_printer_of_extension(const char *extension) {
    const lp_printer *found = NULL;
    /* Of the two pwmb models, the last row has the version that suits both. */
    for (const lp_printer *row = lp_printers; row->model; row++)
        if (strcmp(row->extension, extension) == 0 && owns_extension(row))
            found = row;
    return found;
}

lp_stack lp_printer_stack(const lp_printer *printer) {
    lp_stack stack;
    lp_stack_init(&stack);
    /* Elegoo's own files spell the maker in capitals, and one printer is reported to check it. */
    snprintf(stack.machine, sizeof stack.machine, "%s %s",
             strcmp(printer->maker, "Elegoo") == 0 ? "ELEGOO" : printer->maker, printer->model);
    stack.width = printer->pixels[0];
    stack.height = printer->pixels[1];
    stack.machine_z_mm = printer->z_mm;
    for (int axis = 0; axis < 2; axis++) {
        stack.pixel_mm[axis] = printer->display_mm[axis] / printer->pixels[axis];
        stack.mirror[axis] = printer->mirror[axis];
    }
    if (printer->tilts) { /* the placeholders of the vendor's files */
        float *of = stack.normal.of;
        of[LP_LIFT] = of[LP_LIFT_SPEED] = of[LP_RETRACT_SPEED] = 0.05F;
        of[LP_LIFT2] = of[LP_LIFT2_SPEED] = of[LP_RETRACT2] = of[LP_RETRACT2_SPEED] = 0;
        stack.bottom = stack.normal;
    }
    return stack;
}

static json_t *printer_json(const lp_printer *row) {
    return json_pack("{ss ss si si s[ff] sf ss ss? ss ss? ss? sb}", "maker", row->maker, "model",
                     row->model, "width", row->pixels[0], "height", row->pixels[1], "display_mm",
                     row->display_mm[0], row->display_mm[1], "machine_z_mm", row->z_mm, "extension",
                     row->extension, "also_reads", row->also, "variant", row->variant, "mirror",
                     lp_stack_mirror_name(row->mirror), "model_code", row->model_code, "tilts",
                     row->tilts);
}

lp_status lp_printer_describe(const char *name, char **json, lp_error *err) {
    const lp_printer *row;
    *json = NULL;
    LP_TRY(lp_printer_find(name, &row, err));
    return lp_json_give(printer_json(row), json, err);
}

lp_status lp_printers_describe(char **json, lp_error *err) {
    json_t *all = json_array();
    for (const lp_printer *row = lp_printers; all && row->model; row++)
        if (json_array_append_new(all, printer_json(row)) != 0) {
            json_decref(all);
            all = NULL;
        }
    return lp_json_give(all, json, err);
}
