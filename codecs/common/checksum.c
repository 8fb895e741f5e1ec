#include "codecs/common/checksum.h"

#include <libdeflate.h>

#include "engine/base/crc.h"
#include "engine/context.h"

enum { CHUNK_BYTES = 128 << 10, LEAST_SHARE_BYTES = 4 << 20, MOST_SHARES = 16 };

typedef uint32_t (*summer)(uint32_t sum, const void *data, size_t size);

typedef struct {
    const lp_file *file;
    summer add;
    uint64_t at, size;
    uint32_t sum;
    lp_thread_id thread;
    bool has_thread;
    lp_error error;
} share;

static void *sum_share(void *argument) {
    share *part = argument;
    lp_buffer chunk = {0};
    for (uint64_t done = 0; done < part->size; done += CHUNK_BYTES) {
        chunk.size = 0;
        if (lp_file_load(part->file, part->at + done, LP_MIN(part->size - done, CHUNK_BYTES),
                         &chunk, &part->error) != LP_OK)
            break;
        part->sum = part->add(part->sum, chunk.data, chunk.size);
    }
    lp_buffer_release(&chunk);
    return NULL;
}

/* What a CRC contributes to that of a text which goes on for `bytes` more. */
static uint32_t crc_before(uint32_t crc, uint64_t bytes) {
    return lp_crc_multiply(crc, lp_crc_power(LP_CRC_X8, bytes));
}

static lp_status sum_file(lp_context *ctx, const lp_file *file, uint64_t size, summer add,
                          uint32_t *sum, lp_error *err) {
    share shares[MOST_SHARES];
    uint32_t count =
        LP_CLAMP(size / LEAST_SHARE_BYTES, 1, LP_MIN(ctx->params.threads, MOST_SHARES));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t each = size / count, at = i * each;
        shares[i] = (share){.file = file, .add = add, .at = at};
        shares[i].size = i + 1 < count ? each : size - at;
        shares[i].has_thread = i && lp_thread_start(&shares[i].thread, sum_share, &shares[i]);
    }
    lp_status status = LP_OK;
    for (share *part = shares; part < shares + count; part++) {
        if (part->has_thread)
            lp_thread_join(part->thread);
        else
            sum_share(part);
        if (part->error.status != LP_OK)
            status = lp_fail(err, part->error.status, "%s", part->error.message);
        *sum = part->sum ^ (add == libdeflate_crc32 ? crc_before(*sum, part->size) : *sum);
    }
    return status;
}

lp_status lp_file_crc32(lp_context *ctx, const lp_file *file, uint64_t size, uint32_t *crc,
                        lp_error *err) {
    return sum_file(ctx, file, size, libdeflate_crc32, crc, err);
}

static uint32_t add_xor(uint32_t sum, const void *data, size_t size) {
    uint8_t all = (uint8_t)sum;
    for (size_t i = 0; i < size; i++)
        all ^= ((const uint8_t *)data)[i];
    return all;
}

lp_status lp_file_xor(lp_context *ctx, const lp_file *file, uint64_t size, uint32_t *sum,
                      lp_error *err) {
    *sum = 0;
    return sum_file(ctx, file, size, add_xor, sum, err);
}
