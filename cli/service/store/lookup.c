#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "cli/service/store/store.h"

#define TIME_COLUMN(name) "strftime('%Y-%m-%dT%H:%M:%fZ', t." name ", 'unixepoch') AS " name
#define JOB_TIMES TIME_COLUMN("created") ", " TIME_COLUMN("started") ", " TIME_COLUMN("finished")
#define JOB_COLUMNS                                                                                \
    "id, j.name, size, source, coalesce(t.settings, j.settings) AS settings, file NOT NULL AS "    \
    "kept, t.state, t.verdict, t.errors,"                                                          \
    " t.warnings, t.headline,"                                                                     \
    " t.notices, t.cause, t.error, t.attempts, t.worker, " JOB_TIMES ","                           \
    " round(t.finished - t.started, 4) AS seconds,"                                                \
    " r.state AS repair, " REPAIR_RESULT " AS repair_result, " DELIVERY " AS delivery"
/* Patching an empty object drops the members that are null. */
#define REPAIR_RESULT                                                                              \
    "iif(r.finished IS NULL, NULL, json_patch('{}', json_object('name', r.output,"                 \
    " 'verdict', r.verdict, 'errors', r.errors, 'warnings', r.warnings,"                           \
    " 'headline', r.headline,"                                                                     \
    " 'changed', json(r.changed), 'cause', r.cause, 'error', r.error)))"
#define DELIVERY_STATE "iif(d.state = 'done', d.folder, iif(d.job IS NULL, NULL, 'waiting'))"
#define DELIVERY                                                                                   \
    "iif(d.job IS NULL, NULL, json_patch('{}', json_object('state', " DELIVERY_STATE ","           \
    " 'name', d.name, 'reason', d.reason, 'error', d.error)))"
#define JOB_TABLES                                                                                 \
    " FROM jobs j CROSS JOIN tasks t ON t.job = j.number"                                          \
    " LEFT JOIN tasks r ON r.job = j.number AND r.kind = 'repair'"                                 \
    " LEFT JOIN deliveries d ON d.job = j.number "
#define LIST_FILTER                                                                                \
    "WHERE t.kind = 'check' AND (?1 IS NULL OR t.state = ?1) AND (?2 IS NULL OR t.verdict = ?2)"   \
    " AND (?3 IS NULL OR instr(lower(j.name), lower(?3))) AND (?4 IS NULL OR " DELIVERY_STATE      \
    " = ?4)"

static const struct {
    const char *name, *order;
} sorts[] = {
    {"newest", "j.number DESC"},
    {"oldest", "j.number"},
    {"name", "j.name COLLATE NOCASE, j.number"},
    {"verdict", "CASE coalesce(t.verdict, t.state) WHEN 'error' THEN 0 WHEN 'failed' THEN 1"
                " WHEN 'incomplete' THEN 2 WHEN 'warning' THEN 3 WHEN 'clean' THEN 4 ELSE 5 END,"
                " t.errors DESC, t.warnings DESC, j.number DESC"},
};

/* SQL has neither objects nor booleans. */
static void give_types(json_t *job) {
    static const char *const nested[] = {"settings", "notices", "repair_result", "delivery"};
    for (size_t i = 0; i < COUNT(nested); i++)
        if (json_object_get(job, nested[i]) &&
            json_object_set_new(job, nested[i], json_loads(cli_text(job, nested[i]), 0, NULL)) != 0)
            json_object_del(job, nested[i]);
    json_object_set_new(job, "kept", json_boolean(cli_number(job, "kept")));
}

json_t *lookup_job(store *s, const char *id, const char *kind, double wait, problem *why) {
    event *finished = store_job_event(s, id);
    for (double deadline = steady_seconds() + wait;;) {
        uint64_t seen = event_count(finished);
        json_t *job = db_read_row(s->db, why,
                                  "SELECT " JOB_COLUMNS JOB_TABLES "WHERE id = ?1 AND t.kind = ?2",
                                  "[ss]", id, kind);
        if (!job && why->kind == PROBLEM_NOT_FOUND && strcmp(kind, "check") != 0)
            fail(why, PROBLEM_NOT_FOUND, "there is no such job, or its %s was not asked for", kind);
        if (!job)
            return NULL;
        double left = deadline - steady_seconds();
        if (*cli_text(job, "finished") || left <= 0 || stopping()) {
            give_types(job);
            return job;
        }
        json_decref(job);
        event_wait(finished, seen, left);
    }
}

