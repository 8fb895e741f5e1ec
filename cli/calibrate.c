/* layerpipe calibrate */
#include "result.h"

static void print_file(const json_t *file, const char *unit) {
    const json_t *labels = json_object_get(file, "labels");
    size_t count = json_array_size(labels);
    fputs("Wrote ", stdout);
    cli_print_text(stdout, cli_text(file, "path"));
    printf(": %lld layers", cli_number(file, "layer_count"));
    if (cli_real(file, "print_seconds") > 0)
        printf(", about %.0f min", cli_real(file, "print_seconds") / 60);
    for (size_t i = 0; i < count; i++)
        printf("%s%s", i ? ", " : "; ", json_string_value(json_array_get(labels, i)));
    printf("%s%s\n", count ? " " : "", unit);
}

static void print_written(const json_t *report) {
    const json_t *files = json_object_get(report, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        print_file(json_array_get(files, i), cli_text(report, "unit"));
    if (*cli_text(report, "separate"))
        printf("Each coupon has its own file, %s.\n",
               cli_with_options(cli_text(report, "separate")).text);
    printf("Layers are %g mm high", cli_real(report, "layer_height_mm"));
    if (cli_real(report, "exposure_s") > 0)
        printf(" and get %g s", cli_real(report, "exposure_s"));
    printf(", and the bottom exposure is %g s. These must suit your resin.\n"
           "calibrate.md in the manual says how to read the print.\n",
           cli_real(report, "bottom_exposure_s"));
}

static int run(const cli_call *call) {
    lp_calibrate_params params = {LP_INIT(lp_calibrate_params),
                                  .printer = cli_value(call, "printer"),
                                  .like = cli_value(call, "like"),
                                  .mirror = cli_value(call, "mirror"),
                                  .layer_height_mm = call->reader_params.layer_height_mm,
                                  .separate = cli_value(call, "separate"),
                                  .per_layer_flag = cli_value(call, "per-layer-flag")};
    if (!cli_parse_number(call, "exposure", &params.exposure_s) ||
        !cli_parse_number(call, "bottom-exposure", &params.bottom_exposure_s) ||
        !cli_parse_number(call, "from", &params.from) ||
        !cli_parse_number(call, "to", &params.to) || !cli_parse_number(call, "step", &params.step))
        return EXIT_USAGE;
    const char *output = cli_value(call, "output");
    char *text;
    lp_error err;
    lp_status status = lp_calibrate(call->ctx, call->operands[0], output, &params, &text, &err);
    return cli_show_result(call, output ? output : "", status, text, &err, print_written);
}

static const cli_option options[] = {
    {"output", 'o', "PATH", "Where the print goes; its extension chooses the format"},
    {"like", 0, "FILE", "Take the printer and the settings from a file of your own slicer"},
    {"printer", 0, "NAME", "Take the printer from the table; see `layerpipe printers`"},
    {"exposure", 0, "SECONDS", "Of normal layers; the exposure print tries those around it"},
    {"bottom-exposure", 0, "SECONDS", "Of the bottom layers"},
    {"from", 0, "VALUE", "The first coupon's value: seconds, MPa or mm"},
    {"to", 0, "VALUE", "The last coupon's value"},
    {"step", 0, "VALUE", "From one coupon's value to the next"},
    {"separate", 0, NULL, "Give each exposure a file of its own"},
    {"per-layer-flag", 0, NULL, "Put all the exposures in one goo file, if your printer takes it"},
    {"mirror", 0, "none|x|y|xy", "Flip the image so, if the digits come out backwards"},
    {"json", 0, NULL, "Print one line of JSON"},
    {0}};

const cli_command cli_calibrate_command = {.name = "calibrate",
                                           .operands = "exposure|tips|size|tolerance",
                                           .summary = "Make a calibration print for a printer.",
                                           .options = options,
                                           .min_operands = 1,
                                           .max_operands = 1,
                                           .run = run};
