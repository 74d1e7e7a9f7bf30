/* shaderd_compiler.h, as an engine uses it. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <spirv/unified1/spirv.h>
#include <vulkan/vulkan_core.h>

#include "formats/reflection/vulkan_numbers.h"
#include "shaderd_compiler.h"
#include "tests/harness/harness.h"

#define SAME_FORMAT(name, number) _Static_assert(VK_FORMAT_##name == (number), #name);
#define SAME_DESCRIPTOR(name, number) _Static_assert(VK_DESCRIPTOR_TYPE_##name == (number), #name);
VULKAN_FORMAT_LIST(SAME_FORMAT)
VULKAN_DESCRIPTOR_TYPE_LIST(SAME_DESCRIPTOR)

enum { THREADS = 4, VARIANTS = 40 };

static struct file shader;

struct heap {
    atomic_long live;
    atomic_long until_failure; /* Negative for never. */
};

static void *heap_allocate(void *context, size_t size_bytes)
{
    struct heap *heap = context;
    if (heap->until_failure-- == 0)
        return NULL;
    heap->live++;
    return malloc(size_bytes);
}

static void heap_release(void *context, void *memory)
{
    ((struct heap *)context)->live--;
    free(memory);
}

static shaderd_status create(struct heap *heap, shaderd_compiler **out)
{
    return shaderd_compiler_create(
        &(shaderd_compiler_config){.allocator = {heap_allocate, heap_release, heap}}, out);
}

/* Each number is another value, and with it another set of passes, so modules run out of forms. */
static shaderd_result variant(shaderd_compiler *compiler, shaderd_module *module, uint32_t number)
{
    shaderd_specialization_entry entries[20];
    for (uint32_t i = 0; i < 20; i++)
        entries[i] = (shaderd_specialization_entry){i, 0, sizeof number};
    shaderd_request request = {
        .code = module ? NULL : shader.words,
        .size_bytes = module ? 0 : shader.size_bytes,
        .module = module,
        .emit = SHADERD_EMIT_SPIRV,
        .flags = SHADERD_OPTIMIZE,
        .disabled_passes = number % 24,
        .specialization = &(shaderd_specialization){20, entries, sizeof number, &number},
        .user_data = &shader,
    };
    shaderd_result result;
    shaderd_compiler_compile(compiler, &request, &result);
    return result;
}

struct shared {
    shaderd_compiler *compiler;
    shaderd_module *module;
    shaderd_result expected[VARIANTS];
    atomic_int wrong;
};

static void *make_variants(void *context)
{
    struct shared *shared = context;
    for (uint32_t i = 0; i < VARIANTS; i++) {
        shaderd_result result = variant(shared->compiler, shared->module, i + 1);
        shared->wrong += result.status != SHADERD_OK ||
                         result.size_bytes != shared->expected[i].size_bytes ||
                         memcmp(result.data, shared->expected[i].data, result.size_bytes) != 0;
        shaderd_result_release(&result);
        if (i % 16 == 0)
            shaderd_compiler_trim(shared->compiler);
    }
    return NULL;
}

static void threads_share_a_compiler_and_a_module(void **state)
{
    (void)state;
    struct heap heap = {0, -1};
    struct shared shared = {0};
    assert_int_equal(create(&heap, &shared.compiler), SHADERD_OK);
    assert_int_equal(shaderd_compiler_module_open(shared.compiler, shader.words, shader.size_bytes,
                                                  &shared.module),
                     SHADERD_OK);
    for (uint32_t i = 0; i < VARIANTS; i++)
        shared.expected[i] = variant(shared.compiler, NULL, i + 1);
    assert_memory_not_equal(shared.expected[0].data, shared.expected[24].data,
                            shared.expected[0].size_bytes);

    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, make_variants, &shared), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(shared.wrong, 0);

    shaderd_compiler_free(shared.compiler);
    shaderd_module_close(shared.module);
    assert_int_equal(heap.live, VARIANTS);
    for (size_t i = 0; i < VARIANTS; i++) {
        assert_ptr_equal(shared.expected[i].user_data, &shader);
        shaderd_result_release(&shared.expected[i]);
    }
    assert_int_equal(heap.live, 0);
}

