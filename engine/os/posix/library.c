#include "engine/os/library.h"

#include <dlfcn.h>
#include <stddef.h>

void *lp_library_function(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);
    return handle ? dlsym(handle, name) : NULL;
}
