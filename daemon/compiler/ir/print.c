#include "daemon/compiler/ir/print.h"

#include "daemon/compiler/ir/serialize.h"
#include "proto/ir/blob.h"

struct output {
    struct job *job;
    char *text;
    size_t size, capacity;
};

static bool append(void *context, const char *text, size_t size_bytes)
{
    struct output *output = context;
    if (size_bytes > output->capacity - output->size) {
        output->capacity = (output->size + size_bytes) * 2;
        if (output->size > INT32_MAX / 2)
            job_fail(output->job, SHADERD_LIMIT_EXCEEDED, "the text would exceed 1 GiB");
        output->text =
            memcpy(job_allocate(output->job, output->capacity), output->text, output->size);
    }
    memcpy(output->text + output->size, text, size_bytes);
    output->size += size_bytes;
    return true;
}

static struct bytes print(struct job *job, struct bytes blob, shaderd_emit form,
                          const char *const *remarks)
{
    size_t usual_bytes = blob.size + blob.size / 2;
    struct output output = {job, job_allocate(job, usual_bytes), 0, usual_bytes};
    struct ir_print_job print_job = {
        .ir = blob.data,
        .workspace = job_scratch(job, ir_print_workspace_bytes(blob.data)),
        .write = append,
        .context = &output,
        .remarks = remarks,
    };
    (form == SHADERD_EMIT_DOT ? ir_print_dot : ir_print_text)(&print_job);
    return (struct bytes){output.text, output.size};
}

struct bytes ir_print(struct ir_module *module, shaderd_emit form)
{
    return print(module->job, ir_serialize(module), form, NULL);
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
