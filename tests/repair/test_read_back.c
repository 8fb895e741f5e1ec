/* On many threads a repair checks its layers while it writes them. Whatever then goes wrong with
 * the file, the outcome must be that of one thread, which checks the finished file. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/layer/simd.h"
#include "tests/repair/support/mend.h"

typedef enum {
    SOUND,
    LOSES_LAYER,        /* the writer leaves a layer black */
    FORGETS_PATCH,      /* it copies a layer that was mended */
    INPUT_CHANGES,      /* a layer is another by the time that it is copied */
    INPUT_EMPTIES,      /* a layer of the input is black from the time that the writing begins */
    CHANGES_GREY,       /* one run has another grey, which a check does not tell from its own */
    WRONG_HEADER,       /* the header gets another exposure */
    WRONG_RECORD,       /* one layer gets another exposure */
    DAMAGES,            /* a byte of the last layer is wrong */
    CHECK_STARVES,      /* a check finds no memory while the file is being written */
    WRITER_STARVES,     /* the writer finds none once a check has run beside it */
    NOTHING_FITS,       /* the writer never finds any */
    LAST_CHECK_STARVES, /* the check of the finished file finds none */
} fault;

/* What the hooks below share. Each test has a process of its own. */
static struct {
    fault fault;
    uint64_t memory; /* the limit, or 0 for the default */
    bool is_writing, is_finished;
    uint32_t beginnings;  /* of the writer */
    uint64_t done, total; /* the progress that was last told */
    lp_codec codec;
    lp_simd simd;
    atomic_uint labellings; /* since the file was finished */
} rig;

static lp_status label(const lp_layer *mask, lp_label_rule rule, lp_buffer *out, lp_buffer *scratch,
                       lp_error *why) {
    rig.labellings++;
    if (rig.fault == CHECK_STARVES && rig.is_writing && !rig.is_finished)
        return lp_fail_memory(why);
    if (rig.fault == LAST_CHECK_STARVES && rig.is_writing && rig.is_finished)
        return lp_fail_memory(why);
    return rig.simd.label(mask, rule, out, scratch, why);
}

static bool is_emptied(uint32_t index) {
    return rig.fault == INPUT_EMPTIES && rig.is_writing && index == 2;
}

static lp_status decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *why) {
    return is_emptied(index)
               ? lp_layer_flat(layer, reader->stack.width, reader->stack.height, 0, why)
               : rig.codec.decode(reader, index, scratch, layer, why);
}

static lp_status begin(lp_writer *writer, lp_error *why) {
    if (rig.fault == WRONG_HEADER)
        writer->stack.normal.of[LP_EXPOSURE] = 0;
    if (rig.fault == WRONG_RECORD)
        writer->stack.layers[11].of[LP_EXPOSURE] += 1;
    rig.is_writing = true;
    rig.is_finished = false;
    rig.labellings = 0;
    rig.beginnings++;
    return rig.codec.begin(writer, why);
}

static lp_status encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *why) {
    if (rig.fault == FORGETS_PATCH && index == 3)
        return rig.codec.copy(writer, index, layer, (lp_origin){writer->input, index}, scratch, out,
                              why);
    return rig.codec.encode(writer, index, layer, scratch, out, why);
}

static lp_status copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                      lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *why) {
    if (rig.fault == NOTHING_FITS || (rig.fault == WRITER_STARVES && rig.labellings > 0))
        return lp_fail_memory(why);
    if (is_emptied(index))
        return rig.codec.encode(writer, index, layer, scratch, out, why);
    if (rig.fault == INPUT_CHANGES && index == 1)
        from.layer = 11;
    if (index != 2 || (rig.fault != LOSES_LAYER && rig.fault != CHANGES_GREY))
        return rig.codec.copy(writer, index, layer, from, scratch, out, why);
    lp_buffer other = {0};
    if (rig.fault == LOSES_LAYER) {
        ASSERT_OK(lp_layer_flat(&other, layer->width, layer->height, 0, &err));
    } else {
        ASSERT_OK(lp_buffer_append(&other, layer, lp_layer_bytes(layer), &err));
        ((lp_run *)lp_layer_find(lp_layer_in(&other), 50, 30))[0] -= 16;
    }
    lp_status status = rig.codec.encode(writer, index, lp_layer_in(&other), scratch, out, why);
    lp_buffer_release(&other);
    return status;
}

