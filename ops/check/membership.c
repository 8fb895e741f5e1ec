#include "ops/check/membership.h"

#include <string.h>

/* A group holds its mark, or this bit and the earlier group that it has joined. */
#define JOINED 0x80000000U

void lp_membership_init(lp_membership *membership, lp_pool *pool) {
    *membership = (lp_membership){
        .groups.buffer.pool = pool, .members.buffer.pool = pool, .level_ends.buffer.pool = pool};
}

void lp_membership_release(lp_membership *membership) {
    lp_buffer_release(&membership->groups.buffer);
    lp_buffer_release(&membership->members.buffer);
    lp_buffer_release(&membership->level_ends.buffer);
}

lp_status lp_membership_add_group(lp_membership *membership, uint32_t *group, lp_error *err) {
    uint32_t unmarked = 0;
    *group = LP_ARRAY_COUNT(&membership->groups);
    if (*group == JOINED)
        return lp_fail(err, LP_ERR_LIMIT, "there are over 2 billion findings to keep track of");
    return LP_ARRAY_PUSH(&membership->groups, &unmarked, err);
}

uint32_t lp_membership_join(lp_membership *membership, uint32_t a, uint32_t b) {
    membership->groups.items[LP_MAX(a, b)] = JOINED | LP_MIN(a, b);
    return LP_MIN(a, b);
}

void lp_membership_mark(lp_membership *membership, uint32_t group, uint32_t mark) {
    if (!membership->groups.items[group])
        membership->groups.items[group] = mark;
}

lp_status lp_membership_add(lp_membership *membership, uint32_t region, uint32_t group,
                            lp_error *err) {
    lp_membership_entry member = {region, group};
    return LP_ARRAY_PUSH(&membership->members, &member, err);
}

lp_status lp_membership_close_level(lp_membership *membership, lp_error *err) {
    size_t end = LP_ARRAY_COUNT(&membership->members);
    return LP_ARRAY_PUSH(&membership->level_ends, &end, err);
}

void lp_membership_settle(lp_membership *membership) {
    uint32_t *groups = membership->groups.items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&membership->groups); i++)
        if (groups[i] & JOINED)
            groups[i] = groups[groups[i] & ~JOINED];
}

bool lp_membership_read(const lp_membership *membership, uint32_t level, uint32_t *marks,
                        uint32_t count) {
    const size_t *ends = membership->level_ends.items;
    const lp_membership_entry *members = membership->members.items;
    uint32_t any = 0;
    memset(marks, 0, sizeof *marks * count);
    for (size_t i = level ? ends[level - 1] : 0; i < ends[level]; i++)
        any |= marks[members[i].region] = membership->groups.items[members[i].group];
    return any;
}
