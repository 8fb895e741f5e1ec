/* Binary records, described by tables that serve both directions and both byte orders. File bytes
 * are never cast to a struct. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/stack.h"

typedef enum { LP_LITTLE, LP_BIG } lp_order;

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t lp_load(const void *data, unsigned bytes, lp_order order) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++)
        value |= (uint64_t)((const uint8_t *)data)[i] << 8 * (order == LP_BIG ? bytes - 1 - i : i);
    return value;
}

static inline void lp_store(void *data, unsigned bytes, lp_order order, uint64_t value) {
    for (unsigned i = 0; i < bytes; i++)
        ((uint8_t *)data)[i] = (uint8_t)(value >> 8 * (order == LP_BIG ? bytes - 1 - i : i));
}

float lp_load_f32(const void *data, lp_order order);
void lp_store_f32(void *data, lp_order order, float value);

/* A field's form in the file. LP_TEXT(n) is n bytes, padded with NUL. */
enum { LP_U8 = 1, LP_U16 = 2, LP_U32 = 4, LP_U64 = 8, LP_F32 = 0x104, LP_F64 = 0x108 };
#define LP_TEXT(bytes) (0x200 | (bytes))

typedef enum { LP_AS_U32, LP_AS_U64, LP_AS_FLOAT, LP_AS_DOUBLE, LP_AS_TEXT } lp_member_type;

/* A table of these ends with an empty row. */
typedef struct {
    const char *name;
    uint32_t at, form;
    size_t member, member_size;
    lp_member_type type;
    double scale; /* the member is the file's number times this; 0 means 1 */
    bool is_flag; /* the member is an lp_known: 0 in the file is LP_NO, all else LP_YES */
} lp_field;

/* A row for a member of any struct. `.scale` or `.is_flag` may follow the member's name:
 *     {LP_FIELD("speed", 12, LP_F32, header, speed), .scale = 60} */
#define LP_FIELD(label, offset, file_form, owner, path)                                            \
    .name = (label), .at = (offset), .form = (file_form), .member = offsetof(owner, path),         \
    .member_size = sizeof(((owner *)0)->path),                                                     \
    .type = _Generic(((owner *)0)->path,                                                           \
        uint32_t: LP_AS_U32,                                                                       \
        uint64_t: LP_AS_U64,                                                                       \
        float: LP_AS_FLOAT,                                                                        \
        double: LP_AS_DOUBLE,                                                                      \
        char *: LP_AS_TEXT)

/* Rows for an lp_stack, for its bottom and normal settings, and for a layer's lp_settings. */
#define LP_STACK_FIELD(at, form, path) LP_FIELD(#path, at, form, lp_stack, path)
#define LP_BOTTOM_FIELD(at, form, setting) LP_STACK_FIELD(at, form, bottom.of[setting])
#define LP_NORMAL_FIELD(at, form, setting) LP_STACK_FIELD(at, form, normal.of[setting])
#define LP_LAYER_FIELD(at, form, setting) LP_FIELD(#setting, at, form, lp_settings, of[setting])

/* How far into a record the table reaches. */
size_t lp_fields_size(const lp_field *fields);

/* The settings that a table has fields for, in the lp_settings at this offset of its struct. */
uint32_t lp_fields_settings(const lp_field *fields, size_t offset);

/* Fills the members of `object`. A record that ends before a field is LP_ERR_CORRUPT. */
lp_status lp_fields_read(const lp_field *fields, lp_order order, lp_bytes record, void *object,
                         lp_error *err);

/* Stores the members of `object` that differ from those of `was`, or all of them if `was` is NULL,
 * and leaves every other byte as it is. NAN is never stored. A number that does not fit its field
 * is LP_ERR_LIMIT; text is cut to fit. */
lp_status lp_fields_write(const lp_field *fields, lp_order order, void *record, size_t size,
                          const void *object, const void *was, lp_error *err);
