/* Patterns of *, ? and [...], in any name of a path, and in any case. The system's own matching is
 * for the last name only, and also tries each file's short name, so that *.ctb finds a.ctb2. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "engine/os/path.h"
#include "engine/os/windows/wide.h"

/* If the part of a pattern at `at` matches `letter`, gives what follows that part; or else NULL. */
static const wchar_t *match_letter(const wchar_t *at, wchar_t letter) {
    bool is_negated = *at == L'[' && (at[1] == L'!' || at[1] == L'^');
    const wchar_t *first = at + 1 + is_negated;
    const wchar_t *end = *at == L'[' && *first ? wcschr(first + 1, L']') : NULL;
    if (!end)
        return *at == letter || *at == L'?' ? at + 1 : NULL;
    bool is_listed = false;
    for (at = first; at < end; at++) {
        wchar_t low = *at;
        if (at[1] == L'-' && at + 2 < end)
            at += 2;
        is_listed |= letter >= low && letter <= *at;
    }
    return is_listed != is_negated ? end + 1 : NULL;
}

/* After a mismatch, only the latest star needs to take one more letter. */
static bool matches(const wchar_t *pattern, const wchar_t *name) {
    if (*name == L'.' && *pattern != L'.')
        return false;
    for (const wchar_t *after_star = NULL, *resume = NULL, *next; *name;) {
        if (*pattern == L'*') {
            after_star = ++pattern;
            resume = name;
        } else if ((next = match_letter(pattern, *name))) {
            name += *pattern == L'?' && IS_HIGH_SURROGATE(*name) ? 2 : 1;
            pattern = next;
        } else if (after_star) {
            pattern = after_star;
            name = ++resume;
        } else {
            return false;
        }
    }
    return !pattern[wcsspn(pattern, L"*")];
}

typedef struct {
    char **paths;
    size_t count;
    bool has_failed; /* for want of memory */
} path_list;

static void add_path(path_list *list, const char *start, const char *name, int name_length) {
    char **paths = realloc((void *)list->paths, (list->count + 1) * sizeof *paths);
    list->paths = paths ? paths : list->paths;
    if (paths && asprintf(&paths[list->count], "%s%.*s", start, name_length, name) >= 0)
        list->count++;
    else
        list->has_failed = true;
}

static void release(path_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free((void *)list->paths);
}

typedef struct {
    wchar_t pattern[LP_PATH_BYTES]; /* in upper case */
    const char *folder;
    path_list *found;
} search;

static bool add_match(void *user, const char *name, lp_fs_info info) {
    (void)info;
    const search *self = user;
    wchar_t wide[LP_PATH_BYTES];
    if (lp_to_wide(name, wide) && matches(self->pattern, CharUpperW(wide)))
        add_path(self->found, self->folder, name, (int)strlen(name));
    return !self->found->has_failed;
}

/* Gives the paths that go on from those in `starts` by a name, or a separator, of the pattern. */
static path_list extend(const path_list *starts, const char *part, int length) {
    path_list found = {.has_failed = starts->has_failed};
    search self = {.found = &found};
    char name[LP_PATH_BYTES];
    snprintf(name, sizeof name, "%.*s", length, part);
    bool is_pattern = strpbrk(name, "*?[") && lp_to_wide(name, self.pattern);
    CharUpperW(self.pattern);
    for (size_t i = 0; i < starts->count; i++) {
        self.folder = starts->paths[i];
        if (is_pattern)
            lp_fs_list(*self.folder ? self.folder : ".", add_match, &self);
        else
            add_path(&found, self.folder, part, length);
    }
    return found;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool lp_fs_glob(const char *pattern, void (*visit)(void *user, const char *path), void *user) {
    path_list found = {0};
    size_t length = lp_path_root_length(pattern);
    add_path(&found, "", pattern, (int)length);
    while (*(pattern += length)) {
        length = lp_path_is_separator(*pattern) ? 1 : strcspn(pattern, "/\\");
        path_list next = extend(&found, pattern, (int)length);
        release(&found);
        found = next;
    }
    if (found.count)
        qsort((void *)found.paths, found.count, sizeof *found.paths, compare_paths);
    for (size_t i = 0; !found.has_failed && i < found.count; i++)
        if (lp_fs_stat(found.paths[i]).kind != LP_FS_MISSING)
            visit(user, found.paths[i]);
    release(&found);
    errno = found.has_failed ? ENOMEM : errno;
    return !found.has_failed;
}
