/* The result of SHADERD_EMIT_REFLECT: plain structs, read in place. Part of shaderd.h.
 *
 *     const shaderd_reflection *r = shaderd_reflection_view(result.data, result.size_bytes);
 *     const shaderd_reflect_entry *entry = shaderd_reflect_entries(r);
 *     const shaderd_reflect_binding *bindings = shaderd_reflect_bindings(r, entry->bindings);
 *     for (uint32_t i = 0; i < entry->bindings.count; i++)
 *         add(bindings[i].set, bindings[i].binding, (VkDescriptorType)bindings[i].descriptor_type,
 *             bindings[i].count.value, (VkShaderStageFlags)entry->stage);
 *
 * It is a header and some tables, holds no pointers and may be copied or stored. All fields are
 * little-endian. A field whose comment names a Vk or Spv enumeration holds a value of that one. */
#ifndef SHADERD_REFLECTION_H
#define SHADERD_REFLECTION_H

#include <stddef.h>
#include <stdint.h>

#include "request.h"

#define SHADERD_REFLECT_MAGIC 0x46524453u /* "SDRF" */
#define SHADERD_REFLECT_VERSION 1u

/* An absent index, location, offset or enumerant. */
#define SHADERD_REFLECT_NONE 0xffffffffu

/* For shaderd_reflect_string(); 0 is "". The bytes are the module's, and may not be UTF-8. */
typedef uint32_t shaderd_reflect_name;

/* Consecutive records of one table. */
typedef struct shaderd_reflect_range {
    uint32_t first;
    uint32_t count;
} shaderd_reflect_range;

typedef enum shaderd_reflect_source {
    SHADERD_REFLECT_FIXED = 0,
    SHADERD_REFLECT_SPECIALIZABLE = 1, /* A specialization constant; the value is its default. */
    SHADERD_REFLECT_DERIVED = 2,       /* Computed from such constants, at their defaults. */
    SHADERD_REFLECT_RUNTIME = 3,       /* The length of a runtime array; the value is 0. */
    SHADERD_REFLECT_UNKNOWN = 4,       /* Undefined, negative or past 32 bits; the value is 0. */
} shaderd_reflect_source;

/* An array length, a descriptor count or a workgroup dimension, and what decides it. */
typedef struct shaderd_reflect_count {
    uint32_t value;
    uint32_t source;   /* shaderd_reflect_source */
    uint32_t constant; /* Index of the specialization constant; NONE if none or several decide. */
} shaderd_reflect_count;

/* Enumerator, bit, name in JSON. First what an entry point does, then what is declared. */
#define SHADERD_REFLECT_FLAG_LIST(X)                                                               \
    X(USED, 0, "used") /* Statically used, as Vulkan defines it. */                                \
    X(READ, 1, "read")                                                                             \
    X(WRITTEN, 2, "written")                                                                       \
    X(ATOMIC, 3, "atomic")                                                                         \
    X(NON_READABLE, 4, "non_readable")                                                             \
    X(NON_WRITABLE, 5, "non_writable")                                                             \
    X(COHERENT, 6, "coherent")                                                                     \
    X(VOLATILE, 7, "volatile")                                                                     \
    X(RESTRICT, 8, "restrict")                                                                     \
    X(RELAXED_PRECISION, 9, "relaxed_precision")                                                   \
    X(ROW_MAJOR, 10, "row_major")                                                                  \
    X(FLAT, 11, "flat")                                                                            \
    X(NO_PERSPECTIVE, 12, "no_perspective")                                                        \
    X(CENTROID, 13, "centroid")                                                                    \
    X(SAMPLE, 14, "sample")                                                                        \
    X(INVARIANT, 15, "invariant")                                                                  \
    X(PATCH, 16, "patch")                                                                          \
    X(PER_PRIMITIVE, 17, "per_primitive")                                                          \
    X(PER_VERTEX, 18, "per_vertex")                                                                \
    X(PER_VIEW, 19, "per_view")                                                                    \
    X(PER_TASK, 20, "per_task")                                                                    \
    X(BLOCK, 21, "block")                                                                          \
    X(BUFFER_BLOCK, 22, "buffer_block")                                                            \
    X(SIGNED, 23, "signed")                                                                        \
    X(DEPTH, 24, "depth")                                                                          \
    X(ARRAYED, 25, "arrayed") /* An image with layers; a variable with one element a vertex. */    \
    X(MULTISAMPLED, 26, "multisampled")                                                            \
    X(STORAGE, 27, "storage")       /* An image that is used without a sampler. */                 \
    X(COMPARISON, 28, "comparison") /* Sampled with a depth comparison. */

