/* The paths in a job: relative to its file, with globs and {name}. */
#include "engine/job/paths.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/path.h"
#include "engine/job/params.h"
#include "engine/os/fs.h"

/* Appends a letter so that a glob matches only that letter. */
static lp_status append_literal(lp_buffer *glob, char letter, lp_error *err) {
    if (strchr("*?[", letter))
        return lp_buffer_append(glob, (char[]){'[', letter, ']'}, 3, err);
    bool is_escape = letter == '\\' && !lp_path_is_separator(letter);
    return lp_buffer_append(glob, (char[]){letter, letter}, is_escape ? 2 : 1, err);
}

static lp_status join(const char *job_file, const char *path, bool for_glob, lp_buffer *out,
                      lp_error *err) {
    if (job_file && !lp_path_root_length(path)) {
        size_t root = lp_path_root_length(job_file);
        for (const char *at = job_file, *name = lp_path_name(job_file); at < name; at++)
            LP_TRY(for_glob && at >= job_file + root ? append_literal(out, *at, err)
                                                     : lp_buffer_append(out, at, 1, err));
    }
    for (; *path; path++)
        LP_TRY(lp_buffer_append(out, *path == '\\' ? "/" : path, 1, err));
    return LP_OK;
}

lp_status lp_path_resolve(lp_job *job, const lp_job_key *key, json_t *value, bool for_glob,
                          lp_error *err) {
    const char *path = json_string_value(value);
    if (!path || !*path)
        return lp_job_fail(job, key, err, "'%s' must be a path in quotes", key->path);
    if (!lp_job_line(job, key) || strcmp(path, "-") == 0)
        return LP_OK;
    if (strpbrk(path, "\b\t\n\f\r"))
        return lp_job_fail(job, key, err,
                           "a backslash in this path made a control character; write the path "
                           "with / or in single quotes");
    if (path[1] == ':' && (path[2] == '\\' || path[2] == '/') && !lp_path_root_length(path))
        return lp_job_fail(job, key, err, "'%s' is on a Windows drive, which this system lacks",
                           path);
    lp_buffer full = {0};
    lp_status status = join(job->file, path, for_glob, &full, err);
    if (status == LP_OK && json_string_setn_nocheck(value, (char *)full.data, full.size) != 0)
        status = lp_fail_memory(err);
    lp_buffer_release(&full);
    return status;
}

/* The part of the input's path that a mark stands for, or else the one letter at `at`. The path of
 * a folder may end in slashes. */
static lp_bytes part_for(const char *at, const char *input, size_t *mark_size) {
    size_t end = lp_path_trimmed_length(input), start = lp_path_name_start(input, end);
    size_t dot = end;
    while (dot > start && input[--dot] != '.')
        continue;
    dot = dot > start ? dot : end;
    const struct {
        const char *mark;
        size_t first, end;
    } marks[] = {{"{name}", start, dot}, {".{ext}", dot, end}, {"{input}", 0, end}};
    for (size_t i = 0; i < LP_COUNT(marks); i++) {
        *mark_size = strlen(marks[i].mark);
        if (strncmp(at, marks[i].mark, *mark_size) == 0)
            return (lp_bytes){input + marks[i].first, marks[i].end - marks[i].first};
    }
    *mark_size = 1;
    return (lp_bytes){at, 1};
}

static lp_status fill_in(const char *pattern, const char *input, lp_buffer *path, lp_error *err) {
    for (size_t step; *pattern; pattern += step) {
        lp_bytes part = part_for(pattern, input, &step);
        LP_TRY(lp_buffer_append(path, part.data, part.size, err));
    }
    return lp_buffer_append(path, "", 1, err);
}

char *lp_path_for(const char *pattern, const char *input) {
    lp_buffer path = {0};
    if (fill_in(pattern, input, &path, NULL) != LP_OK)
        lp_buffer_release(&path);
    return (char *)path.data;
}

typedef struct {
    void (*on_path)(void *user, lp_path_role role, const char *path);
    void *user;
    bool has_matched;
} listener;

static void list_match(void *user, const char *path) {
    listener *to = user;
    to->has_matched = true;
    to->on_path(to->user, LP_PATH_INPUT, path);
}

