#include "summary.h"

#include "changes.h"
#include "edits.h"
#include "findings.h"

static long long number_at(const json_t *array, size_t index) {
    return json_integer_value(json_array_get(array, index));
}

static void print_task(size_t number, const json_t *task) {
    const json_t *layers = json_object_get(task, "layers"), *from = json_object_get(task, "from");
    printf("  %3zu  %-14s %-7s %-4s %6lld..%-6lld %6lld  ", number, cli_text(task, "kernel"),
           cli_text(task, "gives"), json_is_true(json_object_get(task, "gpu")) ? "yes" : "no",
           number_at(layers, 0), number_at(layers, 1), cli_number(task, "window"));
    cli_print_text(stdout, cli_text(task, "node"));
    for (size_t i = 0; i < json_array_size(from); i++) {
        const json_t *edge = json_array_get(from, i);
        long long offset = cli_number(edge, "offset");
        printf("%s%lld", i ? ", " : " <- ", cli_number(edge, "task"));
        if (offset)
            printf("[%+lld]", offset);
    }
    putchar('\n');
}

static void print_names(const char *heading, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        fputs(heading, stdout);
        cli_print_text(stdout, json_string_value(json_array_get(names, i)));
        putchar('\n');
    }
}

void cli_print_plan(const json_t *report) {
    const json_t *plan = json_object_get(report, "plan"), *passes = json_object_get(plan, "passes");
    for (size_t i = 0; i < json_array_size(passes); i++) {
        cli_print_text(stdout, cli_text(report, "input"));
        printf(
            ": pass %zu of %zu\n  task kernel         gives   GPU      layers     window  node\n",
            i + 1, json_array_size(passes));
        const json_t *tasks = json_array_get(passes, i);
        for (size_t j = 0; j < json_array_size(tasks); j++)
            print_task(j, json_array_get(tasks, j));
    }
    print_names("  not run, since nothing reads it: ", json_object_get(plan, "unused"));
    print_names("  would write ", json_object_get(report, "outputs"));
}

/* A node's plain figures; its lists are left to the report. */
static void print_node(const char *name, json_t *node, bool is_superseded) {
    if (is_superseded && !json_array_size(json_object_get(node, "changes")) &&
        !json_array_size(json_object_get(node, "left")))
        return;
    fputs("  ", stdout);
    cli_print_text(stdout, name);
    printf(" (%s)", cli_text(node, "op"));
    if (json_object_get(node, "changes")) {
        cli_print_change_count(node);
        (is_superseded ? cli_print_change_lists : cli_print_changes)(node, "    ", false);
        fputs(is_superseded ? "\n" : "", stdout);
        return;
    }
    if (json_object_get(node, "verdict")) {
        cli_print_verdict(node);
        cli_print_findings(node, "    ", false);
        return;
    }
    const char *key, *separator = ": ";
    json_t *value;
    json_object_foreach(node, key, value) {
        if (!json_is_number(value))
            continue;
        printf("%s%s %.12g", separator, key, json_number_value(value));
        separator = ", ";
    }
    putchar('\n');
}

void cli_print_run(const json_t *report, bool with_nodes, bool with_edits) {
    cli_print_text(stdout, cli_text(report, "input"));
    printf(": %lld layers in %.2f s on %s\n", cli_number(report, "layer_count"),
           json_number_value(json_object_get(report, "seconds")), cli_text(report, "backend"));
    const char *name;
    json_t *node, *last_repair = NULL;
    json_object_foreach(json_object_get(report, "nodes"), name, node) {
        last_repair = json_object_get(node, "changes") ? node : last_repair;
    }
    json_object_foreach(json_object_get(report, "nodes"), name, node) {
        /* Edits are a chain, so what an earlier repair leaves is for the last one to tell. */
        bool is_superseded = with_edits && json_object_get(node, "changes") && node != last_repair;
        if (with_nodes && json_object_size(node) > 1) /* some give only their "op" */
            print_node(name, node, is_superseded);
    }
    if (json_object_get(report, "passed"))
        puts(json_is_true(json_object_get(report, "passed")) ? "  PASSED" : "  FAILED");
    if (with_edits)
        cli_print_edits(json_array_get(json_object_get(report, "edits"), 0));
    print_names("  wrote ", json_object_get(report, "outputs"));
    print_names("  did not write ", json_object_get(report, "withheld"));
}
