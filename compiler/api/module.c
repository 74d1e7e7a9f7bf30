#include "compiler/api/module.h"

shaderd_status module_run(struct module_head *module, struct compiler *compiler,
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

void module_head_finish(struct module_head *module)
{
    for (size_t i = 0; i < MODULE_MAX_FORMS; i++)
        prepared_module_free(atomic_load(&module->forms[i]));
}

void shaderd_module_close(shaderd_module *module)
{
    if (module)
        module_head(module)->close(module);
}
