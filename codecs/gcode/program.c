/* Running a program to see what each line does. */
#include "codecs/gcode/program.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The printer, as the program leaves it. */
typedef struct {
    lp_program *program;
    double z, feed;
    double travelling; /* seconds for which moves that were not waited for will go on */
    bool is_relative, shown, lit;
    bool has_mark; /* a ;LAYER_START is waiting for its image */
    uint32_t mark;
} printer;

double lp_travel_seconds(double mm, double mm_per_minute) {
    return mm_per_minute > 0 ? ceil(6e4 * fabs(mm) / mm_per_minute - 1e-3) / 1000 : 0;
}

/* What follows `word` and any blanks, if the text starts with it. */
static const char *after(const char *text, const char *word) {
    size_t length = strlen(word);
    if (tolower((unsigned char)*text) != tolower(*word) || strncasecmp(text, word, length) != 0 ||
        (isdigit(word[length - 1]) && isdigit((unsigned char)text[length])))
        return NULL;
    return text + length + strspn(text + length, " \t");
}

/* What follows a command's letter, such as Z; NULL if it has none. */
static const char *argument(const char *text, char letter) {
    for (; !strchr(";\r\n", *text); text++)
        if (toupper((unsigned char)*text) == letter)
            return text + 1;
    return NULL;
}

static double number_at(const char *text) {
    double value = NAN;
    if (text)
        lp_read_decimal(text, &value);
    return value;
}

static void set_value(const printer *state, lp_line *line, lp_line_role role, const char *value,
                      size_t size) {
    line->role = role;
    line->value_start = (uint32_t)(value - state->program->text);
    line->value_end = line->value_start + (uint32_t)size;
}

/* The line has its role only if there is a number. */
static bool set_number(const printer *state, lp_line *line, lp_line_role role, const char *text) {
    size_t size = text ? lp_read_decimal(text, &line->value) : 0;
    if (size)
        set_value(state, line, role, text, size);
    return size;
}

static void dwell(printer *state, lp_line *line, const char *number, bool waits_for_moves) {
    bool exposes = state->shown && (state->lit || !state->program->switches_light);
    if (!set_number(state, line, exposes ? LP_LINE_EXPOSE : LP_LINE_WAIT, number))
        return;
    line->value /= line->in_seconds ? 1 : 1000;
    double travel = waits_for_moves || exposes ? 0 : fmin(line->value, state->travelling);
    line->value -= travel;
    state->travelling = waits_for_moves || exposes ? 0 : state->travelling - travel;
}

static void move(printer *state, lp_line *line, const char *arguments) {
    double feed = number_at(argument(arguments, 'F'));
    state->feed = isnan(feed) ? state->feed : feed;
    if (!set_number(state, line, LP_LINE_MOVE, argument(arguments, 'Z')))
        return;
    double z = line->value + (state->is_relative ? state->z : 0);
    line->value = z - state->z;
    line->feed = (float)state->feed;
    state->z = z;
    state->travelling += lp_travel_seconds(line->value, state->feed);
}

static void run_command(printer *state, lp_line *line, const char *text) {
    const char *rest;
    if ((rest = after(text, "M6054")) && *rest == '"') {
        set_value(state, line, LP_LINE_IMAGE, rest + 1, strcspn(rest + 1, "\"\r\n"));
        line->value = NAN;
        state->shown = true;
    } else if ((rest = after(text, "M106")) && argument(rest, 'S')) {
        state->lit = number_at(argument(rest, 'S')) > 0;
        if (state->lit)
            set_number(state, line, LP_LINE_LIGHT_ON, argument(rest, 'S'));
    } else if ((rest = after(text, "G0")) || (rest = after(text, "G1")) ||
               (rest = after(text, "G00")) || (rest = after(text, "G01"))) {
        move(state, line, rest);
    } else if ((rest = after(text, "G4")) || (rest = after(text, "G04"))) {
        line->in_seconds = !argument(rest, 'P');
        dwell(state, line, argument(rest, line->in_seconds ? 'S' : 'P'), true);
    } else if (after(text, "G28")) {
        state->z = 0;
    } else if (after(text, "G90") || after(text, "G91")) {
        state->is_relative = text[2] == '1';
    } else if (after(text, "M107")) {
        state->lit = false;
    } else if (after(text, "M18")) {
        line->role = LP_LINE_ENDING;
    }
}

/* The G command that follows this one on its line, as in "G21 G90"; NULL if none does. */
static const char *next_command(const char *text) {
    const char *number = toupper((unsigned char)*text) == 'G' ? argument(text + 1, 'G') : NULL;
    bool is_command =
        number && isdigit((unsigned char)*number) && !memchr(text, '(', (size_t)(number - text));
    return is_command ? number - 1 : NULL;
}

