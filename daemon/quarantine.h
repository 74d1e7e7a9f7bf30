/* Keeps one module from crashing the daemon over and over. A worker that dies notes its module in
 * the cache's folder, and later daemons refuse a module that was noted twice. A new compiler or
 * clearing the cache forgives it. */
#ifndef DAEMON_QUARANTINE_H
#define DAEMON_QUARANTINE_H

#include <limits.h>

#include "proto/key.h"

#define QUARANTINE_MAX_STRIKES 256

struct strike {
    char magic[8]; /* Includes the format's version. */
    uint64_t compiler;
    struct hash128 module;
};

struct quarantine {
    char path[PATH_MAX + sizeof "/crashes"];
    uint64_t compiler;
    struct strike strikes[QUARANTINE_MAX_STRIKES]; /* The latest ones. */
    size_t strike_count;
};

void quarantine_init(struct quarantine *quarantine, const char *cache_dir, uint64_t key_seed);
bool quarantine_holds(const struct quarantine *quarantine, struct hash128 module);

/* Returns 0, or an errno value if the file stays. */
int quarantine_clear(struct quarantine *quarantine);

/* Installs the signal handlers. For one quarantine in a process. */
void quarantine_catch_crashes(const struct quarantine *quarantine);

/* Names the module to blame if this thread crashes; NULL for none. */
void quarantine_suspect(const struct hash128 *module);

#endif
