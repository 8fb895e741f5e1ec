/* What this process may use of the machine, within its container's limits. */
#pragma once

typedef struct {
    double cores, memory; /* a quota may be part of a core; memory is in bytes */
} lp_host;

lp_host lp_host_allowance(void);

/* The core that this thread is on just now: a hint, which may always be 0. */
unsigned lp_host_core(void);

/* Lowers `host` to the limits of the control groups that the file `membership` lists. */
void lp_host_limit(lp_host *host, const char *membership, const char *mount);
