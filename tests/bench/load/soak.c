/* A long run of every kind of request against a cache that keeps evicting. Two steady clients check
 * each answer, while others are frozen and killed in mid-request. */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/load/load.h"

#define STEADY_CLIENTS 2
#define VICTIMS 4
#define BURST 16
#define HOT_VALUES 2

struct actor {
    const struct load *load;
    shaderd_client *client;
    unsigned seed;
    uint32_t fresh_value;
};

static unsigned below(struct actor *actor, size_t limit)
{
    return (unsigned)((size_t)rand_r(&actor->seed) % limit);
}

static const struct sample *any_sample(struct actor *actor)
{
    return &actor->load->samples[below(actor, actor->load->sample_count)];
}

/* One request in four has never been made before. */
static void draw(struct actor *actor, struct variant *variant, const struct sample *sample)
{
    variant_init(variant, sample,
                 below(actor, 4) ? 1 + below(actor, HOT_VALUES) : ++actor->fresh_value);
    variant->request.priority = below(actor, 2);
}

static void one_at_a_time(struct actor *actor)
{
    for (int i = 0; i < BURST; i++) {
        struct variant variant;
        draw(actor, &variant, any_sample(actor));
        bool broken = below(actor, 8) == 0;
        variant.request.size_bytes = broken ? 8 : variant.request.size_bytes;
        shaderd_result result;
        if (shaderd_compile(actor->client, &variant.request, &result) == SHADERD_INVALID_MODULE &&
            broken)
            shaderd_result_release(&result);
        else
            expect_result(&result);
    }
}

static void batch(struct actor *actor)
{
    const struct sample *shared = below(actor, 2) ? any_sample(actor) : NULL;
    shaderd_module *module = NULL;
    if (shared && shaderd_module_open(actor->client, shared->code.words, shared->code.size_bytes,
                                      &module) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());

    struct variant variants[BURST];
    shaderd_request requests[BURST];
    shaderd_result results[BURST];
    for (int i = 0; i < BURST; i++) {
        draw(actor, &variants[i], shared ? shared : any_sample(actor));
        requests[i] = variants[i].request;
        if ((requests[i].module = module)) {
            requests[i].code = NULL;
            requests[i].size_bytes = 0;
        }
    }
    shaderd_compile_batch(actor->client, requests, BURST, results);
    for (int i = 0; i < BURST; i++)
        expect_result(&results[i]);
    shaderd_module_close(module);
}

static void submit_and_give_some_up(struct actor *actor)
{
    int impatient = 0;
    for (int i = 0; i < BURST; i++) {
        struct variant variant;
        draw(actor, &variant, any_sample(actor));
        unsigned fate = below(actor, 8);
        variant.request.timeout_ms = fate == 0;
        shaderd_ticket ticket = 0;
        shaderd_submit(actor->client, &variant.request, &ticket);
        if (fate == 1)
            shaderd_cancel(actor->client, ticket);
        impatient += fate <= 1;
    }
    for (int i = 0; i < BURST; i++) {
        shaderd_result result;
        if (shaderd_poll(actor->client, &result, 1, UINT32_MAX) != 1)
            errx(1, "a request got no answer");
        if ((result.status == SHADERD_CANCELLED || result.status == SHADERD_TIMED_OUT) &&
            impatient-- > 0)
            shaderd_result_release(&result);
        else
            expect_result(&result);
    }
}

static pid_t start_actor(const struct load *load, unsigned number, uint64_t *done, size_t quota)
{
    static void (*const acts[])(struct actor *) = {one_at_a_time, batch, submit_and_give_some_up};
    pid_t child = child_fork();
    if (child > 0)
        return child;
    struct actor actor = {load, client_connect(load, number % 2 ? SHADERD_NO_MAPPING : 0), number,
                          (number + 1) << 20};
    for (size_t count = 0; count < quota; count += BURST) {
        acts[below(&actor, COUNT_OF(acts))](&actor);
        __atomic_fetch_add(done, BURST, __ATOMIC_RELAXED);
    }
    _exit(0);
}

/* The highest figures seen in one part of the run. */
struct peak {
    size_t memory_bytes, descriptors;
};

static void observe(const struct load *load, struct peak *peak)
{
    size_t memory_bytes = daemon_memory_bytes(load), descriptors = daemon_descriptor_count(load);
    peak->memory_bytes = memory_bytes > peak->memory_bytes ? memory_bytes : peak->memory_bytes;
    peak->descriptors = descriptors > peak->descriptors ? descriptors : peak->descriptors;
}

static void report_quarters(const struct peak quarters[4])
{
    for (int i = 0; i < 4; i++) {
        char *memory = format_text("soak_quarter%d_memory_bytes", i + 1);
        char *descriptors = format_text("soak_quarter%d_descriptors", i + 1);
        report(memory, (double)quarters[i].memory_bytes);
        report(descriptors, (double)quarters[i].descriptors);
        free(memory);
        free(descriptors);
    }
}

void scenario_soak(struct load *load)
{
    daemon_start(load, (const char *[]){"--cache-size", "64M", NULL});
    uint64_t start_ns = clock_now_ns(), *done = shared_counter(), *ignored = shared_counter(),
             so_far;
    pid_t steady[STEADY_CLIENTS], victims[VICTIMS] = {0};
    for (unsigned i = 0; i < STEADY_CLIENTS; i++)
        steady[i] = start_actor(load, i, done, (load->count + STEADY_CLIENTS - 1) / STEADY_CLIENTS);

    /* Each victim works for a moment, stays frozen for a few rounds, and is killed. */
    struct peak quarters[4] = {0};
    unsigned round = 0;
    for (; (so_far = __atomic_load_n(done, __ATOMIC_RELAXED)) < load->count; round++) {
        pid_t *victim = &victims[round % VICTIMS];
        if (*victim)
            child_kill(*victim);
        *victim = start_actor(load, STEADY_CLIENTS + round, ignored, SIZE_MAX);
        usleep(5000);
        kill(*victim, SIGSTOP);
        usleep(15000);
        observe(load, &quarters[so_far * 4 / load->count]);
        for (unsigned i = 0; i < STEADY_CLIENTS; i++)
            child_expect_no_failure(steady[i]);
    }
    for (unsigned i = 0; i < VICTIMS && victims[i]; i++)
        child_kill(victims[i]);
    for (unsigned i = 0; i < STEADY_CLIENTS; i++)
        child_expect_success(steady[i]);

    shaderd_stats stats = daemon_stats(load);
    report("soak_checked_requests", (double)so_far);
    report("soak_total_ns", (double)(clock_now_ns() - start_ns));
    report("soak_killed_clients", round);
    report("soak_compiles", (double)stats.compiles);
    report("soak_evictions", (double)stats.evictions);
    report_quarters(quarters);
    usleep(SETTLE_US);
    report("soak_idle_memory_bytes", (double)daemon_memory_bytes(load));
    daemon_stop(load);
}
