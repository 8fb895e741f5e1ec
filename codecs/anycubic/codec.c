/* The codec of Anycubic's binary files. The extension names the printer. */
#include <stdlib.h>
#include <string.h>

#include "codecs/anycubic/tables.h"

/* In groups, by the versions that their printers read. */
static const char *const extensions[] = {
    "pws",  "pw0",  "pwx",  "pwmo", "pwms", "pwmx", "pmsq", "dlp",  "pwma", "pm3", "pm3m", "pwmb",
    "dl2p", "pmx2", "pm3r", "pm3n", "pm4n", "px6s", "pm5",  "pm5s", "m5sp", "pwc", NULL};

typedef struct {
    const char *last; /* the extension that closes the group */
    uint32_t oldest, newest, usual;
} group;

static const group groups[] = {
    {"pwx", 1, 1, 1},        {"dlp", 1, 516, 516},
    {"pm3m", 515, 516, 516}, {"pwmb", 515, 517, 516}, /* 516 suits both of its printers */
    {"pm3r", 515, 517, 517}, {"pm5", 517, 517, 517},
    {"m5sp", 518, 518, 518}, {"pwc", 1, 518, 518},
};

static const group *group_of(const char *extension) {
    const group *found = groups;
    for (const char *const *known = extensions; known[1] && strcmp(*known, extension) != 0; known++)
        found += strcmp(*known, found->last) == 0;
    return found;
}

static bool sniff(const lp_file *file, lp_bytes head) {
    (void)file;
    return head.size >= PW_NAME_BYTES && memcmp(head.data, "ANYCUBIC\0\0\0", PW_NAME_BYTES) == 0;
}

static bool wants_planes(const char *extension) {
    return strcmp(extension, "pws") == 0;
}

static bool serves(const lp_reader *reader, const char *extension) {
    const pw_file *file = reader->state;
    const group *wanted = group_of(extension);
    return file->header.version >= wanted->oldest && file->header.version <= wanted->newest &&
           (file->planes.count != 0) == wants_planes(extension);
}

/* A printer lists its versions, such as "515, 516", and gets the last. */
static uint32_t version_for(const lp_writer *writer) {
    const group *wanted = group_of(writer->extension);
    const char *blank = strrchr(writer->variant, ' ');
    unsigned long version = strtoul(blank ? blank : writer->variant, NULL, 10);
    bool suits = version >= LP_MAX(wanted->oldest, 515) && version <= wanted->newest;
    return suits ? (uint32_t)version : wanted->usual;
}

static lp_capacity capacity(const lp_writer *writer) {
    const pw_file *base = writer->base ? writer->base->state : NULL;
    return lp_pw_capacity(base ? base->header.at[PW_EXTRA] != 0
                               : version_for(writer) >= lp_pw_parts[PW_EXTRA].since);
}

static lp_status begin(lp_writer *writer, lp_error *err) {
    return lp_pw_begin(writer, version_for(writer), wants_planes(writer->extension), err);
}

const lp_codec lp_codec_anycubic = {
    .name = "Anycubic",
    .extensions = extensions,
    .sniff = sniff,
    .reader_size = sizeof(pw_file),
    .open = lp_pw_open,
    .decode = lp_pw_decode,
    .preview = lp_pw_read_preview,
    .close = lp_pw_close,
    .writer_size = sizeof(pw_writer),
    .serves = serves,
    .capacity = capacity,
    .begin = begin,
    .encode = lp_pw_encode,
    .can_copy = lp_pw_can_copy,
    .copy = lp_pw_copy,
    .append = lp_pw_append,
    .finish = lp_pw_finish,
    .discard = lp_pw_discard,
};
