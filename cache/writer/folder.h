/* The cache's folder: its lock, the names of the files in it, and news of changes to them. */
#ifndef CACHE_WRITER_FOLDER_H
#define CACHE_WRITER_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Which of the two queues of eviction a segment is in. The letter is part of its name. */
enum queue {
    QUEUE_PROBATION,
    QUEUE_PROTECTED,
    QUEUE_COUNT,
};

enum file_kind {
    FILE_SEGMENT,
    FILE_CONTENTS,
};

/* All that is needed to read a segment is in its name, so no damage inside takes the rest along. */
struct file_id {
    uint64_t sequence; /* Orders segments by age. */
    uint64_t salt;
    enum queue queue;
};

struct file_name {
    char text[56];
};

/* Both kinds of file open with this, in every version of the format. */
#define FILE_MAGIC "shaderd"
#define FILE_MODE 0400

struct file_name file_name_make(const struct file_id *id, enum file_kind kind);

/* Accepts exactly the names that file_name_make() gives, and so none of another format's. */
bool file_name_parse(const char *name, struct file_id *id, enum file_kind *kind);

struct folder {
    char *path;
    char *own_path; /* Where the files are: `path`, or this host's folder in it. */
    int descriptor; /* Of `own_path`. Holds the lock; -1 while there is no folder. */
    int watcher;    /* An inotify descriptor, or -1 if none could be had. */
    _Atomic bool on_network;
    bool unread; /* It was acquired anew, and may hold files that nobody has looked at. */
};

bool folder_init(struct folder *folder, const char *path);
void folder_finish(struct folder *folder);

/* Creates, locks and watches the folder, unless that is done and it still exists. Returns 0 or an
 * errno value, which is EBUSY if another daemon has it. */
int folder_acquire(struct folder *folder);

/* Whether the folder that is held has been neither deleted nor moved away. */
bool folder_is_in_place(const struct folder *folder);

/* Opens a regular file, never through a link. Returns -1 and sets errno on failure. Files refuse
 * even their owner's writes, so that no copy or editor cuts one that a client has mapped. */
int folder_open(const struct folder *folder, const struct file_id *id, enum file_kind kind,
                int flags);

/* Returns 0, also for a file that is gone, or an errno value. */
int folder_delete(const struct folder *folder, const struct file_id *id, enum file_kind kind);

bool folder_stat(const struct folder *folder, const struct file_id *id, enum file_kind kind,
                 struct stat *out);

/* Opens an open file once more, to write, even if it has been deleted. */
int file_reopen_to_write(int descriptor);

/* Whether the file is this user's or the folder's owner's. Where others may write, as in /tmp, any
 * other could hold planted results. */
bool folder_trusts(const struct folder *folder, const struct stat *file);

/* Calls `visit` for each file that has one of our names. */
typedef void folder_visitor(void *context, const struct file_id *id, enum file_kind kind);
void folder_list(const struct folder *folder, folder_visitor *visit, void *context);

/* Calls `visit` for each of our files that changed since the last call, with a NULL id if any may
 * have. Never waits. */
void folder_read_changes(const struct folder *folder, folder_visitor *visit, void *context);

#endif
