#include "cli/service/exec/repair_task.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/service/exec/attachments.h"
#include "cli/service/exec/offered_recipes.h"

bool repair_plan(const json_t *task, const json_t *settings, repair_paths *paths, problem *why) {
    *paths = (repair_paths){.folder = path_of("%s.steps", cli_text(task, "output"))};
    const char *name = cli_text(settings, "target"), *like = cli_text(settings, "like");
    if (*name && !target_find(name, &paths->target, why))
        return false;
    snprintf(paths->new_extension, sizeof paths->new_extension, "%s",
             *like ? plain_extension(like) : paths->target.extension);
    const char *extension =
        *paths->new_extension ? paths->new_extension : plain_extension(cli_text(task, "file"));
    paths->edited = path_of("%s/edited%s", paths->folder.text, extension);
    paths->repaired = path_of("%s/repaired%s", paths->folder.text, extension);
    return true;
}

static lp_status set_output(lp_job *job, const json_t *given, const repair_paths *paths,
                            lp_error *err) {
    short_path like = path_of("%s/%s", paths->folder.text, attached_like(given).text);
    const char *const keys[][2] = {{"output.path", paths->edited.text},
                                   {"output.keep_format", settings_convert(given) ? "" : "true"},
                                   {"output.like", *cli_text(given, "like") ? like.text : ""},
                                   {"output.printer", paths->target.name},
                                   {"output.mirror", cli_text(given, "mirror")},
                                   {"output.resample", cli_text(given, "resample")}};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (*keys[i][1] && lp_job_set_literal(job, keys[i][0], keys[i][1], err) != LP_OK)
            return err->status;
    return LP_OK;
}

/* A conversion assumes the layer height and the exposure that its input lacks, and warns. Nobody
 * reads that warning before a file in the ready folder is printed. */
static lp_status refuse_guesses(lp_context *ctx, lp_reader *input, const message *task,
                                const json_t *given, lp_error *err) {
    char *text;
    if (lp_reader_info(ctx, input, NULL, &text, err) != LP_OK)
        return err->status;
    json_t *info = json_loads(text, 0, NULL);
    bool has_heights = cli_real(info, "height_mm") > 0;
    bool has_exposure = cli_real(json_object_get(info, "normal"), "exposure_s") > 0 ||
                        cli_real(json_object_get(info, "bottom"), "exposure_s") > 0 ||
                        *cli_text(given, "like");
    json_decref(info);
    lp_free(text);
    if (has_heights && has_exposure)
        return LP_OK;
    snprintf(err->message, sizeof err->message,
             "%s: it gives no %s, and a file with a guessed one is not handed on",
             cli_text(task->head, "input"), has_heights ? "exposure" : "layer height");
    return err->status = LP_ERR_REFUSED;
}

/* Applies the recipe and converts, in one pass. */
static lp_status edit(lp_context *ctx, lp_reader *input, const message *task, json_t *given,
                      const repair_paths *paths, lp_error *err) {
    lp_job *job;
    const char *recipe = cli_text(given, "recipe");
    char recipe_path[PATH_MAX];
    snprintf(recipe_path, sizeof recipe_path, "%s/%s.toml", paths->folder.text, recipe);
    lp_status s = lp_job_create(&job, err);
    s = s ? s : attachments_unpack(task, paths->folder.text, err);
    s = s         ? s
        : *recipe ? recipe_add_step(job, recipe_path, given, err)
                  : lp_job_set(job, "output.from", "input", err);
    s = s ? s : set_output(job, given, paths, err);
    s = s ? s : lp_run_job(ctx, job, input, NULL, NULL, err);
    lp_job_destroy(job);
    if (s != LP_OK || access(paths->edited.text, F_OK) == 0)
        return s;
    snprintf(err->message, sizeof err->message,
             "%s: the recipe '%s' checks its result, and wrote none, since that failed",
             cli_text(task->head, "input"), recipe);
    return err->status = LP_ERR_REFUSED;
}

