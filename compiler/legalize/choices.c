/* Phis and selects of resources. One is harmless if every way to it brings the same resource, as
 * when both arms of an if load it. One of structs becomes one for each member. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/flow.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/lower/repair.h"
#include "compiler/opt/access.h"
#include "compiler/opt/paths.h"
#include "compiler/opt/reshape.h"

enum { MAX_MEMBERS = 4096 };

static bool is_choice(const struct ir_module *module, ir_ref ref)
{
    return ir_op(module, ref) == OpPhi || ir_op(module, ref) == OpSelect;
}

/* The front ends' own names for temporaries would tell a user nothing. */
static bool lacks_own_name(const struct ir_module *module, ir_ref ref)
{
    const char *name = ir_name(module, ref);
    return !name || strncmp(name, "temp.var.", strlen("temp.var.")) == 0;
}

/* In `Texture2D t = c ? a : b` the choice is made before t holds it. A refusal should still say t.
 */
void name_choices(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            if (ir_op(module, ref) != OpStore)
                continue;
            ir_ref source = ir_operand(module, ref, 1);
            if (!(holding_of(legalizer, ir_type_of(module, source)) & HOLDS_RESOURCE))
                continue;
            ir_ref variable = pointer_root(module, ir_operand(module, ref, 0));
            if (ir_op(module, source) == OpLoad)
                source = ir_operand(module, source, 0);
            bool chooses = is_choice(module, source) || ir_op(module, source) == OpFunctionCall ||
                           is_local_variable(module, source);
            if (chooses && lacks_own_name(module, source) &&
                !((ir_inst(module, source)->flags | ir_inst(module, variable)->flags) &
                  IR_DECORATION_FLAGS)) {
                ir_inst(module, source)->decorations = ir_inst(module, variable)->decorations;
                module->scattered = true;
            }
        }
    }
}

/* A phi's replacement is computed after all the phis of its block. */
static struct ir_builder builder_for(struct ir_module *module, ir_ref choice)
{
    return ir_builder_at(module, ir_op(module, choice) == OpPhi
                                     ? ir_after_phis(module, ir_inst(module, choice)->node)
                                     : ir_before_inst(module, choice));
}

static void replace_choice(struct ir_builder *builder, ir_ref choice, ir_ref value)
{
    if (ir_op(builder->module, choice) == OpPhi)
        ir_move(builder, choice);
    replace_with_copy(builder->module, choice, value);
}

static ir_ref choose_member(struct ir_module *module, ir_ref choice, uint32_t member)
{
    bool is_phi = ir_op(module, choice) == OpPhi;
    ir_ref part = ir_inst_clone(module, choice);
    ir_ref type = ir_member_type(module, ir_type_of(module, choice), member);
    ir_inst(module, part)->type = type;
    for (uint32_t i = !is_phi; i < ir_operand_count(module, choice); i++) {
        ir_node_ref block = ir_inst(module, choice)->node;
        struct ir_builder builder = ir_builder_at(
            module, is_phi ? lower_block_exit(module, ir_block_predecessors(module, block)[i])
                           : ir_before_inst(module, choice));
        ir_ref extract = ir_build(&builder, OpCompositeExtract, type,
                                  IR_OPERANDS(ir_operand(module, choice, i), member));
        ir_operands(module, part)[i] = extract;
    }
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, choice));
    return ir_insert(&builder, part);
}

static bool split_choice(struct ir_module *module, ir_ref choice, int64_t *spare_parts)
{
    ir_ref type = ir_type_of(module, choice);
    uint32_t count = ir_member_count(module, type);
    if (!count || (*spare_parts -= (int64_t)count * ir_operand_count(module, choice)) < 0)
        return false;
    uint32_t *parts = job_scratch(module->job, count * sizeof *parts);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = choose_member(module, choice, i);
    struct ir_builder builder = builder_for(module, choice);
    replace_choice(&builder, choice, ir_build(&builder, OpCompositeConstruct, type, parts, count));
    return true;
}

/* The choices that feed one another, and the one resource that enters them. */
struct web {
    struct ir_module *module;
    bool is_pointer;
    bool *seen; /* By instruction: it has been in a web. */
    VECTOR(ir_ref) choices;
    struct path source; /* Its variable is 0 until one is found. */
};

static bool find_source(const struct web *web, ir_ref value, struct path *out)
{
    if (web->is_pointer)
        return path_of_pointer(web->module, value, out);
    return path_of_value(web->module, value, out) &&
           ir_operand(web->module, out->variable, 0) == SpvStorageClassUniformConstant;
}

