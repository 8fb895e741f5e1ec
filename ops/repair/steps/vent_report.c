#include "ops/repair/steps/vent.h"

#include <math.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/repair/steps/cylinder.h"

static const char *direction_of(const lp_hole *hole) {
    double fall = (hole->from[2] - hole->to[2]) / lp_hole_length(hole);
    if (fabs(fall) < 0.2)
        return "sideways";
    if (fabs(fall) < 0.99)
        return fall > 0 ? "slanting down" : "slanting up";
    return fall > 0 ? "straight down" : "straight up";
}

/* The hole, or the settings that would let there be one. */
void lp_hole_detail(const lp_repair_settings *settings, const lp_change *change, char *text,
                    size_t size) {
    const lp_hole *hole = &change->hole;
    const char *width = hole->start == LP_FROM_PLACE ? "vent_at_diameter" : "vent_diameter";
    bool narrower = hole->fitting_diameter != (float)settings->vent_diameter;
    bool longer = hole->fitting_length != (float)settings->vent_length;
    if (!change->obstacle)
        lp_text_print(text, size, ": a %g mm hole %s, %.1f mm long", hole->diameter,
                      direction_of(hole), lp_hole_length(hole));
    else if (change->obstacle == LP_HARMS || change->obstacle == LP_STAYS_SEALED)
        lp_text_print(text, size, "; try a greater %s", width);
    else if (!lp_found_no_path(change))
        return;
    else if (!hole->advised && change->obstacle == LP_NO_THIN_WALL)
        lp_text_print(text, size, "; try a greater vent_length");
    else if (!hole->advised && change->obstacle != LP_LEADS_INWARD)
        lp_text_print(text, size, "; try a smaller %s", width);
    else if (!hole->advised)
        lp_text_print(text, size, "; try a greater vent_length, to reach the outside");
    else if (!(hole->fitting_diameter > 0))
        lp_text_print(text, size, "; no smaller vent_diameter or greater vent_length helps");
    else if (narrower && longer)
        lp_text_print(text, size, "; a hole fits with vent_diameter=%gmm and vent_length=%gmm",
                      hole->fitting_diameter, hole->fitting_length);
    else
        lp_text_print(text, size, "; a hole fits with %s=%gmm",
                      longer ? "vent_length" : "vent_diameter",
                      longer ? hole->fitting_length : hole->fitting_diameter);
}

json_t *lp_hole_members(const lp_repair_settings *settings, const lp_change *change) {
    (void)settings;
    const lp_hole *hole = &change->hole;
    if (!change->obstacle)
        return json_pack("{s{so so so so}}", "hole", "diameter_mm",
                         lp_json_number(hole->diameter, 4), "length_mm",
                         lp_json_number(lp_hole_length(hole), 4), "from_mm",
                         lp_point_json(hole->from[0], hole->from[1], hole->from[2]), "to_mm",
                         lp_point_json(hole->to[0], hole->to[1], hole->to[2]));
    if (!(hole->fitting_diameter > 0))
        return json_object();
    return json_pack("{s{so so}}", "fits_with", "vent_diameter",
                     lp_json_number(hole->fitting_diameter, 4), "vent_length",
                     lp_json_number(hole->fitting_length, 4));
}
