/* The table of types. Each is described once, from the records of those that it contains, so
 * neither depth nor sharing costs anything. A pointer's target is added afterwards, which is what
 * lets a buffer reference point to its own struct. */
#include "compiler/ir/types.h"
#include "compiler/reflect/reflector.h"
#include "formats/reflection/vulkan.h"

enum { BOOL_BYTES = 4, POINTER_BYTES = 8, COMPONENT_BITS = 32, LOCATION_BITS = 128 };

struct type_frame {
    ir_ref type;
    shaderd_type_kind kind;
    uint32_t next_child, child_count;
};

/* A record and its facts, in their tables, while they are worked out. */
struct draft {
    ir_ref ref;
    shaderd_reflect_type *type;
    struct type_facts *facts;
};

static always_inline shaderd_type_kind kind_of(const struct ir_module *module, ir_ref type)
{
    switch (ir_op(module, type)) {
        /* clang-format off */
    case OpTypeBool:                     return SHADERD_TYPE_BOOL;
    case OpTypeInt:                      return SHADERD_TYPE_INT;
    case OpTypeVector:                   return SHADERD_TYPE_VECTOR;
    case OpTypeMatrix:                   return SHADERD_TYPE_MATRIX;
    case OpTypeArray:                    return SHADERD_TYPE_ARRAY;
    case OpTypeRuntimeArray:             return SHADERD_TYPE_ARRAY;
    case OpTypeStruct:                   return SHADERD_TYPE_STRUCT;
    case OpTypePointer:                  return SHADERD_TYPE_POINTER;
    case OpTypeUntypedPointerKHR:        return SHADERD_TYPE_POINTER;
    case OpTypeImage:                    return SHADERD_TYPE_IMAGE;
    case OpTypeSampler:                  return SHADERD_TYPE_SAMPLER;
    case OpTypeSampledImage:             return SHADERD_TYPE_SAMPLED_IMAGE;
    case OpTypeAccelerationStructureKHR: return SHADERD_TYPE_ACCELERATION_STRUCTURE;
    case OpTypeTensorARM:                return SHADERD_TYPE_TENSOR;
    case OpTypeVectorIdEXT:              return SHADERD_TYPE_VECTOR;
        /* clang-format on */
    case OpTypeFloat: /* A second operand names an encoding other than IEEE 754's. */
        return ir_operand_count(module, type) == 1 ? SHADERD_TYPE_FLOAT : SHADERD_TYPE_OTHER;
    default:
        return SHADERD_TYPE_OTHER;
    }
}

/* How many of its first operands are types that it contains. */
static always_inline uint32_t child_count(const struct ir_module *module, ir_ref type,
                                          shaderd_type_kind kind)
{
    switch (kind) {
    case SHADERD_TYPE_STRUCT:
        return ir_operand_count(module, type);
    case SHADERD_TYPE_VECTOR:
    case SHADERD_TYPE_MATRIX:
    case SHADERD_TYPE_ARRAY:
    case SHADERD_TYPE_IMAGE:
    case SHADERD_TYPE_SAMPLED_IMAGE:
    case SHADERD_TYPE_TENSOR:
        return 1;
    default:
        return 0;
    }
}

/* What is no type has other uses for its `index`, so all such share the record of instruction 0. */
static ir_ref as_type(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    return !inst->type && grammar_shapes[inst->op].flags & GRAMMAR_DECLARES &&
                   inst->flags & IR_HAS_RESULT
               ? ref
               : 0;
}

static uint32_t child_index(const struct reflector *reflector, ir_ref type, uint32_t child)
{
    const struct ir_module *module = reflector->module;
    return reflector->index[as_type(module, ir_operand(module, type, child))] - 1;
}

static void describe_number(const struct ir_module *module, struct draft *draft)
{
    draft->type->width_bits = ir_operand(module, draft->ref, 0);
    draft->type->size_bytes = draft->type->width_bits / 8;
    if (ir_type_is_signed(module, draft->ref))
        draft->type->flags |= SHADERD_REFLECT_SIGNED;
    draft->facts->format = vulkan_vector_format(draft->type, 1);
}

static shaderd_reflect_count length_of(struct reflector *reflector, ir_ref type)
{
    const struct ir_module *module = reflector->module;
    if (ir_op(module, type) == OpTypeRuntimeArray)
        return (shaderd_reflect_count){0, SHADERD_REFLECT_RUNTIME, NONE};
    uint32_t length = ir_operand(module, type, 1);
    return ir_is_literal(ir_inst(module, type), 1) ? reflect_fixed_count(length)
                                                   : reflect_count_of(reflector, length);
}

