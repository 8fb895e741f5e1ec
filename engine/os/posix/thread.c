#include "engine/os/thread.h"

#include <errno.h>
#include <time.h>

double lp_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool lp_thread_start(lp_thread_id *thread, void *(*body)(void *argument), void *argument) {
    errno = pthread_create(thread, NULL, body, argument);
    return errno == 0;
}

void lp_thread_join(lp_thread_id thread) {
    pthread_join(thread, NULL);
}

void lp_mutex_lock(lp_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void lp_mutex_unlock(lp_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void lp_cond_wait(lp_cond *cond, lp_mutex *mutex) {
    pthread_cond_wait(cond, mutex);
}

bool lp_cond_wait_until(lp_cond *cond, lp_mutex *mutex, double deadline) {
    struct timespec until = {.tv_sec = (time_t)deadline};
    until.tv_nsec = (long)(1e9 * (deadline - (double)until.tv_sec));
    return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

void lp_cond_signal(lp_cond *cond) {
    pthread_cond_signal(cond);
}

void lp_cond_broadcast(lp_cond *cond) {
    pthread_cond_broadcast(cond);
}

void lp_rwlock_lock(lp_rwlock *lock, bool exclusive) {
    (exclusive ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(lock);
}

void lp_rwlock_unlock(lp_rwlock *lock, bool exclusive) {
    (void)exclusive; /* Windows has a call for each */
    pthread_rwlock_unlock(lock);
}
