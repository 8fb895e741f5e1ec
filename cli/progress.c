/* The progress bar. */
#include <stdatomic.h>
#include <string.h>

#include "cli.h"

static const double quiet_seconds = 0.15, redraw_seconds = 0.08;

static atomic_bool bar_shown;

static void draw(const cli_progress *progress, uint64_t done, uint64_t total, double seconds) {
    enum { CELLS = 20, FIGURES_WIDTH = 62 };
    char bar[CELLS + 1] = "", label[64];
    memset(bar, '-', CELLS);
    memset(bar, '#', CELLS * done / total);
    int room = cli_terminal_columns(stderr) - FIGURES_WIDTH;
    snprintf(label, sizeof label, "%.*s", room > 0 ? room : 0, lp_path_name(progress->label));
    double rate = (double)done / seconds;
    cli_lock_stderr();
    fputs("\r", stderr);
    cli_print_text(stderr, label);
    fprintf(stderr, " [%s] %3d%%  %.0f layers/s  %.0f s left\033[K", bar, (int)(100 * done / total),
            rate, (double)(total - done) / rate);
    bar_shown = true;
    cli_unlock_stderr();
}

bool cli_on_progress(void *user, uint64_t done, uint64_t total) {
    cli_progress *progress = user;
    double now = cli_now();
    if (progress->started == 0) {
        progress->started = now;
        fflush(stdout); /* the results of a batch's earlier files */
    }
    if (done && done <= total && now - progress->started > quiet_seconds &&
        now - progress->drawn > redraw_seconds && cli_terminal_columns(stderr)) {
        progress->drawn = now;
        draw(progress, done, total, now - progress->started);
    }
    return !cli_interrupted();
}

void cli_progress_end(void) {
    if (!atomic_exchange(&bar_shown, false))
        return;
    cli_lock_stderr();
    fputs("\r\033[K", stderr);
    cli_unlock_stderr();
}
