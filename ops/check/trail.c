#include "ops/check/trail.h"

#include <string.h>

/* A token holds its mark, or this bit and the earlier token that it has joined. */
#define JOINED 0x80000000U

void lp_trail_init(lp_trail *trail, lp_pool *pool) {
    *trail = (lp_trail){
        .tokens.buffer.pool = pool, .notes.buffer.pool = pool, .level_ends.buffer.pool = pool};
}

void lp_trail_release(lp_trail *trail) {
    lp_buffer_release(&trail->tokens.buffer);
    lp_buffer_release(&trail->notes.buffer);
    lp_buffer_release(&trail->level_ends.buffer);
}

lp_status lp_trail_token(lp_trail *trail, uint32_t *token, lp_error *err) {
    uint32_t unmarked = 0;
    *token = LP_ARRAY_COUNT(&trail->tokens);
    if (*token == JOINED)
        return lp_fail(err, LP_ERR_LIMIT, "there are over 2 billion findings to keep track of");
    return LP_ARRAY_PUSH(&trail->tokens, &unmarked, err);
}

uint32_t lp_trail_join(lp_trail *trail, uint32_t a, uint32_t b) {
    trail->tokens.items[LP_MAX(a, b)] = JOINED | LP_MIN(a, b);
    return LP_MIN(a, b);
}

void lp_trail_mark(lp_trail *trail, uint32_t token, uint32_t mark) {
    if (!trail->tokens.items[token])
        trail->tokens.items[token] = mark;
}

lp_status lp_trail_note(lp_trail *trail, uint32_t region, uint32_t token, lp_error *err) {
    lp_trail_entry note = {region, token};
    return LP_ARRAY_PUSH(&trail->notes, &note, err);
}

lp_status lp_trail_close_level(lp_trail *trail, lp_error *err) {
    size_t end = LP_ARRAY_COUNT(&trail->notes);
    return LP_ARRAY_PUSH(&trail->level_ends, &end, err);
}

void lp_trail_settle(lp_trail *trail) {
    uint32_t *tokens = trail->tokens.items;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&trail->tokens); i++)
        if (tokens[i] & JOINED)
            tokens[i] = tokens[tokens[i] & ~JOINED];
}

bool lp_trail_read(const lp_trail *trail, uint32_t level, uint32_t *marks, uint32_t count) {
    const size_t *ends = trail->level_ends.items;
    const lp_trail_entry *notes = trail->notes.items;
    uint32_t any = 0;
    memset(marks, 0, sizeof *marks * count);
    for (size_t i = level ? ends[level - 1] : 0; i < ends[level]; i++)
        any |= marks[notes[i].region] = trail->tokens.items[notes[i].token];
    return any;
}
