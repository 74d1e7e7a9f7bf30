#include "base/hash.h"

#include "base/hash_variant.h"

/* glibc 2.33 and later have asked the processor already; asking again is slow in a virtual machine.
 * On Windows, gcc cannot align the stack for wide vectors. */
#if !defined(__x86_64__) || defined(_WIN32)
#define PROCESSOR_HAS(glibc_name, compiler_name) false
#elif __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define PROCESSOR_HAS(glibc_name, compiler_name) CPU_FEATURE_ACTIVE(glibc_name)
#else
#define PROCESSOR_HAS(glibc_name, compiler_name) __builtin_cpu_supports(compiler_name)
#endif

struct hash128 hash_bytes(const void *data, size_t size_bytes)
{
    if (PROCESSOR_HAS(AVX512F, "avx512f"))
        return hash_bytes_avx512(data, size_bytes);
    if (PROCESSOR_HAS(AVX2, "avx2"))
        return hash_bytes_avx2(data, size_bytes);
    return hash_at_this_width(data, size_bytes);
}
