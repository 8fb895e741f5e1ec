/* A frame's memory, loads and motions. frame_solver.c builds and solves it. */
#include "ops/loads/frame.h"

void lp_frame_init(lp_frame *frame, lp_pool *pool) {
    *frame = (lp_frame){.unknowns.buffer.pool = pool,
                        .edges.buffer.pool = pool,
                        .order.buffer.pool = pool,
                        .star.buffer.pool = pool};
}

void lp_frame_release(lp_frame *frame) {
    lp_buffer_release(&frame->unknowns.buffer);
    lp_buffer_release(&frame->edges.buffer);
    lp_buffer_release(&frame->order.buffer);
    lp_buffer_release(&frame->star.buffer);
}

void lp_frame_clear(lp_frame *frame, lp_network *network) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&frame->unknowns); i++)
        network->nodes.items[frame->unknowns.items[i].node].mark = LP_NONE;
    frame->unknowns.buffer.size = frame->edges.buffer.size = frame->order.buffer.size = 0;
}

static lp_point arm_to(const lp_frame *frame, lp_point at) {
    return (lp_point){at.x - frame->about.x, at.y - frame->about.y, at.z - frame->about.z};
}

void lp_frame_load(lp_frame *frame, uint32_t unknown, lp_point at, double force) {
    lp_point d = arm_to(frame, at);
    const double unit[6][3] = {{1, 0, 0},      {0, 1, 0},      {0, 0, 1},
                               {0, -d.z, d.y}, {d.z, 0, -d.x}, {-d.y, d.x, 0}};
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 3; j++)
            frame->unknowns.items[unknown].cases.at[i][j] += force * unit[i][j];
}

void lp_frame_shift(const lp_frame *frame, uint32_t unknown, lp_point at, double shift[2][3]) {
    lp_point d = arm_to(frame, at);
    const lp_cases *motion = &frame->unknowns.items[unknown].cases;
    for (int j = 0; j < 3; j++) {
        shift[0][j] = motion->at[0][j] + motion->at[4][j] * d.z - motion->at[5][j] * d.y;
        shift[1][j] = motion->at[1][j] + motion->at[5][j] * d.x - motion->at[3][j] * d.z;
    }
}
