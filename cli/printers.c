/* layerpipe printers */
#include "result.h"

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

static int run(const cli_call *call) {
    char *text;
    lp_error err;
    lp_status status = lp_printers_describe(&text, &err);
    return cli_show_result(call, "", status, text, &err, print_printers);
}

static const cli_option options[] = {{"json", 0, NULL, "Print JSON"}, {0}};

const cli_command cli_printers_command = {.name = "printers",
                                          .operands = "",
                                          .summary = "List the printers that convert knows.",
                                          .options = options,
                                          .run = run};
