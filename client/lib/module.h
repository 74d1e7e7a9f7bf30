/* Module handles. The library keeps the code, so it can send it to any daemon that lacks it. */
#ifndef CLIENT_LIB_MODULE_H
#define CLIENT_LIB_MODULE_H

#include "base/hash.h"
#include "client/lib/outbox.h"
#include "client/lib/source/folders.h"
#include "compiler/api/module.h"
#include "shaderd.h"

struct shaderd_module {
    struct module_head head;
    shaderd_client *client;
    struct hash128 hash;
    atomic_bool needs_table; /* It has been given values that were not in their normal form. */
    _Atomic uint64_t memo;   /* The cache reader's. */
    size_t size_bytes;
    bool is_source;                /* It was opened as GLSL, so its results need unwrapping. */
    struct source_folders folders; /* What a source's bundle leaves out. */

    /* Under the client's lock. */
    size_t references;
    uint64_t handle;     /* The number under which it was last sent. */
    uint64_t connection; /* The link's serial then, or 0 if the daemon has dropped it. */
    struct outbox_binding binding;

    unsigned char code[];
};

/* A module whose code and hash are yet to be filled in, or NULL. Needs no lock. */
shaderd_module *module_allocate(shaderd_client *client, size_t size_bytes);

/* Needs the client's lock. The last release tells the daemon. */
void module_release(shaderd_module *module);

#endif
