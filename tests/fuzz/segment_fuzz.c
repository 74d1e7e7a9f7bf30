/* Opens a store on damaged files, and then reads, walks, evicts and closes it.
 *
 * The input is a list of edits to a sound segment and its table of contents. If its first byte is
 * odd, seals and checksums are then made to fit, which takes the fuzzer past them. If it is even
 * they are not, and every hit must be right. */
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>

#include "cache/writer/state.h"
#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

#define SAMPLES 8
#define FILE_MAX_BYTES 4096
#define CONTENTS_HEADER_BYTES 32

enum edit_kind { EDIT_FLIP, EDIT_CUT, EDIT_COPY, EDIT_KINDS };

struct edit {
    uint8_t file;
    uint8_t kind;
    uint16_t offset;
    uint16_t operand;
};

struct image {
    _Alignas(8) unsigned char bytes[FILE_MAX_BYTES];
    size_t size_bytes;
};

static char folder[] = "segment-fuzz-XXXXXX";
static struct sample samples[SAMPLES];
static struct file_id file_id;
static struct image originals[2]; /* By file_kind. */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Closing a real one takes the kernel longer than a hundred inputs do. */
int inotify_init1(int flags)
{
    (void)flags;
    return -1;
}

static void make_originals(void)
{
    struct cache_store *store = fixture_open(mkdtemp(folder), CACHE_MIN_BYTES);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        sample_init(&samples[i], i / 2, i % 2);
        samples[i].query.source_bytes = 16;
        samples[i].result_bytes = 2 * (size_t)i;
        cache_store_put(store, &samples[i].query, samples[i].result, samples[i].result_bytes);
    }
    cache_store_close(store);

    glob_t files = fixture_files(folder, "*");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        enum file_kind kind;
        struct file file = file_read(files.gl_pathv[i]);
        if (!file_name_parse(basename(files.gl_pathv[i]), &file_id, &kind))
            abort();
        memcpy(originals[kind].bytes, file.words, file.size_bytes);
        originals[kind].size_bytes = file.size_bytes;
        free(file.words);
    }
    globfree(&files);
}

static void apply(struct image *image, struct edit edit)
{
    size_t offset = edit.offset % FILE_MAX_BYTES;
    size_t from = edit.operand % FILE_MAX_BYTES;
    size_t room = FILE_MAX_BYTES - (offset > from ? offset : from);
    if (edit.kind % EDIT_KINDS == EDIT_FLIP)
        image->bytes[offset] ^= (uint8_t)edit.operand;
    else if (edit.kind % EDIT_KINDS == EDIT_CUT)
        image->size_bytes = offset;
    else
        memmove(image->bytes + offset, image->bytes + from, edit.kind < room ? edit.kind : room);
}

static void forge_segment(struct image *image)
{
    /* Backwards, since a record's checksum may take in later headers. */
    for (size_t offset = FILE_MAX_BYTES; (offset -= RECORD_UNIT_BYTES);) {
        struct record_header *header = (struct record_header *)(image->bytes + offset);
        if (header->data_bytes < FILE_MAX_BYTES &&
            offset + record_size_bytes(header) <= FILE_MAX_BYTES)
            header->checksum = record_checksum(header, header + 1,
                                               image->bytes + offset + record_data_offset(header));
        record_seal(header, file_id.salt, offset);
    }
}

static void forge_contents(struct image *image)
{
    uint64_t *words = (uint64_t *)image->bytes;
    if (image->size_bytes >= CONTENTS_HEADER_BYTES)
        words[3] = file_id.salt ^ words[2] ^
                   hash_bytes(words + 4, image->size_bytes - CONTENTS_HEADER_BYTES).low;
}

static bool read_entry(void *context, const struct cache_query *entry, bool new_source)
{
    (void)context;
    (void)new_source;
    hash_bytes(entry->source, entry->source_bytes);
    hash_bytes(entry->options, entry->options_bytes);
    return true;
}

static void read_view(const struct sample *sample, struct cache_view *view, bool forged)
{
    hash_bytes(view->data, view->size_bytes);
    if (!forged)
        sample_check(sample, view);
    cache_view_release(view);
}

static void exercise(bool forged)
{
    struct cache_store *store = fixture_open(folder, CACHE_MIN_BYTES);
    struct cache_reader *reader = cache_reader_create();
    fixture_attach(store, reader);
    cache_store_visit(store, read_entry, NULL);
    for (const struct sample *sample = samples; sample < samples + SAMPLES; sample++) {
        struct cache_view view;
        if (cache_reader_lookup(reader, &sample->query, &view) == CACHE_HIT)
            read_view(sample, &view, forged);
        if (sample->options)
            continue; /* Left unrepaired, for eviction to meet. */
        cache_store_put(store, &sample->query, sample->result, sample->result_bytes);
        if (cache_store_lookup(store, &sample->query, &view))
            read_view(sample, &view, forged);
        else if (!forged)
            abort();
    }
    fixture_fill(store, SAMPLES, 8);
    cache_reader_free(reader);
    cache_store_close(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!file_id.salt)
        make_originals();
    struct image images[] = {originals[FILE_SEGMENT], originals[FILE_CONTENTS]};
    for (size_t offset = 1; offset + sizeof(struct edit) <= size; offset += sizeof(struct edit)) {
        struct edit edit;
        memcpy(&edit, data + offset, sizeof edit);
        apply(&images[edit.file % 2], edit);
    }
    bool forged = size && data[0] % 2;
    if (forged) {
        forge_segment(&images[FILE_SEGMENT]);
        forge_contents(&images[FILE_CONTENTS]);
    }

    fixture_remove_folder(folder);
    for (unsigned kind = 0; kind < COUNT_OF(images); kind++) {
        char *path = format_text("%s/%s", folder, file_name_make(&file_id, kind).text);
        file_write(path, images[kind].bytes, images[kind].size_bytes);
        free(path);
    }
    exercise(forged);
    return 0;
}
