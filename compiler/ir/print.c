#include "compiler/ir/print.h"

#include "compiler/ir/serialize.h"
#include "formats/ir/blob.h"

struct output {
    struct job *job;
    VECTOR(struct bytes) pieces;
    size_t size;
};

static bool append(void *context, const char *text, size_t size_bytes)
{
    struct output *output = context;
    output->size += size_bytes;
    if (output->size > INT32_MAX / 2)
        job_fail(output->job, SHADERD_LIMIT_EXCEEDED, "the text would exceed 1 GiB");
    const void *copy = memcpy(job_scratch(output->job, size_bytes), text, size_bytes);
    *vector_push(output->job, &output->pieces) = (struct bytes){copy, size_bytes};
    return true;
}

static struct bytes join(const struct output *output)
{
    char *text = job_allocate(output->job, output->size), *end = text;
    for (size_t i = 0; i < output->pieces.count; i++) {
        memcpy(end, output->pieces.items[i].data, output->pieces.items[i].size);
        end += output->pieces.items[i].size;
    }
    return (struct bytes){text, output->size};
}

static struct bytes print(struct job *job, struct bytes blob, shaderd_emit form,
                          const char *const *remarks)
{
    struct output output = {.job = job};
    struct ir_print_job print_job = {
        .ir = blob.data,
        .workspace = job_scratch(job, ir_print_workspace_bytes(blob.data)),
        .write = append,
        .context = &output,
        .remarks = remarks,
    };
    (form == SHADERD_EMIT_DOT ? ir_print_dot : ir_print_text)(&print_job);
    return join(&output);
}

struct bytes ir_print(struct ir_module *module, shaderd_emit form)
{
    struct bytes blob = ir_serialize(module);
    job_end_step(module->job);
    return print(module->job, blob, form, NULL);
}

struct bytes ir_print_with_remarks(struct ir_module *module, const char *const *remarks)
{
    const uint32_t *blob_refs;
    struct bytes blob = ir_serialize_for_display(module, &blob_refs);
    const shaderd_ir *ir = blob.data;
    const char **moved = job_scratch_zeroed(module->job, ir->insts.count * sizeof *moved);
    for (size_t ref = 0; ref < module->inst_count; ref++)
        moved[blob_refs[ref]] = remarks[ref];
    return print(module->job, blob, SHADERD_EMIT_TEXT, moved);
}
