/* A caller's request, checked, with its options in canonical form. Needs no lock. */
#ifndef CLIENT_LIB_INPUT_H
#define CLIENT_LIB_INPUT_H

#include "cache/reader.h"
#include "compiler/options.h"
#include "shaderd.h"

/* Up to this many specialization values, a request costs no allocation. */
#define INPUT_INLINE_SPECS 128

struct input {
    const shaderd_request *request;
    struct cache_query query; /* Its keys are set by input_look_up(). */
    const char *complaint;    /* Static; NULL for the status's own phrase. */
    void *allocation;
    unsigned char inline_options[2048];
};

/* End it with input_finish(), even after a failure. */
shaderd_status input_init(struct input *input, const shaderd_client *client,
                          const shaderd_request *request);
void input_finish(struct input *input);

/* Fills in *result on CACHE_HIT. */
enum cache_lookup input_look_up(struct input *input, shaderd_client *client,
                                shaderd_result *result);

/* A call for call_start(), with no destination yet. NULL when out of memory. */
struct call *input_to_call(const struct input *input, uint64_t deadline_ns);

#endif
