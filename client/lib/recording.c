#include "client/lib/recording.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/output_file.h"

#define HASH_FORMAT "%016" PRIx64 "%016" PRIx64

__attribute__((format(printf, 3, 4))) static bool keep(const void *data, size_t size_bytes,
                                                       const char *path_format, ...)
{
    char *path;
    va_list arguments;
    va_start(arguments, path_format);
    int length = vasprintf(&path, path_format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    bool kept = access(path, F_OK) == 0 || output_file_write(path, data, size_bytes) == 0;
    free(path);
    return kept;
}

static void mark_incomplete(const char *folder)
{
    char marker[PATH_MAX];
    if (snprintf(marker, sizeof marker, "%s/" RECORDING_MARKER, folder) < PATH_MAX)
        unlink(marker);
}

void recording_add(const char *folder, const struct cache_query *query)
{
    /* A program may outlive shaderctl, and anyone can then make a folder of that name. */
    struct stat status;
    if (lstat(folder, &status) != 0 || status.st_uid != geteuid())
        return;
    struct hash128 source = hash_bytes(query->source, query->source_bytes);
    struct hash128 options = hash_bytes(query->options, query->options_bytes);
    if (!keep(query->source, query->source_bytes, "%s/" HASH_FORMAT RECORDING_SOURCE_ENDING, folder,
              source.high, source.low) ||
        !keep(query->options, query->options_bytes,
              "%s/" HASH_FORMAT "-" HASH_FORMAT RECORDING_OPTIONS_ENDING, folder, source.high,
              source.low, options.high, options.low))
        mark_incomplete(folder);
}
