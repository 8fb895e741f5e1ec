/* Formats that users may bring, and that no codec reads or writes. */
#pragma once

#include "engine/base/buffer.h"

/* Whether the path's extension, in any case, is of such a format. */
bool lp_is_unsupported(const char *path);

/* Says that no format with this extension can be written, and names the one that has it. */
lp_status lp_refuse_extension(const char *extension, lp_error *err);

/* For a file that no codec could open: names its format in `err` if its first bytes or its name
 * show one of these, and gives LP_ERR_FORMAT. Otherwise gives `status` and leaves `err`. */
lp_status lp_name_unsupported(const char *path, lp_bytes head, lp_status status, lp_error *err);
