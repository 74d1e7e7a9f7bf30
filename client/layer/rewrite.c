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
    bool is_linked;
};

/* Requests, and room for their results. */
struct batch {
    size_t count;
    shaderd_request *requests;
    shaderd_result *results;
};

/* The shaders of a pipeline that is to be linked. */
struct group {
    size_t first, count;
};

/* One allocation, with every array. */
struct rewrite {
    struct device *device;
    struct tally *tally;
    void *infos;
    VkPipelineShaderStageCreateInfo *spare_stages;

    size_t count;
    shaderd_request *requests;
    struct slot *slots;

    struct batch apart; /* The shaders that no link serves, in order. */
    struct batch links; /* Each request owns its module. */
    struct group *groups;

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
    size_t link_count = device->settings.link ? shader_count / 2 : 0;
    size_t requests =
        reserve(&total_bytes, (2 * shader_count + link_count) * sizeof(shaderd_request));
    size_t results = reserve(&total_bytes, (shader_count + link_count) * sizeof(shaderd_result));
    size_t groups = reserve(&total_bytes, link_count * sizeof(struct group));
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
        .slots = (void *)(memory + slots),
        .groups = (void *)(memory + groups),
    };
    rewrite->apart =
        (struct batch){0, rewrite->requests + shader_count, (void *)(memory + results)};
    rewrite->links = (struct batch){0, rewrite->apart.requests + shader_count,
                                    rewrite->apart.results + shader_count};
    return rewrite;
}

static void release_results(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        shaderd_result_release(&batch->results[i]);
}

