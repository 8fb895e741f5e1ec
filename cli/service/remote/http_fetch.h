/* A worker fetches a task's file from the server's HTTP port. The system sends it from its cache,
 * whereas passing a file through the broker costs that machine about as much as a check. */
#pragma once

#include "cli/http/address.h"
#include "cli/service/common/common.h"
#include "cli/service/common/message.h"

/* Writes the file of a claimed `task` to `fd`. Whatever it returns, `*got` bytes are there. */
bool http_fetch(const address *server, const json_t *task, int fd, uint64_t *got,
                const wait_check *wanted, problem *why);
