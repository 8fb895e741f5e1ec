/* layerpipe printers */
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static void print_printers(const json_t *all) {
    printf("%-14s%-22s%-15s%-18s%-8s%-9s%s\n", "Maker", "Model", "Pixels", "Screen, mm", "Z, mm",
           "Mirror", "Format");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *row = json_array_get(all, i), *screen = json_object_get(row, "display_mm");
        const char *mirror = cli_text(row, "mirror"), *also = cli_text(row, "also_reads");
        printf("%-14s%-22s%5.0f x %-7.0f%6.2f x %-9.2f%-8g%-9s%s%s%s\n", cli_text(row, "maker"),
               cli_text(row, "model"), cli_real(row, "width"), cli_real(row, "height"),
               json_number_value(json_array_get(screen, 0)),
               json_number_value(json_array_get(screen, 1)), cli_real(row, "machine_z_mm"),
               *mirror ? mirror : "unknown", cli_text(row, "extension"), *also ? ", " : "", also);
    }
}

static bool name_holds(const json_t *row, const char *sought) {
    char name[128];
    snprintf(name, sizeof name, "%s %s", cli_text(row, "maker"), cli_text(row, "model"));
    for (const char *at = name; *at; at++)
        if (strncasecmp(at, sought, strlen(sought)) == 0)
            return true;
    return false;
}

/* Adds the printers whose names hold `sought`. If none does, it is taken as --printer takes it,
 * which knows other spellings and suggests one for a mistake. */
static int add_printers(json_t *found, const char *sought) {
    char *text;
    lp_error err;
    if (lp_printers_describe(&text, &err) != LP_OK)
        return cli_error(&err);
    json_t *all = json_loads(text, 0, NULL);
    lp_free(text);
    bool failed = !all;
    for (size_t i = 0; i < json_array_size(all); i++)
        if (name_holds(json_array_get(all, i), sought))
            failed |= json_array_append(found, json_array_get(all, i)) != 0;
    json_decref(all);
    if (!failed && !json_array_size(found)) {
        if (lp_printer_describe(sought, &text, &err) != LP_OK)
            return cli_error(&err);
        failed = json_array_append_new(found, json_loads(text, 0, NULL)) != 0;
        lp_free(text);
    }
    return failed ? cli_out_of_memory() : EXIT_DONE;
}

static int run(const cli_call *call) {
    char sought[128] = "";
    for (int i = 0; i < call->operand_count; i++) {
        size_t used = strlen(sought);
        snprintf(sought + used, sizeof sought - used, "%s%s", i ? " " : "", call->operands[i]);
    }
    json_t *found = json_array();
    int status = found ? add_printers(found, sought) : cli_out_of_memory();
    if (status == EXIT_DONE && cli_value(call, "json"))
        cli_print_json(found);
    else if (status == EXIT_DONE)
        print_printers(found);
    json_decref(found);
    return status;
}

static const cli_option options[] = {{"json", 0, NULL, "Print JSON"}, {0}};

const cli_command cli_printers_command = {
    .name = "printers",
    .operands = "[NAME...]",
    .summary = "List the known printers, or those with NAME in their name.",
    .options = options,
    .max_operands = INT_MAX,
    .run = run};
