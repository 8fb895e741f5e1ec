/* When `auto` starts the GPU, for passes whose timings are made up. */
#include "engine/run/forecast.h"
#include "tests/support/support.h"

enum { LAYERS = 1000, DONE = 100, WORKERS = 10, FILE_BYTES = 1000000 };

typedef struct {
    double decode, filter, write; /* seconds of one core that the whole pass would take */
    double loaded;                /* the share of the file that the first tenth has taken */
    bool warm;
    int earlier; /* passes like it in the same context */
} scene;

static bool starts(scene given) {
    static const lp_kernel parallel = {.name = "any"}, ordered = {.name = "write", .ordered = true};
    lp_task tasks[] = {{.def.kernel = &parallel}, {.def.kernel = &ordered}};
    lp_range all = {0, LAYERS};
    lp_stage stages[] = {{.task = &tasks[0], .layers = all},
                         {.task = &tasks[0], .layers = all, .on_device = true},
                         {.task = &tasks[1], .layers = all}};
    lp_context ctx = {.device = given.warm ? (lp_device *)&given : NULL};
    lp_reader input = {.stack.layer_count = LAYERS, .file.size = FILE_BYTES};
    input.file.loaded_bytes = (uint64_t)(given.loaded * FILE_BYTES);
    lp_runner run = {.ctx = &ctx, .plan.input = &input};
    lp_pass pass = {.stages = stages, .stage_count = LP_COUNT(stages), .steps = all};
    lp_stage_progress progress[LP_COUNT(stages)] = {0};
    lp_scheduler scheduler = {
        .run = &run, .pass = &pass, .progress = progress, .worker_count = WORKERS};
    lp_forecast forecast = {.scheduler = &scheduler};
    const double seconds[] = {given.decode, given.filter, given.write};
    for (int i = 0; i <= given.earlier; i++) {
        scheduler.oldest = scheduler.next = i < given.earlier ? LAYERS : DONE;
        for (size_t k = 0; k < LP_COUNT(progress); k++) {
            progress[k].layers_done = scheduler.next;
            progress[k].nanoseconds = (uint64_t)(1e9 * seconds[k] * scheduler.next / LAYERS);
        }
        if (i < given.earlier)
            lp_forecast_look_back(&forecast);
    }
    return lp_forecast_favours_device(&forecast);
}

Test(forecast, a_cold_gpu_starts_only_for_heavy_work) {
    cr_assert(starts((scene){.decode = 0.4, .filter = 10, .write = 0.1}));
    cr_assert(!starts((scene){.decode = 0.4, .filter = 2}));
    cr_assert(starts((scene){.decode = 0.4, .filter = 2, .warm = true}));
}

Test(forecast, it_is_no_help_to_a_pass_that_waits_for_its_writer) {
    cr_assert(!starts((scene){.decode = 0.4, .filter = 10, .write = 1, .warm = true}));
}

Test(forecast, large_layers_at_the_bottom_do_not_stand_for_the_rest) {
    cr_assert(starts((scene){.decode = 0.4, .filter = 6, .loaded = 0.1}));
    cr_assert(!starts((scene){.decode = 0.4, .filter = 6, .loaded = 0.2}));
}

Test(forecast, many_light_passes_add_up) {
    cr_assert(!starts((scene){.decode = 0.4, .filter = 1.5, .earlier = 10}));
    cr_assert(starts((scene){.decode = 0.4, .filter = 1.5, .earlier = 30}));
    cr_assert(!starts((scene){.decode = 0.4, .filter = 2, .write = 0.3, .earlier = 30}));
}

Test(forecast, a_batch_of_middling_passes_starts_it_with_the_second) {
    cr_assert(!starts((scene){.decode = 0.4, .filter = 3}));
    cr_assert(starts((scene){.decode = 0.4, .filter = 3, .earlier = 1}));
}
