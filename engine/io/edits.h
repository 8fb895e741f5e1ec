/* What a job changed between its input and an output, for the report. */
#pragma once

#include <jansson.h>

#include "engine/codec.h"

/* Of a finished writer. `original` is the stack that the job was given. NULL: out of memory. */
json_t *lp_writer_edits(const lp_writer *writer, const lp_stack *original);
