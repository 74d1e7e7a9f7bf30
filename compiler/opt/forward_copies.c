/* A variable that is indexed dynamically cannot become values. But if it is a copy, as HLSL makes
 * of every argument, it need not be read at all:
 *
 *     store copy (load textures)
 *     load (chain copy i)            ->    load (chain textures i)
 *
 * A load takes its value from the last store before it in tree order if that store dominates it,
 * unless a later store comes round to it by a loop that the first one is outside of. */
#include "compiler/opt/forward_copies.h"

#include "compiler/ir/flow.h"
#include "compiler/opt/access.h"
#include "compiler/opt/paths.h"
#include "compiler/opt/reshape.h"

/* Reshaping a larger value would cost more than the copy. */
enum { MAX_RESHAPED_PARTS = 64 };

struct copy {
    bool escapes;         /* Or, being Private, it is used by several functions. */
    ir_node_ref function; /* Of its uses. */
    ir_ref store;         /* The latest so far. */
    bool has_source;      /* That store wrote all of it, with what lies at `source`. */
    struct path source;
};

struct forwarder {
    struct ir_module *module;
    VECTOR(struct copy) copies; /* The first is unused. */
    uint32_t *owners;           /* By pointer: the copy that it leads into. */
    struct regions regions;
    ir_ref *next_stores; /* By store: the next to the same variable. */
};

static void add_candidates(struct forwarder *forwarder, ir_node_ref node)
{
    const struct ir_module *module = forwarder->module;
    ir_for_each_inst(module, node, ref) {
        if (is_local_variable(module, ref) &&
            ir_member_type(module, ir_pointee_type(module, ir_type_of(module, ref)), 0)) {
            forwarder->owners[ref] = (uint32_t)forwarder->copies.count;
            *vector_push(module->job, &forwarder->copies) = (struct copy){0};
        }
    }
}

static void note_uses(struct forwarder *forwarder, ir_node_ref function, ir_ref ref)
{
    const struct ir_module *module = forwarder->module;
    unsigned op = ir_op(module, ref);
    bool derives = op_traits[op] & OP_ACCESS_CHAIN || op == OpCopyObject;
    bool accesses = (op == OpLoad || op == OpStore) && !access_is_ordered(module, ref);
    ir_for_each_ref(module, ref, index) {
        uint32_t owner = forwarder->owners[ir_operand(module, ref, index)];
        if (!owner)
            continue;
        struct copy *copy = &forwarder->copies.items[owner];
        copy->escapes |=
            index > 0 || !(derives || accesses) || (copy->function && copy->function != function);
        copy->function = function;
        if (derives)
            forwarder->owners[ref] = owner;
        if (op == OpStore) {
            forwarder->next_stores[copy->store] = ref;
            copy->store = ref;
        }
    }
}

static void survey(struct forwarder *forwarder)
{
    const struct ir_module *module = forwarder->module;
    /* A phi may name a pointer that comes later, so phis come last. */
    for (unsigned wants_phis = 0; wants_phis < 2; wants_phis++) {
        ir_for_each_inst(module, IR_GLOBALS, ref)
            if (ir_has_trait(module, ref, OP_VARIABLE))
                note_uses(forwarder, 0, ref);
        ir_for_each_function(module, function)
            ir_for_each_node(module, function, node)
                ir_for_each_inst(module, node, ref)
                    if ((ir_op(module, ref) == OpPhi) == wants_phis &&
                        !(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
                        note_uses(forwarder, function, ref);
    }
}

static uint32_t order_of(const struct ir_module *module, ir_ref ref)
{
    return ir_node(module, ir_inst(module, ref)->node)->block.order;
}

static bool store_reaches(const struct forwarder *forwarder, ir_ref store, ir_ref load)
{
    const struct ir_module *module = forwarder->module;
    ir_node_ref block = ir_inst(module, load)->node;
    ir_ref next = forwarder->next_stores[store];
    if (!ir_block_dominates(module, ir_inst(module, store)->node, block))
        return false;
    for (ir_node_ref loop = block;
         next && (loop = ir_node_enclosing(module, loop, IR_LOOP)) != 0;) {
        const struct ir_node *node = ir_node(module, loop);
        if (ir_node(module, node->previous)->block.order < order_of(module, store))
            break;
        if (ir_node(module, node->next)->block.order > order_of(module, next))
            return false;
    }
    return true;
}

static bool forward_load(const struct forwarder *forwarder, const struct copy *copy, ir_ref load)
{
    struct ir_module *module = forwarder->module;
    struct path path = copy->source, part;
    ir_ref type = ir_type_of(module, load);
    if (!store_reaches(forwarder, copy->store, load) ||
        !path_of_pointer(module, ir_operand(module, load, 0), &part) ||
        !path_extend(&path, &part) ||
        !types_have_same_shape(module, path_type(module, &path), type, MAX_RESHAPED_PARTS))
        return false;
    path.is_non_uniform |= (ir_inst(module, load)->flags & IR_NON_UNIFORM) != 0;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, load));
    replace_with_copy(module, load,
                      reshape_value(&builder, path_build_load(&builder, &path), type));
    return true;
}

static bool find_source(struct forwarder *forwarder, ir_ref store, struct path *source)
{
    const struct ir_module *module = forwarder->module;
    ir_ref pointer = ir_operand(module, store, 0);
    return ir_op(module, pointer) == OpVariable && forwarder->owners[pointer] &&
           path_of_value(module, ir_operand(module, store, 1), source) &&
           path_is_read_only(&forwarder->regions, source);
}

/* Most modules have none, and are spared the survey. */
static bool has_any_copy(struct forwarder *forwarder)
{
    const struct ir_module *module = forwarder->module;
    struct path source;
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            if (ir_op(module, ref) == OpStore && find_source(forwarder, ref, &source))
                return true;
    return false;
}

bool opt_forward_copies(struct ir_module *module)
{
    const size_t inst_count = module->inst_count;
    struct forwarder forwarder = {
        .module = module, .owners = job_scratch_zeroed(module->job, inst_count * sizeof(uint32_t))};
    *vector_push(module->job, &forwarder.copies) = (struct copy){.escapes = true};
    add_candidates(&forwarder, IR_GLOBALS);
    ir_for_each_function(module, function)
        add_candidates(&forwarder, function);
    if (forwarder.copies.count == 1)
        return false;
    regions_init(&forwarder.regions, module, false);
    if (!has_any_copy(&forwarder))
        return false;
    forwarder.next_stores = job_scratch_zeroed(module->job, inst_count * sizeof(ir_ref));
    survey(&forwarder);
    ir_require_dominance(module);

    bool changed = false;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            unsigned op = ir_op(module, ref);
            if (op != OpLoad && op != OpStore)
                continue;
            struct copy *copy =
                &forwarder.copies.items[forwarder.owners[ir_operand(module, ref, 0)]];
            if (copy->escapes)
                continue;
            if (op == OpStore) {
                copy->store = ref;
                copy->has_source = find_source(&forwarder, ref, &copy->source);
            } else if (copy->has_source) {
                changed |= forward_load(&forwarder, copy, ref);
            }
        }
    }
    return changed;
}
