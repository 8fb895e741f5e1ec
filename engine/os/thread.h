/* Threads, locks and the clock. */
#pragma once

#include <stdbool.h>

#ifdef _WIN32
#include "engine/os/windows/types.h"
#else
#include "engine/os/posix/types.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Seconds on a steady clock. */
double lp_now(void);

/* False, with errno set, if the system has no thread to give. A system without threads never has,
 * so work that can be done on the caller's thread should then be done there. */
bool lp_thread_start(lp_thread_id *thread, void *(*body)(void *argument), void *argument);
void lp_thread_join(lp_thread_id thread);

/* Locks and conditions are ready once they are zeroed, and need no release. LP_MUTEX_SPINNING
 * starts a mutex that is held briefly and fought over: a waiter spins a little before it sleeps. */
void lp_mutex_lock(lp_mutex *mutex);
void lp_mutex_unlock(lp_mutex *mutex);

/* A wait may end early, so test what is awaited again. The timed one is false if lp_now() has
 * reached `deadline`. */
void lp_cond_wait(lp_cond *cond, lp_mutex *mutex);
bool lp_cond_wait_until(lp_cond *cond, lp_mutex *mutex, double deadline);
void lp_cond_signal(lp_cond *cond);
void lp_cond_broadcast(lp_cond *cond);

/* Many threads may hold it shared, or one may hold it exclusively. */
void lp_rwlock_lock(lp_rwlock *lock, bool exclusive);
void lp_rwlock_unlock(lp_rwlock *lock, bool exclusive);

#ifdef __cplusplus
}
#endif
