#include "cli/service/store/database.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/service/common/assets.h"

/* Each takes the database from the version that is its index to the next. */
static const char *const migrations[] = {asset_schema_sql, asset_schema_2_sql};

enum {
    SCHEMA_VERSION = COUNT(migrations),
    APPLICATION_ID = 0x4C504A42,
    BUSY_MS = 10000,
    KEPT_STATEMENTS = 64
};

/* A connection is opened without SQLite's own mutex: `lock` covers a statement together with its
 * error message. */
typedef struct {
    pthread_mutex_t lock;
    sqlite3 *sqlite;
    sqlite3_stmt *kept[KEPT_STATEMENTS];
    size_t next_place;
} connection;

struct database {
    connection writer, reader;
};

static bool fail_sqlite(connection *c, problem *why) {
    int code = sqlite3_errcode(c->sqlite);
    int system_code = code == SQLITE_IOERR ? sqlite3_system_errno(c->sqlite) : 0;
    bool full = code == SQLITE_FULL || system_code == ENOSPC || system_code == EDQUOT;
    return fail(why, full ? PROBLEM_NO_SPACE : PROBLEM_INTERNAL, "the database: %s",
                sqlite3_errmsg(c->sqlite));
}

static bool run_script(connection *c, const char *sql, problem *why) {
    return sqlite3_exec(c->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK || fail_sqlite(c, why);
}

/* Compiling a statement costs several times what running it does, so they are kept. */
static sqlite3_stmt *prepare(connection *c, const char *sql) {
    for (size_t i = 0; i < KEPT_STATEMENTS && c->kept[i]; i++)
        if (strcmp(sqlite3_sql(c->kept[i]), sql) == 0)
            return c->kept[i];
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(c->sqlite, sql, -1, &statement, NULL) != SQLITE_OK)
        return NULL;
    size_t place = c->next_place++ % KEPT_STATEMENTS;
    sqlite3_finalize(c->kept[place]);
    return c->kept[place] = statement;
}

static int bind_value(sqlite3_stmt *statement, int place, const json_t *value) {
    switch (json_typeof(value)) {
    case JSON_STRING:
        return sqlite3_bind_text64(statement, place, json_string_value(value),
                                   json_string_length(value), SQLITE_STATIC, SQLITE_UTF8);
    case JSON_INTEGER:
        return sqlite3_bind_int64(statement, place, json_integer_value(value));
    case JSON_REAL:
        return sqlite3_bind_double(statement, place, json_real_value(value));
    default:
        return sqlite3_bind_null(statement, place);
    }
}

static json_t *column_value(sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return json_stringn_nocheck(text, (size_t)sqlite3_column_bytes(statement, column));
}

static json_t *row_value(sqlite3_stmt *statement) {
    json_t *row = json_object();
    for (int column = 0; row && column < sqlite3_column_count(statement); column++)
        if (sqlite3_column_type(statement, column) != SQLITE_NULL &&
            json_object_set_new(row, sqlite3_column_name(statement, column),
                                column_value(statement, column)) != 0) {
            json_decref(row);
            row = NULL;
        }
    return row;
}

static bool collect(connection *c, sqlite3_stmt *statement, const json_t *values, json_t *rows,
                    problem *why) {
    for (size_t i = 0; i < json_array_size(values); i++)
        if (bind_value(statement, (int)i + 1, json_array_get(values, i)) != SQLITE_OK)
            return fail_sqlite(c, why);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        if (json_array_append_new(rows, row_value(statement)) != 0)
            return fail_memory(why);
    return code == SQLITE_DONE || fail_sqlite(c, why);
}

static json_t *query(connection *c, problem *why, const char *sql, const char *format,
                     va_list args) {
    json_error_t error;
    json_t *values = json_vpack_ex(&error, 0, format, args), *rows = json_array();
    sqlite3_stmt *statement = prepare(c, sql);
    bool ok = !values      ? fail(why, PROBLEM_INVALID, "%s", error.text)
              : !rows      ? fail_memory(why)
              : !statement ? fail_sqlite(c, why)
                           : collect(c, statement, values, rows, why);
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    json_decref(values);
    if (!ok)
        json_decref(rows);
    return ok ? rows : NULL;
}

