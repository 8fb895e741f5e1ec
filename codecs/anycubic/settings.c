/* Between a stack's settings and the fields of the tables. */
#include <math.h>
#include <string.h>

#include "codecs/anycubic/tables.h"

/* ---- Reading ---- */

static double rounded(double value, double per_unit) {
    return round(value * per_unit) / per_unit;
}

/* The panel's size may be the advertised one, so it counts only if it shows oblong pixels. */
static void read_pitch(const pw_header *header, lp_stack *stack) {
    const double *panel = header->panel_mm, *stated = header->pitches_mm;
    double shape = panel[0] * stack->height / (panel[1] * stack->width);
    bool is_oblong =
        header->length[PW_MACHINE] < 164 && panel[0] > 0 && panel[1] > 0 && fabs(shape - 1) > 0.05;
    for (int axis = 0; axis < 2; axis++) {
        double pitch = stated[0] > 0 && stated[1] > 0 ? stated[axis] : header->pitch_mm;
        if (is_oblong)
            pitch = panel[axis] / (axis ? stack->height : stack->width);
        stack->pixel_mm[axis] = rounded(pitch, 1e7);
    }
}

static bool has_upper(const pw_motion *motion) {
    return motion->distance[1] > 0;
}

static void read_motion(const pw_motion *motion, lp_settings *settings) {
    settings->of[LP_LIFT] = motion->distance[0];
    settings->of[LP_LIFT_SPEED] = motion->up_speed[0];
    settings->of[LP_LIFT2] = motion->distance[1];
    settings->of[LP_LIFT2_SPEED] = motion->up_speed[1];
    settings->of[LP_RETRACT_SPEED] = motion->down_speed[has_upper(motion) ? 1 : 0];
    settings->of[LP_RETRACT2] = has_upper(motion) ? motion->distance[0] : 0;
    settings->of[LP_RETRACT2_SPEED] = has_upper(motion) ? motion->down_speed[0] : 0;
}

static bool has_two_stages(const pw_header *header) {
    return header->two_stage == 1 && header->at[PW_EXTRA];
}

static void read_header_settings(pw_file *file, lp_stack *stack) {
    const pw_header *header = &file->header;
    const pw_row *first = file->rows.items;
    float *bottom = stack->bottom.of, *normal = stack->normal.of;
    bottom[LP_WAIT_BEFORE_CURE] = normal[LP_WAIT_BEFORE_CURE];
    if (has_two_stages(header)) {
        read_motion(&header->bottom, &stack->bottom);
        read_motion(&header->normal, &stack->normal);
        file->states_first_stages = header->lift - normal[LP_LIFT] < normal[LP_LIFT2] / 2;
        return;
    }
    normal[LP_LIFT] = header->lift;
    bottom[LP_LIFT] = stack->bottom_layers ? first->lift : header->lift;
    bottom[LP_LIFT_SPEED] = stack->bottom_layers ? first->lift_speed : normal[LP_LIFT_SPEED];
    bottom[LP_RETRACT_SPEED] = normal[LP_RETRACT_SPEED];
}

static float second_stage(const pw_file *file, const lp_settings *settings) {
    float lift2 = settings->of[LP_LIFT2];
    return isfinite(lift2) && !file->states_first_stages ? lift2 : 0;
}

float lp_pw_lift_speed(const pw_file *file, const lp_stack *stack, uint32_t index, float stated) {
    bool is_filler = has_two_stages(&file->header) && stack->per_layer_flag == LP_NO &&
                     index < stack->bottom_layers && stated == stack->normal.of[LP_LIFT_SPEED];
    return is_filler ? stack->bottom.of[LP_LIFT_SPEED] : stated;
}

void lp_pw_read_settings(pw_file *file, lp_stack *stack) {
    const pw_row *rows = file->rows.items;
    read_pitch(&file->header, stack);
    stack->layer_height_mm = rounded(stack->layer_height_mm, 1e6);
    stack->mirror[0] = LP_YES; /* not recorded, but so for every printer of the family */
    stack->mirror[1] = LP_NO;
    read_header_settings(file, stack);
    lp_stack_fill_layers(stack);
    for (uint32_t i = 0; i < stack->layer_count; i++)
        file->has_thicknesses |= rows[i].thickness != 0;
    double z = 0;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        lp_settings *layer = &stack->layers[i];
        z += file->has_thicknesses ? rows[i].thickness : stack->layer_height_mm;
        layer->of[LP_Z] = (float)rounded(z, 1e4);
        layer->of[LP_EXPOSURE] = rows[i].exposure;
        layer->of[LP_LIFT] = rows[i].lift - second_stage(file, layer);
        layer->of[LP_LIFT_SPEED] = lp_pw_lift_speed(file, stack, i, rows[i].lift_speed);
    }
}

