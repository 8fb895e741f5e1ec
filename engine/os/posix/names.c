#include "engine/os/names.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

bool lp_name_fold(const char *name, char *folded, size_t size) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8 && errno == ENOMEM)
        return false;
    locale_t before = uselocale(utf8);
    for (const char *end = folded + size; *name && end - folded > MB_LEN_MAX;) {
        wchar_t letter;
        size_t length = mbrtowc(&letter, name, strnlen(name, MB_LEN_MAX), &(mbstate_t){0});
        size_t written = length > MB_LEN_MAX
                             ? (size_t)-1
                             : wcrtomb(folded, (wchar_t)towlower(letter), &(mbstate_t){0});
        if (written > MB_LEN_MAX) {
            *folded = *name;
            length = written = 1;
        }
        name += length;
        folded += written;
    }
    *folded = '\0';
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return true;
}
