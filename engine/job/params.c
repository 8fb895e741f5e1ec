#include "engine/job/params.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "engine/base/text.h"

lp_status lp_parse_quantity(const char *typed, double *number, char unit[16], lp_error *err) {
    char text[64];
    lp_text_print(text, sizeof text, "%s", typed);
    char *comma = strchr(text, ',');
    if (comma) {
        if (strspn(comma + 1, "0123456789") == 3 &&
            strcspn(text, "123456789") < (size_t)(comma - text))
            return lp_fail(err, LP_ERR_USAGE,
                           "is \"%s\", where the comma could mean decimals or thousands; write a "
                           "point, or no separator",
                           typed);
        *comma = '.';
    }
    const char *rest = lp_text_number(text, number);
    if (!rest)
        return lp_fail(err, LP_ERR_USAGE, "must be a number, not \"%s\"", typed);
    rest += strspn(rest, " \t");
    rest += strncmp(rest, "\xC2\xA0", 2) == 0 ? 2 : 0; /* a no-break space */
    size_t length = strlen(rest);
    while (length && rest[length - 1] == ' ')
        length--;
    lp_text_print(unit, 16, "%.*s", (int)length, rest);
    return LP_OK;
}

/* Reads a number, or text such as "0.1 mm", and gives the unit that follows it. */
static lp_status parse_quantity(const json_t *value, double *number, char unit[16], lp_error *err) {
    *number = json_number_value(value);
    *unit = '\0';
    if (json_is_number(value))
        return LP_OK;
    if (!json_is_string(value))
        return lp_fail(err, LP_ERR_USAGE, "must be a number");
    return lp_parse_quantity(json_string_value(value), number, unit, err);
}

static lp_status check_range(const lp_param *param, double number, lp_error *err) {
    if (number >= param->min && number <= param->max)
        return LP_OK;
    return lp_fail(err, LP_ERR_USAGE, "is %.10g; it may be %.10g to %.10g", number, param->min,
                   param->max);
}

bool lp_is_microns(const char *unit) {
    return strcasecmp(unit, "um") == 0 || strcmp(unit, "µm") == 0 || strcmp(unit, "μm") == 0;
}

/* Reports write mm² and mm³, so people copy those. */
static bool is_unit(const char *typed, const char *unit) {
    const char *raised = !strcmp(unit, "mm2") ? "mm²" : !strcmp(unit, "mm3") ? "mm³" : unit;
    return strcasecmp(typed, unit) == 0 || strcasecmp(typed, raised) == 0;
}

static lp_status parse_number(const lp_param *param, const json_t *value, double *number,
                              lp_error *err) {
    char unit[16];
    LP_TRY(parse_quantity(value, number, unit, err));
    if (*unit && !param->unit)
        return lp_fail(err, LP_ERR_USAGE, "takes no unit, but has '%s'", unit);
    if (lp_is_microns(unit) && is_unit("mm", param->unit))
        *number /= 1000;
    else if (*unit && !is_unit(unit, param->unit))
        return lp_fail(err, LP_ERR_USAGE, "is in %s, not '%s'", param->unit, unit);
    if (param->type == LP_PARAM_INT && *number != floor(*number))
        return lp_fail(err, LP_ERR_USAGE, "must be a whole number, not %g", *number);
    return check_range(param, *number, err);
}

static lp_status parse_length(const lp_param *param, const json_t *value, lp_length *length,
                              lp_error *err) {
    char unit[16];
    double number;
    LP_TRY(parse_quantity(value, &number, unit, err));
    length->value = lp_is_microns(unit) ? number / 1000 : number;
    length->in_mm = lp_is_microns(unit) || is_unit(unit, "mm");
    if (length->in_mm || is_unit(unit, "px") || (!*unit && number == 0))
        return check_range(param, length->value, err);
    if (*unit)
        return lp_fail(err, LP_ERR_USAGE, "has the unit '%s'; use mm, um or px", unit);
    return lp_fail(err, LP_ERR_USAGE, "needs a unit: write \"%gpx\" or \"%gmm\"", number, number);
}

static lp_status parse_bool(const json_t *value, bool *truth, lp_error *err) {
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    *truth = json_is_true(value) || strcasecmp(text, "true") == 0;
    if (*truth || json_is_false(value) || strcasecmp(text, "false") == 0)
        return LP_OK;
    return lp_fail(err, LP_ERR_USAGE, "must be true or false");
}

static lp_status find_choice(const lp_param *param, const char *word, int32_t *index,
                             lp_error *err) {
    char all[512] = "";
    lp_guess guess = {.typed = word};
    for (*index = 0; param->choices[*index]; ++*index) {
        const char *choice = param->choices[*index];
        if (strcasecmp(choice, word) == 0)
            return LP_OK;
        lp_guess_offer(&guess, choice);
        size_t used = strlen(all);
        lp_text_print(all + used, sizeof all - used, "%s%s", used ? ", " : "", choice);
    }
    return lp_fail(err, LP_ERR_USAGE, "is '%s'; it may be %s%s", word, all,
                   lp_suggest(guess.best).text);
}

static lp_status parse_choice(const lp_param *param, const json_t *value, int32_t *index,
                              lp_error *err) {
    char number[32] = "";
    if (json_is_number(value))
        lp_text_print(number, sizeof number, "%g", json_number_value(value));
    return find_choice(param, json_is_string(value) ? json_string_value(value) : number, index,
                       err);
}

