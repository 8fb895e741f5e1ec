/* The shortest hole from one cavity's floor that leads outside and cuts nothing off. */
#pragma once

#include "ops/repair/level.h"

/* For the draft's chosen finding `index`. It passes over one good hole for each of the change's
 * `attempts`. It sets the change's `obstacle`, or else its `hole`, whose spans it appends. With no
 * `spans` it only finds out whether there is a hole. */
lp_status lp_find_hole(const lp_repair_settings *settings, lp_section *section, uint32_t index,
                       lp_change *change, lp_buffer *spans);
