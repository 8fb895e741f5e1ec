#include "engine/io/file_sum.h"

#include <stdlib.h>

#include "engine/context.h"

struct lp_file_sum {
    lp_thread_id thread;
    lp_mutex lock;
    bool is_joined, agrees;
    lp_error failure;
};

/* Its reading is no part of a job's timings. */
static lp_status compare_sums(const lp_reader *reader, bool *agrees, lp_error *err) {
    lp_file untimed = {
        .read_at = reader->file.read_at, .user = reader->file.user, .size = reader->file.size};
    return reader->check_file_sum(reader, &untimed, agrees, err);
}

static void *sum_in_background(void *argument) {
    const lp_reader *reader = argument;
    compare_sums(reader, &reader->file_sum->agrees, &reader->file_sum->failure);
    return NULL;
}

lp_status lp_file_sum_start(lp_reader *reader, bool may_defer, lp_error *err) {
    const lp_context_params *context = &reader->ctx->params;
    if (!reader->check_file_sum || (reader->params.ignore_checksums && !context->on_warning))
        return LP_OK;
    if (may_defer && context->threads > 1) {
        lp_file_sum *sum = reader->file_sum = calloc(1, sizeof *sum);
        if (!sum)
            return lp_fail_memory(err);
        if (lp_thread_start(&sum->thread, sum_in_background, reader))
            return LP_OK;
        free(sum);
        reader->file_sum = NULL;
    }
    bool agrees;
    LP_TRY(compare_sums(reader, &agrees, err));
    return agrees ? LP_OK : lp_reader_bad_checksum(reader, LP_WHOLE_FILE, err);
}

lp_status lp_reader_confirm(const lp_reader *reader, lp_status work, lp_error *err) {
    lp_file_sum *sum = reader ? reader->file_sum : NULL;
    if (!sum || work == LP_ERR_CANCELLED)
        return work;
    lp_mutex_lock(&sum->lock);
    if (!sum->is_joined) {
        lp_thread_join(sum->thread);
        if (sum->failure.status == LP_OK && !sum->agrees)
            lp_reader_bad_checksum(reader, LP_WHOLE_FILE, &sum->failure);
    }
    sum->is_joined = true;
    lp_mutex_unlock(&sum->lock);
    if (sum->failure.status == LP_OK)
        return work;
    return lp_fail(err, sum->failure.status, "%s: %s", reader->file.path, sum->failure.message);
}

void lp_file_sum_stop(lp_reader *reader) {
    __atomic_store_n(&reader->is_closing, true, __ATOMIC_RELAXED);
    if (reader->file_sum && !reader->file_sum->is_joined)
        lp_thread_join(reader->file_sum->thread);
    free(reader->file_sum);
}
