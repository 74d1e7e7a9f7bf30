/* The whole compiler. An input is a struct choices and then a module, or the instructions of a
 * pipeline's stages with NEXT_STAGE between. Besides not crashing, the compiler must give sound
 * blobs, and the same bytes by way of a prepared module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "compiler/compiler.h"
#include "compiler/link/bundle.h"
#include "compiler/specialize/normal_form.h"
#include "formats/ir/blob.h"
#include "formats/reflection/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t max_bytes, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t max_bytes);

struct choices {
    uint8_t emit, flags;
    uint16_t disabled_passes;
    uint8_t spec_count, first_spec_id, selects_entry, prepares;
    uint64_t spec_bits, later_flags; /* Those past the first six. */
};

enum {
    FIRST_INSTRUCTION = sizeof(struct choices) / 4 + 5,
    MAX_SPECS = 4,
    FIRST_LATER_FLAG = SHADERD_LOWER_PHIS * 2
};

/* An instruction of one word, so that the mutator keeps it whole. */
enum { NEXT_STAGE = 0x1ffff, HEADER_BYTES = 20 };

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        abort();
    }
}

static struct options options_for(const struct choices *choices, struct spec_value *specs)
{
    for (uint32_t i = 0; i < MAX_SPECS; i++)
        specs[i] = (struct spec_value){.id = choices->first_spec_id + i,
                                       .bits = choices->spec_bits >> (8 * i)};
    specs[MAX_SPECS - 1].text = "-1";
    return (struct options){
        .emit = choices->emit % (SHADERD_EMIT_REFLECT_JSON + 1),
        .flags = choices->flags % FIRST_LATER_FLAG |
                 ((uint32_t)choices->later_flags & OPTIONS_KNOWN_FLAGS & -FIRST_LATER_FLAG),
        .disabled_passes = choices->disabled_passes & OPTIONS_KNOWN_PASSES,
        .entry_name = choices->selects_entry & 1 ? "main" : NULL,
        .specs = specs,
        .spec_count = choices->spec_count % (MAX_SPECS + 1),
    };
}

static void compare_prepared(struct compiler *compiler, const void *module, size_t size_bytes,
                             const struct options *given, struct compile_output direct)
{
    struct spec_table *table = spec_table_create(&(shaderd_allocator){0}, module, size_bytes);
    struct normal_options normal;
    require(normal_options_init(&normal, table, module, given), "out of memory");
    const struct options *options = &normal.options;
    struct hash128 expected = hash_bytes(direct.data, direct.size_bytes);
    struct prepared_module *prepared;
    struct compile_output out;
    /* Only where nothing is specialized does preparing take a step that a direct compile leaves
     * out, which may find a fault in the input. */
    bool specializes = options_specialize(options);
    shaderd_status status =
        compiler_prepare(compiler, module, size_bytes, options, &prepared, &out);
    if (status != SHADERD_INVALID_MODULE || specializes)
        require(status == SHADERD_OK &&
                    compiler_run_prepared(compiler, prepared, options, &out) == SHADERD_OK &&
                    hash128_equal(hash_bytes(out.data, out.size_bytes), expected),
                "a prepared module gives another result");
    prepared_module_free(prepared);
    normal_options_finish(&normal);
    spec_table_free(table);
}

/* Each stage gets a copy of the header. Returns false if there is only one. */
static bool link_stages(struct compiler *compiler, const uint8_t *data, size_t size_bytes,
                        struct options options)
{
    static const uint64_t no_options = 1;
    const uint32_t separator = NEXT_STAGE;
    if (size_bytes < HEADER_BYTES || !memmem(data, size_bytes, &separator, sizeof separator))
        return false;
    uint8_t *modules = malloc(size_bytes + (size_t)SHADERD_MAX_STAGES * HEADER_BYTES),
            *next = modules;
    struct bundle bundle = {0};
    for (const uint8_t *at = data + HEADER_BYTES, *end = data + size_bytes;
         at < end && bundle.stage_count < SHADERD_MAX_STAGES;) {
        const uint8_t *found = memmem(at, (size_t)(end - at), &separator, sizeof separator);
        size_t length = (size_t)((found ? found : end) - at);
        bundle.stages[bundle.stage_count++] =
            (struct bundle_stage){&no_options, sizeof no_options, next, HEADER_BYTES + length};
        next = mempcpy(mempcpy(next, data, HEADER_BYTES), at, length);
        at = found ? found + sizeof separator : end;
    }
    void *input = malloc(bundle_size_bytes(&bundle));
    bundle_write(&bundle, input);
    const shaderd_rebind rebind = {0, 0, 0, 1};
    options.rebinds = &rebind;
    options.rebind_count = options.entry_name != NULL;
    compiler_set_validation(compiler, false);
    struct compile_output out;
    if (compiler_run(compiler, input, bundle_size_bytes(&bundle), &options, &out) != SHADERD_OK)
        require(*out.message, "a refusal has no message");
    else if (options.emit == SHADERD_EMIT_REFLECT)
        require(reflection_is_well_formed(out.data, out.size_bytes), "the layout is malformed");
    free(input);
    free(modules);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    static struct compiler *compiler;
    struct choices choices;
    if (size_bytes < sizeof choices)
        return 0;
    memcpy(&choices, data, sizeof choices);
    data += sizeof choices;
    size_bytes -= sizeof choices;
    struct spec_value specs[MAX_SPECS];
    struct options options = options_for(&choices, specs);

