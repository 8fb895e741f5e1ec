#include "cli/service/store/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

/* The last bucket has no bound. */
static const double bounds[TIME_BUCKETS - 1] = {0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};

/* Members of the health answer. One that is not there is left out. */
static const struct {
    const char *key, *name, *type, *help;
} from_health[] = {
    {"queued", "tasks_queued", "gauge", "Checks, repairs and pages that are waiting."},
    {"running", "tasks_running", "gauge", "Checks, repairs and pages that are running."},
    {"undelivered", "jobs_undelivered", "gauge",
     "Watched files that are neither ready nor held yet."},
    {"stored_bytes", "stored_bytes", "gauge", "Files and reports that count against the quota."},
    {"quota_bytes", "quota_bytes", "gauge", "The quota."},
    {"full", "store_full", "gauge", "Whether the disk or the quota has no room for uploads."},
    {"engines", "engines", "gauge", "Engine processes of this server."},
    {"engine_restarts", "engine_restarts_total", "counter", "Engines that had to be replaced."},
    {"broker", "broker_up", "gauge", "Whether the NATS server is connected."},
};

void count_task(counters *c, bool failed, double seconds) {
    size_t bucket = 0;
    while (bucket < COUNT(bounds) && seconds > bounds[bucket])
        bucket++;
    c->took[bucket]++;
    c->took_microseconds += seconds > 0 ? (uint64_t)(1e6 * seconds) : 0;
    c->failed += failed;
    c->done += !failed;
}

static void describe(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP layerpipe_%s %s\n# TYPE layerpipe_%s %s\n", name, help, name, type);
}

static void single(FILE *out, const char *name, const char *type, const char *help,
                   uint64_t value) {
    describe(out, name, type, help);
    fprintf(out, "layerpipe_%s %" PRIu64 "\n", name, value);
}

static void labelled(FILE *out, const char *name, const char *label, const char *text,
                     uint64_t value) {
    fprintf(out, "layerpipe_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, text, value);
}

static void histogram(FILE *out, const counters *c) {
    describe(out, "task_seconds", "histogram", "Time from a task's start to its result.");
    uint64_t total = 0;
    for (size_t i = 0; i < TIME_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (i < COUNT(bounds))
            snprintf(bound, sizeof bound, "%g", bounds[i]);
        total += c->took[i];
        labelled(out, "task_seconds_bucket", "le", bound, total);
    }
    fprintf(out, "layerpipe_task_seconds_sum %.6f\nlayerpipe_task_seconds_count %" PRIu64 "\n",
            1e-6 * (double)c->took_microseconds, total);
}

char *metrics_text(const counters *c, const json_t *health) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; i < COUNT(from_health); i++) {
        const json_t *value = json_object_get(health, from_health[i].key);
        if (value)
            single(out, from_health[i].name, from_health[i].type, from_health[i].help,
                   json_is_true(value) ? 1 : (uint64_t)json_integer_value(value));
    }
    single(out, "jobs_accepted_total", "counter", "Files accepted.", c->accepted);
    single(out, "accepted_bytes_total", "counter", "Their bytes.", c->accepted_bytes);
    describe(out, "tasks_finished_total", "counter", "Tasks that ran to a result.");
    labelled(out, "tasks_finished_total", "state", "done", c->done);
    labelled(out, "tasks_finished_total", "state", "failed", c->failed);
    describe(out, "requests_refused_total", "counter", "Requests answered with an error.");
    for (problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        labelled(out, "requests_refused_total", "cause", problem_cause(kind), c->refused[kind]);
    histogram(out, c);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}
