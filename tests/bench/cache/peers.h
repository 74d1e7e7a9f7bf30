/* LMDB and memcached as caches of results. Each get hashes the module and trusts the hash, so both
 * are spared the comparison that shaderd makes. */
#ifndef TESTS_BENCH_CACHE_PEERS_H
#define TESTS_BENCH_CACHE_PEERS_H

#include "tests/bench/cache/stage.h"

void peers_start(void);
void peers_put(const shaderd_request *request, const shaderd_result *result);
void peers_finish_putting(void);
void peers_end(void);

/* In place, with a read transaction that is renewed rather than made anew. */
void lmdb_get(const shaderd_request *request);

/* The text protocol over a Unix socket, into a buffer that is reused. */
void memcached_get(const shaderd_request *request);

#endif
