/* Overlaps on the GPU: threads list their contacts, and a sort brings each pair's together. */
#include "ops/regions/enclosed.h"
#include "ops/regions/labels.h"
#include "ops/regions/pieces.cuh"

struct overlapping {
    lp_device_view view;
    uint32_t label_bits; /* a key is the layer's index, the upper label and the lower label */
    uint32_t *listed;    /* how many contacts were found, though there may have been no room */
    size_t contacts;     /* the room, and then that count */
    uint64_t *keys;
    uint32_t *pixels; /* of each contact; later, of all before it */
    uint32_t *pairs;  /* for each contact, how many pairs begin before it */
    uint32_t *heads;  /* each pair's first contact */
    uint32_t *starts; /* each layer's first pair, and the end of the last; then each layer's count
                         of regions */
};

static __device__ void list_contact(const overlapping &job, uint64_t key, uint32_t pixels) {
    uint32_t place = atomicAdd(job.listed, 1U);
    if (place < job.contacts) {
        job.keys[place] = key;
        job.pixels[place] = pixels;
    }
}

/* `find(add)` calls `add(upper, lower, pixels)` for each of the calling thread's contacts. */
template <typename Find> static __device__ void sum_in_block(const overlapping &job, Find find) {
    __shared__ unsigned long long keys[LP_BLOCK];
    __shared__ uint32_t sums[LP_BLOCK];
    keys[threadIdx.x] = ~0ULL;
    sums[threadIdx.x] = 0;
    __syncthreads();
    find([&](uint32_t upper, uint32_t lower, uint32_t pixels) {
        const unsigned long long key =
            ((uint64_t)blockIdx.y << job.label_bits | upper) << job.label_bits | lower;
        const uint32_t slot = (2 * upper + lower) % LP_BLOCK;
        if (lp_claim_slot(&keys[slot], key))
            atomicAdd(&sums[slot], pixels);
        else
            list_contact(job, key, pixels);
    });
    __syncthreads();
    if (sums[threadIdx.x])
        list_contact(job, keys[threadIdx.x], sums[threadIdx.x]);
}

static __global__ void list_contacts(overlapping job) {
    const lp_layer *lower_mask = lp_view_layer(job.view, blockIdx.y, 2);
    const uint32_t *uppers = lp_view_labels(job.view, 1)->of_run;
    const uint32_t *lowers = lp_view_labels(job.view, 3)->of_run;
    sum_in_block(job, [&](auto add) {
        for (lp_piece run = lp_piece_start(lp_view_layer(job.view, blockIdx.y, 0));
             lp_piece_next(&run);) {
            const uint32_t upper = uppers[run.index];
            if (upper == LP_NO_REGION)
                continue;
            lp_piece_locate(&run);
            lp_visit_runs(lower_mask, run.y, run.start, run.end, run.solid,
                          [&](uint32_t below, uint32_t start, uint32_t end) {
                              add(upper, lowers[below], end - start);
                          });
        }
    });
}

/* A thread takes one enclosed gap of each mask. */
static __global__ void list_enclosed_contacts(overlapping job) {
    const lp_enclosed upper = {lp_view_layer(job.view, blockIdx.y, 0), lp_view_labels(job.view, 1)};
    const lp_enclosed lower = {lp_view_layer(job.view, blockIdx.y, 2), lp_view_labels(job.view, 3)};
    const size_t i = lp_thread_index();
    sum_in_block(job, [&](auto add) {
        if (i < upper.labels->run_count) {
            const lp_enclosed_gap gap = lp_enclosed_gaps(upper.labels)[i];
            uint32_t next = lp_enclosed_find(lower.labels, gap.start, gap.y);
            if (uint32_t pixels = lp_pixels_outside(gap, lower, next))
                add(upper.labels->of_run[i], LP_OUTER_VOID, pixels);
            for (uint32_t pixels; (pixels = lp_enclosed_shared(gap, lower.labels, next)) != 0;
                 next++)
                add(upper.labels->of_run[i], lower.labels->of_run[next], pixels);
        }
        if (i < lower.labels->run_count) {
            const lp_enclosed_gap gap = lp_enclosed_gaps(lower.labels)[i];
            const uint32_t before = lp_enclosed_find(upper.labels, gap.start, gap.y);
            if (uint32_t pixels = lp_pixels_outside(gap, upper, before))
                add(LP_OUTER_VOID, lower.labels->of_run[i], pixels);
        }
    });
}

static __global__ void mark_heads(overlapping job) {
    size_t i = lp_thread_index();
    if (i < job.contacts)
        job.pairs[i] = i == 0 || job.keys[i] != job.keys[i - 1];
}

static __global__ void gather_heads(overlapping job) {
    size_t i = lp_thread_index();
    if (i == job.contacts || (i < job.contacts && job.pairs[i] != job.pairs[i + 1]))
        job.heads[job.pairs[i]] = (uint32_t)i;
    if (i > job.view.count)
        return;
    size_t before = 0; /* contacts of lower layers */
    for (size_t count = job.contacts + 1; count > 1; count -= count / 2)
        before += job.keys[before + count / 2 - 1] >> 2 * job.label_bits < i ? count / 2 : 0;
    job.starts[i] = job.pairs[before];
    if (i < job.view.count)
        job.starts[job.view.count + 1 + i] =
            ((const lp_labels *)lp_view_input(job.view, (uint32_t)i, 1))->region_count;
}

