/* Passes a request of the viewer on to its view's process, and the answer back as it arrives. */
#pragma once

#include "cli/service/http/server.h"

/* `call` is "ask", "progress" or "cancel". Only the first opens a view. */
response *relay_to_view(request *r, const view_subject *subject, const char *call);
