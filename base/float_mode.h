/* The default floating-point mode, on a thread that may have left it: games flush denormals to
 * zero, and some round differently or trap. Costs a few cycles on a thread that has not. */
#ifndef BASE_FLOAT_MODE_H
#define BASE_FLOAT_MODE_H

#include <fenv.h>
#include <stdint.h>

struct float_mode {
#if defined(__x86_64__) || defined(__i386__)
    uint32_t sse;
    uint16_t x87;
#elif defined(__aarch64__)
    uint64_t control;
#else
    fenv_t environment;
#endif
};

/* Sets the default mode, and returns the one to give to float_mode_restore(). */
struct float_mode float_mode_reset(void);
void float_mode_restore(struct float_mode saved);

#endif