static lp_status parse_set(const lp_param *param, const json_t *value, uint32_t *set,
                           lp_error *err) {
    for (size_t i = 0; i < json_array_size(value); i++)
        LP_TRY(parse_set(param, json_array_get(value, i), set, err));
    for (const char *text = json_string_value(value); text && *(text += strspn(text, ", "));) {
        char word[64];
        int32_t index;
        size_t length = strcspn(text, ", ");
        lp_text_print(word, sizeof word, "%.*s", (int)length, text);
        text += length;
        if (strcasecmp(word, "all") == 0) {
            for (index = 0; param->choices[index]; index++)
                *set |= 1U << index;
            continue;
        }
        LP_TRY(find_choice(param, word, &index, err));
        *set |= 1U << index;
    }
    if (!*set || !(json_is_array(value) || json_is_string(value)))
        return lp_fail(err, LP_ERR_USAGE, "must list one or more names, such as \"%s\"",
                       param->choices[0]);
    return LP_OK;
}

static lp_status parse_member(const lp_param *param, const json_t *value, void *params,
                              lp_error *err) {
    void *member = (char *)params + param->offset;
    double number;
    switch (param->type) {
    case LP_PARAM_INT:
        LP_TRY(parse_number(param, value, &number, err));
        *(int32_t *)member = (int32_t)number;
        return LP_OK;
    case LP_PARAM_NUMBER:
        return parse_number(param, value, member, err);
    case LP_PARAM_BOOL:
        return parse_bool(value, member, err);
    case LP_PARAM_CHOICE:
        return parse_choice(param, value, member, err);
    case LP_PARAM_SET:
        return parse_set(param, value, member, err);
    case LP_PARAM_LENGTH:
        return parse_length(param, value, member, err);
    case LP_PARAM_LIST:
        *(const json_t **)member = value;
        return json_is_array(value) ? LP_OK : lp_fail(err, LP_ERR_USAGE, "must be a [list]");
    default:
        *(const char **)member = json_string_value(value);
        return json_is_string(value) ? LP_OK : lp_fail(err, LP_ERR_USAGE, "must be text in quotes");
    }
}

static lp_status set_default(const lp_param *param, void *params, lp_error *err) {
    void *member = (char *)params + param->offset;
    if (!*param->initial) {
        if (param->type == LP_PARAM_NUMBER)
            *(double *)member = NAN;
        if (param->type == LP_PARAM_LENGTH)
            ((lp_length *)member)->value = NAN;
        return LP_OK;
    }
    if (param->type == LP_PARAM_TEXT || param->type == LP_PARAM_PATH) {
        *(const char **)member = param->initial;
        return LP_OK;
    }
    json_t *value = json_string(param->initial);
    lp_status status = value ? parse_member(param, value, params, err) : lp_fail_memory(err);
    json_decref(value);
    return status;
}

static lp_status parse_ramp(const lp_param *param, const json_t *ends, void *first, void *last,
                            lp_error *err) {
    if (json_array_size(ends) != 2)
        return lp_fail(err, LP_ERR_USAGE, "must be one value, or [first, last] for a ramp");
    LP_TRY(parse_member(param, json_array_get(ends, 0), first, err));
    LP_TRY(parse_member(param, json_array_get(ends, 1), last, err));
    if (param->type != LP_PARAM_LENGTH)
        return LP_OK;
    lp_length *a = (lp_length *)((char *)first + param->offset);
    lp_length *b = (lp_length *)((char *)last + param->offset);
    if (a->in_mm != b->in_mm && a->value != 0 && b->value != 0)
        return lp_fail(err, LP_ERR_USAGE, "must ramp between two lengths in the same unit");
    a->in_mm = b->in_mm = a->value != 0 ? a->in_mm : b->in_mm;
    return LP_OK;
}

static lp_status parse_ends(const lp_param *param, const json_t *value, void *first, void *last,
                            lp_error *err) {
    if (!value) {
        LP_TRY(set_default(param, first, err));
        return set_default(param, last, err);
    }
    if (param->ramps && json_is_array(value))
        return parse_ramp(param, value, first, last, err);
    LP_TRY(parse_member(param, value, first, err));
    return parse_member(param, value, last, err);
}

lp_status lp_param_parse(lp_job *job, const lp_job_key *key, const lp_param *param, json_t *value,
                         void *first, void *last, lp_error *err) {
    if (value && param->type == LP_PARAM_PATH)
        LP_TRY(lp_path_resolve(job, key, value, false, err));
    lp_error cause;
    lp_status status = parse_ends(param, value, first, last, &cause);
    if (status == LP_ERR_USAGE)
        return lp_job_fail(job, key, err, "'%s' %s", param->name, cause.message);
    return status == LP_OK ? LP_OK : lp_fail_memory(err);
}

static double between(double first, double last, uint32_t step, uint32_t steps) {
    return step == steps ? last : first + (last - first) * step / steps;
}

void lp_params_ramp(const lp_op *op, const void *first, const void *last, uint32_t step,
                    uint32_t steps, void *params) {
    for (const lp_param *param = op->params; param < op->params + op->param_count; param++) {
        const void *a = (const char *)first + param->offset,
                   *b = (const char *)last + param->offset;
        void *member = (char *)params + param->offset;
        if (param->type == LP_PARAM_INT)
            *(int32_t *)member = (int32_t)floor(
                between(*(const int32_t *)a, *(const int32_t *)b, step, steps) + 0.5);
        else if (param->type == LP_PARAM_NUMBER || param->type == LP_PARAM_LENGTH)
            *(double *)member = between(*(const double *)a, *(const double *)b, step, steps);
    }
}
