/* The kinds that the check's own task finds: how each is graded, worded and written as JSON. */
#include "ops/check/kinds.h"

#include <math.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/check/wording.h"

const char *lp_kind_name(lp_kind kind) {
    return (unsigned)kind < LP_KIND_COUNT ? lp_kind_names[kind] : "unknown";
}

uint32_t lp_kinds_with(uint32_t traits) {
    uint32_t kinds = 0;
    for (int kind = 0; kind < LP_KIND_COUNT; kind++)
        kinds |= (uint32_t)((lp_kinds[kind]->traits & traits) != 0) << kind;
    return kinds;
}

json_t *lp_json_names(const char *const *names, uint32_t set) {
    json_t *list = json_array();
    for (int i = 0; names[i]; i++)
        if (set >> i & 1 && json_array_append_new(list, json_string(names[i]))) {
            json_decref(list);
            return NULL;
        }
    return list;
}

json_t *lp_kinds_json(uint32_t kinds) {
    return lp_json_names(lp_kind_names, kinds);
}

const char *lp_support_command(const lp_finding *finding) {
    (void)finding;
    return LP_REPAIR(" --support");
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

static json_t *or_null(uint64_t number) {
    return number ? json_integer((json_int_t)number) : json_null();
}

static json_t *peak_area(const lp_finding *cavity) {
    return lp_json_number(cavity->area_mm2, 8);
}

/* ---- Island ---- */

/* Of the islands that share a body, one carries the grade. A small body that joins the print at
 * once is a lip: losing it blunts an edge, and little is left on the film. */
static lp_severity grade_island(const lp_check_rules *rules, const lp_finding *island) {
    if (island->body != island->id)
        return LP_SEVERITY_NOTE;
    bool is_small_lip = island->joins_layer && lp_reaches(rules->lip_depth, island->depth_mm) &&
                        !lp_reaches(island->volume_mm3, rules->lip_error);
    return lp_grade(lp_reaches(island->volume_mm3, rules->island_error) && !is_small_lip,
                    lp_reaches(island->volume_mm3, rules->island_warning));
}

static void describe_island(const lp_finding *island, char *text, size_t size) {
    if (island->body != island->id)
        lp_text_print(text, size, "%s in mid-air, part of a larger body", area_of(island).text);
    else if (island->joins_layer)
        lp_text_print(text, size, "%s floats for %s before it joins", volume_of(island).text,
                      layers_of(island).text);
    else
        lp_text_print(text, size, "%s floats and never joins", volume_of(island).text);
}

static json_t *island_members(const lp_finding *island) {
    const uint32_t *box = island->body_box;
    return json_pack("{sI s[iiii] so}", "body", (json_int_t)island->body, "body_box", box[0],
                     box[1], box[2], box[3], "joins_layer", or_null(island->joins_layer));
}

const lp_kind_def lp_kind_island = {
    .noun = "island",
    .advice = "An island starts in mid-air, so it sticks to the film and not to the print. A "
              "repair deletes the tiny ones, and can build supports under the others.",
    .command = lp_support_command,
    .traits = LP_GRADED_BY_VOLUME,
    .grade = grade_island,
    .describe = describe_island,
    .members = island_members};

/* ---- Cup ---- */

/* Whether the cavity is twice as wide as a hole of 2 mm. */
static bool suits_wide_hole(const lp_finding *cavity) {
    return cavity->area_mm2 >= 16;
}

/* A cup that becomes a trap is graded there. */
static lp_severity grade_cup(const lp_check_rules *rules, const lp_finding *cup) {
    if (cup->trap)
        return LP_SEVERITY_NOTE;
    return lp_grade(lp_reaches(cup->area_mm2, rules->cup_error_area) &&
                        lp_reaches(cup->depth_mm, rules->cup_error_depth),
                    lp_reaches(cup->area_mm2, rules->cup_warning_area) &&
                        lp_reaches(cup->depth_mm, rules->cup_warning_depth));
}

static void describe_cup(const lp_finding *cup, char *text, size_t size) {
    lp_text_print(text, size, "suction on up to %s, %s deep%s", area_of(cup).text,
                  depth_of(cup).text, cup->trap ? "; it becomes a trap" : "");
}

static json_t *cup_members(const lp_finding *cup) {
    return json_pack("{so sb so}", "peak_area_mm2", peak_area(cup), "closed", cup->is_closed,
                     "trap", or_null(cup->trap));
}

static const char *cup_command(const lp_finding *cup) {
    return suits_wide_hole(cup) ? LP_REPAIR(" --vent 2mm") : LP_REPAIR(" --vent 1mm");
}

const lp_kind_def lp_kind_cup = {
    .noun = "cup",
    .advice = "A cup pulls a vacuum against the film at every lift, which can tear the wall or "
              "pull the part off. It needs a hole at its end nearest the plate, which a repair can "
              "drill. Or tilt the part.",
    .command = cup_command,
    .traits = LP_GRADED_BY_VOLUME | LP_NEEDS_VOIDS,
    .grade = grade_cup,
    .describe = describe_cup,
    .members = cup_members};

/* ---- Trap ---- */

static lp_severity grade_trap(const lp_check_rules *rules, const lp_finding *trap) {
    lp_severity own = lp_grade(lp_reaches(trap->volume_mm3, rules->trap_error),
                               lp_reaches(trap->volume_mm3, rules->trap_warning));
    lp_severity as_cup = grade_cup(rules, trap);
    return LP_MAX(own, as_cup);
}

static void describe_trap(const lp_finding *trap, char *text, size_t size) {
    lp_text_print(text, size, "%s of resin is sealed in", volume_of(trap).text);
}

static json_t *trap_members(const lp_finding *trap) {
    return json_pack("{so}", "peak_area_mm2", peak_area(trap));
}

/* A repair fills up to 1 mm³ unasked. */
static const char *trap_command(const lp_finding *trap) {
    if (lp_reaches(1, trap->volume_mm3))
        return LP_REPAIR("");
    return suits_wide_hole(trap) ? LP_REPAIR(" --vent 2mm --drain")
                                 : LP_REPAIR(" --vent 1mm --drain");
}

const lp_kind_def lp_kind_trap = {
    .noun = "trap",
    .advice = "A trap seals in liquid resin, which can crack the part or leak later. A repair "
              "fills the small ones, and can drill two holes into each of the others.",
    .command = trap_command,
    .traits = LP_GRADED_BY_VOLUME | LP_NEEDS_VOIDS,
    .grade = grade_trap,
    .describe = describe_trap,
    .members = trap_members};

/* ---- Choked ---- */

static bool is_like_a_trap(const lp_finding *cavity) {
    return cavity->is_closed && cavity->first_layer;
}

static lp_severity grade_choked(const lp_check_rules *rules, const lp_finding *cavity) {
    return is_like_a_trap(cavity) ? grade_trap(rules, cavity) : grade_cup(rules, cavity);
}

static void describe_choked(const lp_finding *cavity, char *text, size_t size) {
    lp_text_print(text, size, "%s %s only through a narrow gap", volume_of(cavity).text,
                  is_like_a_trap(cavity) ? "drains" : "vents");
}

static json_t *choked_members(const lp_finding *cavity) {
    return json_pack("{so sb ss}", "peak_area_mm2", peak_area(cavity), "closed", cavity->is_closed,
                     "as", is_like_a_trap(cavity) ? "trap" : "cup");
}

static const char *choked_command(const lp_finding *cavity) {
    (void)cavity;
    return LP_REPAIR(" --vent-at X,Y,Z");
}

const lp_kind_def lp_kind_choked = {
    .noun = "choked void",
    .advice = "A choked cavity has an opening, but one too narrow for resin to flow through. A "
              "repair can drill a hole at a place that you choose on its wall, best at its end "
              "nearest the plate.",
    .command = choked_command,
    .traits = LP_NEEDS_PIXEL_SIZE | LP_NEEDS_HEIGHTS | LP_NEEDS_VOIDS,
    .grade = grade_choked,
    .describe = describe_choked,
    .members = choked_members};

/* ---- Overhang ---- */

static lp_severity grade_overhang(const lp_check_rules *rules, const lp_finding *overhang) {
    return lp_grade(false, lp_reaches(overhang->area_mm2, rules->overhang_warning));
}

static void describe_overhang(const lp_finding *overhang, char *text, size_t size) {
    lp_text_print(text, size, "up to %s reaches far from any support", area_of(overhang).text);
}

const lp_kind_def lp_kind_overhang = {
    .noun = "overhang",
    .advice = "An overhang reaches far beyond what is under it, and may curl or tear. A repair can "
              "build supports there. Or tilt the part.",
    .command = lp_support_command,
    .traits = LP_NEEDS_PIXEL_SIZE | LP_NEEDS_HEIGHTS,
    .grade = grade_overhang,
    .describe = describe_overhang};

/* ---- Weak ---- */

static void describe_weak(const lp_finding *weak, char *text, size_t size) {
    double share = (double)weak->contact_pixels / weak->pixels;
    if (weak->is_hair)
        lp_text_print(text, size, "%s hangs on a corner or a hair within its layer",
                      area_of(weak).text);
    else if (weak->is_neck)
        lp_text_print(text, size, "%s hangs on a neck of %s", area_of(weak).text,
                      lp_measured(share * weak->area_mm2, "mm²").text);
    else
        lp_text_print(text, size, "%s rests on %s of its area", area_of(weak).text,
                      lp_measured(100 * share, "%").text);
}

static json_t *weak_members(const lp_finding *weak) {
    return json_pack("{si sb sb}", "contact_pixels", weak->contact_pixels, "neck", weak->is_neck,
                     "hair", weak->is_hair);
}

static const char *weak_command(const lp_finding *weak) {
    (void)weak;
    return LP_REPAIR(" --support-at X,Y,Z");
}

const lp_kind_def lp_kind_weak = {
    .noun = "weak region",
    .advice = "A weak region hangs on very little, and may break off at the lift. A repair can add "
              "a support at a place that you choose under it. Or slice with thicker tips.",
    .command = weak_command,
    .traits = LP_NEEDS_PIXEL_SIZE,
    .describe = describe_weak,
    .members = weak_members};

/* ---- Edge, empty and height ---- */

static void describe_edge(const lp_finding *edge, char *text, size_t size) {
    lp_text_print(text, size, "solid at the screen's edge for %s", layers_of(edge).text);
}

const lp_kind_def lp_kind_edge = {
    .noun = "edge",
    .advice = "Solid at the edge of the screen may be cut off. Move the part inward in the slicer: "
              "what is cut off already cannot be restored.",
    .describe = describe_edge};

static void describe_empty(const lp_finding *gap, char *text, size_t size) {
    lp_text_print(text, size, "%s with nothing lit%s", layers_of(gap).text,
                  gap->severity == LP_SEVERITY_ERROR ? ", under more of the print" : "");
}

static const char *empty_command(const lp_finding *gap) {
    (void)gap;
    return LP_REPAIR(" --drop-empty");
}

const lp_kind_def lp_kind_empty = {
    .noun = "empty end",
    .advice = "Nothing cures in an empty layer, so all that comes after it falls off. A repair can "
              "take such layers out and lower the rest. If parts of the model are missing there, "
              "slice again. Empty layers at the very end only waste time.",
    .command = empty_command,
    .describe = describe_empty};

static void describe_height(const lp_finding *excess, char *text, size_t size) {
    lp_text_print(text, size, "%s above the machine's height", layers_of(excess).text);
}

const lp_kind_def lp_kind_height = {
    .noun = "excess height",
    .advice = "The platform cannot rise that far. Scale, tilt or split the part, or check the "
              "printer chosen in the slicer.",
    .describe = describe_height};