json_t *db_read(database *db, problem *why, const char *sql, const char *format, ...) {
    va_list args;
    va_start(args, format);
    pthread_mutex_lock(&db->reader.lock);
    json_t *rows = query(&db->reader, why, sql, format, args);
    pthread_mutex_unlock(&db->reader.lock);
    va_end(args);
    return rows;
}

json_t *db_rows(database *db, problem *why, const char *sql, const char *format, ...) {
    va_list args;
    va_start(args, format);
    json_t *rows = query(&db->writer, why, sql, format, args);
    va_end(args);
    return rows;
}

bool db_succeeded(json_t *result) {
    bool ok = result != NULL;
    json_decref(result);
    return ok;
}

json_t *db_first(json_t *rows, problem *why) {
    json_t *first = json_incref(json_array_get(rows, 0));
    if (rows && !first)
        fail(why, PROBLEM_NOT_FOUND, "there is no such job");
    json_decref(rows);
    return first;
}

bool db_begin(database *db, bool durable, problem *why) {
    pthread_mutex_lock(&db->writer.lock);
    return run_script(&db->writer,
                      durable ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                              : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
                      why);
}

bool db_end(database *db, bool ok, problem *why) {
    bool refused = ok && !run_script(&db->writer, "COMMIT", why);
    /* Some errors end the transaction by themselves, and some leave it open. */
    if (!sqlite3_get_autocommit(db->writer.sqlite))
        sqlite3_exec(db->writer.sqlite, "ROLLBACK", NULL, NULL, NULL);
    /* After a checkpoint the log is written from its start again, in space that it has. */
    if (refused && why->kind == PROBLEM_NO_SPACE)
        sqlite3_wal_checkpoint_v2(db->writer.sqlite, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    pthread_mutex_unlock(&db->writer.lock);
    return ok && !refused;
}

static bool connect_to(connection *c, const char *path, int flags, problem *why) {
    if (sqlite3_open_v2(path, &c->sqlite, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return fail_sqlite(c, why);
    sqlite3_busy_timeout(c->sqlite, BUSY_MS); /* a backup may hold it for a moment */
    return true;
}

/* Looks before it writes, so that a database that is refused stays as it was. */
static bool adopt(database *db, const char *path, problem *why) {
    json_t *about = db_row(db, why,
                           "SELECT user_version, application_id,"
                           " (SELECT count(*) FROM sqlite_master) AS objects"
                           " FROM pragma_user_version, pragma_application_id",
                           "[]");
    if (!about)
        return false;
    long long version = cli_number(about, "user_version");
    bool empty = cli_number(about, "objects") == 0 && version == 0;
    bool ours = cli_number(about, "application_id") == APPLICATION_ID;
    json_decref(about);
    if (version > SCHEMA_VERSION && ours)
        return fail(why, PROBLEM_INTERNAL,
                    "%s has schema version %lld, and layerpipe %s knows only up to version %d: it "
                    "was written by a newer layerpipe",
                    path, version, lp_version(), SCHEMA_VERSION);
    if (!empty && (!ours || version < 1))
        return fail(why, PROBLEM_INTERNAL, "%s is not a layerpipe database", path);
    /* To overwrite a deleted report would take as much room in the log as the report has. */
    if (!run_script(&db->writer,
                    "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16000000;"
                    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST",
                    why))
        return false;
    if (version == SCHEMA_VERSION)
        return true;
    bool ok = db_begin(db, true, why);
    while (ok && version < SCHEMA_VERSION)
        ok = run_script(&db->writer, migrations[version++], why);
    return db_end(db, ok, why);
}

database *db_open(const char *path, problem *why) {
    database *db = malloc(sizeof *db);
    if (!db) {
        fail_memory(why);
        return NULL;
    }
    *db = (database){{.lock = PTHREAD_MUTEX_INITIALIZER}, {.lock = PTHREAD_MUTEX_INITIALIZER}};
    if (connect_to(&db->writer, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, why) &&
        adopt(db, path, why) && connect_to(&db->reader, path, SQLITE_OPEN_READONLY, why))
        return db;
    db_close(db);
    return NULL;
}

static void disconnect(connection *c) {
    for (size_t i = 0; i < KEPT_STATEMENTS; i++)
        sqlite3_finalize(c->kept[i]);
    sqlite3_close(c->sqlite);
}

void db_close(database *db) {
    if (!db)
        return;
    disconnect(&db->reader);
    disconnect(&db->writer); /* last, so that it folds the log into the file */
    free(db);
}
