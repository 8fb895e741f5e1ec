#include "tests/view/support/ask.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

viewed viewed_open(const char *path, uint32_t threads, const lp_view_params *params) {
    viewed self = {.path = path, .folder = test_path("edited")};
    lp_view_params own = params ? *params : (lp_view_params){LP_INIT(lp_view_params)};
    own.folder = self.folder;
    cr_assert_eq(mkdir(self.folder, 0777), 0);
    self.ctx = test_context(&(lp_context_params){LP_INIT(lp_context_params),
                                                 .backend = LP_BACKEND_CPU, .threads = threads});
    ASSERT_OK(lp_reader_open(self.ctx, path, NULL, &self.reader, &err));
    ASSERT_OK(lp_view_open(self.ctx, self.reader, &own, &self.view, &err));
    return self;
}

void viewed_close(viewed *self) {
    cr_assert_eq(rmdir(self->folder), 0, "a file with a name is left in %s", self->folder);
    lp_view_close(self->view);
    lp_reader_close(self->reader);
    lp_context_destroy(self->ctx);
}

static viewed_answer send(const viewed *self, char *request, bool must_succeed) {
    for (char *quote = request; (quote = strchr(quote, '\''));)
        *quote = '"';
    viewed_answer got = {0};
    lp_answer *answer;
    if (lp_view_ask(self->view, request, strlen(request), NULL, NULL, &answer, &got.err) != LP_OK) {
        cr_assert(!must_succeed, "%s: %s", request, got.err.message);
        cr_assert_null(answer);
        return got;
    }
    char *bytes = test_alloc(answer->size + 1);
    size_t half = answer->size / 2;
    ASSERT_OK(lp_answer_read(answer, half, bytes + half, answer->size - half, &err));
    ASSERT_OK(lp_answer_read(answer, 0, bytes, half, &err));
    cr_assert_eq(lp_answer_read(answer, answer->size, bytes, 1, NULL), LP_ERR_USAGE);
    got = (viewed_answer){.bytes = {bytes, answer->size},
                          .file_name =
                              answer->file_name ? test_format("%s", answer->file_name) : NULL,
                          .warnings = test_format("%s", answer->warnings)};
    lp_answer_free(answer);
    return got;
}

#define FORMATTED(text, format)                                                                    \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    char *(text) = test_format_list(format, args);                                                 \
    va_end(args)

viewed_answer viewed_try(const viewed *self, const char *format, ...) {
    FORMATTED(request, format);
    return send(self, request, false);
}

viewed_answer viewed_ask(const viewed *self, const char *format, ...) {
    FORMATTED(request, format);
    return send(self, request, true);
}

json_t *viewed_json(const viewed *self, const char *format, ...) {
    FORMATTED(request, format);
    json_t *value = json_loads(send(self, request, true).bytes.data, 0, NULL);
    cr_assert_not_null(value, "%s gives no JSON", request);
    return value;
}

char *viewed_sample(const char *name) {
    static const shape_box boxes[] = {
        {10, 10, 20, 20, 0, 77, 255}, {9, 9, 1, 22, 0, 77, 100},      {14, 14, 4, 4, 20, 23, 0},
        {50, 20, 2, 2, 30, 31, 255},  {140, 30, 20, 20, 60, 70, 255}, {20, 100, 70, 70, 0, 75, 255},
        {28, 108, 54, 54, 8, 67, 0},  {110, 100, 80, 80, 0, 60, 255}, {116, 106, 68, 68, 0, 60, 0}};
    test_stack stack = test_stack_new(200, 200, 80);
    for (size_t i = 0; i < LP_COUNT(boxes); i++)
        shape_draw(&stack, boxes[i]);
    char *path = test_path(name), *drawn = test_stack_save(&stack, "drawn.lpz", NULL);
    free(stack.pixels);
    test_result made = test_shell("layerpipe convert '%s' '%s' --backend cpu", drawn, path);
    cr_assert_eq(made.status, 0, "%s", made.err);
    return path;
}
