/* The HTTP server. Each connection has a thread, so a handler may wait, for the disk or for a job,
 * without holding up any other. */
#pragma once

#include "cli/service/exec/runner.h"
#include "cli/service/http/token.h"
#include "cli/service/remote/dispatcher.h"
#include "cli/service/views/open_views.h"

typedef struct {
    store store;
    access_rules access;
    json_t *settings; /* what a job's own are added to; never changed once serving */
    offered_files offered;
    runner_pool *pool;
    open_views views;
    dispatcher dispatcher; /* unused without --nats */
    struct MHD_Daemon *daemon;
} server;

typedef struct route route;

typedef struct {
    server *server;
    struct MHD_Connection *connection;
    const route *route;
    char id[ID_DIGITS + 1]; /* the job in the path */
    unsigned status;        /* of a good answer: 200 unless the handler changes it */
    problem why;

    upload upload;
    json_t *settings;
    double wait;
    char *body; /* of a route that `keeps_body` */
    size_t body_size;

    bool refused, unread; /* `why` is the answer; the client may still be sending */
    uint64_t discarded;
} request;

struct route {
    const char *method, *path;        /* the path may hold "{id}" */
    response *(*answer)(request *r);  /* NULL: see `why` */
    bool (*begin_upload)(request *r); /* before the body, which then goes to `upload` */
    const char *arguments;            /* those it takes, as in "wait, name"; NULL: any */
    const char *asset, *type;         /* a fixed answer, and its media type */
    bool keeps_body;                  /* a request of the viewer */
    bool is_public;                   /* needs no token */
};

/* routes.c and view_routes.c; each ends with an empty row. */
extern const route api_routes[], view_routes[];

/* Takes the listening socket. */
bool http_start(server *s, int socket, problem *why);
void http_stop(server *s);

/* Each takes what it sends, which may be NULL for want of memory. */
response *text_response(request *r, const char *type, char *text);
response *json_response(request *r, json_t *value);
response *file_response(int fd); /* or -1 */

/* An argument of the URL, or NULL. */
const char *argument(const request *r, const char *name);
