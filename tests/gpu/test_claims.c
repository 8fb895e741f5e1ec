/* How the runs of a context share its streams. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "engine/run/claims.h"
#include "tests/support/support.h"

TestSuite(gpu_claims, .timeout = 120);

typedef struct {
    lp_claims claims;
    uint32_t stream, timeline;
    atomic_bool had_its_turn;
} rival;

static void *claim_once(void *argument) {
    rival *self = argument;
    self->stream = lp_claim_stream(&self->claims);
    self->timeline = self->claims.timeline;
    self->had_its_turn = true;
    lp_release_stream(&self->claims, self->stream);
    return NULL;
}

Test(gpu_claims, a_run_that_waits_gets_the_next_stream_and_its_own_timeline) {
    lp_context *ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA, .streams = 2});
    ASSERT_OK(lp_context_open_device(ctx, &err));
    lp_device_times times[2] = {0};
    lp_claims own = {.ctx = ctx, .times = &times[0]};
    rival other = {.claims = {.ctx = ctx, .times = &times[1]}};
    cr_assert_eq(lp_claim_stream(&own), 0);
    cr_assert_eq(lp_claim_stream(&own), 1);
    cr_assert(!lp_stream_is_awaited(&own));

    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, claim_once, &other), 0);
    while (!lp_stream_is_awaited(&own))
        usleep(100);
    lp_release_stream(&own, 1);
    cr_assert_eq(lp_claim_stream(&own), 1);
    cr_assert(other.had_its_turn);
    pthread_join(thread, NULL);
    cr_assert_eq(other.stream, 1);
    cr_assert_neq(other.timeline, own.timeline);

    lp_release_stream(&own, 0);
    lp_release_stream(&own, 1);
    lp_context_destroy(ctx);
}
