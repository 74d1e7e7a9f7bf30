/* Replaces shaders in copies of the application's structures, which themselves are only read.
 *
 * Each stage keeps its VkSpecializationInfo. The new code has no constants left for it to set, and
 * Vulkan ignores such entries, so a stage is right whichever code the driver ends up with. */
#include "client/layer/rewrite.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/layer/inspect.h"
#include "client/layer/modules.h"
#include "client/lib/compile.h"

/* An original shader can differ from its replacement in the last bit, and Vulkan promises that
 * equal pipelines give equal results. So the time that a compile takes must never choose between
 * them. */
#define NO_DEADLINE_MS UINT32_MAX

_Static_assert(sizeof(shaderd_specialization) == sizeof(VkSpecializationInfo) &&
                   sizeof(shaderd_specialization_entry) == sizeof(VkSpecializationMapEntry),
               "Vulkan's specialization is passed on as it is");

/* Where a request's result goes. */
struct slot {
    VkPipelineShaderStageCreateInfo *stage; /* Either this */
    VkShaderCreateInfoEXT *object;          /* or this. */
    VkShaderModule module;                  /* Made here for `stage`, and owned. */
};

/* One allocation, with every array. */
struct rewrite {
    struct device *device;
    struct tally *tally;
    void *infos;
    VkPipelineShaderStageCreateInfo *spare_stages;

    size_t count;
    shaderd_request *requests;
    shaderd_result *results;
    struct slot *slots;

    size_t compiled, cached, passed_through;
    bool is_put_off;
};

/* Returns where the next array starts in the allocation. */
static size_t reserve(size_t *total_bytes, size_t size_bytes)
{
    size_t offset = (*total_bytes + _Alignof(max_align_t) - 1) & -_Alignof(max_align_t);
    *total_bytes = offset + size_bytes;
    return offset;
}

struct rewrite *rewrite_create(struct device *device, struct tally *tally, const void *infos,
                               size_t infos_bytes, size_t shader_count)
{
    size_t total_bytes = sizeof(struct rewrite);
    size_t copy = reserve(&total_bytes, infos_bytes);
    size_t stages = reserve(&total_bytes, shader_count * sizeof(VkPipelineShaderStageCreateInfo));
    size_t requests = reserve(&total_bytes, shader_count * sizeof(shaderd_request));
    size_t results = reserve(&total_bytes, shader_count * sizeof(shaderd_result));
    size_t slots = reserve(&total_bytes, shader_count * sizeof(struct slot));
    char *memory = calloc(1, total_bytes);
    if (!memory)
        return NULL;

    struct rewrite *rewrite = (struct rewrite *)memory;
    *rewrite = (struct rewrite){
        .device = device,
        .tally = tally,
        .infos = memcpy(memory + copy, infos, infos_bytes),
        .spare_stages = (void *)(memory + stages),
        .requests = (void *)(memory + requests),
        .results = (void *)(memory + results),
        .slots = (void *)(memory + slots),
    };
    return rewrite;
}

void rewrite_free(struct rewrite *rewrite)
{
    for (size_t i = 0; rewrite && i < rewrite->count; i++) {
        const struct device *device = rewrite->device;
        if (rewrite->slots[i].module)
            device->next.DestroyShaderModule(device->handle, rewrite->slots[i].module, NULL);
        shaderd_result_release(&rewrite->results[i]);
    }
    free(rewrite);
}

void *rewrite_infos(struct rewrite *rewrite)
{
    return rewrite->infos;
}

void rewrite_pass_through(struct rewrite *rewrite, enum cause cause, size_t count, const char *why)
{
    rewrite->passed_through += count;
    tally_pass_through(rewrite->tally, cause, count, why);
}

bool rewrite_is_put_off(const struct rewrite *rewrite)
{
    return rewrite->is_put_off;
}

bool rewrite_is_refused(const struct rewrite *rewrite)
{
    return rewrite->device->settings.strict && rewrite->passed_through > 0;
}

static void add_request(struct rewrite *rewrite, struct slot slot, shaderd_request request)
{
    const struct device *device = rewrite->device;
    request.emit = SHADERD_EMIT_SPIRV;
    /* By now a constant that was given no value has its default for good. */
    request.flags = device->settings.flags | SHADERD_FREEZE_SPECS;
    request.disabled_passes = device->settings.disabled_passes;
    request.timeout_ms = NO_DEADLINE_MS;
    if (inspect_skips(device, &request)) {
        inspect_dump(device, &request, NULL);
        tally_add(rewrite->tally, skipped, 1);
        return;
    }
    rewrite->slots[rewrite->count] = slot;
    rewrite->requests[rewrite->count++] = request;
}

static bool is_given_by_identifier(const VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    return identifier && identifier->identifierSize > 0;
}

