#include "engine/os/path.h"

bool lp_path_is_separator(char letter) {
    return letter == '/';
}

size_t lp_path_root_length(const char *path) {
    return *path == '/';
}

const char *lp_path_fault(const char *path) {
    (void)path;
    return NULL;
}
