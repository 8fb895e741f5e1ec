#include "engine/base/path.h"

#include <string.h>

size_t lp_path_trimmed_length(const char *path) {
    size_t root = lp_path_root_length(path), length = strlen(path);
    while (length > root && lp_path_is_separator(path[length - 1]))
        length--;
    return length;
}

size_t lp_path_name_start(const char *path, size_t length) {
    size_t root = lp_path_root_length(path);
    while (length > root && !lp_path_is_separator(path[length - 1]))
        length--;
    return length;
}

const char *lp_path_name(const char *path) {
    return path + lp_path_name_start(path, strlen(path));
}
