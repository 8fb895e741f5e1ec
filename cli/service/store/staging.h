/* The file operations of a delivery (delivery.h), on one job's staging folder. */
#pragma once

#include <limits.h>

#include "cli/service/common/common.h"

#define STAGING_PREFIX ".layerpipe-"

typedef struct {
    char text[NAME_MAX + 1];
} file_name;

typedef struct {
    const char *path; /* of the destination */
    short_path name;  /* of the staging folder within it */
    int destination, folder;
} staging;

/* Opens the staging folder `name` in `path`. If `anew`, it is made, empty; otherwise `folder` is -1
 * if it is not there. Call staging_close() whatever this returns. */
bool staging_open(staging *st, const char *path, short_path name, bool anew, problem *why);
void staging_close(staging *st);
void staging_remove(const char *path, const char *name);

/* Each leaves its file whole and flushed. */
bool staging_put_file(const staging *st, int source, problem *why);
bool staging_put_report(const staging *st, const char *report, problem *why);

bool staging_has_file(const staging *st);
bool staging_has_report(const staging *st);

/* Whether the destination has a file called `name`. */
bool staging_finds(const staging *st, const char *name);

/* The first of "part.goo", "part-2.goo"... that the destination has neither a file nor a report of.
 * Characters that a printer's memory stick cannot hold are replaced. */
file_name staging_free_name(const staging *st, const char *wanted);

/* Renames the report, if it is still staged, to `name`.json, and `with_file` then the file to
 * `name`. It replaces nothing: if either name is taken, the problem is PROBLEM_STATE. If the file
 * is no longer staged, it is PROBLEM_GONE. */
bool staging_publish(const staging *st, const char *name, bool with_file, problem *why);

/* Stages the report of `name` again, if it is still in the destination and is that of `job`. */
void staging_take_report_back(const staging *st, const char *name, const char *job);
