/* Between our UTF-8 and errno, and the system's UTF-16 and error codes. A call that fails gives
 * false, and sets errno. */
#pragma once

#include <windows.h>

#include "engine/os/fs.h"

bool lp_to_wide(const char *text, wchar_t wide[LP_PATH_BYTES]);
bool lp_from_wide(const wchar_t *wide, char *text, size_t size);

/* An absolute path that starts with \\?\, which lifts the limit of 260 letters; or a device's,
 * which starts with \\.\ */
typedef struct {
    wchar_t text[LP_PATH_BYTES + 8];
} lp_wide_path;

bool lp_widen_path(const char *path, lp_wide_path *wide);

/* The reverse, as users spell paths, and with / between names. */
bool lp_narrow_path(const lp_wide_path *wide, char path[LP_PATH_BYTES]);

/* Gives the `result` of a system call. If that is false, errno is set from GetLastError(). */
bool lp_succeeded(BOOL result);
