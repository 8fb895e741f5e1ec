/* How this system spells paths. Every system takes / between names, and Windows takes \ too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool lp_path_is_separator(char letter);

/* The length of the root that `path` starts with, such as "/", "C:\", "C:" or "\\server\share\";
 * 0 if it has none. A root is never made or taken apart, and no folder can be put before it. */
size_t lp_path_root_length(const char *path);

/* Why no file can be written at `path`, however the disk looks; NULL if one can. */
const char *lp_path_fault(const char *path);
