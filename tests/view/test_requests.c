/* What a view answers about a file, and what it refuses. */
#include <pthread.h>
#include <stdlib.h>

#include "tests/view/support/ask.h"

static json_t *command_json(const char *words, const char *path) {
    test_result got = test_shell("layerpipe %s --json --backend cpu '%s'", words, path);
    json_t *value = json_loads(got.out, 0, NULL);
    cr_assert_not_null(value, "%s", got.err);
    return value;
}

Test(view_requests, facts_are_those_of_info) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    json_t *facts = viewed_json(&seen, "{'ask': 'facts'}"), *info = command_json("info", seen.path);
    const char *key;
    json_t *value;
    ASSERT_TEXT(json_string_value(json_object_get(facts, "input")), "part.goo");
    json_object_del(info, "input");
    json_object_del(info, "mirror"); /* see the next test */
    json_object_foreach(info, key, value) {
        cr_assert(json_equal(value, json_object_get(facts, key)), "%s differs", key);
    }
    json_t *heights = json_object_get(json_object_get(facts, "layers"), "z_mm");
    cr_assert_eq(json_array_size(heights), 80);
    cr_assert_float_eq(json_number_value(json_array_get(heights, 79)), 4, 1e-9);
    json_decref(facts);
    json_decref(info);
    viewed_close(&seen);
}

Test(view_requests, facts_give_the_mirroring_that_is_undone_where_the_flags_omit_it) {
    viewed seen = viewed_open(test_shared("real/unknown-ctbaes4-mars3-bolts.ctb"), 1, NULL);
    json_t *facts = viewed_json(&seen, "{'ask': 'facts'}");
    ASSERT_TEXT(json_string_value(json_object_get(facts, "mirror")), "x");
    json_decref(facts);
    viewed_close(&seen);
}

Test(view_requests, each_changeable_setting_changes) {
    static const char *const names[] = {"a.goo", "a.ctb", "a.sl1"};
    for (size_t format = 0; format < LP_COUNT(names); format++) {
        viewed seen = viewed_open(viewed_sample(names[format]), 1, NULL);
        json_t *facts = viewed_json(&seen, "{'ask': 'facts'}");
        for (int is_normal = 0; is_normal < 2; is_normal++) {
            const char *role = is_normal ? "normal" : "bottom";
            json_t *list = json_object_get(json_object_get(facts, "changeable"), role);
            ASSERT_TEXT(json_string_value(json_array_get(list, 0)), "exposure_s");
            for (size_t i = 0; i < json_array_size(list); i++) {
                const char *name = json_string_value(json_array_get(list, i));
                double value =
                    json_number_value(json_object_get(json_object_get(facts, role), name));
                value += strcmp(name, "pwm") == 0 ? -1 : 1;
                viewed_answer got = viewed_try(&seen,
                                               "{'ask': 'try', 'steps': [{'op': 'settings', 'set': "
                                               "{'layers': '%s', '%s': %g}}]}",
                                               role, name, value);
                cr_expect(!strstr(got.err.message, "cannot hold") &&
                              !strstr(got.err.message, "flag"),
                          "%s, %s %s: %s", names[format], role, name, got.err.message);
                cr_expect(i > 0 || got.err.status == LP_OK, "%s", got.err.message);
            }
        }
        json_decref(facts);
        viewed_close(&seen);
    }
}

Test(view_requests, a_layer_is_its_runs) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    test_stack stack = test_stack_load(seen.path);
    for (uint32_t index = 0; index < stack.layers; index += 10) {
        lp_bytes got = viewed_ask(&seen, "{'ask': 'layer', 'layer': %u}", index).bytes;
        const lp_layer *layer = got.data;
        cr_assert(lp_layer_is_valid(layer) && lp_layer_bytes(layer) == got.size);
        for (uint32_t y = 0; y < stack.height; y++)
            for (uint32_t x = 0; x < stack.width; x++)
                if (lp_run_grey(*lp_layer_find(layer, x, y)) != *test_pixel(&stack, x, y, index))
                    cr_assert_fail("layer %u differs at %u, %u", index, x, y);
    }
    free(stack.pixels);
    viewed_close(&seen);
}

