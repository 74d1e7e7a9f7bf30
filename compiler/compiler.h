/* The compiler's whole interface. It does no I/O and has no mutable globals, and its output is a
 * function of the module's bytes, the options and compiler_identity() alone. */
#ifndef COMPILER_COMPILER_H
#define COMPILER_COMPILER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "compiler/job/give_up.h"
#include "compiler/options.h"
#include "shaderd_compiler.h"

/* Memory that is reused from one compile to the next. Serves one thread at a time. */
struct compiler;

/* A module taken as far as it can go without specialization values. Immutable, so any number of
 * threads may make variants of it at once. */
struct prepared_module;

/* Owned by the compiler, and valid until its next call. */
struct compile_output {
    const void *data; /* Aligned to 8 bytes. */
    size_t size_bytes;
    const char *message; /* Why the compile failed: printable ASCII on one line. */
    struct give_ups give_ups;
};

/* Both return NULL when out of memory. The first uses malloc(). */
struct compiler *compiler_create(void);
struct compiler *compiler_create_with(const shaderd_allocator *allocator);
void compiler_free(struct compiler *compiler);

/* Gives the memory of earlier compiles back to the system. */
void compiler_trim(struct compiler *compiler);

/* The most working memory that the last compile used. */
size_t compiler_peak_bytes(const struct compiler *compiler);

/* Has `observe` called after every step of the pipeline. */
struct ir_module;
typedef void step_observer(struct ir_module *module, const char *step);
void compiler_set_observer(struct compiler *compiler, step_observer *observe);

/* Runs the IR validator after every step, for tests. A complaint about the module as it was read
 * fails the compile with SHADERD_INVALID_MODULE; a later one prints the IR and aborts, and so does
 * a failed assertion. */
void compiler_set_validation(struct compiler *compiler, bool enabled);

/* Once *stop is true, which any thread may make it, a compile soon ends with SHADERD_CANCELLED.
 * NULL is for compiles that run to their end. */
void compiler_set_stop(struct compiler *compiler, const atomic_bool *stop);

/* Changes whenever any output might. */
const char *compiler_identity(void);

/* `module` may have any alignment. */
shaderd_status compiler_run(struct compiler *compiler, const void *module, size_t size_bytes,
                            const struct options *options, struct compile_output *out);

/* Does the part of compiler_run() that the variants of a module share. The caller owns *prepared,
 * which keeps no pointer to `module` or `options`. `out` takes the message of a failure. */
shaderd_status compiler_prepare(struct compiler *compiler, const void *module, size_t size_bytes,
                                const struct options *options, struct prepared_module **prepared,
                                struct compile_output *out);

/* Gives the same bytes as compiler_run(), for values in their normal form (normal_form.h).
 * The options must fit: see prepared_module_fits(). */
shaderd_status compiler_run_prepared(struct compiler *compiler,
                                     const struct prepared_module *prepared,
                                     const struct options *options, struct compile_output *out);

/* Whether `options` agree with those that the module was prepared for, in all that matters. */
bool prepared_module_fits(const struct prepared_module *prepared, const struct options *options);
size_t prepared_module_size_bytes(const struct prepared_module *prepared);
void prepared_module_free(struct prepared_module *prepared);

#endif
