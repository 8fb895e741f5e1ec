/* Lists of regions on the GPU: alone, with their overlaps, or with the regions that hold them. */
#include "ops/regions/labels.h"
#include "ops/regions/pieces.cuh"

static __device__ const lp_labels *labels_of(const lp_device_view &view, uint32_t input) {
    return (const lp_labels *)lp_view_input(view, blockIdx.y, input);
}

static __global__ void gather_counts(lp_device_view view, uint32_t *counts) {
    if (lp_thread_index() == 0)
        counts[blockIdx.y] = labels_of(view, 0)->region_count;
}

/* The number of regions in each layer of an input, on the host, and the largest of them. Labels
 * that follow their mask tell it by their size, which spares a wait for the GPU. */
static lp_status count_regions(lp_device_work *work, uint32_t input, const uint32_t **counts,
                               uint32_t *most) {
    uint32_t *gathered;
    if (input) {
        LP_TRY(lp_device_host_array(work, work->view.count, &gathered));
        for (uint32_t i = 0; i < work->view.count; i++)
            gathered[i] = (uint32_t)lp_device_regions(work, i, input - 1);
        *counts = gathered;
    } else {
        LP_TRY(lp_device_array(work, work->view.count, &gathered));
        LP_LAUNCH_LAYERS(work, gather_counts, 1, work->view, gathered);
        LP_TRY(lp_device_read(work, gathered, work->view.count, 1, counts));
    }
    *most = 1;
    for (uint32_t i = 0; i < work->view.count; i++)
        *most = LP_MAX(*most, (*counts)[i]);
    return LP_OK;
}

static __global__ void copy_regions(lp_device_view view, uint32_t input, void *const *results) {
    const lp_labels *labels = labels_of(view, input);
    lp_regions *list = (lp_regions *)results[blockIdx.y];
    size_t i = lp_thread_index();
    if (i == 0) {
        list->count = labels->region_count;
        list->overlap_count = 0;
    }
    if (i < labels->region_count)
        list->regions[i] = lp_labels_regions(labels)[i];
}

/* Makes the results, with room for overlaps if `starts` (host) says where each layer's begin. */
static lp_status list_regions(lp_device_work *work, uint32_t input, const uint32_t *starts,
                              void *const **results) {
    const uint32_t *counts;
    uint32_t most;
    size_t *sizes;
    LP_TRY(count_regions(work, input, &counts, &most));
    LP_TRY(lp_device_host_array(work, work->view.count, &sizes));
    for (uint32_t i = 0; i < work->view.count; i++)
        sizes[i] = lp_regions_bytes(counts[i], starts ? starts[i + 1] - starts[i] : 0);
    LP_TRY(lp_device_results(work, sizes, results));
    LP_LAUNCH_LAYERS(work, copy_regions, most, work->view, input, *results);
    return LP_OK;
}

lp_status lp_list_cuda(lp_device_work *work) {
    void *const *results;
    return list_regions(work, 0, NULL, &results);
}

/* ---- Locating ---- */

static __global__ void locate_regions(lp_device_view view, void *const *results) {
    const lp_labels *inner = labels_of(view, 0);
    size_t i = lp_thread_index();
    if (i >= inner->region_count)
        return;
    const lp_region *region = &lp_labels_regions(inner)[i];
    ((uint32_t *)results[blockIdx.y])[i] = lp_labels_at(
        labels_of(view, 2), lp_view_layer(view, blockIdx.y, 1), region->first_x, region->top);
}

/* Makes results of `size` bytes for each region of an input. */
static lp_status one_for_each(lp_device_work *work, uint32_t input, size_t size, uint32_t *most,
                              void *const **results) {
    const uint32_t *counts;
    size_t *sizes;
    LP_TRY(count_regions(work, input, &counts, most));
    LP_TRY(lp_device_host_array(work, work->view.count, &sizes));
    for (uint32_t i = 0; i < work->view.count; i++)
        sizes[i] = size * counts[i];
    return lp_device_results(work, sizes, results);
}

lp_status lp_locate_cuda(lp_device_work *work) {
    uint32_t most;
    void *const *results;
    LP_TRY(one_for_each(work, 0, sizeof(uint32_t), &most, &results));
    LP_LAUNCH_LAYERS(work, locate_regions, most, work->view, results);
    return LP_OK;
}

