/* Listing entries, and finding them by name. */
#include "codecs/zip/entries.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

static lp_status add_entry(lp_entries *entries, const char *name, lp_entry entry, lp_error *err) {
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

static lp_status list_zip(lp_entries *entries, lp_error *err) {
    LP_TRY(lp_unzip_open(entries->file, &entries->zip, err));
    uint64_t room = entries->file->size; /* entries that share their bytes could claim any sum */
    for (uint64_t i = 0; i < lp_unzip_count(entries->zip); i++) {
        const char *name;
        lp_entry entry = {0};
        LP_TRY(lp_unzip_describe(entries->zip, i, &name, &entry.packing, &entry.packed_size, err));
        if (entry.packed_size > room)
            return lp_fail(err, LP_ERR_CORRUPT, "%s claims to be larger than the zip", name);
        room -= entry.packed_size;
        LP_TRY(add_entry(entries, name, entry, err));
    }
    return LP_OK;
}

static lp_entry plain_entry(uint64_t size) {
    return (lp_entry){.packing.size = size, .packed_size = size};
}

static lp_status list_folder(lp_entries *entries, lp_error *err) {
    DIR *folder = opendir(entries->file->path);
    if (!folder)
        return lp_fail_system(err, "cannot list it");
    lp_status status = LP_OK;
    struct stat about;
    for (const struct dirent *item; status == LP_OK && (item = readdir(folder));)
        if (fstatat(dirfd(folder), item->d_name, &about, 0) == 0 && S_ISREG(about.st_mode))
            status = add_entry(entries, item->d_name, plain_entry((uint64_t)about.st_size), err);
    closedir(folder);
    return status;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(const lp_entry *const *)a)->key, (*(const lp_entry *const *)b)->key);
}

lp_status lp_entries_open(lp_entries *entries, const lp_file *file, bool is_zip, lp_error *err) {
    *entries = (lp_entries){.file = file};
    LP_TRY(is_zip ? list_zip(entries, err)
           : file->is_folder
               ? list_folder(entries, err)
               : add_entry(entries, leaf_of(file->path), plain_entry(file->size), err));
    entries->sorted = malloc((entries->count + 1) * sizeof(lp_entry *));
    if (!entries->sorted)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < entries->count; i++)
        if (!entries->list[i].is_litter)
            entries->sorted[entries->sorted_count++] = &entries->list[i];
    qsort(entries->sorted, entries->sorted_count, sizeof(lp_entry *), compare_keys);
    /* Programs differ on which of the two they take, so a printer might take the other. */
    for (const lp_entry **next = entries->sorted + 1;
         is_zip && next < entries->sorted + entries->sorted_count; next++)
        if (compare_keys(next - 1, next) == 0 && *leaf_of((*next)->key))
            return lp_fail(err, LP_ERR_CORRUPT, "the zip holds %s twice", (*next)->name);
    return LP_OK;
}

void lp_entries_close(lp_entries *entries) {
    lp_unzip_close(entries->zip);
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
