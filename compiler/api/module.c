#include "compiler/api/module.h"

#include <string.h>

#include "base/allocator.h"
#include "base/error.h"

static shaderd_status run_from_form(struct module_head *module, struct compiler *compiler,
                                    const struct options *options, struct compile_output *out)
{
    for (size_t i = 0; i < MODULE_MAX_FORMS && options_specialize(options); i++) {
        struct prepared_module *form = atomic_load(&module->forms[i]), *made;
        if (!form) {
            shaderd_status status =
                compiler_prepare(compiler, module->code, module->size_bytes, options, &made, out);
            if (status != SHADERD_OK)
                return status;
            if (atomic_compare_exchange_strong(&module->forms[i], &form, made))
                form = made;
            else
                prepared_module_free(made);
        }
        if (prepared_module_fits(form, options))
            return compiler_run_prepared(compiler, form, options, out);
    }
    return compiler_run(compiler, module->code, module->size_bytes, options, out);
}

shaderd_status module_run(struct module_head *module, struct compiler *compiler,
                          const struct options *options, struct compile_output *out)
{
    if (options->spec_count == 0)
        return run_from_form(module, compiler, options, out);
    struct normal_options normal;
    shaderd_status status =
        normal_options_init(&normal, module_spec_table(module), module->code, options)
            ? run_from_form(module, compiler, &normal.options, out)
            : SHADERD_OUT_OF_MEMORY;
    normal_options_finish(&normal);
    return status;
}

void module_head_finish(struct module_head *module)
{
    spec_table_free(atomic_load(&module->spec_table));
    for (size_t i = 0; i < MODULE_MAX_FORMS; i++)
        prepared_module_free(atomic_load(&module->forms[i]));
    allocator_release(module->allocator, module->rebinds);
}

shaderd_status shaderd_module_rebind(shaderd_module *module, const shaderd_rebind *rebinds,
                                     size_t count)
{
    if (!module || (count > 0 && !rebinds))
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    const char *complaint;
    shaderd_status status = options_check(&(struct options){.rebind_count = count}, &complaint);
    if (status != SHADERD_OK)
        return error_set(status, "%s", complaint);

    struct module_head *head = module_head(module);
    shaderd_rebind *copy = NULL;
    if (count > 0) {
        if (!(copy = allocator_allocate(&head->allocator, count * sizeof *copy)))
            return error_set_phrase(SHADERD_OUT_OF_MEMORY);
        memcpy(copy, rebinds, count * sizeof *copy);
    }
    allocator_release(head->allocator, head->rebinds);
    head->rebinds = copy;
    head->rebind_count = count;
    return SHADERD_OK;
}

void shaderd_module_close(shaderd_module *module)
{
    if (module)
        module_head(module)->close(module);
}
