/* How overloads and sway are worded and written as JSON. */
#include <math.h>

#include "engine/base/json.h"
#include "engine/base/maths.h"
#include "engine/base/text.h"
#include "ops/check/wording.h"
#include "ops/loads/loads.h"

enum { TRAITS = LP_NEEDS_PIXEL_SIZE | LP_NEEDS_HEIGHTS | LP_NEEDS_VOIDS };

/* The tip, in mm, in which extra support is counted. */
static const double usual_tip = 0.4;

/* Two digits, since the figures are estimates. */
static lp_phrase roughly(double value, const char *unit) {
    lp_phrase phrase;
    /* From 9.95 it rounds up to 10, which has no decimal. */
    int decimals = LP_CLAMP(1 - lp_decimal_exponent(value / 0.995), -9, 9);
    double scale = lp_power_of_ten(decimals);
    lp_text_print(phrase.text, sizeof phrase.text, "%.*f %s", LP_MAX(decimals, 0),
                  round(value * scale) / scale, unit);
    return phrase;
}

static lp_phrase share_of_strength(double ratio) {
    return ratio >= 100   ? (lp_phrase){"over 100 times"}
           : ratio > 1.05 ? roughly(ratio, "times")
           : ratio > 1    ? (lp_phrase){"just over"}
           : ratio > 0.99 ? (lp_phrase){"nearly all"}
                          : roughly(100 * ratio, "% of");
}

static void describe_underside(const lp_finding *overload, char *text, size_t size) {
    bool is_one = overload->contact_count == 1;
    lp_text_print(
        text, size,
        "layer %u starts a flat face on %s%s is pulled with about %s, %s its strength. "
        "Add tips near the face's edge, or make %s %s wide",
        overload->load_layer, lp_counted(overload->contact_count, "weak tip").text,
        is_one ? ", which" : "; the worst", roughly(overload->force_n, "N").text,
        share_of_strength(overload->ratio).text, is_one ? "this one" : "them",
        roughly(sqrt(4 * LP_MAX(overload->needed_mm2, overload->contact_mm2) / M_PI), "mm").text);
}

static void describe_overload(const lp_finding *overload, char *text, size_t size) {
    if (overload->is_underside) {
        describe_underside(overload, text, size);
        return;
    }
    bool bends = overload->ratio > 2 * overload->straight_ratio,
         is_one = overload->contact_count == 1;
    int used = lp_text_print(text, size, "layer %u %s %s of %s%s with about %s",
                             overload->load_layer, bends ? "bends" : "pulls on",
                             lp_counted(overload->contact_count, "contact").text,
                             roughly(overload->contact_mm2, "mm²").text, is_one ? "" : " in all",
                             roughly(overload->force_n, "N").text);
    text += used = LP_MIN(used, (int)size);
    size -= (size_t)used;
    if (overload->severity == LP_SEVERITY_NOTE) {
        if (overload->force_n < LP_SPECK_FORCE)
            lp_text_print(text, size, ", so only a detail hangs there");
        else
            lp_text_print(text, size, ", which %s should bear", is_one ? "it" : "they");
        return;
    }
    double tips =
        ceil((overload->needed_mm2 - overload->contact_mm2) / (M_PI * usual_tip * usual_tip / 4));
    char remedy[96] = "Add a support under the side that leans out";
    if (tips >= 2 || !bends)
        lp_text_print(remedy, sizeof remedy, "Add about %s of %g mm%s",
                      lp_counted((uint64_t)LP_CLAMP(tips, 1, 1e15), "tip").text, usual_tip,
                      bends ? ", spread wide" : "");
    lp_text_print(text, size, ", %s %s strength. %s",
                  share_of_strength(overload->graded_ratio).text, is_one ? "its" : "their", remedy);
}

static json_t *contacts_json(const lp_finding *overload) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < overload->contact_count; i++) {
        const lp_contact *contact = &overload->contacts[i];
        const double *mm = contact->model_mm;
        json_t *item = json_pack(
            "{si s[ii] s[ooo] so}", "layer", contact->layer, "point", contact->point[0],
            contact->point[1], "model_mm", lp_json_number(mm[0], 4), lp_json_number(mm[1], 4),
            lp_json_number(mm[2], 4), "area_mm2", lp_json_number(contact->area_mm2, 8));
        if (json_array_append_new(list, item)) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *overload_members(const lp_finding *overload) {
    return json_pack("{so so so so so so si sb so}", "ratio", lp_json_number(overload->ratio, 5),
                     "graded_ratio", lp_json_number(overload->graded_ratio, 5), "straight_ratio",
                     lp_json_number(overload->straight_ratio, 5), "force_n",
                     lp_json_number(overload->force_n, 6), "contact_mm2",
                     lp_json_number(overload->contact_mm2, 8), "needed_mm2",
                     lp_json_number(overload->needed_mm2, 4), "load_layer", overload->load_layer,
                     "underside", overload->is_underside, "contacts", contacts_json(overload));
}

/* Where the foot on the plate is too weak, there is no room for supports beside it. */
static const char *overload_command(const lp_finding *overload) {
    return overload->first_layer ? lp_support_command(overload)
                                 : LP_REPAIR(" --raise 5mm --support");
}

const lp_kind_def lp_kind_overload = {
    .noun = "overload",
    .caveat = "Loads are estimates, and leave out the part's weight and level beams.",
    .advice = "Each layer sticks to the film, and the contacts named here take the pull when it is "
              "peeled off. If they break, all that is printed after them stays in the vat. A "
              "repair can add supports; hollowing, tilting and a slower lift lessen the pull. The "
              "figures are estimates, and may be out by two or three times.",
    .command = overload_command,
    .traits = TRAITS,
    .detector = &lp_loads_detector,
    .describe = describe_overload,
    .members = overload_members};

/* Long before 10 mm, it is no longer the small bend that the figure assumes. */
static void describe_sway(const lp_finding *sway, char *text, size_t size) {
    lp_text_print(text, size, "layer %u can move %s %s sideways as it peels", sway->load_layer,
                  sway->sway_mm > 10 ? "over" : "about",
                  roughly(LP_MIN(sway->sway_mm, 10), "mm").text);
}

static json_t *sway_members(const lp_finding *sway) {
    return json_pack("{so so si}", "sway_mm", lp_json_number(sway->sway_mm, 5), "force_n",
                     lp_json_number(sway->force_n, 6), "load_layer", sway->load_layer);
}

const lp_kind_def lp_kind_sway = {
    .noun = "swaying part",
    .advice = "A slender part bends as its newest layer is peeled, so later layers may land out of "
              "place or miss it. A repair can tie it to supports partway up. Or stand it more "
              "upright. The distance is an estimate.",
    .command = lp_support_command,
    .traits = TRAITS,
    .detector = &lp_loads_detector,
    .describe = describe_sway,
    .members = sway_members};
