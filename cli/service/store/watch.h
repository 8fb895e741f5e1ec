/* The watched folder. It is scanned, since inotify does not see what other machines write to a
 * share. Its files are copied and never changed. */
#pragma once

#include "cli/service/store/store.h"

typedef struct {
    char *path;     /* absolute */
    double settle;  /* seconds for which a file must stay the same */
    bool delivered; /* results go to the folders for ready and held files */
    store *store;
    const json_t *settings;
} watch;

/* A thread's body, with a watch. Returns when a stop is asked for. */
void *watch_folder(void *w);
