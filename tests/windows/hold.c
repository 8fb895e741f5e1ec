/* Another program, for the tests. `hold FILE` keeps a file open as fopen() does, and `hold FILE
 * alone` lets nobody else open it. It prints a line once it has the file, and ends with its input.
 */
#include <stdio.h>
#include <windows.h>

int main(int argc, char **argv) {
    DWORD sharing = argc > 2 ? 0 : FILE_SHARE_READ | FILE_SHARE_WRITE;
    if (CreateFileA(argv[1], GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL) ==
        INVALID_HANDLE_VALUE)
        return 1;
    puts("held");
    fflush(stdout);
    getchar();
    return 0;
}
