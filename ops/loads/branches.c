/* With bending, the weakest cut is no longer a maximum flow: a rod that a straight pull hardly
 * loads can be snapped by a pull that is far to one side. So the likely cuts are kept, and tried at
 * every level.
 *
 * A branch is a piece of the print, with the regions of the newest level that stand on it, and with
 * a few cuts that each part exactly those regions from the plate. Branches nest, and each region of
 * the newest level has a leaf. From level to level:
 *
 * - A chain offers its contacts to its leaf. The branch keeps the worst for a pull from straight
 *   above, and for one from each of four sides, since it is not known where later pulls will act.
 * - A fork gives the leaf children. A branch that is left with one child hands its cuts to it.
 * - Where two leaves meet, the cuts between them and their common ancestor part nothing any more.
 *   The narrowest cut on the more lightly loaded side is added to each cut on the other side, which
 *   makes those whole again, and what stood on it moves over. That is how a part gathers its tips
 *   into one cut. The lighter side's other cuts are given up.
 *
 * Every cut that is kept is a real one, so nothing is reported falsely. A cut of several contacts
 * can be missed; without its bending, network.c still finds it.
 *
 * Invariants: the contacts of a branch's cuts all lead into its ancestors, so no union counts one
 * twice; a floating body has no cuts; `users` counts a branch's children and its region. */
#include "ops/loads/branches.h"

#include <assert.h>

enum {
    PLATE,
    MOST_DEPTH = 24 /* which bounds the work where regions meet */
};

/* How far to the side, in mm, the pulls act by which cuts are chosen. */
static const float probe_distance = 10;

void lp_branches_init(lp_branches *tree, lp_pool *pool) {
    *tree = (lp_branches){.all.buffer.pool = pool,
                          .sets.buffer.pool = pool,
                          .loaded.buffer.pool = pool,
                          .stressed.buffer.pool = pool,
                          .pending.buffer.pool = pool,
                          .free = LP_NONE};
}

void lp_branches_release(lp_branches *tree) {
    lp_buffer_release(&tree->all.buffer);
    lp_buffer_release(&tree->sets.buffer);
    lp_buffer_release(&tree->loaded.buffer);
    lp_buffer_release(&tree->stressed.buffer);
    lp_buffer_release(&tree->pending.buffer);
}

lp_status lp_branch_add(lp_branches *tree, uint32_t parent, uint32_t *leaf, lp_error *err) {
    *leaf = tree->free;
    if (*leaf == LP_NONE) {
        *leaf = (uint32_t)LP_ARRAY_COUNT(&tree->all);
        LP_TRY(LP_ARRAY_RESIZE(&tree->all, *leaf + (size_t)1, err));
    } else {
        tree->free = tree->all.items[*leaf].parent;
    }
    lp_branch *branch = &tree->all.items[*leaf];
    memset(branch, 0, offsetof(lp_branch, cuts));
    branch->parent = parent;
    branch->users = 1;
    branch->depth = *leaf == PLATE ? 0 : LP_NONE;
    if (parent != LP_NONE)
        tree->all.items[parent].users++;
    return LP_OK;
}

void lp_branch_drop(lp_branches *tree, uint32_t index) {
    while (index != LP_NONE && --tree->all.items[index].users == 0) {
        assert(index != PLATE);
        uint32_t parent = tree->all.items[index].parent;
        tree->all.items[index].parent = tree->free;
        tree->free = index;
        index = parent;
    }
}

static void set_parent(lp_branches *tree, uint32_t index, uint32_t parent) {
    uint32_t old = tree->all.items[index].parent;
    tree->all.items[index].parent = parent;
    tree->all.items[parent].users++;
    lp_branch_drop(tree, old);
}

static uint32_t root_of(const lp_branches *tree, uint32_t index) {
    while (tree->all.items[index].parent != LP_NONE)
        index = tree->all.items[index].parent;
    return index;
}

/* What has been bonded stays so. */
bool lp_branch_is_bonded(const lp_branches *tree, uint32_t branch) {
    while (branch != LP_NONE && tree->all.items[branch].depth == LP_NONE)
        branch = tree->all.items[branch].parent;
    return branch != LP_NONE;
}

/* ---- Choosing cuts ---- */

/* Keeps, of the branch's cuts and some more, the worst for each of five pulls around (x, y). Gives
 * the place of the last of `more`, or NULL if it was not kept. */
