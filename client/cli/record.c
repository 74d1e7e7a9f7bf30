#include "client/cli/record.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/pack.h"
#include "client/cli/cli.h"
#include "client/cli/files.h"
#include "client/lib/output_file.h"
#include "client/lib/recording.h"

static int check_writable(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return S_ISDIR(file.st_mode) ? EISDIR : 0;
    char *copy = format_string("%s", path);
    char *inside = format_string("%s/.", dirname(copy));
    int error = access(inside, W_OK | X_OK) == 0 ? 0 : errno;
    free(inside);
    free(copy);
    return error;
}

static bool succeeded(int error, const char *path)
{
    if (error)
        report("%s: %s", path, file_error_text(error));
    return !error;
}

bool record_begin(const char *folder, const char *pack_path)
{
    char *marker = format_string("%s/" RECORDING_MARKER, folder);
    bool ready = succeeded(check_writable(pack_path), pack_path) &&
                 succeeded(write_file(marker, "", 0), marker) &&
                 setenv(RECORDING_VARIABLE, folder, true) == 0;
    free(marker);
    return ready;
}

static int is_request(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');
    return ending && strcmp(ending, RECORDING_OPTIONS_ENDING) == 0;
}

static bool read_whole(char *path, struct contents *out)
{
    bool read = succeeded(read_file(path, SHADERD_MAX_MODULE_BYTES, out), path);
    free(path);
    return read;
}

static bool add_request(struct pack_writer *writer, const char *folder, const char *name)
{
    struct contents source, options;
    if (!read_whole(
            format_string("%s/%.*s" RECORDING_SOURCE_ENDING, folder, RECORDING_HASH_DIGITS, name),
            &source))
        return false;
    bool read = read_whole(format_string("%s/%s", folder, name), &options);
    if (read) {
        pack_writer_add_request(writer, source.bytes, source.size_bytes, options.bytes,
                                options.size_bytes);
        free(options.bytes);
    }
    free(source.bytes);
    return read;
}

static bool write_pack(struct pack_writer *writer, const char *path)
{
    const void *bytes;
    size_t size_bytes;
    bool made = pack_writer_finish(writer, &bytes, &size_bytes);
    return succeeded(made ? output_file_write_durably(path, bytes, size_bytes) : ENOMEM, path);
}

static bool is_complete(const char *folder)
{
    char *marker = format_string("%s/" RECORDING_MARKER, folder);
    bool complete = access(marker, F_OK) == 0;
    if (!complete)
        report("the pack lacks shaders, since the command could not write to %s", folder);
    free(marker);
    return complete;
}

bool record_end(const char *folder, const char *pack_path)
{
    struct dirent **requests;
    int count = scandir(folder, &requests, is_request, alphasort);
    if (count < 0)
        return succeeded(errno, folder);
    struct pack_writer *writer = checked(pack_writer_create());
    bool written = true;
    for (int i = 0; i < count; i++) {
        written = written && add_request(writer, folder, requests[i]->d_name);
        free(requests[i]);
    }
    free((void *)requests);
    written = written && write_pack(writer, pack_path);
    pack_writer_free(writer);
    if (written)
        fprintf(stderr, "%d recorded\n", count);
    return written && is_complete(folder);
}
