#include "cli/http/response.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *header_of(struct MHD_Connection *connection, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

response *with_header(response *made, const char *name, const char *value) {
    if (!made || MHD_add_response_header(made, name, value) == MHD_YES)
        return made;
    MHD_destroy_response(made);
    return NULL;
}

/* All but letters, digits and "-_." become percent codes. Release it with free(). */
static char *percent_coded(const char *text) {
    char *coded = calloc(3 * strlen(text) + 1, 1), *end = coded;
    for (; coded && *text; text++) {
        unsigned char byte = (unsigned char)*text;
        end += snprintf(end, 4, isalnum(byte) || strchr("-_.", byte) ? "%c" : "%%%02X", byte);
    }
    return coded;
}

/* Takes `value`, which may be NULL for want of memory. */
static response *with_own_header(response *made, const char *name, char *value) {
    if (made && !value)
        MHD_destroy_response(made);
    made = value ? with_header(made, name, value) : NULL;
    free(value);
    return made;
}

response *with_coded_header(response *made, const char *name, const char *text) {
    return with_own_header(made, name, percent_coded(text));
}

/* Gives the name twice, as RFC 6266 asks: in plain ASCII, and whole in percent codes. */
response *with_file_name(response *made, const char *name) {
    static const char start[] = "attachment; filename=\"";
    name = name ? name : "";
    size_t size = 4 * strlen(name) + 64;
    char *coded = percent_coded(name), *header = coded ? malloc(size) : NULL;
    if (header)
        snprintf(header, size, "%s%s\"; filename*=UTF-8''%s", start, name, coded);
    for (size_t i = 0; header && name[i]; i++)
        if (!isalnum((unsigned char)name[i]) && !strchr("-_. ", name[i]))
            header[strlen(start) + i] = '_';
    free(coded);
    return with_own_header(made, "Content-Disposition", header);
}

response *response_of_text(const char *type, char *text, problem *why) {
    response *made =
        text ? MHD_create_response_from_buffer_with_free_callback(strlen(text), text, free) : NULL;
    if (!made) {
        free(text);
        fail_memory(why);
    }
    return with_header(made, "Content-Type", type);
}

response *response_of_json(json_t *value, problem *why) {
    char *text = json_dumps(value, JSON_REAL_PRECISION(15));
    json_decref(value);
    return response_of_text("application/json", text, why);
}

response *response_of_failure(const char *message, const char *cause) {
    return response_of_json(json_pack("{so ss}", "error", cli_json_text(message), "cause", cause),
                            &(problem){0});
}

response *response_of_problem(const problem *why) {
    return response_of_failure(why->message, problem_cause(why->kind));
}

enum MHD_Result response_send(struct MHD_Connection *connection, unsigned status, response *made) {
    if (made && !MHD_get_response_header(made, "Content-Security-Policy"))
        made = with_header(made, "Content-Security-Policy",
                           "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                           "form-action 'none'; frame-ancestors 'none'");
    made = with_header(made, "X-Content-Type-Options", "nosniff");
    made = with_header(made, "Cross-Origin-Resource-Policy", "same-origin");
    made = with_header(made, "Cache-Control", "no-store");
    if (!made)
        return MHD_NO;
    enum MHD_Result queued = MHD_queue_response(connection, status, made);
    MHD_destroy_response(made);
    return queued;
}
