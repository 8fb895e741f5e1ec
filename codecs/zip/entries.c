/* Listing entries, and finding them by name. */
#include "codecs/zip/entries.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/sort.h"

enum { MOST_ENTRIES = 3 * LP_MAX_LAYERS };

static void make_key(char *key, const char *name) {
    do
        *key++ = (char)(*name == '\\' ? '/' : *name >= 'A' && *name <= 'Z' ? *name + 32 : *name);
    while (*name++);
}

static const char *leaf_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

lp_status lp_entries_add(lp_entries *entries, const char *name, lp_entry entry, lp_error *err) {
    size_t size = strlen(name) + 1;
    if (size > LP_NAME_BYTES)
        return lp_fail(err, LP_ERR_LIMIT, "an entry's name is longer than %d bytes", LP_NAME_BYTES);
    if (entries->count == MOST_ENTRIES)
        return lp_fail(err, LP_ERR_LIMIT, "there are more than %d entries", MOST_ENTRIES);
    if (!(entries->count & (entries->count - 1))) {
        lp_entry *list = realloc(entries->list, (2 * entries->count + 1) * sizeof *list);
        if (!list)
            return lp_fail_memory(err);
        entries->list = list;
    }
    entry.name = malloc(2 * size);
    if (!entry.name)
        return lp_fail_memory(err);
    memcpy(entry.name, name, size);
    entry.key = entry.name + size;
    make_key(entry.key, name);
    entry.is_litter = strstr(entry.key, "__macosx/") || strncmp(leaf_of(entry.key), "._", 2) == 0;
    entries->list[entries->count++] = entry;
    return LP_OK;
}

static lp_entry plain_entry(uint64_t size) {
    return (lp_entry){.packing.size = size, .packed_size = size};
}

typedef struct {
    lp_entries *entries;
    lp_status status;
    lp_error *err;
} listing;

static bool add_file(void *user, const char *name, lp_fs_info info) {
    listing *list = user;
    if (info.kind == LP_FS_FILE)
        list->status = lp_entries_add(list->entries, name, plain_entry(info.size), list->err);
    return list->status == LP_OK;
}

static lp_status list_folder(lp_entries *entries, lp_error *err) {
    listing list = {entries, LP_OK, err};
    return lp_fs_list(entries->file->path, add_file, &list) ? list.status
                                                            : lp_fail_system(err, "cannot list it");
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(const lp_entry *const *)a)->key, (*(const lp_entry *const *)b)->key);
}

lp_status lp_entries_open(lp_entries *entries, const lp_file *file, bool is_zip, lp_error *err) {
    *entries = (lp_entries){.file = file, .is_zip = is_zip};
    LP_TRY(is_zip ? lp_entries_list_zip(entries, err)
           : file->is_folder
               ? list_folder(entries, err)
               : lp_entries_add(entries, lp_path_name(file->path), plain_entry(file->size), err));
    entries->sorted = malloc((entries->count + 1) * sizeof(lp_entry *));
    if (!entries->sorted)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < entries->count; i++)
        if (!entries->list[i].is_litter)
            entries->sorted[entries->sorted_count++] = &entries->list[i];
    lp_sort(entries->sorted, entries->sorted_count, sizeof(lp_entry *), compare_keys);
    /* Programs differ on which of the two they take, so a printer might take the other. */
    for (const lp_entry **next = entries->sorted + 1;
         is_zip && next < entries->sorted + entries->sorted_count; next++)
        if (compare_keys(next - 1, next) == 0 && *leaf_of((*next)->key))
            return lp_fail(err, LP_ERR_CORRUPT, "the zip holds %s twice", (*next)->name);
    return LP_OK;
}

void lp_entries_close(lp_entries *entries) {
    for (uint32_t i = 0; i < entries->count; i++)
        free(entries->list[i].name);
    free(entries->list);
    free(entries->sorted);
}

static bool matches(const char *key, const char *pattern) {
    size_t length = strlen(key), tail = strlen(pattern) - 1;
    if (*pattern != '*')
        return strcmp(key, pattern) == 0;
    return length >= tail && strcmp(key + length - tail, pattern + 1) == 0;
}

bool lp_entries_root_at(lp_entries *entries, const char *leaf) {
    entries->marker = NULL;
    entries->root_length = 0;
    for (uint32_t i = 0; i < entries->sorted_count; i++) {
        const lp_entry *entry = entries->sorted[i];
        int length = (int)(leaf_of(entry->key) - entry->key);
        if (matches(entry->key + length, leaf) &&
            (!entries->marker || length < entries->root_length)) {
            entries->marker = entry;
            entries->root_length = length;
        }
    }
    return entries->marker;
}

const char *lp_entry_path(const lp_entries *entries, const lp_entry *entry) {
    size_t length = (size_t)entries->root_length;
    return !length || strncmp(entry->key, entries->marker->key, length) == 0 ? entry->key + length
                                                                             : NULL;
}

const lp_entry *lp_entries_find(const lp_entries *entries, const char *path) {
    for (uint32_t i = 0; *path == '*' && i < entries->sorted_count; i++) {
        const char *own = lp_entry_path(entries, entries->sorted[i]);
        if (own && matches(own, path))
            return entries->sorted[i];
    }
    char key[2 * LP_NAME_BYTES];
    if (strlen(path) >= LP_NAME_BYTES)
        return NULL;
    if (entries->root_length)
        memcpy(key, entries->marker->key, (size_t)entries->root_length);
    make_key(key + entries->root_length, path);
    const lp_entry *wanted = &(lp_entry){.key = key};
    const lp_entry *const *found =
        bsearch(&wanted, entries->sorted, entries->sorted_count, sizeof(lp_entry *), compare_keys);
    return found ? *found : NULL;
}
