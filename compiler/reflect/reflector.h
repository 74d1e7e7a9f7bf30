/* What the parts of reflection share. */
#ifndef COMPILER_REFLECT_REFLECTOR_H
#define COMPILER_REFLECT_REFLECTOR_H

#include "compiler/job/sort.h"
#include "compiler/reflect/reflect.h"

#define NONE SHADERD_REFLECT_NONE

/* Entry points may share functions and variables, so describing each can take more than linear
 * time and space. These bound both. */
enum { REFLECT_MAX_RECORDS = 1 << 18, REFLECT_MAX_STEPS = 1 << 26 };

enum declared_value {
    DECLARED_SET,
    DECLARED_BINDING,
    DECLARED_LOCATION,
    DECLARED_COMPONENT,
    DECLARED_INDEX,
    DECLARED_BUILT_IN,
    DECLARED_OFFSET,
    DECLARED_ARRAY_STRIDE,
    DECLARED_MATRIX_STRIDE,
    DECLARED_ATTACHMENT,
    DECLARED_SPEC_ID,
    DECLARED_DESCRIPTOR_TYPE, /* For the images whose decoration decides it. */
    DECLARED_VALUE_COUNT,
};

/* The names and decorations of an instruction or a member. */
struct declared {
    uint32_t values[DECLARED_VALUE_COUNT]; /* NONE where there is no such decoration. */
    uint32_t flags;
    shaderd_reflect_name name, semantic, user_type;
    ir_ref counter;
    bool has_device_layout; /* Its offset or stride comes from the size of a descriptor. */
};

/* What is known of a type beyond its record. */
struct type_facts {
    uint32_t core;                    /* The type inside all its arrays. */
    shaderd_reflect_count core_count; /* How many of those it holds. */
    uint32_t location_count;          /* As an input or output. */
    uint32_t format;                  /* Of its vectors or scalars. */
    uint32_t flags_of_every_member;   /* Of a struct. */
    uint32_t lowest_offset_bytes;     /* Of a struct. */
    bool has_device_layout;           /* Only the device knows its size. */
};

/* A variable that the world outside the shader can see. */
struct variable {
    ir_ref ref;
    uint32_t storage_class;
    uint32_t type; /* Index of what it holds. */
    struct declared declared;
    shaderd_reflect_slot original; /* Of a binding. */
    uint32_t record;               /* Its binding, for the latest entry point that lists it. */
    size_t latest_use; /* One past its latest record in `entry_uses`; 0 if it has none. */
};

struct use {
    uint64_t members;
    uint32_t variable;
    uint32_t flags; /* USED, READ, WRITTEN, ATOMIC and COMPARISON. */
};

/* Each side is a variable, a parameter, or 0 for one that could not be traced. */
struct pair {
    ir_ref image, sampler;
    uint32_t flags; /* COMPARISON */
};

/* What the walk of an entry point's call tree found. */
struct reach {
    shaderd_reflect_range uses, pairs;
};

struct function {
    ir_node_ref node;
    uint32_t visitor; /* The latest walk that came here. */
    bool summarized;
    shaderd_reflect_range uses, callees, parameters, pairs;
    ir_ref first_mode;           /* A chain through `index`. */
    shaderd_reflect_range modes; /* Set when the first entry point asks. */
    shaderd_reflect_count local_size[3];
};

struct placed_binding;
struct placed_variable;
struct type_frame;

struct reflector {
    const struct ir_module *module;
    struct job *job;
    size_t record_count, step_count;
    uint32_t walk_count; /* Of walks over the call graph. */

    /* By instruction, 0 for none. For a type, variable or function, one more than its index below.
     * For a value, one more than the index of the specialization constant that decides it, or NONE
     * if several do. For an execution mode, the next of its function. For a parameter, its
     * place among the operands of a call. */
    uint32_t *index;
    struct ir_module frozen; /* Has no job until a computed constant needs it. */
    ir_ref workgroup_size;   /* The constant with that built-in, or 0. */
    bool has_nv_ray_tracing, has_khr_ray_tracing;
    bool is_rebound;

