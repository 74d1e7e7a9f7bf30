/* digests LIST [guest]: compiles each module that LIST names under many options, through
 * shaderd_compiler.h alone, and prints a digest of each result.
 *
 * As a guest it first makes the thread as unkind as a game's: another locale and rounding mode,
 * denormals flushed, and memory from an allocator that aligns no better than it must. It then fails
 * if the library needed more stack than it says, called malloc(), leaked or left the mode changed.
 */
#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shaderd_compiler.h"

/* Of 64 KiB, a thread's own records and its first frames take some. */
enum { ALLOWED_STACK_BYTES = 56 << 10, PAINTED_BYTES = 128 << 10, PAINT = 0xa5 };
enum { LOWER_ALL = SHADERD_LOWER_SWITCH | SHADERD_LOWER_CONTINUE | SHADERD_LOWER_PHIS };

static const shaderd_spec_text values[] = {{.constant_id = 0, .value = "1"},
                                           {.constant_id = 77, .value = "-1.1e-2"}};

static const shaderd_request requests[] = {
    {.emit = SHADERD_EMIT_IR},
    {.emit = SHADERD_EMIT_REFLECT},
    {.emit = SHADERD_EMIT_SPIRV, .flags = SHADERD_OPTIMIZE},
    {.emit = SHADERD_EMIT_SPIRV,
     .flags = SHADERD_OPTIMIZE_SIZE | SHADERD_LEGALIZE | SHADERD_DROP_UNUSED | SHADERD_STRIP},
    {.emit = SHADERD_EMIT_DOT, .flags = LOWER_ALL},
    {.emit = SHADERD_EMIT_TEXT,
     .flags = SHADERD_OPTIMIZE | SHADERD_FREEZE_SPECS | LOWER_ALL,
     .spec_texts = values,
     .spec_text_count = 2},
};

static bool is_guest, in_library;
static size_t live_blocks, peak_stack_bytes;
static uintptr_t painted;

static void require(bool condition, const char *complaint, const char *detail)
{
    if (condition)
        return;
    in_library = false;
    fprintf(stderr, "%s %s\n", complaint, detail);
    exit(1);
}

/* The linker sends calls of malloc() here. */
void *__real_malloc(size_t size_bytes);
void *__wrap_malloc(size_t size_bytes);
void *__wrap_malloc(size_t size_bytes)
{
    require(!(is_guest && in_library), "the library called", "malloc()");
    return __real_malloc(size_bytes);
}

static void *allocate(void *context, size_t size_bytes)
{
    char *block = __real_malloc(size_bytes + 8);
    require(block, "out of", "memory");
    ++*(size_t *)context;
    return memset(block + 8, PAINT, size_bytes);
}

static void release(void *context, void *memory)
{
    --*(size_t *)context;
    free((char *)memory - 8);
}

static bool flushes_denormals(void)
{
    volatile float least_normal = 0x1p-126f;
    volatile float half = least_normal / 2;
    return half == 0;
}

static void become_unkind(void)
{
    setlocale(LC_ALL, "");
    fesetround(FE_UPWARD);
#ifdef __aarch64__
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#else
    unsigned control;
    __asm__ volatile("stmxcsr %0" : "=m"(control));
    control |= 0x8040;
    __asm__ volatile("ldmxcsr %0" : : "m"(control));
#endif
}

__attribute__((noinline)) static void paint_stack(void)
{
    unsigned char area[PAINTED_BYTES];
    painted = (uintptr_t)memset(area, PAINT, sizeof area);
    __asm__ volatile("" : : : "memory");
}

static size_t used_stack_bytes(void)
{
    const volatile uint64_t *word = (const volatile uint64_t *)painted;
    while (*word == PAINT * UINT64_C(0x0101010101010101))
        word++;
    return painted + PAINTED_BYTES - (uintptr_t)word;
}

static uint64_t digest(uint64_t sum, const void *data, size_t size_bytes)
{
    for (const unsigned char *byte = data; size_bytes--; byte++)
        sum = (sum ^ *byte) * UINT64_C(0x100000001b3);
    return sum;
}

static void print_digests(shaderd_compiler *compiler, const char *path, const void *code,
                          size_t size_bytes)
{
    shaderd_result results[sizeof requests / sizeof *requests];
    paint_stack();
    in_library = true;
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        shaderd_request request = requests[i];
        request.code = code;
        request.size_bytes = size_bytes;
        shaderd_compiler_compile(compiler, &request, &results[i]);
    }
    in_library = false;
    size_t stack_bytes = used_stack_bytes();
    peak_stack_bytes = stack_bytes > peak_stack_bytes ? stack_bytes : peak_stack_bytes;
    require(stack_bytes <= ALLOWED_STACK_BYTES, "too much stack for", path);

    printf("%s", path);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        uint64_t sum = digest(1, results[i].message, strlen(results[i].message));
        printf(" %d:%016" PRIx64, results[i].status,
               digest(sum, results[i].data, results[i].size_bytes));
        shaderd_result_release(&results[i]);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    static char path[4096], code[16 << 20];
    FILE *list = argc > 1 ? fopen(argv[1], "r") : NULL;
    require(list, "usage: digests", "LIST [guest]");
    shaderd_compiler_config config = {0};
    if ((is_guest = argc > 2)) {
        become_unkind();
        config.allocator = (shaderd_allocator){allocate, release, &live_blocks};
    }

    shaderd_compiler *compiler;
    require(shaderd_compiler_create(&config, &compiler) == SHADERD_OK,
            "no compiler:", shaderd_last_error());
    while (fgets(path, sizeof path, list)) {
        path[strcspn(path, "\n")] = '\0';
        FILE *file = fopen(path, "rb");
        require(file, "cannot open", path);
        size_t size_bytes = fread(code + 1, 1, sizeof code - 1, file); /* Any alignment will do. */
        require(size_bytes < sizeof code - 1, "no room for", path);
        fclose(file);
        print_digests(compiler, path, code + 1, size_bytes);
    }
    shaderd_compiler_free(compiler);

    require(live_blocks == 0, "the library", "leaked");
    require(!is_guest || (fegetround() == FE_UPWARD && flushes_denormals()), "the library changed",
            "the floating-point mode");
    fprintf(stderr, "%u bytes of stack, decimal point %s\n", (unsigned)peak_stack_bytes,
            localeconv()->decimal_point);
    return 0;
}
