/* A libzip handle serves one thread at a time, and opening one for each thread would read the
 * directory again. So the one handle only finds where an entry begins, and each thread reads from
 * there by itself. */
#include "codecs/zip/unzip.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

struct lp_unzip {
    const lp_file *file;
    zip_t *handle;
    pthread_mutex_t lock;
    uint64_t position; /* where libzip's last read ended */
    zip_error_t error;
    lp_error failure; /* of that read */
    uint64_t page_at, page_size;
    uint8_t page[2048];
};

/* libzip reads a few bytes at a time, and asks again for any that it did not get. */
static zip_int64_t read_for_libzip(lp_unzip *zip, void *data, uint64_t size) {
    if (zip->position - zip->page_at >= zip->page_size) {
        zip->page_at = zip->position;
        zip->page_size = LP_MIN(sizeof zip->page, zip->file->size - zip->position);
        if (lp_file_read(zip->file, zip->page_at, zip->page, zip->page_size, &zip->failure) !=
            LP_OK) {
            zip->page_size = 0;
            zip_error_set(&zip->error, ZIP_ER_READ, 0);
            return -1;
        }
    }
    size_t skipped = zip->position - zip->page_at;
    size = LP_MIN(size, zip->page_size - skipped);
    memcpy(data, zip->page + skipped, size);
    zip->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve_libzip(void *user, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    lp_unzip *zip = user;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = zip->file->size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_READ:
        return read_for_libzip(zip, data, size);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t to =
            zip_source_seek_compute_offset(zip->position, zip->file->size, data, size, &zip->error);
        zip->position = to < 0 ? zip->position : (uint64_t)to;
        return to < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)zip->position;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&zip->error, data, size);
    default:
        return 0;
    }
}

/* Clear errno before the call that may fail. */
static lp_status explain(lp_unzip *zip, zip_error_t *error, lp_error *err) {
    lp_status unread = zip->failure.status;
    zip->failure.status = LP_OK;
    if (unread != LP_OK)
        return lp_fail(err, unread, "%s", zip->failure.message);
    if (errno == ENOMEM || zip_error_code_zip(error) == ZIP_ER_MEMORY)
        return lp_fail_memory(err);
    if (zip_error_code_zip(error) == ZIP_ER_NOZIP)
        return lp_fail(err, LP_ERR_CORRUPT, "the zip is cut short: its directory is missing");
    if (zip_error_code_zip(error) == ZIP_ER_OK)
        return lp_fail(err, LP_ERR_CORRUPT, "it is cut short or damaged");
    return lp_fail(err, LP_ERR_CORRUPT, "the zip is cut short or damaged: %s",
                   zip_error_strerror(error));
}

lp_status lp_unzip_open(const lp_file *file, lp_unzip **out, lp_error *err) {
    lp_unzip *zip = *out = malloc(sizeof *zip);
    if (!zip)
        return lp_fail_memory(err);
    *zip = (lp_unzip){.file = file, .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    zip_error_init(&zip->error);
    zip_error_t error;
    zip_error_init(&error);
    errno = 0;
    zip_source_t *source = zip_source_function_create(serve_libzip, zip, &error);
    zip->handle = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    lp_status status = zip->handle ? LP_OK : explain(zip, &error, err);
    zip_error_fini(&error);
    if (!zip->handle)
        zip_source_free(source);
    return status;
}

void lp_unzip_close(lp_unzip *zip) {
    if (zip && zip->handle)
        zip_discard(zip->handle);
    free(zip);
}

uint64_t lp_unzip_count(const lp_unzip *zip) {
    return (uint64_t)zip_get_num_entries(zip->handle, 0);
}

lp_status lp_unzip_describe(lp_unzip *zip, uint64_t index, const char **name, lp_packing *packing,
                            uint64_t *packed_size, lp_error *err) {
    zip_stat_t about;
    errno = 0;
    if (zip_stat_index(zip->handle, index, ZIP_FL_ENC_RAW, &about) != 0)
        return explain(zip, zip_get_error(zip->handle), err);
    if (about.encryption_method != ZIP_EM_NONE)
        return lp_fail(err, LP_ERR_FORMAT, "%s is protected by a password", about.name);
    *name = about.name;
    *packing = (lp_packing){about.size, about.crc, about.comp_method};
    *packed_size = about.comp_size;
    return LP_OK;
}

/* `end` is where in the file libzip stopped. */
static lp_status read_entry(lp_unzip *zip, uint64_t index, zip_flags_t flags, void *data,
                            size_t size, uint64_t *end, lp_error *err) {
    lp_status status = LP_OK;
    pthread_mutex_lock(&zip->lock);
    errno = 0;
    zip_file_t *entry = zip_fopen_index(zip->handle, index, flags);
    if (!entry)
        status = explain(zip, zip_get_error(zip->handle), err);
    else if (zip_fread(entry, data, size) != (zip_int64_t)size)
        status = explain(zip, zip_file_get_error(entry), err);
    *end = zip->position;
    if (entry)
        zip_fclose(entry);
    pthread_mutex_unlock(&zip->lock);
    return status;
}

lp_status lp_unzip_read(lp_unzip *zip, uint64_t index, void *data, size_t size, lp_error *err) {
    uint64_t end;
    return read_entry(zip, index, 0, data, size, &end, err);
}

/* libzip does not tell an entry's offset, but it shows it by reading the first byte. It would sum
 * the rest of a stored entry, slowly and under the lock. */
lp_status lp_unzip_read_packed(lp_unzip *zip, uint64_t index, void *data, size_t size,
                               lp_error *err) {
    if (!size)
        return LP_OK;
    uint64_t after_first;
    LP_TRY(read_entry(zip, index, ZIP_FL_COMPRESSED, data, 1, &after_first, err));
    return lp_file_read(zip->file, after_first - 1, data, size, err);
}
