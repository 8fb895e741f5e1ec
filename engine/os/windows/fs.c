/* The calls of engine/os/fs.h that work on open files. */
#include "engine/os/windows/files.h"

#include <bcrypt.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

/* A larger transfer can exhaust the system's resources on a share. */
enum { MOST_AT_ONCE = 16 << 20 };

static HANDLE checked(HANDLE file) {
    return lp_succeeded(file != INVALID_HANDLE_VALUE) ? file : NULL;
}

HANDLE lp_open_existing(const lp_wide_path *path, DWORD access) {
    return checked(CreateFileW(path->text, access, LP_SHARE_ALL, NULL, OPEN_EXISTING,
                               FILE_FLAG_BACKUP_SEMANTICS, NULL));
}

bool lp_final_path(HANDLE file, lp_wide_path *path) {
    DWORD length = GetFinalPathNameByHandleW(file, path->text, LP_PATH_BYTES, 0);
    errno = ENAMETOOLONG;
    return lp_succeeded(length != 0) && length < LP_PATH_BYTES;
}

static int descriptor_for(HANDLE file) {
    int fd = file ? _open_osfhandle((intptr_t)file, O_NOINHERIT) : -1;
    if (file && fd < 0)
        CloseHandle(file);
    return fd;
}

static uint64_t joined(DWORD high, DWORD low) {
    return (uint64_t)high << 32 | low;
}

/* WebDAV and some other network drives give every file the number 0. FNV-1a of the path serves. */
static uint64_t number_from_path(HANDLE file) {
    lp_wide_path path;
    uint64_t hash = 0xCBF29CE484222325;
    if (lp_final_path(file, &path))
        for (const wchar_t *at = CharUpperW(path.text); *at; at++)
            hash = (hash ^ *at) * 0x100000001B3;
    return hash;
}

static lp_fs_info info_of(HANDLE file) {
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(file) != FILE_TYPE_DISK)
        return (lp_fs_info){.kind = LP_FS_SPECIAL};
    if (!lp_succeeded(GetFileInformationByHandle(file, &about)))
        return (lp_fs_info){0};
    uint64_t number = joined(about.nFileIndexHigh, about.nFileIndexLow);
    return (lp_fs_info){
        about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? LP_FS_FOLDER : LP_FS_FILE,
        about.dwVolumeSerialNumber, number && ~number ? number : number_from_path(file),
        joined(about.nFileSizeHigh, about.nFileSizeLow),
        100 * joined(about.ftLastWriteTime.dwHighDateTime, about.ftLastWriteTime.dwLowDateTime)};
}

/* Merely opening a port or a pipe does something, so a device is known by its path. */
static bool is_device(const lp_wide_path *path) {
    return path->text[2] == L'.' && wcsncmp(path->text + 5, L":\\", 2) != 0;
}

lp_fs_info lp_fs_stat(const char *path) {
    lp_wide_path wide;
    if (!lp_widen_path(path, &wide))
        return (lp_fs_info){0};
    if (is_device(&wide))
        return (lp_fs_info){.kind = LP_FS_SPECIAL};
    HANDLE file = lp_open_existing(&wide, 0);
    if (!file)
        return (lp_fs_info){0};
    lp_fs_info info = info_of(file);
    CloseHandle(file);
    return info;
}

lp_fs_info lp_fs_fstat(int fd) {
    return info_of(lp_handle_of(fd));
}

int lp_fs_open(const char *path) {
    lp_wide_path wide;
    return lp_widen_path(path, &wide) ? descriptor_for(lp_open_existing(&wide, GENERIC_READ)) : -1;
}

static HANDLE create(const char *path, DWORD more_access, DWORD flags) {
    lp_wide_path wide;
    return lp_widen_path(path, &wide)
               ? checked(CreateFileW(wide.text, GENERIC_READ | GENERIC_WRITE | more_access,
                                     LP_SHARE_ALL, NULL, CREATE_NEW, flags, NULL))
               : NULL;
}

int lp_fs_create(const char *path) {
    return descriptor_for(create(path, 0, FILE_ATTRIBUTE_NORMAL));
}

static HANDLE create_temporary(const char *folder, DWORD flags) {
    char path[LP_PATH_BYTES + 64];
    uint64_t unique;
    if (!lp_fs_unique(&unique))
        return NULL;
    snprintf(path, sizeof path, "%s/.layerpipe-%016" PRIx64 ".tmp", folder, unique);
    return create(path, DELETE, flags);
}

/* It is the one that TMP or TEMP names. */
void lp_fs_temporary_folder(char folder[LP_PATH_BYTES]) {
    wchar_t wide[LP_PATH_BYTES];
    DWORD length = GetTempPathW(LP_PATH_BYTES, wide);
    if (!length || length >= LP_PATH_BYTES || !lp_from_wide(wide, folder, LP_PATH_BYTES))
        snprintf(folder, LP_PATH_BYTES, ".");
}

