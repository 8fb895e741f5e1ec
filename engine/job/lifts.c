#include "engine/job/lifts.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/job/graph.h"

/* Bottom layers have lifts of their own, so their count is such a setting too. */
static bool is_of_lift(const char *setting) {
    return setting &&
           (strncmp(setting, "lift", strlen("lift")) == 0 || strcmp(setting, "bottom_layers") == 0);
}

/* `settings` has a key for each setting, and `settings-by-area` names one. */
static bool sets_lifts(json_t *table) {
    const char *key;
    json_t *value;
    json_object_foreach(table, key, value) {
        if (is_of_lift(strcmp(key, "setting") == 0 ? json_string_value(value) : key))
            return true;
    }
    return false;
}

bool lp_job_has_pending_lifts(const lp_job *job, const char *node) {
    const json_t *tables = json_object_get(job->tree, "node");
    /* The job may not have been checked for cycles yet. */
    for (size_t left = json_object_size(tables); node && left > 0; left--) {
        char key[128];
        lp_text_print(key, sizeof key, "%.*s", (int)strcspn(node, "["), node);
        json_t *table = json_object_get(tables, key);
        const char *name = json_string_value(json_object_get(table, "op"));
        const lp_op *op;
        if (!name || lp_op_find(job, name, &op, NULL) != LP_OK || op->list)
            return false;
        if (op->edits_settings && sets_lifts(table))
            return true;
        const json_t *from = json_object_get(table, "from");
        node = json_string_value(json_is_array(from) ? json_array_get(from, 0) : from);
    }
    return false;
}
