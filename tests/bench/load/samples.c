/* The modules that the scenarios send, and the check of each answer. */
#include <err.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/compiler.h"
#include "tests/bench/load/load.h"

static const struct sample *all_samples;

static struct hash128 right_answer(const struct sample *sample, uint32_t value)
{
    static struct compiler *compiler;
    compiler = compiler ? compiler : compiler_create();
    struct options options = {sample->emit, sample->flags,
                              .specs = &(struct spec_value){.id = ADDED_CONSTANT, .bits = value},
                              .spec_count = value != 0};
    struct compile_output output;
    if (compiler_run(compiler, sample->code.words, sample->code.size_bytes, &options, &output) !=
        SHADERD_OK)
        errx(1, "a module does not compile: %s", output.message);
    return hash_bytes(output.data, output.size_bytes);
}

/* The reader takes declarations in any order, and types more than once. */
static struct file with_constant(struct file module)
{
    enum { HEADER_WORDS = 5, BOUND = 3 };
    const uint32_t *words = module.words;
    size_t count = module.size_bytes / sizeof *words, at = HEADER_WORDS;
    if (count < HEADER_WORDS || words[0] != SpvMagicNumber)
        errx(2, "a module is not SPIR-V in this machine's byte order");
    while (at < count && words[at] >> 16 && (words[at] & 0xffff) != SpvOpFunction)
        at += words[at] >> 16;
    at = at < count ? at : count;

    uint32_t type = words[BOUND], constant = type + 1;
    const uint32_t added[][4] = {
        {4 << 16 | SpvOpDecorate, constant, SpvDecorationSpecId, ADDED_CONSTANT},
        {4 << 16 | SpvOpTypeInt, type, 32, 0},
        {4 << 16 | SpvOpSpecConstant, type, constant, 0},
    };
    uint32_t *longer = allocate(module.size_bytes + sizeof added, 1);
    void *rest = mempcpy(mempcpy(longer, words, at * sizeof *words), added, sizeof added);
    memcpy(rest, words + at, (count - at) * sizeof *words);
    longer[BOUND] += 2;
    free(module.words);
    return (struct file){.words = longer, .size_bytes = count * sizeof *words + sizeof added};
}

void samples_read(struct load *load, char **paths, size_t path_count, bool optimizes)
{
    struct input_list inputs = input_list_create(paths, path_count);
    if (inputs.count == 0)
        errx(2, "there are no modules");
    all_samples = load->samples = allocate(inputs.count, sizeof *load->samples);
    load->sample_count = inputs.count;
    for (size_t i = 0; i < inputs.count; i++) {
        struct sample *sample = &load->samples[i];
        sample->code = with_constant(file_read(inputs.items[i].path));
        sample->emit = optimizes ? SHADERD_EMIT_SPIRV : SHADERD_EMIT_IR;
        sample->flags = optimizes ? SHADERD_OPTIMIZE : 0;
        sample->expected = right_answer(sample, 0);
    }
    input_list_free(&inputs);
}

const shaderd_request *variant_init(struct variant *variant, const struct sample *sample,
                                    uint32_t value)
{
    uint64_t description = (uint64_t)(sample - all_samples) << 32 | value;
    *variant = (struct variant){
        .request = {.code = sample->code.words,
                    .size_bytes = sample->code.size_bytes,
                    .emit = sample->emit,
                    .flags = sample->flags,
                    .specialization = value ? &variant->info : NULL,
                    .user_data = (void *)(uintptr_t)description},
        .info = {1, &variant->entry, sizeof value, &variant->value},
        .entry = {ADDED_CONSTANT, 0, sizeof value},
        .value = value,
    };
    return &variant->request;
}

void expect_result(shaderd_result *result)
{
    uint64_t description = (uintptr_t)result->user_data;
    const struct sample *sample = &all_samples[description >> 32];
    uint32_t value = (uint32_t)description;
    if (result->status != SHADERD_OK)
        errx(1, "a request failed: %s", result->message);
    if (!hash128_equal(hash_bytes(result->data, result->size_bytes),
                       value ? right_answer(sample, value) : sample->expected))
        errx(1, "a result is wrong");
    shaderd_result_release(result);
}
