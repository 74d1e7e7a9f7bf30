/* The search for an entry, which the daemon and its clients share. It trusts the index for nothing
 * but hints: the records decide what is a hit. */
#ifndef CACHE_SEARCH_H
#define CACHE_SEARCH_H

#include "cache/entry.h"
#include "cache/layout.h"
#include "cache/mapping.h"

#define VERIFIED_SLOTS (1u << 15)

struct search {
    const struct index *index;
    mapping_holder *segments; /* ALL_SEGMENTS of them. */
    /* VERIFIED_SLOTS words that remember which results passed their checksum a moment ago, or NULL
     * to check every time. */
    _Atomic uint64_t *verified;
    struct cache_mapping *spare; /* The source's reference, which its result can often take. */

    /* Outcomes, which start as zero. */
    cache_location source; /* The stored source that equals the query's. */
    uint64_t serial;
    cache_location result;
    cache_location damaged; /* Perhaps only moved, unless the index stood still. */
    uint64_t damaged_tag;
    unsigned candidate_count;
    bool lacks_file;    /* A candidate is in a file that is not mapped, */
    bool lacks_staging; /* or in a staging buffer that is not. */
};

/* A record whose header has passed its check. */
struct open_record {
    struct record_header header;
    const unsigned char *bytes;
    struct cache_mapping *mapping; /* A reference that the caller releases. */
};

/* Notes in the search why it fails. */
bool search_open_record(struct search *search, uint64_t tag, cache_location location,
                        struct open_record *record);

/* On a hit the caller owns *view. */
bool search_run(struct search *search, const struct cache_query *query, struct cache_view *view);

/* After a hit, keeps the result and its source from eviction. */
static inline void search_mark_hit(const struct search *search, struct usage *usage)
{
    usage_set(usage, search->index, search->source, USAGE_HIT);
    usage_set(usage, search->index, search->result, USAGE_HIT);
}

#endif
