/* layerpipe info */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "edits.h"
#include "result.h"

static bool states(const json_t *object, const char *key) {
    return json_is_number(json_object_get(object, key));
}

static void print_text_row(const char *label, const char *text) {
    if (!*text)
        return;
    printf("  %-20s", label);
    cli_print_text(stdout, text);
    putchar('\n');
}

static void print_cell(const json_t *object, const char *key, int width) {
    if (states(object, key))
        printf("%*g", width, cli_real(object, key));
    else
        printf("%*s", width, "-");
}

static void print_size(const json_t *info) {
    const json_t *pixel = json_object_get(info, "pixel_mm");
    double x = json_number_value(json_array_get(pixel, 0));
    double y = json_number_value(json_array_get(pixel, 1));
    double width = cli_real(info, "width"), height = cli_real(info, "height");
    printf("  %-20s%.0f x %.0f pixels", "Screen", width, height);
    if (x > 0 && y > 0)
        printf(" of %.5g x %.5g um, %.2f x %.2f mm", 1000 * x, 1000 * y, x * width, y * height);
    printf("\n  %-20s%.0f", "Layers", cli_real(info, "layer_count"));
    if (states(info, "layer_height_mm"))
        printf(" of %g mm", cli_real(info, "layer_height_mm"));
    printf(" (%.0f bottom, %.0f transition)\n", cli_real(info, "bottom_layers"),
           cli_real(info, "transition_layers"));
    if (states(info, "height_mm"))
        printf("  %-20s%.2f mm", "Height", cli_real(info, "height_mm"));
    if (states(info, "height_mm") && states(info, "machine_z_mm"))
        printf(" of the machine's %g mm", cli_real(info, "machine_z_mm"));
    if (states(info, "height_mm"))
        putchar('\n');
    if (states(info, "estimated_time_s")) {
        printf("  %-20sabout ", "Print time");
        cli_print_duration(cli_real(info, "estimated_time_s"));
        putchar('\n');
    }
}

static void print_resin(const json_t *info) {
    bool is_measured = json_is_true(json_object_get(info, "resin_measured"));
    printf("  %-20s", "Resin");
    if (states(info, "resin_ml"))
        printf("%.2f ml%s\n", cli_real(info, "resin_ml"),
               is_measured ? "" : ", as the file states; --resin measures it");
    else
        puts(is_measured ? "not known without the pixel size and the layer height"
                         : "not stated; --resin measures it");
    if (states(info, "cost"))
        printf("  %-20s%.2f\n", "Cost", cli_real(info, "cost"));
}

/* Leaves out the settings that are 0 or unknown throughout. */
static void print_settings(const json_t *info) {
    const char *const(*rows)[2] = cli_setting_labels;
    const json_t *bottom = json_object_get(info, "bottom"),
                 *normal = json_object_get(info, "normal");
    bool headed = false;
    for (size_t i = 0; rows[i][0]; i++) {
        if (cli_real(bottom, rows[i][0]) == 0 && cli_real(normal, rows[i][0]) == 0)
            continue;
        if (!headed)
            printf("\n  %-24s%10s%10s\n", "", "bottom", "normal");
        headed = true;
        printf("  %-24s", rows[i][1]);
        print_cell(bottom, rows[i][0], 10);
        print_cell(normal, rows[i][0], 10);
        putchar('\n');
    }
}

static void print_layers(const json_t *layers) {
    printf("\n  %6s%12s%13s%10s%13s%10s\n", "layer", "Z, mm", "exposure, s", "lift, mm",
           "lit pixels", "CRC-32");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *row = json_array_get(layers, i);
        printf("  %6zu", i);
        print_cell(row, "z_mm", 12);
        print_cell(row, "exposure_s", 13);
        print_cell(row, "lift_mm", 10);
        printf("%13.0f  %08lx\n", cli_real(row, "lit_pixels"),
               (unsigned long)cli_real(row, "crc32"));
    }
}

static void print_info(const json_t *info) {
    const json_t *flag = json_object_get(info, "per_layer_flag");
    cli_print_text(stdout, cli_text(info, "input"));
    putchar('\n');
    print_text_row("Format", cli_text(info, "format"));
    print_text_row("Machine", cli_text(info, "machine"));
    print_text_row("Slicer", cli_text(info, "software"));
    print_size(info);
    print_resin(info);
    print_text_row("Mirrored", cli_text(info, "mirror"));
    print_text_row("Per-layer flag", json_is_true(flag)    ? "set"
                                     : json_is_false(flag) ? "clear"
                                                           : "");
    print_text_row("Digest", cli_text(info, "digest"));
    print_settings(info);
    if (json_object_get(info, "layers"))
        print_layers(json_object_get(info, "layers"));
}

static lp_status ask(const cli_call *call, lp_reader *reader, cli_progress *progress, char **json,
                     lp_error *err) {
    lp_info_params params = {LP_INIT(lp_info_params), .layers = cli_value(call, "layers"),
                             .on_progress = cli_on_progress, .user = progress,
                             .resin = cli_value(call, "resin")};
    cli_parse_number(call, "price", &params.price);
    return lp_reader_info(call->ctx, reader, &params, json, err);
}

static int run(const cli_call *call) {
    if (!cli_parse_number(call, "price", &(double){0}))
        return EXIT_USAGE;
    json_t *inputs;
    int worst = cli_list_inputs(call, 0, &inputs);
    for (size_t i = 0; i < json_array_size(inputs) && !cli_interrupted(); i++) {
        if (i && !cli_value(call, "json"))
            putchar('\n');
        int status = cli_ask(call, json_string_value(json_array_get(inputs, i)),
                             &(cli_question){ask, print_info, NULL});
        worst = cli_worse(worst, status);
    }
    json_decref(inputs);
    return worst;
}

static const cli_option options[] = {
    {"json", 0, NULL, "Print one line of JSON for each file"},
    {"layers", 0, NULL, "Read every layer, and add a row for each"},
    {"resin", 0, NULL, "Measure the resin, in place of the figure that the file states"},
    {"price", 0, "PER_LITRE", "Measure the resin, and give its cost"},
    {0}};

const cli_command cli_info_command = {.name = "info",
                                      .operands = "FILE|FOLDER...",
                                      .summary = "Show a file's format, size and print settings.",
                                      .options = options,
                                      .min_operands = 1,
                                      .max_operands = INT_MAX,
                                      .run = run};
