/* scenarios LAYER.so MODULE.spv NAME: plays an application, and checks what reaches the driver.
 * The module has a "main" for each stage used here. Every structure that the layer is given lies
 * in read-only memory. test_scenarios.py runs each under `shaderctl run`. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "shaderd.h"
#include "tests/harness/harness.h"
#include "tests/layer/fake_vulkan.h"

#define VERTEX VK_SHADER_STAGE_VERTEX_BIT
#define FRAGMENT VK_SHADER_STAGE_FRAGMENT_BIT
#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT
#define RAYS VK_SHADER_STAGE_RAYGEN_BIT_KHR

#define FROZEN(value) ((const __typeof__(value) *)freeze(&(value), sizeof(value)))
#define FROZEN_ARRAY(array) ((const __typeof__((array)[0]) *)freeze(array, sizeof(array)))

static VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
static uint64_t original;
static struct fake_gpu gpu;
static VkShaderModule module;

static const VkSpecializationInfo seven = {1, &(const VkSpecializationMapEntry){3, 4, 4}, 8,
                                           (const uint32_t[]){0, 7}};

static const void *freeze(const void *data, size_t size_bytes)
{
    void *copy = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memcpy(copy, data, size_bytes), size_bytes, PROT_READ);
    return copy;
}

/* What libshaderd makes of the module when asked directly. */
static uint64_t expected(VkShaderStageFlagBits stage, const VkSpecializationInfo *specialization)
{
    shaderd_request request = {
        .code = code.pCode,
        .size_bytes = code.codeSize,
        .emit = SHADERD_EMIT_SPIRV,
        .flags = SHADERD_OPTIMIZE | SHADERD_FREEZE_SPECS,
        .entry_name = "main",
        .entry_stage = (shaderd_stage)stage,
        .specialization = (const shaderd_specialization *)specialization,
    };
    shaderd_client *client;
    shaderd_result result;
    assert_int_equal(shaderd_client_create(NULL, &client), SHADERD_OK);
    assert_int_equal(shaderd_compile(client, &request, &result), SHADERD_OK);
    uint64_t code_digest = digest(result.data, result.size_bytes);
    shaderd_result_release(&result);
    shaderd_client_free(client);
    assert_int_not_equal(code_digest, original);
    return code_digest;
}

#define assert_driver_saw(...)                                                                     \
    do {                                                                                           \
        const uint64_t wanted[] = {__VA_ARGS__};                                                   \
        assert_int_equal(seen.count, COUNT_OF(wanted));                                            \
        assert_memory_equal(seen.code, wanted, sizeof wanted);                                     \
    } while (0)

static VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage,
                                                const VkSpecializationInfo *specialization)
{
    return (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = stage,
        .module = module,
        .pName = "main",
        .pSpecializationInfo = specialization,
    };
}

static VkComputePipelineCreateInfo chained_compute(const void *chain)
{
    return (VkComputePipelineCreateInfo){
        .stage = {.pNext = chain, .stage = COMPUTE, .pName = "main"}};
}

static VkPipeline pipelines[4];
#define CREATE(function, infos)                                                                    \
    CALL(&gpu, function, NULL, COUNT_OF(infos), FROZEN_ARRAY(infos), NULL, pipelines)

static bool is_strict(void)
{
    return strcmp(getenv("SHADERD_LAYER_STRICT"), "1") == 0;
}

static int set_up(void **state)
{
    (void)state;
    fake_gpu_init(&gpu);
    return CALL(&gpu, vkCreateShaderModule, FROZEN(code), NULL, &module);
}

static int tear_down(void **state)
{
    (void)state;
    CALL(&gpu, vkDestroyShaderModule, module, NULL);
    CALL(&gpu, vkDestroyShaderModule, VK_NULL_HANDLE, NULL);
    fake_gpu_finish(&gpu);
    return gpu.live_modules;
}

