#include "engine/os/thread.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

double lp_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool lp_thread_start(lp_thread_id *thread, void *(*body)(void *argument), void *argument) {
    enum { LEAST_STACK = 2 << 20 }; /* musl would give 128 kB, and macOS 512 kB */
    pthread_attr_t kind;
    size_t stack = 0;
    pthread_attr_init(&kind);
    pthread_attr_getstacksize(&kind, &stack);
    if (stack < LEAST_STACK)
        pthread_attr_setstacksize(&kind, LEAST_STACK);
    int cause = pthread_create(thread, &kind, body, argument);
    pthread_attr_destroy(&kind);
    errno = cause;
    return cause == 0;
}

void lp_thread_join(lp_thread_id thread) {
    pthread_join(thread, NULL);
}

/* True for the one thread that must set a lock up. Any other returns once that is done. */
static bool claim(int *state) {
    for (int seen; (seen = __atomic_load_n(state, __ATOMIC_ACQUIRE)) != LP_LOCK_READY;) {
        if (seen == LP_LOCK_ZEROED &&
            __atomic_compare_exchange_n(state, &seen, LP_LOCK_CLAIMED, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return true;
        sched_yield();
    }
    return false;
}

static void publish(int *state) {
    __atomic_store_n(state, LP_LOCK_READY, __ATOMIC_RELEASE);
}

void lp_mutex_lock(lp_mutex *mutex) {
    if (claim(&mutex->state)) {
        pthread_mutex_init(&mutex->own, NULL);
        publish(&mutex->state);
    }
    pthread_mutex_lock(&mutex->own);
}

void lp_mutex_unlock(lp_mutex *mutex) {
    pthread_mutex_unlock(&mutex->own);
}

static pthread_cond_t *ready(lp_cond *cond) {
    if (claim(&cond->state)) {
        pthread_condattr_t kind;
        pthread_condattr_init(&kind);
#ifndef __APPLE__
        pthread_condattr_setclock(&kind, CLOCK_MONOTONIC);
#endif
        pthread_cond_init(&cond->own, &kind);
        pthread_condattr_destroy(&kind);
        publish(&cond->state);
    }
    return &cond->own;
}

void lp_cond_wait(lp_cond *cond, lp_mutex *mutex) {
    pthread_cond_wait(ready(cond), &mutex->own);
}

static struct timespec timespec_of(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)(1e9 * (seconds - (double)whole))};
}

bool lp_cond_wait_until(lp_cond *cond, lp_mutex *mutex, double deadline) {
#ifdef __APPLE__ /* whose conditions have no steady clock */
    double left = deadline - lp_now();
    struct timespec wait = timespec_of(left > 0 ? left : 0);
    return pthread_cond_timedwait_relative_np(ready(cond), &mutex->own, &wait) != ETIMEDOUT;
#else
    struct timespec until = timespec_of(deadline);
    return pthread_cond_timedwait(ready(cond), &mutex->own, &until) != ETIMEDOUT;
#endif
}

void lp_cond_signal(lp_cond *cond) {
    pthread_cond_signal(ready(cond));
}

void lp_cond_broadcast(lp_cond *cond) {
    pthread_cond_broadcast(ready(cond));
}

void lp_rwlock_lock(lp_rwlock *lock, bool exclusive) {
    if (claim(&lock->state)) {
        pthread_rwlock_init(&lock->own, NULL);
        publish(&lock->state);
    }
    (exclusive ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&lock->own);
}

void lp_rwlock_unlock(lp_rwlock *lock, bool exclusive) {
    (void)exclusive; /* Windows has a call for each */
    pthread_rwlock_unlock(&lock->own);
}
