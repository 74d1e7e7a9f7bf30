/* Keeps lines and source-level debug information true of the copy. */
#ifndef COMPILER_OPT_WALK_DEBUG_INFO_H
#define COMPILER_OPT_WALK_DEBUG_INFO_H

#include "compiler/opt/positions.h"
#include "compiler/opt/walk/copies.h"

/* Lives while a callee is inlined. */
struct debug_call {
    struct debug_call *outer;
    ir_ref positions[POSITION_KINDS]; /* The caller's. */
    ir_ref inlined_at;                /* Its DebugInlinedAt, once a scope has needed one. */
};

/* All zero but `copies` is empty. */
struct debug_info {
    struct copies *copies;
    struct debug_call *call;          /* The innermost, or NULL. */
    ir_ref positions[POSITION_KINDS]; /* The instructions of the copy that are in force, or 0. */
    ir_ref *extended;                 /* By DebugInlinedAt of the source: its latest extension. */
    size_t source_inst_count;
};

void debug_info_init(struct debug_info *debug, struct copies *copies);
void debug_info_start_function(struct debug_info *debug);

/* Copies an OpLine, an OpNoLine or an instruction of debug information. It goes with any value that
 * it describes and that is gone. */
void debug_info_copy(struct debug_info *debug, ir_ref source);

/* Says what a store to a promoted variable with a DebugDeclare did. */
void debug_info_describe_store(struct debug_info *debug, const struct variable *variable,
                               ir_ref store);

/* Before a return that stays: no instruction is left at which the latest values could be seen. */
void debug_info_end_function(struct debug_info *debug);

void debug_info_enter_call(struct debug_info *debug, struct debug_call *call);

/* If the callee returns, the caller's positions are stated again. */
void debug_info_leave_call(struct debug_info *debug, bool returns);

/* The variable or parameter that a DebugDeclare describes as a whole, or 0. */
ir_ref debug_info_declared(const struct ir_module *module, ir_ref ref);

#endif
