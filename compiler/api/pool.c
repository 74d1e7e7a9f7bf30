#include "compiler/api/pool.h"

#include "base/allocator.h"
#include "base/error.h"
#include "compiler/api/result.h"

/* Beyond this many threads at once, a compiler lasts for one compile. */
enum { MAX_IDLE = 64 };

struct shaderd_compiler {
    shaderd_allocator allocator;
    _Atomic(struct compiler *) idle[MAX_IDLE];
};

shaderd_status shaderd_compiler_create(const shaderd_compiler_config *config,
                                       shaderd_compiler **out)
{
    if (!out)
        return error_set(SHADERD_INVALID_ARGUMENT, "there is nowhere to put the compiler");
    *out = NULL;
    if (config && config->version != 0)
        return error_set(SHADERD_INVALID_ARGUMENT,
                         "the config's version is unknown to this library");
    shaderd_allocator allocator = config ? config->allocator : (shaderd_allocator){0};
    if (!allocator.allocate != !allocator.release)
        return error_set(SHADERD_INVALID_ARGUMENT, "an allocator needs both of its functions");

    if (!(*out = allocator_allocate(&allocator, sizeof **out)))
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    **out = (shaderd_compiler){.allocator = allocator};
    return SHADERD_OK;
}

void shaderd_compiler_trim(shaderd_compiler *compiler)
{
    for (size_t i = 0; compiler && i < MAX_IDLE; i++)
        compiler_free(atomic_exchange(&compiler->idle[i], NULL));
}

void shaderd_compiler_free(shaderd_compiler *compiler)
{
    if (!compiler)
        return;
    shaderd_compiler_trim(compiler);
    allocator_release(compiler->allocator, compiler);
}

const shaderd_allocator *pool_allocator(const shaderd_compiler *pool)
{
    return &pool->allocator;
}

static struct compiler *take(shaderd_compiler *pool)
{
    for (size_t i = 0; i < MAX_IDLE; i++) {
        struct compiler *compiler = atomic_load_explicit(&pool->idle[i], memory_order_relaxed);
        if (compiler && (compiler = atomic_exchange(&pool->idle[i], NULL)))
            return compiler;
    }
    return compiler_create_with(&pool->allocator);
}

static void give_back(shaderd_compiler *pool, struct compiler *compiler)
{
    /* One huge module should not cost a game its memory for good. */
    enum { MAX_KEPT_BYTES = 32 << 20 };
    if (compiler_peak_bytes(compiler) > MAX_KEPT_BYTES)
        compiler_trim(compiler);
    for (size_t i = 0; i < MAX_IDLE; i++) {
        struct compiler *none = NULL;
        if (atomic_compare_exchange_strong(&pool->idle[i], &none, compiler))
            return;
    }
    compiler_free(compiler);
}

shaderd_result pool_run(shaderd_compiler *pool, const struct pool_task *task)
{
    struct compile_output output = {0};
    struct compiler *compiler = take(pool);
    if (!compiler)
        return result_from_output(&pool->allocator, SHADERD_OUT_OF_MEMORY, &output);

    shaderd_status status =
        task->module ? module_run(task->module, compiler, task->options, &output)
                     : compiler_run(compiler, task->code, task->size_bytes, task->options, &output);
    shaderd_result result = result_from_output(&pool->allocator, status, &output);
    give_back(pool, compiler);
    return result;
}
