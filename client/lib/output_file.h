/* Writes the files that users ask for. It installs no handler and prints nothing, so the libraries
 * use it as well as the programs. */
#ifndef CLIENT_LIB_OUTPUT_FILE_H
#define CLIENT_LIB_OUTPUT_FILE_H

#include <stddef.h>

/* Gives `path` these bytes, whole or not at all, even if a signal ends the process. A link stays a
 * link, and a file that is replaced keeps its permissions. What cannot be replaced, such as a
 * device or /dev/stdout, is written to; a pipe that nobody reads gives ENXIO. Returns 0 or an errno
 * value. */
int output_file_write(const char *path, const void *data, size_t size_bytes);

/* The same, with the bytes on the disk before they take the name. For what is hard to make again.
 */
int output_file_write_durably(const char *path, const void *data, size_t size_bytes);

/* Writes all the bytes to an open file. Returns 0 or an errno value. */
int output_write_all(int descriptor, const void *data, size_t size_bytes);

#endif