typedef enum shaderd_reflect_flag {
#define SHADERD_REFLECT_ENUMERATOR(id, bit, name) SHADERD_REFLECT_##id = 1 << (bit),
    SHADERD_REFLECT_FLAG_LIST(SHADERD_REFLECT_ENUMERATOR)
#undef SHADERD_REFLECT_ENUMERATOR
} shaderd_reflect_flag;

/* Enumerator, value, name in JSON. */
#define SHADERD_TYPE_KIND_LIST(X)                                                                  \
    X(OTHER, 0, "other")                                                                           \
    X(BOOL, 1, "bool")                                                                             \
    X(INT, 2, "int")                                                                               \
    X(FLOAT, 3, "float")                                                                           \
    X(VECTOR, 4, "vector")                                                                         \
    X(MATRIX, 5, "matrix")                                                                         \
    X(ARRAY, 6, "array")                                                                           \
    X(STRUCT, 7, "struct")                                                                         \
    X(POINTER, 8, "pointer")                                                                       \
    X(IMAGE, 9, "image")                                                                           \
    X(SAMPLER, 10, "sampler")                                                                      \
    X(SAMPLED_IMAGE, 11, "sampled_image")                                                          \
    X(ACCELERATION_STRUCTURE, 12, "acceleration_structure")                                        \
    X(TENSOR, 13, "tensor")

typedef enum shaderd_type_kind {
#define SHADERD_TYPE_ENUMERATOR(id, value, name) SHADERD_TYPE_##id = (value),
    SHADERD_TYPE_KIND_LIST(SHADERD_TYPE_ENUMERATOR)
#undef SHADERD_TYPE_ENUMERATOR
} shaderd_type_kind;

/* Each type occurs once, after those that it contains. Only a pointer may name a later one, so a
 * walk that does not follow pointers ends. */
typedef struct shaderd_reflect_type {
    uint64_t size_bytes; /* To the end of its last member; a runtime array adds nothing. */
    uint32_t kind;       /* shaderd_type_kind */
    shaderd_reflect_name name;
    uint32_t flags;
    uint32_t width_bits; /* Of a number, or of those in a vector, a matrix or an array. */

    /* The type of a component, column, element or texel, a pointer's target, a sampled image's
     * image; or NONE. */
    uint32_t element;
    shaderd_reflect_count length; /* Components, columns or elements. */
    uint32_t stride_bytes;        /* Of an array or a pointer; 0 if none is declared. */
    uint32_t image_dimension;     /* SpvDim */
    uint32_t image_format;        /* VkFormat; 0 if the shader names none. */
    uint32_t opcode;              /* SpvOp: what declared it. */
    shaderd_reflect_range members;
} shaderd_reflect_type;

typedef struct shaderd_reflect_member {
    uint64_t size_bytes; /* Unlike its type's, this counts the matrix stride. */
    shaderd_reflect_name name;
    uint32_t type;
    uint32_t flags;
    uint32_t offset_bytes;        /* From the start of its struct, or NONE. */
    uint32_t matrix_stride_bytes; /* Also for an array of matrices; 0 if none is declared. */
    uint32_t location;
    uint32_t component;
    uint32_t built_in; /* SpvBuiltIn */
    shaderd_reflect_name semantic;
    uint32_t reserved;
} shaderd_reflect_member;

/* Variables that alias one binding each have a record. */
typedef struct shaderd_reflect_binding {
    uint64_t used_members; /* Bit i: member i of its block. Bit 63 also stands for later ones. */
    shaderd_reflect_name name;
    uint32_t type; /* Of one descriptor: a block, an image, a sampler... */
    uint32_t flags;
    uint32_t set;
    uint32_t binding;
    uint32_t descriptor_type; /* VkDescriptorType, never a dynamic one; or NONE. */
    shaderd_reflect_count count;
    uint32_t input_attachment_index;
    uint32_t counter_set; /* Where the counter of an HLSL buffer is bound, or NONE. */
    uint32_t counter_binding;
    shaderd_reflect_name user_type; /* Its type in HLSL, if the module records it. */
    uint32_t variable_type;         /* `type` with the arrays around it. */
} shaderd_reflect_binding;

typedef struct shaderd_reflect_set {
    uint32_t set;
    shaderd_reflect_range bindings;
} shaderd_reflect_set;

/* Offset and size are those of a VkPushConstantRange: from the first member to the end of the
 * last, widened to multiples of 4. */
typedef struct shaderd_reflect_push_constant {
    uint64_t used_members;
    shaderd_reflect_name name;
    uint32_t type;
    uint32_t flags;
    uint32_t offset_bytes;
    uint32_t size_bytes;
    uint32_t reserved;
} shaderd_reflect_push_constant;

