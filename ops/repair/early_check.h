/* The check of a repaired file, made while that file is written.
 *
 * Writing is bound by one thread or by the disk, and a check by all the cores, so the two fit into
 * little more than the time of one. But the file cannot be read before it is finished. So the check
 * runs on the layers that go to the writer, with the input's settings, and each of those layers
 * leaves a checksum. The finished file is then read back and every layer is decoded. If its
 * settings and its checksums are the same, the check that was made is the file's own.
 *
 * Any difference, and any failure to read, only voids the early check. The file is then checked
 * whole, so a faulty writer, damage, or an input that changes meets the same judge either way. */
#pragma once

#include "ops/repair/draft.h"

typedef struct lp_early_check lp_early_check;

/* Sets `*out` if an early check is likely to hold and to save time, and to NULL if not. It lasts as
 * long as the plan. */
lp_status lp_early_check_create(const lp_build *build, lp_early_check **out);

/* Adds its tasks, which read `painted` and report into the node. This call and those below do
 * nothing if `self` is NULL. */
lp_status lp_build_early_check(const lp_build *build, lp_early_check *self, lp_ref painted);

/* Whether it has tasks, and the file is not yet being read back. */
bool lp_early_check_takes_memory(const lp_early_check *self);

/* Any thread. Takes the checksum of a layer of `painted`. */
void lp_early_check_note(lp_early_check *self, uint32_t layer, const lp_layer *pixels);

/* Reads `file` back. If the check holds for it, sets `*holds` and adds its errors to `counts`. */
lp_status lp_early_check_confirm(lp_early_check *self, const lp_work *work, const lp_reader *file,
                                 size_t counts[LP_KIND_COUNT], bool *holds);

/* Takes the check's results out of `node`. If they hold, `*results` gets them, to be released by
 * the caller. */
lp_status lp_early_check_take_results(const lp_early_check *self, json_t *node, json_t **results,
                                      lp_error *err);
