/* What the commands share: options, the context, messages and exit statuses. */
#pragma once

#include <jansson.h>

#include "layerpipe.h"
#include "os.h"

enum { EXIT_DONE, EXIT_FINDINGS, EXIT_USAGE, EXIT_FAILED };

/* The exit status of a batch is the highest of its files'. */
static inline int cli_worse(int a, int b) {
    return a > b ? a : b;
}

/* One row of a command's options. It drives parsing and --help. */
typedef struct {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    const char *value; /* its name in the help, such as "PATH"; NULL for a flag */
    const char *help;
} cli_option;

typedef struct {
    const char *name, *value; /* a flag's value is "true" */
} cli_setting;

/* One invocation. The options that all commands take are already applied. */
typedef struct {
    char **operands;
    int operand_count;
    const cli_setting *settings; /* in the order given, with repeats */
    int setting_count;
    lp_context_params context_params;
    lp_reader_params reader_params;
    lp_context *ctx;
    char **argv; /* as the program got them */
} cli_call;

typedef struct {
    const char *name, *operands, *summary;
    const cli_option *options; /* ends with an empty row */
    int min_operands, max_operands;
    int (*run)(const cli_call *call); /* returns the exit status */
} cli_command;

/* Parses the command line, runs the one of `commands` (ending with NULL) that it names, and returns
 * the exit status. */
int cli_main(const cli_command *const *commands, int argc, char **argv);

/* Reads a size such as "512M" or "2 GB", in powers of 1024. */
bool cli_parse_size(const char *text, uint64_t *bytes);

/* Whether `name` is an option that lp_reader_params_set() takes. */
bool cli_is_reader_option(const char *name);

/* Reads an option that is a whole number from 1; 0 if it is not given. Prints why it cannot. */
bool cli_parse_count(const cli_call *call, const char *name, uint32_t *count);

/* Likewise for any number from 0, with a point or a comma. */
bool cli_parse_number(const cli_call *call, const char *name, double *number);

/* The last value given for an option, or NULL. */
const char *cli_value(const cli_call *call, const char *name);

/* Appends the paths that `operand` stands for, as bytes that need not be UTF-8: the slice files in
 * a folder, or else itself, since a folder without any may be a stack of PNGs. Returns an exit
 * status. */
int cli_add_inputs(json_t *inputs, const char *operand);

/* Likewise for the operands from `first` on. Release `*inputs` even if this fails. */
int cli_list_inputs(const cli_call *call, int first, json_t **inputs);

/* Each prints one line to standard error, and returns the exit status that goes with it. */
int cli_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
int cli_error(const lp_error *err);
int cli_out_of_memory(void);

/* Any bytes as a JSON string. */
json_t *cli_json_text(const char *text);

/* The text at `key`, or ""; the whole number, or any number, there, or 0. */
const char *cli_text(const json_t *object, const char *key);
long long cli_number(const json_t *object, const char *key);
double cli_real(const json_t *object, const char *key);

/* A failed input's line of JSON. */
json_t *cli_error_json(const char *input, const lp_error *err);

/* Prints `value` on one line of standard output. */
void cli_print_json(const json_t *value);

/* Text from a file or a file name, with control characters replaced, for a terminal. */
void cli_print_text(FILE *stream, const char *text);

/* The library names a setting in backquotes: "give `pixel-size`". Where the running command has an
 * option of that name, this puts the option in its place: "give --pixel-size". */
typedef struct {
    char text[2048];
} cli_message;

cli_message cli_with_options(const char *message);

/* Tells cli_with_options() the running command's options. Call it before any thread starts. */
void cli_name_options(const cli_option *own, const cli_option *common);

/* Any thread. One line on standard error: the program's name, `label`, and `message` with its
 * options, as cli_print_text() prints it. */
void cli_say(const char *label, const char *message);

/* Any thread. Wipes the progress bar, and says a warning. */
void cli_warn(const char *message);

/* For lp_context_params: says the warning, unless a sink takes it. */
void cli_on_warning(void *user, const char *message);

typedef struct {
    void (*take)(void *user, const char *message); /* NULL: there is no sink */
    void *user;
} cli_warning_sink;

/* No call may be using the context. */
void cli_divert_warnings(cli_warning_sink sink);

/* For lp_run_params: draws a progress bar on a terminal, and cancels after Ctrl-C. `user` is a
 * cli_progress that starts as {.label = ...}; cli_progress_end() wipes the bar. */
typedef struct {
    const char *label;
    double started, drawn;
} cli_progress;

bool cli_on_progress(void *user, uint64_t done, uint64_t total);
void cli_progress_end(void);
