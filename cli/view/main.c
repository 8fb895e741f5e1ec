/* layerpipe-view. */
#include "cli/view/command.h"

int main(int argc, char **argv) {
    static const cli_command *const commands[] = {&cli_view_command, NULL};
    return cli_main(commands, argc, argv);
}
