#include "cli/http/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool address_split(const char *text, address *parts) {
    bool bracket = *text == '[';
    size_t length = strcspn(text + bracket, bracket ? "]" : ":");
    const char *rest = text + bracket + length;
    if (length >= sizeof parts->name || (bracket && *rest++ != ']') || (*rest && *rest++ != ':'))
        return false;
    snprintf(parts->name, sizeof parts->name, "%.*s", (int)length, text + bracket);
    return snprintf(parts->port, sizeof parts->port, "%s", rest) < (int)sizeof parts->port &&
           !rest[strspn(rest, "0123456789")] && strtoul(rest, NULL, 10) <= UINT16_MAX;
}

bool address_of_url(const char *url, address *parts) {
    static const char scheme[] = "http://";
    if (strncmp(url, scheme, strlen(scheme)) != 0)
        return false;
    url += strlen(scheme);
    char text[sizeof *parts + 4];
    size_t length = strcspn(url, "/");
    snprintf(text, sizeof text, "%.*s", (int)length, url);
    if (strlen(url) > length + 1 || !address_split(text, parts) || !*parts->name)
        return false;
    if (!*parts->port)
        snprintf(parts->port, sizeof parts->port, "80");
    return true;
}

struct addrinfo *address_resolve(const address *parts, const char **cause) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE}, *found;
    int code = getaddrinfo(*parts->name ? parts->name : NULL, parts->port, &hints, &found);
    *cause = gai_strerror(code);
    return code == 0 ? found : NULL;
}