/* A name that exists is taken as it is, even if it looks like a pattern: "part [2].goo". */
static lp_status list_inputs(lp_job *job, const lp_job_key *key, const json_t *written, listener to,
                             lp_error *err) {
    json_t *plain = json_copy((json_t *)written), *pattern = json_copy((json_t *)written);
    lp_status status = plain && pattern ? LP_OK : lp_fail_memory(err);
    if (status == LP_OK)
        status = lp_path_resolve(job, key, plain, false, err);
    if (status == LP_OK)
        status = lp_path_resolve(job, key, pattern, true, err);
    if (status == LP_OK && lp_fs_stat(json_string_value(plain)).kind == LP_FS_MISSING &&
        !lp_fs_glob(json_string_value(pattern), list_match, &to))
        status = lp_fail_memory(err);
    if (status == LP_OK && !to.has_matched)
        list_match(&to, json_string_value(plain));
    json_decref(plain);
    json_decref(pattern);
    return status;
}

const char *lp_node_path(const lp_node *node, size_t index) {
    const lp_param *param = &node->op->params[index];
    const char *const *path = (const void *)((const char *)node->params + param->offset);
    return param->type == LP_PARAM_PATH ? *path : NULL;
}

static void list_written(const lp_node *node, listener to) {
    for (size_t i = 0; i < node->op->param_count; i++)
        if (node->op->params[i].written && lp_node_path(node, i))
            to.on_path(to.user, LP_PATH_OUTPUT, lp_node_path(node, i));
}

static lp_status list_paths(lp_graph *graph, listener to, lp_error *err) {
    static const lp_job_key input_key = {"input"};
    json_t *written = json_object_get(graph->job.tree, "input");
    if (json_is_string(written))
        LP_TRY(list_inputs(&graph->job, &input_key, written, to, err));
    for (size_t i = 0; i < json_array_size(written); i++) {
        lp_job_key key = lp_job_key_at(&input_key, i);
        LP_TRY(list_inputs(&graph->job, &key, json_array_get(written, i), to, err));
    }
    for (uint32_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].path)
            to.on_path(to.user, LP_PATH_OUTPUT, graph->outputs[i].path);
    for (uint32_t i = 0; i < graph->live_count; i++)
        list_written(graph->order[i], to);
    if (graph->report_path)
        to.on_path(to.user, LP_PATH_REPORT, graph->report_path);
    return LP_OK;
}

lp_status lp_job_paths(const lp_job *job,
                       void (*on_path)(void *user, lp_path_role role, const char *path), void *user,
                       lp_error *err) {
    lp_graph graph;
    lp_status status = lp_graph_compile(job, &graph, err);
    if (status == LP_OK)
        status = list_paths(&graph, (listener){on_path, user, false}, err);
    lp_graph_release(&graph);
    return status;
}

static lp_status guard_path(lp_path_guard *guard, lp_path_use use, const char *pattern,
                            const char *input, lp_error *err) {
    if (!pattern || use == LP_USE_READ)
        return pattern ? lp_path_guard_add(guard, use, pattern, err) : LP_OK;
    char *path = lp_path_for(pattern, input);
    lp_status status = path ? lp_path_guard_add(guard, use, path, err) : lp_fail_memory(err);
    lp_free(path);
    return status;
}

/* What a dropped node would read is kept too: it is the user's, and the job names it. */
lp_status lp_path_guard_add_graph(lp_path_guard *guard, const lp_graph *graph, const char *input,
                                  lp_error *err) {
    LP_TRY(lp_path_guard_add(guard, LP_USE_INPUT, input, err));
    LP_TRY(guard_path(guard, LP_USE_READ, graph->job.file, input, err));
    for (size_t i = 0; i < json_array_size(graph->job.recipes); i++)
        LP_TRY(guard_path(guard, LP_USE_READ,
                          json_string_value(json_array_get(graph->job.recipes, i)), input, err));
    for (const lp_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (size_t i = 0; i < node->op->param_count; i++)
            LP_TRY(guard_path(guard, node->op->params[i].written ? LP_USE_REPORT : LP_USE_READ,
                              lp_node_path(node, i), input, err));
    for (uint32_t i = 0; i < graph->output_count; i++) {
        LP_TRY(guard_path(guard, LP_USE_READ, graph->outputs[i].like, input, err));
        LP_TRY(guard_path(guard, LP_USE_OUTPUT, graph->outputs[i].path, input, err));
    }
    return LP_OK;
}

lp_status lp_path_guard_add_job(lp_path_guard *guard, const lp_job *job, const char *input,
                                lp_error *err) {
    lp_graph graph;
    lp_status status = lp_graph_compile(job, &graph, err);
    if (status == LP_OK)
        status = lp_path_guard_add_graph(guard, &graph, input, err);
    lp_graph_release(&graph);
    return status;
}