static __global__ void find_middles(lp_device_view view, void *const *results) {
    const lp_labels *labels = labels_of(view, 1);
    size_t i = lp_thread_index();
    if (i < labels->region_count)
        ((uint16_t *)results[blockIdx.y])[i] =
            lp_region_middle_x(labels, lp_view_layer(view, blockIdx.y, 0), (uint32_t)i);
}

lp_status lp_middles_cuda(lp_device_work *work) {
    uint32_t most;
    void *const *results;
    LP_TRY(one_for_each(work, 1, sizeof(uint16_t), &most, &results));
    LP_LAUNCH_LAYERS(work, find_middles, most, work->view, results);
    return LP_OK;
}

/* ---- Moments ---- */

static __global__ void clear_moments(lp_device_view view, void *const *results) {
    if (lp_thread_index() < labels_of(view, 1)->region_count)
        ((lp_moments *)results[blockIdx.y])[lp_thread_index()] = {};
}

static __global__ void add_moments(lp_device_view view, void *const *results) {
    lp_piece run = lp_piece_start(lp_view_layer(view, blockIdx.y, 0));
    while (lp_piece_next(&run)) {
        uint32_t label = labels_of(view, 1)->of_run[run.index];
        if (label == LP_NO_REGION)
            continue;
        lp_piece_locate(&run);
        lp_moments *whole = (lp_moments *)results[blockIdx.y] + label;
        lp_moments part = lp_run_moments(run.start, run.end, run.y);
        atomicAdd((unsigned long long *)&whole->x, (unsigned long long)part.x);
        atomicAdd((unsigned long long *)&whole->y, (unsigned long long)part.y);
    }
}

lp_status lp_moments_cuda(lp_device_work *work) {
    uint32_t most;
    void *const *results;
    LP_TRY(one_for_each(work, 1, sizeof(lp_moments), &most, &results));
    LP_LAUNCH_LAYERS(work, clear_moments, most, work->view, results);
    LP_LAUNCH_LAYERS(work, add_moments, lp_piece_threads(lp_device_most_runs(work, 0)), work->view,
                     results);
    return LP_OK;
}

/* ---- Overlaps: pieces list their contacts, and a sort brings those of one pair together ---- */

struct overlapping {
    lp_device_view view;
    uint32_t label_bits; /* a key is the layer's index, the upper label and the lower label */
    uint32_t *listed;    /* how many contacts were found, though there may have been no room */
    size_t contacts;     /* the room, and then that count */
    uint64_t *keys;
    uint32_t *pixels; /* of each contact; later, of all before it */
    uint32_t *pairs;  /* for each contact, how many pairs begin before it */
    uint32_t *heads;  /* each pair's first contact */
    uint32_t *starts; /* each layer's first pair */
};

static __device__ void list_contact(const overlapping &job, uint64_t key, uint32_t pixels) {
    uint32_t place = atomicAdd(job.listed, 1U);
    if (place < job.contacts) {
        job.keys[place] = key;
        job.pixels[place] = pixels;
    }
}

static __global__ void list_contacts(overlapping job) {
    __shared__ unsigned long long keys[LP_BLOCK];
    __shared__ uint32_t pixels[LP_BLOCK];
    keys[threadIdx.x] = ~0ULL;
    pixels[threadIdx.x] = 0;
    __syncthreads();
    const lp_layer *lower_mask = lp_view_layer(job.view, blockIdx.y, 2);
    const uint32_t *uppers = labels_of(job.view, 1)->of_run;
    const uint32_t *lowers = labels_of(job.view, 3)->of_run;
    for (lp_piece run = lp_piece_start(lp_view_layer(job.view, blockIdx.y, 0));
         lp_piece_next(&run);) {
        uint32_t upper = uppers[run.index];
        if (upper == LP_NO_REGION)
            continue;
        lp_piece_locate(&run);
        uint64_t prefix = ((uint64_t)blockIdx.y << job.label_bits | upper) << job.label_bits;
        lp_visit_runs(lower_mask, run.y, run.start, run.end, run.solid,
                      [&](uint32_t below, uint32_t start, uint32_t end) {
                          unsigned long long key = prefix | lowers[below];
                          uint32_t slot = (2 * upper + lowers[below]) % LP_BLOCK;
                          if (lp_claim_slot(&keys[slot], key))
                              atomicAdd(&pixels[slot], end - start);
                          else
                              list_contact(job, key, end - start);
                      });
    }
    __syncthreads();
    if (pixels[threadIdx.x])
        list_contact(job, keys[threadIdx.x], pixels[threadIdx.x]);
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
}

