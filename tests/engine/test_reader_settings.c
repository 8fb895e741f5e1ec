#include "tests/support/support.h"

static lp_reader_params with(const char *name, const char *value, lp_status expected) {
    lp_reader_params params = {LP_INIT(lp_reader_params)};
    cr_assert_eq(lp_reader_params_set(&params, name, value, NULL), expected, "%s", value);
    return params;
}

Test(reader_settings, lengths_are_read_as_in_jobs) {
    static const char *const spellings[] = {"50um",   "50µm",     "50μm",  "50 UM",       "0.05",
                                            "0,05mm", "50,000um", "50um ", "50\xC2\xA0um"};
    for (size_t i = 0; i < LP_COUNT(spellings); i++) {
        lp_reader_params params = with("pixel-size", spellings[i], LP_OK);
        cr_assert(params.pixel_mm[0] == 0.05 && params.pixel_mm[1] == 0.05, "%s", spellings[i]);
        cr_assert_eq(with("layer-height", spellings[i], LP_OK).layer_height_mm, 0.05);
    }
}

Test(reader_settings, a_pixel_may_have_two_sides) {
    static const char *const spellings[] = {"19x24um", "19 X 24 μm", "19×24µm", "0,019x0,024",
                                            "19umx0.024mm"};
    for (size_t i = 0; i < LP_COUNT(spellings); i++) {
        lp_reader_params params = with("pixel-size", spellings[i], LP_OK);
        cr_assert(params.pixel_mm[0] == 0.019 && params.pixel_mm[1] == 0.024, "%s", spellings[i]);
        with("layer-height", spellings[i], LP_ERR_USAGE);
    }
}

Test(reader_settings, wrong_values_change_nothing) {
    static const char *const wrong[] = {"",     "50",   "5px",     "0",   "-50um",
                                        "x5um", "5umx", "1x2x3um", "nan", "0.05in"};
    for (size_t i = 0; i < LP_COUNT(wrong); i++)
        cr_assert_eq(with("pixel-size", wrong[i], LP_ERR_USAGE).pixel_mm[1], 0);
    cr_assert(with("ignore-checksums", "true", LP_OK).ignore_checksums);
    cr_assert_not(with("ignore-checksums", "maybe", LP_ERR_USAGE).ignore_checksums);
    with("pixel_size", "50um", LP_ERR_USAGE);
}

Test(reader_settings, the_terminal_names_the_option_and_the_library_the_setting) {
    lp_reader_params params = {LP_INIT(lp_reader_params)};
    lp_error err;
    cr_assert_eq(lp_reader_params_set(&params, "pixel-size", "big", &err), LP_ERR_USAGE);
    ASSERT_CONTAINS(err.message, "`pixel-size` takes");
    ASSERT_CONTAINS(test_shell("layerpipe info samples/toy.goo --pixel-size big").err,
                    "layerpipe: --pixel-size takes");
    ASSERT_CONTAINS(test_shell("layerpipe info 'a`threads` `like`.goo'").err,
                    "a`threads` `like`.goo");
    cr_assert_eq(test_shell("layerpipe info samples/toy.goo --pixel-size 50μm").status, 0);
}
