/* All that the commands ask of the system, beyond the library. A port replaces os_posix.c. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* From here on, Ctrl-C and SIGTERM only ask to stop. */
void cli_catch_signals(void);

/* Ends the program by the signal that came, if one did. */
void cli_obey_signal(void);

/* Whether Ctrl-C or SIGTERM has come: a batch stops, and the program then ends by that signal. */
bool cli_interrupted(void);

/* Seconds on a steady clock. */
double cli_now(void);

/* 0 unless `stream` is a terminal. */
int cli_terminal_columns(FILE *stream);

/* Keeps other threads from writing to standard error, so that a line stays whole. */
void cli_lock_stderr(void);
void cli_unlock_stderr(void);

/* The folder that holds this program, without a closing slash. False: it is not known. */
bool cli_program_folder(char *folder, size_t size);

bool cli_is_folder(const char *path);

/* Calls `visit` with the name of each entry of `folder` that is not a folder, in order of name. */
void cli_list_folder(const char *folder, void (*visit)(void *user, const char *name), void *user);
