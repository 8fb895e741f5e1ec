#include "ops/report/page.h"

#include <stdio.h>
#include <string.h>

#include "engine/base/json.h"

/* "<" occurs in JSON only within strings, where this escape keeps it from ending the script. */
static lp_status escape(const char *text, lp_buffer *out, lp_error *err) {
    for (const char *open; (open = strchr(text, '<')); text = open + 1) {
        LP_TRY(lp_buffer_append(out, text, (size_t)(open - text), err));
        LP_TRY(lp_buffer_append(out, "\\u003c", 6, err));
    }
    return lp_buffer_append(out, text, strlen(text), err);
}

lp_status lp_page_make(const char *script, const json_t *data, char **html, lp_error *err) {
    static const char frame[] =
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n<title>layerpipe</title>\n<style>\n%s</style>\n"
        "<body>\n<noscript>This report needs JavaScript.</noscript>\n"
        "<script id=\"data\" type=\"application/json\">%.*s</script>\n"
        "<script>\n%s</script>\n</html>\n";
    lp_buffer plain = {0}, json = {0}, page = {0};
    size_t room = sizeof frame + strlen(lp_report_css) + strlen(script);
    bool made = lp_json_print(data, JSON_COMPACT | JSON_REAL_PRECISION(15), &plain, err) == LP_OK &&
                escape((const char *)plain.data, &json, err) == LP_OK &&
                lp_buffer_resize(&page, room + json.size, err) == LP_OK;
    *html = (char *)page.data;
    if (made)
        snprintf(*html, page.size, frame, lp_report_css, (int)json.size, (const char *)json.data,
                 script);
    lp_buffer_release(&plain);
    lp_buffer_release(&json);
    return made ? LP_OK : lp_fail_memory(err);
}
