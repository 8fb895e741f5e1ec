/* Changing a program. Each layer's block is copied from the program's own, with new numbers where
 * they differ. The moves and waits between two exposures are written afresh only if they change. */
#include <math.h>
#include <string.h>

#include "codecs/gcode/program.h"

typedef struct {
    const lp_writer *writer;
    lp_image_namer *name_image;
    lp_program program;
    lp_dialect dialect;
    const char *newline;
    lp_buffer *text;
    lp_error *err;
} rewrite;

/* For a move whose speed the file never stated. */
static const double slow_feed = 60;

static double known(float value) {
    return value > 0 ? lp_decimal_of(value) : 0;
}

static const float *settings_of(const rewrite *job, uint32_t layer) {
    return job->writer->stack.layers[layer].of;
}

/* NULL unless the layer has a block of its own. */
static const float *old_settings_of(const rewrite *job, uint32_t layer) {
    const lp_settings *old = lp_writer_old_settings(job->writer, layer);
    return old ? old->of : NULL;
}

static bool differs(const rewrite *job, uint32_t layer, lp_setting setting) {
    const float *old = old_settings_of(job, layer);
    return !old || !lp_setting_same(old[setting], settings_of(job, layer)[setting]);
}

/* To a layer with no block of its own, the program lends its first, or its first normal one. */
static uint32_t source_of(const rewrite *job, uint32_t layer) {
    const lp_writer *writer = job->writer;
    uint32_t source = 0;
    if (lp_writer_origin(writer, layer) != LP_NO_ORIGIN)
        source = writer->origin[layer];
    else if (writer->base && layer > 0)
        source =
            layer < writer->stack.bottom_layers ? 1 : LP_MAX(writer->base->stack.bottom_layers, 1);
    return LP_MIN(source, job->program.block_count - 1);
}

/* Where the plate is to be for a layer, or for one more than there are. If the first block does
 * not move before it exposes, the program's opening has fixed its place. */
static double plate_z(const rewrite *job, uint32_t layer) {
    const lp_stack *stack = &job->writer->stack;
    double z = settings_of(job, LP_MIN(layer, stack->layer_count - 1))[LP_Z];
    z += layer == stack->layer_count ? stack->layer_height_mm : 0;
    if (!job->program.moves_first)
        z += job->program.blocks[0].z - settings_of(job, 0)[LP_Z];
    return round(z * 1e4) / 1e4;
}

static double start_z(const rewrite *job) {
    const lp_block *first = job->program.blocks;
    double z = first->z;
    for (uint32_t at = first->first; at < first->exposure; at++)
        z -= job->program.lines[at].role == LP_LINE_MOVE ? job->program.lines[at].value : 0;
    return z;
}

/* Interval i leads up to layer i's exposure, and the last follows the last layer. */
static bool path_changes(const rewrite *job, uint32_t interval) {
    const lp_program *program = &job->program;
    uint32_t count = job->writer->stack.layer_count, layer = LP_MIN(interval, count - 1);
    const lp_block *block = &program->blocks[source_of(job, layer)];
    double shift = plate_z(job, layer) - block->z;
    if (interval == 0)
        return block != program->blocks || fabs(shift) > 6e-5;
    if (interval == count)
        return !program->moves_first && !block->is_relative && fabs(shift) > 6e-5;
    if (source_of(job, layer - 1) + 1 != source_of(job, layer))
        return true;
    double shift_below = plate_z(job, layer - 1) - block[-1].z;
    return fabs(shift - shift_below) > 6e-5 || (!block->is_relative && fabs(shift) > 6e-5);
}

static double longer_rest(const rewrite *job, uint32_t layer) {
    return known(settings_of(job, layer)[LP_WAIT_BEFORE_CURE]) -
           known(old_settings_of(job, layer)[LP_WAIT_BEFORE_CURE]);
}

/* The dwell that can take up a change in the rest before a layer, so that its moves can stay. */
static const lp_line *rest_to_patch(const rewrite *job, uint32_t layer) {
    if (layer >= job->writer->stack.layer_count || !old_settings_of(job, layer) ||
        !differs(job, layer, LP_WAIT_BEFORE_CURE))
        return NULL;
    const lp_program *program = &job->program;
    const lp_block *block = &program->blocks[source_of(job, layer)];
    const lp_line *first =
        program->lines + (block > program->blocks ? block[-1].exposure : block->first);
    for (const lp_line *line = program->lines + block->exposure;
         line-- > first && line->role != LP_LINE_MOVE;)
        if (line->role == LP_LINE_WAIT && line->value > 0)
            return line->value + longer_rest(job, layer) >= 0 ? line : NULL;
    return NULL;
}

