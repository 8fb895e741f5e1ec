/* Network addresses, as people and clients write them. */
#pragma once

#include "cli/http/os.h"

typedef struct {
    char name[256];
    char port[6]; /* "" if there is none */
} address;

/* Splits "name", "name:80" or "[::1]:80". */
bool address_split(const char *text, address *parts);

/* Likewise for "http://name:80/", where the port is 80 unless it is given. */
bool address_of_url(const char *url, address *parts);

/* An empty name is every address of this machine. Release the list with freeaddrinfo(). On failure
 * it is NULL, and `*cause` is a static text. */
struct addrinfo *address_resolve(const address *parts, const char **cause);
