/* The types behind engine/os/thread.h, on a system with POSIX threads. Zeroes are no lock on macOS,
 * so each has a `state`, by which thread.c sets it up when it is first used. */
#pragma once

#include <pthread.h>

enum { LP_LOCK_ZEROED, LP_LOCK_CLAIMED, LP_LOCK_READY };

typedef pthread_t lp_thread_id;

typedef struct {
    int state;
    pthread_mutex_t own;
} lp_mutex;

typedef struct {
    int state;
    pthread_cond_t own;
} lp_cond;

typedef struct {
    int state;
    pthread_rwlock_t own;
} lp_rwlock;

#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#define LP_MUTEX_SPINNING                                                                          \
    { LP_LOCK_READY, PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP }
#else
#define LP_MUTEX_SPINNING                                                                          \
    { .state = LP_LOCK_ZEROED }
#endif
