/* Failure, memory and files. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "base/message.h"
#include "client/lib/output_file.h"
#include "client/opt/program.h"

void fail(const char *format, ...)
{
    char message[MESSAGE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    message_vformat(message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "shaderd-opt: error: %s\n", message);
    exit(EXIT_FAILURE);
}

void finish(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("standard output: %s", strerror(errno));
    exit(EXIT_SUCCESS);
}

void *reallocate(void *memory, size_t count, size_t item_bytes)
{
    memory = count <= SIZE_MAX / item_bytes ? realloc(memory, count * item_bytes) : NULL;
    if (!memory)
        fail("out of memory");
    return memory;
}

static FILE *as_binary(FILE *stream)
{
#ifdef _WIN32
    _setmode(_fileno(stream), _O_BINARY);
#endif
    return stream;
}

struct contents read_whole(const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    FILE *file = is_standard ? as_binary(stdin) : fopen(path, "rb");
    if (!file)
        fail("%s: %s", name, strerror(errno));
    struct contents contents = {0};
    for (size_t capacity = 1 << 16; !feof(file); capacity *= 2) {
        contents.data = reallocate(contents.data, capacity + 1, 1);
        contents.size_bytes +=
            fread(contents.data + contents.size_bytes, 1, capacity - contents.size_bytes, file);
        contents.data[contents.size_bytes] = '\0';
        if (ferror(file))
            fail("%s: %s", name, strerror(errno));
        if (contents.size_bytes > SHADERD_MAX_MODULE_BYTES)
            fail("%s: it is larger than %u MiB", name, SHADERD_MAX_MODULE_BYTES >> 20);
    }
    if (!is_standard)
        fclose(file);
    return contents;
}

void write_whole(const char *path, const void *data, size_t size_bytes)
{
    if (strcmp(path, "-") == 0) {
        fwrite(data, 1, size_bytes, as_binary(stdout)); /* finish() reports a failure. */
        return;
    }
    int error = output_file_write(path, data, size_bytes);
    if (error)
        fail("%s: %s", path, strerror(error));
}