static bool interval_changes(const rewrite *job, uint32_t interval) {
    if (!job->program.shows_images)
        return false;
    uint32_t count = job->writer->stack.layer_count;
    uint32_t mover = job->program.moves_first ? interval : interval - 1;
    for (int setting = LP_WAIT_AFTER_LIFT; mover < count && setting <= LP_RETRACT2_SPEED; setting++)
        if (differs(job, mover, (lp_setting)setting))
            return true;
    return (interval > 0 && differs(job, interval - 1, LP_WAIT_AFTER_CURE)) ||
           (interval < count && differs(job, interval, LP_WAIT_BEFORE_CURE) &&
            !rest_to_patch(job, interval)) ||
           path_changes(job, interval);
}

static lp_status put_wait(rewrite *job, double seconds) {
    if (seconds <= 0)
        return LP_OK;
    return lp_append_text(job->text, job->err, "%s%.0f%s",
                          job->dialect == LP_DIALECT_CHITUBOX ? "G4 P" : ";<Delay> ",
                          1000 * seconds, job->newline);
}

typedef struct {
    bool is_relative;
    double z, travelling;
} plate;

static lp_status put_move(rewrite *job, plate *at, double z, float speed) {
    double rise = round((z - at->z) * 1e4) / 1e4, feed = speed > 0 ? known(speed) : slow_feed;
    if (rise == 0)
        return LP_OK;
    at->z = round((at->z + rise) * 1e4) / 1e4;
    LP_TRY(lp_append_text(job->text, job->err, "G%d Z%.10g F%.10g%s",
                          job->dialect != LP_DIALECT_CHITUBOX, at->is_relative ? rise : at->z, feed,
                          job->newline));
    double seconds = lp_travel_seconds(rise, feed);
    at->travelling += job->dialect == LP_DIALECT_NOVA ? seconds : 0;
    if (job->dialect != LP_DIALECT_WORKSHOP)
        return LP_OK;
    return lp_append_text(job->text, job->err, ";<Takes> %.0f%sG4 P0%s", 1000 * seconds,
                          job->newline, job->newline);
}

/* The moves of an interval, and the waits that follow them. */
static lp_status put_moves(rewrite *job, uint32_t interval, uint32_t mover) {
    const float *of = settings_of(job, mover);
    plate at = {.is_relative = job->program.blocks[source_of(job, mover)].is_relative,
                .z = interval ? plate_z(job, interval - 1) : start_z(job)};
    double target = plate_z(job, interval);
    double top = fmax(at.z + known(of[LP_LIFT]) + known(of[LP_LIFT2]), target);
    LP_TRY(put_move(job, &at, top - known(of[LP_LIFT2]), of[LP_LIFT_SPEED]));
    LP_TRY(put_move(job, &at, top, of[LP_LIFT2_SPEED]));
    if (known(of[LP_WAIT_AFTER_LIFT]) > 0) {
        LP_TRY(put_wait(job, at.travelling + known(of[LP_WAIT_AFTER_LIFT])));
        at.travelling = 0;
    }
    LP_TRY(put_move(job, &at, fmin(target + known(of[LP_RETRACT2]), top), of[LP_RETRACT_SPEED]));
    LP_TRY(put_move(job, &at, target, of[LP_RETRACT2_SPEED]));
    uint32_t next = LP_MIN(interval, job->writer->stack.layer_count - 1);
    return put_wait(job, at.travelling + known(settings_of(job, next)[LP_WAIT_BEFORE_CURE]));
}

static lp_status put_before_exposure(rewrite *job, uint32_t layer) {
    if (job->program.moves_first)
        return put_moves(job, layer, layer);
    return layer ? LP_OK : put_wait(job, known(settings_of(job, 0)[LP_WAIT_BEFORE_CURE]));
}

static lp_status put_after_exposure(rewrite *job, uint32_t layer) {
    LP_TRY(put_wait(job, known(settings_of(job, layer)[LP_WAIT_AFTER_CURE])));
    return job->program.moves_first ? LP_OK : put_moves(job, layer + 1, layer);
}

static lp_status put_text(rewrite *job, uint32_t start, uint32_t end) {
    return lp_buffer_append(job->text, job->program.text + start, end - start, job->err);
}

static lp_status put_with_number(rewrite *job, const lp_line *line, double number) {
    LP_TRY(put_text(job, line->start, line->value_start));
    LP_TRY(lp_append_text(job->text, job->err, "%.10g", number));
    return put_text(job, line->value_end, line->end);
}

static lp_status put_dwell(rewrite *job, const lp_line *line, double seconds) {
    return put_with_number(job, line, round(1000 * seconds) / (line->in_seconds ? 1000 : 1));
}

static lp_status put_image(rewrite *job, const lp_line *line, uint32_t layer) {
    char name[1024];
    uint32_t place;
    if (!job->name_image(job->writer, layer, &place, name, sizeof name))
        return put_text(job, line->start, line->end);
    if (job->dialect != LP_DIALECT_CHITUBOX)
        return put_with_number(job, line, place);
    LP_TRY(put_text(job, line->start, line->value_start));
    LP_TRY(lp_buffer_append(job->text, name, strlen(name), job->err));
    return put_text(job, line->value_end, line->end);
}

