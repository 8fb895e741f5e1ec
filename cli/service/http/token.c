#include "cli/service/http/token.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/http/address.h"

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

bool access_has_bearer(struct MHD_Connection *connection, const char *secret) {
    static const char bearer[] = "Bearer ";
    const char *header = header_of(connection, "Authorization");
    return *secret && strncasecmp(header, bearer, strlen(bearer)) == 0 &&
           access_is_secret(secret, header + strlen(bearer));
}

/* A browser asks its user for the token itself, and sends it as the password. */
bool access_check_token(const access_rules *rules, struct MHD_Connection *connection,
                        problem *why) {
    if (!*rules->token || access_has_bearer(connection, rules->token))
        return true;
    char *password = NULL, *user = MHD_basic_auth_get_username_password(connection, &password);
    bool ok = password && access_is_secret(rules->token, password);
    MHD_free(user);
    MHD_free(password);
    return ok || fail(why, PROBLEM_TOKEN,
                      "send the token as `Authorization: Bearer TOKEN`, or as the password");
}
