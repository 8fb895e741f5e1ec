/* What a new Anycubic zip says of its machine and of its models, as JSON in single quotes. */
#pragma once

extern const char lp_anycubic_blank_machine[], lp_anycubic_lcd_function[];
