#include "codecs/common/fields.h"

#include <math.h>
#include <string.h>

enum { IS_TEXT = 0x200 };

float lp_load_f32(const void *data, lp_order order) {
    uint32_t bits = (uint32_t)lp_load(data, 4, order);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void lp_store_f32(void *data, lp_order order, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    lp_store(data, 4, order, bits);
}

static unsigned field_bytes(const lp_field *field) {
    return field->form & 0xFF;
}

size_t lp_fields_size(const lp_field *fields) {
    size_t size = 0;
    for (const lp_field *field = fields; field->name; field++)
        size = LP_MAX(size, field->at + field_bytes(field));
    return size;
}

uint32_t lp_fields_settings(const lp_field *fields, size_t offset) {
    uint32_t settings = 0;
    for (const lp_field *field = fields; field->name; field++) {
        size_t setting = (field->member - offset) / sizeof(float);
        settings |= field->member >= offset && setting < LP_SETTING_COUNT ? LP_SETTING(setting) : 0;
    }
    return settings & LP_ALL_BUT_Z;
}

static lp_status check_room(const lp_field *field, size_t size, lp_error *err) {
    if (field->at > size || field_bytes(field) > size - field->at)
        return lp_fail(err, LP_ERR_CORRUPT, "a record ends before its field '%s'", field->name);
    return LP_OK;
}

/* Copies as much text as fits in `room`, never half a UTF-8 character, and pads to `size`. */
static void copy_text(char *to, size_t size, size_t room, const char *from, size_t from_size) {
    size_t whole = strnlen(from, from_size), length = LP_MIN(whole, room);
    while (length > 0 && length < whole && (from[length] & 0xC0) == 0x80)
        length--;
    memcpy(to, from, length);
    memset(to + length, 0, size - length);
}

/* Holds every double, and every integer that is a size or an offset. Its precision depends on the
 * processor, so arithmetic is done on doubles. */
typedef long double number;

static number load_number(const lp_field *field, lp_order order, const uint8_t *data) {
    if (field->form == LP_F32)
        return lp_load_f32(data, order);
    uint64_t bits = lp_load(data, field_bytes(field), order);
    double real;
    memcpy(&real, &bits, sizeof real);
    return field->form == LP_F64 ? (number)real : (number)bits;
}

/* Whether `value` is in the range of an unsigned integer of this size. */
static bool fits(number value, size_t bytes) {
    return value >= 0 && value <= (number)(UINT64_MAX >> (64 - 8 * bytes));
}

static lp_status read_field(const lp_field *field, lp_order order, const uint8_t *data,
                            void *member, lp_error *err) {
    if (field->form & IS_TEXT) {
        copy_text(member, field->member_size, field->member_size - 1, (const char *)data,
                  field_bytes(field));
        return LP_OK;
    }
    number value = load_number(field, order, data);
    if (field->is_flag)
        value = value != 0 ? LP_YES : LP_NO;
    if (field->scale != 0)
        value = (double)value * field->scale;
    if (field->type == LP_AS_FLOAT) /* a NAN in a file is damage, and must not pass for unstated */
        *(float *)member = isnan(value) ? INFINITY : (float)value;
    else if (field->type == LP_AS_DOUBLE)
        *(double *)member = (double)value;
    else if (!fits(value, field->member_size))
        return lp_fail(err, LP_ERR_CORRUPT, "the field '%s' is %Lg", field->name, value);
    else if (field->type == LP_AS_U32)
        *(uint32_t *)member = (uint32_t)value;
    else
        *(uint64_t *)member = (uint64_t)value;
    return LP_OK;
}

lp_status lp_fields_read(const lp_field *fields, lp_order order, lp_bytes record, void *object,
                         lp_error *err) {
    for (const lp_field *field = fields; field->name; field++) {
        LP_TRY(check_room(field, record.size, err));
        LP_TRY(read_field(field, order, (const uint8_t *)record.data + field->at,
                          (char *)object + field->member, err));
    }
    return LP_OK;
}

static number member_number(const lp_field *field, const void *member) {
    switch (field->type) {
    case LP_AS_FLOAT:
        return *(const float *)member;
    case LP_AS_DOUBLE:
        return *(const double *)member;
    case LP_AS_U32:
        return *(const uint32_t *)member;
    default:
        return *(const uint64_t *)member;
    }
}

static lp_status write_field(const lp_field *field, lp_order order, uint8_t *data,
                             const void *member, lp_error *err) {
    unsigned bytes = field_bytes(field);
    if (field->form & IS_TEXT) {
        copy_text((char *)data, bytes, bytes, member, field->member_size);
        return LP_OK;
    }
    number value = member_number(field, member);
    if (isnan(value) || (field->is_flag && value == LP_UNKNOWN))
        return LP_OK;
    if (field->is_flag)
        value = value == LP_YES;
    if (field->scale != 0)
        value = (double)value / field->scale;
    if (field->form == LP_F32) {
        lp_store_f32(data, order, (float)value);
    } else if (field->form == LP_F64) {
        double real = (double)value;
        uint64_t bits;
        memcpy(&bits, &real, sizeof bits);
        lp_store(data, bytes, order, bits);
    } else if (fits(roundl(value), bytes)) {
        lp_store(data, bytes, order, (uint64_t)roundl(value));
    } else {
        return lp_fail(err, LP_ERR_LIMIT, "this format cannot hold %Lg in its field '%s'", value,
                       field->name);
    }
    return LP_OK;
}

static bool same_member(const lp_field *field, const void *a, const void *b) {
    if (field->type == LP_AS_TEXT)
        return strncmp(a, b, field->member_size) == 0;
    return memcmp(a, b, field->member_size) == 0;
}

lp_status lp_fields_write(const lp_field *fields, lp_order order, void *record, size_t size,
                          const void *object, const void *was, lp_error *err) {
    for (const lp_field *field = fields; field->name; field++) {
        const char *member = (const char *)object + field->member;
        if (was && same_member(field, member, (const char *)was + field->member))
            continue;
        LP_TRY(check_room(field, size, err));
        LP_TRY(write_field(field, order, (uint8_t *)record + field->at, member, err));
    }
    return LP_OK;
}
