/* The program's own malloc() takes the place of the C library's for shared libraries too. Calls go
 * on to the sanitizer's, if there is one, so that it still sees leaks and overruns. */
#include "tests/faults/support/shortage.h"

#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* These run before a sanitizer has started. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))
#define STAND_IN __attribute__((visibility("default"))) UNCHECKED
#define OPTIONAL __attribute__((weak, visibility("default")))

typedef int thread_starter(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

extern __typeof__(malloc) __libc_malloc, __interceptor_malloc OPTIONAL;
extern __typeof__(calloc) __libc_calloc, __interceptor_calloc OPTIONAL;
extern __typeof__(realloc) __libc_realloc, __interceptor_realloc OPTIONAL;
extern __typeof__(memalign) __libc_memalign, __interceptor_memalign OPTIONAL;
extern thread_starter __interceptor_pthread_create OPTIONAL;

static bool active, failures_last;
static shortage short_of;
static int64_t requests, first_failure;

/* Not while a thread starts or ends: a sanitizer allocates then, and cannot bear a failure. */
static _Thread_local bool exposed;

void shortage_begin(shortage kind, int64_t first, bool lasts) {
    short_of = kind;
    first_failure = first;
    failures_last = lasts;
    requests = 0;
    exposed = true;
    __atomic_store_n(&active, true, __ATOMIC_RELEASE);
}

int64_t shortage_end(void) {
    __atomic_store_n(&active, false, __ATOMIC_RELEASE);
    return requests;
}

UNCHECKED static bool fails(shortage kind) {
    if (!__atomic_load_n(&active, __ATOMIC_ACQUIRE) || !exposed || kind != short_of)
        return false;
    int64_t number = __atomic_fetch_add(&requests, 1, __ATOMIC_RELAXED);
    if (number < first_failure || (number > first_failure && !failures_last))
        return false;
    errno = ENOMEM;
    return true;
}

STAND_IN void *malloc(size_t size) {
    if (fails(SHORT_OF_MEMORY))
        return NULL;
    return (__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size);
}

STAND_IN void *calloc(size_t count, size_t size) {
    if (fails(SHORT_OF_MEMORY))
        return NULL;
    return (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(count, size);
}

STAND_IN void *realloc(void *block, size_t size) {
    if (size && fails(SHORT_OF_MEMORY))
        return NULL;
    return (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(block, size);
}

STAND_IN int posix_memalign(void **block, size_t alignment, size_t size) {
    if (fails(SHORT_OF_MEMORY))
        return ENOMEM;
    *block = (__interceptor_memalign ? __interceptor_memalign : __libc_memalign)(alignment, size);
    return *block ? 0 : ENOMEM;
}

/* glibc leaks if memory runs out while it loads a locale, so that fails as a whole or not at all.
 * The locale "C" needs no memory. */
STAND_IN locale_t newlocale(int categories, const char *name, locale_t base) {
    if (strcmp(name, "C") != 0 && fails(SHORT_OF_MEMORY))
        return (locale_t)0;
    bool was_exposed = exposed;
    exposed = false;
    __typeof__(newlocale) *load = (__typeof__(newlocale) *)dlsym(RTLD_NEXT, "newlocale");
    locale_t locale = load(categories, name, base);
    exposed = was_exposed;
    return locale;
}

/* Threads share a locale's data, and the last to let go of it frees it. glibc orders that with an
 * inner lock, which ThreadSanitizer cannot see. This mutex shows it the same order. */
STAND_IN void freelocale(locale_t locale) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (locale == newlocale(LC_ALL_MASK, "C", (locale_t)0)) /* static, so glibc takes no lock */
        return;
    __typeof__(freelocale) *release = (__typeof__(freelocale) *)dlsym(RTLD_NEXT, "freelocale");
    pthread_mutex_lock(&lock);
    release(locale);
    pthread_mutex_unlock(&lock);
}

typedef struct {
    void *(*body)(void *), *argument;
} errand;

static void *run_exposed(void *parcel) {
    errand task = *(errand *)parcel;
    free(parcel);
    exposed = true;
    void *result = task.body(task.argument);
    exposed = false;
    return result;
}

STAND_IN int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*body)(void *), void *argument) {
    if (fails(SHORT_OF_THREADS))
        return EAGAIN;
    thread_starter *start = __interceptor_pthread_create;
    if (!start)
        start = (thread_starter *)dlsym(RTLD_NEXT, "pthread_create");
    if (!exposed)
        return start(thread, attributes, body, argument);
    exposed = false;
    errand *task = malloc(sizeof *task);
    int failure = EAGAIN;
    if (task) {
        *task = (errand){body, argument};
        failure = start(thread, attributes, run_exposed, task);
    }
    if (failure)
        free(task);
    exposed = true;
    return failure;
}