static void compute(void **state)
{
    (void)state;
    VkComputePipelineCreateInfo infos[] = {{.stage = stage_of(COMPUTE, NULL)},
                                           {.stage = stage_of(COMPUTE, &seven)}};
    for (int round = 0; round < 2; round++) {
        assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
        assert_driver_saw(expected(COMPUTE, NULL), expected(COMPUTE, &seven));
    }
    assert_int_not_equal(seen.code[0], seen.code[1]);
}

static void inline_modules(void **state)
{
    (void)state;
    VkBaseInStructure unknown = {(VkStructureType)1999999999, (const void *)FROZEN(code)};
    VkComputePipelineCreateInfo infos[] = {chained_compute(FROZEN(code)),
                                           chained_compute(FROZEN(unknown))};
    infos[1].stage.pSpecializationInfo = &seven;
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
    assert_driver_saw(expected(COMPUTE, NULL), expected(COMPUTE, &seven));
}

static void graphics_and_libraries(void **state)
{
    (void)state;
    VkPipelineShaderStageCreateInfo stages[] = {stage_of(VERTEX, NULL), stage_of(FRAGMENT, NULL),
                                                stage_of(FRAGMENT, &seven)};
    VkGraphicsPipelineLibraryCreateInfoEXT fragment = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, NULL,
        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
    VkGraphicsPipelineLibraryCreateInfoEXT output = fragment;
    output.flags = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
    VkPipelineLibraryCreateInfoKHR linked = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                             NULL, 1, pipelines};
    const void *ignored = (const char *)stages + 1;
    VkGraphicsPipelineCreateInfo infos[] = {
        {.stageCount = 2, .pStages = FROZEN_ARRAY(stages)},
        {.pNext = FROZEN(output), .stageCount = 1000000, .pStages = ignored},
        {.pNext = FROZEN(fragment), .stageCount = 1, .pStages = FROZEN(stages[2])},
        {.pNext = FROZEN(linked), .stageCount = 1000000, .pStages = ignored},
    };
    assert_int_equal(CREATE(vkCreateGraphicsPipelines, infos), VK_SUCCESS);
    assert_driver_saw(expected(VERTEX, NULL), expected(FRAGMENT, NULL), expected(FRAGMENT, &seven));
}

static void ray_tracing(void **state)
{
    (void)state;
    VkPipelineShaderStageCreateInfo stages[] = {stage_of(RAYS, NULL), stage_of(RAYS, &seven)};
    VkRayTracingPipelineCreateInfoKHR info = {.stageCount = 2, .pStages = FROZEN_ARRAY(stages)};
    assert_int_equal(
        CALL(&gpu, vkCreateRayTracingPipelinesKHR, NULL, NULL, 1, FROZEN(info), NULL, pipelines),
        VK_SUCCESS);
    assert_driver_saw(expected(RAYS, NULL), expected(RAYS, &seven));

    VkDeferredOperationKHR operation = (VkDeferredOperationKHR)&info;
    for (int use = 0; use < 2; use++) {
        assert_int_equal(CALL(&gpu, vkCreateRayTracingPipelinesKHR, operation, NULL, 1,
                              FROZEN(info), NULL, pipelines),
                         VK_OPERATION_DEFERRED_KHR);
        assert_int_equal(gpu.live_modules, 3);
        assert_int_equal(CALL(&gpu, vkGetDeferredOperationResultKHR, operation), VK_NOT_READY);
        assert_int_equal(CALL(&gpu, vkDeferredOperationJoinKHR, operation), VK_SUCCESS);
        assert_int_equal(CALL(&gpu, vkGetDeferredOperationResultKHR, operation), VK_SUCCESS);
        assert_driver_saw(expected(RAYS, NULL), expected(RAYS, &seven));
    }
    CALL(&gpu, vkDestroyDeferredOperationKHR, operation, NULL);
    assert_int_equal(gpu.live_modules, 1);

    VkRayTracingPipelineCreateInfoNV older[] = {{.stageCount = 1, .pStages = info.pStages}};
    assert_int_equal(CREATE(vkCreateRayTracingPipelinesNV, older), VK_SUCCESS);
    assert_driver_saw(expected(RAYS, NULL));
}