static lp_branch_cut *keep_worst(lp_branch *branch, const lp_branch_cut *more, uint32_t more_count,
                                 float x, float y) {
    enum { LANES = 8 }; /* the pulls, and some more that fill two vectors */
    static const float sides[2][LANES] = {{0, 1, -1, 0, 0}, {0, 0, 0, 1, -1}};
    float highest[LANES] = {0};
    uint32_t worst[LANES] = {0}, own = branch->cut_count, chosen = 0;
    for (uint32_t i = 0; i < own + more_count; i++) {
        const lp_face face = i < own ? branch->cuts[i].face : more[i - own].face;
        lp_face_inverse inverse = lp_face_invert(&face);
        float stresses[LANES];
        for (int k = 0; k < LANES; k++)
            stresses[k] = lp_face_stress(&face, &inverse, x + probe_distance * sides[0][k],
                                         y + probe_distance * sides[1][k]);
        for (int k = 0; k < LANES; k++) {
            /* A cut that is hardly worse is not worth a place of its own. */
            bool is_worse = stresses[k] > 1.01F * highest[k];
            worst[k] = is_worse ? i : worst[k];
            highest[k] = is_worse ? stresses[k] : highest[k];
        }
    }
    for (int k = 0; k < LP_BRANCH_CUTS; k++)
        chosen |= 1U << worst[k];
    branch->cut_count = 0;
    for (uint32_t i = 0; i < own + more_count; i++)
        if (chosen >> i & 1)
            branch->cuts[branch->cut_count++] = i < own ? branch->cuts[i] : more[i - own];
    if (chosen >> own)
        branch->stress = INFINITY;
    return chosen >> (own + more_count - 1) ? &branch->cuts[branch->cut_count - 1] : NULL;
}

static lp_status add_set(lp_branches *tree, const lp_joint_set *set, uint32_t *index,
                         lp_error *err) {
    *index = (uint32_t)LP_ARRAY_COUNT(&tree->sets);
    return LP_ARRAY_PUSH(&tree->sets, set, err);
}

/* Whether no pull anywhere stresses `face` more than some cut of the branch. That holds if it is
 * wider in every direction, and gains more by its area than it loses by lying to one side. */
static bool is_outdone(const lp_branch *branch, const lp_face *face) {
    float least = LP_MIN(face->xx, face->yy) - fabsf(face->xy);
    for (const lp_branch_cut *cut = branch->cuts; cut < branch->cuts + branch->cut_count; cut++) {
        const lp_face *old = &cut->face;
        float gain = face->area / old->area - 1, dx = face->x - old->x, dy = face->y - old->y;
        if (gain > 0 && least >= LP_MAX(old->xx, old->yy) + fabsf(old->xy) &&
            4 * (dx * dx + dy * dy) <= gain * gain * least)
            return true;
    }
    return false;
}

lp_status lp_branch_offer(lp_branches *tree, uint32_t leaf, const lp_face *face,
                          const lp_joint *joint, lp_error *err) {
    assert(tree->all.items[leaf].users == 1);
    if (is_outdone(&tree->all.items[leaf], face) || !lp_branch_is_bonded(tree, leaf))
        return LP_OK;
    lp_branch_cut *kept =
        keep_worst(&tree->all.items[leaf], &(lp_branch_cut){.face = *face}, 1, face->x, face->y);
    return kept ? add_set(tree, &(lp_joint_set){{LP_NONE, LP_NONE}, *joint}, &kept->joints, err)
                : LP_OK;
}

/* ---- Merging ---- */

/* The way from a branch down to, but not including, a common ancestor. */
typedef struct {
    uint32_t start;
    uint32_t holder; /* the branch that has `narrowest`; LP_NONE if there is no cut */
    lp_branch_cut narrowest;
    float force; /* at the last level, on the lowest branch that has cuts */
} path;

static path path_from(const lp_branches *tree, uint32_t start, uint32_t ancestor) {
    path way = {.start = start, .holder = LP_NONE};
    for (uint32_t index = start; index != ancestor; index = tree->all.items[index].parent) {
        const lp_branch *branch = &tree->all.items[index];
        for (uint32_t i = 0; i < branch->cut_count; i++) {
            way.force = branch->force;
            if (way.holder == LP_NONE || branch->cuts[i].face.area < way.narrowest.face.area) {
                way.holder = index;
                way.narrowest = branch->cuts[i];
            }
        }
    }
    return way;
}

