/* The options of one compile: everything but the module that decides its result. */
#ifndef COMPILER_OPTIONS_H
#define COMPILER_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

#include "shaderd/compile.h"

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
};

#endif
