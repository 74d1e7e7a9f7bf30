/* The files that a command reads and writes. "-" stands for the standard stream. */
#ifndef CLIENT_CLI_FILES_H
#define CLIENT_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct contents {
    char *bytes; /* Followed by a NUL. The caller frees it, unless reading failed. */
    size_t size_bytes;
};

/* Bounds the wait for the other end of a pipe, which otherwise has no end. */
void set_pipe_timeout(uint32_t timeout_ms);

/* Returns 0 or an errno value: EFBIG for more than `limit_bytes`. */
int read_file(const char *path, size_t limit_bytes, struct contents *out);

/* Writes a file whole or not at all. Returns 0 or an errno value. */
int write_file(const char *path, const void *data, size_t size_bytes);

/* Returns 0 or an errno value. */
int make_parent_folders(const char *path);

/* Words for what those return. */
const char *file_error_text(int error);

/* Keeps write_output() from replacing this file, under any of its names. */
void protect_input(const char *path);

enum folders { FOLDER_MUST_EXIST, MAKE_FOLDERS };

/* Writes what was made of the input `origin`, unless that would replace a protected input or what
 * this process made of another. Reports a failure, and returns false. */
bool write_output(const char *origin, const char *path, enum folders folders, const void *data,
                  size_t size_bytes);

bool same_file(const char *path, const char *other_path);

#endif