Test(view_requests, the_views_settings_count_unless_the_request_has_its_own) {
    lp_check_setting only = {"only", "trap"};
    viewed seen = viewed_open(viewed_sample("part.goo"), 1,
                              &(lp_view_params){LP_INIT(lp_view_params), &only, 1});
    json_t *traps = viewed_json(&seen, "{'ask': 'check'}");
    json_t *islands = viewed_json(&seen, "{'ask': 'check', 'settings': {'only': 'island'}}");
    json_t *mended = viewed_json(&seen, "{'ask': 'try', 'steps': [{'op': 'repair'}]}");
    ASSERT_TEXT(shape_summary(traps), "error trap 8-67 174960; note trap 20-23 64");
    ASSERT_TEXT(shape_summary(islands), "error island 60-70 4400; note island 30-31 8");
    ASSERT_TEXT(mend_summary(json_object_get(mended, "report"), "changes"), "fill 20-23 64");
    json_decref(traps);
    json_decref(islands);
    json_decref(mended);
    viewed_close(&seen);
}

Test(view_requests, loads_list_contacts_that_are_no_finding) {
    test_stack stack = test_stack_new(200, 200, 60);
    shape_draw(&stack, (shape_box){85, 85, 30, 30, 0, 59, 255});
    shape_draw(&stack, (shape_box){85, 85, 30, 30, 20, 29, 0});
    shape_draw(&stack, (shape_box){96, 96, 8, 8, 20, 29, 255});
    viewed seen = viewed_open(test_stack_save(&stack, "neck.lpz", NULL), 1, NULL);
    json_t *check = viewed_json(&seen, "{'ask': 'check', 'settings': {'only': 'overload'}}");
    json_t *loads = viewed_json(&seen, "{'ask': 'loads'}");
    json_t *contact = json_array_get(json_object_get(loads, "contacts"), 0);
    double ratio = json_number_value(json_object_get(contact, "ratio"));
    ASSERT_TEXT(shape_summary(check), "");
    cr_assert(ratio > 0.02 && ratio < 0.3, "the ratio is %g", ratio);
    cr_assert_float_eq(json_number_value(json_object_get(contact, "area_mm2")), 0.16, 1e-6);
    json_decref(check);
    json_decref(loads);
    free(stack.pixels);
    viewed_close(&seen);
}

Test(view_requests, a_surface_marks_what_an_edit_changed) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    const char *steps = "'steps': [{'op': 'dilate', 'set': {'radius': '8px'}}]";
    lp_bytes plain = viewed_ask(&seen, "{'ask': 'surface', 'triangles': 3000, %s}", steps).bytes;
    lp_bytes marked =
        viewed_ask(&seen, "{'ask': 'surface', 'triangles': 3000, 'compare': true, %s}", steps)
            .bytes;
    cr_assert_eq(memcmp(plain.data, "LPS", 3), 0);
    cr_assert(plain.size != marked.size || memcmp(plain.data, marked.data, plain.size) != 0);
    viewed_close(&seen);
}

Test(view_requests, recipes_are_built_in_or_given) {
    const char *recipes[] = {
        test_write_text("thin.toml", "# Thin it.\n[vars]\nby = '1px' # how much\n[node.a]\n"
                                     "op = 'erode'\nfrom = 'input'\nradius = '${by}'\n[output]\n"),
        test_write_text("masked.toml", "[node.a]\nop = 'image'\npath = 'a.png'\n[output]\n"),
        test_write_text("broken.toml", "[node"), test_path("missing.toml")};
    viewed seen = viewed_open(viewed_sample("part.goo"), 1,
                              &(lp_view_params){LP_INIT(lp_view_params), .recipes = recipes,
                                                .recipe_count = LP_COUNT(recipes)});
    const char *choices = viewed_ask(&seen, "{'ask': 'choices'}").bytes.data;
    ASSERT_CONTAINS(choices,
                    "{\"name\": \"thin\", \"summary\": \"Thin it.\", \"params\": [{\"name\": "
                    "\"by\", \"default\": \"1px\", \"help\": \"how much\"}]}");
    ASSERT_CONTAINS(choices, "\"elephant-foot\"");
    ASSERT_CONTAINS(choices, "{\"name\": \"hollow\"");
    static const char *const absent[] = {"\"masked\"", "\"broken\"", "\"led-uniformity\"",
                                         "\"type\": \"path\"", "\"extension\": \"\""};
    for (size_t i = 0; i < LP_COUNT(absent); i++)
        cr_assert_null(strstr(choices, absent[i]), "%s is offered", absent[i]);
    viewed_ask(&seen, "{'ask': 'try', 'steps': [{'recipe': 'thin', 'set': {'by': '2px'}}]}");
    viewed_close(&seen);
}

