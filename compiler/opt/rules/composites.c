/* Extracts, inserts and constructs of any composite, logical copies, and access chains. */
#include "compiler/opt/rules/constant.h"

enum { MAX_DEPTH = 14, MAX_REBUILT_MEMBERS = 16 };

/* A part of a composite, laid out as the operands of the extract that gives it. */
struct part {
    ir_ref composite;
    uint32_t indices[MAX_DEPTH];
    uint32_t depth;
};

static void descend(struct part *part, ir_ref inner, uint32_t levels)
{
    part->composite = inner;
    part->depth -= levels;
    for (uint32_t i = 0; i < part->depth; i++)
        part->indices[i] = part->indices[i + levels];
}

static bool same_indices(const uint32_t *a, const uint32_t *b, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

/* Not so for a vector made of vectors, or for a cooperative matrix. */
static bool lists_its_members(const struct ir_module *module, ir_ref value, unsigned op)
{
    return (op == OpCompositeConstruct || op == OpConstantComposite ||
            op == OpSpecConstantComposite) &&
           ir_operand_count(module, value) == ir_member_count(module, ir_type_of(module, value));
}

static bool step_through_insert(const struct ir_module *module, struct part *part)
{
    const uint32_t *operands = ir_operands(module, part->composite);
    uint32_t depth = ir_operand_count(module, part->composite) - 2;
    if (!same_indices(operands + 2, part->indices, depth < part->depth ? depth : part->depth))
        part->composite = operands[1];
    else if (depth <= part->depth)
        descend(part, operands[0], depth);
    else
        return false;
    return true;
}

static bool step_through_extract(const struct ir_module *module, struct part *part)
{
    const uint32_t *operands = ir_operands(module, part->composite);
    uint32_t depth = ir_operand_count(module, part->composite) - 1;
    if (depth > MAX_DEPTH - part->depth)
        return false;
    memmove(part->indices + depth, part->indices, part->depth * sizeof *part->indices);
    memcpy(part->indices, operands + 1, depth * sizeof *part->indices);
    part->composite = operands[0];
    part->depth += depth;
    return true;
}

static bool step_through_vector(const struct ir_module *module, ir_ref user, struct part *part)
{
    struct component source = trace_component(module, user, part->composite, part->indices[0]);
    if (source.scalar) {
        descend(part, source.scalar, 1);
        return true;
    }
    if (source.vector == part->composite)
        return false;
    part->composite = source.vector;
    part->indices[0] = source.index;
    return true;
}

static ir_ref type_of_part(const struct ir_module *module, const struct part *part)
{
    ir_ref type = ir_type_of(module, part->composite);
    for (uint32_t i = 0; i < part->depth; i++)
        type = ir_member_type(module, type, part->indices[i]);
    return type;
}

/* Only where the part has the same type on both sides. Aggregates do not, and glslang copies
 * integers to booleans this way. */
static bool step_through_copy(const struct ir_module *module, ir_ref user, struct part *part)
{
    struct part source = *part;
    source.composite = ir_operand(module, part->composite, 0);
    if (type_of_part(module, &source) != ir_type_of(module, user))
        return false;
    *part = source;
    return true;
}

/* Moves to an earlier value that has the same part; to 0 if the part is undefined. */
static bool step_back(const struct ir_module *module, ir_ref user, struct part *part)
{
    ir_ref composite = part->composite;
    unsigned op = visible_op(module, user, composite);
    switch (op) {
    case OpUndef:
        part->composite = 0;
        return true;
    case OpCompositeInsert:
        return step_through_insert(module, part);
    case OpCompositeExtract:
        /* A vector's components stay its own, so that they can be shuffled. */
        return !ir_vector_size(module, ir_type_of(module, composite)) &&
               step_through_extract(module, part);
    case OpTranspose:
        if (part->depth != 2)
            return false;
        *part = (struct part){
            ir_operand(module, composite, 0), {part->indices[1], part->indices[0]}, 2};
        return true;
    case OpCompositeConstructReplicateEXT:
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT:
        descend(part, ir_operand(module, composite, 0), 1);
        return true;
    case OpCopyLogical:
        return step_through_copy(module, user, part);
    case OpCompositeConstruct:
    case OpConstantComposite:
    case OpSpecConstantComposite:
    case OpVectorShuffle:
        if (ir_vector_size(module, ir_type_of(module, composite)))
            return step_through_vector(module, user, part);
        if (!lists_its_members(module, composite, op) ||
            part->indices[0] >= ir_operand_count(module, composite))
            return false;
        descend(part, ir_operand(module, composite, part->indices[0]), 1);
        return true;
    default:
        return false;
    }
}

static ir_ref become_extract(struct ir_module *module, ir_ref ref, const struct part *part)
{
    uint32_t operands[1 + MAX_DEPTH] = {part->composite};
    memcpy(operands + 1, part->indices, part->depth * sizeof *operands);
    return rule_rewrite(module, ref, OpCompositeExtract, operands, 1 + part->depth);
}

static bool read_part(const struct ir_module *module, ir_ref extract, struct part *part)
{
    const uint32_t *operands = ir_operands(module, extract);
    part->composite = operands[0];
    part->depth = ir_operand_count(module, extract) - 1;
    if (part->depth > MAX_DEPTH)
        return false;
    for (uint32_t i = 0; i < part->depth; i++)
        part->indices[i] = operands[1 + i];
    return true;
}

ir_ref simplify_extract(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    struct part part;
    if (!read_part(module, ref, &part))
        return 0;
    unsigned steps = 0;
    while (part.depth && steps < MAX_CHAIN_STEPS && step_back(module, ref, &part))
        steps++;
    if (!part.composite)
        return ir_undef(module, ir_type_of(module, ref));
    if (!part.depth)
        return part.composite;
    if (ir_op(module, part.composite) == OpConstantNull)
        return constant_zero(module, ir_type_of(module, ref));
    return steps ? become_extract(module, ref, &part) : 0;
}

/* Whether the values are extracts that differ only in their last index; if so, from what. */
static bool find_common_parent(const struct ir_module *module, ir_ref user, const ir_ref *values,
                               uint32_t count, struct part *parent)
{
    for (uint32_t i = 0; i < count; i++) {
        if (visible_op(module, user, values[i]) != OpCompositeExtract)
            return false;
        uint32_t length = ir_operand_count(module, values[i]);
        if (length < 2 || length != ir_operand_count(module, values[0]) ||
            !same_indices(ir_operands(module, values[i]), ir_operands(module, values[0]),
                          length - 1))
            return false;
    }
    if (!read_part(module, values[0], parent))
        return false;
    parent->depth--;
    return true;
}

static ir_ref emit_part(struct simplifier *simplifier, ir_ref ref, const struct part *part)
{
    uint32_t operands[1 + MAX_DEPTH] = {part->composite};
    memcpy(operands + 1, part->indices, part->depth * sizeof *operands);
    return part->depth
               ? rule_emit(simplifier, ref, OpCompositeExtract,
                           type_of_part(simplifier->module, part), operands, 1 + part->depth)
               : part->composite;
}

static uint32_t last_index(const struct ir_module *module, ir_ref extract)
{
    return ir_operand(module, extract, ir_operand_count(module, extract) - 1);
}

/* Some components of a vector inside a composite. Two instructions replace three or more, unless
 * the extracts have other uses. */
static ir_ref shuffle_parent(struct simplifier *simplifier, ir_ref ref, const struct part *parent,
                             ir_ref parent_type)
{
    struct ir_module *module = simplifier->module;
    uint32_t count = ir_operand_count(module, ref);
    if (!parent->depth || !ir_vector_size(module, parent_type) || count > MAX_COMPONENTS ||
        count != ir_vector_size(module, ir_type_of(module, ref)))
        return 0;
    uint32_t shuffle[2 + MAX_COMPONENTS];
    bool is_splat = true;
    for (uint32_t i = 0; i < count; i++) {
        shuffle[2 + i] = last_index(module, ir_operand(module, ref, i));
        is_splat &= shuffle[2 + i] == shuffle[2];
    }
    if (is_splat)
        return 0;
    shuffle[0] = shuffle[1] = emit_part(simplifier, ref, parent);
    return rule_rewrite(module, ref, OpVectorShuffle, shuffle, 2 + count);
}

/* A composite put together from the members of another. */
static ir_ref reassemble(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    struct part parent;
    if (!find_common_parent(module, ref, ir_operands(module, ref), ir_operand_count(module, ref),
                            &parent))
        return 0;
    ir_ref type = type_of_part(module, &parent);
    bool whole =
        type == ir_type_of(module, ref) && lists_its_members(module, ref, OpCompositeConstruct);
    for (uint32_t i = 0; whole && i < ir_operand_count(module, ref); i++)
        whole = last_index(module, ir_operand(module, ref, i)) == i;
    if (!whole)
        return shuffle_parent(simplifier, ref, &parent, type);
    return parent.depth ? become_extract(module, ref, &parent) : parent.composite;
}

/* Whether a row of a square matrix under construction is the start of some vector. */
static bool find_row(const struct ir_module *module, ir_ref ref, uint32_t index, struct part *row)
{
    uint32_t size = ir_operand_count(module, ref);
    ir_ref scalars[MAX_COMPONENTS];
    for (uint32_t i = 0; i < size; i++) {
        ir_ref column = ir_operand(module, ref, i);
        if (visible_op(module, ref, column) != OpCompositeConstruct ||
            ir_operand_count(module, column) != size)
            return false;
        scalars[i] = ir_operand(module, column, index);
    }
    if (!find_common_parent(module, ref, scalars, size, row))
        return false;
    for (uint32_t i = 0; i < size; i++)
        if (last_index(module, scalars[i]) != i)
            return false;
    return ir_vector_size(module, type_of_part(module, row)) >= size;
}

static ir_ref emit_row(struct simplifier *simplifier, ir_ref ref, const struct part *row)
{
    const struct ir_module *module = simplifier->module;
    ir_ref vector = emit_part(simplifier, ref, row);
    ir_ref type = ir_member_type(module, ir_type_of(module, ref), 0);
    const uint32_t shuffle[2 + MAX_COMPONENTS] = {vector, vector, 0, 1, 2, 3};
    return ir_type_of(module, vector) == type
               ? vector
               : rule_emit(simplifier, ref, OpVectorShuffle, type, shuffle,
                           2 + ir_operand_count(module, ref));
}

/* Slang and Rust GPU transpose a matrix one scalar at a time. */
static ir_ref as_transpose(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    uint32_t size = ir_operand_count(module, ref);
    struct part rows[MAX_COMPONENTS];
    if (size < 3 || size > MAX_COMPONENTS)
        return 0;
    for (uint32_t i = 0; i < size; i++)
        if (!find_row(module, ref, i, &rows[i]))
            return 0;
    ir_ref vectors[MAX_COMPONENTS];
    for (uint32_t i = 0; i < size; i++)
        vectors[i] = emit_row(simplifier, ref, &rows[i]);
    if (ir_op(module, vectors[0]) == OpCompositeConstruct) /* This rule would call itself. */
        return 0;
    ir_ref matrix =
        rule_emit(simplifier, ref, OpCompositeConstruct, ir_type_of(module, ref), vectors, size);
    return rule_rewrite(module, ref, OpTranspose, IR_OPERANDS(matrix));
}

ir_ref simplify_construct(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref type = ir_type_of(module, ref);
    uint32_t count = ir_operand_count(module, ref), constants = 0, undefined = 0;
    if (!count)
        return 0;
    ir_ref result = reassemble(simplifier, ref);
    if (result)
        return result;
    if (ir_vector_size(module, type))
        return simplify_vector(simplifier, ref);
    if (ir_op(module, type) == OpTypeMatrix && (result = as_transpose(simplifier, ref)))
        return result;

    for (uint32_t i = 0; i < count; i++) {
        constants += is_constant(module, ir_operand(module, ref, i));
        undefined += ir_op(module, ir_operand(module, ref, i)) == OpUndef;
    }
    if (undefined == count)
        return ir_undef(module, type);
    if (constants < count || count != ir_member_count(module, type))
        return 0;
    return ir_intern(module, OpConstantComposite, type, ir_operands(module, ref), count);
}

static bool puts_back_what_was_there(const struct ir_module *module, ir_ref ref)
{
    const uint32_t *operands = ir_operands(module, ref);
    uint32_t count = ir_operand_count(module, ref) - 1;
    return visible_op(module, ref, operands[0]) == OpCompositeExtract &&
           ir_operand_count(module, operands[0]) == count &&
           same_indices(ir_operands(module, operands[0]), operands + 1, count);
}

static bool skip_overwritten_insert(struct ir_module *module, ir_ref ref)
{
    uint32_t *operands = ir_operands(module, ref), count = ir_operand_count(module, ref);
    ir_ref earlier = operands[1];
    if (visible_op(module, ref, earlier) != OpCompositeInsert ||
        ir_operand_count(module, earlier) < count ||
        !same_indices(ir_operands(module, earlier) + 2, operands + 2, count - 2))
        return false;
    operands[1] = ir_operand(module, earlier, 1);
    return true;
}

/* Inserts of whole members become a construct once every member is known. */
static ir_ref inserts_to_construct(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    uint32_t count = ir_member_count(module, ir_type_of(module, ref)), missing = count;
    if (!count || count > MAX_REBUILT_MEMBERS)
        return 0;
    ir_ref members[MAX_REBUILT_MEMBERS] = {0}, value = ref;
    for (unsigned step = 0; missing && step < MAX_CHAIN_STEPS; step++) {
        const uint32_t *operands = ir_operands(module, value);
        if (visible_op(module, ref, value) != OpCompositeInsert ||
            ir_operand_count(module, value) != 3 || operands[2] >= count)
            break;
        missing -= !members[operands[2]];
        members[operands[2]] = members[operands[2]] ? members[operands[2]] : operands[0];
        value = operands[1];
    }
    if (missing && (ir_operand_count(module, value) != count ||
                    !lists_its_members(module, value, visible_op(module, ref, value))))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        members[i] = members[i] ? members[i] : ir_operand(module, value, i);
    rule_rewrite(module, ref, OpCompositeConstruct, members, count);
    ir_ref result = simplify_construct(simplifier, ref);
    return result ? result : ref;
}

/* An insert deep into a constant is a constant. */
static ir_ref insert_into_constant(struct ir_module *module, ir_ref composite, ir_ref object,
                                   const uint32_t *indices, uint32_t depth)
{
    job_check_stack(module->job);
    if (!depth)
        return object;
    ir_ref type = ir_type_of(module, composite), members[MAX_REBUILT_MEMBERS];
    uint32_t count = ir_member_count(module, type);
    bool is_null = ir_op(module, composite) == OpConstantNull;
    if (depth > MAX_DEPTH || count > MAX_REBUILT_MEMBERS || indices[0] >= count ||
        !(is_null || (ir_op(module, composite) == OpConstantComposite &&
                      ir_operand_count(module, composite) == count)))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        members[i] = is_null ? constant_zero(module, ir_member_type(module, type, i))
                             : ir_operand(module, composite, i);
    ir_ref *member = &members[indices[0]];
    *member = insert_into_constant(module, *member, object, indices + 1, depth - 1);
    return *member ? ir_intern(module, OpConstantComposite, type, members, count) : 0;
}

ir_ref simplify_insert(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    if (ir_vector_size(module, ir_type_of(module, ref)))
        return simplify_vector(simplifier, ref);

    bool skipped = skip_overwritten_insert(module, ref);
    ir_ref object = ir_operand(module, ref, 0), composite = ir_operand(module, ref, 1), result = 0;
    if (ir_op(module, object) == OpUndef || puts_back_what_was_there(module, ref))
        return composite;
    if (is_constant(module, object) && is_constant(module, composite))
        result = insert_into_constant(module, composite, object, ir_operands(module, ref) + 2,
                                      ir_operand_count(module, ref) - 2);
    result = result ? result : inserts_to_construct(simplifier, ref);
    return result || !skipped ? result : ref;
}

ir_ref simplify_dynamic_access(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    bool inserts = ir_op(module, ref) == OpVectorInsertDynamic;
    ir_ref vector = ir_operand(module, ref, 0), second = ir_operand(module, ref, 1), result;
    uint64_t index;
    if (!ir_constant_bits(module, ir_operand(module, ref, 1 + inserts), &index) ||
        index >= ir_vector_size(module, ir_type_of(module, vector)))
        return 0;
    if (inserts) {
        rule_rewrite(module, ref, OpCompositeInsert, IR_OPERANDS(second, vector, (uint32_t)index));
        result = simplify_insert(simplifier, ref);
    } else {
        rule_rewrite(module, ref, OpCompositeExtract, IR_OPERANDS(vector, (uint32_t)index));
        result = simplify_extract(simplifier, ref);
    }
    return result ? result : ref;
}

ir_ref simplify_copy_logical(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref source = ir_operand(module, ref, 0), type = ir_type_of(module, ref);
    unsigned op = visible_op(module, ref, source);
    if (op == OpCopyLogical) {
        ir_ref origin = ir_operand(module, source, 0);
        return ir_type_of(module, origin) == type
                   ? origin
                   : rule_rewrite(module, ref, OpCopyLogical, IR_OPERANDS(origin));
    }
    /* Members of the same types can be put together as the new type at once. */
    uint32_t count = ir_operand_count(module, source);
    if (count > MAX_REBUILT_MEMBERS || !lists_its_members(module, source, op) ||
        count != ir_member_count(module, type))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        if (ir_type_of(module, ir_operand(module, source, i)) != ir_member_type(module, type, i))
            return 0;
    rule_rewrite(module, ref, OpCompositeConstruct, ir_operands(module, source), count);
    ir_ref result = simplify_construct(simplifier, ref);
    return result ? result : ref;
}

ir_ref simplify_access_chain(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref base = ir_operand(module, ref, 0);
    uint32_t depth = ir_operand_count(module, ref) - 1;
    if (!depth)
        return base;
    unsigned op = visible_op(module, ref, base);
    uint32_t count = ir_operand_count(module, base), operands[1 + MAX_DEPTH];
    if (likely(!(op_traits[op] & OP_ACCESS_CHAIN)) || count + depth > 1 + MAX_DEPTH)
        return 0;
    memcpy(operands, ir_operands(module, base), count * sizeof *operands);
    memcpy(operands + count, ir_operands(module, ref) + 1, depth * sizeof *operands);
    return rule_rewrite(module, ref, op == ir_op(module, ref) ? op : OpAccessChain, operands,
                        count + depth);
}
