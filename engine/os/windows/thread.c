#include "engine/os/thread.h"

#include <math.h>
#include <process.h>
#include <stdlib.h>
#include <windows.h>

_Static_assert(sizeof(lp_mutex) == sizeof(SRWLOCK) && sizeof(lp_cond) == sizeof(CONDITION_VARIABLE),
               "types.h must match the system's types");

/* As on Linux. The default is the host program's, which is usually 1 MB. */
enum { STACK_BYTES = 8 << 20 };

double lp_now(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

typedef struct {
    void *(*body)(void *argument);
    void *argument;
} thread_work;

static unsigned __stdcall run_thread(void *given) {
    thread_work work = *(thread_work *)given;
    free(given);
    work.body(work.argument);
    return 0;
}

bool lp_thread_start(lp_thread_id *thread, void *(*body)(void *argument), void *argument) {
    thread_work *work = malloc(sizeof *work);
    if (!work)
        return false;
    *work = (thread_work){body, argument};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the call gives a handle as a number
    *thread = (HANDLE)_beginthreadex(NULL, STACK_BYTES, run_thread, work,
                                     STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!*thread)
        free(work);
    return *thread != NULL;
}

void lp_thread_join(lp_thread_id thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void lp_mutex_lock(lp_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void lp_mutex_unlock(lp_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void lp_cond_wait(lp_cond *cond, lp_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)cond, (SRWLOCK *)mutex, INFINITE, 0);
}

/* The system's timer is coarser than lp_now(), so its time-out may come before the deadline. */
bool lp_cond_wait_until(lp_cond *cond, lp_mutex *mutex, double deadline) {
    double milliseconds = fmin(fmax(ceil(1e3 * (deadline - lp_now())), 0), INFINITE - 1);
    return SleepConditionVariableSRW((CONDITION_VARIABLE *)cond, (SRWLOCK *)mutex,
                                     (DWORD)milliseconds, 0) ||
           lp_now() < deadline;
}

void lp_cond_signal(lp_cond *cond) {
    WakeConditionVariable((CONDITION_VARIABLE *)cond);
}

void lp_cond_broadcast(lp_cond *cond) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)cond);
}

void lp_rwlock_lock(lp_rwlock *lock, bool exclusive) {
    (exclusive ? AcquireSRWLockExclusive : AcquireSRWLockShared)((SRWLOCK *)lock);
}

void lp_rwlock_unlock(lp_rwlock *lock, bool exclusive) {
    (exclusive ? ReleaseSRWLockExclusive : ReleaseSRWLockShared)((SRWLOCK *)lock);
}
