#include "findings.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHOWN = CLI_MOST_LISTED - 1, PAGE_WIDTH = 96, TABLE_WIDTH = 120 };

static const char *const severity_colours[] = {
    [LP_SEVERITY_NOTE] = "2", [LP_SEVERITY_WARNING] = "1;33", [LP_SEVERITY_ERROR] = "1;31"};

static void print_coloured(const char *colour, const char *text, int width) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (cli_terminal_columns(stdout) && !(refusal && *refusal) &&
        !(terminal && strcmp(terminal, "dumb") == 0))
        printf("\033[%sm%-*s\033[0m", colour, width, text);
    else
        printf("%-*s", width, text);
}

static json_t *by_kind(const json_t *results) {
    return json_object_get(json_object_get(results, "counts"), "by_kind");
}

/* Of one kind, or of all if that is NULL. */
static long long count_of(const json_t *results, const char *kind, lp_severity severity) {
    const json_t *counts = json_object_get(results, "counts");
    return cli_number(kind ? json_object_get(by_kind(results), kind) : counts,
                      lp_severity_name(severity));
}

static lp_severity severity_of(const json_t *finding) {
    const char *name = cli_text(finding, "severity");
    lp_severity severity = LP_SEVERITY_NOTE;
    while (severity < LP_SEVERITY_ERROR && strcmp(lp_severity_name(severity), name) != 0)
        severity++;
    return severity;
}

static bool is_complete(const json_t *results) {
    return json_is_true(json_object_get(results, "complete"));
}

static bool is_clean(const json_t *results) {
    return strcmp(cli_text(results, "verdict"), "clean") == 0;
}

const char *cli_plural(long long count) {
    return count == 1 ? "" : "s";
}

/* "CLEAN" must not seem to speak for kinds that were not looked for. */
static void print_scope(const json_t *results) {
    const json_t *kinds = json_object_get(json_object_get(results, "settings"), "only");
    size_t count = json_array_size(kinds);
    size_t all = json_object_size(by_kind(results)) +
                 json_array_size(json_object_get(results, "not_judged"));
    for (size_t i = 0; i < count && count < all; i++)
        printf("%s%s", i ? "," : ", looking only for ",
               json_string_value(json_array_get(kinds, i)));
}

void cli_print_verdict(const json_t *results) {
    const char *verdict = cli_text(results, "verdict"), *separator = " (";
    fputs(": ", stdout);
    char headline[32];
    snprintf(headline, sizeof headline, "%s", cli_text(results, "headline"));
    for (char *letter = headline; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    lp_severity tone = strcmp(verdict, "error") == 0 ? LP_SEVERITY_ERROR : LP_SEVERITY_WARNING;
    print_coloured(is_clean(results) ? "1;32" : severity_colours[tone], headline, 0);
    for (int severity = LP_SEVERITY_ERROR; severity >= LP_SEVERITY_NOTE; severity--) {
        long long count = count_of(results, NULL, severity);
        if (!count)
            continue;
        printf("%s%lld %s%s", separator, count, lp_severity_name(severity), cli_plural(count));
        separator = ", ";
    }
    if (*separator == ',')
        putchar(')');
    print_scope(results);
    puts(is_complete(results) || strcmp(verdict, "incomplete") == 0 ? "" : ", not fully checked");
}

/* The bytes up to the first space at which a line may end. A number stays with its unit. */
static int unbroken_length(const char *text) {
    size_t length = strcspn(text, " ");
    while (length && text[length] && text[length - 1] >= '0' && text[length - 1] <= '9')
        length += 1 + strcspn(text + length + 1, " ");
    return (int)length;
}

/* Starts at column `indent`, and goes on there on each new line. */
static void print_wrapped(const char *text, int indent, int width) {
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = unbroken_length(text);
        if (column > indent && column + 1 + length > width)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

/* Returns the columns that it took. */
static int print_layers(const json_t *finding) {
    long long first = cli_number(finding, "first_layer"), last = cli_number(finding, "last_layer");
    char layers[48];
    snprintf(layers, sizeof layers, first == last ? "%lld" : "%lld-%lld", first, last);
    return printf("%-10s ", layers);
}

int cli_print_place(const json_t *finding, bool has_point) {
    const json_t *mm = json_object_get(finding, "model_mm");
    const json_t *point = json_object_get(finding, "point");
    char place[64] = "";
    if (has_point && json_is_number(json_array_get(mm, 0)))
        snprintf(place, sizeof place, "%.2f, %.2f, %.2f", json_number_value(json_array_get(mm, 0)),
                 json_number_value(json_array_get(mm, 1)),
                 json_number_value(json_array_get(mm, 2)));
    else if (has_point)
        snprintf(place, sizeof place, "pixel %lld, %lld",
                 json_integer_value(json_array_get(point, 0)),
                 json_integer_value(json_array_get(point, 1)));
    int columns = print_layers(finding);
    return columns + printf("%-23s ", place);
}

/* Some findings concern whole layers. */
static bool has_place(const json_t *finding) {
    return json_integer_value(json_array_get(json_object_get(finding, "box"), 2));
}

void cli_print_place_heading(const json_t *results) {
    printf("%-10s x, y, z in mm from the plate's centre, %s\n", "layers",
           *cli_text(results, "mirror") ? "as in the slicer"
                                        : "perhaps mirrored: the file does not say");
}

static void print_finding(const json_t *finding, lp_severity severity, const char *indent) {
    fputs(indent, stdout);
    print_coloured(severity_colours[severity], lp_severity_name(severity), 9);
    printf("%-9s ", cli_text(finding, "kind"));
    int column = (int)strlen(indent) + 19;
    column += has_place(finding) ? cli_print_place(finding, true) : print_layers(finding);
    print_wrapped(cli_text(finding, "text"), column, TABLE_WIDTH);
}

/* Prints the findings from `next` on that are of one kind and severity, and returns what follows.
 */
static size_t print_group(const json_t *results, size_t next, const char *indent, bool all) {
    const json_t *list = json_object_get(results, "findings"), *first = json_array_get(list, next);
    const char *kind = cli_text(first, "kind");
    lp_severity severity = severity_of(first);
    if (severity == LP_SEVERITY_NOTE && !all)
        return json_array_size(list);
    if (next == 0) {
        printf("\n%s%-19s", indent, "");
        cli_print_place_heading(results);
    }
    long long shown = 0, count = count_of(results, kind, severity);
    for (const json_t *finding; (finding = json_array_get(list, next)); next++) {
        if (strcmp(cli_text(finding, "kind"), kind) != 0 || severity_of(finding) != severity)
            break;
        if (all || shown < MOST_SHOWN || count == CLI_MOST_LISTED) {
            print_finding(finding, severity, indent);
            shown++;
        }
    }
    if (shown < count)
        printf("%s%-9s%-9s and %lld smaller%s\n", indent, "", "", count - shown,
               all ? "" : "; `check --all` lists them");
    return next;
}

static void print_notes(const json_t *results, const char *indent) {
    const char *separator = NULL, *kind;
    json_t *tally;
    json_object_foreach(by_kind(results), kind, tally) {
        long long count = count_of(results, kind, LP_SEVERITY_NOTE);
        if (!count)
            continue;
        if (!separator)
            printf("\n%sNotes%s: ", indent, is_complete(results) ? ", minor or counted above" : "");
        printf("%s%lld %s%s", separator ? separator : "", count, cli_text(tally, "noun"),
               cli_plural(count));
        separator = ", ";
    }
    long long tiny = cli_number(json_object_get(results, "counts"), "tiny");
    if (tiny)
        printf("; %lld of a few voxels", tiny);
    if (separator)
        puts(".");
}

/* Each different command of one kind's findings, once. */
static void print_commands(const json_t *list, const char *kind, int indent) {
    const char *shown[4];
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list) && count < sizeof shown / sizeof *shown; i++) {
        const json_t *finding = json_array_get(list, i);
        const char *command = cli_text(finding, "command");
        bool is_new = *command && strcmp(cli_text(finding, "kind"), kind) == 0;
        for (size_t j = 0; is_new && j < count; j++)
            is_new = strcmp(shown[j], command) != 0;
        if (is_new)
            printf("%*s  %s\n", indent, "", shown[count++] = command);
    }
}

