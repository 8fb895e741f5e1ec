#include "cli/http/os.h"

#include <bcrypt.h>
#include <errno.h>
#include <shellapi.h>
#include <string.h>

static bool fail_from_socket(void) {
    int code = WSAGetLastError();
    errno = code == WSAEADDRINUSE      ? EADDRINUSE
            : code == WSAEADDRNOTAVAIL ? EADDRNOTAVAIL
            : code == WSAEACCES        ? EACCES
                                       : EIO;
    return false;
}

bool net_start(void) {
    errno = EIO;
    return WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0;
}

/* SO_REUSEADDR would here let another program take the port, and a restart does not need it. */
bool net_listen(const struct addrinfo *place, MHD_socket *opened, struct sockaddr_storage *bound,
                socklen_t *size) {
    SOCKET own = *opened = WSASocketW(place->ai_family, SOCK_STREAM, 0, NULL, 0,
                                      WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (own != INVALID_SOCKET && ioctlsocket(own, FIONBIO, &(u_long){1}) == 0 &&
        setsockopt(own, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (char *)&(int){1}, sizeof(int)) == 0 &&
        bind(own, place->ai_addr, (int)place->ai_addrlen) == 0 && listen(own, SOMAXCONN) == 0 &&
        getsockname(own, (struct sockaddr *)bound, size) == 0)
        return true;
    fail_from_socket();
    if (own != INVALID_SOCKET)
        closesocket(own);
    return false;
}

bool net_is_closed(MHD_socket connection) {
    WSAPOLLFD watched = {.fd = connection, .events = POLLRDNORM};
    if (WSAPoll(&watched, 1, 0) <= 0)
        return false;
    char byte;
    int got = recv(connection, &byte, 1, MSG_PEEK);
    return got == 0 || (got < 0 && WSAGetLastError() != WSAEWOULDBLOCK);
}

/* msvcrt.dll has no words for the errors of sockets. */
const char *net_error_text(int code, char *room, size_t size) {
    if (code == EADDRINUSE)
        return "Address already in use";
    if (code == EADDRNOTAVAIL)
        return "Cannot assign requested address";
    strerror_s(room, size, code);
    return room;
}

bool net_random(void *bytes, size_t size) {
    errno = EIO;
    return BCRYPT_SUCCESS(
        BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}

static SRWLOCK lock;

void net_lock(void) {
    AcquireSRWLockExclusive(&lock);
}

void net_unlock(void) {
    ReleaseSRWLockExclusive(&lock);
}

void net_sleep(unsigned milliseconds) {
    Sleep(milliseconds);
}

/* ShellExecuteA() gives more than 32 for success. An address is ASCII. */
bool net_open_browser(const char *url) {
    errno = ENOENT;
    return (INT_PTR)ShellExecuteA(NULL, "open", url, NULL, NULL, SW_SHOWNORMAL) > 32;
}
