/* Jobs that would spoil a print without a word are refused, and their deliberate relatives run. */
#include <stdlib.h>

#include "tests/support/support.h"

#define BOX(more) "node.box = {op = 'rectangle', width = '4px', height = '4px'" more "}\n"
#define NODE(name, op, from, more) "node." name " = {op = '" op "', from = [" from "]" more "}\n"
#define SOME ", layers = '2..3'"

static test_result run(const char *nodes, const char *output) {
    test_stack stack = test_stack_new(16, 16, 6);
    memset(stack.pixels, 255, 16 * 16 * 6);
    const char *input = test_stack_save(&stack, "in.goo", NULL);
    free(stack.pixels);
    const char *job = test_write_text("job.toml", test_format("%soutput.from = 'z'\n", nodes));
    return test_shell("layerpipe run %s %s -o %s", job, input, test_path(output));
}

static void expect_refusal(const char *nodes, const char *cause) {
    test_result result = run(nodes, "out.goo");
    cr_expect(result.status == 2 && strstr(result.err, cause), "%s%s", nodes, result.err);
}

static void expect_run(const char *nodes, const char *output) {
    test_result result = run(nodes, output);
    cr_expect_eq(result.status, 0, "%s%s", nodes, result.err);
}

#define TIMED NODE("s", "settings", "'input'", ", exposure_s = 3")

Test(silent_faults, settings_must_reach_an_output) {
    expect_refusal(TIMED NODE("z", "invert", "'input'", ""), "node 's' would reach no output");
    expect_refusal(TIMED NODE("z", "min", "'input', 's'", ""), "only through the first source");
    expect_refusal(TIMED NODE("m", "measure", "'s'", "") NODE("z", "invert", "'input'", ""),
                   "node 's'");
    expect_refusal(
        NODE("s", "settings-by-area", "'input'", ", setting = 'pwm', points = [[0, 9], [1, 9]]")
            NODE("z", "select", "255, 's', 'input'", ""),
        "node 's'");
    expect_run(TIMED NODE("z", "min", "'s', 'input'", ""), "out.goo");
}

Test(silent_faults, a_constant_or_picture_may_not_pass_through_to_a_print) {
    static const char *const jobs[][2] = {
        {NODE("z", "multiply", "200, 'input'", SOME), "layer 0 of the print would be lit"},
        {NODE("z", "multiply", "200, 'input'", ", layers = '0..3'"), "layer 4 "},
        {NODE("z", "multiply", "200, 'input'", ", layers = '50..'"), "node 'z'"},
        {NODE("z", "max", "0, 'input'", SOME), "would be empty"},
        {BOX("") NODE("z", "select", "'box', 100, 'input'", SOME), "node 'z'"},
        {BOX("") NODE("b", "invert", "'box'", "") NODE("z", "min", "'b', 'input'", SOME),
         "node 'z'"},
        {NODE("m", "min", "200, 'input'", SOME) NODE("z", "erode", "'m[-1]'", ", radius = '1px'"),
         "node 'm'"},
        {NODE("m", "min", "200, 'input'", SOME) NODE("z", "max", "'input', 'm'", ""), "node 'm'"},
        {NODE("m", "min", "200, 'input'", SOME) NODE("z", "xor", "'input', 'm'", ""), "node 'm'"},
        {NODE("m", "min", "255, 'input'", SOME) NODE("z", "subtract", "'input', 'm'", ""),
         "would be empty"},
        {BOX(SOME) NODE("z", "min", "'input', 'box'", ""), "node 'box' is black"},
        {BOX(SOME) NODE("z", "select", "'box', 'input', 0", ""), "node 'box' is black"},
        {BOX(SOME) NODE("b", "invert", "'box'", "") NODE("z", "or", "'input', 'b'", ""),
         "node 'box'"}};
    for (size_t i = 0; i < LP_COUNT(jobs); i++)
        expect_refusal(jobs[i][0], jobs[i][1]);
    expect_run(jobs[0][0], "mask.lpz");
}

Test(silent_faults, masks_and_test_patterns_may_have_layers) {
    static const char *const jobs[] = {
        NODE("z", "multiply", "'input', 200", SOME),
        NODE("z", "multiply", "200, 'input'", ""),
        NODE("z", "multiply", "200, 'input'", ", layers = '0..'"),
        NODE("z", "min", "'input', 0", SOME),
        NODE("m", "min", "'input', 0", SOME) NODE("z", "invert", "'m'", ", layers = 0"),
        NODE("m", "subtract", "255, 'input[-1]'", SOME) NODE("z", "multiply", "'m', 'input'", ""),
        NODE("m", "max", "0, 'input[+1]'", SOME) NODE("z", "max", "'input', 'm'", ""),
        NODE("m", "min", "200, 'input'", SOME) NODE("z", "max", "'input', 'm'", SOME),
        BOX(SOME) NODE("z", "dilate", "'box'", ", radius = '1px'"),
        BOX(SOME) NODE("z", "subtract", "'input', 'box'", ""),
        BOX(SOME) NODE("z", "select", "'box', 100, 'input'", ""),
        BOX(SOME) NODE("b", "invert", "'box'", "") NODE("z", "min", "'input', 'b'", ""),
        BOX(SOME) NODE("b", "dilate", "'box'", ", radius = '1px'")
            NODE("z", "max", "'b', 'input'", ""),
        BOX(SOME) NODE("m", "min", "'input', 0", ", layers = '1..4'")
            NODE("z", "max", "'box', 'm'", "")};
    for (size_t i = 0; i < LP_COUNT(jobs); i++)
        expect_run(jobs[i], "out.goo");
}
