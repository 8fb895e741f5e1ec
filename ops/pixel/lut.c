/* A table of greys, from levels and gamma, from points, or from a file. */
#include <math.h>
#include <string.h>

#include "engine/base/file.h"
#include "engine/base/maths.h"
#include "engine/base/text.h"
#include "ops/pixel/curve.h"
#include "ops/pixel/pixel.h"

typedef struct {
    double gamma;
    int32_t in_low, in_high, out_low, out_high;
    const json_t *points;
    const char *path;
} lut_params;

static const lp_param lut_table[] = {
    {LP_PARAM("gamma", NUMBER, lut_params, gamma), .initial = "1", .min = 0.05, .max = 20,
     .ramps = true,
     .help = "A value above 1 brightens the greys between black and white, and one below 1 darkens "
             "them."},
    {LP_PARAM("in_low", INT, lut_params, in_low), .initial = "0", .max = 254, .ramps = true,
     .help = "Greys up to this one become black."},
    {LP_PARAM("in_high", INT, lut_params, in_high), .initial = "255", .min = 1, .max = 255,
     .ramps = true, .help = "Greys from this one up become `out_high`."},
    {LP_PARAM("out_low", INT, lut_params, out_low), .initial = "0", .max = 255, .ramps = true,
     .help = "Where the lit greys start, such as the darkest that cures. Black stays black."},
    {LP_PARAM("out_high", INT, lut_params, out_high), .initial = "255", .max = 255, .ramps = true,
     .help = "The grey that white becomes."},
    {LP_PARAM("points", LIST, lut_params, points), .initial = "",
     .help =
         "Pairs of [grey, result], joined by straight lines: `[[0, 0], [128, 200], [255, 255]]`."},
    {LP_PARAM("path", PATH, lut_params, path), .initial = "",
     .help =
         "A text file of the 256 results: a JSON array, or numbers between commas or on lines."},
};

static uint8_t nearest_grey(double grey) {
    return (uint8_t)floor(grey + 0.5);
}

static uint8_t level(const lut_params *params, int32_t grey) {
    if (grey <= params->in_low)
        return 0;
    double part = fmin((double)(grey - params->in_low) / (params->in_high - params->in_low), 1);
    /* The nudge makes an exact half round up, whichever way the division fell. */
    return nearest_grey(params->out_low + 1e-9 +
                        (params->out_high - params->out_low) * lp_pow(part, 1 / params->gamma));
}

static lp_status parse_table(const char *text, const char *end, uint8_t table[256], lp_error *err) {
    static const char between[] = " \t\r\n,;[]\"";
    size_t count = 0, line = 1;
    for (text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; text < end;) {
        if (*text && strchr(between, *text)) {
            line += *text++ == '\n';
            continue;
        }
        double grey;
        const char *word = text;
        text = lp_text_number(word, &grey);
        if (!text || !strchr(between, *text) || grey < 0 || grey > 255 || grey != floor(grey))
            return lp_fail(
                err, LP_ERR_USAGE,
                "line %zu: expected a whole number from 0 to 255 in UTF-8 text, not '%.*s'", line,
                (int)LP_MIN(strcspn(word, between), 20), word);
        table[count++ % 256] = (uint8_t)grey;
    }
    if (count != 256)
        return lp_fail(err, LP_ERR_USAGE, "holds %zu numbers; a table has 256", count);
    return LP_OK;
}

static lp_status read_table(const char *path, uint8_t table[256], lp_error *err) {
    lp_file file = {0};
    lp_buffer text = {0};
    lp_status status = lp_file_open(&file, path, err);
    if (status == LP_OK && (file.is_folder || file.size > LP_MAX_JOB_BYTES))
        status = lp_fail(err, LP_ERR_USAGE, "is not a small text file of 256 greys");
    if (status == LP_OK)
        status = lp_file_load(&file, 0, file.size, &text, err);
    if (status == LP_OK)
        status =
            parse_table((const char *)text.data, (const char *)text.data + text.size, table, err);
    if (status != LP_OK)
        lp_error_place(err, "%s", path);
    lp_buffer_release(&text);
    lp_file_close(&file);
    return status;
}

static lp_status fill_table(const lut_params *params, uint8_t table[256], lp_error *err) {
    bool levels = params->gamma != 1 || params->in_low != 0 || params->in_high != 255 ||
                  params->out_low != 0 || params->out_high != 255;
    if (levels + !!params->points + !!params->path > 1)
        return lp_fail(err, LP_ERR_USAGE,
                       "give only one of levels and gamma, 'points' or 'path'; a second lut node "
                       "costs no time");
    if (params->in_low >= params->in_high)
        return lp_fail(err, LP_ERR_USAGE, "'in_low' must be below 'in_high'");
    if (params->path)
        return read_table(params->path, table, err);
    lp_curve curve;
    if (params->points)
        LP_TRY(lp_curve_read(params->points, 255, 255, &curve, err));
    for (int32_t grey = 0; grey < 256; grey++)
        table[grey] =
            params->points ? nearest_grey(lp_curve_at(&curve, grey)) : level(params, grey);
    return LP_OK;
}

static lp_status build_lut(const lp_build *build, lp_ref *result) {
    uint8_t table[256] = {0};
    LP_TRY(fill_table(build->params, table, build->err));
    if (table[0])
        lp_build_warn(build, "the table turns black into %d, which lights the empty screen",
                      table[0]);
    return lp_pixel_table(build, build->from[0], table, result);
}

const lp_op lp_op_lut = {
    .name = "lut",
    .summary = "Change greys by a curve or a table.",
    .details =
        "Give levels and gamma, or `points`, or `path`. With levels, a grey above `in_low` "
        "becomes out_low + (out_high − out_low) × t^(1/gamma), where t goes from 0 at "
        "`in_low` to 1 at `in_high`. A curve of points is level beyond its ends. Results are "
        "rounded half up.",
    LP_PARAMS(lut_table, lut_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_lut,
};
