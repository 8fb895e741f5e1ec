#include "engine/os/host.h"

#include <unistd.h>

#include "engine/os/posix/allowance.h"

lp_host lp_host_allowance(void) {
    return (lp_host){(double)sysconf(_SC_NPROCESSORS_ONLN), lp_posix_memory()};
}

unsigned lp_host_core(void) {
    return 0;
}