json_t *lookup_report(store *s, const char *id, const char *kind, problem *why) {
    json_t *row = db_read_row(s->db, why,
                              "SELECT body" JOB_TABLES "JOIN reports ON task = t.number"
                              " WHERE id = ?1 AND t.kind = ?2",
                              "[ss]", id, kind);
    json_t *body = json_incref(json_object_get(row, "body"));
    json_decref(row);
    return body;
}

bool lookup_path(store *s, const char *id, bool repaired, short_path *path, problem *why) {
    json_t *job = db_read_row(s->db, why, "SELECT file FROM jobs WHERE id = ?1", "[s]", id);
    bool kept = job && (*cli_text(job, "file") || fail_gone(why));
    *path = path_of("files/%s%s", cli_text(job, "file"), repaired ? REPAIRED_SUFFIX : "");
    json_decref(job);
    return kept;
}

int lookup_file(store *s, const char *id, bool repaired, problem *why) {
    short_path path;
    if (!lookup_path(s, id, repaired, &path, why))
        return -1;
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        fail_gone(why);
    else if (fd < 0)
        fail_system(why, "cannot open the file");
    return fd;
}

int lookup_input(store *s, const char *id, problem *why) {
    json_t *running = db_read_row(
        s->db, why, "SELECT 1" JOB_TABLES "WHERE id = ?1 AND t.state = 'running'", "[s]", id);
    return db_succeeded(running) ? lookup_file(s, id, false, why) : -1;
}

char *lookup_repaired_name(const json_t *job) {
    const char *made = cli_text(json_object_get(job, "repair_result"), "name");
    return name_with(cli_text(job, "name"), "-repaired", plain_extension(made));
}

static json_t *list_page(store *s, const list_query *q, problem *why) {
    for (size_t i = 0; i < COUNT(sorts); i++) {
        if (strcmp(sorts[i].name, q->sort ? q->sort : "newest") != 0)
            continue;
        char sql[4096];
        snprintf(sql, sizeof sql, "%s ORDER BY %s LIMIT ?5 OFFSET ?6",
                 "SELECT " JOB_COLUMNS JOB_TABLES LIST_FILTER, sorts[i].order);
        return db_read(s->db, why, sql, "[s?s?s?s?II]", q->state, q->verdict, q->name, q->delivery,
                       (json_int_t)q->limit, (json_int_t)q->offset);
    }
    fail(why, PROBLEM_INVALID, "sort must be newest, oldest, name or verdict");
    return NULL;
}

json_t *lookup_list(store *s, const list_query *q, problem *why) {
    json_t *jobs = list_page(s, q, why), *list = NULL;
    if (jobs)
        list = db_read_row(s->db, why, "SELECT count(*) AS total" JOB_TABLES LIST_FILTER,
                           "[s?s?s?s?]", q->state, q->verdict, q->name, q->delivery);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        give_types(json_array_get(jobs, i));
    int64_t next = q->offset + (int64_t)json_array_size(jobs);
    if (list && next < cli_number(list, "total"))
        json_object_set_new(list, "next_offset", json_integer(next));
    json_object_set_new(list, "jobs", jobs);
    return list;
}

json_t *lookup_load(store *s, problem *why) {
    return db_read_row(s->db, why,
                       "SELECT (SELECT count(*) FROM tasks WHERE state = 'queued') AS queued,"
                       " (SELECT count(*) FROM tasks WHERE state = 'running') AS running,"
                       " (SELECT count(*) FROM deliveries WHERE state <> 'done') AS undelivered,"
                       " bytes AS stored_bytes FROM usage",
                       "[]");
}
