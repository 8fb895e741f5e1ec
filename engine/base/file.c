#include "engine/base/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool add_entry(void *user, const char *name, lp_fs_info entry) {
    (void)name;
    lp_fs_info *sum = user;
    sum->size += entry.size;
    sum->modified_ns += entry.modified_ns;
    return true;
}

/* A folder's own size and time do not change when one of its files is written over. */
static lp_fs_info with_entries(lp_fs_info info, const char *path) {
    if (info.kind == LP_FS_FOLDER) {
        info.size = info.modified_ns = 0;
        if (!lp_fs_list(path, add_entry, &info) && errno == ENOMEM)
            info.kind = LP_FS_MISSING;
    }
    return info;
}

static lp_status read_descriptor(int fd, uint64_t offset, void *data, size_t size, lp_error *err) {
    for (size_t done = 0; done < size;) {
        if (fd < 0)
            return lp_fail(err, LP_ERR_IO, "an output has replaced it; open it again");
        int64_t got = lp_fs_read(fd, offset + done, (char *)data + done, size - done);
        if (got == 0)
            return lp_fail(err, LP_ERR_IO, "the file shrank while it was being read");
        if (got < 0)
            return lp_fail_system(err, "cannot read it");
        done += (size_t)got;
    }
    return LP_OK;
}

static lp_status read_opened(void *user, uint64_t offset, void *data, size_t size, lp_error *err) {
    lp_file *file = user;
    lp_rwlock_lock(&file->fd_lock, false);
    lp_status status = read_descriptor(file->fd, offset, data, size, err);
    lp_rwlock_unlock(&file->fd_lock, false);
    return status;
}

static lp_status read_output(void *user, uint64_t offset, void *data, size_t size, lp_error *err) {
    return read_descriptor(((const lp_output *)user)->fd, offset, data, size, err);
}

lp_file lp_output_as_file(const lp_output *output) {
    return (lp_file){.size = output->size, .read_at = read_output, .user = (void *)output};
}

lp_status lp_file_open_callback(lp_file *file, const char *name, uint64_t size,
                                lp_read_callback *read_at, void *user, lp_error *err) {
    *file =
        (lp_file){.path = strdup(name), .size = size, .read_at = read_at, .user = user, .fd = -1};
    return file->path ? LP_OK : lp_fail_memory(err);
}

lp_status lp_file_open(lp_file *file, const char *path, lp_error *err) {
    *file = (lp_file){.read_at = read_opened, .user = file, .fd = lp_fs_open(path)};
    if (file->fd < 0)
        return lp_fail_system(err, "cannot open it");
    file->opened = with_entries(lp_fs_fstat(file->fd), path);
    lp_status status = LP_OK;
    if (file->opened.kind == LP_FS_MISSING)
        status = lp_fail_system(err, "cannot open it");
    else if (file->opened.kind == LP_FS_SPECIAL)
        status = lp_fail(err, LP_ERR_IO, "it is a pipe or a device, not a file");
    else if (!(file->path = strdup(path)))
        status = lp_fail_memory(err);
    if (status != LP_OK) {
        lp_fs_close(file->fd);
        return status;
    }
    file->is_folder = file->opened.kind == LP_FS_FOLDER;
    file->size = file->is_folder ? 0 : file->opened.size;
    return LP_OK;
}

void lp_file_enlist(lp_file *file, lp_open_files *list) {
    lp_mutex_lock(&list->lock);
    file->list = list;
    file->next = list->first;
    list->first = file;
    lp_mutex_unlock(&list->lock);
}

void lp_file_close(lp_file *file) {
    if (file->list) {
        lp_mutex_lock(&file->list->lock);
        lp_file **link = &file->list->first;
        while (*link != file)
            link = &(*link)->next;
        *link = file->next;
        lp_mutex_unlock(&file->list->lock);
    }
    if (file->path && file->fd >= 0)
        lp_fs_close(file->fd);
    free(file->path);
    file->path = NULL;
    file->list = NULL;
}

bool lp_file_is_unchanged(const lp_file *file, const char *path) {
    lp_fs_info now = with_entries(lp_fs_stat(path), path);
    return now.size == file->opened.size && now.modified_ns == file->opened.modified_ns;
}

static lp_status check_range(const lp_file *file, uint64_t offset, uint64_t size, lp_error *err) {
    if (offset <= file->size && size <= file->size - offset)
        return LP_OK;
    return lp_fail(err, LP_ERR_CORRUPT,
                   "the file is cut short or damaged: it needs %" PRIu64 " bytes at offset %" PRIu64
                   ", but ends at %" PRIu64,
                   size, offset, file->size);
}

lp_status lp_file_read(const lp_file *file, uint64_t offset, void *data, size_t size,
                       lp_error *err) {
    LP_TRY(check_range(file, offset, size, err));
    double started = lp_now();
    lp_error cause;
    *cause.message = '\0';
    lp_status status = size ? file->read_at(file->user, offset, data, size, &cause) : LP_OK;
    __atomic_fetch_add((uint64_t *)&file->read_nanoseconds, (uint64_t)(1e9 * (lp_now() - started)),
                       __ATOMIC_RELAXED);
    return status == LP_OK
               ? LP_OK
               : lp_fail(err, status, "%s", *cause.message ? cause.message : "cannot read it");
}

double lp_file_seconds(const lp_file *file) {
    return 1e-9 * (double)__atomic_load_n(&file->read_nanoseconds, __ATOMIC_RELAXED);
}

uint64_t lp_file_loaded(const lp_file *file) {
    return __atomic_load_n(&file->loaded_bytes, __ATOMIC_RELAXED);
}

lp_status lp_file_load(const lp_file *file, uint64_t offset, uint64_t size, lp_buffer *out,
                       lp_error *err) {
    LP_TRY(check_range(file, offset, size, err));
    LP_TRY(lp_buffer_reserve(out, size + LP_READ_PADDING, err));
    LP_TRY(lp_file_read(file, offset, out->data + out->size, size, err));
    __atomic_fetch_add((uint64_t *)&file->loaded_bytes, size, __ATOMIC_RELAXED);
    out->size += size;
    memset(out->data + out->size, 0, LP_READ_PADDING);
    return LP_OK;
}
