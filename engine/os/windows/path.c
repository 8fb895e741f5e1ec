#include "engine/os/path.h"

#include <ctype.h>
#include <string.h>

static const char separators[] = "/\\";

bool lp_path_is_separator(char letter) {
    return letter == '/' || letter == '\\';
}

static const char *after_name(const char *at) {
    at += strcspn(at, separators);
    return at + (*at != '\0');
}

size_t lp_path_root_length(const char *path) {
    if (isalpha((unsigned char)path[0]) && path[1] == ':')
        return 2 + lp_path_is_separator(path[2]);
    if (!lp_path_is_separator(path[0]) || !lp_path_is_separator(path[1]))
        return lp_path_is_separator(path[0]);
    /* \\server\share\ and \\?\C:\ have two names, and \\?\UNC\server\share\ has four. */
    const char *second = after_name(path + 2), *end = after_name(second);
    bool is_unc = second == path + 4 && strchr("?.", path[2]) && end == second + 4 &&
                  _strnicmp(second, "UNC", 3) == 0;
    return (size_t)((is_unc ? after_name(after_name(end)) : end) - path);
}

/* A device's name is taken with any extension, and with spaces before that. */
static bool is_device(const char *name) {
    static const char *const devices[] = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"};
    size_t length = strcspn(name, "./\\");
    while (length && name[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++)
        if (length == strlen(devices[i]) && _strnicmp(name, devices[i], length) == 0)
            return true;
    return length == 4 && (_strnicmp(name, "COM", 3) == 0 || _strnicmp(name, "LPT", 3) == 0) &&
           name[3] >= '1' && name[3] <= '9';
}

static const char *name_fault(const char *name, size_t length) {
    if (length <= 2 && strspn(name, ".") == length)
        return NULL;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ' || strchr("<>:\"|?*", name[i]))
            return "on Windows a name cannot hold < > : \" | ? * or a control character";
    if (strchr(". ", name[length - 1]))
        return "on Windows a name cannot end in a dot or a space";
    return is_device(name) ? "Windows keeps the names CON, PRN, AUX, NUL, COM1 to COM9 and LPT1 to "
                             "LPT9 for devices, with any extension"
                           : NULL;
}

const char *lp_path_fault(const char *path) {
    const char *fault = NULL;
    for (path += lp_path_root_length(path); *path && !fault; path = after_name(path))
        fault = name_fault(path, strcspn(path, separators));
    return fault;
}