static __global__ void write_overlaps(overlapping job, void *const *results) {
    lp_regions *list = (lp_regions *)results[blockIdx.y];
    uint32_t first = job.starts[blockIdx.y], count = job.starts[blockIdx.y + 1] - first;
    size_t i = lp_thread_index();
    if (i == 0)
        list->overlap_count = count;
    if (i >= count)
        return;
    uint32_t head = job.heads[first + i], next = job.heads[first + i + 1];
    uint64_t key = job.keys[head], low = (UINT64_C(1) << job.label_bits) - 1;
    ((lp_overlap *)(list->regions + list->count))[i] = {(uint32_t)(key >> job.label_bits & low),
                                                        (uint32_t)(key & low),
                                                        job.pixels[next] - job.pixels[head]};
}

static uint32_t bits_for(size_t count) {
    uint32_t bits = 1;
    while (count > (size_t)1 << bits)
        bits++;
    return bits;
}

static lp_status sort_contacts(lp_device_work *work, overlapping *job) {
    uint32_t count = work->view.count;
    size_t most_regions = 0, most_contacts = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t mask = 0; mask < 4; mask += 2) {
            most_regions = LP_MAX(most_regions, lp_device_regions(work, i, mask));
            most_contacts += lp_device_runs(work, i, mask);
        }
    job->label_bits = bits_for(most_regions);
    uint32_t key_bits = bits_for(count) + 2 * job->label_bits;
    if (key_bits >= 64 || most_contacts > UINT32_MAX)
        return lp_fail(work->err, LP_ERR_MEMORY, "the layers have too many regions for the GPU");

    /* Few runs leave a contact of their own, unless the masks are dithered. Which ones do depends
     * on the order of the threads, so a second try has room to spare. */
    LP_TRY(lp_device_array(work, 1, &job->listed));
    for (size_t room = most_contacts / 16;;
         room = LP_MIN(job->contacts / 8 * 9 + 8, most_contacts)) {
        const uint32_t *listed;
        job->contacts = room;
        LP_TRY(lp_device_array(work, room, &job->keys));
        LP_TRY(lp_device_array(work, room + 1, &job->pixels));
        LP_TRY(lp_device_fill(work, job->listed, 0, sizeof *job->listed));
        LP_LAUNCH_LAYERS(work, list_contacts, lp_piece_threads(lp_device_most_runs(work, 0)), *job);
        LP_TRY(lp_device_read(work, job->listed, 1, 1, &listed));
        job->contacts = *listed;
        if (job->contacts <= room)
            break;
    }
    return lp_device_sort(work, &job->keys, &job->pixels, job->contacts, (int)key_bits);
}

lp_status lp_overlap_cuda(lp_device_work *work) {
    uint32_t count = work->view.count, most = 1;
    overlapping job = {};
    job.view = work->view;
    LP_TRY(sort_contacts(work, &job));

    LP_TRY(lp_device_array(work, job.contacts + 1, &job.pairs));
    LP_TRY(lp_device_array(work, job.contacts + 1, &job.heads));
    LP_TRY(lp_device_array(work, count + 1, &job.starts));
    LP_LAUNCH(work, mark_heads, job.contacts, job);
    LP_TRY(lp_device_scan(work, job.pairs, job.contacts));
    LP_TRY(lp_device_scan(work, job.pixels, job.contacts));
    LP_LAUNCH(work, gather_heads, LP_MAX(job.contacts, count) + 1, job);

    const uint32_t *starts;
    void *const *results;
    LP_TRY(lp_device_read(work, job.starts, count + 1, 1, &starts));
    LP_TRY(list_regions(work, 1, starts, &results));
    for (uint32_t i = 0; i < count; i++)
        most = LP_MAX(most, starts[i + 1] - starts[i]);
    LP_LAUNCH_LAYERS(work, write_overlaps, most, job, results);
    return LP_OK;
}
