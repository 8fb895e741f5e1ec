/* The types behind engine/os/thread.h, on a system with POSIX threads. */
#pragma once

#include <pthread.h>

typedef pthread_t lp_thread_id;
typedef pthread_mutex_t lp_mutex;
typedef pthread_cond_t lp_cond;
typedef pthread_rwlock_t lp_rwlock;

#define LP_MUTEX_SPINNING PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
