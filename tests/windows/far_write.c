/* Writes an output with a hole of 5 GiB in it, and patches its start as a writer does.
 * A real file of that size would take too long. Usage: far_write OUTPUT */
#include <stdio.h>

#include "engine/base/file.h"

int main(int argc, char **argv) {
    lp_output output;
    lp_error err;
    bool failed = lp_output_open(&output, argv[argc - 1], false, &err) ||
                  lp_output_patch(&output, 5ULL << 30, "far", 3, &err) ||
                  lp_output_append(&output, " end", 4, &err) ||
                  lp_output_patch(&output, 0, "near", 4, &err) || lp_output_flush(&output, &err) ||
                  lp_output_commit(&output, &err);
    lp_output_close(&output);
    if (failed)
        puts(err.message);
    return failed;
}
