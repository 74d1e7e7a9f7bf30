/* Globals come before their users, so one pass in order finds equal ones: by the time that a type
 * is looked up, its operands already name the survivors. */
#include "compiler/opt/duplicates.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"

/* Past this many probes the input was made to collide, and a duplicate is the lesser harm. */
enum { MAX_PROBES = 128 };

struct entry {
    ir_ref ref;
    ir_ref target; /* Of a decoration. */
};

struct merger {
    struct ir_module *module;
    struct entry *entries;
    size_t mask;
    ir_ref *survivors; /* By instruction: what stands for it, or 0 if it stays. */
};

static ir_ref next_decoration(const struct ir_module *module, ir_ref ref)
{
    do
        ref = ir_inst(module, ref)->decorations;
    while (ir_op_is_name(ir_op(module, ref)));
    return ref;
}

static bool decorations_agree(const struct ir_module *module, ir_ref a, ir_ref b)
{
    do {
        a = next_decoration(module, a);
        b = next_decoration(module, b);
    } while (a && b && ir_inst_equal(module, a, b));
    return !a && !b;
}

/* Returns the first that equals it, which may be itself. */
static ir_ref find_first(const struct merger *merger, ir_ref ref, ir_ref target)
{
    const struct ir_module *module = merger->module;
    uint32_t at = ir_inst_hash(module, ref) + target * 0x9e3779b1u;
    for (ir_ref each = ref; !target && (each = next_decoration(module, each)) != 0;)
        at = at * 31 + ir_inst_hash(module, each);
    for (unsigned probe = 0; probe < MAX_PROBES; probe++, at++) {
        struct entry *entry = &merger->entries[at & merger->mask];
        if (!entry->ref)
            *entry = (struct entry){ref, target};
        if (entry->target == target && ir_inst_equal(module, entry->ref, ref) &&
            (target || decorations_agree(module, entry->ref, ref)))
            return entry->ref;
    }
    return ref;
}

static void redirect_operands(const struct merger *merger, ir_ref ref)
{
    struct ir_module *module = merger->module;
    if (merger->survivors[ir_type_of(module, ref)])
        ir_inst(module, ref)->type = merger->survivors[ir_type_of(module, ref)];
    ir_for_each_ref(module, ref, index)
        if (merger->survivors[ir_operand(module, ref, index)])
            ir_operands(module, ref)[index] = merger->survivors[ir_operand(module, ref, index)];
}

static void redirect(const struct merger *merger, ir_ref ref)
{
    struct ir_module *module = merger->module;
    redirect_operands(merger, ref);
    ir_for_each_decoration(module, ref, decoration)
        redirect_operands(merger, decoration);
    /* A logical copy must change the type. */
    if (ir_op(module, ref) == OpCopyLogical &&
        ir_type_of(module, ref) == ir_type_of(module, ir_operand(module, ref, 0)))
        ir_inst(module, ref)->op = OpCopyObject;
}

static void drop_repeated_decorations(const struct merger *merger, ir_ref target)
{
    const struct ir_module *module = merger->module;
    for (ir_ref *link = &ir_inst(module, target)->decorations; *link;) {
        if (find_first(merger, *link, target) != *link)
            *link = ir_inst(module, *link)->decorations;
        else
            link = &ir_inst(module, *link)->decorations;
    }
}

static bool may_merge(const struct ir_module *module, ir_ref ref)
{
    unsigned op = ir_op(module, ref);
    /* Such a pointer may have been declared ahead of its place. */
    if (op == OpTypePointer || op == OpTypeUntypedPointerKHR)
        return ir_operand(module, ref, 0) != SpvStorageClassPhysicalStorageBuffer;
    /* These two belong to their neighbours, which would be left short or too long. */
    if (ir_op(module, ir_inst(module, ref)->next) == OpTypeStructContinuedINTEL ||
        ir_op(module, ir_inst(module, ref)->next) == OpConstantCompositeContinuedINTEL)
        return false;
    bool is_type = grammar_shapes[op].flags & GRAMMAR_DECLARES &&
                   ir_inst(module, ref)->flags & IR_HAS_RESULT && !ir_type_of(module, ref);
    return is_type || op_traits[op] & OP_CONSTANT || op == OpUndef || op == OpCapability ||
           op == OpExtension || op == OpExtInstImport;
}

static void merge_section(const struct merger *merger, ir_node_ref section)
{
    struct ir_module *module = merger->module;
    ir_for_each_inst_safe(module, section, ref) {
        redirect(merger, ref);
        drop_repeated_decorations(merger, ref);
        ir_ref first = may_merge(module, ref) ? find_first(merger, ref, 0) : ref;
        if (first != ref) {
            merger->survivors[ref] = first;
            ir_inst_remove(module, ref);
        }
    }
}

void opt_merge_duplicates(struct ir_module *module)
{
    size_t count = 0, capacity = 64;
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_GLOBALS; section++)
        ir_for_each_inst(module, section, ref)
            for (ir_ref each = ref; each; each = ir_inst(module, each)->decorations)
                count++;
    while (capacity < count * 2)
        capacity *= 2;
    const struct merger merger = {
        .module = module,
        .entries = job_scratch_zeroed(module->job, capacity * sizeof(struct entry)),
        .mask = capacity - 1,
        .survivors = job_scratch_zeroed(module->job, module->inst_count * sizeof(ir_ref)),
    };
    merge_section(&merger, IR_PREAMBLE);
    merge_section(&merger, IR_GLOBALS);
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++)
        ir_for_each_node(module, section, node)
            ir_for_each_inst(module, node, ref)
                redirect(&merger, ref);
    ir_intern_forget(module);
    module->scattered = true;
}
