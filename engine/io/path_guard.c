/* Refusing a batch of work in which one file would replace another that is needed.
 *
 * Files are told apart by identity, not by spelling. The key of one that exists is its device and
 * inode, so links and letter case cannot hide it. The key of one that is yet to be made is that of
 * its folder, and its name; where two such names differ only in case, the file system is asked
 * whether they are one. Under each key stand the first use that reads the file, the use that writes
 * it, and a use of something inside it. Each new use is judged against those. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "engine/base/file.h"
#include "engine/os/names.h"
#include "engine/os/path.h"

typedef struct claim {
    lp_path_use use;
    const struct claim *input; /* that it is made for; NULL before the first */
    const struct file_claims *file;
    struct claim *next;
    char path[];
} claim;

typedef struct file_claims {
    const claim *read, *written, *inside;
    const claim *input; /* a claim of it as an input */
    bool is_shared;     /* it is read for more than one input */
    struct file_claims *next;
} file_claims;

struct lp_path_guard {
    bool in_place;
    json_t *by_key;    /* the address of each key's file_claims */
    json_t *by_folded; /* by a new file's key with its name in lower case: the first such key */
    file_claims *files;
    claim *claims;
    const claim *input; /* the latest */
};

lp_status lp_path_guard_create(bool in_place, lp_path_guard **out, lp_error *err) {
    json_t *by_key = json_object(), *by_folded = json_object();
    *out = by_key && by_folded ? malloc(sizeof **out) : NULL;
    if (!*out) {
        json_decref(by_key);
        json_decref(by_folded);
        return lp_fail_memory(err);
    }
    **out = (lp_path_guard){.in_place = in_place, .by_key = by_key, .by_folded = by_folded};
    return LP_OK;
}

void lp_path_guard_destroy(lp_path_guard *guard) {
    if (!guard)
        return;
    for (file_claims *file; (file = guard->files); free(file))
        guard->files = file->next;
    for (claim *one; (one = guard->claims); free(one))
        guard->claims = one->next;
    json_decref(guard->by_key);
    json_decref(guard->by_folded);
    free(guard);
}

enum { KEY_BYTES = LP_PATH_BYTES + 64 };

/* Whether `other`, which starts with a slash, would be a second name for the new file at `path`.
 * Only the file system knows, so it is tried in a hidden folder, as near to `path` as one can be.
 */
static bool is_second_name(const char *path, const char *other) {
    char trial[2 * KEY_BYTES], *end;
    snprintf(trial, LP_PATH_BYTES, "%s", path);
    while ((end = strrchr(trial, '/')) && (*end = '\0', lp_fs_stat(trial).kind == LP_FS_MISSING))
        continue;
    uint64_t unique;
    if (!end || !lp_fs_unique(&unique))
        return false;
    end += snprintf(end, 64, "/.layerpipe-%016" PRIx64 ".tmp", unique);
    if (!lp_fs_make_folder(trial))
        return false;
    snprintf(end, LP_PATH_BYTES, "%s", strrchr(path, '/'));
    bool is_made = lp_fs_make_folder(trial);
    snprintf(end, LP_PATH_BYTES, "%s", other);
    bool is_same = is_made && lp_fs_stat(trial).kind != LP_FS_MISSING;
    *end = '\0';
    lp_fs_remove(trial);
    return is_same;
}

/* Adds the name of a file that is yet to be made to `key`, which is its folder's. The name is spelt
 * as in the first path that leads to that file. False: out of memory. */
static bool add_new_name(lp_path_guard *guard, const char *path, char key[KEY_BYTES]) {
    const char *name = strrchr(path, '/');
    size_t length = strlen(key);
    snprintf(key + length, KEY_BYTES - length, "%s", name ? name : path);
    if (!name || json_object_get(guard->by_key, key))
        return true;
    char folded[KEY_BYTES];
    memcpy(folded, key, length);
    if (!lp_name_fold(name, folded + length, KEY_BYTES - length))
        return false;
    const char *first = json_string_value(json_object_get(guard->by_folded, folded));
    if (!first)
        return json_object_set_new_nocheck(guard->by_folded, folded, json_string_nocheck(key)) == 0;
    if (is_second_name(path, first + length))
        snprintf(key, KEY_BYTES, "%s", first);
    return true;
}

/* `key` is that of the folder, and becomes that of `path`. NULL: out of memory. */
static file_claims *find_file(lp_path_guard *guard, const char *path, char key[KEY_BYTES]) {
    lp_fs_info info = lp_fs_stat(path);
    if (info.kind != LP_FS_MISSING)
        snprintf(key, KEY_BYTES, "%" PRIx64 ":%" PRIx64, info.device, info.inode);
    else if (!add_new_name(guard, path, key))
        return NULL;
    file_claims *file;
    const json_t *known = json_object_get(guard->by_key, key);
    if (known) {
        memcpy((void *)&file, json_string_value(known), sizeof(file_claims *));
        return file;
    }
    if (!(file = malloc(sizeof *file)))
        return NULL;
    *file = (file_claims){.next = guard->files};
    guard->files = file;
    json_t *address = json_stringn_nocheck((const char *)&file, sizeof(file_claims *));
    return json_object_set_new_nocheck(guard->by_key, key, address) == 0 ? file : NULL;
}

static const char *noun(const claim *written) {
    return written->use == LP_USE_REPORT ? "report" : "output";
}

static lp_status refuse_for_other_input(const claim *written, const claim *other, lp_error *err) {
    return lp_fail(err, LP_ERR_USAGE,
                   "%s would be written for %s, but is in use for %s; put {name} in its path, or "
                   "choose another folder",
                   written->path, written->input->path, other->input->path);
}

