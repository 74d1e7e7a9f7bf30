/* cache_result_check PATH...: the check of results from the team cache must accept every output of
 * every module, and must not let a reflection through that leads out of bounds. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/compiler.h"
#include "daemon/team/result_check.h"
#include "shaderd/reflection.h"
#include "tests/harness/harness.h"

#define DAMAGED_MAX_BYTES 2048

static volatile size_t sink;

static void walk_type(const shaderd_reflection *r, uint32_t index)
{
    const shaderd_reflect_type *type = &shaderd_reflect_types(r)[index];
    sink = strlen(shaderd_reflect_string(r, type->name));
    if (type->kind != SHADERD_TYPE_POINTER && type->element != SHADERD_REFLECT_NONE)
        walk_type(r, type->element);
    for (uint32_t i = 0; i < type->members.count; i++)
        walk_type(r, shaderd_reflect_members(r, type->members)[i].type);
}

static void walk(const shaderd_reflection *r)
{
    for (uint32_t e = 0; e < r->entries.count; e++) {
        const shaderd_reflect_entry *entry = &shaderd_reflect_entries(r)[e];
        sink = strlen(shaderd_reflect_string(r, entry->name));
        for (uint32_t i = 0; i < entry->bindings.count; i++)
            walk_type(r, shaderd_reflect_bindings(r, entry->bindings)[i].variable_type);
        for (uint32_t i = 0; i < entry->inputs.count; i++)
            walk_type(r, shaderd_reflect_variables(r, entry->inputs)[i].type);
    }
    uint32_t count;
    const shaderd_reflect_sampler_pair *pairs = shaderd_reflect_sampler_pairs(r, &count);
    for (uint32_t i = 0; i < count; i++) {
        walk_type(r, shaderd_reflect_binding_at(r, pairs[i].image)->type);
        sink = shaderd_reflect_original(r, shaderd_reflect_binding_at(r, pairs[i].sampler)).set;
    }
}

/* Sets each word in turn to something large and to something small. Returns the refusals. */
static size_t damage(const struct compile_output *output)
{
    uint32_t *words = memcpy(allocate(output->size_bytes, 1), output->data, output->size_bytes);
    size_t refusals = 0;
    for (size_t i = 0; i < output->size_bytes / 4 * 2; i++) {
        uint32_t original = words[i / 2];
        words[i / 2] = i % 2 ? original + 1 : 0x7ffffff8;
        if (result_is_well_formed(SHADERD_EMIT_REFLECT, words, output->size_bytes))
            walk((const shaderd_reflection *)words);
        else
            refusals++;
        words[i / 2] = original;
    }
    free(words);
    return refusals;
}

int main(int argc, char **argv)
{
    struct input_list inputs = input_list_create(argv + 1, (size_t)argc - 1);
    struct compiler *compiler = compiler_create();
    size_t refusals = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        struct file module = file_read(inputs.items[i].path);
        for (shaderd_emit emit = 0; emit <= SHADERD_EMIT_REFLECT_JSON; emit++) {
            struct compile_output output;
            if (compiler_run(compiler, module.words, module.size_bytes,
                             &(struct options){.emit = emit}, &output) != SHADERD_OK ||
                !result_is_well_formed(emit, output.data, output.size_bytes))
                errx(1, "%s: output %d fails", inputs.items[i].path, emit);
            if (emit == SHADERD_EMIT_REFLECT && output.size_bytes <= DAMAGED_MAX_BYTES)
                refusals += damage(&output);
        }
        free(module.words);
    }
    printf("%zu\n", refusals);
    compiler_free(compiler);
    input_list_free(&inputs);
    return 0;
}
