/* Who may ask: the token, and the rules that keep other sites' pages from driving the service. */
#pragma once

#include <microhttpd.h>

#include "cli/service/common/common.h"

enum { FEWEST_TOKEN_BYTES = 16, MOST_TOKEN_BYTES = 512 };

typedef struct {
    char token[MOST_TOKEN_BYTES + 1]; /* empty if none is needed */
    char machine[256];                /* this machine's name */
    const cli_call *call;             /* for --allow-host */
} access_rules;

bool access_init(access_rules *rules, const cli_call *call, problem *why);

/* Checks Host, Origin and Sec-Fetch-Site. */
bool access_check_site(const access_rules *rules, struct MHD_Connection *connection,
                       const char *method, problem *why);
bool access_check_token(const access_rules *rules, struct MHD_Connection *connection, problem *why);

/* Whether the request has `Authorization: Bearer SECRET`. Never so for an empty secret. */
bool access_has_bearer(struct MHD_Connection *connection, const char *secret);

/* Opens a listening socket on "HOST:PORT", and writes the address that it got to `url`. Without a
 * token, only loopback is allowed. Returns -1 on failure. */
int access_listen(const access_rules *rules, const char *given, short_path *url, problem *why);

/* A request's header, or "". */
const char *header_of(struct MHD_Connection *connection, const char *name);
