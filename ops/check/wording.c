/* What a finding is and what to do about it, in words that the terminal and the HTML page share. */
#include <math.h>

#include "engine/base/text.h"
#include "ops/check/state.h"
#include "ops/check/wording.h"

const char *lp_kind_advice(lp_kind kind) {
    static const char *const advice[LP_KIND_COUNT] = {
        [LP_KIND_ISLAND] = "An island starts in mid-air, so it sticks to the film and not to the "
                           "print. Put a support under it in the slicer. `layerpipe repair` "
                           "deletes the tiny ones.",
        [LP_KIND_TRAP] = "A trap seals in liquid resin, which can crack the part or leak later. "
                         "Add two drain holes, or make it solid. `layerpipe repair` fills the "
                         "small ones.",
        [LP_KIND_CUP] = "A cup pulls a vacuum against the film at every lift, which can tear the "
                        "wall or pull the part off. Add a hole at its end nearest the plate, or "
                        "tilt the part.",
        [LP_KIND_CHOKED] = "A choked cavity has an opening, but one too narrow for resin to flow "
                           "through. Widen it, or add a drain hole.",
        [LP_KIND_OVERHANG] = "An overhang reaches far beyond what is under it, and may curl or "
                             "tear. Add supports there, or tilt the part.",
        [LP_KIND_WEAK] = "A weak region hangs on very little, and may break off at the lift. Use "
                         "more supports there, or thicker tips.",
        [LP_KIND_EDGE] = "Solid at the edge of the screen may be cut off. Move the part inward.",
        [LP_KIND_EMPTY] = "Nothing cures in an empty layer, so all that comes after it falls off. "
                          "Slice again, with the part on the plate or on supports. Empty layers "
                          "at the very end only waste time.",
        [LP_KIND_HEIGHT] = "The platform cannot rise that far. Scale, tilt or split the part, or "
                           "check the printer chosen in the slicer.",
    };
    return advice[kind];
}

lp_phrase lp_measured(double value, const char *unit) {
    lp_phrase out;
    int decimals = value > 0 && value < 100 ? LP_MIN(2 - (int)floor(log10(value)), 9) : 0;
    lp_text_print(out.text, sizeof out.text, "%.*f %s", decimals - (value < 1 && decimals), value,
                  unit);
    return out;
}

lp_phrase lp_counted(uint64_t count, const char *unit) {
    lp_phrase out;
    lp_text_print(out.text, sizeof out.text, "%llu %s%s", (unsigned long long)count, unit,
                  count == 1 ? "" : "s");
    return out;
}

static lp_phrase volume_of(const lp_finding *finding) {
    return isnan(finding->volume_mm3) ? lp_counted(finding->voxels, "voxel")
                                      : lp_measured(finding->volume_mm3, "mm³");
}

static lp_phrase area_of(const lp_finding *finding) {
    return isnan(finding->area_mm2) ? lp_counted(finding->pixels, "pixel")
                                    : lp_measured(finding->area_mm2, "mm²");
}

static lp_phrase layers_of(const lp_finding *finding) {
    return lp_counted(finding->last_layer - finding->first_layer + 1, "layer");
}

static lp_phrase depth_of(const lp_finding *finding) {
    return isnan(finding->depth_mm) ? layers_of(finding) : lp_measured(finding->depth_mm, "mm");
}

static void island_text(const lp_finding *island, char *text, size_t size) {
    if (island->body != island->id)
        lp_text_print(text, size, "%s in mid-air, part of a larger body", area_of(island).text);
    else if (island->joins_layer)
        lp_text_print(text, size, "%s floats for %s before it joins", volume_of(island).text,
                      layers_of(island).text);
    else
        lp_text_print(text, size, "%s floats and never joins", volume_of(island).text);
}

static void weak_text(const lp_finding *weak, char *text, size_t size) {
    double share = (double)weak->contact_pixels / weak->pixels;
    if (weak->is_neck)
        lp_text_print(text, size, "%s hangs on a neck of %s", area_of(weak).text,
                      lp_measured(share * weak->area_mm2, "mm²").text);
    else
        lp_text_print(text, size, "%s rests on %s of its area", area_of(weak).text,
                      lp_measured(100 * share, "%").text);
}

void lp_finding_text(const lp_finding *finding, char *text, size_t size) {
    switch (finding->kind) {
    case LP_KIND_ISLAND:
        island_text(finding, text, size);
        break;
    case LP_KIND_TRAP:
        lp_text_print(text, size, "%s of resin is sealed in", volume_of(finding).text);
        break;
    case LP_KIND_CUP:
        lp_text_print(text, size, "suction on up to %s, %s deep%s", area_of(finding).text,
                      depth_of(finding).text, finding->trap ? "; it becomes a trap" : "");
        break;
    case LP_KIND_CHOKED:
        lp_text_print(text, size, "%s %s only through a narrow gap", volume_of(finding).text,
                      finding->is_closed && finding->first_layer ? "drains" : "vents");
        break;
    case LP_KIND_OVERHANG:
        lp_text_print(text, size, "up to %s reaches far from any support", area_of(finding).text);
        break;
    case LP_KIND_WEAK:
        weak_text(finding, text, size);
        break;
    case LP_KIND_EDGE:
        lp_text_print(text, size, "solid at the screen's edge for %s", layers_of(finding).text);
        break;
    case LP_KIND_EMPTY:
        lp_text_print(text, size, "%s with nothing lit%s", layers_of(finding).text,
                      finding->severity == LP_SEVERITY_ERROR ? ", under more of the print" : "");
        break;
    case LP_KIND_HEIGHT:
        lp_text_print(text, size, "%s above the machine's height", layers_of(finding).text);
        break;
    }
}