    VECTOR(struct variable) globals;
    VECTOR(ir_ref) private_variables;
    VECTOR(struct function) functions;
    VECTOR(struct use) function_uses;
    VECTOR(struct use) entry_uses;
    VECTOR(uint32_t) callees;
    VECTOR(uint32_t) call_stack;
    VECTOR(struct type_facts) facts; /* In step with `types`. */
    VECTOR(struct type_frame) type_stack;
    VECTOR(ir_ref) open_pointers; /* Pointer types whose targets are still to be added. */
    VECTOR(struct declared) declared_members;
    VECTOR(struct placed_variable) placed;
    VECTOR(struct placed_binding) placed_bindings;
    VECTOR(struct pair) pairs; /* Of each function in turn, then of each entry point. */
    size_t first_open_pair, merged_pair_count;

    /* The output. */
    shaderd_reflection header;
    VECTOR(shaderd_reflect_entry) entries;
    VECTOR(shaderd_reflect_constant) constants;
    VECTOR(uint32_t) capabilities;
    VECTOR(shaderd_reflect_name) extensions;
    VECTOR(shaderd_reflect_type) types;
    VECTOR(shaderd_reflect_member) members;
    VECTOR(shaderd_reflect_mode) modes;
    VECTOR(shaderd_reflect_set) sets;
    VECTOR(shaderd_reflect_binding) bindings;
    VECTOR(shaderd_reflect_push_constant) push_constants;
    VECTOR(shaderd_reflect_variable) variables;
    VECTOR(char) strings;

    shaderd_reflect_appendix appendix;
    VECTOR(shaderd_reflect_sampler_pair) sampler_pairs;
    VECTOR(shaderd_reflect_slot) original_slots;
    VECTOR(shaderd_reflect_set) layout_sets;
    VECTOR(shaderd_reflect_layout_binding) layout_bindings;
    VECTOR(shaderd_reflect_push_range) push_ranges;
    struct location_table {
        shaderd_reflect_location *items;
        size_t count, capacity;
    } vertex_attributes, color_outputs;
};

static inline void reflect_count_steps(struct reflector *reflector, size_t count)
{
    reflector->step_count += count;
    if (unlikely(reflector->step_count > REFLECT_MAX_STEPS))
        job_fail(reflector->job, SHADERD_LIMIT_EXCEEDED,
                 "the entry points together reach more than %d calls and variables; ask for "
                 "one entry point",
                 REFLECT_MAX_STEPS);
}

static inline void reflect_count_records(struct reflector *reflector, size_t count)
{
    reflector->record_count += count;
    if (unlikely(reflector->record_count > REFLECT_MAX_RECORDS))
        job_fail(reflector->job, SHADERD_LIMIT_EXCEEDED,
                 "the reflection would have more than %d records; ask for one entry point",
                 REFLECT_MAX_RECORDS);
}

/* Adds an uninitialized record to a table of the output and yields its address. */
#define reflect_push(reflector, table)                                                             \
    (reflect_count_records(reflector, 1), vector_push((reflector)->job, &(reflector)->table))

/* The records that were added to a vector since it had `first`. */
#define reflect_since(vector, first)                                                               \
    ((shaderd_reflect_range){(uint32_t)(first), (uint32_t)((vector).count - (first))})

static inline uint32_t reflect_or(uint32_t value, uint32_t if_none)
{
    return value == NONE ? if_none : value;
}

/* Sizes stop at a value that JSON's readers can hold. */
static inline uint64_t reflect_add(uint64_t a, uint64_t b)
{
    return a + b > INT64_MAX ? INT64_MAX : a + b;
}

static inline uint64_t reflect_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > INT64_MAX ? INT64_MAX : product;
}

