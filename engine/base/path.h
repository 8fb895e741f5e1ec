/* Taking paths apart, as this system spells them. */
#pragma once

#include "engine/base/common.h"
#include "engine/os/path.h"

/* The length of `path` without the separators that a folder's may end in. */
size_t lp_path_trimmed_length(const char *path);

/* Where the last name among the first `length` bytes of `path` starts. */
size_t lp_path_name_start(const char *path, size_t length);
