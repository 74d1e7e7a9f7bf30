/* Caches on file systems that other machines share. A lock on a folder does not reach those
 * machines, and a file that one of them deletes raises SIGBUS wherever it is mapped. So each host
 * keeps a folder of its own there, and clients map nothing. */
#ifndef CACHE_WRITER_NETWORK_H
#define CACHE_WRITER_NETWORK_H

#include <stdbool.h>

bool network_holds(const char *path);

/* The path of this host's folder in `path`, to free(). NULL when out of memory. */
char *network_host_folder(const char *path);

#endif
