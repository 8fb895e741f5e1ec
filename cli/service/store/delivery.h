/* Puts the result of each watched file, with its report, into the folder for ready files or that
 * for held ones, exactly once.
 *
 * Whoever reads those folders may take a file away at once, so after a crash its absence there says
 * nothing. The record is therefore kept by the source of a rename:
 *
 *   1. The file and its report are copied into a hidden staging folder within the destination, and
 *      flushed. A crash up to here leaves a staging folder that is removed, and it starts again.
 *   2. The database notes the delivery as staged. From here on nothing is copied again.
 *   3. The report, and then the file, is renamed out of the staging folder to a name that is free.
 *      After a crash, what is still in the staging folder is exactly what has not been delivered.
 *   4. The database notes the delivery as done, and the staging folder is removed. */
#pragma once

#include "cli/service/store/store.h"

typedef struct {
    char *ready, *held; /* absolute; NULL if nothing is delivered */
    int fail_on;        /* the mildest lp_severity that holds a file */
    store *store;
} delivery_folders;

/* A thread's body, with a delivery_folders. Returns when a stop is asked for. */
void *deliver_results(void *folders);
