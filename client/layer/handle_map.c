/* The C library's search tree, behind a lock. */
#include "client/layer/handle_map.h"

#include <search.h>
#include <stdlib.h>

struct mapping {
    uint64_t key;
    uint64_t insertions;
    void *record;
};

static int compare(const void *left_entry, const void *right_entry)
{
    const struct mapping *left = left_entry, *right = right_entry;
    return (left->key > right->key) - (left->key < right->key);
}

static struct mapping *find_entry(struct handle_map *map, uint64_t key)
{
    struct mapping **node = tfind(&(struct mapping){.key = key}, &map->root, compare);
    return node ? *node : NULL;
}

static void *delete_entry(struct handle_map *map, struct mapping *entry)
{
    void *record = entry->record;
    tdelete(entry, &map->root, compare);
    free(entry);
    return record;
}

void *handle_map_insert(struct handle_map *map, uint64_t key, void *record)
{
    struct mapping *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = (struct mapping){.key = key, .record = record};

    pthread_mutex_lock(&map->lock);
    struct mapping **node = tsearch(fresh, &map->root, compare);
    struct mapping *entry = node ? *node : NULL;
    void *kept = entry ? entry->record : NULL;
    if (entry)
        entry->insertions++;
    pthread_mutex_unlock(&map->lock);

    if (entry != fresh)
        free(fresh);
    return kept;
}

void *handle_map_find(struct handle_map *map, uint64_t key)
{
    pthread_mutex_lock(&map->lock);
    const struct mapping *entry = find_entry(map, key);
    void *record = entry ? entry->record : NULL;
    pthread_mutex_unlock(&map->lock);
    return record;
}

void *handle_map_remove(struct handle_map *map, uint64_t key)
{
    pthread_mutex_lock(&map->lock);
    struct mapping *entry = find_entry(map, key);
    void *record = entry && --entry->insertions == 0 ? delete_entry(map, entry) : NULL;
    pthread_mutex_unlock(&map->lock);
    return record;
}

void *handle_map_pop(struct handle_map *map)
{
    pthread_mutex_lock(&map->lock);
    /* POSIX has each node, the root included, begin with the pointer to its item. */
    void *record = map->root ? delete_entry(map, *(struct mapping **)map->root) : NULL;
    pthread_mutex_unlock(&map->lock);
    return record;
}
