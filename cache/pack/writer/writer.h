/* The inside of a pack's writer: collect.c codes modules as they come, and assemble.c lays them
 * out. */
#ifndef CACHE_PACK_WRITER_WRITER_H
#define CACHE_PACK_WRITER_WRITER_H

#include "base/hash.h"
#include "cache/pack.h"
#include "cache/pack/writer/forms.h"
#include "cache/pack/writer/likeness.h"

struct coded_module {
    struct sketch sketch; /* First, so that a pointer to it is one to the module. */
    struct hash128 hash;
    uint32_t size_bytes;
    struct buffer streams[STREAM_COUNT]; /* The code is a draft. */
    char hash_name[PACK_HASH_NAME_BYTES];

    /* Set once all is collected. */
    const char *first_name;
    unsigned collision; /* How many before it have the same `hash_name`. */
    size_t first_label, name_count, request_count;
};

/* A module's name, with its NUL, or the options of a request. */
struct label {
    struct coded_module *module;
    bool is_request;
    size_t size_bytes;
    char bytes[];
};

struct pack_writer {
    const char *error;
    struct form_table forms;
    void *module_tree, *label_tree; /* For tsearch(). They own their items. */
    struct buffer modules, labels;  /* Arrays of pointers to those. */

    /* Requests mostly come source by source, which spares coding it again. */
    struct buffer last_source;
    struct coded_module *last_module;

    struct buffer pack;
};

/* By module, then names before requests, then by bytes. */
int compare_labels(const void *left_label, const void *right_label);

#endif
