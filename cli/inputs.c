/* The files that a command's operands stand for. */
#include <stdlib.h>

#include "cli.h"

typedef struct {
    json_t *inputs;
    const char *folder;
    bool has_files, failed;
} listing;

static void add_path(listing *list, const char *path) {
    list->failed |= json_array_append_new(list->inputs, json_string_nocheck(path)) != 0;
}

static void add_entry(void *user, const char *name) {
    listing *list = user;
    if (!lp_is_slice_name(name))
        return;
    char *path;
    const char *slash = *lp_path_name(list->folder) ? "/" : "";
    if (asprintf(&path, "%s%s%s", list->folder, slash, name) < 0)
        path = NULL;
    add_path(list, path);
    list->has_files = true;
    free(path);
}

int cli_add_inputs(json_t *inputs, const char *operand) {
    listing list = {.inputs = inputs, .folder = operand};
    if (lp_list_folder(operand, add_entry, &list, NULL) == LP_ERR_MEMORY)
        return cli_out_of_memory();
    if (!list.has_files)
        add_path(&list, operand);
    return list.failed ? cli_out_of_memory() : EXIT_DONE;
}

int cli_list_inputs(const cli_call *call, int first, json_t **inputs) {
    int status = EXIT_DONE;
    *inputs = json_array();
    for (int i = first; status == EXIT_DONE && i < call->operand_count; i++)
        status = cli_add_inputs(*inputs, call->operands[i]);
    return status;
}
