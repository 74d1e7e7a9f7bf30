#include "cache/writer/table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

/* Linux's numbers, which the headers of glibc 2.28 lack. */
#ifndef F_SEAL_FUTURE_WRITE
#define F_SEAL_FUTURE_WRITE 0x10
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define MIN_SLOT_BITS 13
#define MAX_SLOT_BITS 26
/* Lets a small cache also index what waits in the staging buffers. */
#define MIN_MAX_SLOT_BITS 18

#define BYTES_PER_USAGE_WORD ((uint64_t)64 * RECORD_UNIT_BYTES)

uint64_t random_word(void)
{
    uint64_t word;
    if (TEMP_FAILURE_RETRY(getrandom(&word, sizeof word, 0)) != sizeof word)
        abort(); /* Equal serials would give one module the results of another. */
    return word | 1;
}

bool entry_list_add(struct entry_list *list, struct table_entry entry)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : 256;
        struct table_entry *entries = reallocarray(list->entries, capacity, sizeof *entries);
        if (!entries)
            return false;
        list->entries = entries;
        list->capacity = capacity;
    }
    list->entries[list->count++] = entry;
    return true;
}

void entry_list_finish(struct entry_list *list)
{
    free(list->entries);
    *list = (struct entry_list){0};
}

/* The seals hold against every client, even one that reopens its descriptor through /proc. Where
 * the memory cannot be sealed it stays private, and the socket serves. */
