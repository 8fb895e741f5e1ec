/* What the parts of engine/os/fs.h share on Windows. A descriptor is one of the C library's, and
 * only holds a handle. */
#pragma once

#include <io.h>

#include "engine/os/windows/wide.h"

/* Other programs may read, write and delete a file that we have open. MoveFileExW() still refuses
 * to replace it. */
enum { LP_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static inline HANDLE lp_handle_of(int fd) {
    return (HANDLE)_get_osfhandle(fd); // NOLINT(performance-no-int-to-ptr): it was one before
}

/* Opens a file or a folder that exists. NULL sets errno. With no `access` it can still be asked
 * about, even while another program holds it. */
HANDLE lp_open_existing(const lp_wide_path *path, DWORD access);

/* Where an open file is, with links followed. False sets errno. */
bool lp_final_path(HANDLE file, lp_wide_path *path);

/* Marks an open file for deletion, or unmarks it. False sets errno. */
bool lp_delete_on_close(HANDLE file, bool is_deleted);

/* True if permissions keep us from deleting a file; not if it is missing, or only in use. */
bool lp_may_not_delete(const lp_wide_path *path);