Test(view_requests, no_request_reaches_a_file) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    const char *other = viewed_sample("other.goo"), *written = test_path("written.csv");
    const char *recipe = test_write_text("own.toml", "[node.a]\nop = 'invert'\nfrom = 'input'\n");
    const char *steps[] = {
        test_format("{'op': 'max', 'set': {'with': '%s'}}", other),
        test_format("{'op': 'concat', 'set': {'with': '%s'}}", other),
        test_format("{'op': 'merge', 'set': {'with': '%s'}}", other),
        test_format("{'op': 'lut', 'set': {'path': '%s'}}", other),
        test_format("{'op': 'preview', 'set': {'path': '%s'}}", other),
        test_format("{'op': 'compare', 'set': {'path': '%s'}}", other),
        test_format("{'op': 'stack', 'set': {'path': '%s'}}", other),
        test_format("{'op': 'measure', 'set': {'csv': '%s'}}", written),
        test_format("{'op': 'invert', 'set': {'op': 'stack', 'path': '%s'}}", other),
        test_format("{'op': 'max', 'set': {'with=%s': ''}}", other),
        test_format("{'recipe': 'led-uniformity', 'set': {'mask': '%s'}}", other),
        test_format("{'op': '%s'}", recipe),
        test_format("{'recipe': '%s'}", recipe)};
    static const char *const asks[] = {"try", "check", "save", "job"};
    for (size_t i = 0; i < LP_COUNT(steps) * LP_COUNT(asks); i++) {
        const char *step = steps[i / LP_COUNT(asks)];
        viewed_answer got =
            viewed_try(&seen, "{'ask': '%s', 'steps': [%s]}", asks[i % LP_COUNT(asks)], step);
        cr_assert_eq(got.err.status, LP_ERR_USAGE, "%s: %s", step, got.err.message);
    }
    cr_assert_eq(viewed_try(&seen, "{'ask': 'save', 'like': '%s'}", other).err.status,
                 LP_ERR_USAGE);
    cr_assert_eq(viewed_try(&seen, "{'ask': 'save', 'extension': 'goo/../../a.goo'}").err.status,
                 LP_ERR_USAGE);
    cr_assert_eq(lp_fs_stat(written).kind, LP_FS_MISSING);
    viewed_close(&seen);
}

Test(view_requests, a_wrong_request_says_what_is_wrong) {
    static const char *const cases[][2] = {
        {"", "a request is a JSON object"},
        {"[]", "a request is a JSON object"},
        {"{}", "needs an 'ask'"},
        {"{'ask': 'chek'}", "did you mean 'check'"},
        {"{'ask': 'facts', 'layer': 1}", "takes no 'layer'"},
        {"{'ask': 'layer', 'layer': 80}", "from 0 to 79"},
        {"{'ask': 'layer', 'layer': 4294967296}", "from 0 to 79"},
        {"{'ask': 'layer'}", "from 0 to 79"},
        {"{'ask': 'check', 'settings': {'vnet': 1}}", "did you mean 'vent'"},
        {"{'ask': 'surface', 'box_mm': [0, 0, 0, -1, 1, 1]}", "'box_mm' must be"},
        {"{'ask': 'try', 'steps': {}}", "must be a list"},
        {"{'ask': 'try', 'steps': [7]}", "a step has an 'op'"},
        {"{'ask': 'try', 'steps': [{'op': 'erode', 'set': {'radius': null}}]}", "must be text"},
        {"{'ask': 'try', 'steps': [{'op': 'brush', 'set': {'stroke': '1,2; 3'}}]}", "not ' 3'"},
        {"{'ask': 'try', 'steps': [{'op': 'settings', 'set': {'lift_mm': 0.1}}]}",
         "part-mended.goo"},
        {"{'ask': 'save', 'extension': ''}", "that of a format"}};
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        viewed_answer got = viewed_try(&seen, "%s", cases[i][0]);
        ASSERT_CONTAINS(got.err.message, cases[i][1]);
        cr_assert_null(strstr(got.err.message, test_path("")), "%s", got.err.message);
    }
    viewed_close(&seen);
}