/* ---- Writing the rows ---- */

lp_capacity lp_pw_capacity(bool has_stages) {
    uint32_t exposure = LP_SETTING(LP_EXPOSURE);
    uint32_t staged = has_stages ? LP_MOTION & ~LP_SETTING(LP_RETRACT2) : 0;
    return (lp_capacity){
        exposure | LP_SETTING(LP_WAIT_BEFORE_CURE) | LP_FIRST_STAGES | staged, exposure | staged,
        exposure | LP_SETTING(LP_LIFT) | LP_SETTING(LP_LIFT_SPEED), .ramp = LP_RAMP_COUNTED};
}

pw_row lp_pw_row(const pw_file *file, const lp_settings *settings) {
    return (pw_row){.lift = settings->of[LP_LIFT] + second_stage(file, settings),
                    .lift_speed = settings->of[LP_LIFT_SPEED],
                    .exposure = settings->of[LP_EXPOSURE]};
}

static bool reaches(double z, float thickness, double goal) {
    return fabs(z + thickness - goal) <= 1e-4 + 1e-7 * goal;
}

/* A thickness is kept, or else the layer height is used, wherever that still gives the right Z. */
lp_status lp_pw_stack_rows(const lp_writer *writer, pw_row *rows, lp_error *err) {
    const lp_stack *stack = &writer->stack;
    const pw_file *own = lp_writer_patches(writer) ? writer->base->state : NULL;
    float usual = (float)stack->layer_height_mm;
    /* Formats that put the first layer at Z 0 mean its underside. */
    double z = !own && stack->layers[0].of[LP_Z] == 0 ? -usual : 0;
    bool all_usual = true;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        float goal = stack->layers[i].of[LP_Z], *thickness = &rows[i].thickness;
        bool has_own = own && own->has_thicknesses && writer->origin[i] != LP_NO_ORIGIN;
        *thickness = has_own ? pw_row_of(writer->base, writer->origin[i])->thickness : usual;
        if (!reaches(z, *thickness, goal) && isfinite(*thickness)) {
            *thickness = reaches(z, usual, goal) ? usual : (float)rounded(goal - z, 1e6);
            if (*thickness < 0.001)
                return lp_fail(
                    err, LP_ERR_REFUSED,
                    "layer %u does not lie above the one before, as this format requires", i);
        }
        z += own && !own->has_thicknesses && *thickness == usual ? stack->layer_height_mm
                                                                 : *thickness;
        all_usual &= *thickness == usual;
    }
    for (uint32_t i = 0; own && !own->has_thicknesses && all_usual && i < stack->layer_count; i++)
        rows[i].thickness = 0;
    return LP_OK;
}

/* ---- Writing the header ---- */

static float either(float first, float second) {
    return first > 0 ? first : second;
}

static void describe_motion(pw_motion *motion, const float *of) {
    float last_speed = of[LP_RETRACT2] > 0 ? of[LP_RETRACT2_SPEED] : 0;
    *motion =
        (pw_motion){.stages = motion->stages,
                    .distance = {of[LP_LIFT], either(of[LP_LIFT2], 0)},
                    .up_speed = {of[LP_LIFT_SPEED], either(of[LP_LIFT2_SPEED], of[LP_LIFT_SPEED])},
                    .down_speed = {either(last_speed, of[LP_RETRACT_SPEED]), of[LP_RETRACT_SPEED]}};
}

/* Sets the fields that follow from a stack. */
static void describe(const pw_file *file, const lp_stack *stack, pw_header *header) {
    header->stack = *stack;
    memcpy(header->stack.software, file->header.stack.software, sizeof stack->software);
    header->lift = lp_pw_row(file, &stack->normal).lift;
    describe_motion(&header->bottom, stack->bottom.of);
    describe_motion(&header->normal, stack->normal.of);
    header->pitch_mm = stack->pixel_mm[0];
    for (int axis = 0; axis < 2; axis++) {
        header->pitches_mm[axis] = stack->pixel_mm[axis];
        header->panel_mm[axis] = stack->pixel_mm[axis] * (axis ? stack->height : stack->width);
    }
    header->high[2] = stack->layers[stack->layer_count - 1].of[LP_Z];
}

