/* Alone in its file, so that the libraries link no code that prints or aborts. */
#include "compiler/compiler.h"
#include "compiler/ir/validate.h"

static void validate(struct ir_module *module, const char *step)
{
    /* Legalization passes on the mistakes that are no front end's habit. */
    if (strcmp(step, "read") == 0 || strcmp(step, "legalize") == 0)
        ir_validate_input(module);
    else
        ir_validate_or_abort(module, step);
}

void compiler_set_validation(struct compiler *compiler, bool enabled)
{
    compiler_set_observer(compiler, enabled ? validate : NULL);
}