Test(view_requests, a_download_has_a_safe_name) {
    static const char *const cases[][2] = {
        {"../<b>a:\"b\"\n${x}{name}.GOO", "_b_a__b____x__name_-copy.goo"},
        {"T\xC3\xBCr v1.2.goo", "T\xC3\xBCr v1.2-copy.goo"},
        {"\xFF.goo", "\xEF\xBF\xBD-copy.goo"},
        {"- .", "print-copy.goo"}};
    const char *path = viewed_sample("part.goo");
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        viewed seen =
            viewed_open(path, 1, &(lp_view_params){LP_INIT(lp_view_params), .name = cases[i][0]});
        ASSERT_TEXT(viewed_ask(&seen, "{'ask': 'save'}").file_name, cases[i][1]);
        viewed_ask(&seen, "{'ask': 'job'}");
        viewed_close(&seen);
    }
}

/* ---- Several requests at once ---- */

static const char slow[] = "{\"ask\": \"check\", \"steps\": [{\"op\": \"repair\"}]}";

typedef struct {
    const viewed *seen;
    lp_status status;
    bool has_asked;
} meanwhile;

static bool give_up(void *user, uint64_t done, uint64_t total) {
    (void)user, (void)done, (void)total;
    return false;
}

static void *ask_others(void *user) {
    static const char layer[] = "{\"ask\": \"layer\", \"layer\": 3}";
    meanwhile *self = user;
    lp_answer *answer;
    self->status = lp_view_ask(self->seen->view, layer, strlen(layer), NULL, NULL, &answer, NULL);
    lp_answer_free(answer);
    if (self->status == LP_OK)
        self->status =
            lp_view_ask(self->seen->view, slow, strlen(slow), give_up, NULL, &answer, NULL);
    return NULL;
}

static bool hold_up(void *user, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    meanwhile *self = user;
    pthread_t other;
    if (!self->has_asked && pthread_create(&other, NULL, ask_others, self) == 0)
        pthread_join(other, NULL);
    self->has_asked = true;
    return true;
}

Test(view_threads, a_layer_is_answered_and_a_wait_is_cancelled_while_a_job_runs) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 2, NULL);
    meanwhile others = {.seen = &seen};
    lp_answer *answer;
    cr_assert_eq(lp_view_ask(seen.view, slow, strlen(slow), give_up, NULL, &answer, NULL),
                 LP_ERR_CANCELLED);
    ASSERT_OK(lp_view_ask(seen.view, slow, strlen(slow), hold_up, &others, &answer, &err));
    lp_answer_free(answer);
    cr_assert_eq(others.status, LP_ERR_CANCELLED);
    /* It is kept now, so there is nothing to cancel. */
    ASSERT_OK(lp_view_ask(seen.view, slow, strlen(slow), give_up, NULL, &answer, &err));
    lp_answer_free(answer);
    viewed_close(&seen);
}

typedef struct {
    lp_view *view;
    test_dice dice;
    uint32_t wrong;
} crowd_member;

/* More edits than the cache holds. Each leaves its own grey in the first pixel. */
static void *ask_at_random(void *user) {
    crowd_member *self = user;
    for (int i = 0; i < 40; i++) {
        char request[200];
        uint32_t grey = (uint32_t)test_roll(&self->dice, 1, i % 2 ? 3 : 100),
                 words[3 + 8 + 1] = {0};
        int size = snprintf(request, sizeof request,
                            "{\"ask\": \"layer\", \"layer\": 0, \"steps\": [{\"op\": \"brush\", "
                            "\"set\": {\"stroke\": \"0,0\", \"grey\": %u}}]}",
                            grey);
        lp_answer *answer;
        if (lp_view_ask(self->view, request, (size_t)size, NULL, NULL, &answer, NULL) == LP_OK)
            lp_answer_read(answer, 0, words, sizeof words, NULL);
        self->wrong += lp_run_grey(words[LP_COUNT(words) - 1]) != grey;
        lp_answer_free(answer);
    }
    return NULL;
}

Test(view_threads, share_a_view) {
    test_stack stack = test_stack_new(8, 8, 2);
    viewed seen = viewed_open(test_stack_save(&stack, "black.lpz", NULL), 1, NULL);
    crowd_member crowd[4];
    pthread_t threads[LP_COUNT(crowd)];
    for (size_t i = 0; i < LP_COUNT(crowd); i++) {
        crowd[i] = (crowd_member){seen.view, {i}, 0};
        cr_assert_eq(pthread_create(&threads[i], NULL, ask_at_random, &crowd[i]), 0);
    }
    for (size_t i = 0; i < LP_COUNT(crowd); i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < LP_COUNT(crowd); i++)
        cr_assert_eq(crowd[i].wrong, 0);
    free(stack.pixels);
    viewed_close(&seen);
}