/* Some comments are commands. */
static void run_line(printer *state, lp_line *line, const char *text) {
    const char *rest;
    text += strspn(text, " \t");
    if ((rest = after(text + (*text == ';'), "<Slice>")))
        state->shown = set_number(state, line, LP_LINE_IMAGE, rest);
    else if (*text != ';')
        for (; text; text = next_command(text))
            run_command(state, line, text);
    else if ((rest = after(text, ";<Delay>")))
        dwell(state, line, rest, false);
    else if (after(text, ";<Takes>"))
        line->role = LP_LINE_WAIT;
    else if ((rest = after(text, ";LAYER_START:")))
        set_number(state, line, LP_LINE_LAYER_START, rest);
    else if ((rest = after(text, ";currPos:")))
        set_number(state, line, LP_LINE_POSITION, rest);
    else if (after(text, ";LAYER_END"))
        line->role = LP_LINE_LAYER_END;
    else if (after(text, ";END_GCODE_BEGIN") || after(text, ";<Completed>"))
        line->role = LP_LINE_ENDING;
}

/* Moves and dwells are replaced a line at a time, so the G91 of "G91 G0 Z5" would be lost. */
static lp_status check_alone(const lp_program *program, const lp_line *line, const char *text,
                             lp_error *err) {
    if (line->role == LP_LINE_OTHER || !next_command(text + strspn(text, " \t")))
        return LP_OK;
    uint32_t number = 1;
    for (const char *at = program->text; at < text; at++)
        number += *at == '\n';
    return lp_fail(
        err, LP_ERR_FORMAT,
        "line %u of its G-code has two G commands; give its move or dwell a line of its own",
        number);
}

/* A block opens at ;LAYER_START, or where there is none, at its image. */
static lp_status follow_blocks(printer *state, const lp_line *line, lp_error *err) {
    lp_program *program = state->program;
    uint32_t at = program->line_count;
    if (line->role == LP_LINE_LAYER_START) {
        state->has_mark = true;
        state->mark = at;
    }
    if (line->role == (program->shows_images ? LP_LINE_IMAGE : LP_LINE_LAYER_START)) {
        if (program->block_count == LP_MAX_LAYERS)
            return lp_fail(err, LP_ERR_LIMIT, "the program has more than %d layers", LP_MAX_LAYERS);
        lp_block block = {
            state->has_mark ? state->mark : at, 0, at, at, state->z, state->is_relative};
        LP_TRY(lp_buffer_append(&program->block_memory, &block, sizeof block, err));
        program->block_count++;
        state->has_mark = false;
    } else if (line->role == LP_LINE_EXPOSE && program->block_count) {
        lp_block *block = (lp_block *)program->block_memory.data + program->block_count - 1;
        block->exposure = block->exposure == block->image ? at : block->exposure;
        block->z = state->z;
    }
    return LP_OK;
}

/* Goes by what `program` assumes of images and light, and then sets both as the lines show. */
static lp_status run_lines(lp_program *program, lp_error *err) {
    printer state = {.program = program, .feed = NAN};
    bool shows_images = false, switches_light = false;
    program->line_memory.size = program->block_memory.size = 0;
    program->line_count = program->block_count = 0;
    for (const char *text = lp_text_after_mark(program->text); *text; program->line_count++) {
        const char *end = text + strcspn(text, "\r\n");
        end += strspn(end, "\r\n"); /* blank lines go with the one before */
        lp_line line = {.start = (uint32_t)(text - program->text),
                        .end = (uint32_t)(end - program->text)};
        run_line(&state, &line, text);
        LP_TRY(check_alone(program, &line, text, err));
        LP_TRY(follow_blocks(&state, &line, err));
        LP_TRY(lp_buffer_append(&program->line_memory, &line, sizeof line, err));
        shows_images |= line.role == LP_LINE_IMAGE;
        switches_light |= line.role == LP_LINE_LIGHT_ON;
        text = end;
    }
    program->shows_images = shows_images;
    program->switches_light = switches_light;
    return LP_OK;
}

static uint32_t end_of_layers(const lp_program *program, const lp_block *last) {
    uint32_t at = last->exposure + 1;
    for (; at < program->line_count && program->lines[at].role != LP_LINE_ENDING; at++)
        if (program->lines[at].role == LP_LINE_LAYER_END)
            return at + 1;
    return at;
}

