#include "cli/http/access.h"

#include <string.h>
#include <strings.h>

#include "cli/http/address.h"

typedef enum { NOT_AN_ADDRESS, LOOPBACK, OTHER_ADDRESS } address_kind;

static address_kind classify(const char *name) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, name, &four) == 1)
        return ntohl(four.s_addr) >> 24 == 127 ? LOOPBACK : OTHER_ADDRESS;
    if (inet_pton(AF_INET6, name, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six) ? LOOPBACK : OTHER_ADDRESS;
    return NOT_AN_ADDRESS;
}

/* Another site can point a name of its own at this address, so only known names are served. */
static bool is_our_host(const access_rules *rules, const char *name) {
    if (strcasecmp(name, "localhost") == 0 || classify(name) == LOOPBACK)
        return true;
    address allowed;
    for (int i = 0; i < rules->call->setting_count; i++)
        if (strcmp(rules->call->settings[i].name, "allow-host") == 0 &&
            address_split(rules->call->settings[i].value, &allowed) &&
            strcasecmp(allowed.name, name) == 0)
            return true;
    size_t length = strlen(rules->machine);
    bool is_machine = length && strncasecmp(name, rules->machine, length) == 0 &&
                      (!name[length] || strcasecmp(name + length, ".local") == 0);
    return *rules->token && (is_machine || classify(name) == OTHER_ADDRESS);
}

static bool is_origin_of(const char *origin, const char *host) {
    const char *end = strstr(origin, "://");
    return end && strcasecmp(end + strlen("://"), host) == 0;
}

bool access_check_site(const access_rules *rules, struct MHD_Connection *connection,
                       const char *method, problem *why) {
    const char *host = header_of(connection, "Host"), *origin = header_of(connection, "Origin");
    address parts;
    if (!address_split(host, &parts) || !is_our_host(rules, parts.name))
        return fail(why, PROBLEM_FOREIGN, "this server does not answer to '%s'%s", host,
                    rules->is_local ? "" : "; see --allow-host");
    /* Browsers send no Origin with an image or a script. Following a link here is harmless. */
    const char *site = header_of(connection, "Sec-Fetch-Site");
    bool foreign = strcmp(site, "cross-site") == 0 || strcmp(site, "same-site") == 0;
    bool link = strcmp(method, "GET") == 0 &&
                strcmp(header_of(connection, "Sec-Fetch-Dest"), "document") == 0;
    if ((*origin && !is_origin_of(origin, host)) || (foreign && !link))
        return fail(why, PROBLEM_FOREIGN, "requests from other sites' pages are refused");
    return true;
}

bool access_is_secret(const char *secret, const char *given) {
    size_t length = strlen(secret), given_length = strlen(given);
    volatile unsigned difference = length != given_length;
    for (size_t i = 0; i < given_length; i++)
        difference |= (unsigned char)(given[i] ^ secret[i % length]);
    return difference == 0;
}

static bool listen_on(const access_rules *rules, const struct addrinfo *place, const char *given,
                      listener *opened, problem *why) {
    char name[INET6_ADDRSTRLEN] = "", port[8] = "";
    getnameinfo(place->ai_addr, (socklen_t)place->ai_addrlen, name, sizeof name, NULL, 0,
                NI_NUMERICHOST);
    if (classify(name) != LOOPBACK && !*rules->token)
        return fail(why, PROBLEM_INVALID, "other machines can reach %s, %s", name,
                    rules->is_local
                        ? "and this command serves only its own; `layerpipe serve` serves others"
                        : "so it needs a token: give --token-file, or set LAYERPIPE_TOKEN");
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    if (!net_listen(place, &opened->socket, &bound, &size))
        return fail_system(why, "cannot listen on %s", given);
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    snprintf(opened->url, sizeof opened->url,
             place->ai_family == AF_INET6 ? "http://[%s]:%s/" : "http://%s:%s/", name, port);
    return true;
}

bool access_listen(const access_rules *rules, const char *given, listener *opened, problem *why) {
    address parts;
    if (!address_split(given, &parts) || !*parts.port)
        return fail(why, PROBLEM_INVALID,
                    "--listen takes HOST:PORT, such as 127.0.0.1:8080, not '%s'", given);
    const char *cause;
    struct addrinfo *found = address_resolve(&parts, &cause);
    if (!found)
        return fail(why, PROBLEM_INVALID, "cannot listen on %s: %s", given, cause);
    const struct addrinfo *place = found; /* of a name's addresses, more clients try IPv4 */
    while (place->ai_family != AF_INET && place->ai_next)
        place = place->ai_next;
    bool ok = listen_on(rules, place, given, opened, why);
    freeaddrinfo(found);
    return ok;
}
