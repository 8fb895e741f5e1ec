/* What an output is for: its format, the container to start from, and the printer. */
#pragma once

#include "engine/codec.h"
#include "engine/print/machine.h"

typedef struct {
    char text[32]; /* in lower case, without the dot; "" for a folder */
} lp_extension;

lp_extension lp_extension_of(const char *path);

/* The target printer is worked out once. It is the first of: the one that the job names, that of
 * the `like` file, the one model that the extension belongs to, and the machine that the input
 * names, if that reads this format. A file that is patched has none. */
typedef struct {
    lp_extension extension;
    const lp_codec *codec;
    lp_reader *like;
    const lp_reader *base;
    const lp_printer *printer; /* its row, which a `like` file may not have */
    bool is_known;
    lp_stack machine; /* if it is known: its screen, name and mirroring, and settings to lend */
    bool tilts;       /* of an unknown printer too */
} lp_destination;

/* Close `destination->like`, even if this fails. */
lp_status lp_destination_find(lp_context *ctx, const lp_target *target, lp_destination *destination,
                              lp_error *err);

/* What its container can hold, for a caller that makes its layers to suit. */
lp_capacity lp_destination_capacity(const lp_destination *destination);
