/* Estimates what compiling and fetching take on this machine and this network. */
#include "daemon/team/state.h"

/* About what decompressing and checking take, before any network. */
#define LEAST_TRANSFER_NS_PER_BYTE 3.0
/* For a class not yet seen. It errs towards asking, since the wait is bounded. */
#define ASSUMED_COMPILE_NS_PER_BYTE 20.0
/* The first GLSL compile also builds glslang's tables. */
#define FIRST_GLSL_COMPILE_NS 100e6
/* A small module's time says more about fixed costs than about its bytes. */
#define FULL_WEIGHT_BYTES 32768.0

static void blend(double *average, double sample, double weight)
{
    *average = *average == 0 ? sample : *average + (sample - *average) * weight;
}

static double weight_of(size_t source_bytes)
{
    double share = (double)source_bytes / FULL_WEIGHT_BYTES;
    return (share < 1 ? share : 1) / 4;
}

void costs_note_compile(struct costs *costs, unsigned cost_class, size_t source_bytes, uint64_t ns)
{
    if (source_bytes)
        blend(&costs->compile_ns_per_byte[cost_class], (double)ns / (double)source_bytes,
              weight_of(source_bytes));
}

void costs_note_round_trip(struct costs *costs, uint64_t ns)
{
    /* A busy loop can lengthen a sample but never shorten one, so short ones count for more. */
    blend(&costs->round_trip_ns, (double)ns, (double)ns < costs->round_trip_ns ? 0.5 : 0.125);
    /* Only hits measure this, so a bad spell must wear off by itself or nothing is asked again. */
    blend(&costs->transfer_ns_per_byte, LEAST_TRANSFER_NS_PER_BYTE, 1.0 / 16);
}

void costs_note_hit(struct costs *costs, size_t source_bytes, uint64_t ns)
{
    double beyond = (double)ns - costs->round_trip_ns;
    if (source_bytes && beyond > 0)
        blend(&costs->transfer_ns_per_byte, beyond / (double)source_bytes, weight_of(source_bytes));
}

double costs_compile_ns(const struct costs *costs, unsigned cost_class, size_t source_bytes)
{
    double rate = costs->compile_ns_per_byte[cost_class];
    if (rate == 0 && cost_class == TEAM_GLSL_CLASS)
        return FIRST_GLSL_COMPILE_NS;
    return (rate > 0 ? rate : ASSUMED_COMPILE_NS_PER_BYTE) * (double)source_bytes;
}

double costs_fetch_ns(const struct costs *costs, size_t source_bytes)
{
    return costs->round_trip_ns + costs->transfer_ns_per_byte * (double)source_bytes;
}
