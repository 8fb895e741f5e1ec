/* The printer table, and the names that find its rows. */
#include "engine/print/printers.h"
#include "tests/support/support.h"

static const char *model_named(const char *name) {
    const lp_printer *row = lp_printer_named(name);
    return row ? row->model : "nothing";
}

static const char *refusal_of(const char *name) {
    const lp_printer *row;
    lp_error err;
    cr_assert_eq(lp_printer_find(name, &row, &err), LP_ERR_USAGE, "%s was accepted", name);
    return test_format("%s", err.message);
}

Test(printers, every_row_is_found_by_its_own_names) {
    for (const lp_printer *row = lp_printers; row->model; row++) {
        lp_stack stack = lp_printer_stack(row);
        cr_expect_eq(lp_printer_named(row->model), row, "%s", row->model);
        cr_expect_eq(lp_printer_named(stack.machine), row, "%s", stack.machine);
        cr_expect(!row->model_code || lp_printer_named(row->model_code) == row, "%s", row->model);
        cr_expect_eq(row->model_code != NULL, strncmp(row->extension, "cxdlp", 5) == 0, "%s",
                     row->model);
    }
}

Test(printers, names_that_files_and_people_use) {
    static const char *const names[][2] = {{"M5s", "Photon Mono M5s"},
                                           {"photon m5s", "Photon Mono M5s"},
                                           {"Anycubic M5s Pro", "Photon Mono M5s Pro"},
                                           {"Mono M7 Pro 14K", "Photon Mono M7 Pro"},
                                           {"Mono 4K", "Photon Mono 4K"},
                                           {"Mono 4", "Photon Mono 4"},
                                           {"Mono X", "Photon Mono X"},
                                           {"Mono X 4K", "Photon Mono X"},
                                           {"Photon X", "Photon X"},
                                           {"Photon Mono M3 Plus", "Photon M3 Plus"},
                                           {"P1", "Photon P1"},
                                           {"Saturn 4 Ultra 12K", "Saturn 4 Ultra"},
                                           {"ELEGOO Saturn 4 Ultra 16K", "Saturn 4 Ultra 16K"},
                                           {"ELEGOO SATURN", "Saturn"},
                                           {"Saturn 2 8K", "Saturn 2"},
                                           {"Mars 4 9K", "Mars 4"},
                                           {"ELEGOO MARS Pro", "Mars Pro"},
                                           {"ELEGOO Jupiter Se", "Jupiter SE"},
                                           {"CL-89L", "Halot Lite CL-89L"},
                                           {"HALOT-LITE", "Halot Lite CL-89L"},
                                           {"Halot Sky CL-89", "HALOT-SKY"},
                                           {"Halot One+", "HALOT-ONE PLUS"},
                                           {"Mage Pro", "HALOT-MAGE PRO"},
                                           {"Creality X1", "HALOT-X1"},
                                           {"Mini 8K S", "Sonic Mini 8K S"},
                                           {"Phrozen Mighty 8K", "Sonic Mighty 8K"},
                                           {"SL1S", "SL1S SPEED"},
                                           {"Original Prusa SL1", "SL1"},
                                           {"GK Two", "GKtwo"},
                                           {"", "nothing"},
                                           {"default", "nothing"},
                                           {"Ultra", "nothing"},
                                           {"4K", "nothing"},
                                           {"Sonic Mono X", "nothing"},
                                           {"Photon X1", "nothing"},
                                           {"Anycubic Saturn", "nothing"},
                                           {"Saturn 3 16K", "nothing"}};
    for (size_t i = 0; i < LP_COUNT(names); i++)
        cr_expect_str_eq(model_named(names[i][0]), names[i][1], "'%s' gives %s", names[i][0],
                         model_named(names[i][0]));
}

Test(printers, only_a_misspelling_gets_a_suggestion) {
    static const char *const slips[][2] = {{"Satrun 3", "'Saturn 3'"},
                                           {"saturn 4 ulta", "'Saturn 4 Ultra'"},
                                           {"Elego Marss3", "'Mars 3'"},
                                           {"Photn Mono M5s", "'Photon Mono M5s'"}};
    for (size_t i = 0; i < LP_COUNT(slips); i++)
        ASSERT_CONTAINS(refusal_of(slips[i][0]), slips[i][1]);
    static const char *const others[] = {"Saturn 5",        "Mars 6",
                                         "Satrun 5",        "Saturn X",
                                         "Mars 4 Pro",      "Mars 3 Ultra",
                                         "Halot Mage S",    "Halot MageS",
                                         "Halot X1 Max",    "Mono M6",
                                         "Photon Mono 4Ks", "Sonic Mighty 12K",
                                         "Sonic Mega 8K S", "Saturn 4 Ultra 14K",
                                         "Athena 16K",      "CL-61",
                                         "GKthree"};
    for (size_t i = 0; i < LP_COUNT(others); i++)
        ASSERT_CONTAINS(refusal_of(others[i]), "in the table; `layerpipe printers`");
}

Test(printers, an_ambiguous_name_lists_the_models) {
    ASSERT_CONTAINS(refusal_of("Athena"), "'Concepts3D Athena 8K', 'Concepts3D Athena 12K'");
    ASSERT_CONTAINS(refusal_of("sonic mighty"), "'Phrozen Sonic Mighty Revo'");
    ASSERT_CONTAINS(refusal_of("Elegoo"), " more");
}

Test(printers, an_extension_names_a_printer_only_if_it_names_a_screen) {
    cr_expect_str_eq(lp_printer_of_extension("pwma")->model, "Photon Mono 4K");
    cr_expect_str_eq(lp_printer_of_extension("sl1s")->model, "SL1S SPEED");
    cr_expect_str_eq(lp_printer_of_extension("pwmb")->variant, "516");
    static const char *const general[] = {"",    "sl1", "zip",    "nanodlp", "cws", "ctb",
                                          "goo", "prz", "photon", "pwc",     "lpz"};
    for (size_t i = 0; i < LP_COUNT(general); i++)
        cr_expect_null(lp_printer_of_extension(general[i]), "%s", general[i]);
    for (const lp_printer *row = lp_printers; row->model; row++) {
        const lp_printer *owner = lp_printer_of_extension(row->also ? row->also : row->extension);
        for (int axis = 0; owner && axis < 2; axis++)
            cr_expect(owner->pixels[axis] == row->pixels[axis] &&
                          owner->display_mm[axis] == row->display_mm[axis],
                      "%s", row->model);
    }
}

Test(printers, a_second_format_has_its_own_variant) {
    cr_expect_str_eq(lp_printer_variant(lp_printer_named("Saturn 3"), "ctb"), "encrypted");
    cr_expect_str_eq(lp_printer_variant(lp_printer_named("Saturn 4 Ultra"), "goo"), "");
    cr_expect_str_eq(lp_printer_variant(lp_printer_named("Bene5"), "cws"), "packed");
    cr_expect_str_eq(lp_printer_variant(lp_printer_named("Bene5"), "nanodlp"), "");
}
