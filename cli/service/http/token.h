/* The token that clients of the service may have to send. */
#pragma once

#include "cli/http/access.h"

/* Takes the token and the allowed hosts from the command line. */
bool access_init(access_rules *rules, const cli_call *call, problem *why);

bool access_check_token(const access_rules *rules, struct MHD_Connection *connection, problem *why);

/* Whether the request has `Authorization: Bearer SECRET`. Never so for an empty secret. */
bool access_has_bearer(struct MHD_Connection *connection, const char *secret);
