/* Giving finished outputs their real names, without ever losing a file.
 *
 * A rename is not as safe as it looks. On an SMB share, renaming over a file that is open deletes
 * that file and then fails, and Windows refuses it. And of several renames, a later one may fail.
 * So a commit goes in five steps:
 *
 * 1. Close the results, and every reader's descriptor of a target.
 * 2. Rename each result. If a later one might have to be undone, or a reader wants to go on, first
 *    keep the earlier file under the output's `aside` name.
 * 3. If one fails, take back those before it. Where the earlier file cannot be put back, leave
 *    both it and the result under their hidden names, and give those in the error.
 * 4. Open the earlier files again for their readers, wherever they now are.
 * 5. Remove what was kept aside, and sync the names.
 *
 * The last file needs no undoing, so it always takes its name in a single step. */
#include <stdlib.h>
#include <string.h>

#include "engine/base/file.h"

typedef struct {
    lp_output *output;
    lp_fs_info earlier; /* what had its name */
    lp_file *readers;   /* of that, taken from the list of open files */
    bool is_placed, is_aside;
} swap;

static bool exists(const char *path) {
    return lp_fs_stat(path).kind != LP_FS_MISSING;
}

static lp_status close_result(lp_output *output, lp_error *err) {
    int fd = output->fd;
    output->fd = -1;
    if (!lp_fs_close(fd))
        return lp_fail_system(err, "cannot write it");
    return lp_output_check_target(output, output->path, err);
}

static void suspend_readers(swap *self, lp_open_files *open_files) {
    for (lp_file **link = &open_files->first, *file; (file = *link);) {
        if (file->fd < 0 || !lp_fs_same(file->opened, self->earlier)) {
            link = &file->next;
            continue;
        }
        *link = file->next;
        file->next = self->readers;
        self->readers = file;
        lp_rwlock_lock(&file->fd_lock, true);
        lp_fs_close(file->fd);
    }
}

static void resume_readers(swap *self, lp_open_files *open_files) {
    const char *path = self->is_aside ? self->output->aside : self->output->path;
    bool is_gone = self->is_placed && !self->is_aside;
    for (lp_file *file; (file = self->readers);) {
        self->readers = file->next;
        file->next = open_files->first;
        open_files->first = file;
        file->fd = !is_gone && lp_file_is_unchanged(file, path) ? lp_fs_open(path) : -1;
        lp_rwlock_unlock(&file->fd_lock, true);
    }
}

static bool place(swap *self) {
    lp_output *output = self->output;
    bool replaces = self->earlier.kind != LP_FS_MISSING;
    if (!replaces && exists(output->path)) { /* on a memory stick, A.goo has taken a.goo's name */
        errno = EEXIST;
        return false;
    }
    bool must_keep = replaces && (output->next || output->is_folder);
    if ((must_keep || self->readers) && lp_fs_exchange(output->temporary, output->path)) {
        char *earlier = output->temporary;
        output->temporary = output->aside;
        output->aside = earlier;
        return self->is_placed = self->is_aside = true;
    }
    if (must_keep && !(self->is_aside = lp_fs_rename(output->path, output->aside)))
        return false;
    return self->is_placed = lp_fs_rename(output->temporary, output->path);
}

static void add_whereabouts(const char *what, const char *target, const char *path, lp_error *err) {
    lp_error cause = *err;
    lp_error_set(err, cause.status, "%s; the %s %s is kept as %s", cause.message, what, target,
                 path);
}

static void undo(swap *self, lp_error *err) {
    lp_output *output = self->output;
    if (self->is_placed)
        self->is_placed = !lp_fs_rename(output->path, output->temporary);
    if (self->is_aside && !self->is_placed)
        self->is_aside = !lp_fs_rename(output->aside, output->path);
    if (self->is_aside)
        add_whereabouts("earlier", output->name, output->aside, err);
    if (self->is_placed) {
        add_whereabouts("new", output->name, output->path, err);
    } else if (self->earlier.kind != LP_FS_MISSING && !exists(output->path)) {
        add_whereabouts("new", output->name, output->temporary, err);
        free(output->temporary);
        output->temporary = NULL;
    }
}

static lp_status place_all(swap *first, swap *end, lp_open_files *open_files, lp_error *err) {
    lp_status status = LP_OK;
    lp_mutex_lock(&open_files->lock);
    for (swap *self = first; self < end; self++) {
        self->earlier = lp_fs_stat(self->output->path);
        suspend_readers(self, open_files);
    }
    for (swap *self = first; status == LP_OK && self < end; self++)
        if (!place(self))
            status = lp_fail_system(err, "%s: cannot give the result its name", self->output->name);
    for (swap *self = first; self < end; self++) {
        if (status != LP_OK)
            undo(self, err);
        resume_readers(self, open_files);
    }
    lp_mutex_unlock(&open_files->lock);
    return status;
}

static lp_status settle(const swap *first, const swap *end, lp_error *err) {
    for (const swap *self = first; self < end; self++)
        if (self->is_aside)
            lp_fs_remove(self->output->aside);
    for (const swap *self = first; self < end; self++)
        if (!lp_sync_name(self->output->path))
            return lp_fail_system(err, "%s: it has its name, but may not have reached the disk",
                                  self->output->name);
    return LP_OK;
}

lp_status lp_outputs_commit(lp_output *first, lp_open_files *open_files, lp_error *err) {
    lp_error unread;
    err = err ? err : &unread;
    size_t count = 0;
    for (lp_output *output = first; output; output = output->next, count++) {
        lp_status status = close_result(output, err);
        if (status != LP_OK) {
            lp_error_place(err, "%s", output->name);
            return status;
        }
    }
    swap *swaps = calloc(count + 1, sizeof *swaps), *end = swaps;
    if (!swaps)
        return lp_fail_memory(err);
    for (lp_output *output = first; output; output = output->next)
        end++->output = output;
    lp_status status = place_all(swaps, end, open_files ? open_files : &(lp_open_files){0}, err);
    if (status == LP_OK)
        status = settle(swaps, end, err);
    free(swaps);
    return status;
}
