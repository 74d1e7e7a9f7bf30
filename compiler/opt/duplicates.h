#ifndef COMPILER_OPT_DUPLICATES_H
#define COMPILER_OPT_DUPLICATES_H

#include "compiler/ir/ir.h"

/* Keeps the first of equal capabilities, extensions, imports, types, constants and decorations.
 * Types are equal if their decorations are; names do not count. */
void opt_merge_duplicates(struct ir_module *module);

#endif
