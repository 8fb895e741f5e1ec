/* The server's own files that a repair needs: its recipe, the files beside it that the recipe
 * names, and the `like` file. They travel with the task, so a worker needs no copy. */
#pragma once

#include "cli/service/common/message.h"

/* A client chooses among these by name, and never gives a path. */
typedef struct {
    json_t *recipes;       /* offered_recipes.h */
    char *like;            /* the absolute path of --like, or NULL */
    const char *like_name; /* as --like spelt it, without its folder */
} offered_files;

/* Checks the settings that choose files: `recipe`, its variables, and `like`. */
bool attachments_validate(const offered_files *offered, json_t *settings, problem *why);

/* Makes the files of a repair its body, one after another, and lists their sizes by name in
 * `attachments`. Other tasks have none. */
bool attachments_pack(const offered_files *offered, message *task, problem *why);

/* In an engine: writes them into `folder`. The recipe is then NAME.toml. */
lp_status attachments_unpack(const message *task, const char *folder, lp_error *err);

/* What the `like` file of `settings` is called in that folder. */
short_path attached_like(const json_t *settings);
