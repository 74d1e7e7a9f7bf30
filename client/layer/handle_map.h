/* A map from Vulkan handles to the layer's records, for any number of threads. */
#ifndef CLIENT_LAYER_HANDLE_MAP_H
#define CLIENT_LAYER_HANDLE_MAP_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct handle_map {
    pthread_mutex_t lock;
    void *root;
};

#define HANDLE_MAP_INITIALIZER                                                                     \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* A driver may give equal objects one handle, so a key counts its insertions and keeps its first
 * record. Returns the record that the key now has, or NULL when out of memory. */
void *handle_map_insert(struct handle_map *map, uint64_t key, void *record);

void *handle_map_find(struct handle_map *map, uint64_t key);

/* Undoes one insertion. Returns the record if that was the last, and otherwise NULL. */
void *handle_map_remove(struct handle_map *map, uint64_t key);

/* Removes any one key and returns its record, or NULL if the map is empty. */
void *handle_map_pop(struct handle_map *map);

#endif
