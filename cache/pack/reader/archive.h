/* The inside of an open pack. Everything in reader/ and code/ is portable C11. */
#ifndef CACHE_PACK_READER_ARCHIVE_H
#define CACHE_PACK_READER_ARCHIVE_H

#include <stdatomic.h>

#include "cache/pack/format.h"
#include "cache/pack/reader/file.h"
#include "shaderd_pack.h"

/* Enumerator, status, message. */
#define PACK_FAULT_LIST(X)                                                                         \
    X(FINE, OK, "")                                                                                \
    X(NO_MEMORY, OUT_OF_MEMORY, "out of memory")                                                   \
    X(UNREADABLE, IO_ERROR, "the pack cannot be read, or has shrunk since it was opened")          \
    X(DAMAGED, INVALID_BLOB, "the pack is damaged")                                                \
    X(CUT_OFF, INVALID_BLOB, "the pack is cut off")                                                \
    X(TOO_LONG, INVALID_BLOB, "the pack is followed by other data")                                \
    X(EMPTY, INVALID_BLOB, "the file is empty, not a shaderd pack")                                \
    X(IS_LFS, INVALID_BLOB, "the file is a Git LFS pointer, not a shaderd pack")                   \
    X(IS_SPIRV, INVALID_BLOB, "the file is a SPIR-V module, not a shaderd pack")                   \
    X(IS_OTHER, INVALID_BLOB, "the file is not a shaderd pack")                                    \
    X(VERSION_1, INVALID_BLOB,                                                                     \
      "the pack is of shaderd 0.1.0: it has no names, and is only for importing")                  \
    X(VERSION_UNKNOWN, INVALID_BLOB,                                                               \
      "the pack's format version is one that this shaderd does not know")                          \
    X(NO_SUCH_NAME, NOT_FOUND, "the pack has no module of that name")                              \
    X(NULL_ARGUMENT, INVALID_ARGUMENT, "an argument is NULL")

enum pack_fault {
#define PACK_FAULT_ENUMERATOR(name, status, message) PACK_##name,
    PACK_FAULT_LIST(PACK_FAULT_ENUMERATOR)
};

shaderd_status pack_fault_status(enum pack_fault fault);
const char *pack_fault_message(enum pack_fault fault);

struct pack_block {
    uint64_t offset, checksum;
    uint32_t stored_bytes, stream_bytes[STREAM_COUNT];
    _Atomic(uint8_t *) streams; /* One after another, once a read has needed them. */
};

struct pack_module {
    uint32_t block, size_bytes;
    uint32_t stream_offsets[STREAM_COUNT], stream_bytes[STREAM_COUNT]; /* Within the block's. */
    uint32_t name_count, request_count;
};

struct pack_name {
    const char *text;
    uint32_t module;
};

/* Constant once it is open, but for the blocks' streams. */
struct shaderd_pack {
    const uint8_t *memory; /* NULL if it is a file. */
    struct pack_file file; /* Has the size in either case. */

    uint8_t *index; /* Decompressed. Names and requests point into it. */
    struct form *forms;
    struct pack_block *blocks;
    struct pack_module *modules;
    struct pack_name *names; /* In the order of their modules. */
    uint32_t form_count, block_count, module_count, name_count;
    struct cursor requests; /* In the order of their modules: a size, and canonical options. */

    uint32_t *name_slots; /* A hash table of indices into `names`, plus 1. */
    uint32_t name_slot_count;
    uint64_t name_seed; /* Depends on the names, so that none can be chosen to collide. */
};

/* Tells from a file's first bytes whether it is a pack of this version. */
enum pack_fault pack_identify(const void *start, size_t size_bytes);

/* Takes the file, unless there is `memory`, and closes it even on failure. */
enum pack_fault pack_open(const void *memory, struct pack_file file, shaderd_pack **out);
void pack_close(shaderd_pack *pack);

/* Fills in all that follows from `index`. The blocks start at `offset`. */
enum pack_fault pack_parse_index(shaderd_pack *pack, size_t index_bytes, uint64_t offset);

/* Returns NULL if there is none. */
const struct pack_name *pack_find_name(const shaderd_pack *pack, const char *text);

/* The caller frees *code, which is NULL on failure. */
enum pack_fault pack_read_module(shaderd_pack *pack, uint32_t index, uint32_t **code);

/* Frees a block's streams. No other thread may be reading. */
void pack_drop_block(shaderd_pack *pack, uint32_t block);

/* Decodes a module of exactly `size_bytes` that uses all of its streams. */
enum pack_fault pack_decode(const struct form *forms, uint32_t form_count,
                            const struct cursor streams[STREAM_COUNT], uint32_t *words,
                            size_t size_bytes);

#endif