static bool indices_reach(const struct ir_module *module, const struct path *path, ir_ref choice)
{
    ir_node_ref block = ir_inst(module, choice)->node;
    for (uint32_t i = 0; i < path->count; i++) {
        ir_node_ref node = ir_inst(module, path->steps[i].index)->node;
        if (ir_node(module, node)->kind == IR_BLOCK &&
            (!ir_block_dominates(module, node, block) ||
             (node == block && ir_op(module, choice) == OpPhi)))
            return false;
    }
    return true;
}

/* Gathers the web from its first choice. An undefined operand may be taken for any resource. */
static bool has_one_source(struct web *web)
{
    const struct ir_module *module = web->module;
    for (size_t at = 0; at < web->choices.count; at++) {
        ir_ref choice = web->choices.items[at];
        for (uint32_t i = ir_op(module, choice) == OpSelect; i < ir_operand_count(module, choice);
             i++) {
            ir_ref value = ir_behind_copies(module, ir_operand(module, choice, i));
            struct path path;
            if (is_choice(module, value)) {
                if (!web->seen[value])
                    *vector_push(module->job, &web->choices) = value;
                web->seen[value] = true;
            } else if (ir_op(module, value) != OpUndef) {
                if (!find_source(web, value, &path) ||
                    (web->source.variable && !path_equal(&path, &web->source)))
                    return false;
                path.is_non_uniform |= web->source.is_non_uniform;
                web->source = path;
            }
        }
    }
    for (size_t at = 0; at < web->choices.count; at++)
        if (!indices_reach(module, &web->source, web->choices.items[at]))
            return false;
    return web->source.variable && path_type(module, &web->source);
}

/* Returns false at the first web of several resources: what it has seen would spoil later ones. */
static bool resolve_web(struct web *web, ir_ref first)
{
    struct ir_module *module = web->module;
    web->is_pointer = ir_op(module, ir_type_of(module, first)) == OpTypePointer;
    web->source = (struct path){0};
    web->choices.count = 0;
    *vector_push(module->job, &web->choices) = first;
    web->seen[first] = true;
    if (!has_one_source(web))
        return false;
    for (size_t at = 0; at < web->choices.count; at++) {
        struct ir_builder builder = builder_for(module, web->choices.items[at]);
        ir_ref value = web->is_pointer ? path_build_pointer(&builder, &web->source)
                                       : path_build_load(&builder, &web->source);
        replace_choice(&builder, web->choices.items[at], value);
    }
    return true;
}

bool resolve_choices(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    if (!has_fault(legalizer, FAULT_CHOICE))
        return false;
    ir_require_dominance(module);
    bool changed = false;
    int64_t spare_parts = (int64_t)legalizer->inst_count + MAX_MEMBERS * (int64_t)4;
    for_each_fault(legalizer, FAULT_CHOICE, choice)
        changed |= split_choice(module, choice, &spare_parts);
    if (changed)
        return true;

    struct web web = {.module = module,
                      .seen = job_scratch_zeroed(module->job, module->inst_count)};
    for_each_fault(legalizer, FAULT_CHOICE, choice) {
        if (web.seen[choice])
            continue;
        if (!resolve_web(&web, choice))
            break;
        changed = true;
    }
    return changed;
}

/* The optimizer sees through a construct only if its operands have just the members' types. */
static ir_ref constructed_part(const struct ir_module *module, ir_ref extract)
{
    ir_ref part = ir_operand(module, extract, 0);
    for (uint32_t i = 1; i < ir_operand_count(module, extract); i++) {
        uint32_t index = ir_operand(module, extract, i);
        if (ir_op(module, part) != OpCompositeConstruct ||
            index >= ir_operand_count(module, part) ||
            ir_vector_size(module, ir_type_of(module, part)))
            return 0;
        part = ir_operand(module, part, index);
    }
    return part;
}

static ir_ref loaded_part(struct ir_module *module, ir_ref extract)
{
    struct path path;
    if (!path_of_value(module, extract, &path) ||
        ir_operand(module, path.variable, 0) != SpvStorageClassUniformConstant ||
        path_type(module, &path) != ir_type_of(module, extract))
        return 0;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, extract));
    return path_build_load(&builder, &path);
}

bool resolve_parts(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    bool changed = false;
    for_each_fault(legalizer, FAULT_PART, extract) {
        ir_ref part = constructed_part(module, extract);
        if (part || (part = loaded_part(module, extract)) != 0)
            replace_with_copy(module, extract, part);
        changed |= part != 0;
    }
    return changed;
}
