/* The files of one bundle. Each is read once, however many directives and spellings lead to it, so
 * a cycle of includes makes a finite bundle. */
#ifndef CLIENT_LIB_SOURCE_FILES_H
#define CLIENT_LIB_SOURCE_FILES_H

#include <sys/types.h>

#include "proto/source.h"

struct source_file {
    Shaderd__SourceFile message; /* First, so that the message leads back to its file. */
    char *path;                  /* As it was first reached. */
    uint32_t index;
    bool owns_text;

    /* What a file includes depends on its folder, and a link can put one file in two. */
    struct place {
        dev_t device, folder_device;
        ino_t inode, folder_inode;
    } place;
};

struct source_files {
    Shaderd__SourceFile **items;
    size_t count, size_bytes;
    void *by_path, *by_place; /* Search trees. */
};

static inline struct source_file *source_file_at(const struct source_files *files, size_t index)
{
    return (struct source_file *)files->items[index];
}

/* These return 0 or an errno value: EFBIG if the files would add up to more than the limit, and
 * EISDIR for all that is not a regular file. A path keeps the answer that it first got. */
int source_files_read(struct source_files *files, const char *path, struct source_file **out);
int source_files_copy(struct source_files *files, const char *path, const void *text,
                      size_t size_bytes, struct source_file **out);

/* Adds text that outlives the list, and that no path leads to. */
int source_files_borrow(struct source_files *files, const char *path, const void *text,
                        size_t size_bytes, struct source_file **out);

/* Also frees the files' includes. */
void source_files_finish(struct source_files *files);

#endif
