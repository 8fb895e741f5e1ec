/* Folders: listing them, outputs that are folders, and telling those from the user's own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/file.h"
#include "engine/base/path.h"
#include "engine/base/sort.h"

/* One name on each line. */
#define LIST_NAME ".layerpipe-files"

enum { LONGEST_LIST = 64 << 20 };

static lp_status write_in(const lp_output *folder, const char *name, lp_bytes data, lp_error *err) {
    char path[2 * LP_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder->temporary, name);
    lp_output file = {.fd = lp_fs_create(path)};
    if (file.fd < 0)
        return lp_fail_system(err, "cannot write %s", name);
    lp_status status = lp_output_patch(&file, 0, data.data, data.size, err);
    if (!lp_fs_close(file.fd) && status == LP_OK)
        return lp_fail_system(err, "cannot write %s", name);
    return status;
}

lp_status lp_output_add_file(lp_output *output, const char *name, lp_bytes data, lp_error *err) {
    if (lp_path_name(name) != name || lp_path_fault(name) || strchr(name, '\n'))
        return lp_fail(err, LP_ERR_IO, "a file in it cannot be named %s", name);
    LP_TRY(write_in(output, name, data, err));
    output->size += data.size;
    LP_TRY(lp_buffer_append(&output->names, name, strlen(name), err));
    return lp_buffer_append(&output->names, "\n", 1, err);
}

lp_status lp_output_add_list(lp_output *output, lp_error *err) {
    return write_in(output, LIST_NAME, lp_buffer_bytes(&output->names), err);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Fills `names` with sorted pointers into `text`. File managers add their own as people look. */
static lp_status load_list(const char *folder, lp_buffer *text, lp_buffer *names, lp_error *err) {
    static const char *const always[] = {LIST_NAME, ".DS_Store", "Thumbs.db"};
    LP_TRY(lp_buffer_append(names, always, sizeof always, err));
    char *path, *rest = NULL;
    if (asprintf(&path, "%s/" LIST_NAME, folder) < 0)
        return lp_fail_memory(err);
    lp_file list;
    lp_status status = LP_OK;
    if (lp_file_open(&list, path, NULL) == LP_OK) {
        status = lp_file_load(&list, 0, LP_MIN(list.size, LONGEST_LIST), text, err);
        lp_file_close(&list);
        rest = (char *)text->data;
    }
    free(path);
    for (const char *name; status == LP_OK && (name = strsep(&rest, "\n"));)
        status = lp_buffer_append(names, &name, sizeof name, err);
    lp_sort(names->data, names->size / sizeof(char *), sizeof(char *), compare_names);
    return status;
}

typedef struct {
    lp_buffer names;
    lp_status status;
    lp_error *err;
} listing;

static bool is_listed(void *user, const char *name, lp_fs_info info) {
    (void)info;
    listing *list = user;
    if (!bsearch(&name, list->names.data, list->names.size / sizeof name, sizeof name,
                 compare_names))
        list->status = lp_fail(list->err, LP_ERR_IO,
                               "the folder holds %s, which layerpipe did not write there; name a "
                               "new or empty folder",
                               name);
    return list->status == LP_OK;
}

lp_status lp_folder_is_ours(const char *path, lp_error *err) {
    lp_buffer text = {0};
    listing list = {.err = err};
    list.status = load_list(path, &text, &list.names, err);
    if (list.status == LP_OK && !lp_fs_list(path, is_listed, &list))
        list.status = lp_fail_system(err, "cannot list it");
    lp_buffer_release(&text);
    lp_buffer_release(&list.names);
    return list.status;
}

typedef struct {
    lp_buffer names; /* pointers, each to be freed */
    lp_status status;
} name_list;

static bool keep_name(void *user, const char *name, lp_fs_info info) {
    name_list *list = user;
    if (info.kind == LP_FS_FOLDER)
        return true;
    char *copy = strdup(name);
    list->status = copy ? lp_buffer_append(&list->names, &copy, sizeof copy, NULL) : LP_ERR_MEMORY;
    if (list->status != LP_OK)
        free(copy);
    return list->status == LP_OK;
}

bool lp_is_folder(const char *path) {
    return lp_fs_stat(path).kind == LP_FS_FOLDER;
}

lp_status lp_list_folder(const char *path, lp_path_callback *on_name, void *user, lp_error *err) {
    name_list list = {0};
    if (!lp_fs_list(path, keep_name, &list))
        return lp_fail_system(err, "%s: cannot list it", path);
    char **names = (char **)list.names.data;
    size_t count = list.names.size / sizeof *names;
    if (count)
        lp_sort((void *)names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (list.status == LP_OK)
            on_name(user, names[i]);
        free(names[i]);
    }
    lp_buffer_release(&list.names);
    return list.status == LP_OK ? LP_OK : lp_fail_memory(err);
}

lp_status lp_glob(const char *pattern, lp_path_callback *on_path, void *user, lp_error *err) {
    return lp_fs_glob(pattern, on_path, user) ? LP_OK : lp_fail_memory(err);
}
