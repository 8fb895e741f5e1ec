#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <shellapi.h>

#include "cli.h"

enum { PATH_LETTERS = 4096, BUFFER_BYTES = 16384 };

static atomic_bool is_interrupted;
static SRWLOCK stderr_lock;

/* The console as it was found, since the shell goes on using it. */
static struct {
    UINT code_page;
    DWORD modes[2];
    bool is_changed[2]; /* standard output and standard error: they take escape sequences */
    bool is_own;        /* it was made for this program, as Explorer does, and closes with it */
} console;

static HANDLE handle_of(FILE *stream) {
    return GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

/* Each stream is buffered, since MinGW's printf() would otherwise write a byte at a time, and so
 * cut UTF-8 letters apart. Lines end as on every other system. */
static void prepare_streams(void) {
    FILE *streams[] = {stdout, stderr};
    for (int i = 0; i < 2; i++) {
        _setmode(_fileno(streams[i]), O_BINARY);
        setvbuf(streams[i], NULL, _IOFBF, BUFFER_BYTES);
        console.is_changed[i] =
            GetConsoleMode(handle_of(streams[i]), &console.modes[i]) &&
            SetConsoleMode(handle_of(streams[i]), console.modes[i] | ENABLE_PROCESSED_OUTPUT |
                                                      ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    console.code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    console.is_own = console.is_changed[1] && GetConsoleProcessList((DWORD[2]){0}, 2) == 1;
}

static bool narrow(const wchar_t *wide, char *text, size_t size) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL) > 0;
}

/* Explorer gives the full path of a file that is dropped on the program. No command looks so. */
static bool is_dropped(const char *word) {
    return *word != '-' && (lp_path_name(word) != word || lp_is_slice_name(word));
}

/* Puts the command `view` before the words, which have room for one more. */
static void open_viewer(int *argc, char **words) {
    if (*argc > 2 && is_dropped(words[2])) {
        cli_say("", "the viewer shows one file at a time, so it opens the first");
        *argc = 2;
        words[2] = NULL;
    }
    memmove((void *)(words + 2), (void *)(words + 1), (size_t)*argc * sizeof *words);
    words[1] = "view";
    ++*argc;
}

bool cli_start(int *argc, char ***argv) {
    prepare_streams();
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    char **words = wide ? calloc((size_t)*argc + 2, sizeof *words) : NULL;
    bool is_whole = words;
    for (int i = 0; is_whole && i < *argc; i++) {
        size_t size = 3 * wcslen(wide[i]) + 1;
        is_whole = (words[i] = malloc(size)) && narrow(wide[i], words[i], size);
    }
    LocalFree((void *)wide);
    bool has_file = is_whole && words[1] && is_dropped(words[1]);
    console.is_own &= is_whole && (has_file || !words[1]);
    if (has_file || console.is_own)
        open_viewer(argc, words);
    *argv = words;
    return is_whole;
}

int cli_finish(int status) {
    bool must_wait = console.is_own && status != EXIT_DONE && !is_interrupted;
    if (must_wait) /* or the message would vanish with the window */
        fputs("Press Enter to close this window.\n", stderr);
    fflush(NULL);
    if (must_wait)
        getchar();
    for (int i = 2; i-- > 0;)
        if (console.is_changed[i])
            SetConsoleMode(handle_of(i ? stderr : stdout), console.modes[i]);
    SetConsoleOutputCP(console.code_page);
    return is_interrupted ? (int)STATUS_CONTROL_C_EXIT : status;
}

typedef struct {
    char **words;
    int count;
    bool has_failed;
} word_list;

static void add_word(void *user, const char *word) {
    word_list *list = user;
    char **words = realloc((void *)list->words, ((size_t)list->count + 2) * sizeof *words);
    list->words = words ? words : list->words;
    if (words && (words[list->count] = strdup(word)))
        words[++list->count] = NULL;
    else
        list->has_failed = true;
}

/* On Windows only * and ? are wildcards, so a bracket stands for itself. */
static void add_matches(word_list *list, const char *operand) {
    char *pattern = malloc(3 * strlen(operand) + 1), *end = pattern;
    for (; pattern && *operand; operand++)
        end += sprintf(end, *operand == '[' ? "[%c]" : "%c", *operand);
    list->has_failed |= !pattern || lp_glob(pattern, add_word, list, NULL) != LP_OK;
    free(pattern);
}

bool cli_expand_wildcards(char ***operands, int *count) {
    word_list list = {0};
    for (int i = 0; i < *count; i++) {
        int before = list.count;
        if (strpbrk((*operands)[i], "*?"))
            add_matches(&list, (*operands)[i]);
        if (list.count == before)
            add_word(&list, (*operands)[i]);
    }
    *operands = list.words ? list.words : *operands;
    *count = list.count;
    return !list.has_failed;
}

/* When the window closes, the system ends the program as soon as this returns, or else after five
 * seconds. The main thread uses those to stop and clean up. */
static BOOL WINAPI on_console_event(DWORD event) {
    is_interrupted = true;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void cli_catch_signals(void) {
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

bool cli_interrupted(void) {
    return is_interrupted;
}

/* msvcrt.dll has no errno of its own for that, but a pipe has no other way to fail. */
bool cli_reader_has_gone(void) {
    return GetFileType(handle_of(stdout)) == FILE_TYPE_PIPE;
}

double cli_now(void) {
    return 1e-3 * (double)GetTickCount64();
}

static unsigned __stdcall run_thread(void *given) {
    const cli_thread *thread = given;
    thread->body(thread->argument);
    return 0;
}

bool cli_thread_start(cli_thread *thread) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the call gives a handle as a number
    thread->handle = (HANDLE)_beginthreadex(NULL, CLI_STACK_BYTES, run_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void cli_thread_join(cli_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

int cli_terminal_columns(FILE *stream) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!console.is_changed[stream != stdout] ||
        !GetConsoleScreenBufferInfo(handle_of(stream), &screen))
        return 0;
    return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void cli_lock_stderr(void) {
    AcquireSRWLockExclusive(&stderr_lock);
    fflush(stdout); /* msvcrt.dll cannot buffer by the line, and the two streams share a console */
}

void cli_unlock_stderr(void) {
    fflush(stderr);
    ReleaseSRWLockExclusive(&stderr_lock);
}

bool cli_program_folder(char *folder, size_t size) {
    wchar_t wide[PATH_LETTERS];
    DWORD length = GetModuleFileNameW(NULL, wide, PATH_LETTERS);
    if (!length || length == PATH_LETTERS || !narrow(wide, folder, size))
        return false;
    folder[lp_path_name(folder) - folder - 1] = '\0';
    return true;
}

bool cli_settings_folder(char *folder, size_t size) {
    return cli_environment("APPDATA", folder, size);
}

bool cli_environment(const char *name, char *value, size_t size) {
    wchar_t wide_name[64], wide[PATH_LETTERS];
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, 64);
    DWORD length = GetEnvironmentVariableW(wide_name, wide, PATH_LETTERS);
    return length && length < PATH_LETTERS && narrow(wide, value, size);
}