static bool same_motion(const pw_motion *a, const pw_motion *b) {
    return a->distance[0] == b->distance[0] && a->distance[1] == b->distance[1] &&
           a->up_speed[0] == b->up_speed[0] && a->down_speed[0] == b->down_speed[0];
}

/* Only EXTRA has room for a second lift, or for the bottom layers' own moves. */
static bool starts_stages(const pw_header *old, const pw_header *was, const pw_header *now) {
    bool changes =
        !same_motion(&was->bottom, &now->bottom) || !same_motion(&was->normal, &now->normal);
    return old->at[PW_EXTRA] && changes &&
           (has_upper(&now->bottom) || has_upper(&now->normal) ||
            !same_motion(&now->bottom, &now->normal));
}

static void follow_box(const pw_box *box, const lp_stack *stack, pw_header *now) {
    const double *pitch = stack->pixel_mm;
    double middle_x = box->right ? stack->width / 2.0 : 0;
    double middle_y = box->right ? stack->height / 2.0 : 0;
    now->low[0] = (float)((box->left - middle_x) * pitch[0]);
    now->low[1] = (float)((box->top - middle_y) * pitch[1]);
    now->high[0] = (float)((box->right - middle_x) * pitch[0]);
    now->high[1] = (float)((box->bottom - middle_y) * pitch[1]);
}

static lp_status follow_parts(const pw_writer *self, uint32_t layer_count, pw_header *now,
                              lp_error *err) {
    const pw_header *old = &self->file.header;
    for (int part = PW_HEADER; part < PW_PART_COUNT; part++)
        LP_TRY(lp_splice_follow(&self->splice, &now->at[part], err));
    if (old->at[PW_IMAGES] == self->old_first_image)
        now->at[PW_IMAGES] = (uint32_t)self->first_image;
    for (size_t i = 0; i < LP_COUNT(now->strays); i++)
        if (old->strays[i] && old->strays[i] == old->at[PW_IMAGES])
            now->strays[i] = now->at[PW_IMAGES];
    for (const pw_list *list = lp_pw_lists; list < lp_pw_lists + PW_LISTS; list++)
        if (old->length[list->part])
            now->length[list->part] += list->row_bytes * (layer_count - old->stack.layer_count);
    now->subimage_count = layer_count;
    return LP_OK;
}

/* Greys show only if the header declares levels for them. */
static lp_status follow_greys(lp_writer *writer, pw_header *now, lp_error *err) {
    pw_writer *self = writer->state;
    if (self->file.planes.count) {
        now->anti_alias = writer->base ? now->anti_alias : self->file.planes.count;
        return LP_OK;
    }
    if (writer->base && !self->has_greys)
        return LP_OK;
    now->anti_alias = PW_MOST_LEVELS;
    return lp_pw_write_grey_ramp(&self->splice, &self->file.header, err);
}

static lp_status write_lists(pw_writer *self, lp_error *err) {
    for (int i = 0; i < PW_LISTS; i++) {
        uint64_t at = self->file.header.at[lp_pw_lists[i].part];
        lp_file_part rows = {at + lp_pw_lists[i].head_bytes, self->lists[i].size};
        if (at)
            LP_TRY(lp_splice_put(&self->splice, rows, self->lists[i].data, err));
    }
    return LP_OK;
}

lp_status lp_pw_finish(lp_writer *writer, lp_error *err) {
    pw_writer *self = writer->state;
    const pw_header *old = &self->file.header;
    const lp_stack *stack = &writer->stack;
    LP_TRY(lp_splice_finish(&self->splice, err));
    LP_TRY(write_lists(self, err));
    pw_header now = *old, was = *old;
    if (writer->base)
        describe(&self->file, &writer->base->stack, &was);
    describe(&self->file, stack, &now);
    lp_totals_follow(&now.totals, writer);
    if (lp_writer_changes_exposure(writer))
        now.automatic_exposure = 0;
    if (starts_stages(old, &was, &now)) {
        now.two_stage = 1;
        was.bottom = old->bottom; /* if unread so far, they may hold anything */
        was.normal = old->normal;
    }
    if (!writer->keeps_part)
        follow_box(&self->box, stack, &now);
    if (!writer->keeps_previews)
        LP_TRY(lp_pw_write_previews(writer, &self->splice, old, err));
    LP_TRY(follow_greys(writer, &now, err));
    LP_TRY(follow_parts(self, stack->layer_count, &now, err));
    return lp_pw_write_header(&self->splice, old, &now, writer->base ? &was : NULL, err);
}
