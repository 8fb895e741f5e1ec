/* What a recipe says of itself. Its opening comment describes it, and the comment after each of its
 * variables, or on the lines above one, is that variable's help. */
#include <stdio.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/job/job.h"

/* The start of line `number`, from 1. */
static const char *line_at(const char *text, uint32_t number) {
    for (const char *end; number > 1 && (end = strchr(text, '\n')); number--)
        text = end + 1;
    return text;
}

/* Joins the comment lines from `line` on, up to one that is empty or no comment. */
static json_t *paragraph(const char *line) {
    char words[1024] = "";
    for (size_t used = 0; *line == '#' && used < sizeof words; line = line_at(line, 2)) {
        line += 1 + strspn(line + 1, " \t");
        int length = (int)strcspn(line, "\r\n");
        if (!length)
            break;
        used += (size_t)snprintf(words + used, sizeof words - used, "%s%.*s", used ? " " : "",
                                 length, line);
    }
    return lp_json_text(words);
}

static json_t *help_of(const char *text, uint32_t number) {
    const char *at = line_at(text, number);
    for (char quote = 0; !strchr("\r\n", *at) && (quote || *at != '#'); at++)
        if (*at == quote || (!quote && strchr("\"'", *at)))
            quote = quote ? '\0' : *at;
    if (*at == '#') {
        char comment[512];
        snprintf(comment, sizeof comment, "%.*s", (int)strcspn(at, "\r\n"), at);
        return paragraph(comment);
    }
    while (number > 1 && *line_at(text, number - 1) == '#')
        number--;
    return paragraph(line_at(text, number));
}

lp_status lp_recipe_explain(const lp_job *recipe, const char *text, json_t *about, lp_error *err) {
    json_t *value;
    const char *name;
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    LP_TRY(lp_json_set(about, "summary", paragraph(text), err));
    LP_TRY(lp_json_set(about, "params", json_array(), err));
    json_t *params = json_object_get(about, "params");
    json_object_foreach(json_object_get(recipe->tree, "vars"), name, value) {
        lp_job_key key = lp_job_key_in(&(lp_job_key){"vars"}, name);
        json_t *param = json_pack("{ss sO so}", "name", name, "default", value, "help",
                                  help_of(text, lp_job_line(recipe, &key)));
        LP_TRY(lp_json_append(params, param, err));
    }
    return LP_OK;
}

lp_status lp_recipe_describe(const char *path, char **json, lp_error *err) {
    lp_job *job;
    lp_buffer text = {0};
    *json = NULL;
    LP_TRY(lp_job_load(path, &job, err));
    char *name = lp_path_for("{name}", path);
    json_t *about =
        json_pack("{so so}", "name", name ? lp_json_text(name) : NULL, "path", lp_json_text(path));
    lp_status status = about ? lp_job_read_text(path, &text, err) : lp_fail_memory(err);
    if (status == LP_OK)
        status = lp_buffer_append(&text, "", 1, err);
    if (status == LP_OK)
        status = lp_recipe_explain(job, (const char *)text.data, about, err);
    lp_buffer_release(&text);
    lp_free(name);
    lp_job_destroy(job);
    if (status == LP_OK)
        return lp_json_give(about, json, err);
    json_decref(about);
    return status;
}
