/* Finding a printer by name. Case, spaces and punctuation never count. Beyond that, a name may
 *   - leave out the maker, and a Creality model's code, or be that code alone;
 *   - leave out the family: "Mono 4K" for the Photon Mono 4K, "M5s" for the Photon Mono M5s;
 *   - add the screen's class, if it is the right one: "Saturn 4 Ultra 12K".
 * One digit or letter often tells two screens apart, so nothing here looks for the nearest name. */
#include <stdio.h>
#include <string.h>

#include "engine/print/printers.h"

/* Letters and digits only, in lower case. */
typedef struct {
    char text[96];
} name_key;

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static void key_append(name_key *key, const char *text, size_t size) {
    size_t length = strlen(key->text);
    for (size_t i = 0; i < size && length + sizeof "plus" < sizeof key->text; i++) {
        if (text[i] == '+') {
            memcpy(key->text + length, "plus", sizeof "plus");
            length += strlen("plus");
        } else if (is_letter(text[i]) || is_digit(text[i])) {
            key->text[length++] = (char)(text[i] | 0x20); /* digits have this bit already */
        }
    }
    key->text[length] = '\0';
}

static name_key key_of(const char *text) {
    name_key key = {""};
    key_append(&key, text, text ? strlen(text) : 0);
    return key;
}

static bool same_key(name_key a, name_key b) {
    return *a.text && strcmp(a.text, b.text) == 0;
}

static bool drop_start(name_key *key, const char *start) {
    size_t length = strlen(start);
    if (strncmp(key->text, start, length) != 0)
        return false;
    memmove(key->text, key->text + length, strlen(key->text + length) + 1);
    return true;
}

/* Never drops the whole key. */
static void drop_end(name_key *key, const char *end) {
    size_t length = strlen(key->text), tail = strlen(end);
    if (length > tail && strcmp(key->text + length - tail, end) == 0)
        key->text[length - tail] = '\0';
}

/* ---- Whole and shortened names ---- */

/* What makers call a screen, by the pixels of its longer side. */
static const char *screen_class(const lp_printer *row) {
    static const struct {
        uint32_t most;
        const char *name;
    } classes[] = {{1920, ""},    {2560, "2k"},   {4320, "4k"},   {4920, "5k"},
                   {5760, "6k"},  {6480, "7k"},   {7680, "8k"},   {8520, "9k"},
                   {9024, "10k"}, {11520, "12k"}, {13320, "14k"}, {15120, "16k"}};
    for (size_t i = 0; i < LP_COUNT(classes); i++)
        if (LP_MAX(row->pixels[0], row->pixels[1]) <= classes[i].most)
            return classes[i].name;
    return "";
}

/* Anycubic itself writes its M models both with "Mono" and without. */
static name_key without_family(name_key key) {
    static const char *const families[] = {"photon", "sonic", "halot"};
    for (size_t i = 0; i < LP_COUNT(families) && !drop_start(&key, families[i]); i++)
        continue;
    name_key rest = key;
    return drop_start(&rest, "mono") && rest.text[0] == 'm' && is_digit(rest.text[1]) ? rest : key;
}

/* "Ultra", "Max" or "4K" alone could be said of many makers' models. */
static bool stands_alone(name_key key) {
    return !is_digit(key.text[0]) &&
           (strpbrk(key.text, "0123456789") || strlen(key.text) > strlen("ultra") ||
            drop_start(&key, "mono"));
}

static bool is_short_for(name_key typed, bool has_maker, const lp_printer *row) {
    name_key model = key_of(row->model), code = key_of(row->model_code);
    drop_end(&model, code.text);
    drop_end(&typed, code.text);
    name_key bare = without_family(model), typed_bare = without_family(typed);
    if (same_key(typed, typed_bare)) {
        if (!has_maker && !same_key(typed, model) && same_key(typed, bare) && !stands_alone(typed))
            return false;
    } else if (typed.text[0] != model.text[0] && typed.text[0] != 'm') {
        return false; /* of another family */
    }
    return same_key(typed, model) || same_key(typed_bare, bare);
}

typedef enum { NO_MATCH, SHORT_NAME, WHOLE_NAME } match;

static match match_of(name_key typed, const lp_printer *row) {
    drop_start(&typed, "original"); /* as in "Original Prusa SL1" */
    bool has_maker = drop_start(&typed, key_of(row->maker).text);
    if (same_key(typed, key_of(row->model)) || same_key(typed, key_of(row->alias)) ||
        same_key(typed, key_of(row->model_code)))
        return WHOLE_NAME;
    if (is_short_for(typed, has_maker, row))
        return SHORT_NAME;
    drop_end(&typed, screen_class(row));
    return is_short_for(typed, has_maker, row) ? SHORT_NAME : NO_MATCH;
}

