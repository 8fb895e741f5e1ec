/* File names that a file system may take for one. */
#pragma once

#include <stddef.h>

/* Writes a UTF-8 name in lower case, cut short to fit. Other bytes stay as they are. */
void lp_name_fold(const char *name, char *folded, size_t size);
