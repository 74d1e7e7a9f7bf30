#include "tests/support/store_fixture.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/writer/state.h"
#include "tests/harness/harness.h"

_Atomic unsigned fixture_log_lines;

/* Returns the size. */
static size_t fill_randomly(unsigned char *data, uint64_t seed)
{
    struct hash128 hash = hash_bytes(&seed, sizeof seed);
    size_t size_bytes = 16 + hash.high % 6000;
    for (size_t i = 0; i < size_bytes; i += sizeof hash.low) {
        memcpy(data + i, &hash.low, sizeof hash.low);
        hash.low = hash.low * UINT64_C(6364136223846793005) + 1;
    }
    return size_bytes;
}

void sample_init(struct sample *sample, uint32_t number, uint32_t variant)
{
    size_t source_bytes = fill_randomly(sample->source, number);
    struct hash128 source_key = hash_bytes(sample->source, source_bytes);
    sample->options = variant;
    sample->result_bytes = fill_randomly(sample->result, (uint64_t)(variant + 1) << 32 | number);
    sample->query = (struct cache_query){
        .source_key = source_key,
        .key = key_derive(0, source_key, &sample->options, sizeof sample->options),
        .source = sample->source,
        .source_bytes = source_bytes,
        .options = &sample->options,
        .options_bytes = sizeof sample->options,
    };
}

void sample_check(const struct sample *sample, const struct cache_view *view)
{
    if (view->size_bytes != sample->result_bytes || (uintptr_t)view->data % 16 ||
        memcmp(view->data, sample->result, sample->result_bytes) != 0) {
        warnx("the cache served a wrong result");
        abort();
    }
}

static void count_line(int priority, const char *format, ...)
{
    (void)priority;
    (void)format;
    fixture_log_lines++;
}

struct cache_store_config fixture_config(const char *directory, uint64_t limit_bytes)
{
    return (struct cache_store_config){directory, limit_bytes, .log = count_line};
}

struct cache_store *fixture_open(const char *directory, uint64_t limit_bytes)
{
    struct cache_store_config config = fixture_config(directory, limit_bytes);
    struct cache_store *store;
    int error = cache_store_open(&config, &store);
    if (error)
        errx(1, "cannot open the store: %s", strerror(error));
    return store;
}

struct cache_stats fixture_stats(struct cache_store *store)
{
    struct cache_stats stats;
    cache_store_stats(store, &stats);
    return stats;
}

void fixture_flush(struct cache_store *store)
{
    thread_drain(store);
}

int fixture_open_to_write(const char *path)
{
    chmod(path, 0600);
    return open(path, O_WRONLY | O_CLOEXEC);
}

void fixture_fill(struct cache_store *store, uint32_t first, uint32_t count)
{
    struct sample sample;
    for (uint32_t number = first; number < first + count; number++) {
        sample_init(&sample, number, 0);
        cache_store_put(store, &sample.query, sample.result, sample.result_bytes);
    }
    fixture_flush(store);
}

static bool check_and_release(const struct sample *sample, struct cache_view *view)
{
    sample_check(sample, view);
    cache_view_release(view);
    return true;
}

bool fixture_store_hits(struct cache_store *store, const struct sample *sample)
{
    struct cache_view view;
    return cache_store_lookup(store, &sample->query, &view) && check_and_release(sample, &view);
}

bool fixture_attach(struct cache_store *store, struct cache_reader *reader)
{
    struct cache_grant grant;
    if (!cache_store_grant(store, cache_reader_cursor(reader), &grant))
        return false;
    bool attached = cache_reader_attach(reader, grant.manifest, grant.manifest_bytes,
                                        grant.descriptors, grant.descriptor_count);
    cache_grant_finish(&grant);
    return attached;
}

bool fixture_reader_hits(struct cache_store *store, struct cache_reader *reader,
                         const struct sample *sample)
{
    struct cache_view view;
    enum cache_lookup outcome = cache_reader_lookup(reader, &sample->query, &view);
    /* The first grant lacks the segments if this reader's old ones took too much space. */
    for (int grants = 0; grants < 2 && (outcome == CACHE_UNMAPPED || outcome == CACHE_DETACHED) &&
                         store && fixture_attach(store, reader);
         grants++)
        outcome = cache_reader_lookup(reader, &sample->query, &view);
    return outcome == CACHE_HIT && check_and_release(sample, &view);
}

uint32_t fixture_count_hits(struct cache_store *store, struct cache_reader *reader, uint32_t first,
                            uint32_t count)
{
    uint32_t hits = 0;
    struct sample sample;
    for (uint32_t number = first; number < first + count; number++) {
        sample_init(&sample, number, 0);
        hits += reader ? fixture_reader_hits(store, reader, &sample)
                       : fixture_store_hits(store, &sample);
    }
    return hits;
}

glob_t fixture_files(const char *directory, const char *pattern)
{
    glob_t files = {0};
    char *path = format_text("%s/%s", directory, pattern);
    glob(path, 0, NULL, &files);
    free(path);
    return files;
}

void fixture_remove_folder(const char *directory)
{
    glob_t files = fixture_files(directory, "*");
    for (size_t i = 0; i < files.gl_pathc; i++)
        remove(files.gl_pathv[i]);
    globfree(&files);
    rmdir(directory);
}