lp_status lp_program_parse(lp_program *program, const char *text, lp_error *err) {
    *program = (lp_program){.text = text, .shows_images = true, .switches_light = true};
    LP_TRY(run_lines(program, err));
    if (!program->shows_images || !program->switches_light) /* so the lines mean something else */
        LP_TRY(run_lines(program, err));
    lp_block *blocks = (lp_block *)program->block_memory.data;
    program->lines = (const lp_line *)program->line_memory.data;
    program->blocks = blocks;
    while (program->block_count && blocks[0].first &&
           program->lines[blocks[0].first - 1].role == LP_LINE_WAIT &&
           program->lines[blocks[0].first].role != LP_LINE_LAYER_START)
        blocks[0].first--; /* the rest before the first exposure */
    for (uint32_t i = 0; i < program->block_count; i++) {
        blocks[i].end =
            i + 1 < program->block_count ? blocks[i + 1].first : end_of_layers(program, &blocks[i]);
        for (uint32_t at = blocks[i].first; i < 2 && at < blocks[i].exposure; at++)
            program->moves_first |= program->lines[at].role == LP_LINE_MOVE;
    }
    return LP_OK;
}

void lp_program_release(lp_program *program) {
    lp_buffer_release(&program->line_memory);
    lp_buffer_release(&program->block_memory);
}

/* What happens between two exposures. */
typedef struct {
    double up[2], up_feed[2], down[2], down_feed[2];
    uint32_t ups, downs;
    double waits[3]; /* before the moves, at the top, and after them */
} interval;

static void add_move(interval *found, const lp_line *line) {
    bool is_up = line->value > 0;
    uint32_t *count = is_up ? &found->ups : &found->downs, stage = LP_MIN(*count, 1);
    (is_up ? found->up : found->down)[stage] += fabs(line->value);
    (is_up ? found->up_feed : found->down_feed)[stage] = line->feed;
    *count = stage + 1;
    found->waits[1] += found->waits[2];
    found->waits[2] = 0;
}

/* Without a move, the start of the next block divides the waits. */
static interval read_interval(const lp_program *program, uint32_t first, uint32_t next,
                              uint32_t end) {
    interval found = {.up_feed = {NAN, NAN}, .down_feed = {NAN, NAN}};
    for (uint32_t at = first; at < end; at++) {
        const lp_line *line = &program->lines[at];
        if (line->role == LP_LINE_MOVE && fabs(line->value) > 1e-9)
            add_move(&found, line);
        else if (line->role == LP_LINE_WAIT)
            found.waits[found.ups + found.downs || at >= next ? 2 : 0] += line->value;
    }
    return found;
}

static float tidy(double value) {
    return (float)(round(value * 1e6) / 1e6);
}

/* A single move up is a step, and no lift. */
static void set_motion(const interval *found, float *of) {
    of[LP_LIFT] = found->ups + found->downs > 1 ? tidy(found->up[0]) : 0;
    of[LP_LIFT2] = tidy(found->up[1]);
    of[LP_RETRACT2] = tidy(found->down[1]);
    of[LP_LIFT_SPEED] = (float)found->up_feed[0];
    of[LP_LIFT2_SPEED] = (float)found->up_feed[1];
    of[LP_RETRACT_SPEED] = (float)found->down_feed[0];
    of[LP_RETRACT2_SPEED] = (float)found->down_feed[1];
    of[LP_WAIT_AFTER_LIFT] = tidy(found->waits[1]);
}

static void read_light(const lp_program *program, const lp_block *block, float *of) {
    double seconds = 0;
    for (uint32_t at = block->first; at < block->end; at++) {
        const lp_line *line = &program->lines[at];
        seconds += line->role == LP_LINE_EXPOSE ? line->value : 0;
        if (line->role == LP_LINE_LIGHT_ON)
            of[LP_PWM] = (float)line->value;
    }
    of[LP_EXPOSURE] = (float)seconds;
}

void lp_program_read_layers(const lp_program *program, lp_stack *stack) {
    const lp_block *blocks = program->blocks;
    uint32_t count = program->block_count;
    /* A program that exposes at home has its home one layer above the film. */
    double home = fabs(blocks[0].z) < 1e-9 ? stack->layer_height_mm : 0;
    for (uint32_t i = 0; i <= count; i++) {
        uint32_t next = i < count ? blocks[i].first : blocks[i - 1].end;
        interval found = read_interval(program, i ? blocks[i - 1].exposure : next, next,
                                       i < count ? blocks[i].exposure : next);
        if (i > 0)
            stack->layers[i - 1].of[LP_WAIT_AFTER_CURE] = tidy(found.waits[0]);
        if (program->moves_first ? i < count : i > 0)
            set_motion(&found, stack->layers[program->moves_first ? i : i - 1].of);
        if (i == count)
            break;
        stack->layers[i].of[LP_WAIT_BEFORE_CURE] = tidy(found.waits[2] + (i ? 0 : found.waits[0]));
        stack->layers[i].of[LP_Z] = tidy(blocks[i].z + home);
        read_light(program, &blocks[i], stack->layers[i].of);
    }
}
