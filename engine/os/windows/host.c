#include "engine/os/host.h"

#include <windows.h>

/* The mask covers one group of at most 64 cores, which is where the process's threads start. */
lp_host lp_host_allowance(void) {
    DWORD_PTR allowed = 0, present;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return (lp_host){allowed ? (DWORD)__builtin_popcountll(allowed)
                             : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS),
                     (double)memory.ullTotalPhys};
}

unsigned lp_host_core(void) {
    return GetCurrentProcessorNumber();
}