static lp_status finish(lp_writer *writer, lp_error *why) {
    rig.labellings = 0;
    rig.is_finished = true;
    if (rig.fault == DAMAGES)
        LP_TRY(lp_output_patch(&writer->output, writer->output.size - 5, "\x7f", 1, why));
    return rig.codec.finish(writer, why);
}

static void discard(void *state) {
    rig.is_writing = false;
    rig.codec.discard(state);
}

static bool note_progress(void *user, uint64_t done, uint64_t total) {
    (void)user;
    cr_assert(done >= rig.done && done <= total && done * rig.total >= rig.done * total);
    rig.done = done;
    rig.total = total;
    return true;
}

typedef struct {
    lp_status status;
    const char *text; /* the warnings, and then the report or the error */
    bool was_checked_whole;
} outcome;

static void note_warning(void *user, const char *message) {
    outcome *result = user;
    result->text = test_format("%s%s\n", result->text, message);
}

static outcome repair_on(uint32_t threads, const char *input, const char *output,
                         lp_check_setting setting) {
    outcome result = {.text = ""};
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = threads,
        .memory = rig.memory, .on_warning = note_warning, .user = &result});
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, input, NULL, &reader, &err));
    rig.simd = *ctx->simd;
    ctx->simd->label = label;
    lp_codec rigged = rig.codec = *reader->codec;
    rig.is_writing = false;
    rig.done = rig.beginnings = 0;
    rigged.discard = discard;
    rigged.decode = decode;
    rigged.begin = begin;
    rigged.encode = encode;
    rigged.copy = copy;
    rigged.finish = finish;
    if (strcmp(rigged.name, "goo") == 0) /* other writers know their codec by its address */
        reader->codec = &rigged;
    lp_repair_params params = {LP_INIT(lp_repair_params), .settings = &setting,
                               .setting_count = setting.name != NULL, .on_progress = note_progress};
    char *json;
    lp_error why;
    result.status = lp_repair(ctx, reader, output, &params, &json, &why);
    result.text = test_format("%s%s", result.text, json ? json : why.message);
    result.was_checked_whole = rig.labellings > 0;
    cr_assert_eq(access(output, F_OK) == 0, result.status == LP_OK);
    unlink(output);
    lp_free(json);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return result;
}

/* A speck in layer 3, a trap in layers 5 and 6, and a slab on a post. */
static outcome repair_with(fault wrong, const char *extension, lp_check_setting setting) {
    test_stack stack =
        MEND_DRAW(12, {70, 70, 1, 1, 3, 3, 255}, {20, 20, 9, 9, 0, 11, 255},
                  {22, 22, 4, 4, 5, 6, 0}, {50, 30, 3, 3, 0, 5, 255}, {45, 25, 12, 12, 6, 11, 255});
    const char *input = shape_save(&stack, test_format("in.%s", extension), 0.05, 0.05, NULL);
    const char *output = test_path(test_format("out.%s", extension));
    free(stack.pixels);
    rig.fault = wrong;
    outcome plain = repair_on(1, input, output, setting);
    outcome early = repair_on(8, input, output, setting);
    cr_assert(plain.was_checked_whole || plain.status != LP_OK);
    cr_assert_eq(early.status, plain.status, "%s", early.text);
    ASSERT_TEXT(early.text, plain.text);
    return early;
}

static const lp_check_setting defaults = {0};

Test(repair_read_back, a_sound_file_is_checked_only_while_it_is_written) {
    outcome result = repair_with(SOUND, "goo", defaults);
    cr_assert(result.status == LP_OK && !result.was_checked_whole);
}

Test(repair_read_back, other_formats_give_the_same_report_too) {
    static const char *const extensions[] = {"ctb", "sl1", "lpz"};
    for (size_t i = 0; i < LP_COUNT(extensions); i++)
        cr_assert_eq(repair_with(SOUND, extensions[i], defaults).status, LP_OK, "%s",
                     extensions[i]);
}

Test(repair_read_back, errors_that_were_there_before_are_reported_and_stop_nothing) {
    outcome result = repair_with(SOUND, "goo", (lp_check_setting){"machine_height", "0.3"});
    cr_assert(result.status == LP_OK, "%s", result.text);
    ASSERT_CONTAINS(result.text, "\"verdict\": \"error\"");
}

