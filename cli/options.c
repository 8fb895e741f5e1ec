/* The command line: finding the command and its options. */
#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "help.h"

enum { MOST_OPTIONS = 64, FIRST_LONG = 256 };

const cli_option cli_common_options[] = {
    {"backend", 0, "auto|cpu|cuda", "Where to compute. auto uses a GPU when that pays"},
    {"threads", 0, "N", "Worker threads. Default: the cores that are available"},
    {"memory", 0, "SIZE", "Limit for layers in memory, such as 512M. Default: half of all"},
    {"streams", 0, "N", "CUDA streams"},
    {"batch", 0, "N", "Layers that go to the GPU together"},
    {"pixel-size", 0, "X[xY]", "Pixel size, such as 0.05mm or 19x24um, in place of the file's"},
    {"layer-height", 0, "LENGTH", "Layer height, such as 0.05mm, for a file that gives none"},
    {"ignore-checksums", 0, NULL, "Warn of a wrong layer checksum and read on"},
    {"help", 'h', NULL, "Show this help"},
    {0}};

const char *cli_value(const cli_call *call, const char *name) {
    for (int i = call->setting_count; i-- > 0;)
        if (call->settings[i].name && strcmp(call->settings[i].name, name) == 0)
            return call->settings[i].value;
    return NULL;
}

bool cli_parse_size(const char *text, uint64_t *bytes) {
    static const char prefixes[] = "kmgt";
    char *unit;
    double amount = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix)
        amount *= (double)(1ULL << 10 * (prefix - prefixes + 1));
    unit += prefix != NULL;
    if (!(amount >= 1 && amount < 0x1p62) ||
        (*unit && strcasecmp(unit, "b") != 0 && strcasecmp(unit, "ib") != 0))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

bool cli_parse_count(const cli_call *call, const char *name, uint32_t *count) {
    const char *text = cli_value(call, name);
    char *end = NULL;
    long long number = text ? strtoll(text, &end, 10) : 0;
    *count = (uint32_t)number;
    if (!text || (!*end && number >= 1 && number <= INT32_MAX))
        return true;
    cli_usage_error("--%s takes a whole number from 1, not '%s'", name, text);
    return false;
}

bool cli_parse_number(const cli_call *call, const char *name, double *number) {
    const char *given = cli_value(call, name);
    char text[32], *end;
    snprintf(text, sizeof text, "%s", given ? given : "0");
    char *comma = strchr(text, ',');
    if (comma && (strlen(comma) <= 3 || *text == '0')) /* or else it may part thousands */
        *comma = '.';
    *number = strtod(text, &end);
    if (!*end && end != text && *number >= 0 && isfinite(*number))
        return true;
    cli_usage_error("--%s takes a number such as 2.5, not '%s'", name, given);
    return false;
}

bool cli_is_reader_option(const char *name) {
    return strcmp(name, "pixel-size") == 0 || strcmp(name, "layer-height") == 0 ||
           strcmp(name, "ignore-checksums") == 0;
}

static int apply_common_options(cli_call *call) {
    static const char *const backends[] = {
        [LP_BACKEND_AUTO] = "auto", [LP_BACKEND_CPU] = "cpu", [LP_BACKEND_CUDA] = "cuda"};
    lp_context_params *params = &call->context_params;
    *params = (lp_context_params){LP_INIT(lp_context_params), .on_warning = cli_on_warning};
    call->reader_params = (lp_reader_params){LP_INIT(lp_reader_params), .defer_checksum = true};
    const char *backend = cli_value(call, "backend"), *memory = cli_value(call, "memory");
    while (backend && strcmp(backend, backends[params->backend]) != 0)
        if (params->backend++ == LP_BACKEND_CUDA)
            return cli_usage_error("--backend takes auto, cpu or cuda, not '%s'", backend);
    if (memory && (!cli_parse_size(memory, &params->memory) || params->memory < 1 << 20))
        return cli_usage_error("--memory takes a size from 1M, such as 512M or 2G, not '%s'",
                               memory);
    for (const cli_option *option = cli_common_options; option->name; option++) {
        const char *value = cli_value(call, option->name);
        lp_error err;
        if (value && cli_is_reader_option(option->name) &&
            lp_reader_params_set(&call->reader_params, option->name, value, &err) != LP_OK)
            return cli_error(&err);
    }
    bool counts = cli_parse_count(call, "threads", &params->threads) &&
                  cli_parse_count(call, "streams", &params->streams) &&
                  cli_parse_count(call, "batch", &params->batch);
    return counts ? EXIT_DONE : EXIT_USAGE;
}

