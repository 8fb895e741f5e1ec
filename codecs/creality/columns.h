/* The run coding of cxdlp 2 and 3: six bytes for each line of one grey down a column. Both ways
 * go through the list of pixels that differ from the one above, so no bitmap is made. */
#pragma once

#include "codecs/common/simd.h"

enum { LP_LINE_BYTES = 6, LP_LINE_MAX_WIDTH = 16384, LP_LINE_MAX_HEIGHT = 8192 };
