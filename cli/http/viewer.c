#include "cli/http/viewer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

extern const char viewer_html[];

enum { PIECE_BYTES = 256 << 10, LONGEST_WARNINGS = 4096 };

/* A request that is under way. */
typedef struct asking {
    viewer *viewer;
    const char *id; /* or NULL */
    struct MHD_Connection *connection;
    _Atomic uint64_t done, total;
    atomic_bool is_cancelled;
    struct asking *next;
} asking;

struct viewer {
    void *data; /* the file, if it was uploaded */
    char *name;
    lp_reader *reader;
    lp_view *view;
    atomic_uint holders;
    atomic_bool is_cancelled;
    asking *under_way; /* needs net_lock() */
};

/* ---- Opening ---- */

viewer *viewer_keep(viewer *self) {
    if (self)
        self->holders++;
    return self;
}

static void destroy(viewer *self) {
    lp_view_close(self->view);
    lp_reader_close(self->reader);
    lp_free(self->name);
    free(self->data);
    free(self);
}

void viewer_close(viewer *self) {
    if (self && !--self->holders)
        destroy(self);
}

/* Takes `data`. If that is NULL, `path` is opened. */
static viewer *open_viewer(lp_context *ctx, const char *path, void *data, size_t size,
                           const lp_reader_params *reader, const lp_view_params *params,
                           problem *why) {
    viewer *self = calloc(1, sizeof *self);
    if (!self) {
        free(data);
        fail_memory(why);
        return NULL;
    }
    self->data = data;
    self->holders = 1;
    self->name = lp_path_for("{name}.{ext}", params && params->name ? params->name : path);
    lp_error err = {LP_ERR_MEMORY, "out of memory"};
    if (self->name &&
        (data ? lp_reader_open_memory(ctx, path, data, size, reader, &self->reader, &err)
              : lp_reader_open(ctx, path, reader, &self->reader, &err)) == LP_OK &&
        lp_view_open(ctx, self->reader, params, &self->view, &err) == LP_OK)
        return self;
    fail(why, err.status == LP_ERR_MEMORY ? PROBLEM_INTERNAL : PROBLEM_INVALID, "%s", err.message);
    destroy(self);
    return NULL;
}

viewer *viewer_open(lp_context *ctx, const char *path, const lp_reader_params *reader,
                    const lp_view_params *params, problem *why) {
    return open_viewer(ctx, path, NULL, 0, reader, params, why);
}

viewer *viewer_open_memory(lp_context *ctx, const char *name, void *data, size_t size,
                           const lp_reader_params *reader, const lp_view_params *params,
                           problem *why) {
    if (data)
        return open_viewer(ctx, name, data, size, reader, params, why);
    fail_memory(why);
    return NULL;
}

/* ---- The page ---- */

bool viewer_make_secret(char text[VIEWER_SECRET_DIGITS + 1], problem *why) {
    unsigned char bytes[VIEWER_SECRET_DIGITS / 2];
    if (!net_random(bytes, sizeof bytes))
        return fail_system(why, "cannot make a secret");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

/* Only the page's own style sheet and script get the nonce, so no text of a file could run. */
response *viewer_page(problem *why) {
    char nonce[VIEWER_SECRET_DIGITS + 1], policy[320];
    if (!viewer_make_secret(nonce, why))
        return NULL;
    const char *style = strstr(viewer_html, "<style>") + strlen("<style");
    const char *script = strstr(style, "<script>") + strlen("<script");
    size_t size = strlen(viewer_html) + 2 * sizeof nonce + 32;
    char *page = malloc(size);
    if (page)
        snprintf(page, size, "%.*s nonce=\"%s\"%.*s nonce=\"%s\"%s", (int)(style - viewer_html),
                 viewer_html, nonce, (int)(script - style), style, nonce, script);
    snprintf(policy, sizeof policy,
             "default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; "
             "img-src data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
             "frame-ancestors 'none'",
             nonce, nonce);
    return with_header(response_of_text("text/html; charset=utf-8", page, why),
                       "Content-Security-Policy", policy);
}

response *viewer_state(viewer *self, bool can_open, problem *why) {
    return response_of_json(json_pack("{so sb}", "name",
                                      self ? cli_json_text(self->name) : json_null(), "can_open",
                                      can_open),
                            why);
}

/* ---- Progress and cancelling ---- */

static const char *id_of(struct MHD_Connection *connection) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "id");
}

/* It needs net_lock(). */
static asking *find(const viewer *self, const char *id) {
    asking *each = id ? self->under_way : NULL;
    while (each && !(each->id && strcmp(each->id, id) == 0))
        each = each->next;
    return each;
}

