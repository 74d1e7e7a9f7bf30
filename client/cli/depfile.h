/* The rule that tells make and Ninja which files a command's outputs were made of. */
#ifndef CLIENT_CLI_DEPFILE_H
#define CLIENT_CLI_DEPFILE_H

#include <stdbool.h>
#include <stddef.h>

struct path_list {
    char **items;
    size_t count;
};

/* Without a path, the calls below do nothing. */
struct depfile {
    const char *path;
    struct path_list targets, prerequisites;
};

void depfile_add_target(struct depfile *depfile, const char *path);
void depfile_add_prerequisite(struct depfile *depfile, const char *path);

/* Reports a failure, and returns false. */
bool depfile_write(struct depfile *depfile);

void depfile_finish(struct depfile *depfile);

#endif
