/* The part of lp_host_allowance() that Linux shares with other POSIX systems. */
#pragma once

#include <sys/resource.h>
#include <unistd.h>

/* The machine's memory in bytes, or less if `ulimit` says so. */
static inline double lp_posix_memory(void) {
    static const int limits[] = {RLIMIT_AS, RLIMIT_DATA};
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit cap;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (getrlimit(limits[i], &cap) == 0 && cap.rlim_cur > 0 && (double)cap.rlim_cur < memory)
            memory = (double)cap.rlim_cur;
    return memory;
}
