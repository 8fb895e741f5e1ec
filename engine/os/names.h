/* File names that a file system may take for one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes a UTF-8 name in lower case, cut short to fit. Other bytes stay as they are. False: out of
 * memory. */
bool lp_name_fold(const char *name, char *folded, size_t size);
