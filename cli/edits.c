#include "edits.h"

#include <math.h>
#include <string.h>

const char *const cli_setting_labels[][2] = {{"exposure_s", "Exposure, s"},
                                             {"light_off_s", "Light-off delay, s"},
                                             {"wait_before_cure_s", "Wait before cure, s"},
                                             {"wait_after_cure_s", "Wait after cure, s"},
                                             {"wait_after_lift_s", "Wait after lift, s"},
                                             {"lift_mm", "Lift, mm"},
                                             {"lift_mm_min", "Lift, mm/min"},
                                             {"lift2_mm", "Second lift, mm"},
                                             {"lift2_mm_min", "Second lift, mm/min"},
                                             {"retract_mm_min", "Retract, mm/min"},
                                             {"retract2_mm", "Second retract, mm"},
                                             {"retract2_mm_min", "Second retract, mm/min"},
                                             {"pwm", "Light power, of 255"},
                                             {0}};

static const char *const header_labels[][2] = {{"width", "Pixels in a row"},
                                               {"height", "Rows"},
                                               {"layer_count", "Layers"},
                                               {"layer_height_mm", "Layer height, mm"},
                                               {"height_mm", "Height, mm"},
                                               {"bottom_layers", "Bottom layers"},
                                               {"transition_layers", "Transition layers"},
                                               {"per_layer_flag", "Per-layer flag"},
                                               {"estimated_time_s", "Print time"},
                                               {0}};

static const char *label_of(const char *const (*labels)[2], const char *key) {
    while (labels[0][0] && strcmp(labels[0][0], key) != 0)
        labels++;
    return labels[0][0] ? labels[0][1] : key;
}

void cli_print_duration(double seconds) {
    long long whole = llround(seconds);
    if (whole < 3600)
        printf("%lld min %02lld s", whole / 60, whole % 60);
    else
        printf("%lld h %02lld min", (whole + 30) / 3600, (whole + 30) / 60 % 60);
}

static void print_value(const char *name, const json_t *value) {
    double number = json_number_value(value);
    if (!json_is_number(value))
        fputs("none", stdout);
    else if (strcmp(name, "per_layer_flag") == 0)
        fputs(number != 0 ? "set" : "clear", stdout);
    else if (strcmp(name, "estimated_time_s") == 0)
        cli_print_duration(number);
    else
        printf("%g", number);
}

static void print_count(const json_t *edits, const char *label, const char *key) {
    if (cli_number(edits, key))
        printf("  %-34schanged in %lld of %lld layers\n", label, cli_number(edits, key),
               cli_number(edits, "layer_count"));
}

void cli_print_edits(const json_t *edits) {
    const json_t *header = json_object_get(edits, "header");
    print_count(edits, "Pixels", "new_pixels");
    print_count(edits, "Settings", "new_settings");
    bool has_new_preview = json_is_true(json_object_get(edits, "new_preview"));
    if (has_new_preview)
        printf("  %-34sreplaced\n", "Preview");
    for (size_t i = 0; i < json_array_size(header); i++) {
        const json_t *row = json_array_get(header, i);
        const char *name = cli_text(row, "name"), *dot = strchr(name, '.');
        char label[64];
        if (dot)
            snprintf(label, sizeof label, "%s (%.*s)", label_of(cli_setting_labels, dot + 1),
                     (int)(dot - name), name);
        printf("  %-34s", dot ? label : label_of(header_labels, name));
        print_value(name, json_object_get(row, "was"));
        fputs(" -> ", stdout);
        print_value(name, json_object_get(row, "now"));
        putchar('\n');
    }
    if (edits && !has_new_preview && !json_array_size(header) && !cli_number(edits, "new_pixels") &&
        !cli_number(edits, "new_settings"))
        puts("  No pixel or setting changed.");
}
