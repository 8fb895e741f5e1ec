#include "ops/view/fixes.h"

#include <string.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/view/view.h"

/* In mm³: up to here, a repair deletes and fills unasked. */
static const double speck_mm3 = 0.01, bubble_mm3 = 1;

/* In mm²: a narrower cavity has no room for a hole of 2 mm. */
static const double wide_cavity_mm2 = 16;

static const double any_volume = 1e9;

typedef struct {
    json_t *finding, *settings;
    const json_t *leader; /* the finding that stands for it in a repair */
    char place[96];
    lp_error *err;
} fixing;

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static bool text_is(const json_t *object, const char *key, const char *text) {
    const char *own = json_string_value(json_object_get(object, key));
    return own && strcmp(own, text) == 0;
}

/* Takes `set`. The repair does nothing else, not even what it usually does. */
static lp_status offer(const fixing *self, const char *label, json_t *set) {
    json_t *fix = json_pack("{ss s{ss so}}", "label", label, "step", "op", "repair", "set", set);
    json_t *fixes = json_object_get(self->finding, "fixes");
    LP_TRY(fixes ? lp_json_append(fixes, fix, self->err)
                 : lp_json_set(self->finding, "fixes", json_pack("[o]", fix), self->err));
    static const char *const usual[] = {"delete", "fill"};
    for (size_t i = 0; i < LP_COUNT(usual); i++)
        if (!json_object_get(set, usual[i]))
            LP_TRY(lp_json_set(set, usual[i], json_integer(0), self->err));
    return lp_view_add_missing(set, self->settings, self->err);
}

static lp_status support(const fixing *self) {
    return offer(self, "Support it",
                 json_pack("{ss sb}", "finding_at", self->place, "support", true));
}

static lp_status add_one_support(const fixing *self) {
    return offer(self, "Add a support", json_pack("{ss}", "support_at", self->place));
}

static lp_status delete_body(const fixing *self) {
    return offer(self, "Delete it",
                 json_pack("{ss sf}", "finding_at", self->place, "delete", any_volume));
}

static lp_status fill(const fixing *self) {
    return offer(
        self, "Fill it",
        json_pack("{ss sf si}", "finding_at", self->place, "fill", any_volume, "cell_share", 100));
}

static lp_status vent(const fixing *self) {
    bool is_trap = text_is(self->leader, "kind", "trap");
    bool is_wide = number_at(self->leader, "area_mm2") >= wide_cavity_mm2;
    return offer(self, is_trap ? "Drill two holes" : "Drill a hole",
                 json_pack("{ss ss sb ss si si}", "finding_at", self->place, "vent_diameter",
                           is_wide ? "2mm" : "1mm", "drain", is_trap, "vent_severity", "note",
                           "vent_volume", 0, "vent_depth", 0));
}

static lp_status fix_island(const fixing *self) {
    bool is_speck = number_at(self->leader, "volume_mm3") <= speck_mm3;
    LP_TRY(is_speck ? delete_body(self) : support(self));
    return is_speck ? support(self) : delete_body(self);
}

static lp_status fix_trap(const fixing *self) {
    if (number_at(self->leader, "volume_mm3") <= bubble_mm3)
        return fill(self);
    LP_TRY(vent(self));
    return fill(self);
}

static lp_status fix_choked(const fixing *self) {
    return offer(self, "Drill a hole", json_pack("{ss}", "vent_at", self->place));
}

static bool is_note(const fixing *self) {
    return text_is(self->leader, "severity", "note");
}

/* A repair passes over notes, unless it is given a place. */
static lp_status fix_overhang(const fixing *self) {
    return is_note(self) ? add_one_support(self) : support(self);
}

/* A load that is a note is carried well enough. */
static lp_status fix_load(const fixing *self) {
    return is_note(self) ? LP_OK : support(self);
}

/* Where the foot on the plate is too weak, there is no room for supports beside it. A raise
 * supports all that floats, so specks are deleted first. */
static lp_status fix_overload(const fixing *self) {
    if (is_note(self) || number_at(self->leader, "first_layer") > 0)
        return fix_load(self);
    return offer(self, "Raise the print on supports",
                 json_pack("{ss sf}", "raise", "5mm", "delete", speck_mm3));
}

static lp_status fix_empty(const fixing *self) {
    return offer(self, "Drop all empty layers", json_pack("{sb}", "drop_empty", true));
}

static const struct {
    const char *kind;
    lp_status (*offer)(const fixing *self);
} fixers[] = {{"island", fix_island},     {"trap", fix_trap},         {"cup", vent},
              {"choked", fix_choked},     {"overhang", fix_overhang}, {"weak", add_one_support},
              {"overload", fix_overload}, {"sway", fix_load},         {"empty", fix_empty}};

/* A repair knows a body by the island for which it is graded, and mends the trap that a cup
 * becomes. `by_id` holds the findings that are listed. */
static const json_t *leader_of(const json_t *by_id, const json_t *finding) {
    const char *key = text_is(finding, "kind", "cup") ? "trap" : "body";
    char id[32];
    lp_text_print(id, sizeof id, "%.0f", number_at(finding, key));
    return number_at(finding, key) > 0 ? json_object_get(by_id, id) : finding;
}

static lp_status fix_one(fixing *self) {
    const json_t *mm = json_object_get(self->leader, "model_mm");
    double at[3];
    for (size_t axis = 0; axis < 3; axis++) {
        if (!json_is_number(json_array_get(mm, axis))) /* without a scale, a repair does nothing */
            return LP_OK;
        at[axis] = json_number_value(json_array_get(mm, axis));
    }
    lp_text_print(self->place, sizeof self->place, "%.10g,%.10g,%.10g", at[0], at[1], at[2]);
    for (size_t i = 0; i < LP_COUNT(fixers); i++)
        if (text_is(self->leader, "kind", fixers[i].kind))
            return fixers[i].offer(self);
    return LP_OK;
}

lp_status lp_add_fixes(const json_t *findings, json_t *settings, lp_error *err) {
    json_t *by_id = json_object();
    lp_status status = LP_OK;
    for (size_t i = 0; status == LP_OK && i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        char id[32];
        lp_text_print(id, sizeof id, "%.0f", number_at(finding, "id"));
        status = lp_json_set(by_id, id, json_incref(finding), err);
    }
    for (size_t i = 0; status == LP_OK && i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        status = fix_one(&(fixing){finding, settings, leader_of(by_id, finding), .err = err});
    }
    json_decref(by_id);
    return status;
}