/* A vector, a matrix or an array. */
static void describe_sequence(struct reflector *reflector, struct draft *draft)
{
    shaderd_reflect_type *type = draft->type;
    const shaderd_reflect_type *element = &reflector->types.items[type->element];
    const struct type_facts *inner = &reflector->facts.items[type->element];
    type->length = length_of(reflector, draft->ref);
    type->width_bits = element->width_bits;
    draft->facts->has_device_layout |= inner->has_device_layout;
    if (!draft->facts->has_device_layout)
        type->size_bytes = reflect_multiply(
            type->stride_bytes ? type->stride_bytes : element->size_bytes, type->length.value);

    struct type_facts *facts = draft->facts;
    if (type->kind == SHADERD_TYPE_VECTOR) {
        facts->format = vulkan_vector_format(element, type->length.value);
        uint64_t bits =
            (uint64_t)(type->width_bits > COMPONENT_BITS ? type->width_bits : COMPONENT_BITS) *
            type->length.value;
        facts->location_count = reflect_narrow((bits + LOCATION_BITS - 1) / LOCATION_BITS);
        return;
    }
    facts->format = inner->format;
    facts->location_count = reflect_narrow((uint64_t)inner->location_count * type->length.value);
    if (type->kind == SHADERD_TYPE_ARRAY) {
        facts->core = inner->core;
        facts->core_count = reflect_count_product(type->length, inner->core_count);
    }
}

static void describe_image(const struct ir_module *module, struct draft *draft)
{
    enum { DIMENSION = 1, DEPTH, ARRAYED, MULTISAMPLED, SAMPLED, FORMAT, WITHOUT_SAMPLER = 2 };
    const uint32_t *operands = ir_operands(module, draft->ref);
    draft->type->image_dimension = operands[DIMENSION];
    draft->type->image_format = vulkan_image_format(operands[FORMAT]);
    draft->type->flags |= (operands[DEPTH] == 1 ? SHADERD_REFLECT_DEPTH : 0) |
                          (operands[ARRAYED] ? SHADERD_REFLECT_ARRAYED : 0) |
                          (operands[MULTISAMPLED] ? SHADERD_REFLECT_MULTISAMPLED : 0) |
                          (operands[SAMPLED] == WITHOUT_SAMPLER ? SHADERD_REFLECT_STORAGE : 0);
}

/* A matrix's stride and majorness belong to the member that holds it, not to its type. */
static uint64_t member_size(const struct reflector *reflector, const shaderd_reflect_member *member)
{
    const shaderd_reflect_type *type = &reflector->types.items[member->type];
    if (type->kind != SHADERD_TYPE_MATRIX || !member->matrix_stride_bytes)
        return type->size_bytes;
    if (member->flags & SHADERD_REFLECT_ROW_MAJOR)
        type = &reflector->types.items[type->element];
    return reflect_multiply(member->matrix_stride_bytes, type->length.value);
}

static const shaderd_reflect_member *add_member(struct reflector *reflector, uint32_t type,
                                                const struct declared *declared)
{
    shaderd_reflect_member *member = reflect_push(reflector, members);
    *member = (shaderd_reflect_member){
        .name = declared->name,
        .type = type,
        .flags = declared->flags,
        .offset_bytes = declared->values[DECLARED_OFFSET],
        .matrix_stride_bytes = reflect_or(declared->values[DECLARED_MATRIX_STRIDE], 0),
        .location = declared->values[DECLARED_LOCATION],
        .component = reflect_or(declared->values[DECLARED_COMPONENT], 0),
        .built_in = declared->values[DECLARED_BUILT_IN],
        .semantic = declared->semantic,
    };
    member->size_bytes = member_size(reflector, member);
    return member;
}

/* Members may be declared in any order of offset. Those without one are taken to be packed. */
static void describe_struct(struct reflector *reflector, struct draft *draft)
{
    struct type_facts *facts = draft->facts;
    uint32_t count = ir_operand_count(reflector->module, draft->ref);
    uint64_t end = 0, locations = 0;
    draft->type->members = (shaderd_reflect_range){(uint32_t)reflector->members.count, count};
    facts->flags_of_every_member = count ? UINT32_MAX : 0;
    facts->lowest_offset_bytes = NONE;
    for (uint32_t i = 0; i < count; i++) {
        const shaderd_reflect_member *member =
            add_member(reflector, child_index(reflector, draft->ref, i),
                       &reflector->declared_members.items[i]);
        uint64_t member_end = reflect_add(member->offset_bytes == NONE ? end : member->offset_bytes,
                                          member->size_bytes);
        end = member_end > end ? member_end : end;
        if (member->offset_bytes < facts->lowest_offset_bytes)
            facts->lowest_offset_bytes = member->offset_bytes;
        facts->flags_of_every_member &= member->flags;
        facts->has_device_layout |= reflector->declared_members.items[i].has_device_layout ||
                                    reflector->facts.items[member->type].has_device_layout;
        locations += reflector->facts.items[member->type].location_count;
    }
    draft->type->size_bytes = facts->has_device_layout ? 0 : end;
    facts->location_count = reflect_narrow(locations);
}