/* Adds a cut to each on a path, or with NULL gives them all up. */
static lp_status widen_path(lp_branches *tree, uint32_t start, uint32_t ancestor,
                            const lp_branch_cut *by, lp_error *err) {
    for (uint32_t index = start; index != ancestor; index = tree->all.items[index].parent) {
        lp_branch *branch = &tree->all.items[index];
        branch->cut_count = by ? branch->cut_count : 0;
        branch->stress = INFINITY;
        for (lp_branch_cut *cut = branch->cuts; by && cut < branch->cuts + branch->cut_count;
             cut++) {
            cut->face = lp_face_union(&cut->face, &by->face);
            cut->told = 0;
            LP_TRY(add_set(tree, &(lp_joint_set){.halves = {cut->joints, by->joints}}, &cut->joints,
                           err));
        }
    }
    return LP_OK;
}

/* LP_NONE if they belong to two bodies. */
static uint32_t common_ancestor(lp_branches *tree, uint32_t a, uint32_t b) {
    uint32_t stamp = ++tree->stamp;
    for (; a != LP_NONE; a = tree->all.items[a].parent)
        tree->all.items[a].stamp = stamp;
    while (b != LP_NONE && tree->all.items[b].stamp != stamp)
        b = tree->all.items[b].parent;
    return b;
}

lp_status lp_branch_merge(lp_branches *tree, uint32_t *branch, uint32_t leaf, lp_error *err) {
    uint32_t ancestor = common_ancestor(tree, *branch, leaf);
    path one = path_from(tree, *branch, ancestor), other = path_from(tree, leaf, ancestor);
    bool swaps = ancestor == LP_NONE
                     ? lp_branch_is_bonded(tree, leaf)
                     : one.holder != LP_NONE && other.holder != LP_NONE && one.force < other.force;
    const path *heavy = swaps ? &other : &one, *light = swaps ? &one : &other;
    if (ancestor == LP_NONE) {
        /* Two floating bodies join at their roots, so that the tree does not deepen. */
        uint32_t root = root_of(tree, heavy->start);
        set_parent(tree, root_of(tree, light->start), root == PLATE ? heavy->start : root);
    } else {
        bool mends = heavy->holder != LP_NONE && light->holder != LP_NONE;
        LP_TRY(widen_path(tree, heavy->start, ancestor, mends ? &light->narrowest : NULL, err));
        LP_TRY(widen_path(tree, light->start, ancestor, NULL, err));
        if (mends)
            set_parent(tree, light->holder, heavy->start);
    }
    *branch = heavy->start;
    lp_branch_drop(tree, light->start);
    return LP_OK;
}

lp_status lp_branch_settle(lp_branches *tree, uint32_t *branch, lp_error *err) {
    uint32_t old = *branch;
    if (tree->all.items[old].users == 1)
        return LP_OK;
    LP_TRY(lp_branch_add(tree, old, branch, err));
    lp_branch_drop(tree, old);
    return LP_OK;
}

/* ---- Loading ---- */

/* A parent that has no cuts or no other child can be passed over, unless it is a root. */
LP_INLINE bool may_shorten(const lp_branch *all, const lp_branch *branch) {
    if (branch->parent == LP_NONE)
        return false;
    const lp_branch *parent = &all[branch->parent];
    return (parent->parent != LP_NONE) & ((parent->cut_count == 0) | (parent->users <= 1));
}

static void shorten(lp_branches *tree, uint32_t index, const lp_pull *pull) {
    for (lp_branch *branch = &tree->all.items[index]; may_shorten(tree->all.items, branch);) {
        const lp_branch *parent = &tree->all.items[branch->parent];
        if (parent->cut_count)
            keep_worst(branch, parent->cuts, parent->cut_count, pull->x, pull->y);
        set_parent(tree, index, parent->parent);
    }
}

/* Lists from `end` on the leaf and those of its ancestors that are not yet listed, lowest first,
 * and returns the list's new end. They are gathered downward from `top` first. That cannot reach
 * the list, since there is room for every branch and none is listed twice. */
