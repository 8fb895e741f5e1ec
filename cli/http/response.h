/* Making and sending HTTP responses. Each function takes the response, text or JSON that it is
 * given, which may be NULL for want of memory, and gives NULL for the same reason. */
#pragma once

#include "cli/http/os.h"
#include "cli/http/problem.h"

typedef struct MHD_Response response;

/* A request's header, or "". */
const char *header_of(struct MHD_Connection *connection, const char *name);

response *response_of_text(const char *type, char *text, problem *why);
response *response_of_json(json_t *value, problem *why);

/* {"error": MESSAGE, "cause": CAUSE} */
response *response_of_failure(const char *message, const char *cause);
response *response_of_problem(const problem *why);

response *with_header(response *made, const char *name, const char *value);

/* For any text. A page reads it with decodeURIComponent(). */
response *with_coded_header(response *made, const char *name, const char *text);

/* Makes it a download. */
response *with_file_name(response *made, const char *name);

/* Adds the headers that keep other sites and caches from using it. */
enum MHD_Result response_send(struct MHD_Connection *connection, unsigned status, response *made);
