#include "cli/service/http/access.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/service/common/address.h"

const char *header_of(struct MHD_Connection *connection, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* Blanks around it, and the byte order mark that Notepad writes, are no part of a token. */
static bool take_token(access_rules *rules, const char *text, problem *why) {
    static const char blanks[] = " \t\r\n", mark[] = "\xEF\xBB\xBF";
    text += strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    text += strspn(text, blanks);
    size_t length = 0;
    while (isgraph((unsigned char)text[length]))
        length++;
    if (length < FEWEST_TOKEN_BYTES || length > MOST_TOKEN_BYTES ||
        text[length + strspn(text + length, blanks)])
        return fail(why, PROBLEM_INVALID,
                    "a token is %d to %d ASCII characters without spaces; `openssl rand -hex 24` "
                    "makes one",
                    FEWEST_TOKEN_BYTES, MOST_TOKEN_BYTES);
    memcpy(rules->token, text, length);
    return true;
}

bool access_init(access_rules *rules, const cli_call *call, problem *why) {
    *rules = (access_rules){.call = call};
    gethostname(rules->machine, sizeof rules->machine - 1);
    for (int i = 0; i < call->setting_count; i++)
        if (strcmp(call->settings[i].name, "allow-host") == 0 &&
            !address_split(call->settings[i].value, &(address){0}))
            return fail(why, PROBLEM_INVALID,
                        "--allow-host takes a name such as farm.lan, not '%s'",
                        call->settings[i].value);
    const char *path = cli_value(call, "token-file"), *given = getenv("LAYERPIPE_TOKEN");
    if (!path)
        return !given || !*given || take_token(rules, given, why);
    char text[2 * MOST_TOKEN_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_system(why, "cannot read %s", path);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return take_token(rules, text, why);
}

typedef enum { NOT_AN_ADDRESS, LOOPBACK, OTHER_ADDRESS } address_kind;

static address_kind classify(const char *name) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, name, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? LOOPBACK : OTHER_ADDRESS;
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
        return fail(why, PROBLEM_FOREIGN, "this server does not answer to '%s'; see --allow-host",
                    host);
    /* Browsers send no Origin with an image or a script. Following a link here is harmless. */
    const char *site = header_of(connection, "Sec-Fetch-Site");
    bool foreign = strcmp(site, "cross-site") == 0 || strcmp(site, "same-site") == 0;
    bool link = strcmp(method, "GET") == 0 &&
                strcmp(header_of(connection, "Sec-Fetch-Dest"), "document") == 0;
    if ((*origin && !is_origin_of(origin, host)) || (foreign && !link))
        return fail(why, PROBLEM_FOREIGN, "requests from other sites' pages are refused");
    return true;
}

/* Takes as long wherever the first difference lies. */
static bool is_secret(const char *secret, const char *given) {
    size_t length = strlen(secret), given_length = strlen(given);
    volatile unsigned difference = length != given_length;
    for (size_t i = 0; i < given_length; i++)
        difference |= (unsigned char)(given[i] ^ secret[i % length]);
    return difference == 0;
}

bool access_has_bearer(struct MHD_Connection *connection, const char *secret) {
    static const char bearer[] = "Bearer ";
    const char *header = header_of(connection, "Authorization");
    return *secret && strncasecmp(header, bearer, strlen(bearer)) == 0 &&
           is_secret(secret, header + strlen(bearer));
}

/* A browser asks its user for the token itself, and sends it as the password. */
bool access_check_token(const access_rules *rules, struct MHD_Connection *connection,
                        problem *why) {
    if (!*rules->token || access_has_bearer(connection, rules->token))
        return true;
    char *password = NULL, *user = MHD_basic_auth_get_username_password(connection, &password);
    bool ok = password && is_secret(rules->token, password);
    MHD_free(user);
    MHD_free(password);
    return ok || fail(why, PROBLEM_TOKEN,
                      "send the token as `Authorization: Bearer TOKEN`, or as the password");
}

static int listen_on(const access_rules *rules, const struct addrinfo *place, const char *given,
                     short_path *url, problem *why) {
    char name[INET6_ADDRSTRLEN] = "", port[8] = "";
    getnameinfo(place->ai_addr, place->ai_addrlen, name, sizeof name, NULL, 0, NI_NUMERICHOST);
    if (classify(name) != LOOPBACK && !*rules->token) {
        fail(why, PROBLEM_INVALID,
             "other machines can reach %s, so it needs a token: give --token-file, or set "
             "LAYERPIPE_TOKEN",
             name);
        return -1;
    }
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, place->ai_addr, place->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) != 0) {
        fail_system(why, "cannot listen on %s", given);
        if (fd >= 0)
            close(fd);
        return -1;
    }
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    *url = path_of(place->ai_family == AF_INET6 ? "http://[%s]:%s/" : "http://%s:%s/", name, port);
    return fd;
}

int access_listen(const access_rules *rules, const char *given, short_path *url, problem *why) {
    address parts;
    if (!address_split(given, &parts) || !*parts.port) {
        fail(why, PROBLEM_INVALID, "--listen takes HOST:PORT, such as 127.0.0.1:8080, not '%s'",
             given);
        return -1;
    }
    const char *cause;
    struct addrinfo *found = address_resolve(&parts, &cause);
    if (!found) {
        fail(why, PROBLEM_INVALID, "cannot listen on %s: %s", given, cause);
        return -1;
    }
    const struct addrinfo *place = found; /* of a name's addresses, more clients try IPv4 */
    while (place->ai_family != AF_INET && place->ai_next)
        place = place->ai_next;
    int fd = listen_on(rules, place, given, url, why);
    freeaddrinfo(found);
    return fd;
}