static const lp_printer *only_match(name_key typed) {
    const lp_printer *found = NULL;
    int count = 0;
    for (const lp_printer *row = lp_printers; row->model; row++) {
        match how = match_of(typed, row);
        if (how == WHOLE_NAME)
            return row;
        if (how == SHORT_NAME && count++ == 0)
            found = row;
    }
    return count == 1 ? found : NULL;
}

const lp_printer *lp_printer_named(const char *name) {
    return only_match(key_of(name));
}

/* ---- Ambiguous names ---- */

typedef struct {
    char text[64];
} full_name;

static full_name full_name_of(const lp_printer *row) {
    full_name name;
    snprintf(name.text, sizeof name.text, "%s %s", row->maker, row->model);
    return name;
}

/* Whether the key is some consecutive words of the text. */
static bool is_part_of(name_key typed, const char *text) {
    for (const char *first = text; first; first = strpbrk(first + 1, " -")) {
        name_key words = {""};
        for (const char *at = first; *at;) {
            size_t length = 1 + strcspn(at + 1, " -");
            key_append(&words, at, length);
            if (same_key(typed, words))
                return true;
            at += length;
        }
    }
    return false;
}

/* Gives how many models the name could mean, and lists the first few. */
static int list_candidates(name_key typed, char *list, size_t size) {
    enum { MOST_LISTED = 6 };
    int count = 0;
    size_t used = 0;
    for (const lp_printer *row = lp_printers; row->model; row++) {
        full_name name = full_name_of(row);
        bool could_be = match_of(typed, row) != NO_MATCH || is_part_of(typed, name.text);
        if (could_be && count++ < MOST_LISTED && used < size)
            used +=
                (size_t)snprintf(list + used, size - used, "%s'%s'", used ? ", " : "", name.text);
    }
    if (count > MOST_LISTED && used < size)
        snprintf(list + used, size - used, " and %d more", count - MOST_LISTED);
    return count;
}

/* ---- Misspelt names ---- */

/* Takes the next stretch of letters, or of anything else, from `*at`. */
static name_key next_word(const char **at) {
    const char *start = *at;
    while (**at && is_letter(**at) == is_letter(*start))
        ++*at;
    name_key word = {""};
    key_append(&word, start, (size_t)(*at - start));
    return word;
}

/* One letter is missing, added or wrong, or two are swapped. A new letter at the end is no slip,
 * because makers name further models in that way. */
static bool is_slip(const char *typed, const char *word) {
    size_t same = 0;
    while (typed[same] && typed[same] == word[same])
        same++;
    const char *a = typed + same, *b = word + same;
    if (!*b)
        return *a && !a[1] && a[0] == a[-1];
    if (strcmp(a, b + 1) == 0)
        return true;
    return *a && (strcmp(a + 1, b) == 0 || strcmp(a + 1, b + 1) == 0 ||
                  (a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0));
}

/* The one word of the table that this is a slip for, or else the word as it is. Numbers, and words
 * of one or two letters, are never changed. */
static name_key respelt(name_key typed) {
    enum { SHORTEST = 3 };
    if (!is_letter(typed.text[0]) || strlen(typed.text) < SHORTEST)
        return typed;
    name_key found = {""};
    for (const lp_printer *row = lp_printers; row->model; row++) {
        full_name name = full_name_of(row);
        for (const char *at = name.text; *at;) {
            name_key word = next_word(&at);
            if (same_key(typed, word))
                return typed;
            if (strlen(word.text) < SHORTEST || !is_slip(typed.text, word.text))
                continue;
            if (*found.text && !same_key(found, word))
                return typed;
            found = word;
        }
    }
    return *found.text ? found : typed;
}

static const lp_printer *misspelt_as(const char *name) {
    name_key key = {""};
    while (*name) {
        name_key word = respelt(next_word(&name));
        key_append(&key, word.text, strlen(word.text));
    }
    return only_match(key);
}

lp_status lp_printer_find(const char *name, const lp_printer **out, lp_error *err) {
    *out = lp_printer_named(name);
    if (*out)
        return LP_OK;
    char candidates[320];
    if (list_candidates(key_of(name), candidates, sizeof candidates) > 1)
        return lp_fail(err, LP_ERR_USAGE, "the printer name '%s' is ambiguous: it could be %s",
                       name, candidates);
    const lp_printer *meant = misspelt_as(name);
    return lp_fail(err, LP_ERR_USAGE,
                   "there is no printer '%s' in the table%s%s%s; `layerpipe printers` lists them, "
                   "and `like` takes a file of any other",
                   name, meant ? " (did you mean '" : "", meant ? meant->model : "",
                   meant ? "'?)" : "");
}
