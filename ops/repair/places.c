#include "ops/repair/places.h"

#include <math.h>
#include <string.h>

#include "engine/os/text.h"

/* Far beyond any printer, and still exact enough as a float. */
static const double farthest_mm = 10000;

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

bool lp_next_place(const char **rest, double mm[3]) {
    const char *at = *rest ? *rest : "";
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        mm[axis] = lp_text_strtod(at, &end);
        if (end == at || !(fabs(mm[axis]) <= farthest_mm))
            return false;
        at = after_spaces(end);
        if (strncmp(at, "mm", 2) == 0)
            at = after_spaces(at + 2);
        if (axis < 2 ? *at != ',' : *at && *at != ';')
            return false;
        at += *at != 0;
    }
    *rest = after_spaces(at);
    return true;
}

lp_status lp_places_validate(const char *setting, const char *text, lp_error *err) {
    double mm[3];
    while (lp_next_place(&text, mm))
        continue;
    if (!text || !*text)
        return LP_OK;
    return lp_fail(err, LP_ERR_USAGE,
                   "`%s` takes X,Y,Z in millimetres from the plate's centre, such as 3,-12.5,8, "
                   "and not '%.*s'",
                   setting, (int)strcspn(text, ";"), text);
}
