/* The options of one compile: everything but the module that decides its result. */
#ifndef COMPILER_OPTIONS_H
#define COMPILER_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shaderd/compile.h"
#include "shaderd/status.h"

/* A value for one specialization constant. Where two name the same constant the later one wins. */
struct spec_value {
    const char *name; /* The constant's debug name, or NULL to go by `id`. */
    const char *text; /* Read as the constant's type, or NULL to take `bits`. */
    uint64_t bits;    /* Zero-extended; cut to the constant's width. */
    uint32_t id;
};

/* Borrows every pointer. All zero asks for the plain IR. */
struct options {
    shaderd_emit emit;
    uint32_t flags;           /* shaderd_flag bits. */
    uint32_t disabled_passes; /* shaderd_pass bits. */
    shaderd_stage entry_stage;
    const char *entry_name; /* NULL keeps every entry point. */
    const struct spec_value *specs;
    size_t spec_count;
    const shaderd_rebind *rebinds;
    size_t rebind_count;
};

#define OPTIONS_MAX_SPECS 4096u
#define OPTIONS_MAX_REBINDS 4096u

/* Checks what can be checked without a module. On failure *message is a static string. */
shaderd_status options_check(const struct options *options, const char **message);

static inline bool options_optimize(const struct options *options)
{
    return options->flags & (SHADERD_OPTIMIZE | SHADERD_OPTIMIZE_SIZE);
}

/* Whether they ask for a variant, for which a prepared module saves work. */
static inline bool options_specialize(const struct options *options)
{
    return options->spec_count > 0 ||
           options->flags & (SHADERD_FREEZE_SPECS | SHADERD_SPEC_DEFAULTS);
}

#define OPTIONS_EMIT_BIT(id, number, word, extension, is_text, what) | 1 << (number)
#define OPTIONS_BIT(id, bit, word, job) | 1 << (bit)
#define OPTIONS_STAGE_BIT(id, bit, name) | (bit)
enum {
    OPTIONS_KNOWN_EMITS = 0 SHADERD_EMIT_LIST(OPTIONS_EMIT_BIT),
    OPTIONS_KNOWN_FLAGS = 0 SHADERD_FLAG_LIST(OPTIONS_BIT),
    OPTIONS_KNOWN_PASSES = 0 SHADERD_PASS_LIST(OPTIONS_BIT),
    OPTIONS_KNOWN_STAGES = 0 SHADERD_STAGE_LIST(OPTIONS_STAGE_BIT),
};

#endif
