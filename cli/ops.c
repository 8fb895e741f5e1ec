/* layerpipe ops */
#include <stdlib.h>
#include <string.h>

#include "recipes.h"

static void print_values(const json_t *param) {
    const json_t *choices = json_object_get(param, "choices");
    const json_t *range = json_object_get(param, "range");
    const char *type = cli_text(param, "type"), *unit = cli_text(param, "unit");
    if (strcmp(type, "choice") != 0)
        printf("%s", choices ? "any of " : type);
    for (size_t i = 0; i < json_array_size(choices); i++)
        printf("%s%s", i ? ", " : "", json_string_value(json_array_get(choices, i)));
    if (range)
        printf(", %.10g to %.10g", json_number_value(json_array_get(range, 0)),
               json_number_value(json_array_get(range, 1)));
    printf("%s%s%s", *unit ? " " : "", unit,
           json_is_true(json_object_get(param, "ramps")) ? "; may ramp" : "");
}

static const char *default_of(const json_t *param) {
    if (*cli_text(param, "default"))
        return cli_text(param, "default");
    return json_is_true(json_object_get(param, "required")) ? "required" : "none";
}

static void print_signature(const json_t *op) {
    const json_t *sources = json_object_get(op, "sources");
    long long least = json_integer_value(json_array_get(sources, 0));
    long long most = json_integer_value(json_array_get(sources, 1));
    if (most > least)
        printf("It takes %lld to %lld sources", least, most);
    else if (least > 1)
        printf("It takes %lld sources", least);
    else
        printf("It takes %s source", least ? "one" : "no");
    printf(" and gives %s.%s\n", cli_text(op, "gives"),
           json_is_true(json_object_get(op, "takes_layers")) ? ""
                                                             : " It works on the whole stack.");
}

static bool has_param(const json_t *op, const json_t *param) {
    const json_t *params = json_object_get(op, "params");
    for (size_t i = 0; i < json_array_size(params); i++)
        if (json_equal(json_array_get(params, i), param))
            return true;
    return false;
}

static bool has_all_params_of(const json_t *op, const json_t *other) {
    const json_t *params = json_object_get(other, "params");
    for (size_t i = 0; i < json_array_size(params); i++)
        if (!has_param(op, json_array_get(params, i)))
            return false;
    return true;
}

/* The parameters of the operation `base`, which may be NULL, are referred to and not repeated. */
static void print_op(const json_t *op, const json_t *base, bool markdown) {
    printf(markdown ? "\n## %s\n\n%s " : "%s: %s\n", cli_text(op, "name"), cli_text(op, "summary"));
    print_signature(op);
    if (*cli_text(op, "details"))
        printf("\n%s\n", cli_text(op, "details"));
    if (base)
        printf("\nIt has all the parameters of [`%s`](#%s), and these as well.\n",
               cli_text(base, "name"), cli_text(base, "name"));
    const json_t *params = json_object_get(op, "params");
    if (json_array_size(params))
        printf(markdown ? "\n| Parameter | Values | Default | Meaning |\n|---|---|---|---|\n"
                        : "\n");
    for (size_t i = 0; i < json_array_size(params); i++) {
        const json_t *param = json_array_get(params, i);
        if (has_param(base, param))
            continue;
        printf(markdown ? "| `%s` | " : "  %s (", cli_text(param, "name"));
        print_values(param);
        printf(markdown ? " | %s | %s |\n" : "; default: %s)\n      %s\n", default_of(param),
               cli_text(param, "help"));
    }
}

static const json_t *named(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(cli_text(json_array_get(list, i), "name"), name) == 0)
            return json_array_get(list, i);
    return NULL;
}

static void print_all(const json_t *ops, bool markdown) {
    if (markdown)
        printf("# Operations\n\nThis page is the output of `layerpipe ops --markdown`. "
               "[Job files](jobs.md) explains nodes,\nlengths, layer ranges and ramps. "
               "A *source* is what a node reads through its `from`. An operation that\nworks on "
               "the whole stack takes no `layers`.\n\n"
               "| Operation | Does |\n|---|---|\n");
    for (size_t i = 0; i < json_array_size(ops); i++) {
        const json_t *op = json_array_get(ops, i);
        const char *name = cli_text(op, "name");
        if (markdown)
            printf("| [`%s`](#%s) | %s |\n", name, name, cli_text(op, "summary"));
        else
            printf("%-18s %s\n", name, cli_text(op, "summary"));
    }
    const json_t *check = named(ops, "check");
    for (size_t i = 0; markdown && i < json_array_size(ops); i++) {
        const json_t *op = json_array_get(ops, i);
        print_op(op, op != check && has_all_params_of(op, check) ? check : NULL, true);
    }
}

