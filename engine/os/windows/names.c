#include "engine/os/names.h"

#include <stdio.h>

#include "engine/os/windows/wide.h"

/* File systems compare names in upper case, which joins more letters than lower case does. */
bool lp_name_fold(const char *name, char *folded, size_t size) {
    wchar_t given[LP_PATH_BYTES], upper[LP_PATH_BYTES], lower[LP_PATH_BYTES];
    if (!lp_to_wide(name, given) ||
        !LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, given, -1, upper, LP_PATH_BYTES) ||
        !LCMapStringW(LOCALE_INVARIANT, LCMAP_LOWERCASE, upper, -1, lower, LP_PATH_BYTES) ||
        !lp_from_wide(lower, folded, size))
        snprintf(folded, size, "%s", name);
    return true;
}