void rewrite_free(struct rewrite *rewrite)
{
    if (!rewrite)
        return;
    for (size_t i = 0; i < rewrite->count; i++) {
        const struct device *device = rewrite->device;
        if (rewrite->slots[i].module)
            device->next.DestroyShaderModule(device->handle, rewrite->slots[i].module, NULL);
    }
    release_results(&rewrite->apart);
    release_results(&rewrite->links);
    for (size_t i = 0; i < rewrite->links.count; i++)
        shaderd_module_close(rewrite->links.requests[i].module);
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

static void add_link(struct rewrite *rewrite, struct group group)
{
    shaderd_pipeline_stage stages[SHADERD_MAX_STAGES];
    const shaderd_request *own = rewrite->requests + group.first;
    for (size_t i = 0; i < group.count; i++)
        stages[i] = (shaderd_pipeline_stage){.code = own[i].code,
                                             .size_bytes = own[i].size_bytes,
                                             .module = own[i].module,
                                             .entry_name = own[i].entry_name,
                                             .entry_stage = own[i].entry_stage,
                                             .specialization = own[i].specialization};
    shaderd_request request = {.emit = own->emit,
                               .flags = own->flags | SHADERD_OPTIMIZE,
                               .disabled_passes = own->disabled_passes,
                               .timeout_ms = own->timeout_ms};
    if (shaderd_pipeline_open(rewrite->device->client, stages, group.count, &request.module) !=
        SHADERD_OK) {
        tally_unlinked(rewrite->tally, shaderd_last_error());
        return;
    }
    rewrite->groups[rewrite->links.count] = group;
    rewrite->links.requests[rewrite->links.count++] = request;
}

void rewrite_add_pipeline(struct rewrite *rewrite, const VkPipelineShaderStageCreateInfo **stages,
                          uint32_t count)
{
    size_t first = rewrite->count;
    rewrite_add_stages(rewrite, stages, count);
    /* A stage that stays as it is would not fit the others. */
    if (rewrite->device->settings.link && rewrite->count - first == count && count >= 2 &&
        count <= SHADERD_MAX_STAGES)
        add_link(rewrite, (struct group){first, count});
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

static bool fill_slot(struct device *device, struct slot *slot, const void *code, size_t size_bytes)
{
    if (slot->object) {
        slot->object->pCode = code;
        slot->object->codeSize = size_bytes;
        return true;
    }
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = size_bytes,
        .pCode = code,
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

static bool needs_daemon(const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->results[i].status == SHADERD_BUSY)
            return true;
    return false;
}

static void compile_within(const struct device *device, struct batch *batch, uint32_t patience_ms)
{
    release_results(batch);
    compile_batch_within(device->client, batch->requests, batch->count, batch->results,
                         patience_ms);
}

/* Returns false if it is put off. */
static bool compile(const struct device *device, struct batch *batch, enum haste haste)
{
    compile_within(device, batch, haste == HASTE_NONE ? device->settings.timeout_ms : 0);
    if (haste == HASTE_SOME && needs_daemon(batch)) /* The other pipelines need their shaders. */
        compile_within(device, batch, device->settings.timeout_ms);
    return haste != HASTE_ALL || !needs_daemon(batch);
}

/* NULL if the stages were not linked. */
static const shaderd_linked *linked_of(const shaderd_result *result, struct group group)
{
    const shaderd_linked *linked = shaderd_linked_view(result->data, result->size_bytes);
    return linked && linked->stage_count == group.count ? linked : NULL;
}

static void gather_unlinked(struct rewrite *rewrite)
{
    for (size_t link = 0; link < rewrite->links.count; link++)
        for (size_t i = 0; i < rewrite->groups[link].count; i++)
            rewrite->slots[rewrite->groups[link].first + i].is_linked =
                linked_of(&rewrite->links.results[link], rewrite->groups[link]);
    for (size_t i = 0; i < rewrite->count; i++)
        if (!rewrite->slots[i].is_linked)
            rewrite->apart.requests[rewrite->apart.count++] = rewrite->requests[i];
}

static void count_replaced(struct rewrite *rewrite, const shaderd_result *result, size_t count)
{
    *(result->origin == SHADERD_ORIGIN_COMPILED ? &rewrite->compiled : &rewrite->cached) += count;
}

/* Linked stages fit only each other, so either all go in or none. */
static bool fill_group(struct device *device, struct slot *slots, const shaderd_linked *linked)
{
    VkPipelineShaderStageCreateInfo originals[SHADERD_MAX_STAGES];
    for (uint32_t i = 0; i < linked->stage_count; i++) {
        originals[i] = *slots[i].stage;
        if (fill_slot(device, &slots[i], shaderd_linked_output(linked, i),
                      linked->stages[i].size_bytes))
            continue;
        while (i-- > 0)
            *slots[i].stage = originals[i];
        return false;
    }
    return true;
}

static void use_link(struct rewrite *rewrite, struct group group, const shaderd_result *result)
{
    const shaderd_linked *linked = linked_of(result, group);
    if (!linked) {
        tally_unlinked(rewrite->tally, result->message);
        return;
    }
    inspect_dump_linked(rewrite->device, rewrite->requests + group.first, linked);
    if (!fill_group(rewrite->device, rewrite->slots + group.first, linked)) {
        rewrite_pass_through(rewrite, CAUSE_DRIVER, group.count, "vkCreateShaderModule failed");
        return;
    }
    count_replaced(rewrite, result, group.count);
    tally_add(rewrite->tally, linked, 1);
}

static void use_result(struct rewrite *rewrite, size_t index, const shaderd_result *result)
{
    inspect_dump(rewrite->device, &rewrite->requests[index], result);
    if (result->status != SHADERD_OK)
        rewrite_pass_through(rewrite, cause_of(result->status), 1, result->message);
    else if (!fill_slot(rewrite->device, &rewrite->slots[index], result->data, result->size_bytes))
        rewrite_pass_through(rewrite, CAUSE_DRIVER, 1, "vkCreateShaderModule failed");
    else
        count_replaced(rewrite, result, 1);
}

void rewrite_compile(struct rewrite *rewrite, enum haste haste)
{
    rewrite->is_put_off = !compile(rewrite->device, &rewrite->links, haste);
    if (rewrite->is_put_off)
        return;
    gather_unlinked(rewrite);
    rewrite->is_put_off = !compile(rewrite->device, &rewrite->apart, haste);
    if (rewrite->is_put_off)
        return;
    for (size_t i = 0; i < rewrite->links.count; i++)
        use_link(rewrite, rewrite->groups[i], &rewrite->links.results[i]);
    for (size_t i = 0, next = 0; i < rewrite->count; i++)
        if (!rewrite->slots[i].is_linked)
            use_result(rewrite, i, &rewrite->apart.results[next++]);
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