static struct draft begin_draft(struct reflector *reflector, struct type_frame frame)
{
    const struct ir_module *module = reflector->module;
    ir_ref ref = frame.type;
    shaderd_type_kind kind = frame.kind;
    uint32_t member_count = kind == SHADERD_TYPE_STRUCT ? frame.child_count : 0;
    while (reflector->declared_members.count < member_count)
        (void)vector_push(reflector->job, &reflector->declared_members);
    struct declared declared;
    reflect_read_declared(reflector, ref, &declared, reflector->declared_members.items,
                          member_count);
    bool has_element = kind != SHADERD_TYPE_STRUCT && frame.child_count > 0;
    uint32_t index = (uint32_t)reflector->types.count;
    struct draft draft = {ref, NULL, vector_push(reflector->job, &reflector->facts)};
    draft.type = reflect_push(reflector, types);
    *draft.type = (shaderd_reflect_type){
        .kind = kind,
        .name = declared.name,
        .flags = declared.flags,
        .element = has_element ? child_index(reflector, ref, 0) : NONE,
        .length = reflect_fixed_count(0),
        .stride_bytes = reflect_or(declared.values[DECLARED_ARRAY_STRIDE], 0),
        .image_dimension = NONE,
        .opcode = ir_op(module, ref),
    };
    *draft.facts = (struct type_facts){.core = index,
                                       .core_count = reflect_fixed_count(1),
                                       .location_count = 1,
                                       .has_device_layout = declared.has_device_layout};
    return draft;
}

/* The types that it contains are already there. */
static void add_type(struct reflector *reflector, struct type_frame frame)
{
    ir_ref ref = frame.type;
    struct draft draft = begin_draft(reflector, frame);
    switch (draft.type->opcode) {
    case OpTypeBool:
        draft.type->size_bytes = BOOL_BYTES;
        break;
    case OpTypeInt:
    case OpTypeFloat:
        describe_number(reflector->module, &draft);
        break;
    case OpTypeVector:
    case OpTypeVectorIdEXT:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray:
        describe_sequence(reflector, &draft);
        break;
    case OpTypeStruct:
        describe_struct(reflector, &draft);
        break;
    case OpTypePointer:
        *vector_push(reflector->job, &reflector->open_pointers) = ref;
        /* fall through */
    case OpTypeUntypedPointerKHR:
        draft.type->size_bytes = POINTER_BYTES;
        break;
    case OpTypeImage:
        describe_image(reflector->module, &draft);
        break;
    default:
        break;
    }
    reflector->index[ref] = (uint32_t)reflector->types.count;
}

static void push_type(struct reflector *reflector, ir_ref type)
{
    shaderd_type_kind kind = kind_of(reflector->module, type);
    *vector_push(reflector->job, &reflector->type_stack) =
        (struct type_frame){type, kind, 0, child_count(reflector->module, type, kind)};
}

static void add_with_contents(struct reflector *reflector, ir_ref root)
{
    const struct ir_module *module = reflector->module;
    push_type(reflector, root);
    while (reflector->type_stack.count) {
        struct type_frame *frame = vector_last(&reflector->type_stack);
        if (frame->next_child == frame->child_count) {
            reflector->type_stack.count--;
            add_type(reflector, *frame);
            continue;
        }
        ir_ref child = as_type(module, ir_operand(module, frame->type, frame->next_child++));
        if (!reflector->index[child])
            push_type(reflector, child);
    }
}

static always_inline uint32_t find_or_add(struct reflector *reflector, ir_ref ref)
{
    ir_ref type = as_type(reflector->module, ref);
    if (!reflector->index[type])
        add_with_contents(reflector, type);
    return reflector->index[type] - 1;
}

uint32_t reflect_type(struct reflector *reflector, ir_ref type)
{
    uint32_t index = find_or_add(reflector, type);
    while (reflector->open_pointers.count) {
        ir_ref pointer = reflector->open_pointers.items[--reflector->open_pointers.count];
        uint32_t target = find_or_add(reflector, ir_pointee_type(reflector->module, pointer));
        reflector->types.items[reflector->index[pointer] - 1].element = target;
    }
    return index;
}