static void shader_objects(void **state)
{
    (void)state;
    VkShaderCreateInfoEXT infos[2] = {{
        .stage = FRAGMENT,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = code.codeSize,
        .pCode = code.pCode,
        .pName = "main",
        .pSpecializationInfo = &seven,
    }};
    infos[1] = infos[0];
    infos[1].codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    VkShaderEXT objects[2];
    assert_int_equal(CALL(&gpu, vkCreateShadersEXT, 2, FROZEN_ARRAY(infos), NULL, objects),
                     VK_SUCCESS);
    assert_driver_saw(expected(FRAGMENT, &seven), original);

    gpu.lacks_shader_objects = true;
    assert_null(fake_lookup(&gpu, "vkCreateShadersEXT"));
}

static void identifiers_and_binaries(void **state)
{
    (void)state;
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, 2,
        (const uint8_t *)"id"};
    VkPipelineBinaryInfoKHR binaries = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, NULL, 1, NULL};
    VkComputePipelineCreateInfo infos[] = {
        chained_compute(FROZEN(identifier)),
        {.pNext = FROZEN(binaries), .stage = stage_of(COMPUTE, NULL)},
    };
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
    assert_driver_saw(0, original);
}

static void shared_handles(void **state)
{
    (void)state;
    VkShaderModule twin;
    gpu.shared_module = module;
    CALL(&gpu, vkCreateShaderModule, &code, NULL, &twin);
    CALL(&gpu, vkDestroyShaderModule, twin, NULL);
    gpu.shared_module = VK_NULL_HANDLE;

    VkComputePipelineCreateInfo infos[] = {{.stage = stage_of(COMPUTE, NULL)}};
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
    assert_driver_saw(expected(COMPUTE, NULL));
}

static void one_bad_shader(void **state)
{
    (void)state;
    VkComputePipelineCreateInfo infos[] = {{.stage = stage_of(COMPUTE, NULL)},
                                           {.stage = stage_of(COMPUTE, NULL)}};
    infos[0].stage.pName = "absent";
    pipelines[0] = pipelines[1] = (VkPipeline)infos;
    VkResult result = CREATE(vkCreateComputePipelines, infos);
    if (is_strict()) {
        assert_int_equal(result, VK_ERROR_UNKNOWN);
        assert_true(seen.calls == 0 && !pipelines[0] && !pipelines[1]);
    } else {
        assert_int_equal(result, VK_SUCCESS);
        assert_driver_saw(original, expected(COMPUTE, NULL));
    }
}

static void driver_objects(void **state)
{
    (void)state;
    gpu.only_accepts = original;
    VkComputePipelineCreateInfo infos[] = {{.stage = stage_of(COMPUTE, NULL)},
                                           {.stage = stage_of(COMPUTE, &seven)}};
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
    assert_driver_saw(original, original);
    assert_int_equal(seen.calls, 2);
    assert_int_equal(gpu.live_objects, 2);
}

static void no_answer(void **state)
{
    (void)state;
    VkComputePipelineCreateInfo infos[] = {{.stage = stage_of(COMPUTE, &seven)}};
    for (int round = 0; round < 3; round++) {
        assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
        assert_driver_saw(expected(COMPUTE, &seven));
    }
}

