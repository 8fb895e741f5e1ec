/* Which of a folder's files are worth opening. */
#include <string.h>
#include <strings.h>

#include "engine/codec.h"

bool lp_is_slice_name(const char *path) {
    const char *name = lp_path_name(path), *dot = strrchr(name, '.');
    if (!dot || name[0] == '.' || !dot[1] || strcasecmp(dot, ".png") == 0)
        return false;
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++)
        for (const char *const *extension = (*codec)->extensions; *extension; extension++)
            if (strcasecmp(dot + 1, *extension) == 0)
                return true;
    return false;
}
