/* A worker of a page from disk has no threads, and its memory ends where its addresses do. */
#include "engine/os/host.h"

#include <emscripten/heap.h>

lp_host lp_host_allowance(void) {
    return (lp_host){1, (double)emscripten_get_heap_max()};
}

unsigned lp_host_core(void) {
    return 0;
}
