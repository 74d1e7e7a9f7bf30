/* A file that many threads read at once. It is not mapped, so that one that shrinks or whose disk
 * goes away gives an error and no signal. */
#ifndef CACHE_PACK_READER_FILE_H
#define CACHE_PACK_READER_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pack_file {
    intptr_t handle;
    uint64_t size_bytes;
};

/* Returns NULL, or a static string that says why not. */
const char *pack_file_open(const char *path, struct pack_file *file);
void pack_file_close(struct pack_file *file);

/* Returns whether all the bytes were there. */
bool pack_file_read(const struct pack_file *file, uint64_t offset, void *out, size_t size_bytes);

#endif
