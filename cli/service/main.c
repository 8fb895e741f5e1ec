/* layerpipe-service. docs/service.md is its manual, and says how its parts fit together. */
#include <string.h>

#include "cli/service/commands.h"
#include "cli/service/exec/runner.h"
#include "cli/service/views/open_views.h"

int main(int argc, char **argv) {
    static const cli_command *const commands[] = {&cli_serve_command, &cli_worker_command, NULL};
    if (argc == 2 && strcmp(argv[1], "engine") == 0)
        return engine_main();
    if (argc == 2 && strcmp(argv[1], "view") == 0)
        return view_main();
    return cli_main(commands, argc, argv);
}
