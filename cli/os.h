/* All that the commands ask of the system, beyond the library. Each system has its os_*.c. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Readies the standard streams, and gives the arguments in UTF-8, in which a system may have put a
 * command for the user. False: out of memory. */
bool cli_start(int *argc, char ***argv);

/* Ends the program by the signal that came, if one did, or else returns `status`. */
int cli_finish(int status);

/* Replaces operands that have wildcards with their matches, where no shell has done that. The new
 * list lasts as long as the program. False: out of memory. */
bool cli_expand_wildcards(char ***operands, int *count);

/* From here on, Ctrl-C and SIGTERM only ask to stop. */
void cli_catch_signals(void);

/* Whether Ctrl-C or SIGTERM has come: a batch stops, and the program then ends by that signal. */
bool cli_interrupted(void);

/* Whether the latest write to standard output failed because its pipe has no reader any more. */
bool cli_reader_has_gone(void);

/* Seconds on a steady clock. */
double cli_now(void);

/* A thread that calls `body`. The struct must stay where it is until the thread is joined. */
typedef struct {
    void (*body)(void *argument);
    void *argument;
    void *handle;
} cli_thread;

/* As much as the main thread has on Linux. musl would give 128 kB. */
enum { CLI_STACK_BYTES = 8 << 20 };

/* False: the system has no thread to give. */
bool cli_thread_start(cli_thread *thread);
void cli_thread_join(cli_thread *thread);

/* 0 unless `stream` is a terminal. */
int cli_terminal_columns(FILE *stream);

/* Keeps other threads from writing to standard error, so that a line stays whole. */
void cli_lock_stderr(void);
void cli_unlock_stderr(void);

/* The folder that holds this program, without a closing slash. False: it is not known. */
bool cli_program_folder(char *folder, size_t size);

/* Likewise for the folder in which programs keep this user's settings. */
bool cli_settings_folder(char *folder, size_t size);

/* Copies a variable of the environment. False: it is not set, is empty or does not fit. */
bool cli_environment(const char *name, char *value, size_t size);
