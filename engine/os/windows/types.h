/* The types behind engine/os/thread.h, on Windows. Each has the layout of the system's own, which
 * spares every other file <windows.h> and its macros. */
#pragma once

typedef void *lp_thread_id;

typedef struct {
    void *state;
} lp_mutex, lp_cond, lp_rwlock;

/* Every slim lock spins before it sleeps. */
#define LP_MUTEX_SPINNING                                                                          \
    { 0 }
