#include "changes.h"

#include <string.h>

#include "findings.h"

/* Of each action. */
enum { MOST_SHOWN = 8, MOST_LEFT_SHOWN = 4 };

static void print_resin(const json_t *changed, const char *key, const char *words) {
    double ml = cli_real(changed, key);
    if (ml >= 0.1)
        printf(", %.2f ml %s", ml, words);
    else if (ml >= 0.0001)
        printf(", %.1f mm³ %s", 1000 * ml, words);
}

void cli_print_change_count(const json_t *results) {
    const json_t *changed = json_object_get(results, "changed");
    long long total = cli_number(changed, "total"), pixels = cli_number(changed, "pixels");
    long long layers = cli_number(changed, "layers");
    if (!total)
        fputs(": no changes", stdout);
    else
        printf(": %lld change%s", total, cli_plural(total));
    if (pixels)
        printf(" (%lld pixel%s in %lld layer%s)", pixels, cli_plural(pixels), layers,
               cli_plural(layers));
    if (cli_real(results, "raised_mm") > 0)
        printf(", raised by %g mm", cli_real(results, "raised_mm"));
    print_resin(changed, "added_ml", "of resin added");
    print_resin(changed, "removed_ml", "removed");
    putchar('\n');
}

static void print_change(const json_t *change, const char *indent) {
    fputs(indent, stdout);
    cli_print_place(change, strcmp(cli_text(change, "kind"), "empty") != 0);
    fputs(cli_text(change, "text"), stdout);
    long long pixels = cli_number(change, "pixels");
    if (pixels)
        printf(" (%lld pixel%s)", pixels, cli_plural(pixels));
    putchar('\n');
}

/* `counted_as` is the list's key in the totals of each action. */
static void print_list(const json_t *results, const char *key, const char *counted_as,
                       const char *indent, long long most) {
    const json_t *list = json_object_get(results, key);
    const json_t *totals = json_object_get(json_object_get(results, "changed"), "by_action");
    for (size_t i = 0; i < json_array_size(list);) {
        const char *action = cli_text(json_array_get(list, i), "action");
        long long shown = 0, count = cli_number(json_object_get(totals, action), counted_as);
        for (; strcmp(cli_text(json_array_get(list, i), "action"), action) == 0; i++)
            if (!most || shown < most || count == most + 1) {
                print_change(json_array_get(list, i), indent);
                shown++;
            }
        if (shown < count)
            printf("%s%-35sand %lld smaller%s\n", indent, "", count - shown,
                   most ? "; `repair --all` lists them" : "");
    }
}

void cli_print_change_lists(const json_t *results, const char *indent, bool all) {
    if (json_array_size(json_object_get(results, "changes"))) {
        printf("\n%s", indent);
        cli_print_place_heading(results);
    }
    print_list(results, "changes", "total", indent, all ? 0 : MOST_SHOWN);
    if (json_array_size(json_object_get(results, "left")))
        printf("\n%sLeft alone\n", indent);
    print_list(results, "left", "left", indent, all ? 0 : MOST_LEFT_SHOWN);
}

void cli_print_changes(const json_t *results, const char *indent, bool all) {
    cli_print_change_lists(results, indent, all);
    printf("\n%sAfter the repair", indent);
    cli_print_verdict(results);
    cli_print_findings(results, indent, all);
}
