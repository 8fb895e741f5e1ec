/* A reader's settings as people type them: a pixel size, a layer height and a switch. */
#include <string.h>
#include <strings.h>

#include "engine/base/text.h"
#include "engine/job/params.h"

/* Reads one side of a pixel, or a layer's height. `unit` stands in for a missing one, and then
 * becomes this length's. Nothing so small is a millimetre long, so a bare 50 is a mistake. */
static bool parse_small_length(const char *text, char unit[16], double *mm) {
    char own[16];
    if (lp_parse_quantity(text + strspn(text, " "), mm, own, NULL) != LP_OK)
        return false;
    if (*own)
        memcpy(unit, own, sizeof own);
    *mm /= lp_is_microns(unit) ? 1000 : 1;
    return (!*unit || lp_is_microns(unit) || strcasecmp(unit, "mm") == 0) && *mm >= 1e-4 && *mm < 1;
}

/* Reads "X" or "XxY" into `mm`, and returns how many lengths there were, or 0. */
static int parse_small_lengths(const char *typed, double mm[2]) {
    char text[64], unit[16] = "";
    if (lp_text_print(text, sizeof text, "%s", typed) >= (int)sizeof text)
        return 0;
    for (char *comma; (comma = strchr(text, ','));) /* there are no thousands at this size */
        *comma = '.';
    char *times = strstr(text, "×"), *cross = times ? times : strpbrk(text, "xX");
    const char *second = times ? times + strlen("×") : cross ? cross + 1 : text;
    if (cross)
        *cross = '\0';
    if (!parse_small_length(second, unit, &mm[1]) || !parse_small_length(text, unit, &mm[0]))
        return 0;
    return cross ? 2 : 1;
}

lp_status lp_reader_params_set(lp_reader_params *params, const char *name, const char *value,
                               lp_error *err) {
    double mm[2];
    const char *takes;
    if (params->size < offsetof(lp_reader_params, defer_checksum))
        return lp_fail(err, LP_ERR_USAGE, "start lp_reader_params with LP_INIT");
    if (strcmp(name, "pixel-size") == 0) {
        takes = parse_small_lengths(value, mm) ? NULL : "a size such as 0.05mm, 50um or 19x24um";
        if (!takes)
            memcpy(params->pixel_mm, mm, sizeof mm);
    } else if (strcmp(name, "layer-height") == 0) {
        takes = parse_small_lengths(value, mm) == 1 ? NULL : "a length such as 0.05mm or 50um";
        if (!takes)
            params->layer_height_mm = mm[0];
    } else if (strcmp(name, "ignore-checksums") == 0) {
        bool on = !*value || strcasecmp(value, "true") == 0;
        takes = on || strcasecmp(value, "false") == 0 ? NULL : "true or false";
        if (!takes)
            params->ignore_checksums = on;
    } else {
        return lp_fail(err, LP_ERR_USAGE, "a reader has no setting '%s'", name);
    }
    return takes ? lp_fail(err, LP_ERR_USAGE, "`%s` takes %s, not '%s'", name, takes, value)
                 : LP_OK;
}