/* How far the layer has moved from where its block had it. */
static double z_shift(const rewrite *job, uint32_t layer) {
    const lp_reader *base = job->writer->base;
    uint32_t source = source_of(job, layer);
    double old =
        base ? base->stack.layers[LP_MIN(source, base->stack.layer_count - 1)].of[LP_Z] : 0;
    return round((settings_of(job, layer)[LP_Z] - old) * 1e4) / 1e4;
}

static lp_status put_line(rewrite *job, uint32_t layer, uint32_t at) {
    uint32_t source = source_of(job, layer);
    const lp_line *line = &job->program.lines[at];
    const float *of = settings_of(job, layer);
    if (line->role == LP_LINE_LAYER_START && source != layer)
        return put_with_number(job, line, line->value + layer - source);
    if (line->role == LP_LINE_POSITION && z_shift(job, layer) != 0)
        return put_with_number(job, line, round((line->value + z_shift(job, layer)) * 1e4) / 1e4);
    if (line->role == LP_LINE_IMAGE)
        return put_image(job, line, layer);
    if (line->role == LP_LINE_LIGHT_ON && differs(job, layer, LP_PWM) && !isnan(of[LP_PWM]))
        return put_with_number(job, line, fmaxf(roundf(of[LP_PWM]), 1)); /* 0 is another command */
    if (line->role == LP_LINE_EXPOSE && differs(job, layer, LP_EXPOSURE))
        return at == job->program.blocks[source].exposure
                   ? put_dwell(job, line, known(of[LP_EXPOSURE]))
                   : LP_OK;
    uint32_t next = at < job->program.blocks[source].exposure ? layer : layer + 1;
    if (line->role == LP_LINE_WAIT && line == rest_to_patch(job, next)) {
        double number;
        lp_read_decimal(job->program.text + line->value_start, &number);
        return put_dwell(job, line,
                         number / (line->in_seconds ? 1 : 1000) + longer_rest(job, next));
    }
    return put_text(job, line->start, line->end);
}

/* Copies lines. If `fresh`, their moves and waits are left out, and that writes the new ones in
 * place of the first, or else before the line at `latest`. */
static lp_status put_lines(rewrite *job, uint32_t layer, uint32_t first, uint32_t end,
                           uint32_t latest, lp_status (*fresh)(rewrite *, uint32_t)) {
    bool is_due = fresh;
    for (uint32_t at = first; at <= end; at++) {
        lp_line_role role = at < end ? job->program.lines[at].role : LP_LINE_OTHER;
        bool is_stale = fresh && (role == LP_LINE_MOVE || role == LP_LINE_WAIT);
        if (is_due && (is_stale || at == latest)) {
            LP_TRY(fresh(job, layer));
            is_due = false;
        }
        if (at < end && !is_stale)
            LP_TRY(put_line(job, layer, at));
    }
    return LP_OK;
}

static uint32_t find_role(const lp_program *program, uint32_t at, uint32_t end, lp_line_role role) {
    while (at < end && program->lines[at].role != role)
        at++;
    return at;
}

static lp_status put_block(rewrite *job, uint32_t layer) {
    const lp_program *program = &job->program;
    const lp_block *block = &program->blocks[source_of(job, layer)];
    /* The plate must be at rest before the light falls on it. */
    uint32_t lit = program->switches_light && program->moves_first
                       ? find_role(program, block->first, block->exposure, LP_LINE_LIGHT_ON)
                       : block->image;
    LP_TRY(put_lines(job, layer, block->first, block->exposure, lit,
                     interval_changes(job, layer) ? put_before_exposure : NULL));
    LP_TRY(put_lines(job, layer, block->exposure, block->end,
                     find_role(program, block->exposure, block->end, LP_LINE_LAYER_END),
                     interval_changes(job, layer + 1) ? put_after_exposure : NULL));
    bool ends_line = strchr("\r\n", job->text->data[job->text->size - 1]);
    if (ends_line || layer + 1 == job->writer->stack.layer_count)
        return LP_OK;
    return lp_append_text(job->text, job->err, "%s", job->newline);
}

lp_status lp_program_rewrite(const lp_program *program, const lp_writer *writer, lp_dialect dialect,
                             lp_image_namer *name_image, lp_buffer *text, lp_error *err) {
    rewrite job = {
        writer, name_image, *program, dialect, strstr(program->text, "\r\n") ? "\r\n" : "\n",
        text,   err};
    const lp_block *last = &program->blocks[program->block_count - 1];
    LP_TRY(put_text(&job, 0, program->lines[program->blocks[0].first].start));
    for (uint32_t layer = 0; layer < writer->stack.layer_count; layer++)
        LP_TRY(put_block(&job, layer));
    LP_TRY(put_text(&job, program->lines[last->end - 1].end, (uint32_t)strlen(program->text) + 1));
    text->size--;
    return LP_OK;
}