static shaderd_status make_one_variant(struct heap *heap)
{
    shaderd_compiler *compiler;
    shaderd_module *module = NULL;
    shaderd_status status = create(heap, &compiler);
    if (status == SHADERD_OK)
        status = shaderd_compiler_module_open(compiler, shader.words, shader.size_bytes, &module);
    if (status == SHADERD_OK) {
        shaderd_result result = variant(compiler, module, 24);
        status = result.status;
        shaderd_result_release(&result);
    }
    shaderd_module_close(module);
    shaderd_compiler_free(compiler);
    return status;
}

#define OP(name, ...) (1 + COUNT_OF(((uint32_t[]){__VA_ARGS__}))) << 16 | SpvOp##name, __VA_ARGS__
#define BARE(name) 1 << 16 | SpvOp##name

/* clang-format off */
enum { VOID = 1, PROCEDURE, FLOAT, SAMPLER, TO_IN, TO_OUT, TO_SAMPLER, POSITION, IDLE, SENT, RECEIVED,
       COLOR, BOUND_SAMPLER, VERTEX, FRAGMENT, LOCAL, ID_BOUND = LOCAL + 5 };

/* The vertex stage copies its input to locations 0 and 3, and the fragment stage reads only 3. */
static const uint32_t two_stages[] = {
    SpvMagicNumber, 0x10000, 0, ID_BOUND, 0,
    OP(Capability, SpvCapabilityShader),
    OP(MemoryModel, SpvAddressingModelLogical, SpvMemoryModelGLSL450),
    OP(EntryPoint, SpvExecutionModelVertex, VERTEX, 'v', POSITION, IDLE, SENT),
    OP(EntryPoint, SpvExecutionModelFragment, FRAGMENT, 'f', RECEIVED, COLOR),
    OP(ExecutionMode, FRAGMENT, SpvExecutionModeOriginUpperLeft),
    OP(Decorate, POSITION, SpvDecorationLocation, 2),
    OP(Decorate, IDLE, SpvDecorationLocation, 0),
    OP(Decorate, SENT, SpvDecorationLocation, 3),
    OP(Decorate, RECEIVED, SpvDecorationLocation, 3),
    OP(Decorate, COLOR, SpvDecorationLocation, 0),
    OP(Decorate, BOUND_SAMPLER, SpvDecorationDescriptorSet, 0),
    OP(Decorate, BOUND_SAMPLER, SpvDecorationBinding, 5),
    OP(TypeVoid, VOID),
    OP(TypeFunction, PROCEDURE, VOID),
    OP(TypeFloat, FLOAT, 32),
    OP(TypeSampler, SAMPLER),
    OP(TypePointer, TO_IN, SpvStorageClassInput, FLOAT),
    OP(TypePointer, TO_OUT, SpvStorageClassOutput, FLOAT),
    OP(TypePointer, TO_SAMPLER, SpvStorageClassUniformConstant, SAMPLER),
    OP(Variable, TO_IN, POSITION, SpvStorageClassInput),
    OP(Variable, TO_OUT, IDLE, SpvStorageClassOutput),
    OP(Variable, TO_OUT, SENT, SpvStorageClassOutput),
    OP(Variable, TO_IN, RECEIVED, SpvStorageClassInput),
    OP(Variable, TO_OUT, COLOR, SpvStorageClassOutput),
    OP(Variable, TO_SAMPLER, BOUND_SAMPLER, SpvStorageClassUniformConstant),
    OP(Function, VOID, VERTEX, 0, PROCEDURE),
    OP(Label, LOCAL),
    OP(Load, FLOAT, LOCAL + 1, POSITION),
    OP(Store, IDLE, LOCAL + 1),
    OP(Store, SENT, LOCAL + 1),
    BARE(Return), BARE(FunctionEnd),
    OP(Function, VOID, FRAGMENT, 0, PROCEDURE),
    OP(Label, LOCAL + 2),
    OP(Load, FLOAT, LOCAL + 3, RECEIVED),
    OP(Store, COLOR, LOCAL + 3),
    OP(Load, SAMPLER, LOCAL + 4, BOUND_SAMPLER),
    BARE(Return), BARE(FunctionEnd),
};
/* clang-format on */

