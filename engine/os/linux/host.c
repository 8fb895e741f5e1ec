#include "engine/os/host.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/os/posix/allowance.h"

/* The first number in a control group's file, divided by the second if there is one. A missing
 * file, "max" and -1 give 0. */
static double read_limit(const char *group, const char *name) {
    char path[2 * PATH_MAX], line[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    bool read = fgets(line, sizeof line, file);
    fclose(file);
    long long amount = read ? strtoll(line, &rest, 10) : 0;
    if (amount <= 0)
        return 0;
    long long period = strtoll(rest, NULL, 10);
    return (double)amount / (double)(period > 0 ? period : 1);
}

static double within(double amount, double limit) {
    return limit > 0 && limit < amount ? limit : amount;
}

/* Version 2 of control groups has one tree, and version 1 a tree for each controller. */
static void apply_group(const char *group, const char *controller, lp_host *host) {
    if (!*controller) {
        host->cores = within(host->cores, read_limit(group, "cpu.max"));
        host->memory = within(host->memory, read_limit(group, "memory.max"));
        host->memory = within(host->memory, read_limit(group, "memory.high"));
    } else if (strcmp(controller, "memory") == 0) {
        host->memory = within(host->memory, read_limit(group, "memory.limit_in_bytes"));
    } else if (strcmp(controller, "cpu") == 0) {
        double quota = read_limit(group, "cpu.cfs_quota_us");
        if (quota > 0)
            host->cores = within(host->cores, quota / read_limit(group, "cpu.cfs_period_us"));
    }
}

/* Every group above the process's own limits it too. A container may see only the top one. */
static void apply_groups(const char *mount, const char *controller, const char *own,
                         lp_host *host) {
    char group[PATH_MAX];
    size_t top = strlen(mount) + 1 + strlen(controller);
    if (snprintf(group, sizeof group, "%s/%s%s", mount, controller, own) >= (int)sizeof group)
        return;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group + top, '/')) {
        *end = '\0';
        apply_group(group, controller, host);
    }
}

void lp_host_limit(lp_host *host, const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *own = line; /* "number:controller,controller:/path" */
        strsep(&own, ":");
        char *controllers = strsep(&own, ":");
        if (!own)
            continue;
        own[strcspn(own, "\n")] = '\0';
        while (controllers)
            apply_groups(mount, strsep(&controllers, ","), strcmp(own, "/") ? own : "", host);
    }
    fclose(file);
}

lp_host lp_host_allowance(void) {
    cpu_set_t allowed;
    lp_host host = {sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : (double)sysconf(_SC_NPROCESSORS_ONLN),
                    lp_posix_memory()};
    lp_host_limit(&host, "/proc/self/cgroup", "/sys/fs/cgroup");
    return host;
}

unsigned lp_host_core(void) {
    return (unsigned)sched_getcpu();
}
