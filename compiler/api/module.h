/* What every module handle begins with, whichever library opened it. */
#ifndef COMPILER_API_MODULE_H
#define COMPILER_API_MODULE_H

#include "compiler/compiler.h"
#include "compiler/specialize/normal_form.h"

/* A module seldom needs more: one for each entry point and level of optimization in use. */
enum { MODULE_MAX_FORMS = 16 };

struct module_head {
    void (*close)(shaderd_module *module);
    const void *client; /* The client of libshaderd that opened it, or NULL. */
    const void *code;
    size_t size_bytes;

    /* Filled from the front and never emptied, so threads share them without a lock. */
    _Atomic(struct prepared_module *) forms[MODULE_MAX_FORMS];
    _Atomic(struct spec_table *) spec_table; /* NULL until it is needed. */

    shaderd_allocator allocator;
    shaderd_rebind *rebinds;
    size_t rebind_count;
};

static inline struct module_head *module_head(shaderd_module *module)
{
    return (struct module_head *)module;
}

/* NULL when out of memory. */
static inline const struct spec_table *module_spec_table(struct module_head *module)
{
    return spec_table_shared(&module->spec_table, &module->allocator, module->code,
                             module->size_bytes);
}

/* As compiler_run(). A variant starts from a prepared form, which the first to need it makes. */
shaderd_status module_run(struct module_head *module, struct compiler *compiler,
                          const struct options *options, struct compile_output *out);

/* Frees the forms and the rebinds. */
void module_head_finish(struct module_head *module);

#endif