static inline uint32_t reflect_narrow(uint64_t value)
{
    return value > UINT32_MAX ? UINT32_MAX : (uint32_t)value;
}

static inline uint64_t reflect_member_bit(uint64_t member)
{
    return (uint64_t)1 << (member < 63 ? member : 63);
}

#define reflect_compare(a, b) (((a) > (b)) - ((a) < (b)))

/* declared.c */

shaderd_reflect_name reflect_string(struct reflector *reflector, const char *text);

/* `members` has room for `member_count`. */
void reflect_read_declared(struct reflector *reflector, ir_ref target, struct declared *own,
                           struct declared *members, uint32_t member_count);

/* constants.c */

/* Takes every global that is no type or variable, in order. */
void reflect_note_value(struct reflector *reflector, ir_ref ref);

shaderd_reflect_count reflect_count_of(struct reflector *reflector, ir_ref value);
shaderd_reflect_count reflect_count_of_component(struct reflector *reflector, ir_ref vector,
                                                 uint32_t component);
shaderd_reflect_count reflect_count_product(shaderd_reflect_count a, shaderd_reflect_count b);

static inline shaderd_reflect_count reflect_fixed_count(uint32_t value)
{
    return (shaderd_reflect_count){value, SHADERD_REFLECT_FIXED, NONE};
}

/* types.c */

/* The index of a type's record, which is added, with all that it reaches, if it is new. */
uint32_t reflect_type(struct reflector *reflector, ir_ref type);

/* uses.c */

/* NULL for what is no function. */
static inline struct function *reflect_function(const struct reflector *reflector, ir_ref ref)
{
    return ir_op(reflector->module, ref) == OpFunction
               ? &reflector->functions.items[reflector->index[ref] - 1]
               : NULL;
}

/* Finds what each function does itself, and through the pointers that it passes on. */
void reflect_summarize_functions(struct reflector *reflector);

/* Adds to `entry_uses` one record for each variable that an entry point uses or lists. Its
 * function must be one. */
struct reach reflect_entry_uses(struct reflector *reflector, ir_ref entry_point);

/* pairs.c. These three add to the pairs of the function or entry point that is being walked. */

void reflect_note_pair(struct reflector *reflector, ir_ref image, ir_ref sampler, uint32_t flags);
void reflect_note_call_pairs(struct reflector *reflector, ir_ref call,
                             const struct function *callee);
void reflect_note_reached_pairs(struct reflector *reflector, const struct function *function);

/* Ends that walk, and returns each of its pairs once. */
shaderd_reflect_range reflect_close_pairs(struct reflector *reflector);

/* Comes after the entry point's bindings. */
void reflect_add_sampler_pairs(struct reflector *reflector, uint32_t entry,
                               shaderd_reflect_range pairs);

/* resources.c, interface.c */

/* Whether it is a binding or a push constant. */
bool reflect_is_resource(const struct reflector *reflector, const struct variable *variable);

/* A binding waits in `placed_bindings` until its entry point is finished. */
void reflect_add_resource(struct reflector *reflector, struct use use);
void reflect_finish_bindings(struct reflector *reflector, shaderd_reflect_entry *entry);

/* Drops from a use what the variable's kind or decorations rule out, and adds those. */
uint32_t reflect_use_flags(uint32_t use_flags, uint32_t declared_flags, bool writable);

/* Any other variable waits in `placed` until its entry point is finished. */
void reflect_add_variable(struct reflector *reflector, uint32_t stage, struct use use);
void reflect_finish_variables(struct reflector *reflector, shaderd_reflect_entry *entry);

/* entries.c */

void reflect_entries(struct reflector *reflector);

/* layout.c */

/* Fails the job if rebinding has brought resources of different types together. */
void reflect_check_rebinding(struct reflector *reflector);

/* Merges the entry points' records. Fails the job if a binding has two types. */
void reflect_layout(struct reflector *reflector);

#endif
