/* Reads a pack, and decodes the options in it as an import does.
 *
 * An input that starts with text is read as it is. Any other is taken for the items: they get
 * their checksums and are compressed, which takes the fuzzer past both. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "cache/pack.h"
#include "cache/pack/format.h"
#include "proto/canonical.h"
#include "tests/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_pack(const void *data, size_t size_bytes)
{
    int descriptor = memfd_create("pack", MFD_CLOEXEC);
    if (pwrite(descriptor, data, size_bytes, 0) != (ssize_t)size_bytes)
        abort();
    struct pack_reader *reader = pack_reader_create(descriptor);
    for (struct pack_entry entry; pack_read(reader, &entry);) {
        struct options options;
        if (entry.new_source)
            hash_bytes(entry.source, entry.source_bytes);
        canonical_decode(entry.options, entry.options_bytes, &options);
        canonical_finish(&options);
    }
    pack_reader_free(reader);
    close(descriptor);
}

static void forge_checksums(unsigned char *items, size_t size_bytes)
{
    struct pack_item item;
    for (size_t offset = 0; offset + sizeof item <= size_bytes;) {
        memcpy(&item, items + offset, sizeof item);
        size_t body = offset + sizeof item;
        if (le32toh(item.size_bytes) > size_bytes - body)
            return;
        item = pack_item_make(le32toh(item.kind), items + body, le32toh(item.size_bytes));
        memcpy(items + offset, &item, sizeof item);
        offset = body + le32toh(item.size_bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size || data[0] >= ' ') {
        read_pack(data, size);
        return 0;
    }
    unsigned char *items = memcpy(allocate(size, 1), data, size);
    forge_checksums(items, size);
    struct pack_header header = {PACK_MAGIC, htole32(PACK_VERSION)};
    size_t bound = ZSTD_compressBound(size);
    unsigned char *pack = allocate(sizeof header + bound, 1);
    size_t frame_bytes =
        ZSTD_compress(mempcpy(pack, &header, sizeof header), bound, items, size, 1);
    read_pack(pack, sizeof header + frame_bytes);
    free(pack);
    free(items);
    return 0;
}