static void deferred_failure(void **state)
{
    (void)state;
    gpu.only_accepts = original;
    VkPipelineShaderStageCreateInfo stage = stage_of(RAYS, NULL);
    VkRayTracingPipelineCreateInfoKHR info = {.stageCount = 1, .pStages = FROZEN(stage)};
    VkDeferredOperationKHR operation = (VkDeferredOperationKHR)&info;
    assert_int_equal(CALL(&gpu, vkCreateRayTracingPipelinesKHR, operation, NULL, 1, FROZEN(info),
                          NULL, pipelines),
                     VK_OPERATION_DEFERRED_KHR);

    /* Once the join returns, the application may free its infos. */
    assert_int_equal(CALL(&gpu, vkDeferredOperationJoinKHR, operation), VK_SUCCESS);
    assert_driver_saw(is_strict() ? expected(RAYS, NULL) : original);
    for (int look = 0; look < 2; look++)
        assert_int_equal(CALL(&gpu, vkGetDeferredOperationResultKHR, operation),
                         is_strict() ? VK_ERROR_INVALID_SHADER_NV : VK_SUCCESS);
    assert_int_equal(seen.calls, is_strict() ? 1 : 2);
    assert_int_equal(gpu.live_objects, 1);

    CALL(&gpu, vkCopyAccelerationStructureKHR, operation, NULL);
    assert_int_equal(CALL(&gpu, vkGetDeferredOperationResultKHR, operation),
                     VK_ERROR_INVALID_SHADER_NV);
}

static void assert_name_arrives(const VkComputePipelineCreateInfo *info, const char *name)
{
    assert_int_equal(CALL(&gpu, vkCreateComputePipelines, NULL, 1, info, NULL, pipelines),
                     VK_SUCCESS);
    assert_driver_saw(expected(COMPUTE, NULL));
    assert_string_equal(seen.names[0], name);
}

static void debug_names(void **state)
{
    (void)state;
    VkComputePipelineCreateInfo info = {.stage = stage_of(COMPUTE, NULL)};
    char text[] = "sky";
    VkDebugUtilsObjectNameInfoEXT name = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, text};
    CALL(&gpu, vkSetDebugUtilsObjectNameEXT, &name);
    text[0] = 'w';
    assert_name_arrives(&info, "sky");

    name.pObjectName = NULL;
    CALL(&gpu, vkSetDebugUtilsObjectNameEXT, &name);
    assert_name_arrives(&info, "");

    VkDebugMarkerObjectNameInfoEXT marker = {.objectType =
                                                 VK_DEBUG_REPORT_OBJECT_TYPE_SHADER_MODULE_EXT,
                                             .object = (uint64_t)module,
                                             .pObjectName = "sea"};
    CALL(&gpu, vkDebugMarkerSetObjectNameEXT, &marker);
    assert_name_arrives(&info, "marker sea");

    name.pNext = FROZEN(code);
    name.pObjectName = "inline";
    info = chained_compute(FROZEN(name));
    assert_name_arrives(&info, "inline");
}

static void keys_and_binaries(void **state)
{
    (void)state;
    VkComputePipelineCreateInfo infos[] = {{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .stage = stage_of(COMPUTE, &seven)}};
    VkPipelineCreateInfoKHR description = {.pNext = (void *)FROZEN_ARRAY(infos)};
    VkPipelineBinaryKeyKHR key = {0}, again = {0};
    assert_int_equal(CALL(&gpu, vkGetPipelineKeyKHR, FROZEN(description), &key), VK_SUCCESS);
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
    assert_driver_saw(expected(COMPUTE, &seven));
    assert_memory_equal(key.key, seen.code, sizeof seen.code[0]);

    VkPipelineBinaryCreateInfoKHR binaries = {.pPipelineCreateInfo = FROZEN(description)};
    assert_int_equal(CALL(&gpu, vkCreatePipelineBinariesKHR, FROZEN(binaries), NULL, NULL),
                     VK_SUCCESS);
    assert_driver_saw(expected(COMPUTE, &seven));
    binaries = (VkPipelineBinaryCreateInfoKHR){.pipeline = pipelines[0]};
    assert_int_equal(CALL(&gpu, vkCreatePipelineBinariesKHR, FROZEN(binaries), NULL, NULL),
                     VK_SUCCESS);
    assert_int_equal(seen.count, 0);

    assert_int_equal(CALL(&gpu, vkGetPipelineKeyKHR, NULL, &key), VK_SUCCESS);
    assert_memory_not_equal(key.key, again.key, key.keySize);
    assert_int_equal(CALL(&gpu, vkGetPipelineKeyKHR, NULL, &again), VK_SUCCESS);
    assert_memory_equal(key.key, again.key, key.keySize);
}

