/* makecontext() is not in musl or Android, and makes system calls where it is. A plain call with
 * another stack pointer is enough, since the function returns the way it came. */
#include "base/stack.h"

#include <stdint.h>

#include "base/sanitizer.h"

struct call {
    void (*function)(void *);
    void *context;
    const void *caller; /* Its fiber, or the bottom of its stack. */
    size_t caller_bytes;
};

#ifdef _WIN32
#include <windows.h>

/* Windows unwinds only within the stack that the thread's own record names, so it takes a fiber. */
static void WINAPI enter(void *argument)
{
    struct call *call = argument;
    call->function(call->context);
    SwitchToFiber((void *)call->caller);
}

bool stack_call(const shaderd_allocator *allocator, size_t size_bytes, void (*function)(void *),
                void *context)
{
    (void)allocator;
    struct call call = {function, context, ConvertThreadToFiber(NULL), 0};
    bool converted = call.caller != NULL;
    if (!converted && !IsThreadAFiber())
        return false;
    if (!converted) {
#pragma GCC diagnostic ignored "-Warray-bounds" /* gcc takes the thread's record for NULL. */
        call.caller = GetCurrentFiber();
    }
    void *fiber = CreateFiberEx(0, size_bytes, 0, enter, &call);
    if (fiber) {
        SwitchToFiber(fiber);
        DeleteFiber(fiber);
    }
    if (converted)
        ConvertFiberToThread();
    return fiber != NULL;
}

#elif defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) (void)(saved)
#define __sanitizer_finish_switch_fiber(saved, bottom, size) (void)(saved)
#endif

__attribute__((no_sanitize("address"))) static void enter(struct call *call)
{
    __sanitizer_finish_switch_fiber(NULL, &call->caller, &call->caller_bytes);
    call->function(call->context);
    __sanitizer_start_switch_fiber(NULL, call->caller, call->caller_bytes);
}

/* The old stack pointer waits in a register that callees preserve; the others are clobbered. */
__attribute__((noinline)) static void call_at(uintptr_t top, void (*entry)(struct call *),
                                              struct call *call)
{
    /* clang-format off */
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call *%1; mov %%rbx, %%rsp"
                     : "+S"(top), "+a"(entry), "+D"(call)
                     :
                     : "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "cc", "memory");
#elif defined(__i386__)
    __asm__ volatile("mov %%esp, %%esi; lea -16(%0), %%esp; mov %2, (%%esp); call *%1; mov %%esi, %%esp"
                     : "+c"(top), "+a"(entry), "+d"(call)
                     :
                     : "esi", "cc", "memory");
#else
    register struct call *argument __asm__("x0") = call;
    register void (*target)(struct call *) __asm__("x1") = entry;
    register uintptr_t stack __asm__("x2") = top;
    __asm__ volatile("mov x19, sp; mov sp, %2; blr %1; mov sp, x19"
                     : "+r"(argument), "+r"(target), "+r"(stack)
                     :
                     : "x19", "x30", "cc", "memory");
#endif
    /* clang-format on */
}

bool stack_call(const shaderd_allocator *allocator, size_t size_bytes, void (*function)(void *),
                void *context)
{
    char *stack = allocator_allocate(allocator, size_bytes);
    if (!stack)
        return false;
    struct call call = {.function = function, .context = context};
    void *sanitizer_state = NULL;

    /* Through a pointer, so that the compiler assumes the usual registers lost. */
    __typeof__(call_at) *volatile switch_and_call = call_at;
    __sanitizer_start_switch_fiber(&sanitizer_state, stack, size_bytes);
    switch_and_call((uintptr_t)(stack + size_bytes) & ~(uintptr_t)15, enter, &call);
    __sanitizer_finish_switch_fiber(sanitizer_state, NULL, NULL);
    allocator_release(*allocator, stack);
    return true;
}

#else

bool stack_call(const shaderd_allocator *allocator, size_t size_bytes, void (*function)(void *),
                void *context)
{
    (void)allocator, (void)size_bytes, (void)function, (void)context;
    return false;
}

#endif
