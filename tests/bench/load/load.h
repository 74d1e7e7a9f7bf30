/* What the load scenarios share. Each runs against a daemon of its own, checks every answer against
 * the compiler in this process, and ends the program at the first that is wrong. */
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include <sys/types.h>

#include "base/hash.h"
#include "shaderd.h"
#include "tests/harness/harness.h"

#define LARGE_MODULE_BYTES 50000
#define SETTLE_US 2500000 /* An idle daemon gives memory back within two seconds. */

struct sample {
    struct file code; /* With the constant below added. */
    shaderd_emit emit;
    uint32_t flags;
    struct hash128 expected; /* Of the result with no specialization. */
};

struct load {
    struct sample *samples;
    size_t sample_count;
    size_t count; /* The scenario's size. */
    char folder[32], socket[48];
    pid_t daemon;
};

/* Every sample is given a constant with this id, so that each value makes a new cache entry. */
#define ADDED_CONSTANT 0x7ffffff0u

/* A request, and the storage that it points to. */
struct variant {
    shaderd_request request;
    shaderd_specialization info;
    shaderd_specialization_entry entry;
    uint32_t value;
};

void samples_read(struct load *load, char **paths, size_t path_count, bool optimizes);

/* With a value of 0 the request has no specialization. Its user data says what it was. */
const shaderd_request *variant_init(struct variant *variant, const struct sample *sample,
                                    uint32_t value);

/* Checks a result of variant_init()'s request, and releases it. */
void expect_result(shaderd_result *result);

/* The flags end with NULL. */
void daemon_start(struct load *load, const char *const *flags);
void daemon_stop(struct load *load);
size_t daemon_memory_bytes(const struct load *load); /* Beyond mapped files. */
uint64_t daemon_processor_ns(const struct load *load);
size_t daemon_descriptor_count(const struct load *load);
shaderd_stats daemon_stats(const struct load *load); /* Only the counters are valid. */

shaderd_client *client_connect(const struct load *load, uint32_t flags);

/* As fork(), but the child dies with its parent. */
pid_t child_fork(void);
void child_expect_success(pid_t child);
void child_kill(pid_t child);
void child_expect_no_failure(pid_t child); /* So far: it does not wait. */

/* A zeroed word that children share. */
uint64_t *shared_counter(void);

void report(const char *name, double value);
uint64_t percentile(uint64_t *values, size_t count, unsigned percent); /* Sorts them. */

void scenario_cold(struct load *load);
void scenario_connections(struct load *load);
void scenario_crowd(struct load *load);
void scenario_flood(struct load *load);
void scenario_lone(struct load *load);
void scenario_soak(struct load *load);

#endif