static struct shared_memory shared_memory_create(const char *name, uint64_t size_bytes, int seals)
{
    /* Passing the limit on file sizes would raise SIGXFSZ. */
    struct rlimit limit;
    bool allowed = getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_bytes <= limit.rlim_cur;
    int descriptor = allowed ? memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
    if (descriptor >= 0) {
        struct region region = {0};
        if (ftruncate(descriptor, (off_t)size_bytes) == 0)
            region = region_map(descriptor, size_bytes, PROT_READ | PROT_WRITE);
        if (region.base &&
            fcntl(descriptor, F_ADD_SEALS, seals | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
            return (struct shared_memory){region, descriptor};
        region_unmap(region);
        close(descriptor);
    }
    return (struct shared_memory){region_map(-1, size_bytes, PROT_READ | PROT_WRITE), -1};
}

static void shared_memory_free(struct shared_memory memory)
{
    region_unmap(memory.region);
    if (memory.descriptor >= 0)
        close(memory.descriptor);
}

static void announce_owner(struct index *index)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (pthread_mutex_init(&index->owner.mutex, &attributes) == 0)
        pthread_mutex_lock(&index->owner.mutex);
    pthread_mutexattr_destroy(&attributes);
}

static unsigned bits_to_hold(uint64_t count, unsigned bits)
{
    while (UINT64_C(1) << bits < count)
        bits++;
    return bits;
}

bool table_init(struct table *table, uint64_t limit_bytes, uint64_t segment_bytes)
{
    unsigned bits =
        bits_to_hold(limit_bytes / RECORD_UNIT_BYTES / RECORD_MIN_UNITS, MIN_MAX_SLOT_BITS);
    bits = bits < MAX_SLOT_BITS ? bits : MAX_SLOT_BITS;
    uint64_t word_count = UINT64_C(1) << bits_to_hold(segment_bytes / BYTES_PER_USAGE_WORD + 1, 0);
    uint64_t index_bytes = sizeof(struct index) + ((uint64_t)sizeof(struct index_slot) << bits);
    uint64_t usage_bytes = sizeof(struct usage) + ALL_SEGMENTS * word_count * sizeof(uint64_t);

    *table = (struct table){
        .index_memory = shared_memory_create("shaderd-index", index_bytes, F_SEAL_FUTURE_WRITE),
        .usage_memory = shared_memory_create("shaderd-usage", usage_bytes, 0),
        .max_slot_bits = bits,
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    };
    table->index = (struct index *)table->index_memory.region.base;
    table->usage = (struct usage *)table->usage_memory.region.base;
    if (!table->index || !table->usage) {
        shared_memory_free(table->index_memory);
        shared_memory_free(table->usage_memory);
        return false;
    }
    table->index->multiplier = random_word();
    table->index->usage_word_count = word_count;
    table->index->slot_bits = MIN_SLOT_BITS;
    announce_owner(table->index);
    return true;
}

void table_finish(struct table *table)
{
    pthread_mutex_unlock(&table->index->owner.mutex);
    shared_memory_free(table->index_memory);
    shared_memory_free(table->usage_memory);
}

static uint64_t slot_count(const struct table *table)
{
    return UINT64_C(1) << table->index->slot_bits;
}

static struct table_entry slot_read(const struct table *table, uint64_t position)
{
    const struct index_slot *slot = &table->index->slots[position];
    return (struct table_entry){slot->tag, slot->location};
}

static void slot_write(struct table *table, uint64_t position, struct table_entry entry)
{
    struct index_slot *slot = &table->index->slots[position];
    atomic_store_explicit(&slot->tag, entry.tag, memory_order_release);
    atomic_store_explicit(&slot->location, entry.location, memory_order_release);
}

/* The slot that holds the entry, or else the empty one where it would go. */
static uint64_t position_of(const struct table *table, struct table_entry entry)
{
    struct probe probe = probe_start(table->index, entry.tag);
    for (;; probe.position = (probe.position + 1) & probe.mask) {
        struct table_entry found = slot_read(table, probe.position);
        if (!found.location || (found.location == entry.location && found.tag == entry.tag))
            return probe.position;
    }
}

static bool gather(const struct table *table, unsigned first, unsigned last,
                   struct entry_list *list)
{
    list->count = 0;
    for (uint64_t position = 0, count = slot_count(table); position < count; position++) {
        struct table_entry entry = slot_read(table, position);
        if (location_segment(entry.location) - first <= last - first && entry.location &&
            !entry_list_add(list, entry))
            return false;
    }
    return true;
}

static void empty_slots(struct table *table)
{
    for (uint64_t position = 0, count = slot_count(table); position < count; position++)
        slot_write(table, position, (struct table_entry){0});
}

static bool grow(struct table *table, unsigned bits)
{
    struct entry_list list = {0};
    bool gathered = gather(table, 0, ALL_SEGMENTS - 1, &list);
    if (gathered) {
        /* One call for all the pages is several times as quick as a fault for each. */
        madvise(table->index, sizeof(struct index) + (sizeof(struct index_slot) << bits),
                MADV_POPULATE_WRITE);
        table->moves++;
        empty_slots(table);
        table->index->slot_bits = bits;
        for (size_t i = 0; i < list.count; i++)
            slot_write(table, position_of(table, list.entries[i]), list.entries[i]);
        table->moves++;
    }
    entry_list_finish(&list);
    return gathered;
}

bool table_reserve(struct table *table, uint64_t count)
{
    uint64_t wanted = table->record_count + count;
    unsigned bits = bits_to_hold(wanted + wanted / 2, table->index->slot_bits);
    bits = bits < table->max_slot_bits ? bits : table->max_slot_bits;
    if (bits > table->index->slot_bits)
        grow(table, bits);
    return wanted <= slot_count(table) / 8 * 7;
}

void table_insert(struct table *table, struct table_entry entry)
{
    uint64_t position = position_of(table, entry);
    if (slot_read(table, position).location)
        return;
    slot_write(table, position, entry);
    table->record_count++;
    table->result_count += location_is_result(entry.location);
}

/* Later entries close the gap. That leaves no tombstones, so a table that has seen years of
 * eviction is as quick as a new one. */
static void remove_at(struct table *table, uint64_t gap)
{
    uint64_t mask = slot_count(table) - 1;
    table->record_count--;
    table->result_count -= location_is_result(slot_read(table, gap).location);
    table->moves++;
    for (uint64_t position = (gap + 1) & mask;; position = (position + 1) & mask) {
        struct table_entry entry = slot_read(table, position);
        if (!entry.location)
            break;
        uint64_t home = probe_start(table->index, entry.tag).position;
        if (((position - home) & mask) >= ((position - gap) & mask)) {
            slot_write(table, gap, entry);
            gap = position;
        }
    }
    slot_write(table, gap, (struct table_entry){0});
    table->moves++;
}

bool table_remove(struct table *table, struct table_entry entry)
{
    uint64_t position = position_of(table, entry);
    if (!slot_read(table, position).location)
        return false;
    remove_at(table, position);
    return true;
}

void table_move(struct table *table, struct table_entry entry, cache_location to)
{
    uint64_t position = position_of(table, entry);
    if (slot_read(table, position).location)
        slot_write(table, position, (struct table_entry){entry.tag, to});
}

void table_remove_all(struct table *table)
{
    table->moves++;
    empty_slots(table);
    table->moves++;
    table->record_count = 0;
    table->result_count = 0;
}

void table_set_segment(struct table *table, unsigned number, uint64_t salt, uint64_t size_bytes)
{
    struct index_segment *segment = &table->index->segments[number];
    segment->salt = 0;
    segment->size_bytes = size_bytes;
    segment->salt = salt;
    if (!salt && number < FILE_SEGMENTS)
        table->index->retirements++;
}

static int compare_locations(const void *left, const void *right)
{
    const struct table_entry *a = left;
    const struct table_entry *b = right;
    return (a->location > b->location) - (a->location < b->location);
}

bool table_collect(struct table *table, unsigned first, unsigned last, struct entry_list *list)
{
    /* The pass is long in a large table, so it is tried first without holding up the workers. */
    uint32_t moves = table->moves;
    bool gathered = gather(table, first, last, list);
    if (moves % 2 || moves != table->moves) {
        pthread_mutex_lock(&table->lock);
        gathered = gather(table, first, last, list);
        pthread_mutex_unlock(&table->lock);
    }
    if (list->count)
        qsort(list->entries, list->count, sizeof *list->entries, compare_locations);
    return gathered;
}

uint64_t table_remove_beyond(struct table *table, unsigned number, uint64_t end)
{
    uint64_t removed = 0;
    pthread_mutex_lock(&table->lock);
    for (uint64_t position = 0; position < slot_count(table);) {
        cache_location location = slot_read(table, position).location;
        if (location && location_segment(location) == number && location_end(location) > end) {
            remove_at(table, position);
            removed++;
        } else {
            position++;
        }
    }
    pthread_mutex_unlock(&table->lock);
    return removed;
}

unsigned table_marks(const struct table *table, cache_location location)
{
    unsigned marks = 0;
    for (unsigned mark = 0; mark < RECORD_MIN_UNITS; mark++)
        marks |= (unsigned)usage_test(table->usage, table->index, location, mark) << mark;
    return marks;
}

void table_add_marks(struct table *table, cache_location location, unsigned marks)
{
    for (unsigned mark = 0; mark < RECORD_MIN_UNITS; mark++) {
        if (marks >> mark & 1)
            usage_set(table->usage, table->index, location, mark);
    }
}

/* The words that cover the start of a segment. */
static _Atomic uint64_t *mark_words(const struct table *table, unsigned number, uint64_t size_bytes,
                                    uint64_t *count)
{
    uint64_t all = table->index->usage_word_count;
    uint64_t needed = size_bytes / BYTES_PER_USAGE_WORD + 1;
    *count = needed < all ? needed : all;
    return &table->usage->words[number * all];
}

void table_clear_marks(struct table *table, unsigned number, uint64_t size_bytes)
{
    uint64_t count;
    _Atomic uint64_t *words = mark_words(table, number, size_bytes, &count);
    for (uint64_t i = 0; i < count; i++)
        atomic_store_explicit(&words[i], 0, memory_order_relaxed);
}

uint64_t table_count_marks(const struct table *table, unsigned number, uint64_t size_bytes)
{
    uint64_t count;
    _Atomic uint64_t *words = mark_words(table, number, size_bytes, &count);
    uint64_t marks = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        if (word)
            marks += (unsigned)__builtin_popcountll(word);
    }
    return marks;
}
