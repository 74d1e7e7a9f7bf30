/* fesetenv() takes a twentieth of a small compile, and on Windows leaves flush-to-zero on, so the
 * common processors' control registers are set directly. */
#include "base/float_mode.h"

#include <float.h>

#if FLT_EVAL_METHOD == 2 || defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "Folding needs IEEE arithmetic: no -ffast-math, and on 32-bit x86 -msse2 -mfpmath=sse."
#endif

#if defined(__x86_64__) || defined(__i386__)

/* The C library's functions may use the x87 even where our code does not. */
enum { SSE_DEFAULT = 0x1f80, SSE_STATUS_BITS = 0x3f, X87_DEFAULT = 0x37f };

static void change(struct float_mode from, struct float_mode to)
{
    if ((from.sse ^ to.sse) & ~(uint32_t)SSE_STATUS_BITS)
        __asm__ volatile("ldmxcsr %0" : : "m"(to.sse) : "memory");
    if (from.x87 != to.x87) /* A pending exception would trap once it is unmasked. */
        __asm__ volatile("fnclex; fldcw %0" : : "m"(to.x87) : "memory");
}

struct float_mode float_mode_reset(void)
{
    struct float_mode saved;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(saved.sse), "=m"(saved.x87));
    change(saved, (struct float_mode){SSE_DEFAULT, X87_DEFAULT});
    return saved;
}

void float_mode_restore(struct float_mode saved)
{
    change((struct float_mode){SSE_DEFAULT, X87_DEFAULT}, saved);
}

#elif defined(__aarch64__)

struct float_mode float_mode_reset(void)
{
    struct float_mode saved;
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved.control));
    if (saved.control)
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return saved;
}

void float_mode_restore(struct float_mode saved)
{
    if (saved.control)
        __asm__ volatile("msr fpcr, %0" : : "r"(saved.control) : "memory");
}

#else

struct float_mode float_mode_reset(void)
{
    struct float_mode saved;
    fegetenv(&saved.environment);
    fesetenv(FE_DFL_ENV);
    return saved;
}

void float_mode_restore(struct float_mode saved)
{
    fesetenv(&saved.environment);
}

#endif