void rewrite_add_stage(struct rewrite *rewrite, VkPipelineShaderStageCreateInfo *stage)
{
    shaderd_request request = {
        .entry_name = stage->pName,
        .entry_stage = (shaderd_stage)stage->stage,
        .specialization = (const shaderd_specialization *)stage->pSpecializationInfo,
    };
    const VkShaderModuleCreateInfo *inline_module =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    if (stage->module) {
        request.module = modules_find(rewrite->device, stage->module);
    } else if (inline_module) {
        request.code = inline_module->pCode;
        request.size_bytes = inline_module->codeSize;
    }

    if (is_given_by_identifier(stage))
        tally_add(rewrite->tally, left_alone, 1);
    else if (request.module || request.code)
        add_request(rewrite, (struct slot){.stage = stage}, request);
    else
        rewrite_pass_through(rewrite, CAUSE_OTHER, 1, "a module too large to keep a copy of");
}

void rewrite_add_stages(struct rewrite *rewrite, const VkPipelineShaderStageCreateInfo **stages,
                        uint32_t count)
{
    VkPipelineShaderStageCreateInfo *copies = rewrite->spare_stages;
    rewrite->spare_stages += count;
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = (*stages)[i];
        rewrite_add_stage(rewrite, &copies[i]);
    }
    *stages = copies;
}

void rewrite_add_object(struct rewrite *rewrite, VkShaderCreateInfoEXT *object)
{
    shaderd_request request = {
        .code = object->pCode,
        .size_bytes = object->codeSize,
        .entry_name = object->pName,
        .entry_stage = (shaderd_stage)object->stage,
        .specialization = (const shaderd_specialization *)object->pSpecializationInfo,
    };
    if (object->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT)
        add_request(rewrite, (struct slot){.object = object}, request);
    else
        tally_add(rewrite->tally, left_alone, 1);
}

static bool fill_slot(struct device *device, struct slot *slot, const shaderd_result *result)
{
    if (slot->object) {
        slot->object->pCode = result->data;
        slot->object->codeSize = result->size_bytes;
        return true;
    }
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = result->size_bytes,
        .pCode = result->data,
    };
    VkShaderModule module;
    if (device->next.CreateShaderModule(device->handle, &info, NULL, &module) != VK_SUCCESS)
        return false;
    modules_pass_name(device, slot->stage, module);
    slot->stage->module = slot->module = module;

    /* A stage's module takes precedence over code in its chain. That is as well, since a link
     * behind others cannot be taken out without copying structures of unknown size. */
    const VkBaseInStructure *first = slot->stage->pNext;
    if (first && first->sType == VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)
        slot->stage->pNext = first->pNext;
    return true;
}

static enum cause cause_of(shaderd_status status)
{
    switch (status) {
    case SHADERD_INVALID_MODULE:
    case SHADERD_INVALID_OPTIONS:
    case SHADERD_LIMIT_EXCEEDED:
        return CAUSE_REFUSED;
    default:
        return CAUSE_OTHER;
    }
}

static bool needs_daemon(const struct rewrite *rewrite)
{
    for (size_t i = 0; i < rewrite->count; i++)
        if (rewrite->results[i].status == SHADERD_BUSY)
            return true;
    return false;
}

static void compile_within(struct rewrite *rewrite, uint32_t patience_ms)
{
    for (size_t i = 0; i < rewrite->count; i++)
        shaderd_result_release(&rewrite->results[i]);
    compile_batch_within(rewrite->device->client, rewrite->requests, rewrite->count,
                         rewrite->results, patience_ms);
}

void rewrite_compile(struct rewrite *rewrite, enum haste haste)
{
    struct device *device = rewrite->device;
    compile_within(rewrite, haste == HASTE_NONE ? device->settings.timeout_ms : 0);
    if (haste == HASTE_SOME && needs_daemon(rewrite)) /* The other pipelines need their shaders. */
        compile_within(rewrite, device->settings.timeout_ms);
    rewrite->is_put_off = haste == HASTE_ALL && needs_daemon(rewrite);

    for (size_t i = 0; i < rewrite->count && !rewrite->is_put_off; i++) {
        const shaderd_result *result = &rewrite->results[i];
        inspect_dump(device, &rewrite->requests[i], result);
        if (result->status != SHADERD_OK)
            rewrite_pass_through(rewrite, cause_of(result->status), 1, result->message);
        else if (!fill_slot(device, &rewrite->slots[i], result))
            rewrite_pass_through(rewrite, CAUSE_DRIVER, 1, "vkCreateShaderModule failed");
        else if (result->origin == SHADERD_ORIGIN_COMPILED)
            rewrite->compiled++;
        else
            rewrite->cached++;
    }
}

size_t rewrite_settle(struct rewrite *rewrite, VkResult driver_result)
{
    size_t replaced = rewrite->compiled + rewrite->cached;
    if (driver_result < 0) {
        char why[48];
        snprintf(why, sizeof why, "the driver returned VkResult %d", driver_result);
        rewrite_pass_through(rewrite, CAUSE_DRIVER, replaced, why);
    } else {
        tally_add(rewrite->tally, compiled, rewrite->compiled);
        tally_add(rewrite->tally, cached, rewrite->cached);
    }
    return replaced;
}
