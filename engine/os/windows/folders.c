/* The calls of engine/os/fs.h that work on names and folders. */
#include "engine/os/windows/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "engine/os/path.h"

/* Virus scanners and indexers open each new file for a moment. */
enum { RENAME_TRIES = 10, RENAME_PAUSE_MS = 100 };

static bool join(const char *folder, const char *name, char path[LP_PATH_BYTES]) {
    size_t length = strlen(folder);
    bool is_closed = length && (lp_path_is_separator(folder[length - 1]) ||
                                (length == 2 && lp_path_root_length(folder) == 2));
    errno = ENAMETOOLONG;
    return snprintf(path, LP_PATH_BYTES, "%s%s%s", folder, is_closed || !*name ? "" : "/", name) <
           LP_PATH_BYTES;
}

/* Where the file at `path` really is. False: it is missing, or its file system cannot tell. */
static bool follow_links(const char *path, char followed[LP_PATH_BYTES]) {
    lp_wide_path wide;
    if (lp_fs_stat(path).kind == LP_FS_SPECIAL || !lp_widen_path(path, &wide))
        return false;
    HANDLE file = lp_open_existing(&wide, 0);
    if (!file)
        return false;
    bool is_found = lp_final_path(file, &wide) && lp_narrow_path(&wide, followed);
    CloseHandle(file);
    return is_found;
}

/* Windows applies ".." to the text of a path, before it follows any link. */
bool lp_fs_resolve(const char *path, char resolved[LP_PATH_BYTES]) {
    lp_wide_path wide;
    char full[LP_PATH_BYTES], start[LP_PATH_BYTES], followed[LP_PATH_BYTES];
    if (!lp_widen_path(path, &wide) || !lp_narrow_path(&wide, full))
        return false;
    size_t root = lp_path_root_length(full), end = strlen(full);
    while (end > root && full[end - 1] == '/')
        full[--end] = '\0';
    for (; end >= root && end; end--) {
        if (end > root && full[end] && full[end] != '/')
            continue;
        snprintf(start, sizeof start, "%.*s", (int)end, full);
        if (follow_links(start, followed))
            return join(followed, full + end + (full[end] == '/'), resolved);
    }
    return join(full, "", resolved);
}

/* Calls `visit` with each entry's name and path, until that returns false. */
static bool walk(const char *folder, bool (*visit)(void *user, const char *name, const char *path),
                 void *user) {
    char name[LP_PATH_BYTES], path[LP_PATH_BYTES];
    lp_wide_path all;
    if (!lp_widen_path(folder, &all))
        return false;
    wcscat(all.text, all.text[wcslen(all.text) - 1] == L'\\' ? L"*" : L"\\*");
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(all.text, &entry);
    if (search == INVALID_HANDLE_VALUE) /* the root of an empty drive has not even "." */
        return lp_succeeded(GetLastError() == ERROR_FILE_NOT_FOUND) &&
               lp_fs_stat(folder).kind == LP_FS_FOLDER;
    bool is_whole = true;
    for (bool goes_on = true; is_whole && goes_on;) {
        is_whole = lp_from_wide(entry.cFileName, name, sizeof name) && join(folder, name, path);
        if (is_whole && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            goes_on = visit(user, name, path);
        if (is_whole && goes_on && !(goes_on = FindNextFileW(search, &entry)))
            is_whole = lp_succeeded(GetLastError() == ERROR_NO_MORE_FILES);
    }
    FindClose(search);
    return is_whole;
}

typedef struct {
    bool (*visit)(void *user, const char *name, lp_fs_info info);
    void *user;
} lister;

/* The size and time in the folder's own entry may be out of date. */
static bool list_entry(void *user, const char *name, const char *path) {
    const lister *to = user;
    return to->visit(to->user, name, lp_fs_stat(path));
}

bool lp_fs_list(const char *folder, bool (*visit)(void *user, const char *name, lp_fs_info info),
                void *user) {
    return walk(folder, list_entry, &(lister){visit, user});
}

static bool sync_entry(void *user, const char *name, const char *path) {
    (void)name;
    bool *is_synced = user;
    int fd = lp_fs_open(path);
    *is_synced = fd >= 0 && lp_fs_sync(fd);
    if (fd >= 0)
        lp_fs_close(fd);
    return *is_synced;
}

bool lp_fs_sync_contents(int fd) {
    lp_wide_path wide;
    char folder[LP_PATH_BYTES];
    bool is_synced = true;
    if (!lp_final_path(lp_handle_of(fd), &wide)) /* some RAM disks cannot tell */
        return true;
    return lp_narrow_path(&wide, folder) && walk(folder, sync_entry, &is_synced) && is_synced;
}

bool lp_fs_make_folder(const char *path) {
    lp_wide_path wide;
    return lp_widen_path(path, &wide) && lp_succeeded(CreateDirectoryW(wide.text, NULL));
}

bool lp_may_not_delete(const lp_wide_path *path) {
    HANDLE file = lp_open_existing(path, DELETE);
    if (file)
        CloseHandle(file);
    return !file && errno == EACCES;
}

static bool is_read_only(const lp_wide_path *path) {
    DWORD kind = GetFileAttributesW(path->text);
    return kind & FILE_ATTRIBUTE_READONLY && !(kind & FILE_ATTRIBUTE_DIRECTORY);
}

/* The system also says "access denied" if the target is open, or a file in a folder that moves. */
static bool move(const lp_wide_path *from, const lp_wide_path *to) {
    if (lp_succeeded(
            MoveFileExW(from->text, to->text, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)))
        return true;
    if (errno == EACCES)
        errno = lp_may_not_delete(to) || lp_may_not_delete(from) ? EACCES : EBUSY;
    return false;
}

bool lp_fs_rename(const char *from, const char *to) {
    lp_wide_path wide_from, wide_to;
    if (!lp_widen_path(from, &wide_from) || !lp_widen_path(to, &wide_to))
        return false;
    errno = EACCES;
    if (is_read_only(&wide_from) || is_read_only(&wide_to)) /* nor is such a file put aside */
        return false;
    for (int tries = 1; !move(&wide_from, &wide_to); tries++) {
        if (errno != EBUSY || tries == RENAME_TRIES)
            return false;
        Sleep(RENAME_PAUSE_MS);
    }
    return true;
}

bool lp_fs_exchange(const char *a, const char *b) {
    (void)a, (void)b;
    errno = ENOSYS;
    return false;
}

static bool remove_entry(void *user, const char *name, const char *path) {
    (void)user, (void)name;
    lp_fs_remove(path);
    return true;
}

/* A link to a folder is removed, and not what it leads to. */
void lp_fs_remove(const char *path) {
    lp_wide_path wide;
    DWORD kind =
        lp_widen_path(path, &wide) ? GetFileAttributesW(wide.text) : INVALID_FILE_ATTRIBUTES;
    if (kind == INVALID_FILE_ATTRIBUTES)
        return;
    if (kind & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(wide.text, FILE_ATTRIBUTE_NORMAL);
    if (!(kind & FILE_ATTRIBUTE_DIRECTORY))
        DeleteFileW(wide.text);
    else if (!RemoveDirectoryW(wide.text) && GetLastError() == ERROR_DIR_NOT_EMPTY &&
             walk(path, remove_entry, NULL))
        RemoveDirectoryW(wide.text);
}
