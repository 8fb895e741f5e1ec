/* Reading files by offset, and writing them whole or not at all. Errors state the cause, and
 * leave the file's name to the caller. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/os/fs.h"
#include "engine/os/thread.h"

typedef struct lp_file lp_file;

/* The files that a context's readers have open, so that an output can close those it replaces. */
typedef struct {
    lp_mutex lock;
    lp_file *first;
} lp_open_files;

struct lp_file {
    char *path; /* NULL: not open */
    uint64_t size;
    bool is_folder;
    uint64_t read_nanoseconds; /* summed over threads */
    uint64_t loaded_bytes;     /* by lp_file_load(), which is how codecs take layers */

    lp_read_callback *read_at; /* gives its bytes */
    void *user;

    /* Of a file that was opened by its path: */
    int fd;
    lp_rwlock fd_lock; /* shared by reads; exclusive while an output replaces the file */
    lp_fs_info opened; /* what was at `path` then */
    lp_open_files *list;
    lp_file *next;
};

/* The file must not move while it is open. lp_file_enlist() keeps it in `list` until then. */
lp_status lp_file_open(lp_file *file, const char *path, lp_error *err);
lp_status lp_file_open_callback(lp_file *file, const char *name, uint64_t size,
                                lp_read_callback *read_at, void *user, lp_error *err);
void lp_file_enlist(lp_file *file, lp_open_files *list);
void lp_file_close(lp_file *file);

/* Any thread. A range beyond the end is LP_ERR_CORRUPT, and nothing is allocated for it.
 * lp_file_load() appends to `out`, and leaves LP_READ_PADDING zero bytes after its end. */
enum { LP_READ_PADDING = 128 };
lp_status lp_file_read(const lp_file *file, uint64_t offset, void *data, size_t size,
                       lp_error *err);
lp_status lp_file_load(const lp_file *file, uint64_t offset, uint64_t size, lp_buffer *out,
                       lp_error *err);

/* The time that reading it has taken so far. */
double lp_file_seconds(const lp_file *file);
uint64_t lp_file_loaded(const lp_file *file);

/* Whether what is at `path` has the size and the time of change that the file was opened with. */
bool lp_file_is_unchanged(const lp_file *file, const char *path);

/* A temporary file, or folder, beside its target. A file may have no name until it is flushed. */
typedef struct lp_output {
    char *name;              /* the target, as it was given; NULL: not open */
    char *path;              /* the same, with links followed */
    char *temporary, *aside; /* hidden names, for the result and for what it replaces */
    int fd;                  /* open for reading too */
    uint64_t size, flushing;
    bool is_folder;
    lp_buffer names;        /* of a folder's files, one to a line */
    struct lp_output *next; /* to be committed with it */
} lp_output;

/* Makes missing parent folders. Close the output even if this fails. */
lp_status lp_output_open(lp_output *output, const char *path, bool is_folder, lp_error *err);
lp_status lp_output_append(lp_output *output, const void *data, size_t size, lp_error *err);
lp_status lp_output_patch(lp_output *output, uint64_t offset, const void *data, size_t size,
                          lp_error *err);
lp_status lp_output_flush(lp_output *output, lp_error *err);
void lp_output_close(lp_output *output); /* removes it, unless committed */

/* What has been written so far. It needs no closing, and lasts as long as the output. */
lp_file lp_output_as_file(const lp_output *output);

/* Opens, fills and flushes a file. Adds its name to errors. */
lp_status lp_output_stage(lp_output *output, const char *path, lp_bytes data, lp_error *err);

/* Gives `first`, and the outputs that follow it, their real names: all of them, or none. They must
 * have been flushed. `open_files` may be NULL. Adds the output's name to errors. */
lp_status lp_outputs_commit(lp_output *first, lp_open_files *open_files, lp_error *err);

static inline lp_status lp_output_commit(lp_output *output, lp_error *err) {
    return lp_outputs_commit(output, NULL, err);
}

/* Adds a file to an output that is a folder. Flushing adds a hidden list of those files. */
lp_status lp_output_add_file(lp_output *output, const char *name, lp_bytes data, lp_error *err);
lp_status lp_output_add_list(lp_output *output, lp_error *err);

/* Fails unless that list names all that the folder holds. No other folder is ever replaced. */
lp_status lp_folder_is_ours(const char *path, lp_error *err);

/* Fails unless `path` is free, or holds what the output may replace. */
lp_status lp_output_check_target(const lp_output *output, const char *path, lp_error *err);

/* Waits until the name `path` is on the disk, with what it stands for. False sets errno. */
bool lp_sync_name(const char *path);
