#include "ops/repair/scope.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/sort.h"
#include "ops/repair/places.h"

/* A report gives places to four decimals, and the terminal to two. */
bool lp_lies_at(const lp_repair_settings *settings, const lp_finding *finding, const double mm[3]) {
    static const double same_mm = 0.0051;
    const double *own = finding->model_mm;
    return fabs(mm[0] - own[0]) <= same_mm && fabs(mm[1] - own[1]) <= same_mm &&
           fabs(mm[2] + settings->raised.mm - own[2]) <= same_mm;
}

bool lp_is_singled_out(const lp_repair_settings *settings, const lp_finding *finding) {
    double mm[3];
    for (const char *rest = settings->finding_at; lp_next_place(&rest, mm);)
        if (lp_lies_at(settings, finding, mm))
            return true;
    return !settings->finding_at || !*settings->finding_at;
}

static uint64_t key_of(const lp_draft *draft, const lp_finding *finding) {
    return lp_voxel_key(lp_draft_origin(draft, finding->show_layer), finding->point[1],
                        finding->point[0]);
}

static int lower_first(const void *one, const void *other) {
    const uint64_t *a = one, *b = other;
    return (*a > *b) - (*a < *b);
}

lp_status lp_spare_others(lp_spared *spared, const lp_draft *draft, lp_error *err) {
    for (size_t i = 0; i < draft->chosen_count; i++) {
        uint64_t key = key_of(draft, &draft->chosen[i].finding);
        if (!lp_is_singled_out(draft->settings, &draft->chosen[i].finding))
            LP_TRY(LP_ARRAY_PUSH(spared, &key, err));
    }
    if (spared->buffer.size)
        lp_sort(spared->items, LP_ARRAY_COUNT(spared), sizeof *spared->items, lower_first);
    return LP_OK;
}

bool lp_is_spared(const lp_spared *spared, const lp_draft *draft, const lp_finding *finding) {
    uint64_t key = key_of(draft, finding);
    return spared->buffer.size &&
           bsearch(&key, spared->items, LP_ARRAY_COUNT(spared), sizeof key, lower_first);
}
