/* Errors, JSON and untrusted text on their way out. */
#include <stdarg.h>
#include <string.h>

#include "cli.h"

void cli_print_text(FILE *stream, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool wide_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        fputc(*at < ' ' || *at == 127 || wide_control ? '?' : *at, stream);
        at += wide_control;
    }
}

static const cli_option *named_options[2];

void cli_name_options(const cli_option *own, const cli_option *common) {
    named_options[0] = own;
    named_options[1] = common;
}

/* The option whose name opens `text` and ends at a backquote, or NULL. A setting may have _ where
 * its option has -. */
static const char *option_at(const char *text) {
    for (int list = 0; list < 2; list++)
        for (const cli_option *option = named_options[list]; option && option->name; option++) {
            size_t i = 0;
            while (option->name[i] && option->name[i] == (text[i] == '_' ? '-' : text[i]))
                i++;
            if (!option->name[i] && text[i] == '`')
                return option->name;
        }
    return NULL;
}

cli_message cli_with_options(const char *message) {
    cli_message shown;
    snprintf(shown.text, sizeof shown.text, "%s", message);
    for (char *at = shown.text; (at = strchr(at, '`')); at++) {
        const char *option = at == shown.text || strchr(" (", at[-1]) ? option_at(at + 1) : NULL;
        if (!option)
            continue;
        at[0] = at[1] = '-'; /* two dashes take the room of the two backquotes */
        for (size_t i = 0; option[i]; i++)
            at[2 + i] = option[i];
    }
    return shown;
}

void cli_say(const char *label, const char *message) {
    cli_lock_stderr();
    fprintf(stderr, "layerpipe: %s", label);
    cli_print_text(stderr, cli_with_options(message).text);
    fputc('\n', stderr);
    cli_unlock_stderr();
}

void cli_warn(const char *message) {
    cli_progress_end();
    cli_say("warning: ", message);
}

static cli_warning_sink warning_sink;

void cli_divert_warnings(cli_warning_sink sink) {
    warning_sink = sink;
}

void cli_on_warning(void *user, const char *message) {
    (void)user;
    if (warning_sink.take)
        warning_sink.take(warning_sink.user, message);
    else
        cli_warn(message);
}

static void print_error(const char *message) {
    cli_progress_end();
    fflush(stdout);
    cli_say("", message);
}

int cli_usage_error(const char *format, ...) {
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    print_error(message);
    return EXIT_USAGE;
}

int cli_error(const lp_error *err) {
    print_error(err->message);
    return err->status == LP_ERR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

int cli_out_of_memory(void) {
    print_error("out of memory");
    return EXIT_FAILED;
}

json_t *cli_json_text(const char *text) {
    char *quoted = lp_quote_json(text);
    json_t *string = quoted ? json_loads(quoted, JSON_DECODE_ANY, NULL) : NULL;
    lp_free(quoted);
    return string;
}

const char *cli_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

long long cli_number(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

double cli_real(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

json_t *cli_error_json(const char *input, const lp_error *err) {
    return json_pack("{si so so}", "schema", 1, "input", cli_json_text(input), "error",
                     cli_json_text(err->message));
}

void cli_print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
}
