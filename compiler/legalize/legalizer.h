/* What the parts of the legalizer share. It lasts for one call, and the facts in it are of the
 * instructions that existed when that began. */
#ifndef COMPILER_LEGALIZE_LEGALIZER_H
#define COMPILER_LEGALIZE_LEGALIZER_H

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/types.h"

/* What a type is or holds. */
enum holding {
    HOLDS_HANDLE = 1 << 0,  /* An image, a sampler or an acceleration structure. */
    HOLDS_POINTER = 1 << 1, /* One that the module's capabilities do not let vary. */
    HOLDS_QUERY = 1 << 2,   /* A ray query, which may be a variable but no member. */
    HOLDS_IN_STRUCT = 1 << 3,

    /* No local variable, phi or select may have such a type. */
    HOLDS_RESOURCE = HOLDS_HANDLE | HOLDS_POINTER | HOLDS_IN_STRUCT,
};

/* In the order in which a refusal prefers them: causes before their effects. */
enum fault_kind {
    FAULT_CALL,     /* A call whose arguments or result only inlining makes legal. */
    FAULT_CHOICE,   /* A phi or a select of resources. */
    FAULT_VARIABLE, /* A local variable that holds resources. */
    FAULT_BINDING,  /* A struct of resources, or an array of arrays of them. */
    FAULT_ORIGINAL, /* An instruction that has a value, and needs the pointer that it came from. */
    FAULT_OFFSET,   /* An image access whose offset must be constant. */
    FAULT_UNSET,    /* An access through an undefined pointer. */
    FAULT_TYPE,     /* An instruction whose types do not follow from its operands'. */
    FAULT_PART,     /* A resource extracted from a value. Legal, but few drivers expect it. */
};

struct fault {
    enum fault_kind kind;
    ir_ref inst;
};

struct legalizer {
    struct ir_module *module;
    uint32_t flags; /* The request's. */
    size_t inst_count;
    uint8_t *holdings;      /* By type. */
    bool *accessed;         /* By variable: some load, store or chain names it. */
    VECTOR(ir_ref) globals; /* The variables among them. */
    VECTOR(struct fault) faults;
    unsigned fault_kinds; /* A bit for each. */

    /* From the capabilities. */
    bool varies_buffer_pointers, varies_workgroup_pointers;
    bool interpolates, interlocks, traces_rays;
    /* From the types. */
    bool has_texel_pointers, has_local_resources;
};

#define for_each_global(legalizer, ref)                                                            \
    for (ir_ref ref##_at = 0, ref; ref##_at < (legalizer)->globals.count &&                        \
                                   (ref = (legalizer)->globals.items[ref##_at], true);             \
         ref##_at++)

#define for_each_fault(legalizer, wanted, ref)                                                     \
    for (size_t ref##_at = 0; ref##_at < (legalizer)->faults.count; ref##_at++)                    \
        for (ir_ref ref = (legalizer)->faults.items[ref##_at].inst;                                \
             ref && (legalizer)->faults.items[ref##_at].kind == (wanted); ref = 0)

static inline bool has_fault(const struct legalizer *legalizer, enum fault_kind kind)
{
    return legalizer->fault_kinds >> kind & 1;
}

static inline unsigned holding_of(const struct legalizer *legalizer, ir_ref type)
{
    return type < legalizer->inst_count ? legalizer->holdings[type] : 0;
}

static inline ir_ref variable_type(const struct ir_module *module, ir_ref variable)
{
    return ir_pointee_type(module, ir_type_of(module, variable));
}

static inline bool is_array_type(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypeArray || ir_op(module, type) == OpTypeRuntimeArray;
}

static inline bool is_block(const struct ir_module *module, ir_ref type)
{
    return ir_find_decoration(module, type, SpvDecorationBlock) ||
           ir_find_decoration(module, type, SpvDecorationBufferBlock);
}

static inline ir_ref without_arrays(const struct ir_module *module, ir_ref type)
{
    while (is_array_type(module, type))
        type = ir_operand(module, type, 0);
    return type;
}

/* faults.c */
void legalizer_init(struct legalizer *legalizer, struct ir_module *module, uint32_t flags);
void find_faults(struct legalizer *legalizer);

/* Each function below that returns a bool says whether it changed anything, if not said otherwise.
 */

/* retype.c */
bool is_mistyped(const struct ir_module *module, ir_ref ref);
bool retype(const struct legalizer *legalizer);

/* choices.c */
void name_choices(const struct legalizer *legalizer);
bool resolve_choices(const struct legalizer *legalizer);
bool resolve_parts(const struct legalizer *legalizer);

/* originals.c. The operand that must point to an input or an image, or -1. */
int original_operand(const struct ir_module *module, ir_ref ref);
void load_copied_originals(const struct legalizer *legalizer);
bool restore_originals(const struct legalizer *legalizer);

/* offsets.c. Marks a constant offset as such. Returns one that must be constant and is not, or 0.
 */
ir_ref settle_offset(struct ir_module *module, ir_ref access);

/* bindings.c */
bool is_compound_binding(const struct legalizer *legalizer, ir_ref variable);
bool split_bindings(const struct legalizer *legalizer);
bool flatten_bindings(const struct legalizer *legalizer);

/* limits.c */
bool split_locals(const struct legalizer *legalizer);
bool move_qualifiers(const struct legalizer *legalizer);
bool force_inlining(const struct legalizer *legalizer);
bool force_unrolling(const struct legalizer *legalizer);

/* interface.c */
void merge_built_in_inputs(const struct legalizer *legalizer);
void correct_entry_points(const struct legalizer *legalizer);

/* volatile.c */
void mark_volatile_built_ins(const struct legalizer *legalizer);

/* kills.c */
bool move_kills_out(const struct legalizer *legalizer);

/* unused.c */
bool drop_illegal_unused(const struct legalizer *legalizer);

/* interlock.c */
void place_interlocks(struct ir_module *module);

/* refuse.c */
_Noreturn void refuse(const struct legalizer *legalizer);

#endif