/* An input, output or built-in, or some other variable of an interface. A struct of inputs or
 * outputs has a record for each member. */
typedef struct shaderd_reflect_variable {
    shaderd_reflect_name name;
    shaderd_reflect_name parent; /* The variable or else the block of which it is a member. */
    shaderd_reflect_name semantic;
    uint32_t type; /* Without the outer array, if it is ARRAYED. */
    uint32_t flags;
    uint32_t storage_class; /* SpvStorageClass */
    uint32_t built_in;      /* SpvBuiltIn */
    uint32_t location;
    uint32_t location_count;
    uint32_t component;
    uint32_t index;  /* Of dual-source blending. */
    uint32_t format; /* VkFormat of it, or of each column or element; 0 if none fits. */
} shaderd_reflect_variable;

typedef struct shaderd_reflect_mode {
    uint32_t mode; /* SpvExecutionMode */
    uint32_t operand_count;
    uint32_t operands[3]; /* One that names a constant holds its value. */
} shaderd_reflect_mode;

typedef struct shaderd_reflect_entry {
    shaderd_reflect_name name;
    uint32_t stage;                          /* VkShaderStageFlagBits, which is shaderd_stage. */
    uint32_t execution_model;                /* SpvExecutionModel */
    shaderd_reflect_count workgroup_size[3]; /* 0 in a stage that has no workgroups. */
    shaderd_reflect_range modes;
    shaderd_reflect_range sets;     /* In order of number. */
    shaderd_reflect_range bindings; /* Those of all its sets, in order of set and binding. */
    shaderd_reflect_range push_constants;

    /* Of variables. Inputs and outputs are in order of location, and hold no built-ins. */
    shaderd_reflect_range inputs;
    shaderd_reflect_range outputs;
    shaderd_reflect_range built_ins;
    shaderd_reflect_range others; /* Ray payloads, hit attributes, shader records and the like. */
} shaderd_reflect_entry;

typedef struct shaderd_reflect_constant {
    uint64_t default_bits; /* Zero-extended. */
    shaderd_reflect_name name;
    uint32_t type;
    uint32_t id;
    uint32_t size_bytes; /* For VkSpecializationMapEntry: a boolean takes 4. */
} shaderd_reflect_constant;

/* A separate image and sampler that an entry point may sample with. */
typedef struct shaderd_reflect_sampler_pair {
    uint32_t entry;   /* Index of the entry point. The table is in that order. */
    uint32_t image;   /* For shaderd_reflect_binding_at(). */
    uint32_t sampler; /* Likewise. */
    uint32_t flags;   /* COMPARISON */
} shaderd_reflect_sampler_pair;

typedef struct shaderd_reflect_slot {
    uint32_t set;
    uint32_t binding;
} shaderd_reflect_slot;

/* One binding of a pipeline's layout. The first four fields are VkDescriptorSetLayoutBinding's. */
typedef struct shaderd_reflect_layout_binding {
    uint32_t binding;
    uint32_t descriptor_type;  /* VkDescriptorType */
    uint32_t descriptor_count; /* The largest that a stage declares; 0 for a runtime array. */
    uint32_t stages;           /* VkShaderStageFlags */
    uint32_t set;
    uint32_t flags;  /* USED, READ, WRITTEN, ATOMIC and COMPARISON, of all stages together. */
    uint32_t record; /* For shaderd_reflect_binding_at(): the variable that decided the count. */
} shaderd_reflect_layout_binding;

/* Laid out as VkPushConstantRange. No stage is in two of them. */
typedef struct shaderd_reflect_push_range {
    uint32_t stages;
    uint32_t offset_bytes;
    uint32_t size_bytes;
} shaderd_reflect_push_range;

/* A vertex attribute or a colour output. A matrix or an array has one for each vector in it, and
 * variables that share a location share one. */
typedef struct shaderd_reflect_location {
    uint32_t location;
    uint32_t index;      /* Of dual-source blending. */
    uint32_t format;     /* VkFormat, with components up to the last one declared. */
    uint32_t size_bytes; /* Of that format. */
    uint32_t components; /* VkColorComponentFlags: those that are declared. */
    uint32_t variable;   /* For shaderd_reflect_variable_at(): the first that lies there. */
} shaderd_reflect_location;

typedef struct shaderd_reflect_table {
    uint32_t offset_bytes; /* From the start of the header; a multiple of 8. */
    uint32_t count;
} shaderd_reflect_table;

