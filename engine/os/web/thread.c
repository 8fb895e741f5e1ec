/* A worker has one thread, so locks have nothing to do. */
#include "engine/os/thread.h"

#include <emscripten.h>
#include <errno.h>

double lp_now(void) {
    return emscripten_get_now() / 1000;
}

bool lp_thread_start(lp_thread_id *thread, void *(*body)(void *argument), void *argument) {
    (void)thread, (void)body, (void)argument;
    errno = ENOSYS;
    return false;
}

void lp_thread_join(lp_thread_id thread) {
    (void)thread;
}

void lp_mutex_lock(lp_mutex *mutex) {
    (void)mutex;
}

void lp_mutex_unlock(lp_mutex *mutex) {
    (void)mutex;
}

/* Nothing could end this wait. The page reports a trap, where it would never notice a hang. */
void lp_cond_wait(lp_cond *cond, lp_mutex *mutex) {
    (void)cond, (void)mutex;
    __builtin_trap();
}

bool lp_cond_wait_until(lp_cond *cond, lp_mutex *mutex, double deadline) {
    (void)cond, (void)mutex;
    return lp_now() < deadline;
}

void lp_cond_signal(lp_cond *cond) {
    (void)cond;
}

void lp_cond_broadcast(lp_cond *cond) {
    (void)cond;
}

void lp_rwlock_lock(lp_rwlock *lock, bool exclusive) {
    (void)lock, (void)exclusive;
}

void lp_rwlock_unlock(lp_rwlock *lock, bool exclusive) {
    (void)lock, (void)exclusive;
}