int lp_fs_create_scratch(const char *folder) {
    return descriptor_for(
        create_temporary(folder, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE));
}

bool lp_delete_on_close(HANDLE file, bool is_deleted) {
    FILE_DISPOSITION_INFO info = {is_deleted};
    return lp_succeeded(SetFileInformationByHandle(file, FileDispositionInfo, &info, sizeof info));
}

/* The file does have a name, but is marked for deletion, which the system carries out even if the
 * process is killed. Unlike FILE_FLAG_DELETE_ON_CLOSE, that mark can be taken back, on most file
 * systems; so that is tried before any work depends on it. */
int lp_fs_create_nameless(const char *folder) {
    HANDLE file = create_temporary(folder, FILE_ATTRIBUTE_NORMAL);
    if (!file)
        return -1;
    if (lp_delete_on_close(file, true) && lp_delete_on_close(file, false) &&
        lp_delete_on_close(file, true))
        return descriptor_for(file);
    lp_wide_path path;
    bool is_found = lp_final_path(file, &path);
    CloseHandle(file);
    if (is_found)
        DeleteFileW(path.text);
    return -1;
}

/* While a handle has the right to delete a file, fopen() cannot open that file. */
static bool drop_right_to_delete(int fd, const lp_wide_path *path) {
    int other = descriptor_for(lp_open_existing(path, GENERIC_READ | GENERIC_WRITE));
    if (other < 0)
        return false;
    bool is_done = _dup2(other, fd) == 0 &&
                   lp_succeeded(SetHandleInformation(lp_handle_of(fd), HANDLE_FLAG_INHERIT, 0));
    _close(other);
    return is_done;
}

bool lp_fs_link(int fd, const char *path) {
    HANDLE file = lp_handle_of(fd);
    lp_wide_path wide;
    union {
        char room[sizeof(FILE_RENAME_INFO) + sizeof wide];
        FILE_RENAME_INFO info;
    } name = {0};
    if (!lp_widen_path(path, &wide) || !lp_delete_on_close(file, false))
        return false;
    name.info.FileNameLength = (DWORD)(wcslen(wide.text) * sizeof(wchar_t));
    memcpy(name.room + offsetof(FILE_RENAME_INFO, FileName), wide.text, name.info.FileNameLength);
    if (lp_succeeded(SetFileInformationByHandle(file, FileRenameInfo, &name, sizeof name)))
        return drop_right_to_delete(fd, &wide);
    lp_delete_on_close(file, true);
    return false;
}

bool lp_fs_close(int fd) {
    return _close(fd) == 0;
}

static OVERLAPPED at_offset(uint64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static DWORD one_transfer(size_t size) {
    return size < MOST_AT_ONCE ? (DWORD)size : MOST_AT_ONCE;
}

int64_t lp_fs_read(int fd, uint64_t offset, void *data, size_t size) {
    OVERLAPPED place = at_offset(offset);
    DWORD done = 0;
    BOOL is_read = ReadFile(lp_handle_of(fd), data, one_transfer(size), &done, &place);
    return lp_succeeded(is_read || GetLastError() == ERROR_HANDLE_EOF) ? (int64_t)done : -1;
}

int64_t lp_fs_write(int fd, uint64_t offset, const void *data, size_t size) {
    OVERLAPPED place = at_offset(offset);
    DWORD done;
    BOOL is_written = WriteFile(lp_handle_of(fd), data, one_transfer(size), &done, &place);
    return lp_succeeded(is_written) ? (int64_t)done : -1;
}

static bool flush(HANDLE file) {
    return lp_succeeded(FlushFileBuffers(file) || GetLastError() == ERROR_INVALID_FUNCTION ||
                        GetLastError() == ERROR_NOT_SUPPORTED);
}

/* Only a handle that may write can flush. A folder needs none: names are written through. */
bool lp_fs_sync(int fd) {
    HANDLE file = lp_handle_of(fd);
    if (info_of(file).kind == LP_FS_FOLDER || flush(file))
        return true;
    if (errno != EACCES)
        return false;
    HANDLE writable = checked(ReOpenFile(file, GENERIC_WRITE, LP_SHARE_ALL, 0));
    bool is_synced = !writable || flush(writable);
    if (writable)
        CloseHandle(writable);
    return is_synced;
}

bool lp_fs_unique(uint64_t *bits) {
    errno = EIO;
    return BCRYPT_SUCCESS(
        BCryptGenRandom(NULL, (UCHAR *)bits, sizeof *bits, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}

void lp_fs_write_back(int fd, uint64_t offset, uint64_t size) {
    (void)fd, (void)offset, (void)size;
}
