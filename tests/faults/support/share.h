/* Makes the file system behave as a network share or a failing disk does, in the whole process. */
#pragma once

#include <stdbool.h>

typedef struct {
    /* As Linux's SMB client: names cannot be swapped, and a rename over a file that is open deletes
     * that file and fails. */
    bool is_smb;
    int first_failure, failures; /* of renames, counted from 0; these change nothing */
    int renames;
    /* A letter for each event: r for a rename, and f or d for a sync of a file or a folder. */
    char events[256];
    bool ignores_case; /* as FAT, of ASCII and Latin-1 letters; only when a name is looked up */
} share_rules;

/* The rules are borrowed, and their counts kept, until this is called with NULL. */
void share_follow(share_rules *rules);
