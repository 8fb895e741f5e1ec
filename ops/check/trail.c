#include "ops/check/trail.h"

#include <string.h>

/* A token holds its mark, or this bit and the earlier token that it has joined. */
#define JOINED 0x80000000U

typedef struct {
    uint32_t region, token;
} note;

void lp_trail_init(lp_trail *trail, lp_pool *pool) {
    trail->tokens = trail->notes = trail->level_ends = (lp_buffer){.pool = pool};
}

void lp_trail_release(lp_trail *trail) {
    lp_buffer_release(&trail->tokens);
    lp_buffer_release(&trail->notes);
    lp_buffer_release(&trail->level_ends);
}

static uint32_t *tokens_of(const lp_trail *trail) {
    return (uint32_t *)trail->tokens.data;
}

lp_status lp_trail_token(lp_trail *trail, uint32_t *token, lp_error *err) {
    uint32_t unmarked = 0;
    *token = trail->tokens.size / sizeof unmarked;
    if (*token == JOINED)
        return lp_fail(err, LP_ERR_LIMIT, "there are over 2 billion findings to keep track of");
    return lp_buffer_append(&trail->tokens, &unmarked, sizeof unmarked, err);
}

uint32_t lp_trail_join(lp_trail *trail, uint32_t a, uint32_t b) {
    tokens_of(trail)[LP_MAX(a, b)] = JOINED | LP_MIN(a, b);
    return LP_MIN(a, b);
}

void lp_trail_mark(lp_trail *trail, uint32_t token, uint32_t mark) {
    if (!tokens_of(trail)[token])
        tokens_of(trail)[token] = mark;
}

lp_status lp_trail_note(lp_trail *trail, uint32_t region, uint32_t token, lp_error *err) {
    return lp_buffer_append(&trail->notes, &(note){region, token}, sizeof(note), err);
}

lp_status lp_trail_close_level(lp_trail *trail, lp_error *err) {
    size_t end = trail->notes.size / sizeof(note);
    return lp_buffer_append(&trail->level_ends, &end, sizeof end, err);
}

void lp_trail_settle(lp_trail *trail) {
    uint32_t *tokens = tokens_of(trail);
    for (size_t i = 0; i < trail->tokens.size / sizeof *tokens; i++)
        if (tokens[i] & JOINED)
            tokens[i] = tokens[tokens[i] & ~JOINED];
}

bool lp_trail_read(const lp_trail *trail, uint32_t level, uint32_t *marks, uint32_t count) {
    const size_t *ends = (const size_t *)trail->level_ends.data;
    const note *notes = (const note *)trail->notes.data;
    uint32_t any = 0;
    memset(marks, 0, sizeof *marks * count);
    for (size_t i = level ? ends[level - 1] : 0; i < ends[level]; i++)
        any |= marks[notes[i].region] = tokens_of(trail)[notes[i].token];
    return any;
}