    if (!compiler)
        compiler = compiler_create();
    if (link_stages(compiler, data, size_bytes, options))
        return 0;
    /* The validator lets much ill-typed input through, which folding may make plain to see. */
    bool folds = options.flags & (SHADERD_OPTIMIZE | SHADERD_FREEZE_SPECS | -FIRST_LATER_FLAG) ||
                 options.spec_count;
    compiler_set_validation(compiler, !folds && choices.prepares & 2);
    struct compile_output out;
    if (compiler_run(compiler, data, size_bytes, &options, &out) != SHADERD_OK) {
        require(*out.message, "a refusal has no message");
        return 0;
    }
    if (options.emit == SHADERD_EMIT_IR) {
        const char *problem = ir_blob_problem(out.data, out.size_bytes);
        require(!problem, problem);
    }
    if (choices.prepares & 1)
        compare_prepared(compiler, data, size_bytes, &options, out);
    return 0;
}

/* Changes to bytes rarely get past the reader, so most mutations keep instructions whole. */
struct mutation {
    uint32_t *words;
    size_t count, capacity;
    unsigned seed;
};

static size_t random_below(struct mutation *mutation, size_t limit)
{
    return (size_t)rand_r(&mutation->seed) % limit;
}

static size_t length_at(const struct mutation *mutation, size_t at)
{
    size_t length = mutation->words[at] >> 16;
    return length && length <= mutation->count - at ? length : 1;
}

/* With `opcode` other than 0, prefers an instruction that has it. */
static size_t pick_instruction(struct mutation *mutation, uint16_t opcode)
{
    size_t picked = FIRST_INSTRUCTION, seen = 0;
    for (size_t at = picked; at < mutation->count; at += length_at(mutation, at))
        if ((!opcode || (uint16_t)mutation->words[at] == opcode) &&
            random_below(mutation, ++seen) == 0)
            picked = at;
    return picked;
}

static void remove_words(struct mutation *mutation, size_t at, size_t length)
{
    mutation->count -= length;
    memmove(mutation->words + at, mutation->words + at + length, (mutation->count - at) * 4);
}

/* Returns where the original is now. */
static size_t copy_words(struct mutation *mutation, size_t from, size_t length, size_t to)
{
    uint32_t *words = mutation->words;
    memmove(words + to + length, words + to, (mutation->count - to) * 4);
    from += from >= to ? length : 0;
    memmove(words + to, words + from, length * 4);
    mutation->count += length;
    return from;
}

static void mutate_instruction(struct mutation *mutation)
{
    enum { LAST_COMMON_OPCODE = 255 };
    uint32_t *words = mutation->words;
    size_t at = pick_instruction(mutation, 0), length = length_at(mutation, at);
    size_t other = pick_instruction(mutation, random_below(mutation, 2) ? (uint16_t)words[at] : 0);
    size_t index = length > 1 ? 1 + random_below(mutation, length - 1) : 0;
    bool has_room = length <= mutation->capacity - mutation->count;
    size_t kind = random_below(mutation, 10);
    if (kind == 0)
        words[at] = (uint32_t)(length << 16 | random_below(mutation, LAST_COMMON_OPCODE));
    else if (kind == 1)
        remove_words(mutation, at, length);
    else if (kind == 2 && has_room)
        copy_words(mutation, at, length, other);
    else if (kind == 3 && has_room)
        remove_words(mutation, copy_words(mutation, at, length, other), length);
    else if (kind == 4 && index)
        words[at] -= 1u << 16, remove_words(mutation, at + index, 1);
    else if (kind == 5 && index && has_room)
        words[at] += 1u << 16, copy_words(mutation, at + index, 1, at + length);
    else if (kind == 6)
        words[at + index] += (uint32_t)random_below(mutation, 9) - 4;
    else
        words[at + index] = words[other + index % length_at(mutation, other)];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t max_bytes, unsigned seed)
{
    struct mutation mutation = {(void *)data, size_bytes / 4, max_bytes / 4, seed};
    size_t kind = random_below(&mutation, 8);
    if (kind == 0 || mutation.count <= FIRST_INSTRUCTION || size_bytes > max_bytes)
        return LLVMFuzzerMutate(data, size_bytes, max_bytes);
    if (kind == 1)
        data[random_below(&mutation, sizeof(struct choices))] ^= 1 << random_below(&mutation, 8);
    else
        mutate_instruction(&mutation);
    return mutation.count * 4;
}
