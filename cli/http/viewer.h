/* The viewer over HTTP: its page, and that page's requests about one file. docs/api.md has the
 * routes. Any thread may make any call. */
#pragma once

#include "cli/http/response.h"

enum { VIEWER_MOST_REQUEST_BYTES = 1 << 20 };

typedef struct viewer viewer;

/* Each gives NULL on failure. The second takes `data`, which came from malloc(), even then. */
viewer *viewer_open(lp_context *ctx, const char *path, const lp_reader_params *reader,
                    const lp_view_params *params, problem *why);
viewer *viewer_open_memory(lp_context *ctx, const char *name, void *data, size_t size,
                           const lp_reader_params *reader, const lp_view_params *params,
                           problem *why);

/* A viewer lasts until all who opened or kept it have closed it, and its responses are sent. Both
 * allow NULL. */
viewer *viewer_keep(viewer *self);
void viewer_close(viewer *self);

/* Ends the requests that are under way, and those that come later. */
void viewer_cancel_all(viewer *self);

/* Each gives NULL and `why`, or the response. A request's `id` is an argument of its URL. Where the
 * library fails, viewer_ask() gives that failure as a response, and sets `status`. */
response *viewer_page(problem *why);
response *viewer_state(viewer *self /* or NULL */, bool can_open, problem *why);
response *viewer_ask(viewer *self, struct MHD_Connection *connection, const char *body, size_t size,
                     unsigned *status, problem *why);
response *viewer_progress(viewer *self, struct MHD_Connection *connection, problem *why);
response *viewer_cancel(viewer *self, struct MHD_Connection *connection, problem *why);

/* Fills `text` with random hexadecimal digits. */
enum { VIEWER_SECRET_DIGITS = 32 };
bool viewer_make_secret(char text[VIEWER_SECRET_DIGITS + 1], problem *why);
