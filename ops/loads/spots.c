#include "ops/loads/spots.h"

void lp_spots_init(lp_spots *spots, lp_pool *pool) {
    *spots = (lp_spots){.all.buffer.pool = pool, .joints.buffer.pool = pool};
}

void lp_spots_release(lp_spots *spots) {
    lp_buffer_release(&spots->all.buffer);
    lp_buffer_release(&spots->joints.buffer);
}

static uint32_t root_of(lp_spots *spots, uint32_t index) {
    lp_spot *all = spots->all.items;
    while (index != LP_NONE && all[index].parent != index)
        index = all[index].parent = all[all[index].parent].parent;
    return index;
}

uint32_t lp_spots_merge(lp_spots *spots, uint32_t a, uint32_t b) {
    a = root_of(spots, a);
    b = root_of(spots, b);
    uint32_t early = LP_MIN(a, b), late = LP_MAX(a, b);
    if (late == LP_NONE || late == early)
        return early;
    lp_spot *kept = &spots->all.items[early], *gone = &spots->all.items[late];
    gone->parent = early;
    gone->first_level = kept->first_level;
    gone->most_force = kept->most_force = LP_MAX(gone->most_force, kept->most_force);
    if (gone->worst.severity > kept->worst.severity)
        *kept = *gone;

    return early;
}

lp_status lp_spots_note(lp_spots *spots, uint32_t *index, const lp_spot_load *load,
                        const lp_joint *joints, size_t count, lp_error *err) {
    *index = root_of(spots, *index);
    if (*index == LP_NONE) {
        *index = (uint32_t)LP_ARRAY_COUNT(&spots->all);
        lp_spot fresh = {.parent = *index, .first_level = load->level};
        LP_TRY(LP_ARRAY_PUSH(&spots->all, &fresh, err));
    }
    lp_spot *spot = &spots->all.items[*index];
    if (!load->is_underside)
        spot->most_force = LP_MAX(spot->most_force, load->force);
    if (load->severity <= spot->worst.severity)
        return LP_OK;
    if (count > spot->joint_room) {
        spot->first_joint = (uint32_t)LP_ARRAY_COUNT(&spots->joints);
        spot->joint_room = (uint32_t)(count + count / 2);
        LP_TRY(LP_ARRAY_RESIZE(&spots->joints, (size_t)spot->first_joint + spot->joint_room, err));
    }
    memcpy(spots->joints.items + spot->first_joint, joints, sizeof *joints * count);
    spot->joint_count = (uint32_t)count;
    spot->worst = *load;
    return LP_OK;
}

lp_status lp_spots_note_cut(lp_spots *spots, lp_network *network, const lp_spot_load *load,
                            const lp_joint *joints, size_t count, lp_error *err) {
    uint32_t spot = LP_NONE;
    for (size_t i = 0; i < count; i++)
        spot = lp_spots_merge(spots, spot, network->links.items[joints[i].link].spot);
    LP_TRY(lp_spots_note(spots, &spot, load, joints, count, err));
    for (size_t i = 0; i < count; i++)
        network->links.items[joints[i].link].spot = spot;
    return LP_OK;
}
