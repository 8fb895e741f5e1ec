#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/service/store/store.h"

/* Write-back starts after this many bytes, so that the final flush finds little to do. */
enum { WRITE_BACK_BYTES = 4 << 20 };

bool new_id(char *id, problem *why) {
    uint64_t bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        return fail_system(why, "cannot make an id");
    snprintf(id, ID_DIGITS + 1, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return true;
}

static bool is_allowed(const store *s, uint64_t size, problem *why) {
    bool by_quota = s->limits.quota < s->limits.max_upload;
    uint64_t most = by_quota ? s->limits.quota : s->limits.max_upload;
    return size <= most ||
           fail(why, PROBLEM_TOO_LARGE, "the file is larger than %" PRIu64 " bytes (%s)", most,
                by_quota ? "--quota" : "--max-upload");
}

static void release(upload *in) {
    if (!in->store)
        return;
    in->store->arriving_bytes -= in->size;
    in->store->arriving--;
    in->store = NULL;
}

bool upload_begin(upload *in, store *s, const char *name, uint64_t expected, problem *why) {
    *in = (upload){.name = cli_json_text(name)};
    if (!in->name)
        return fail_memory(why);
    if (strlen(name) > MOST_NAME_BYTES)
        return fail(why, PROBLEM_INVALID, "the name is longer than %d bytes", MOST_NAME_BYTES);
    if (!new_id(in->id, why) || !is_allowed(s, expected, why) || !space_admit(s, expected, why))
        return false;
    in->store = s;
    short_path file = path_of("%s%s", in->id, plain_extension(name));
    in->fd =
        open(path_of("files/%s", file.text).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (in->fd < 0)
        return fail_system(why, "cannot store the file");
    in->file = file;
    return true;
}

static bool write_piece(const upload *in, const void *data, size_t size, problem *why) {
    return write_at(in->fd, data, size, in->size) || fail_system(why, "cannot store the file");
}

bool upload_append(upload *in, const void *data, size_t size, problem *why) {
    if (!is_allowed(in->store, in->size + size, why))
        return false;
    /* Another program may have filled the disk since room was last made. */
    if (!write_piece(in, data, size, why) &&
        !(why->kind == PROBLEM_NO_SPACE && space_make(in->store, size, true, why) &&
          write_piece(in, data, size, why)))
        return false;
    in->size += size;
    if (!space_count(in->store, size, why))
        return false;
    if (in->size - in->flushing >= WRITE_BACK_BYTES) {
        sync_file_range(in->fd, (off_t)in->flushing, WRITE_BACK_BYTES, SYNC_FILE_RANGE_WRITE);
        in->flushing += WRITE_BACK_BYTES;
    }
    return true;
}

/* Within a transaction. */
static bool add_job(store *s, const upload *in, const job_origin *origin, problem *why) {
    char *settings = json_dumps(origin->settings, JSON_COMPACT);
    bool ok =
        db_do(s->db, why,
              "INSERT INTO jobs (id, name, size, source, settings, file, file_bytes)"
              " VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, ''), iif(?6 = '', 0, ?3))",
              "[sOIsss]", in->id, in->name, (json_int_t)in->size,
              origin->stamp ? "folder" : "upload", settings, in->file.text) &&
        db_do(s->db, why,
              "INSERT INTO tasks (job, kind, created) VALUES (last_insert_rowid(), 'check', ?1)",
              "[f]", clock_seconds());
    free(settings);
    return ok &&
           (!origin->delivered ||
            db_do(s->db, why, "INSERT INTO deliveries (job) SELECT number FROM jobs WHERE id = ?1",
                  "[s]", in->id)) &&
           (!origin->stamp || db_do(s->db, why, "REPLACE INTO watched VALUES (?1, ?2)", "[os]",
                                    json_string_nocheck(origin->watched_name), origin->stamp));
}

bool upload_commit(upload *in, const job_origin *origin, problem *why) {
    store *s = in->store;
    if (fdatasync(in->fd) != 0 || !flush_path("files"))
        return fail_system(why, "cannot store the file");
    if (!space_make(s, 0, true, why))
        return false;
    bool ok = db_begin(s->db, true, why) && add_job(s, in, origin, why);
    release(in); /* in the transaction, so that nobody counts the file twice */
    if (!db_end(s->db, ok, why))
        return false;
    close(in->fd);
    in->file = (short_path){0};
    s->counted.accepted++;
    s->counted.accepted_bytes += in->size;
    event_signal(&s->queued);
    return true;
}

void upload_end(upload *in) {
    if (*in->file.text) {
        close(in->fd);
        unlink(path_of("files/%s", in->file.text).text);
    }
    release(in);
    json_decref(in->name);
    *in = (upload){0};
}

bool upload_record_refusal(store *s, const job_origin *origin, uint64_t size, const problem *reason,
                           problem *why) {
    upload in = {.name = cli_json_text(origin->watched_name), .size = size};
    bool ok = db_begin(s->db, true, why) && new_id(in.id, why) && add_job(s, &in, origin, why) &&
              db_do(s->db, why,
                    "UPDATE tasks SET state = 'failed', finished = created, cause = ?2, error = ?3"
                    " WHERE job = (SELECT number FROM jobs WHERE id = ?1)",
                    "[sso]", in.id, problem_cause(reason->kind), cli_json_text(reason->message));
    json_decref(in.name);
    return db_end(s->db, ok, why);
}
