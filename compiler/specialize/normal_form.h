/* One spelling for each set of specialization values, so that equal requests share a cache entry.
 *
 * For a module whose only constant is `layout(constant_id = 0) const int SIZE`, all of these become
 * the one value {id 0, bits 16}:
 *
 *     0=16     0=0x10     SIZE=16     SIZE=4 0=16     {0, 16} {7, 1}
 *
 * It reads SPIR-V's words and builds no IR, since a client does this on its way to a cache hit. */
#ifndef COMPILER_SPECIALIZE_NORMAL_FORM_H
#define COMPILER_SPECIALIZE_NORMAL_FORM_H

#include "compiler/options.h"
#include "compiler/specialize/text.h"
#include "shaderd_compiler.h"

struct spec_constant {
    uint32_t id;
    uint32_t result;      /* Its SPIR-V id. */
    uint32_t name_offset; /* In the module's bytes. */
    uint32_t name_length; /* 0 if it has no name. */
    struct spec_type type;
};

/* A module's specialization constants. */
struct spec_table {
    shaderd_allocator allocator;
    /* The input is no SPIR-V, or declares its constants in a way that only the compiler follows. */
    bool is_opaque;
    size_t count;
    struct spec_constant constants[]; /* By id. */
};

/* Takes any bytes, at any alignment. Returns NULL when out of memory. */
struct spec_table *spec_table_create(const shaderd_allocator *allocator, const void *code,
                                     size_t size_bytes);
void spec_table_free(struct spec_table *table);
bool spec_table_equals(const struct spec_table *a, const struct spec_table *b);

/* The table that *place holds, made first if there is none. Threads may race for it. */
const struct spec_table *spec_table_shared(_Atomic(struct spec_table *) *place,
                                           const shaderd_allocator *allocator, const void *code,
                                           size_t size_bytes);

enum { NORMAL_OPTIONS_FEW = 32 };

struct normal_options {
    struct options options; /* Points into this, and to what the given options point to. */
    shaderd_allocator allocator;
    struct spec_value *many;
    struct spec_value few[NORMAL_OPTIONS_FEW];
};

/* Copies the options, with their values as ids and bits in order of id. The values stay as given
 * if the table is opaque, or if one is wrong and the compiler must say why. `code` has the size of
 * the table's module. Returns false when out of memory, as for a NULL table; finish it even then.
 */
bool normal_options_init(struct normal_options *normal, const struct spec_table *table,
                         const void *code, const struct options *options);
void normal_options_finish(struct normal_options *normal);

#endif
