#include "cli/view/command.h"

static const cli_option options[] = {
    {"listen", 0, "HOST:PORT", "A loopback address. Default: 127.0.0.1 with any free port"},
    {"no-browser", 0, NULL, "Only print the page's address"},
    {"only", 0, "KINDS", "Look only for these, such as island,trap"},
    {"printer", 0, "NAME", "Judge the file against this printer"},
    {"set", 0, "NAME=VALUE", "Change a setting of the check; see `layerpipe ops check`"},
    {0}};

const cli_command cli_view_command = {
    .name = "view",
    .operands = "[FILE]",
    .summary = "See a print in 3D and layer by layer in your browser, and mend it by clicking.",
    .options = options,
    .max_operands = 1,
    .run = run_view};
