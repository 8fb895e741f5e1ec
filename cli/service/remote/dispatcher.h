/* The server's side of broker.h. */
#pragma once

#include "cli/service/exec/attachments.h"
#include "cli/service/remote/broker.h"
#include "cli/service/store/store.h"

typedef struct {
    store *store;
    const offered_files *offered;
    broker broker;
    double redeliver_after;  /* seconds of a worker's silence */
    char key[ID_DIGITS + 1]; /* with which a worker fetches files over HTTP (http_fetch.h) */
    natsSubscription *reads, *calls;
    pthread_t publisher;
    bool publishing;
} dispatcher;

/* With `broker` open: hands the store's checks and repairs to workers, until a stop is asked for.
 */
bool dispatcher_start(dispatcher *d, problem *why);

/* Closes the broker too. */
void dispatcher_stop(dispatcher *d);

/* The thread that keeps an entry in the work queue for every unfinished task (publisher.c). */
void *publish_tasks(void *d);
