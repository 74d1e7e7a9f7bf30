/* Reads a shader and everything that it may include. Every search is made afresh and every file is
 * read whole, so whatever would change the compile changes the bundle: an edit, a removal, or a new
 * file that shadows an old one. Needs no lock. */
#ifndef CLIENT_LIB_SOURCE_GATHER_H
#define CLIENT_LIB_SOURCE_GATHER_H

#include "client/lib/source/files.h"
#include "client/lib/source/folders.h"
#include "shaderd.h"

struct gathering {
    Shaderd__Source bundle;
    struct source_folders folders;

    const shaderd_source *source;
    bool hides_folders;
    struct source_files files;
    size_t include_count;
    size_t *folder_numbers; /* For each include folder: its number plus 1, or 0 if unused so far. */
    char *name;
};

/* Of the source it uses only the text and where to find includes. Sets the thread's last error on
 * failure. End it with gathering_finish() in either case. */
shaderd_status gather(struct gathering *gathering, const shaderd_source *source,
                      const Shaderd__SourceSettings *settings);
void gathering_finish(struct gathering *gathering);

#endif
