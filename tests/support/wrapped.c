/* The linker sends the library's calls of these functions here (see tests/CMakeLists.txt). */
#include "tests/support/wrapped.h"

#include <errno.h>

#include "engine/run/forecast.h"

_Atomic bool test_auto_starts_gpu, test_refuses_threads;
_Atomic unsigned test_threads_asked_for;

bool __real_lp_forecast_favours_device(const lp_forecast *forecast);
bool __real_lp_thread_start(lp_thread_id *thread, void *(*body)(void *), void *argument);

bool __wrap_lp_forecast_favours_device(const lp_forecast *forecast) {
    return test_auto_starts_gpu || __real_lp_forecast_favours_device(forecast);
}

bool __wrap_lp_thread_start(lp_thread_id *thread, void *(*body)(void *), void *argument) {
    test_threads_asked_for++;
    errno = EAGAIN;
    return !test_refuses_threads && __real_lp_thread_start(thread, body, argument);
}