static __global__ void write_overlaps(overlapping job, void *const *results) {
    lp_regions *list = (lp_regions *)results[blockIdx.y];
    uint32_t first = job.starts[blockIdx.y], count = job.starts[blockIdx.y + 1] - first;
    size_t i = lp_thread_index();
    const lp_labels *labels = lp_view_labels(job.view, 1);
    if (i == 0) {
        list->count = labels->region_count;
        list->overlap_count = count;
    }
    if (i < labels->region_count)
        list->regions[i] = lp_labels_regions(labels)[i];
    if (i >= count)
        return;
    uint32_t head = job.heads[first + i], next = job.heads[first + i + 1];
    uint64_t key = job.keys[head], low = (UINT64_C(1) << job.label_bits) - 1;
    ((lp_overlap *)(list->regions + labels->region_count))[i] = {
        (uint32_t)(key >> job.label_bits & low), (uint32_t)(key & low),
        job.pixels[next] - job.pixels[head]};
}

static uint32_t bits_for(size_t count) {
    uint32_t bits = 1;
    while (count > (size_t)1 << bits)
        bits++;
    return bits;
}

/* How a batch's contacts are listed, and the most that its layers may have. */
struct contact_rule {
    void (*kernel)(overlapping job);
    size_t threads, regions; /* of one layer */
    size_t contacts;         /* of all */
};

static lp_status sort_contacts(lp_device_work *work, contact_rule most, overlapping *job) {
    uint32_t count = work->view.count;
    job->label_bits = bits_for(most.regions);
    uint32_t key_bits = bits_for(count) + 2 * job->label_bits;
    if (key_bits >= 64 || most.contacts > UINT32_MAX)
        return lp_fail(work->err, LP_ERR_MEMORY, "the layers have too many regions for the GPU");

    /* Few runs leave a contact of their own, unless the masks are dithered. Which ones do depends
     * on the order of the threads, so a second try has room to spare. */
    LP_TRY(lp_device_array(work, 1, &job->listed));
    for (size_t room = most.contacts / 16;;
         room = LP_MIN(job->contacts / 8 * 9 + 8, most.contacts)) {
        const uint32_t *listed;
        job->contacts = room;
        LP_TRY(lp_device_array(work, room, &job->keys));
        LP_TRY(lp_device_array(work, room + 1, &job->pixels));
        LP_TRY(lp_device_fill(work, job->listed, 0, sizeof *job->listed));
        LP_TRY(lp_launch(work, "listing contacts", most.kernel,
                         dim3(lp_block_count(most.threads), count), LP_BLOCK, *job));
        LP_TRY(lp_device_read(work, job->listed, 1, 1, &listed));
        job->contacts = *listed;
        if (job->contacts <= room)
            break;
    }
    return lp_device_sort(work, &job->keys, &job->pixels, job->contacts, (int)key_bits);
}

static lp_status find_overlaps(lp_device_work *work, contact_rule rule) {
    uint32_t count = work->view.count, most = 1;
    overlapping job = {};
    job.view = work->view;
    LP_TRY(sort_contacts(work, rule, &job));

    LP_TRY(lp_device_array(work, job.contacts + 1, &job.pairs));
    LP_TRY(lp_device_array(work, job.contacts + 1, &job.heads));
    LP_TRY(lp_device_array(work, 2 * count + 1, &job.starts));
    LP_LAUNCH(work, mark_heads, job.contacts, job);
    LP_TRY(lp_device_scan(work, job.pairs, job.contacts));
    LP_TRY(lp_device_scan(work, job.pixels, job.contacts));
    LP_LAUNCH(work, gather_heads, LP_MAX(job.contacts, count) + 1, job);

    const uint32_t *starts;
    size_t *sizes;
    void *const *results;
    LP_TRY(lp_device_read(work, job.starts, 2 * count + 1, 1, &starts));
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t regions = starts[count + 1 + i], overlaps = starts[i + 1] - starts[i];
        sizes[i] = lp_regions_bytes(regions, overlaps);
        most = LP_MAX(most, LP_MAX(regions, overlaps));
    }
    LP_TRY(lp_device_results(work, sizes, &results));
    LP_LAUNCH_LAYERS(work, write_overlaps, most, job, results);
    return LP_OK;
}

lp_status lp_overlap_cuda(lp_device_work *work) {
    contact_rule rule = {list_contacts, lp_piece_threads(lp_device_most_runs(work, 0)), 0, 0};
    for (uint32_t i = 0; i < work->view.count; i++)
        for (uint32_t mask = 0; mask < 4; mask += 2) {
            rule.regions = LP_MAX(rule.regions, lp_device_regions(work, i, mask));
            rule.contacts += lp_device_runs(work, i, mask);
        }
    return find_overlaps(work, rule);
}

/* The labels' size bounds their gaps, and each region but the outside has one. A gap may meet the
 * outside, and else there are fewer contacts than gaps in both masks together. */
lp_status lp_enclosed_overlap_cuda(lp_device_work *work) {
    contact_rule rule = {list_enclosed_contacts, 1, 1, 0};
    for (uint32_t i = 0; i < work->view.count; i++)
        for (uint32_t labels = 1; labels < 4; labels += 2) {
            const size_t bytes = work->in[(size_t)i * work->view.in_count + labels].size;
            const size_t gaps = bytes / (lp_enclosed_bytes(1, 0) - lp_enclosed_bytes(0, 0));
            rule.regions = rule.threads = LP_MAX(rule.threads, gaps + 1);
            rule.contacts += 2 * gaps;
        }
    return find_overlaps(work, rule);
}
