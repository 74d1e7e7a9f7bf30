/* The memory that the daemon shares with its clients. The index is theirs to read only; the usage
 * map is theirs to write, and so only ever advises the daemon. Neither is stored on disk. */
#ifndef CACHE_LAYOUT_H
#define CACHE_LAYOUT_H

#include <pthread.h>
#include <stdatomic.h>

#include "cache/record.h"

/* Covers this file, the records and the rules for reading them. A reader refuses any other. */
#define LAYOUT_VERSION (2 << 16 | CACHE_FORMAT_VERSION)

/* Segments are numbered: first the files, then the staging buffers, which only the daemon maps. */
#define FILE_SEGMENTS 128
#define ALL_SEGMENTS 256

/* Where a record is, in a word that is read and replaced atomically; 0 means nowhere. From the low
 * end: 8 bits of segment number, 1 that marks a result, 27 of size and 28 of offset, in units. */
typedef uint64_t cache_location;

#define LOCATION_MAX_END ((uint64_t)RECORD_UNIT_BYTES << 28)
#define LOCATION_MAX_SIZE (((uint64_t)RECORD_UNIT_BYTES << 27) - RECORD_UNIT_BYTES)

static inline cache_location location_make(unsigned segment, uint64_t offset,
                                           const struct record_header *header)
{
    return segment | (uint64_t)(header->kind == RECORD_RESULT) << 8 |
           record_size_bytes(header) / RECORD_UNIT_BYTES << 9 | offset / RECORD_UNIT_BYTES << 36;
}

static inline unsigned location_segment(cache_location location)
{
    return location & 0xff;
}

static inline bool location_is_result(cache_location location)
{
    return location >> 8 & 1;
}

static inline uint64_t location_size(cache_location location)
{
    return (location >> 9 & ((1u << 27) - 1)) * RECORD_UNIT_BYTES;
}

static inline uint64_t location_offset(cache_location location)
{
    return (location >> 36) * RECORD_UNIT_BYTES;
}

static inline uint64_t location_end(cache_location location)
{
    return location_offset(location) + location_size(location);
}

/* A reader may see the halves of two different entries, or miss one that is being moved. Both are
 * harmless, since the record decides what is a hit and the daemon answers every miss. */
struct index_slot {
    _Atomic uint64_t tag; /* The low half of the key. */
    _Atomic cache_location location;
};

struct index_segment {
    _Atomic uint64_t salt;       /* Tells apart the segments that bear a number in turn; 0: none. */
    _Atomic uint64_t size_bytes; /* How much may be read. */
};

/* A hash table with linear probing, in which a tag may occur several times. It is mapped at its
 * greatest size and grows in place. */
struct index {
    /* A robust mutex that the daemon holds. The kernel clears its owner when the daemon dies, which
     * tells readers without a system call. */
    union {
        pthread_mutex_t mutex;
        _Atomic uint32_t word;
        unsigned char room[64];
    } owner;
    uint64_t multiplier;       /* Random and odd, so that chosen keys cannot crowd one place. */
    uint64_t usage_word_count; /* Words of the usage map for each segment; a power of two. */
    _Atomic uint32_t slot_bits;
    _Atomic uint32_t trust_epoch; /* Changes when anything writes to the folder. */
    _Atomic uint32_t retirements; /* Changes when a segment file is given up. */
    unsigned char reserved[36];
    struct index_segment segments[ALL_SEGMENTS];
    struct index_slot slots[];
};
_Static_assert(offsetof(struct index, slots) == 128 + 16 * ALL_SEGMENTS, "same in every ABI");
_Static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0, "owner.word is the futex");

/* Walks the slots that bear one tag. */
struct probe {
    const struct index *index;
    uint64_t tag;
    uint64_t position;
    uint64_t mask;
};

static inline struct probe probe_start(const struct index *index, uint64_t tag)
{
    unsigned bits = index->slot_bits;
    uint64_t home = tag * index->multiplier >> (64 - bits);
    __builtin_prefetch(&index->slots[home]);
    return (struct probe){index, tag, home, (UINT64_C(1) << bits) - 1};
}

/* Returns 0 at the end. The table always has an empty slot. */
static inline cache_location probe_next(struct probe *probe)
{
    for (;;) {
        const struct index_slot *slot = &probe->index->slots[probe->position];
        cache_location location = slot->location;
        if (!location)
            return 0;
        probe->position = (probe->position + 1) & probe->mask;
        if (slot->tag == probe->tag)
            return location;
    }
}

#define USAGE_COUNTERS 64

struct usage {
    /* Several, a cache line apart, so that clients seldom share one. */
    struct {
        _Atomic uint64_t hits;
        unsigned char reserved[56];
    } counters[USAGE_COUNTERS];
    /* For each segment, a bit for each unit. A record's first bits are its usage_marks. */
    _Atomic uint64_t words[];
};

enum usage_mark {
    /* Was asked for since it was written here. Only a result with this mark stays readable once its
     * segment is retired, so a reader sets it and then checks that `retirements` has not changed.
     */
    USAGE_HIT,
    USAGE_REFERRED, /* A source that a later result refers to. */
};

static inline _Atomic uint64_t *usage_word(struct usage *usage, const struct index *index,
                                           cache_location location, enum usage_mark mark,
                                           uint64_t *bit)
{
    uint64_t unit = location_offset(location) / RECORD_UNIT_BYTES + mark;
    uint64_t count = index->usage_word_count;
    *bit = UINT64_C(1) << unit % 64;
    return &usage->words[location_segment(location) * count + (unit / 64 & (count - 1))];
}

static inline bool usage_test(struct usage *usage, const struct index *index,
                              cache_location location, enum usage_mark mark)
{
    uint64_t bit;
    _Atomic uint64_t *word = usage_word(usage, index, location, mark, &bit);
    return *word & bit;
}

static inline void usage_set(struct usage *usage, const struct index *index,
                             cache_location location, enum usage_mark mark)
{
    uint64_t bit;
    _Atomic uint64_t *word = usage_word(usage, index, location, mark, &bit);
    if (!(*word & bit)) /* Reading first keeps the cache line shared. */
        *word |= bit;
}

/* Describes the descriptors of a grant, in their order: index and usage map if `index_bytes` is not
 * 0, then the segments. It is cut after the last segment. */
struct manifest {
    uint32_t version;
    uint32_t segment_count;
    uint64_t cursor;
    uint64_t index_bytes;
    uint64_t usage_bytes;
    struct manifest_segment {
        uint64_t number;
        uint64_t salt;
        uint64_t map_bytes;
    } segments[FILE_SEGMENTS];
};

static inline size_t manifest_size_bytes(const struct manifest *manifest)
{
    return offsetof(struct manifest, segments) +
           manifest->segment_count * sizeof manifest->segments[0];
}

#endif
