#include "engine/io/unsupported.h"

#include <string.h>
#include <strings.h>

typedef enum { SLICES, MODEL, PROJECT } content;

typedef struct {
    const char *extension, *name;
    content content;
    const char *mark; /* text at `mark_at` that shows the format under any name, or NULL */
    size_t mark_at;
} format;

/* clang-format off */
static const format formats[] = {
    {"photons", "Anycubic's photons format, of the first Photon S firmware", .content = SLICES},
    {"cxline", "Creality's cxline vector format", SLICES, "CXLINEV2", 4},
    {"lgs", "Longer's lgs format", .content = SLICES},
    {"lgs30", "Longer's lgs30 format", .content = SLICES},
    {"lgs120", "Longer's lgs120 format", .content = SLICES},
    {"lgs4k", "Longer's lgs4k format", .content = SLICES},
    {"osla", "the Open SLA format, osla", .content = SLICES},
    {"osf", "Vlare's osf format", .content = SLICES},
    {"zcode", "Uniz's zcode format", .content = SLICES},
    {"zcodex", "Zortrax's zcodex format", .content = SLICES},
    {"vdt", "Voxeldance Tango's vdt format", .content = SLICES},
    {"mdlp", "Makerbase's mdlp format", .content = SLICES},
    {"gr1", "GR1 Workshop's gr1 format", .content = SLICES},
    {"svgx", "FlashForge's svgx format", .content = SLICES},
    {"n4", "Anet's n4 format", .content = SLICES},
    {"n7", "Anet's n7 format", .content = SLICES},
    {"qdt", "Emake3D's qdt format", .content = SLICES},
    {"jxs", "UniFormation's zipped jxs format", .content = SLICES},
    {"stl", "an STL model", MODEL, "solid ", 0},
    {"3mf", "a 3MF model", .content = MODEL},
    {"obj", "an OBJ model", .content = MODEL},
    {"ply", "a PLY model", .content = MODEL},
    {"amf", "an AMF model", .content = MODEL},
    {"step", "a STEP model", MODEL, "ISO-10303-21", 0},
    {"stp", "a STEP model", .content = MODEL},
    {"chitubox", "a Chitubox project", .content = PROJECT},
    {"ctp", "a Chitubox project", .content = PROJECT},
    {"lys", "a Lychee project", .content = PROJECT},
    {"lyt", "a Lychee project", .content = PROJECT},
    {"form", "a PreForm project", .content = PROJECT},
    {0}};
/* clang-format on */

static const format *with_extension(const char *extension) {
    for (const format *row = formats; row->extension; row++)
        if (strcasecmp(row->extension, extension) == 0)
            return row;
    return NULL;
}

static const format *with_mark(lp_bytes head) {
    for (const format *row = formats; row->extension; row++)
        if (row->mark && head.size >= row->mark_at + strlen(row->mark) &&
            memcmp((const char *)head.data + row->mark_at, row->mark, strlen(row->mark)) == 0)
            return row;
    return NULL;
}

static const format *with_name(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? with_extension(dot + 1) : NULL;
}

bool lp_is_unsupported(const char *path) {
    return with_name(path) != NULL;
}

lp_status lp_refuse_extension(const char *extension, lp_error *err) {
    const format *known = with_extension(extension);
    if (!known)
        return lp_fail(err, LP_ERR_USAGE, "no format that can be written has the extension '.%s'",
                       extension);
    return lp_fail(err, LP_ERR_USAGE, "'.%s' stands for %s, which %s", extension, known->name,
                   known->content == SLICES ? "is not supported" : "cannot be made from layers");
}

lp_status lp_name_unsupported(const char *path, lp_bytes head, lp_status status, lp_error *err) {
    const format *known = with_mark(head);
    if (!known)
        known = with_name(path);
    /* The Chitu codec reads the jxs files that are no zips. */
    if (!known || (strcmp(known->extension, "jxs") == 0 &&
                   (head.size < 2 || memcmp(head.data, "PK", 2) != 0)))
        return status;
    if (known->content == SLICES)
        return lp_fail(err, LP_ERR_FORMAT,
                       "it seems to be in %s, which is not supported; slice for another format, or "
                       "convert it with another tool",
                       known->name);
    return lp_fail(
        err, LP_ERR_FORMAT,
        "it seems to be %s, which has no layers yet; slice it, and give the file for the printer",
        known->name);
}