static void assert_linked(const shaderd_result *result)
{
    const shaderd_linked *linked = shaderd_linked_view(result->data, result->size_bytes);
    assert_non_null(linked);
    assert_int_equal(linked->stage_count, 2);
    assert_int_equal(linked->stages[0].stage, VK_SHADER_STAGE_FRAGMENT_BIT);
    assert_string_equal(shaderd_linked_entry_name(linked, 1), "v");
    assert_int_equal(*(const uint32_t *)shaderd_linked_output(linked, 1), SpvMagicNumber);

    const shaderd_reflection *r = shaderd_linked_reflection(linked);
    const shaderd_reflect_entry *vertex = &shaderd_reflect_entries(r)[linked->stages[1].entry];
    assert_int_equal(vertex->outputs.count, 1);
    assert_int_equal(shaderd_reflect_variables(r, vertex->outputs)->location, 0);
    uint32_t count;
    assert_int_equal(shaderd_reflect_vertex_attributes(r, &count)->location, 2);
    const shaderd_reflect_layout_binding *binding = shaderd_reflect_layout_bindings(r, &count);
    assert_int_equal(count, 1);
    assert_int_equal(binding->set, 1);
    assert_int_equal(binding->binding, 9);
}

static shaderd_status link_one_pipeline(struct heap *heap)
{
    shaderd_compiler *compiler;
    shaderd_module *pipeline = NULL;
    const shaderd_pipeline_stage stages[] = {
        {.code = two_stages, .size_bytes = sizeof two_stages, .entry_name = "f"},
        {.code = two_stages, .size_bytes = sizeof two_stages, .entry_name = "v"},
    };
    shaderd_status status = create(heap, &compiler);
    if (status == SHADERD_OK)
        status = shaderd_compiler_pipeline_open(compiler, stages, COUNT_OF(stages), &pipeline);
    if (status == SHADERD_OK)
        status = shaderd_module_rebind(pipeline, &(shaderd_rebind){0, 5, 1, 9}, 1);
    if (status == SHADERD_OK) {
        shaderd_request request = {
            .module = pipeline, .emit = SHADERD_EMIT_SPIRV, .flags = SHADERD_KEEP_BINDINGS};
        shaderd_result result;
        status = shaderd_compiler_compile(compiler, &request, &result);
        if (status == SHADERD_OK)
            assert_linked(&result);
        shaderd_result_release(&result);
    }
    shaderd_module_close(pipeline);
    shaderd_compiler_free(compiler);
    return status;
}

static void fail_each_allocation(shaderd_status (*work)(struct heap *))
{
    for (long failing = 0;; failing++) {
        struct heap heap = {0, failing};
        shaderd_status status = work(&heap);
        assert_int_equal(heap.live, 0);
        assert_int_equal(status, heap.until_failure < 0 ? SHADERD_OUT_OF_MEMORY : SHADERD_OK);
        if (status == SHADERD_OK) {
            assert_true(failing > 5);
            return;
        }
    }
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    fail_each_allocation(make_one_variant);
    fail_each_allocation(link_one_pipeline);
}

static void assert_refused(shaderd_compiler *compiler, shaderd_request request,
                           shaderd_status status, const char *words)
{
    shaderd_result result;
    assert_int_equal(shaderd_compiler_compile(compiler, &request, &result), status);
    assert_null(result.data);
    assert_non_null(strstr(result.message, words));
    shaderd_result_release(&result);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    shaderd_compiler *compiler;
    shaderd_compiler_config half = {.allocator.allocate = heap_allocate};
    assert_int_equal(shaderd_compiler_create(&half, &compiler), SHADERD_INVALID_ARGUMENT);
    assert_null(compiler);
    assert_non_null(strstr(shaderd_last_error(), "allocator"));
    assert_refused(NULL, (shaderd_request){0}, SHADERD_INVALID_ARGUMENT, "NULL");

    assert_int_equal(shaderd_compiler_create(NULL, &compiler), SHADERD_OK);
    assert_refused(compiler, (shaderd_request){0}, SHADERD_INVALID_MODULE, "empty");
    assert_refused(compiler, (shaderd_request){.size_bytes = 4}, SHADERD_INVALID_ARGUMENT, "NULL");
    assert_refused(compiler, (shaderd_request){.emit = 31}, SHADERD_INVALID_OPTIONS, "output");
    assert_refused(compiler, (shaderd_request){.code = "", .size_bytes = 1u << 30},
                   SHADERD_LIMIT_EXCEEDED, "64 MiB");
    assert_refused(compiler,
                   (shaderd_request){.code = shader.words,
                                     .size_bytes = shader.size_bytes,
                                     .entry_name = "absent"},
                   SHADERD_INVALID_OPTIONS, "absent");
    shaderd_compiler_free(compiler);
}

int main(void)
{
    shader = file_read(TEST_SHADER);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_compiler_and_a_module),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(mistakes_are_named),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(shader.words);
    return failures;
}
