/* The IR as text or as a graph. Both are printed from its serialized form. */
#ifndef COMPILER_IR_PRINT_H
#define COMPILER_IR_PRINT_H

#include "compiler/ir/ir.h"
#include "shaderd/compile.h"

/* `form` is SHADERD_EMIT_TEXT or SHADERD_EMIT_DOT. Empties the scratch memory. */
struct bytes ir_print(struct ir_module *module, shaderd_emit form);

/* The text of IR that may be unsound, though its lists and its tree must be whole. `remarks` has
 * NULL or a line for each ir_ref. */
struct bytes ir_print_with_remarks(struct ir_module *module, const char *const *remarks);

#endif
