#include "engine/plan/greys.h"

#include "engine/layer/join.h"

/* Leaves together only those greys that are of one class. `alike` has the lowest of each set. */
static void split_greys(uint8_t alike[256], const uint8_t classes[256]) {
    for (int grey = 256; grey-- > 0;) {
        int lowest = alike[grey];
        while (alike[lowest] != alike[grey] || classes[lowest] != classes[grey])
            lowest++;
        alike[grey] = (uint8_t)lowest;
    }
}

static bool reads(const lp_stage *reader, uint32_t source) {
    for (uint32_t i = 0; i < reader->task->def.input_count; i++)
        if (reader->edges[i].task == source && !lp_range_is_empty(reader->edges[i].when))
            return true;
    return false;
}

static bool classify(const lp_stage *reader, uint8_t classes[256]) {
    const lp_task_def *def = &reader->task->def;
    return def->kernel->classify && def->kernel->classify(def->args.data, classes);
}

/* Returns false if some reader sees every grey. Black and white stand for their own sets. */
static bool find_alike(const lp_pass *pass, uint32_t source, uint8_t alike[256]) {
    uint8_t classes[256];
    for (uint32_t i = source + 1; i < pass->stage_count; i++) {
        if (!reads(&pass->stages[i], source))
            continue;
        if (!classify(&pass->stages[i], classes))
            return false;
        split_greys(alike, classes);
    }
    const uint8_t as_white = alike[255];
    for (int grey = 1; as_white && grey < 256; grey++)
        alike[grey] = alike[grey] == as_white ? 255 : alike[grey];
    return true;
}

static bool changes_nothing(const lp_stage *reader, const uint8_t alike[256]) {
    uint8_t classes[256];
    return reader->task->def.kernel->gives_classes && classify(reader, classes) &&
           memcmp(classes, alike, sizeof classes) == 0;
}

lp_status lp_plan_merge_greys(lp_plan *plan, const lp_pass *pass, lp_error *err) {
    for (uint32_t source = 0; source < pass->device_first; source++) {
        const lp_task *task = pass->stages[source].task;
        if (task->kernel != &lp_kernel_read ||
            !lp_reader_of(task->def.args.data)->codec->decode_merging)
            continue;
        uint8_t *alike = lp_plan_alloc(plan, 1, LP_JOIN_TABLE_BYTES);
        if (!alike)
            return lp_fail_memory(err);
        if (!find_alike(pass, source, alike))
            continue;
        pass->stages[source].alike = alike;
        for (lp_stage *reader = pass->stages + source + 1;
             reader < pass->stages + pass->stage_count; reader++)
            reader->passes_through |= reads(reader, source) && changes_nothing(reader, alike);
    }
    return LP_OK;
}