LP_INLINE lp_loaded_branch *list_path(lp_branches *tree, uint32_t leaf, const lp_pull *pull,
                                      lp_loaded_branch *end, lp_loaded_branch *top) {
    lp_branch *all = tree->all.items;
    const uint32_t stamp = tree->stamp;
    lp_loaded_branch *lowest = top;
    uint32_t index = leaf;
    do {
        if (may_shorten(all, &all[index]))
            shorten(tree, index, pull);
        *--lowest = (lp_loaded_branch){index, all[index].parent};
        index = all[index].parent;
    } while (index != PLATE && index != LP_NONE && all[index].stamp != stamp);
    uint32_t depth = index == LP_NONE ? LP_NONE : all[index].depth;
    do {
        lp_branch *branch = &all[lowest->branch];
        *end++ = *lowest;
        if (depth == MOST_DEPTH && branch->users > 1)
            branch->cut_count = 0;
        else if (depth != LP_NONE)
            depth++;
        branch->depth = depth;
        branch->stamp = stamp;
        branch->force = branch->x = branch->y = 0;
    } while (++lowest < top);
    return end;
}

/* Whether a cut of a loaded branch could have a stress of `least`. Most are far from it. */
LP_INLINE bool may_reach(const lp_branch *branch, float least) {
    /* The sums are the force times the place, so this needs no division. */
    float moment = fabsf(branch->x - branch->force * branch->known[0]) +
                   fabsf(branch->y - branch->force * branch->known[1]);
    return (branch->cut_count > 0) &
           !(branch->force * branch->stress + moment * branch->slope < least);
}

lp_status lp_branches_load(lp_branches *tree, const uint32_t *leaves, const lp_pull *pulls,
                           uint32_t count, float least, lp_error *err) {
    const size_t most = LP_ARRAY_COUNT(&tree->all);
    tree->stamp++;
    LP_TRY(LP_ARRAY_RESIZE(&tree->loaded, most, err));
    LP_TRY(LP_ARRAY_RESIZE(&tree->stressed, most, err));
    lp_branch *all = tree->all.items;
    lp_loaded_branch *first = tree->loaded.items, *end = first;
    for (uint32_t i = 0; i < count; i++) {
        const lp_pull *pull = &pulls[i];
        lp_branch *leaf = &all[leaves[i]];
        if (i + LP_LOADS_AHEAD < count && all[leaves[i + LP_LOADS_AHEAD]].parent != LP_NONE)
            __builtin_prefetch(&all[all[leaves[i + LP_LOADS_AHEAD]].parent]);
        end = list_path(tree, leaves[i], pull, end, first + most);
        leaf->force = pull->force;
        leaf->x = pull->force * pull->x;
        leaf->y = pull->force * pull->y;
    }
    uint32_t *stressed = tree->stressed.items;
    while (end > first) {
        const lp_branch *branch = &all[(--end)->branch];
        if (may_reach(branch, least))
            *stressed++ = end->branch;
        if (end->parent == PLATE || end->parent == LP_NONE)
            continue;
        all[end->parent].force += branch->force;
        all[end->parent].x += branch->x;
        all[end->parent].y += branch->y;
    }
    tree->stressed.buffer.size = sizeof *stressed * (size_t)(stressed - tree->stressed.items);
    return LP_OK;
}

lp_branch_cut *lp_branch_worst(lp_branch *branch, float least, float *stress) {
    branch->known[0] = branch->x / branch->force;
    branch->known[1] = branch->y / branch->force;
    branch->stress = branch->slope = 0;
    lp_branch_cut *worst = NULL;
    for (lp_branch_cut *cut = branch->cuts; cut < branch->cuts + branch->cut_count; cut++) {
        lp_face_inverse inverse = lp_face_invert(&cut->face);
        float own = lp_face_stress(&cut->face, &inverse, branch->known[0], branch->known[1]);
        float slope = 2 * sqrtf(inverse.xx + inverse.yy) * inverse.per_area;
        worst = own > branch->stress ? cut : worst;
        branch->stress = LP_MAX(branch->stress, own);
        branch->slope = LP_MAX(branch->slope, slope);
    }
    *stress = branch->force * branch->stress;
    return *stress >= least ? worst : NULL;
}

lp_status lp_cut_joints(lp_branches *tree, const lp_branch_cut *cut, lp_buffer *joints,
                        lp_error *err) {
    tree->pending.buffer.size = 0;
    LP_TRY(LP_ARRAY_PUSH(&tree->pending, &cut->joints, err));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&tree->pending); i++) {
        const lp_joint_set *set = &tree->sets.items[tree->pending.items[i]];
        LP_TRY(set->halves[0] == LP_NONE
                   ? lp_buffer_append(joints, &set->joint, sizeof set->joint, err)
                   : lp_buffer_append(&tree->pending.buffer, set->halves, sizeof set->halves, err));
    }
    return LP_OK;
}
