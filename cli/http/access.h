/* The rules that keep other machines, and other sites' pages, from driving a server. */
#pragma once

#include "cli/http/response.h"

enum { FEWEST_TOKEN_BYTES = 16, MOST_TOKEN_BYTES = 512 };

typedef struct {
    char token[MOST_TOKEN_BYTES + 1]; /* empty if none is needed */
    char machine[256];                /* this machine's name */
    const cli_call *call;             /* for --allow-host */
    bool is_local;                    /* the command has no options for a token or for hosts */
} access_rules;

/* Checks Host, Origin and Sec-Fetch-Site. */
bool access_check_site(const access_rules *rules, struct MHD_Connection *connection,
                       const char *method, problem *why);

/* Takes as long wherever the first difference lies. `secret` is not empty. */
bool access_is_secret(const char *secret, const char *given);

typedef struct {
    MHD_socket socket;
    char url[80]; /* with the port that it got, and a closing slash */
} listener;

/* Opens a listening socket on "HOST:PORT". Without a token, only loopback is allowed. */
bool access_listen(const access_rules *rules, const char *given, listener *opened, problem *why);
