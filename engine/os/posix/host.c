#include "engine/os/host.h"

#include <unistd.h>

lp_host lp_host_allowance(void) {
    return (lp_host){(double)sysconf(_SC_NPROCESSORS_ONLN),
                     (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)};
}

unsigned lp_host_core(void) {
    return 0;
}
