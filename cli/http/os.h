/* All that the servers ask of the system, beyond libmicrohttpd and the calls that every system has
 * for addresses. A port replaces os_posix.c. What fails sets errno. */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>

#ifdef _WIN32 /* where libmicrohttpd's header brings the other headers along */
#define EDQUOT WSAEDQUOT
#else
#include <arpa/inet.h>
#include <netdb.h>
#endif

/* Call it before any other use of the network. */
bool net_start(void);

/* Opens a listening socket at `place`, and gives the address that it got. */
bool net_listen(const struct addrinfo *place, MHD_socket *opened, struct sockaddr_storage *bound,
                socklen_t *size);

/* Whether the other end has closed the connection. It does not wait. */
bool net_is_closed(MHD_socket connection);

/* The words for a value of errno. They may lie in `room`. */
const char *net_error_text(int code, char *room, size_t size);

/* Bytes that nobody can guess. */
bool net_random(void *bytes, size_t size);

/* One lock for all that the servers' threads share. Nothing slow is done while it is held. */
void net_lock(void);
void net_unlock(void);

void net_sleep(unsigned milliseconds);

/* Asks the user's browser to open `url`, and does not wait. */
bool net_open_browser(const char *url);
