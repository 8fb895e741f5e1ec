/* Clocks, the request to stop, and how threads wait for each other. */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "cli/service/common/common.h"

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double steady_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

double clock_seconds(void) {
    return seconds_on(CLOCK_REALTIME);
}

static atomic_bool stop_asked;
static int stop_event = -1; /* readable, for good, once a stop is asked for */

void request_stop(void) {
    stop_asked = true;
    eventfd_write(stop_event, 1); // NOLINT(bugprone-signal-handler): it is one write()
}

static void on_stop_signal(int number) {
    (void)number;
    int saved = errno;
    request_stop();
    errno = saved;
}

bool catch_stop_signals(problem *why) {
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_event < 0)
        return fail_system(why, "cannot wait for signals");
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, how an engine ended would be lost */
    return true;
}

bool stopping(void) {
    return stop_asked;
}

bool sleep_unless_stopped(double seconds) {
    poll(&(struct pollfd){.fd = stop_event, .events = POLLIN}, 1, (int)(1000 * seconds));
    return !stopping();
}

void event_init(event *e) {
    *e = (event){.lock = PTHREAD_MUTEX_INITIALIZER, .signalled = PTHREAD_COND_INITIALIZER};
}

void event_signal(event *e) {
    pthread_mutex_lock(&e->lock);
    e->count++;
    pthread_cond_broadcast(&e->signalled);
    pthread_mutex_unlock(&e->lock);
}

uint64_t event_count(event *e) {
    pthread_mutex_lock(&e->lock);
    uint64_t count = e->count;
    pthread_mutex_unlock(&e->lock);
    return count;
}

void event_wait(event *e, uint64_t seen, double seconds) {
    double whole, part = modf(steady_seconds() + seconds, &whole);
    struct timespec until = {.tv_sec = (time_t)whole, .tv_nsec = (long)(1e9 * part)};
    pthread_mutex_lock(&e->lock);
    if (e->count == seen && !stopping())
        pthread_cond_clockwait(&e->signalled, &e->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&e->lock);
}

bool start_thread(pthread_t *thread, void *(*body)(void *), void *user, problem *why) {
    errno = pthread_create(thread, NULL, body, user);
    return errno == 0 || fail_system(why, "cannot start a thread");
}
