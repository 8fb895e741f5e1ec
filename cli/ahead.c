/* On a GPU, a file waits for its ordered tasks while many cores idle. So the next file starts
 * meanwhile, on a thread of its own and on the same context.
 *
 * These hold throughout:
 *
 * 1. At most two files are under way. The current one is the earliest that is yet to be shown. Only
 *    it draws a progress bar, and only the main thread prints anything else.
 * 2. The next file starts once this one is current and a quarter done, so that the two do not start
 *    and end in step. Those conditions are met in either order, and on different threads. The
 *    thread that meets the second starts the file, so no thread waits except to join another.
 * 3. A warning is kept for the file whose path it begins with, and is printed before its result.
 * 4. The two files share the memory and the GPU, so one may cause the other to fail. If the current
 *    file fails in company, or a warning names neither file or both, then both results are dropped
 *    and the current file is done again alone. So are all the rest, unless it fails alone too. */
#include "ahead.h"

#include <stdatomic.h>
#include <string.h>

typedef struct batch batch;

typedef struct {
    batch *all;
    void *result;
    const char *_Atomic path; /* NULL: no file is under way here */
    size_t index;
    lp_status status;
    json_t *warnings;
    cli_progress progress;
    cli_thread thread;
    bool has_thread, is_well_on;
    atomic_int conditions_met; /* of the two in invariant 2 */
} slot;

struct batch {
    const json_t *inputs;
    const cli_file_work *work;
    slot slots[2]; /* for the even files and the odd ones */
    atomic_size_t current;
    atomic_bool works_ahead, has_stray_warning;
};

static const char *path_at(const batch *all, size_t index) {
    return json_string_value(json_array_get(all->inputs, index));
}

static bool is_about(const char *message, const char *path) {
    return path && strncmp(message, path, strlen(path)) == 0 && message[strlen(path)] == ':';
}

static void keep_warning(void *user, const char *message) {
    batch *all = user;
    bool even = is_about(message, all->slots[0].path), odd = is_about(message, all->slots[1].path);
    if (even == odd ||
        json_array_append_new(all->slots[odd].warnings, json_string_nocheck(message)) != 0)
        all->has_stray_warning = true;
}

/* No file is under way. */
static void set_working_ahead(batch *all, bool works_ahead) {
    all->works_ahead = works_ahead;
    all->has_stray_warning = false;
    cli_divert_warnings((cli_warning_sink){works_ahead ? keep_warning : NULL, all});
}

static slot *fill_slot(batch *all, size_t index) {
    slot *self = &all->slots[index % 2];
    self->index = index;
    self->warnings = json_array();
    self->progress = (cli_progress){.label = path_at(all, index)};
    self->has_thread = self->is_well_on = false;
    self->conditions_met = 0;
    self->path = path_at(all, index);
    return self;
}

static void empty_slot(slot *self) {
    self->path = NULL;
    json_decref(self->warnings);
}

static void work_on(void *argument);

static void meet_condition(slot *self) {
    batch *all = self->all;
    if (++self->conditions_met != 2 || !all->works_ahead || !path_at(all, self->index + 1))
        return;
    slot *next = fill_slot(all, self->index + 1);
    next->thread = (cli_thread){.body = work_on, .argument = next};
    next->has_thread = cli_thread_start(&next->thread);
    if (!next->has_thread)
        empty_slot(next);
}

static bool on_progress(void *user, uint64_t done, uint64_t total) {
    slot *self = user;
    if (self->progress.started == 0)
        self->progress.started = cli_now();
    if (!self->is_well_on && done >= total / 4) {
        self->is_well_on = true;
        meet_condition(self);
    }
    if (self->all->current == self->index)
        return cli_on_progress(&self->progress, done, total);
    return self->all->works_ahead && !cli_interrupted();
}

static void work_on(void *argument) {
    slot *self = argument;
    const cli_file_work *work = self->all->work;
    self->status = work->work(work->user, self->path, on_progress, self, self->result);
}

static void drop_result(slot *self) {
    self->all->work->release(self->result);
    empty_slot(self);
}

/* Cancels the file at `index`, if it has started ahead of its turn. */
static void cancel(batch *all, size_t index) {
    slot *self = &all->slots[index % 2];
    all->works_ahead = false;
    if (!self->path)
        return;
    cli_thread_join(&self->thread);
    drop_result(self);
}

static bool is_in_doubt(const slot *self) {
    const batch *all = self->all;
    bool had_company = self->has_thread || all->slots[(self->index + 1) % 2].path;
    return self->status != LP_ERR_CANCELLED &&
           (all->has_stray_warning || (self->status != LP_OK && had_company));
}

static void redo_alone(slot *self) {
    batch *all = self->all;
    bool had_stray_warning = all->has_stray_warning;
    cancel(all, self->index + 1);
    drop_result(self);
    set_working_ahead(all, false);
    work_on(fill_slot(all, self->index));
    set_working_ahead(all, !had_stray_warning && self->status != LP_OK);
}

static void finish_file(batch *all, size_t index) {
    slot *self = all->slots[index % 2].path ? &all->slots[index % 2] : fill_slot(all, index);
    all->current = index;
    meet_condition(self);
    if (self->has_thread)
        cli_thread_join(&self->thread);
    else
        work_on(self);
    if (is_in_doubt(self))
        redo_alone(self);
    cli_progress_end();
    for (size_t i = 0; i < json_array_size(self->warnings); i++)
        cli_warn(json_string_value(json_array_get(self->warnings, i)));
    all->work->show(all->work->user, self->path, self->result);
    drop_result(self);
}

void cli_work_through(const json_t *inputs, const cli_file_work *work, bool works_ahead) {
    batch all = {.inputs = inputs, .work = work};
    for (int i = 0; i < 2; i++)
        all.slots[i] = (slot){.all = &all, .result = work->results[i]};
    set_working_ahead(&all, works_ahead && json_array_size(inputs) > 1);
    size_t index = 0;
    for (; index < json_array_size(inputs) && !cli_interrupted(); index++)
        finish_file(&all, index);
    cancel(&all, index);
    set_working_ahead(&all, false);
}

static uint32_t count_cores(void) {
    lp_context *plain;
    if (lp_context_create(NULL, &plain, NULL) != LP_OK)
        return 0;
    uint32_t cores = lp_context_threads(plain);
    lp_context_destroy(plain);
    return cores;
}

/* A second file needs idle cores. There are none on the CPU back end, or with very few threads.
 * Each file has workers of its own, so two would break a --threads that is below the number of
 * cores. */
bool cli_working_ahead_pays(const cli_call *call) {
    enum { FEWEST_THREADS = 4 };
    uint32_t threads = lp_context_threads(call->ctx);
    if (call->context_params.backend != LP_BACKEND_CUDA || threads < FEWEST_THREADS)
        return false;
    uint32_t cores = count_cores();
    return cores > 1 && cores <= threads;
}
