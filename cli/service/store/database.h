/* SQLite, with values as JSON. Any thread may call.
 *
 * `format` and what follows it are as for json_pack(), and make the array of values for ?1, ?2...
 * Rows come back as an array of objects, without their NULL columns, or as NULL on failure.
 * Release them with json_decref(). */
#pragma once

#include "cli/service/common/common.h"

typedef struct database database;

/* Opens or makes the database, and brings an older one up to date in one transaction. One that is
 * another program's, or newer than ours, is refused. */
database *db_open(const char *path, problem *why);
void db_close(database *db);

/* Reading has a connection of its own, so it never waits for a commit to reach the disk. */
json_t *db_read(database *db, problem *why, const char *sql, const char *format, ...);

/* One thread at a time has a transaction. After db_begin(), whatever it returned, call db_end():
 * that commits if `ok`, and returns whether it did. A commit that is not `durable` survives the
 * process, but may be taken back by a power cut. */
bool db_begin(database *db, bool durable, problem *why);
bool db_end(database *db, bool ok, problem *why);

/* Within a transaction. */
json_t *db_rows(database *db, problem *why, const char *sql, const char *format, ...);

/* Releases `rows` and returns the first. If there is none, the problem is PROBLEM_NOT_FOUND. */
json_t *db_first(json_t *rows, problem *why);

/* Releases what one of these calls returned, and says whether it was not NULL. */
bool db_succeeded(json_t *result);

#define db_read_row(db, why, ...) db_first(db_read(db, why, __VA_ARGS__), why)
#define db_row(db, why, ...) db_first(db_rows(db, why, __VA_ARGS__), why)
#define db_do(db, why, ...) db_succeeded(db_rows(db, why, __VA_ARGS__))

/* A transaction of one statement. */
#define db_write(db, durable, why, ...)                                                            \
    db_end(db, db_begin(db, durable, why) && db_do(db, why, __VA_ARGS__), why)
