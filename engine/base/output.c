/* Writing a result under a hidden name. engine/base/replace.c gives it its real one. */
#include "engine/base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/path.h"

/* Write-back starts after this many bytes, so that the final flush finds little to do. */
enum { WRITE_BACK_BYTES = 8 << 20 };

/* The length of the folder part of `path`, with its slash. */
static int folder_length(const char *path) {
    return (int)(lp_path_name(path) - path);
}

static const char *folder_of(const char *path, char folder[LP_PATH_BYTES]) {
    snprintf(folder, LP_PATH_BYTES, "%.*s.", folder_length(path), path);
    return folder;
}

/* A drop folder may be written but not read, and so cannot be synced. */
static bool sync_path(const char *path) {
    int fd = lp_fs_open(path);
    return fd < 0 || (lp_fs_sync(fd) ? lp_fs_close(fd) : (lp_fs_close(fd), false));
}

/* The file is synced too, because FAT keeps a file's place and size in the folder's entry, and
 * writes them there only on behalf of the file. */
bool lp_sync_name(const char *path) {
    char folder[LP_PATH_BYTES];
    return sync_path(path) && sync_path(folder_of(path, folder));
}

static lp_status make_parents(char *path, lp_error *err) {
    for (char *slash = path + lp_path_root_length(path); *slash; slash++) {
        char separator = *slash;
        if (!lp_path_is_separator(separator))
            continue;
        *slash = '\0';
        lp_status status = LP_OK;
        if (lp_fs_stat(path).kind == LP_FS_MISSING &&
            !(lp_fs_make_folder(path) ? lp_sync_name(path) : errno == EEXIST))
            status = lp_fail_system(err, "cannot make the folder %s", path);
        *slash = separator;
        LP_TRY(status);
    }
    return LP_OK;
}

static char *hidden_name(const char *path, uint64_t unique, const char *ending) {
    char *name;
    int length = asprintf(&name, "%.*s.layerpipe-%016" PRIx64 ".%s", folder_length(path), path,
                          unique, ending);
    return length < 0 ? NULL : name;
}

static lp_status open_temporary(lp_output *output, lp_error *err) {
    uint64_t unique;
    if (!lp_fs_unique(&unique))
        return lp_fail_system(err, "cannot name a temporary file");
    output->temporary = hidden_name(output->path, unique, "tmp");
    output->aside = hidden_name(output->path, unique, "old");
    if (!output->temporary || !output->aside)
        return lp_fail_memory(err);
    char folder[LP_PATH_BYTES];
    if (output->is_folder)
        output->fd = lp_fs_make_folder(output->temporary) ? lp_fs_open(output->temporary) : -1;
    else if ((output->fd = lp_fs_create_nameless(folder_of(output->path, folder))) < 0)
        output->fd = lp_fs_create(output->temporary);
    if (output->fd < 0)
        return lp_fail_system(err, "cannot write in its folder");
    lp_fs_copy_mode(output->path, output->fd);
    return LP_OK;
}

lp_status lp_output_check_target(const lp_output *output, const char *path, lp_error *err) {
    lp_fs_info old = lp_fs_stat(path);
    if (old.kind == LP_FS_MISSING)
        return LP_OK;
    if (old.kind != (output->is_folder ? LP_FS_FOLDER : LP_FS_FILE))
        return lp_fail(err, LP_ERR_IO, "it exists, and is not a %s",
                       output->is_folder ? "folder" : "plain file");
    return output->is_folder ? lp_folder_is_ours(path, err) : LP_OK;
}

lp_status lp_output_open(lp_output *output, const char *path, bool is_folder, lp_error *err) {
    *output = (lp_output){.name = strdup(path), .fd = -1, .is_folder = is_folder};
    if (!output->name)
        return lp_fail_memory(err);
    if (!*path)
        return lp_fail(err, LP_ERR_USAGE, "the output's name is empty");
    char *name = output->name, real[LP_PATH_BYTES];
    name[lp_path_trimmed_length(name)] = '\0';
    if (lp_path_fault(name))
        return lp_fail(err, LP_ERR_USAGE, "%s", lp_path_fault(name));
    LP_TRY(make_parents(name, err));
    LP_TRY(lp_output_check_target(output, name, err));
    /* Through a symbolic link, the file that it names is replaced. */
    bool exists = lp_fs_stat(name).kind != LP_FS_MISSING;
    if (exists && !lp_fs_resolve(name, real))
        return lp_fail_system(err, "cannot follow its path");
    output->path = strdup(exists ? real : name);
    return output->path ? open_temporary(output, err) : lp_fail_memory(err);
}

lp_status lp_output_patch(lp_output *output, uint64_t offset, const void *data, size_t size,
                          lp_error *err) {
    for (size_t done = 0; done < size;) {
        int64_t put =
            lp_fs_write(output->fd, offset + done, (const char *)data + done, size - done);
        if (put < 0)
            return lp_fail_system(err, "cannot write it");
        done += (size_t)put;
    }
    output->size = LP_MAX(output->size, offset + size);
    return LP_OK;
}

lp_status lp_output_append(lp_output *output, const void *data, size_t size, lp_error *err) {
    LP_TRY(lp_output_patch(output, output->size, data, size, err));
    if (output->size - output->flushing >= WRITE_BACK_BYTES) {
        lp_fs_write_back(output->fd, output->flushing, WRITE_BACK_BYTES);
        output->flushing += WRITE_BACK_BYTES;
    }
    return LP_OK;
}

lp_status lp_output_flush(lp_output *output, lp_error *err) {
    if (output->is_folder)
        LP_TRY(lp_output_add_list(output, err));
    if (!(output->is_folder ? lp_fs_sync_contents : lp_fs_sync)(output->fd))
        return lp_fail_system(err, "cannot write it");
    if (lp_fs_stat(output->temporary).kind == LP_FS_MISSING &&
        !lp_fs_link(output->fd, output->temporary))
        return lp_fail_system(err, "cannot write in its folder");
    return LP_OK;
}

void lp_output_close(lp_output *output) {
    if (output->name && output->fd >= 0)
        lp_fs_close(output->fd);
    if (output->temporary)
        lp_fs_remove(output->temporary);
    free(output->name);
    free(output->path);
    free(output->temporary);
    free(output->aside);
    lp_buffer_release(&output->names);
    *output = (lp_output){0};
}

lp_status lp_output_stage(lp_output *output, const char *path, lp_bytes data, lp_error *err) {
    lp_status status = lp_output_open(output, path, false, err);
    if (status == LP_OK)
        status = lp_output_append(output, data.data, data.size, err);
    if (status == LP_OK)
        status = lp_output_flush(output, err);
    if (status != LP_OK)
        lp_error_place(err, "%s", path);
    return status;
}

lp_status lp_write_file(const char *path, const void *data, size_t size, lp_error *err) {
    lp_output output;
    lp_status status = lp_output_stage(&output, path, (lp_bytes){data, size}, err);
    if (status == LP_OK)
        status = lp_output_commit(&output, err);
    lp_output_close(&output);
    return status;
}