typedef struct shaderd_reflection {
    uint32_t magic;
    uint32_t version;
    uint32_t size_bytes;
    uint32_t spirv_version;   /* Word 1 of the module. */
    uint32_t spirv_generator; /* Word 2 of the module. */
    uint32_t source_language; /* SpvSourceLanguage */
    uint32_t source_version;
    shaderd_reflect_name source_file;

    shaderd_reflect_table entries;
    shaderd_reflect_table constants; /* Specialization constants, in the module's order. */
    shaderd_reflect_table capabilities;
    shaderd_reflect_table extensions;
    shaderd_reflect_table types;

    /* Reached through ranges and names. */
    shaderd_reflect_table members;
    shaderd_reflect_table modes;
    shaderd_reflect_table sets;
    shaderd_reflect_table bindings;
    shaderd_reflect_table push_constants;
    shaderd_reflect_table variables;
    shaderd_reflect_table strings;
} shaderd_reflection;

/* Tables that most modules do not need. It follows the header where the first table leaves room,
 * so a reader that does not know of it still finds all the rest. */
typedef struct shaderd_reflect_appendix {
    shaderd_reflect_table sampler_pairs;
    shaderd_reflect_table original_slots; /* After rebinding, one for each record of `bindings`. */

    /* Of a linked pipeline, whose stages are the entry points, in order. */
    shaderd_reflect_table layout_sets;     /* In order of number; ranges of `layout_bindings`. */
    shaderd_reflect_table layout_bindings; /* In order of set and binding. */
    shaderd_reflect_table push_ranges;
    shaderd_reflect_table vertex_attributes; /* In order of location. */
    shaderd_reflect_table color_outputs;     /* In order of location and index. */
    uint32_t stages;                         /* VkShaderStageFlags; 0 if it is no pipeline. */
    uint32_t reserved;
} shaderd_reflect_appendix;

/* NULL unless `data` is aligned to 8 bytes and is a whole reflection of this header's version.
 * What follows the header is trusted, so use it only on a fresh result. */
static inline const shaderd_reflection *shaderd_reflection_view(const void *data, size_t size_bytes)
{
    if (!data || (uintptr_t)data % 8 || size_bytes < sizeof(shaderd_reflection))
        return NULL;
    const shaderd_reflection *r = (const shaderd_reflection *)data;
    if (r->magic != SHADERD_REFLECT_MAGIC || r->version != SHADERD_REFLECT_VERSION)
        return NULL;
    return r->size_bytes == size_bytes ? r : NULL;
}

#ifdef __cplusplus
extern "C" {
#endif

/* For bytes that were stored or sent. After SHADERD_OK, every index, range and name in *out leads
 * to something inside `data`, and a walk of its types ends unless it follows pointers. Otherwise
 * *out is NULL and shaderd_last_error() says why. The values themselves have no checksum. */
SHADERD_API shaderd_status shaderd_reflection_check(const void *data, size_t size_bytes,
                                                    const shaderd_reflection **out);

#ifdef __cplusplus
}
#endif

static inline const char *shaderd_reflect_string(const shaderd_reflection *r,
                                                 shaderd_reflect_name name)
{
    return (const char *)r + r->strings.offset_bytes + name;
}

#define SHADERD_REFLECT_RECORDS(type, table)                                                       \
    ((const type *)(const void *)((const char *)r + r->table.offset_bytes))

/* shaderd_reflect_TABLE(r) is the first of r->TABLE.count records. */
#define SHADERD_REFLECT_WHOLE(type, table)                                                         \
    static inline const type *shaderd_reflect_##table(const shaderd_reflection *r)                 \
    {                                                                                              \
        return SHADERD_REFLECT_RECORDS(type, table);                                               \
    }
SHADERD_REFLECT_WHOLE(shaderd_reflect_entry, entries)
SHADERD_REFLECT_WHOLE(shaderd_reflect_constant, constants)
SHADERD_REFLECT_WHOLE(uint32_t, capabilities) /* SpvCapability */
SHADERD_REFLECT_WHOLE(shaderd_reflect_name, extensions)
SHADERD_REFLECT_WHOLE(shaderd_reflect_type, types)

/* shaderd_reflect_TABLE(r, range) is the first of range.count records. */
#define SHADERD_REFLECT_RANGE(type, table)                                                         \
    static inline const type *shaderd_reflect_##table(const shaderd_reflection *r,                 \
                                                      shaderd_reflect_range range)                 \
    {                                                                                              \
        return SHADERD_REFLECT_RECORDS(type, table) + range.first;                                 \
    }
