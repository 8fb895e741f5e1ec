/* What the archives with a G-code program share. It is their document 0. */
#pragma once

#include "codecs/archive/archive.h"

lp_status lp_archive_parse_program(lp_program *program, const lp_document *documents,
                                   lp_error *err);

/* Makes the program print the writer's layers. If only pixels changed, it is
 * left as it is, and so the estimates among `values` are made unknown. */
lp_status lp_program_update(const lp_writer *writer, lp_values *values, lp_dialect dialect,
                            lp_error *err);

/* A program can say anything but a light-off delay. One with no commands has only its header. */
lp_capacity lp_program_capacity(const lp_writer *writer);

/* The keys of Chitubox's header, in document 0. Plug-ins write them in CWS files too. */
extern const lp_key lp_chitubox_keys[];
