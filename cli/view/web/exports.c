/* The module exports calls of layerpipe.h as they are. This holds engine.js to the header. */
#include <errno.h>
#include <layerpipe.h>

_Static_assert(LP_ERR_IO == 2, "ERR_IO");
_Static_assert(sizeof(lp_error) == 1028 && offsetof(lp_error, message) == 4, "ERROR");
_Static_assert(offsetof(lp_answer, warnings) == 8 && offsetof(lp_answer, size) == 16 &&
                   offsetof(lp_answer, descriptor) == 24,
               "ANSWER");
_Static_assert(ENOSPC == 51, "ENOSPC");
