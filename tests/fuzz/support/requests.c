/* A view's requests, one after another, about a tiny stack. */
#include "engine/base/json.h"
#include "tests/fuzz/support/fuzz.h"

enum { MOST_REQUESTS = 4 };

static void require_sound(const lp_answer *answer) {
    lp_buffer bytes = {0};
    json_t *value = NULL;
    FUZZ_REQUIRE(lp_buffer_resize(&bytes, answer->size + 1, NULL) == LP_OK &&
                     lp_answer_read(answer, 0, bytes.data, answer->size, NULL) == LP_OK,
                 "the answer cannot be read");
    bytes.data[answer->size] = 0;
    FUZZ_REQUIRE(strcmp(answer->type, "application/json") != 0 ||
                     lp_json_parse((const char *)bytes.data, &value, NULL) == LP_OK,
                 "the answer is not JSON");
    FUZZ_REQUIRE(!answer->file_name || !strpbrk(answer->file_name, "/\\"), "%s is no plain name",
                 answer->file_name);
    json_decref(value);
    lp_buffer_release(&bytes);
}

void fuzz_requests(const fuzz_case *test) {
    fuzz_path path = fuzz_write_stack(test);
    lp_view_params params = {LP_INIT(lp_view_params), .folder = test->folder};
    lp_reader *reader = NULL;
    lp_view *view = NULL;
    lp_error err = {0};
    FUZZ_REQUIRE(lp_reader_open(test->ctx, path.text, NULL, &reader, &err) == LP_OK &&
                     lp_view_open(test->ctx, reader, &params, &view, &err) == LP_OK,
                 "%s", err.message);
    double deadline = lp_now() + 2;
    lp_bytes rest = test->input;
    for (int i = 0; i < MOST_REQUESTS && rest.size; i++) {
        lp_bytes request = fuzz_take(&rest, FUZZ_CUT);
        lp_answer *answer;
        lp_status status = lp_view_ask(view, request.data, request.size, fuzz_is_in_time, &deadline,
                                       &answer, &err);
        if (status == LP_OK)
            require_sound(answer);
        FUZZ_REQUIRE(status == LP_OK || (status == err.status && status != LP_ERR_IO &&
                                         *err.message && !strstr(err.message, test->folder)),
                     "status %d comes with this error: %s", status, err.message);
        lp_answer_free(answer);
    }
    lp_view_close(view);
    lp_reader_close(reader);
}
