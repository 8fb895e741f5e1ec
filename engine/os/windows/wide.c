#include "engine/os/windows/wide.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

static const wchar_t long_prefix[] = L"\\\\?\\", share_prefix[] = L"\\\\?\\UNC\\";

static int errno_of(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_DELETE_PENDING:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_LOGON_FAILURE:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case 1295: /* ERROR_DISK_QUOTA_EXCEEDED, which MinGW's headers lack */
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_FILE_TOO_LARGE:
        return EFBIG;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_NOT_READY:
    case ERROR_DEVICE_NOT_CONNECTED:
        return ENODEV;
    default:
        return EIO;
    }
}

bool lp_succeeded(BOOL result) {
    if (!result)
        errno = errno_of(GetLastError());
    return result;
}

bool lp_to_wide(const char *text, wchar_t wide[LP_PATH_BYTES]) {
    return lp_succeeded(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, LP_PATH_BYTES));
}

bool lp_from_wide(const wchar_t *wide, char *text, size_t size) {
    return lp_succeeded(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL));
}

/* The system takes a prefixed path as it stands, so GetFullPathNameW() must first do what is done
 * for any other: apply the working directory, "." and "..", and turn the slashes. */
bool lp_widen_path(const char *path, lp_wide_path *wide) {
    wchar_t given[LP_PATH_BYTES], full[LP_PATH_BYTES];
    errno = ENOENT;
    if (!*path || !lp_to_wide(path, given))
        return false;
    DWORD length = GetFullPathNameW(given, LP_PATH_BYTES, full, NULL);
    errno = ENAMETOOLONG;
    if (!lp_succeeded(length != 0) || length >= LP_PATH_BYTES)
        return false;
    bool has_drive = full[0] != L'\\';
    bool is_share = !has_drive && !(wcschr(L"?.", full[2]) && full[3] == L'\\');
    wcscpy(wide->text, has_drive ? long_prefix : is_share ? share_prefix : L"");
    wcscat(wide->text, full + (is_share ? 2 : 0));
    return true;
}

bool lp_narrow_path(const lp_wide_path *wide, char path[LP_PATH_BYTES]) {
    const wchar_t *text = wide->text;
    bool is_share = _wcsnicmp(text, share_prefix, wcslen(share_prefix)) == 0;
    if (is_share)
        text += wcslen(share_prefix) - 2;
    else if (wcsncmp(text, long_prefix, wcslen(long_prefix)) == 0 && text[4] && text[5] == L':')
        text += wcslen(long_prefix);
    if (!lp_from_wide(text, path, LP_PATH_BYTES))
        return false;
    if (is_share)
        *path = '/';
    for (; (path = strchr(path, '\\')); path++)
        *path = '/';
    return true;
}