SHADERD_REFLECT_RANGE(shaderd_reflect_member, members)
SHADERD_REFLECT_RANGE(shaderd_reflect_mode, modes)
SHADERD_REFLECT_RANGE(shaderd_reflect_set, sets)
SHADERD_REFLECT_RANGE(shaderd_reflect_binding, bindings)
SHADERD_REFLECT_RANGE(shaderd_reflect_push_constant, push_constants)
SHADERD_REFLECT_RANGE(shaderd_reflect_variable, variables)

static inline const shaderd_reflect_binding *shaderd_reflect_binding_at(const shaderd_reflection *r,
                                                                        uint32_t index)
{
    return SHADERD_REFLECT_RECORDS(shaderd_reflect_binding, bindings) + index;
}

static inline const shaderd_reflect_variable *
shaderd_reflect_variable_at(const shaderd_reflection *r, uint32_t index)
{
    return SHADERD_REFLECT_RECORDS(shaderd_reflect_variable, variables) + index;
}

/* Never NULL: where there is none, its tables are empty. */
static inline const shaderd_reflect_appendix *
shaderd_reflect_appendix_of(const shaderd_reflection *r)
{
    static const shaderd_reflect_appendix none = {{0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0},
                                                  {0, 0}, {0, 0}, 0,      0};
    return r->entries.offset_bytes < sizeof *r + sizeof none
               ? &none
               : (const shaderd_reflect_appendix *)(const void *)(r + 1);
}

/* shaderd_reflect_TABLE(r, &count) is the first of `count` records of the appendix. */
#define SHADERD_REFLECT_APPENDED(type, table)                                                      \
    static inline const type *shaderd_reflect_##table(const shaderd_reflection *r,                 \
                                                      uint32_t *count)                             \
    {                                                                                              \
        shaderd_reflect_table place = shaderd_reflect_appendix_of(r)->table;                       \
        *count = place.count;                                                                      \
        return (const type *)(const void *)((const char *)r + place.offset_bytes);                 \
    }
SHADERD_REFLECT_APPENDED(shaderd_reflect_sampler_pair, sampler_pairs)
SHADERD_REFLECT_APPENDED(shaderd_reflect_slot, original_slots)
SHADERD_REFLECT_APPENDED(shaderd_reflect_set, layout_sets)
SHADERD_REFLECT_APPENDED(shaderd_reflect_layout_binding, layout_bindings)
SHADERD_REFLECT_APPENDED(shaderd_reflect_push_range, push_ranges)
SHADERD_REFLECT_APPENDED(shaderd_reflect_location, vertex_attributes)
SHADERD_REFLECT_APPENDED(shaderd_reflect_location, color_outputs)

/* Where the shader itself put a binding, before any rebinding. */
static inline shaderd_reflect_slot shaderd_reflect_original(const shaderd_reflection *r,
                                                            const shaderd_reflect_binding *binding)
{
    uint32_t count;
    const shaderd_reflect_slot *slots = shaderd_reflect_original_slots(r, &count);
    shaderd_reflect_slot same = {binding->set, binding->binding};
    return count ? slots[binding - shaderd_reflect_binding_at(r, 0)] : same;
}

#undef SHADERD_REFLECT_APPENDED
#undef SHADERD_REFLECT_RANGE
#undef SHADERD_REFLECT_WHOLE
#undef SHADERD_REFLECT_RECORDS

#ifndef __cplusplus
_Static_assert(sizeof(shaderd_reflection) == 128, "stored layout");
_Static_assert(sizeof(shaderd_reflect_entry) == 112, "stored layout");
_Static_assert(sizeof(shaderd_reflect_constant) == 24, "stored layout");
_Static_assert(sizeof(shaderd_reflect_type) == 64, "stored layout");
_Static_assert(sizeof(shaderd_reflect_member) == 48, "stored layout");
_Static_assert(sizeof(shaderd_reflect_mode) == 20, "stored layout");
_Static_assert(sizeof(shaderd_reflect_set) == 12, "stored layout");
_Static_assert(sizeof(shaderd_reflect_binding) == 64, "stored layout");
_Static_assert(sizeof(shaderd_reflect_push_constant) == 32, "stored layout");
_Static_assert(sizeof(shaderd_reflect_variable) == 48, "stored layout");
_Static_assert(sizeof(shaderd_reflect_appendix) == 64, "stored layout");
_Static_assert(sizeof(shaderd_reflect_sampler_pair) == 16, "stored layout");
_Static_assert(sizeof(shaderd_reflect_slot) == 8, "stored layout");
_Static_assert(sizeof(shaderd_reflect_layout_binding) == 28, "stored layout");
_Static_assert(sizeof(shaderd_reflect_push_range) == 12, "stored layout");
_Static_assert(sizeof(shaderd_reflect_location) == 24, "stored layout");
#endif

#endif
