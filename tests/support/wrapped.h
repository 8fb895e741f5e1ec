/* Switches on the library's surroundings. Each test has a process, and so switches, of its own. */
#pragma once

#include <stdbool.h>

extern _Atomic bool test_auto_starts_gpu; /* however small the job */
extern _Atomic bool test_refuses_threads;
extern _Atomic unsigned test_threads_asked_for;