/* For the kinds that have errors or warnings, in the order in which they were listed. */
static void print_advice(const json_t *results, const char *indent) {
    const json_t *list = json_object_get(results, "findings");
    json_t *advice = json_copy(json_object_get(results, "advice"));
    if (count_of(results, NULL, LP_SEVERITY_ERROR) || count_of(results, NULL, LP_SEVERITY_WARNING))
        printf("\n%sWhat to do\n", indent);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *finding = json_array_get(list, i);
        const char *kind = cli_text(finding, "kind");
        if (severity_of(finding) == LP_SEVERITY_NOTE || !*cli_text(advice, kind))
            continue;
        int column = printf("%s  %-9s ", indent, kind);
        print_wrapped(cli_text(advice, kind), column, PAGE_WIDTH);
        print_commands(list, kind, column);
        json_object_del(advice, kind);
    }
    json_decref(advice);
}

void cli_print_findings(const json_t *results, const char *indent, bool all) {
    const json_t *reasons = json_object_get(results, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        print_wrapped(cli_with_options(json_string_value(json_array_get(reasons, i))).text,
                      printf("%s", indent), PAGE_WIDTH);
    for (size_t next = 0; next < json_array_size(json_object_get(results, "findings"));)
        next = print_group(results, next, indent, all);
    if (!all)
        print_notes(results, indent);
    print_advice(results, indent);
    if (is_clean(results))
        print_wrapped(cli_with_options(cli_text(results, "scope")).text, printf("\n%s", indent) - 1,
                      PAGE_WIDTH);
}

int cli_parse_fail_on(const cli_call *call, int *severity) {
    const char *word = cli_value(call, "fail-on");
    for (*severity = LP_SEVERITY_ERROR; *severity >= LP_SEVERITY_NOTE; --*severity)
        if (!word || strcmp(word, lp_severity_name(*severity)) == 0)
            return EXIT_DONE;
    *severity = LP_SEVERITY_ERROR + 1;
    if (strcmp(word, "never") == 0)
        return EXIT_DONE;
    return cli_usage_error("--fail-on takes error, warning, note or never, not '%s'", word);
}

int cli_totals_status(const lp_check_totals *totals, int fail_on) {
    for (int severity = fail_on; severity <= LP_SEVERITY_ERROR; severity++)
        if (totals->counts[severity])
            return EXIT_FINDINGS;
    return totals->complete ? EXIT_DONE : EXIT_FINDINGS;
}
