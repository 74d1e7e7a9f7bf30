/* What the files behind opt_keep_constants_valid() share. */
#ifndef COMPILER_SPECIALIZE_KEEPER_H
#define COMPILER_SPECIALIZE_KEEPER_H

#include "compiler/ir/types.h"

struct global_facts {
    ir_ref stand_in;
    bool is_specialized; /* Of a type: a specialized constant decides its size or shape. */
    /* Of a type or a constant. All types that use such a constant take its stand-in, since types
     * are matched by the ids of their operands. */
    bool reopens;
};

struct keeper {
    struct ir_module *module;
    struct global_facts *facts; /* By instruction; NULL until one is needed. */
    size_t fact_count;
    bool has_specialized_types;
    bool scopes_may_be_open;      /* Scopes and memory semantics may be specialization constants. */
    uint64_t max_mesh_outputs[2]; /* Vertices and primitives, as every entry point allows. */
};

static inline bool was_specialized(const struct ir_module *module, ir_ref ref)
{
    return ir_inst(module, ref)->flags & IR_SPECIALIZED;
}

static inline bool type_is_specialized(const struct keeper *keeper, ir_ref type)
{
    return keeper->has_specialized_types && type < keeper->fact_count &&
           keeper->facts[type].is_specialized;
}

/* stand_ins.c */
void keeper_use_stand_in(struct keeper *keeper, ir_ref user, uint32_t operand_index);
/* Hides the specialized constants in a type, at any depth. Does nothing if it has none. */
void keeper_reopen_type(struct keeper *keeper, ir_ref type);

/* Each of these finds what breaks a rule in one part of the module. */
void keeper_check_declarations(struct keeper *keeper);
void keeper_check_layouts(struct keeper *keeper);
void keeper_check_functions(struct keeper *keeper);

/* A quick test for a module that was only optimized. */
bool keeper_functions_may_break_rules(const struct ir_module *module);

/* Whether a constant or a construct has as many parts as its type now asks for. */
bool keeper_parts_fit(const struct ir_module *module, ir_ref composite);

/* The length of an array, or of a vector of either kind of type. 0 if that is not known. */
uint64_t keeper_length_of(const struct ir_module *module, ir_ref type);

#endif
