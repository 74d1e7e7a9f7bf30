/* The inputs or the outputs of a stage that have locations, and the code that accesses them.
 *
 * A variable is taken apart at three levels. For `out Data { vec2 uv; mat2 m; } data`:
 *
 *     units     uv, m                 what is left when structs are opened; may stay in one piece
 *     leaves    uv, m[0], m[1]        vectors and scalars; each has a location
 *     scalars   uv.x ... m[1].y       in the order of shapes.h
 *
 * The array with an element for each vertex or primitive is no part of this. Everything is in
 * scratch memory. */
#ifndef COMPILER_LINK_INTERFACE_H
#define COMPILER_LINK_INTERFACE_H

#include "compiler/link/shapes.h"
#include "shaderd/compile.h"

/* Four times what any device has. Patch variables number their locations apart from the rest. */
enum {
    LINK_MAX_LOCATIONS = 128,
    LINK_PATCH_SLOTS = 4 * LINK_MAX_LOCATIONS,
    LINK_SLOT_COUNT = 2 * LINK_PATCH_SLOTS
};

#define LINK_NONE UINT32_MAX

/* The decorations that a part of a variable takes along: enumerator, bit, decoration. */
#define LINK_QUALIFIER_LIST(X)                                                                     \
    X(FLAT, 0, Flat)                                                                               \
    X(NO_PERSPECTIVE, 1, NoPerspective)                                                            \
    X(CENTROID, 2, Centroid)                                                                       \
    X(SAMPLE, 3, Sample)                                                                           \
    X(PATCH, 4, Patch)                                                                             \
    X(PER_PRIMITIVE, 5, PerPrimitiveEXT)                                                           \
    X(PER_VERTEX, 6, PerVertexKHR)                                                                 \
    X(INVARIANT, 7, Invariant)                                                                     \
    X(RELAXED, 8, RelaxedPrecision)

enum qualifier {
#define LINK_QUALIFIER_ENUMERATOR(id, bit, decoration) QUALIFIER_##id = 1 << (bit),
    LINK_QUALIFIER_LIST(LINK_QUALIFIER_ENUMERATOR)
#undef LINK_QUALIFIER_ENUMERATOR
};

/* Consecutive items of one of the interface's vectors. */
struct run {
    uint32_t first, count;
};

#define for_each_in_run(run, index)                                                                \
    for (uint32_t index = (run).first; index < (run).first + (run).count; index++)

struct varying {
    ir_ref variable;
    ir_ref type;         /* Without the array of vertices. */
    ir_ref vertex_count; /* That array's length, or 0 if there is none. */
    struct run units, scalars;
    bool escapes;     /* Some use of it is not among the accesses. */
    bool is_observed; /* By transform feedback, or it escapes: it stays, with all its stores. */
    bool keeps_shape; /* It may go or move, but not be taken apart. */
    bool has_member_locations;
    bool is_kept; /* Decided by the plan. Otherwise its units are replaced. */
};

struct unit {
    uint32_t varying;
    ir_ref type;
    ir_ref name;    /* An OpName, an OpMemberName or 0. */
    uint32_t depth; /* How many structs it is in. */
    unsigned qualifiers;
    struct run scalars;
    bool is_indexed_dynamically;

    /* Decided by the plan. */
    bool is_needed;   /* Some scalar of it stays in the interface. */
    bool is_whole;    /* All of it stays, in one piece. */
    bool is_shadowed; /* The stage reads it back from a private copy. */
    ir_ref replacement, shadow;
};

struct leaf {
    uint32_t unit;
    ir_ref type;
    unsigned qualifiers;
    struct run scalars;
};

struct scalar {
    uint32_t leaf;
    uint32_t slot;     /* 4 * location + component, plus LINK_PATCH_SLOTS for a patch. */
    uint32_t partner;  /* The other stage's scalar of the same slot and type, or NONE. */
    bool is_read;      /* By the later stage, on either side. */
    bool is_read_back; /* Of an output: by its own stage. */

    /* Decided by the plan, for a unit that is not whole. */
    uint8_t lane;
    uint32_t piece; /* NONE if it goes. */
};

/* A load, a store or an interpolation. */
struct access {
    ir_ref inst;
    ir_ref vertex; /* The index into the array of vertices, or 0. */
    uint32_t varying;
    struct run indices; /* The rest of its access chain. */
    ir_ref type;
    struct run scalars; /* With each dynamic index taken as 0. */

    /* With a dynamic index, it may also reach the same run this many steps further on. */
    uint32_t step, step_count;
    bool is_blurred; /* Or, with several, any scalar up to the last step. */

    uint32_t stretch; /* Stores with the same number either all happen or none does. */
};

struct interface {
    struct ir_module *module;
    ir_ref entry_point;
    shaderd_stage stage;
    SpvStorageClass storage;
    VECTOR(struct varying) varyings;
    VECTOR(struct unit) units;
    VECTOR(struct leaf) leaves;
    VECTOR(struct scalar) scalars;
    uint32_t location_end; /* Past the highest that is declared. */
    uint16_t *slots;       /* One more than the index of the scalar in each; 0 if it is free. */

    VECTOR(struct access) accesses; /* In tree order. */
    VECTOR(uint32_t) indices;
    VECTOR(ir_ref) pointers; /* The access chains. */
    uint32_t *marks;         /* By instruction: not 0 for a varying, a chain or an access. */
};

/* interface.c */

/* Returns false if some variable's place is not known, as with a length that is still to be
 * specialized, or if two overlap. */
bool interface_read(struct interface *interface, struct ir_module *module, SpvStorageClass storage);

/* The module has one. */
ir_ref link_entry_point(const struct ir_module *module);

/* On the variable, or on a member of the struct inside its arrays. */
bool link_is_decorated(const struct ir_module *module, ir_ref variable, SpvDecoration decoration);

/* Whether it is a variable of this class that is no built-in. */
bool link_is_varying(const struct ir_module *module, ir_ref listed, SpvStorageClass storage);

/* Whether the variable's outer array has an element for each vertex or primitive. */
bool link_is_arrayed(const struct ir_module *module, shaderd_stage stage, ir_ref variable);

/* accesses.c */

/* Forgets any that it found before. */
void interface_find_accesses(struct interface *interface);

/* The operand of an access that is the pointer. */
static inline uint32_t access_pointer_index(const struct ir_module *module, ir_ref inst)
{
    return ir_op(module, inst) == OpExtInst ? 2 : 0;
}

static inline bool access_writes(const struct interface *interface, const struct access *access)
{
    return ir_op(interface->module, access->inst) == OpStore;
}

static inline struct leaf *leaf_of(const struct interface *interface, uint32_t scalar)
{
    return &interface->leaves.items[interface->scalars.items[scalar].leaf];
}

static inline struct unit *unit_of(const struct interface *interface, uint32_t scalar)
{
    return &interface->units.items[leaf_of(interface, scalar)->unit];
}

static inline struct varying *varying_of(const struct interface *interface, uint32_t scalar)
{
    return &interface->varyings.items[unit_of(interface, scalar)->varying];
}

static inline ir_ref scalar_type_of(const struct interface *interface, uint32_t scalar)
{
    return ir_component_type(interface->module, leaf_of(interface, scalar)->type);
}

static inline uint32_t slot_location(uint32_t slot)
{
    return slot % LINK_PATCH_SLOTS / 4;
}

#endif
