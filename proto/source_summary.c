#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "proto/source.h"

static struct hash128 hash_root(const Shaderd__Source *source)
{
    Shaderd__SourceFile main_file = *source->files[0], *files = &main_file;
    main_file.n_includes = 0;
    Shaderd__Source root = *source;
    root.files = &files;
    root.n_files = 1;

    size_t size_bytes = source_bundle_size_bytes(&root);
    void *bytes = malloc(size_bytes);
    if (!bytes)
        return (struct hash128){0};
    source_bundle_write(&root, bytes);
    struct hash128 hash = hash_bytes(bytes, size_bytes);
    free(bytes);
    return hash;
}

bool source_summarize(const void *input, size_t size_bytes, struct source_summary *out)
{
    Shaderd__Source *source = source_bundle_read(input, size_bytes);
    if (!source)
        return false;
    const char *slash = strrchr(source->name, '/');
    snprintf(out->name, sizeof out->name, "%s", slash ? slash + 1 : source->name);
    message_clean(out->name);
    out->root = hash_root(source);
    shaderd__source__free_unpacked(source, NULL);
    return true;
}
