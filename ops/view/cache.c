#include "ops/view/cache.h"

#include <stdlib.h>

/* The files before and after the latest edit are kept whatever their size. */
enum { MOST_RESULTS = 48, FEWEST_FILES = 2 };

static const double seconds_between_reports = 0.02;

static void destroy(lp_result *result) {
    lp_reader_close(result->reader);
    lp_file_close(&result->file);
    if (result->folder) /* Windows keeps a folder for as long as a file in it is open */
        lp_fs_remove(result->folder);
    lp_buffer_release(&result->bytes);
    lp_buffer_release(&result->warnings);
    free(result->folder);
    free(result->key);
    free(result);
}

static void destroy_all(lp_result *first) {
    for (lp_result *next; first; first = next) {
        next = first->next;
        destroy(first);
    }
}

/* The functions down to take_surplus() need the lock. */
static lp_result **link_to(lp_results *cache, const char *key) {
    lp_result **link = &cache->first;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return link;
}

static lp_result *hold(lp_results *cache, lp_result **link) {
    lp_result *result = *link;
    *link = result->next;
    result->next = cache->first;
    result->holders++;
    return cache->first = result;
}

/* Closing a large file is slow, so the caller destroys these once it has unlocked. */
static lp_result *take_surplus(lp_results *cache) {
    lp_result *surplus = NULL;
    uint64_t bytes = 0;
    uint32_t count = 0, files = 0;
    for (lp_result **link = &cache->first, *result; (result = *link);) {
        uint64_t size = result->is_ready ? result->bytes.size + result->file.size : 0;
        bool is_file = result->is_ready && result->file.path;
        bool fits = count < MOST_RESULTS && bytes + size <= cache->most_bytes;
        bool is_due = is_file && files < FEWEST_FILES;
        if (result->holders || fits || is_due) {
            bytes += is_due ? 0 : size;
            files += is_file;
            count++;
            link = &result->next;
            continue;
        }
        *link = result->next;
        result->next = surplus;
        surplus = result;
    }
    return surplus;
}

lp_result *lp_results_find(lp_results *cache, const char *key) {
    lp_mutex_lock(&cache->lock);
    lp_result **link = link_to(cache, key);
    lp_result *found = *link && (*link)->is_ready ? hold(cache, link) : NULL;
    lp_mutex_unlock(&cache->lock);
    return found;
}

void lp_results_release(lp_results *cache, lp_result *result) {
    if (!result)
        return;
    if (!result->key) {
        destroy(result);
        return;
    }
    lp_mutex_lock(&cache->lock);
    result->holders--;
    lp_result *surplus = take_surplus(cache);
    lp_mutex_unlock(&cache->lock);
    destroy_all(surplus);
}

void lp_results_clear(lp_results *cache) {
    destroy_all(cache->first);
    cache->first = NULL;
}

static bool report(const lp_run_params *run, uint64_t done, uint64_t total) {
    return !run->on_progress || run->on_progress(run->user, done, total);
}

/* Holds the result that is ready, or else lists `*result` as the one that is being made. If another
 * thread's attempt fails, as when it is cancelled, this one makes its own. */
static lp_status claim(lp_results *cache, const lp_run_params *run, lp_result **result,
                       lp_error *err) {
    lp_result **link;
    lp_mutex_lock(&cache->lock);
    while (*(link = link_to(cache, (*result)->key)) && !(*link)->is_ready) {
        uint64_t done = (*link)->done, total = (*link)->total;
        lp_cond_wait_until(&cache->changed, &cache->lock, lp_now() + seconds_between_reports);
        lp_mutex_unlock(&cache->lock);
        if (!report(run, done, total))
            return lp_fail(err, LP_ERR_CANCELLED, "cancelled");
        lp_mutex_lock(&cache->lock);
    }
    *link = *link ? *link : *result;
    *result = hold(cache, link);
    lp_mutex_unlock(&cache->lock);
    return LP_OK;
}

typedef struct {
    lp_results *cache;
    lp_result *result;
    const lp_run_params *run;
} making;

static bool share_progress(void *user, uint64_t done, uint64_t total) {
    const making *self = user;
    lp_mutex_lock(&self->cache->lock);
    self->result->done = done;
    self->result->total = total;
    lp_mutex_unlock(&self->cache->lock);
    return report(self->run, done, total);
}

static void publish(lp_results *cache, lp_result *result, bool is_made) {
    lp_mutex_lock(&cache->lock);
    result->is_ready = is_made;
    if (!is_made)
        *link_to(cache, result->key) = result->next;
    lp_cond_broadcast(&cache->changed);
    lp_mutex_unlock(&cache->lock);
}

lp_status lp_results_get(lp_results *cache, const char *key, lp_result_maker *make,
                         const void *user, const lp_run_params *run, lp_result **out,
                         lp_error *err) {
    *out = NULL;
    lp_result *own = calloc(1, sizeof *own), *result = own;
    if (!own)
        return lp_fail_memory(err);
    lp_status status = LP_OK;
    if (key)
        status = (own->key = strdup(key)) ? claim(cache, run, &result, err) : lp_fail_memory(err);
    if (status == LP_OK && result == own) {
        making self = {cache, own, run};
        lp_run_params shared = {LP_INIT(lp_run_params), .on_progress = share_progress,
                                .user = &self};
        status = make(user, &shared, own, err);
        if (key)
            publish(cache, own, status == LP_OK);
    }
    if (status != LP_OK || result != own)
        destroy(own);
    *out = status == LP_OK ? result : NULL;
    return status;
}
