/* The printers that a file can be converted for: those of the library's table. */
#pragma once

#include "cli/service/common/common.h"

typedef struct {
    char name[96];      /* the maker and the model */
    char extension[16]; /* of the format that it reads, with its dot */
} target;

/* `name` is spelt as for `convert --printer`. */
bool target_find(const char *name, target *found, problem *why);

/* The table's rows, each with its `name`. */
json_t *targets_describe(void);