Test(repair_read_back, an_error_that_the_input_gains_after_the_rounds_is_refused) {
    outcome result = repair_with(INPUT_EMPTIES, "goo", defaults);
    cr_assert(result.status == LP_ERR_REFUSED && !result.was_checked_whole, "%s", result.text);
    ASSERT_CONTAINS(result.text, "new error");
}

Test(repair_read_back, a_layer_that_the_writer_loses_is_refused) {
    outcome result = repair_with(LOSES_LAYER, "goo", defaults);
    cr_assert_eq(result.status, LP_ERR_REFUSED);
    ASSERT_CONTAINS(result.text, "new error");
}

Test(repair_read_back, a_damaged_file_is_refused) {
    outcome result = repair_with(DAMAGES, "goo", defaults);
    cr_assert_eq(result.status, LP_ERR_CORRUPT);
    ASSERT_CONTAINS(result.text, "out.goo: layer 11: ");
}

Test(repair_read_back, the_report_is_of_the_file_and_not_of_what_was_meant) {
    static const fault faults[] = {FORGETS_PATCH, INPUT_CHANGES, WRONG_HEADER};
    const char *meant = repair_with(SOUND, "goo", defaults).text;
    for (size_t i = 0; i < LP_COUNT(faults); i++)
        cr_assert_str_neq(repair_with(faults[i], "goo", defaults).text, meant, "fault %zu", i);
}

Test(repair_read_back, one_grey_or_one_setting_that_differs_has_the_file_checked_whole) {
    cr_assert(repair_with(CHANGES_GREY, "goo", defaults).was_checked_whole);
    cr_assert(repair_with(WRONG_RECORD, "goo", defaults).was_checked_whole);
}

Test(repair_read_back, a_warning_of_the_check_is_given_once_and_names_the_output) {
    ASSERT_CONTAINS(repair_with(SOUND, "goo", (lp_check_setting){"margin", "1um"}).text,
                    "out.goo: 'margin'");
}

Test(repair_read_back, a_check_of_few_kinds_does_not_stand_for_the_guard) {
    cr_assert(repair_with(SOUND, "goo", (lp_check_setting){"only", "trap"}).was_checked_whole);
}

/* The place gives a warning in the rounds, which must not come twice. */
Test(repair_read_back, a_check_and_a_writer_that_do_not_fit_together_take_turns) {
    for (fault wrong = CHECK_STARVES; wrong <= WRITER_STARVES; wrong++) {
        outcome result = repair_with(wrong, "goo", (lp_check_setting){"finding_at", "1,1,0.2"});
        cr_assert(result.status == LP_OK && result.was_checked_whole, "%s", result.text);
        ASSERT_CONTAINS(result.text, "no finding that these settings would mend");
        cr_assert_eq(rig.beginnings, 2);
    }
}

Test(repair_read_back, a_writer_that_does_not_fit_alone_still_fails) {
    cr_assert_eq(repair_with(NOTHING_FITS, "goo", defaults).status, LP_ERR_MEMORY);
    cr_assert_eq(rig.beginnings, 2);
}

/* So little memory leaves out the early check, and another attempt would fail in the same way. */
Test(repair_read_back, a_last_check_that_does_not_fit_names_the_file_at_once) {
    rig.memory = sizeof(lp_run) * 96 * 96 * 40;
    outcome result = repair_with(LAST_CHECK_STARVES, "goo", (lp_check_setting){"vent", "2"});
    cr_assert_eq(result.status, LP_ERR_MEMORY);
    ASSERT_CONTAINS(result.text, ".goo: reading it back: ");
    cr_assert_eq(rig.beginnings, 1);
}

/* A wide vent makes the check read far ahead of the writer. */
Test(repair_read_back, layers_do_not_wait_for_the_writer_unless_the_densest_would_fit) {
    rig.memory = sizeof(lp_run) * 96 * 96 * 40;
    outcome narrow = repair_with(SOUND, "goo", defaults);
    cr_assert(narrow.status == LP_OK && !narrow.was_checked_whole, "%s", narrow.text);
    outcome wide = repair_with(SOUND, "goo", (lp_check_setting){"vent", "2"});
    cr_assert(wide.status == LP_OK && wide.was_checked_whole, "%s", wide.text);
}