void judge_as_converted(job_settings *settings, const target *printer) {
    /* A pixel size that was given is the input's, and the conversion has used it. */
    settings->reader = (lp_reader_params){LP_INIT(lp_reader_params), .defer_checksum = true};
    if (!*printer->name)
        return;
    size_t at = 0;
    while (at < settings->check.setting_count && strcmp(settings->pairs[at].name, "printer") != 0)
        at++;
    settings->pairs[at] = (lp_check_setting){"printer", printer->name};
    settings->check.setting_count += at == settings->check.setting_count;
}

/* A repair reports the findings of its draft, from which a format with few greys may differ. What
 * is handed on unseen is judged by a check of the very file. */
static lp_status judge_written(lp_context *ctx, json_t *given, const repair_paths *paths,
                               char **report, lp_error *err) {
    job_settings settings;
    settings_read(given, false, &settings, &(problem){0}); /* they have been read once already */
    if (settings_convert(given))
        judge_as_converted(&settings, &paths->target);
    lp_reader *written;
    char *text = NULL;
    lp_status s = lp_reader_open(ctx, paths->repaired.text, &settings.reader, &written, err);
    s = s ? s : lp_check(ctx, written, &settings.check, &text, err);
    lp_reader_close(written);
    if (s != LP_OK)
        return s;
    json_t *whole = json_loads(*report, 0, NULL), *check = json_loads(text, 0, NULL);
    json_object_del(check, "input");
    free(*report);
    *report = json_object_update_new(whole, check) == 0 ? json_dumps(whole, JSON_REAL_PRECISION(15))
                                                        : NULL;
    json_decref(whole);
    lp_free(text);
    if (!*report)
        *err = (lp_error){LP_ERR_MEMORY, "out of memory"};
    return *report ? LP_OK : err->status;
}

/* If not, the findings are already those of a real file, the repair's input. */
static bool changed_something(const char *report) {
    json_t *parsed = json_loads(report, 0, NULL);
    bool changed = !parsed || cli_number(json_object_get(parsed, "changed"), "total") ||
                   cli_real(parsed, "raised_mm") > 0;
    json_decref(parsed);
    return changed;
}

static lp_status repair(lp_context *ctx, lp_reader *input, const job_settings *settings,
                        const char *path, char **report, lp_error *err) {
    lp_repair_params params = {LP_INIT(lp_repair_params), .settings = settings->pairs,
                               .setting_count = settings->check.setting_count};
    char *text = NULL;
    lp_status s = lp_repair(ctx, input, path, &params, &text, err);
    *report = text ? strdup(text) : NULL;
    lp_free(text);
    return s;
}

lp_status repair_run(lp_context *ctx, const message *task, json_t *given, job_settings *settings,
                     const repair_paths *paths, char **report, lp_error *err) {
    lp_reader *reader;
    lp_status s =
        lp_reader_open(ctx, cli_text(task->head, "input"), &settings->reader, &reader, err);
    if (s == LP_OK && cli_number(task->head, "delivered") && settings_convert(given))
        s = refuse_guesses(ctx, reader, task, given, err);
    if (s == LP_OK && (settings_convert(given) || *cli_text(given, "recipe"))) {
        s = edit(ctx, reader, task, given, paths, err);
        lp_reader_close(reader);
        reader = NULL;
        if (settings_convert(given))
            judge_as_converted(settings, &paths->target);
        s = s ? s : lp_reader_open(ctx, paths->edited.text, &settings->reader, &reader, err);
    }
    s = s ? s : repair(ctx, reader, settings, paths->repaired.text, report, err);
    lp_reader_close(reader);
    if (s == LP_OK && cli_number(task->head, "delivered") && changed_something(*report))
        s = judge_written(ctx, given, paths, report, err);
    if (s == LP_OK && rename(paths->repaired.text, cli_text(task->head, "output")) != 0) {
        snprintf(err->message, sizeof err->message, "%s: %s", paths->repaired.text,
                 strerror(errno));
        s = err->status = LP_ERR_IO;
    }
    remove_tree(paths->folder.text);
    return s;
}
