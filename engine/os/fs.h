/* The file system's own calls, with no policy: engine/base builds readers and outputs on them.
 * Paths are bytes, with / between names. A call that fails gives false or -1, and sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LP_PATH_BYTES = 4096 };

typedef struct {
    enum { LP_FS_MISSING, LP_FS_FILE, LP_FS_FOLDER, LP_FS_SPECIAL } kind;
    uint64_t device, inode; /* together, they tell a file from all others */
    uint64_t size, modified_ns;
} lp_fs_info;

/* Links are followed. What cannot be reached is LP_FS_MISSING. */
lp_fs_info lp_fs_stat(const char *path);
lp_fs_info lp_fs_fstat(int fd);

static inline bool lp_fs_same(lp_fs_info a, lp_fs_info b) {
    return a.kind != LP_FS_MISSING && a.kind == b.kind && a.device == b.device &&
           a.inode == b.inode;
}

/* The absolute path, without links, "." or "..", that `path` leads to once its missing folders are
 * made. */
bool lp_fs_resolve(const char *path, char resolved[LP_PATH_BYTES]);

/* Each calls `visit` until that returns false: with the names in a folder, in any order, or with
 * the sorted paths that match a shell pattern. */
bool lp_fs_list(const char *folder, bool (*visit)(void *user, const char *name, lp_fs_info info),
                void *user);
bool lp_fs_glob(const char *pattern, void (*visit)(void *user, const char *path), void *user);

/* Each gives a descriptor: to read a file or stand for a folder, or to write and read a new file.
 */
int lp_fs_open(const char *path);
int lp_fs_create(const char *path);
bool lp_fs_close(int fd);

/* Any thread. They give the number of bytes, which may be fewer than asked for; 0 is the end. */
int64_t lp_fs_read(int fd, uint64_t offset, void *data, size_t size);
int64_t lp_fs_write(int fd, uint64_t offset, const void *data, size_t size);

/* Waits until a file, or a folder's list of names, is on the disk, if the file system can tell. */
bool lp_fs_sync(int fd);

bool lp_fs_make_folder(const char *path);
bool lp_fs_rename(const char *from, const char *to); /* replaces a file, but not a full folder */
void lp_fs_remove(const char *path);                 /* a folder too, with all that it holds */
void lp_fs_copy_mode(const char *from, int to);      /* if the file system has permissions */

/* The system's folder for temporary files; and a new file in it, which vanishes when it is closed.
 */
void lp_fs_temporary_folder(char folder[LP_PATH_BYTES]);
int lp_fs_create_scratch(const char *folder);

/* Bits for a name that no other process will choose. */
bool lp_fs_unique(uint64_t *bits);

/* Like lp_fs_sync(), for all the files in a folder. */
bool lp_fs_sync_contents(int fd);

/* ---- What a system or a file system may lack: these then fail, or do nothing ---- */

/* A new file in `folder` that vanishes with the process, until lp_fs_link() gives it a name. */
int lp_fs_create_nameless(const char *folder);
bool lp_fs_link(int fd, const char *path);

/* Swaps two names in one step. */
bool lp_fs_exchange(const char *a, const char *b);

/* Starts to write these bytes to the disk, and does not wait. */
void lp_fs_write_back(int fd, uint64_t offset, uint64_t size);