/* Asks in both ways of giving the flag, while the daemon in $STOPPED_PID is stopped. */
static void ask_hastily(VkResult wanted)
{
    VkPipelineCreateFlags2CreateInfoKHR wide = {
        VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, NULL,
        VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT};
    VkComputePipelineCreateInfo infos[] = {
        {.flags = (VkFlags)wide.flags, .stage = stage_of(COMPUTE, NULL)},
        {.pNext = FROZEN(wide), .stage = stage_of(COMPUTE, &seven)}};
    pid_t daemon = (pid_t)strtol(getenv("STOPPED_PID"), NULL, 10);
    assert_int_equal(kill(daemon, SIGSTOP), 0);
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), wanted);
    kill(daemon, SIGCONT);
}

static void hasty(void **state)
{
    (void)state;
    ask_hastily(VK_SUCCESS);
    assert_driver_saw(expected(COMPUTE, NULL), expected(COMPUTE, &seven));
}

static void hasty_with_another_build(void **state)
{
    (void)state;
    ask_hastily(VK_PIPELINE_COMPILE_REQUIRED);
    assert_true(seen.calls == 0 && !pipelines[0] && !pipelines[1]);
}

static void skipped(void **state)
{
    (void)state;
    VkComputePipelineCreateInfo infos[] = {{.stage = stage_of(COMPUTE, &seven)},
                                           chained_compute(FROZEN(code))};
    assert_int_equal(CREATE(vkCreateComputePipelines, infos), VK_SUCCESS);
    assert_driver_saw(original, original);
}

enum { THREADS = 6, ROUNDS = 50 };

/* Alternates between a device of its own and the shared one. Counts its wrong results. */
static void *churn(void *wanted)
{
    struct fake_gpu own = {0};
    fake_gpu_init(&own);
    size_t *wrong = allocate(1, sizeof *wrong);
    for (int round = 0; round < ROUNDS; round++) {
        struct fake_gpu *target = round % 2 ? &own : &gpu;
        VkComputePipelineCreateInfo info = {.stage = stage_of(COMPUTE, &seven)};
        VkPipeline pipeline;
        CALL(target, vkCreateShaderModule, &code, NULL, &info.stage.module);
        CALL(target, vkCreateComputePipelines, NULL, 1, &info, NULL, &pipeline);
        CALL(target, vkDestroyShaderModule, info.stage.module, NULL);
        *wrong += seen.code[0] != *(uint64_t *)wanted;
    }
    fake_gpu_finish(&own);
    return wrong;
}

static void threads(void **state)
{
    (void)state;
    uint64_t wanted = expected(COMPUTE, &seven);
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i], NULL, churn, &wanted), 0);
    for (int i = 0; i < THREADS; i++) {
        void *wrong;
        pthread_join(workers[i], &wrong);
        assert_int_equal(*(size_t *)wrong, 0);
        free(wrong);
    }
}

#define SCENARIO(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    fake_load_layer(argv[1]);
    struct file file = file_read(argv[2]);
    code.pCode = freeze(file.words, file.size_bytes);
    code.codeSize = file.size_bytes;
    original = digest(code.pCode, code.codeSize);
    free(file.words);

    const struct CMUnitTest scenarios[] = {
        SCENARIO(compute),
        SCENARIO(inline_modules),
        SCENARIO(graphics_and_libraries),
        SCENARIO(ray_tracing),
        SCENARIO(shader_objects),
        SCENARIO(identifiers_and_binaries),
        SCENARIO(shared_handles),
        SCENARIO(one_bad_shader),
        SCENARIO(driver_objects),
        SCENARIO(no_answer),
        SCENARIO(threads),
        SCENARIO(deferred_failure),
        SCENARIO(debug_names),
        SCENARIO(keys_and_binaries),
        SCENARIO(hasty),
        SCENARIO(hasty_with_another_build),
        SCENARIO(skipped),
    };
    cmocka_set_test_filter(argv[3]);
    return cmocka_run_group_tests(scenarios, NULL, NULL);
}