static bool are_for_two_files(const claim *a, const claim *b) {
    return a->input && b->input && a->input->file != b->input->file;
}

/* An input that is listed twice gives the same results twice, which loses nothing. */
static lp_status judge_second_write(const claim *first, const claim *second, lp_error *err) {
    if (first->use == second->use && are_for_two_files(first, second))
        return refuse_for_other_input(second, first, err);
    if (first->use == second->use && first->input && first->input != second->input)
        return LP_OK;
    if (first->use == LP_USE_OUTPUT && second->use == LP_USE_OUTPUT)
        return lp_fail(err, LP_ERR_USAGE, "two outputs are both %s", second->path);
    return lp_fail(err, LP_ERR_USAGE, "the %s %s would replace the %s %s", noun(second),
                   second->path, noun(first), first->path);
}

static lp_status judge(const lp_path_guard *guard, const file_claims *file, lp_error *err) {
    const claim *written = file->written, *read = file->input ? file->input : file->read;
    if (written && file->inside)
        return lp_fail(err, LP_ERR_USAGE, "the %s %s would replace the folder that holds %s",
                       noun(written), written->path, file->inside->path);
    if (!written || !read)
        return LP_OK;
    if (!file->input || written->use == LP_USE_REPORT)
        return lp_fail(err, LP_ERR_USAGE, "the %s %s would replace %s, which is %s", noun(written),
                       written->path, read->path, file->input ? "the input" : "read for this run");
    if (are_for_two_files(written, read))
        return refuse_for_other_input(written, read, err);
    if (!guard->in_place)
        return lp_fail(err, LP_ERR_USAGE,
                       "%s: the output is the input; to replace it, give `in_place`",
                       written->path);
    if (file->is_shared || !written->input)
        return lp_fail(err, LP_ERR_USAGE,
                       "%s cannot be replaced in place, since the batch reads it more than once",
                       written->path);
    return LP_OK;
}

static lp_status record(const lp_path_guard *guard, claim *added, file_claims *file,
                        lp_error *err) {
    added->file = file;
    if (added->use == LP_USE_INPUT || added->use == LP_USE_READ) {
        file->read = file->read ? file->read : added;
        file->input = added->use == LP_USE_INPUT ? added : file->input;
        file->is_shared |= file->read->input != added->input;
    } else {
        if (file->written)
            LP_TRY(judge_second_write(file->written, added, err));
        file->written = added;
    }
    return judge(guard, file, err);
}

/* Every slice format has a zero byte near its start, those that we cannot read too; text has none.
 */
static bool is_binary(const char *path) {
    lp_file file;
    if (lp_fs_stat(path).kind != LP_FS_FILE || lp_file_open(&file, path, NULL) != LP_OK)
        return false;
    char head[4096];
    size_t size = LP_MIN(file.size, sizeof head);
    bool has_zero = lp_file_read(&file, 0, head, size, NULL) == LP_OK && memchr(head, 0, size);
    lp_file_close(&file);
    return has_zero;
}

/* `--report *.ctb` names a slice file that the batch does not otherwise use. */
static lp_status judge_report(const char *path, const char *real, const file_claims *folder,
                              lp_error *err) {
    bool is_in_stack = folder && folder->read && strcmp(strrchr(real, '/'), "/layerpipe.json") == 0;
    if (is_in_stack || is_binary(real))
        return lp_fail(err, LP_ERR_USAGE,
                       "the report %s would replace a slice file, or another file that is no "
                       "report; give it a name of its own",
                       path);
    if (lp_is_slice_name(path))
        return lp_fail(err, LP_ERR_USAGE,
                       "the report %s would replace a slice file, or pass for one; give it another "
                       "extension",
                       path);
    return LP_OK;
}

lp_status lp_path_guard_add(lp_path_guard *guard, lp_path_use use, const char *path,
                            lp_error *err) {
    if ((unsigned)use > LP_USE_REPORT)
        return lp_fail(err, LP_ERR_USAGE, "%s: there is no use %d of a path", path, use);
    if (use >= LP_USE_OUTPUT && lp_path_fault(path))
        return lp_fail(err, LP_ERR_USAGE, "%s: %s", path, lp_path_fault(path));
    size_t size = strlen(path) + 1;
    claim *added = malloc(sizeof *added + size);
    if (!added)
        return lp_fail_memory(err);
    guard->input = use == LP_USE_INPUT ? added : guard->input;
    *added = (claim){.use = use, .input = guard->input, .next = guard->claims};
    memcpy(added->path, path, size);
    guard->claims = added;

    char real[LP_PATH_BYTES], key[KEY_BYTES];
    if (!*path || !lp_fs_resolve(path, real)) /* the call that opens it will say what is wrong */
        snprintf(real, sizeof real, "%s", path);
    file_claims *folder = NULL;
    size_t root = lp_path_root_length(real);
    snprintf(key, sizeof key, "%.*s", (int)root, real);
    for (char *slash = strchr(real + root, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!(folder = find_file(guard, real, key)))
            return lp_fail_memory(err);
        *slash = '/';
        if (use != LP_USE_REPORT) /* a report is written after the folder that holds it */
            folder->inside = added;
        LP_TRY(judge(guard, folder, err));
    }
    file_claims *file = find_file(guard, real, key);
    LP_TRY(file ? record(guard, added, file, err) : lp_fail_memory(err));
    return use == LP_USE_REPORT ? judge_report(path, real, folder, err) : LP_OK;
}
