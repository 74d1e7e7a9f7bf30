/* Keeps a tree's place out of its bundles, so that another checkout of it has the same keys. The
 * bundle calls "/home/ada/game/sky.frag" "<folder0>/sky.frag". The front end puts that name in its
 * messages, the cache keeps them so, and each client puts its own folder back. */
#ifndef CLIENT_LIB_SOURCE_FOLDERS_H
#define CLIENT_LIB_SOURCE_FOLDERS_H

#include <stddef.h>

struct source_folders {
    char **prefixes; /* Each is empty or ends with a slash. */
    size_t count;
};

/* Adds the first `length` bytes of the path. Returns its number, or SIZE_MAX when out of memory. */
size_t folders_add(struct source_folders *folders, const char *path, size_t length);

/* The same, unless it is there already. */
size_t folders_intern(struct source_folders *folders, const char *path, size_t length);

/* Both return text for the caller to free, or NULL when out of memory. A NUL in `text` ends it. */
char *folders_hide(size_t number, const char *rest);
char *folders_reveal(const struct source_folders *folders, const char *text, size_t size_bytes);

void folders_finish(struct source_folders *folders);

#endif
