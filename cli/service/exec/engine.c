/* An engine process: the only part of the service that looks into a client's file. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/service/exec/process.h"
#include "cli/service/exec/repair_task.h"
#include "cli/service/exec/runner.h"

enum { MOST_NOTICES = 8 };

typedef struct {
    lp_context *ctx;
    const json_t *task;
    repair_paths paths; /* empty unless the task is a repair */
    json_t *notices;
} engine;

/* Takes `text`, and returns it with `to` for every `from`. Either may be NULL, for want of memory.
 */
static char *replace(char *text, const char *from, const char *to) {
    char *changed = NULL;
    size_t size;
    FILE *out = text && to ? open_memstream(&changed, &size) : NULL;
    if (out) {
        const char *rest = text;
        for (const char *found; (found = strstr(rest, from)); rest = found + strlen(from)) {
            fwrite(rest, 1, (size_t)(found - rest), out);
            fputs(to, out);
        }
        fputs(rest, out);
        if (fclose(out) != 0) {
            free(changed);
            changed = NULL;
        }
    }
    free(text);
    return changed;
}

static char *replace_in_json(char *json, const char *from, const char *to) {
    char *quoted = to ? lp_quote_json(to) : NULL;
    if (quoted)
        quoted[strlen(quoted) - 1] = '\0';
    json = replace(json, from, quoted ? quoted + 1 : NULL);
    lp_free(quoted);
    return json;
}

/* The library speaks of our paths, and a client knows only the name that it gave. The paths hold
 * the job's random id, so nothing else in the text can match them. */
static char *with_names(const engine *e, const char *text, bool is_json) {
    char *(*swap)(char *, const char *, const char *) = is_json ? replace_in_json : replace;
    const char *name = cli_text(e->task, "name");
    char *named = text ? strdup(text) : NULL;
    if (*e->paths.folder.text) {
        char *repaired = name_with(name, "-repaired", e->paths.new_extension);
        named = swap(named, e->paths.repaired.text, repaired);
        named = swap(named, e->paths.edited.text, name);
        named = swap(named, path_of("%s/", e->paths.folder.text).text, "");
        free(repaired);
    }
    return swap(named, cli_text(e->task, "input"), name);
}

static void on_warning(void *user, const char *text) {
    engine *e = user;
    char *named =
        e->task && json_array_size(e->notices) < MOST_NOTICES ? with_names(e, text, false) : NULL;
    if (named)
        json_array_append_new(e->notices, cli_json_text(named));
    free(named);
}

static const char *cause_of(lp_status status) {
    switch (status) {
    case LP_ERR_FORMAT:
        return "format";
    case LP_ERR_CORRUPT:
        return "corrupt";
    case LP_ERR_LIMIT:
    case LP_ERR_MEMORY:
        return "limit";
    case LP_ERR_DEVICE:
        return "device";
    case LP_ERR_REFUSED:
        return "refused";
    case LP_ERR_USAGE:
        return "invalid";
    default:
        return "io";
    }
}

/* A check or a page. Release `*text` with free(). */
static lp_status inspect(lp_context *ctx, const message *task, const job_settings *settings,
                         char **text, lp_error *err) {
    lp_reader *reader;
    char *made = NULL;
    lp_status status =
        lp_reader_open(ctx, cli_text(task->head, "input"), &settings->reader, &reader, err);
    if (status == LP_OK)
        status = text_is(task->head, "kind", "page")
                     ? lp_report_html(ctx, reader, task->body, &made, err)
                     : lp_check(ctx, reader, &settings->check, &made, err);
    lp_reader_close(reader);
    *text = made ? strdup(made) : NULL;
    lp_free(made);
    return status;
}

static message work(engine *e, const message *task) {
    json_t *given = json_loads(cli_text(task->head, "settings"), 0, NULL);
    job_settings settings;
    problem why;
    bool is_repair = text_is(task->head, "kind", "repair");
    e->paths = (repair_paths){0};
    if (!(given || fail_memory(&why)) || !settings_read(given, is_repair, &settings, &why) ||
        (is_repair && !repair_plan(task->head, given, &e->paths, &why))) {
        json_decref(given);
        return failed_result(problem_cause(why.kind), "%s", why.message);
    }
    char *text = NULL;
    lp_error err;
    lp_context_set_threads(e->ctx, (uint32_t)cli_number(task->head, "threads"));
    lp_status status = is_repair
                           ? repair_run(e->ctx, task, given, &settings, &e->paths, &text, &err)
                           : inspect(e->ctx, task, &settings, &text, &err);
    json_decref(given);
    bool is_json = status == LP_OK && !text_is(task->head, "kind", "page");
    char *named = with_names(e, status == LP_OK ? text : err.message, is_json);
    free(text);
    if (!named)
        return failed_result("limit", "out of memory");
    if (status == LP_OK)
        return (message){json_object(), named, strlen(named)};
    message result = failed_result(cause_of(status), "%s", named);
    free(named);
    return result;
}

static bool set_up(engine *e) {
    lp_context_params params;
    json_t *head = process_read_setup(&params);
    if (!head)
        return false;
    json_decref(head);
    params.on_warning = on_warning;
    params.user = e;
    lp_error err;
    if (lp_context_create(&params, &e->ctx, &err) != LP_OK)
        log_line("%s", err.message);
    return e->ctx != NULL;
}

int engine_main(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    process_settle("layerpipe-eng");
    engine e = {0};
    if (!set_up(&e))
        return EXIT_FAILED;
    message task;
    for (bool ok = true; ok && message_receive(STDIN_FILENO, &task, NULL);) {
        e.task = task.head;
        e.notices = json_array();
        ok = message_send(STDIN_FILENO, &(message){0}, NULL);
        message result = ok ? work(&e, &task) : (message){0};
        if (json_array_size(e.notices))
            json_object_set(result.head, "notices", e.notices);
        ok = ok && result.head && message_send(STDIN_FILENO, &result, NULL);
        e.task = NULL;
        json_decref(e.notices);
        message_clear(&result);
        message_clear(&task);
    }
    lp_context_destroy(e.ctx);
    return EXIT_DONE;
}