typedef struct {
    const cli_option *rows[MOST_OPTIONS];
    struct option longs[MOST_OPTIONS + 1];
    char shorts[2 * MOST_OPTIONS + 2];
    int count;
} option_table;

static void add_options(option_table *table, const cli_option *option) {
    for (; option && option->name && table->count < MOST_OPTIONS; option++) {
        table->longs[table->count] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            option->letter ? option->letter : FIRST_LONG + table->count};
        table->rows[table->count++] = option;
        if (option->letter)
            sprintf(strchr(table->shorts, '\0'), "%c%s", option->letter, option->value ? ":" : "");
    }
}

/* `argv` starts at the command's name, and is reordered so that the operands come last. */
static int parse_options(const cli_command *command, int argc, char **argv, cli_setting *settings,
                         cli_call *call) {
    option_table table = {.shorts = ":"};
    add_options(&table, command->options);
    add_options(&table, cli_common_options);
    for (int found; (found = getopt_long(argc, argv, table.shorts, table.longs, NULL)) != -1;) {
        if (found == ':')
            return cli_usage_error("%s needs a value", argv[optind - 1]);
        if (found == '?') {
            /* Within a word such as -xy, `optind` has yet to move on. */
            char letter[] = {'-', (char)optopt, '\0'};
            bool is_letter = optopt && optopt < FIRST_LONG && !strchr(table.shorts, optopt);
            return cli_usage_error("'%s' is no option of %s; see `layerpipe %s --help`",
                                   is_letter ? letter : argv[optind - 1], command->name,
                                   command->name);
        }
        int row = 0;
        while (table.longs[row].val != found)
            row++;
        if (call->setting_count < argc)
            settings[call->setting_count++] =
                (cli_setting){table.longs[row].name, optarg ? optarg : "true"};
    }
    call->operands = argv + optind;
    call->operand_count = argc - optind;
    return cli_expand_wildcards(&call->operands, &call->operand_count) ? EXIT_DONE
                                                                       : cli_out_of_memory();
}

static int run_command(const cli_command *command, cli_call *call) {
    if (cli_value(call, "help"))
        return cli_print_command_help(command);
    if (call->operand_count < command->min_operands || call->operand_count > command->max_operands)
        return cli_usage_error("usage: layerpipe %s [OPTION...] %s", command->name,
                               command->operands);
    cli_name_options(command->options, cli_common_options);
    int status = apply_common_options(call);
    if (status != EXIT_DONE)
        return status;
    lp_error err;
    if (lp_context_create(&call->context_params, &call->ctx, &err) != LP_OK)
        return cli_error(&err);
    cli_catch_signals();
    /* The context is left to the end of the process, which frees it sooner than going through its
     * blocks would. This pointer tells a leak checker that it is not lost. */
    static lp_context *volatile kept __attribute__((unused));
    kept = call->ctx;
    return command->run(call);
}

static int dispatch(const cli_command *const *commands, int argc, char **argv) {
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        printf("layerpipe %s\n", lp_version());
        return EXIT_DONE;
    }
    if (strcmp(name, "--man") == 0)
        return cli_print_manual(commands);
    bool help = strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    if (help && argc == 2) {
        cli_print_help(stdout, commands);
        return EXIT_DONE;
    }
    name = help ? argv[2] : name;
    while (*commands && strcmp((*commands)->name, name) != 0)
        commands++;
    if (!*commands)
        return cli_usage_error("there is no command '%s'. One comes first, as in `layerpipe check "
                               "FILE`; see `layerpipe --help`",
                               name);
    if (help)
        return cli_print_command_help(*commands);

    cli_setting *settings = calloc((size_t)argc, sizeof *settings);
    char **words = calloc((size_t)argc, sizeof *words);
    cli_call call = {.settings = settings, .argv = argv};
    int status = settings && words ? EXIT_DONE : cli_out_of_memory();
    if (settings && words)
        status =
            parse_options(*commands, argc - 1,
                          memcpy(words, argv + 1, (size_t)argc * sizeof *words), settings, &call);
    if (status == EXIT_DONE)
        status = run_command(*commands, &call);
    free(settings);
    free(words);
    return status;
}

int cli_main(const cli_command *const *commands, int argc, char **argv) {
    if (!cli_start(&argc, &argv))
        return cli_finish(cli_out_of_memory());
    if (argc < 2) {
        cli_print_help(stderr, commands);
        return cli_finish(EXIT_USAGE);
    }
    int status = dispatch(commands, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (!cli_reader_has_gone())
            perror("layerpipe: cannot write to standard output");
        status = EXIT_FAILED;
    }
    return cli_finish(status);
}