/* Its name, and the first sentence of its summary. */
static void print_recipe_row(const json_t *recipe) {
    const char *summary = cli_text(recipe, "summary"), *end = strstr(summary, ". ");
    char sentence[512];
    snprintf(sentence, sizeof sentence, "%.*s",
             (int)(end ? end + 1 - summary : (long)strlen(summary)), summary);
    cli_print_text(stdout, cli_text(recipe, "name"));
    printf("%*s",
           (int)(strlen(cli_text(recipe, "name")) < 18 ? 19 - strlen(cli_text(recipe, "name")) : 1),
           "");
    cli_print_text(stdout, sentence);
    putchar('\n');
}

static void print_recipe(const json_t *recipe) {
    const json_t *params = json_object_get(recipe, "params");
    cli_print_text(stdout, cli_text(recipe, "summary"));
    fputs("\nA recipe, in ", stdout);
    cli_print_text(stdout, cli_text(recipe, "path"));
    fputs("\n\n", stdout);
    for (size_t i = 0; i < json_array_size(params); i++) {
        const json_t *param = json_array_get(params, i), *value = json_object_get(param, "default");
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10)), line[2048];
        snprintf(line, sizeof line, "%s (default: %s)", cli_text(param, "name"),
                 json_is_string(value) ? json_string_value(value)
                 : text                ? text
                                       : "?");
        free(text);
        fputs("  ", stdout);
        cli_print_text(stdout, line);
        fputs(*cli_text(param, "help") ? "\n      " : "", stdout);
        cli_print_text(stdout, cli_text(param, "help"));
        putchar('\n');
    }
}

static int show_all(const cli_call *call, const json_t *ops, const json_t *recipes) {
    bool only_recipes = cli_value(call, "recipes"), markdown = cli_value(call, "markdown");
    if (cli_value(call, "json")) {
        cli_print_json(only_recipes ? recipes : ops);
        return EXIT_DONE;
    }
    if (!only_recipes)
        print_all(ops, markdown);
    if (!only_recipes && !markdown && json_array_size(recipes))
        puts("\nRecipes, which `layerpipe edit` also takes as steps:");
    for (size_t i = 0; (only_recipes || !markdown) && i < json_array_size(recipes); i++)
        print_recipe_row(json_array_get(recipes, i));
    return EXIT_DONE;
}

static int show(const cli_call *call, const json_t *ops, const json_t *recipes) {
    if (!call->operand_count)
        return show_all(call, ops, recipes);
    const json_t *op = named(ops, call->operands[0]), *recipe = named(recipes, call->operands[0]);
    if (!op && !recipe)
        return cli_usage_error(
            "there is no operation '%s'; `layerpipe ops` lists them, and the recipes",
            call->operands[0]);
    if (cli_value(call, "json"))
        cli_print_json(op ? op : recipe);
    else if (op)
        print_op(op, NULL, cli_value(call, "markdown"));
    else
        print_recipe(recipe);
    return EXIT_DONE;
}

static int run(const cli_call *call) {
    char *text;
    lp_error err;
    if (lp_ops_describe(&text, &err) != LP_OK)
        return cli_error(&err);
    json_t *ops = json_loads(text, 0, NULL), *recipes = cli_describe_recipes();
    int status = ops && recipes ? show(call, ops, recipes) : cli_out_of_memory();
    json_decref(recipes);
    json_decref(ops);
    lp_free(text);
    return status;
}

static const cli_option options[] = {{"json", 0, NULL, "Print JSON"},
                                     {"recipes", 0, NULL, "List only the recipes"},
                                     {"markdown", 0, NULL, "Print the manual's reference page"},
                                     {0}};

const cli_command cli_ops_command = {.name = "ops",
                                     .operands = "[NAME]",
                                     .summary = "List the operations and recipes, or describe one.",
                                     .options = options,
                                     .max_operands = 1,
                                     .run = run};