response *viewer_progress(viewer *self, struct MHD_Connection *connection, problem *why) {
    net_lock();
    const asking *found = find(self, id_of(connection));
    json_int_t done = found ? (json_int_t)found->done : 0;
    json_int_t total = found ? (json_int_t)found->total : 0;
    net_unlock();
    return response_of_json(json_pack("{sI sI}", "done", done, "total", total), why);
}

response *viewer_cancel(viewer *self, struct MHD_Connection *connection, problem *why) {
    net_lock();
    asking *found = find(self, id_of(connection));
    if (found)
        found->is_cancelled = true;
    net_unlock();
    return response_of_json(json_pack("{sb}", "cancelled", found != NULL), why);
}

void viewer_cancel_all(viewer *self) {
    if (self)
        self->is_cancelled = true;
}

/* Work for a tab that was closed stops too. */
static bool on_progress(void *user, uint64_t done, uint64_t total) {
    asking *self = user;
    self->done = done;
    self->total = total;
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return !self->is_cancelled && !self->viewer->is_cancelled &&
           !(info && net_is_closed(info->connect_fd));
}

static lp_status ask(viewer *self, struct MHD_Connection *connection, const char *body, size_t size,
                     lp_answer **answer, lp_error *err) {
    asking own = {.viewer = self, .id = id_of(connection), .connection = connection};
    net_lock();
    own.next = self->under_way;
    self->under_way = &own;
    net_unlock();
    lp_status status = lp_view_ask(self->view, body, size, on_progress, &own, answer, err);
    net_lock();
    asking **link = &self->under_way;
    while (*link != &own)
        link = &(*link)->next;
    *link = own.next;
    net_unlock();
    return status;
}

/* ---- Answers ---- */

typedef struct {
    viewer *viewer;
    lp_answer *answer;
} sending;

static ssize_t read_piece(void *user, uint64_t offset, char *piece, size_t most) {
    const lp_answer *answer = ((const sending *)user)->answer;
    size_t size = answer->size - offset < most ? (size_t)(answer->size - offset) : most;
    return lp_answer_read(answer, offset, piece, size, NULL) == LP_OK
               ? (ssize_t)size
               : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void end_sending(void *user) {
    sending *self = user;
    lp_answer_free(self->answer);
    viewer_close(self->viewer);
    free(self);
}

/* A header must be short, so only the first warnings go into it. */
static response *with_warnings(response *made, const char *warnings) {
    json_t *list = json_loads(warnings, 0, NULL);
    while (json_dumpb(list, NULL, 0, 0) > LONGEST_WARNINGS)
        json_array_remove(list, json_array_size(list) - 1);
    char *text = json_dumps(list, 0);
    made = with_coded_header(made, "Layerpipe-Warnings", text ? text : "[]");
    free(text);
    json_decref(list);
    return made;
}

static unsigned status_of(lp_status status) {
    static const unsigned statuses[] = {
        [LP_ERR_USAGE] = 400, [LP_ERR_FORMAT] = 422,  [LP_ERR_CORRUPT] = 422,
        [LP_ERR_LIMIT] = 422, [LP_ERR_REFUSED] = 422, [LP_ERR_CANCELLED] = 409};
    return status < COUNT(statuses) && statuses[status] ? statuses[status] : 500;
}

response *viewer_ask(viewer *self, struct MHD_Connection *connection, const char *body, size_t size,
                     unsigned *status, problem *why) {
    sending *sent = calloc(1, sizeof *sent);
    fail_memory(why); /* the reason, if no response comes of this */
    if (!sent)
        return NULL;
    sent->viewer = viewer_keep(self);
    lp_error err;
    lp_status outcome = ask(self, connection, body, size, &sent->answer, &err);
    if (outcome != LP_OK) {
        end_sending(sent);
        *status = status_of(outcome);
        return response_of_failure(cli_with_options(err.message).text, lp_status_name(outcome));
    }
    const lp_answer answer = *sent->answer;
    response *made =
        MHD_create_response_from_callback(answer.size, PIECE_BYTES, read_piece, sent, end_sending);
    if (!made)
        end_sending(sent);
    made = with_header(made, "Content-Type", answer.type);
    made = made && answer.file_name ? with_file_name(made, answer.file_name) : made;
    if (made && answer.file_name)
        made = with_coded_header(made, "Layerpipe-File-Name", answer.file_name);
    return made && answer.file_name ? with_warnings(made, answer.warnings) : made;
}
