#include "compiler/link/bindings.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/step.h"
#include "compiler/job/sort.h"
#include "compiler/opt/dead_code.h"
#include "compiler/opt/unused.h"

static bool is_resource(const struct ir_module *module, ir_ref ref)
{
    return ir_has_trait(module, ref, OP_VARIABLE) &&
           (ir_operand(module, ref, 0) == SpvStorageClassPushConstant ||
            ir_find_decoration(module, ref, SpvDecorationBinding));
}

void bindings_drop_unused(struct ir_module *module, uint32_t flags)
{
    if (flags & (SHADERD_KEEP_BINDINGS | SHADERD_KEEP_INTERFACE))
        return;
    bool *goes = NULL;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (is_resource(module, ref)) {
            goes = goes ? goes : job_scratch_zeroed(module->job, module->inst_count);
            goes[ref] = true;
        }
    }
    if (goes && opt_find_unused_variables(module, goes)) {
        opt_remove_variables(module, goes);
        opt_dead_code(module, DEAD_CODE_UNREACHED);
    }
    ir_end_step(module, "drop bindings");
}

/* Set and binding as one number, which orders them. */
static uint64_t slot_key(uint32_t set, uint32_t binding)
{
    return (uint64_t)set << 32 | binding;
}

struct move {
    uint64_t slot; /* First, since both this and `bound` are sorted by it. */
    uint64_t new_slot;
};

struct bound {
    uint64_t slot;
    struct ir_module *module;
    ir_ref variable;
};

static int compare_slots(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Both lists are in order. The sort is stable, so the last move of a slot is the one given last. */
static void apply_moves(struct bound *all, size_t count, const struct move *moves,
                        size_t move_count)
{
    for (size_t i = 0, passed = 0; i < count; i++) {
        while (passed < move_count && moves[passed].slot <= all[i].slot)
            passed++;
        if (passed && moves[passed - 1].slot == all[i].slot)
            all[i].slot = moves[passed - 1].new_slot;
    }
}

static void rebind(struct job *job, struct bound *all, size_t count, const struct options *options)
{
    struct move *moves = job_scratch(job, options->rebind_count * sizeof *moves);
    for (size_t i = 0; i < options->rebind_count; i++) {
        const shaderd_rebind *each = &options->rebinds[i];
        moves[i] = (struct move){slot_key(each->set, each->binding),
                                 slot_key(each->new_set, each->new_binding)};
    }
    job_sort(job, moves, options->rebind_count, sizeof *moves, compare_slots);
    job_sort(job, all, count, sizeof *all, compare_slots);
    apply_moves(all, count, moves, options->rebind_count);
}

/* Sets keep their numbers, which engines choose by how often each changes. */
static void compact(struct job *job, struct bound *all, size_t count)
{
    job_sort(job, all, count, sizeof *all, compare_slots);
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = all[i].slot;
        bool opens_set = i == 0 || slot >> 32 != previous >> 32;
        all[i].slot = opens_set ? slot >> 32 << 32 : all[i - 1].slot + (slot != previous);
        previous = slot;
    }
}

void bindings_move(struct ir_module *const *modules, size_t count, const struct options *options,
                   struct reflect_subject *subjects)
{
    struct job *job = modules[0]->job;
    VECTOR(struct bound) all = {0};
    for (size_t i = 0; i < count; i++) {
        struct ir_module *module = modules[i];
        VECTOR(struct reflect_origin) origins = {0};
        ir_for_each_inst(module, IR_GLOBALS, ref) {
            shaderd_reflect_slot slot = {0};
            if (!ir_has_trait(module, ref, OP_VARIABLE) ||
                !ir_decoration_value(module, ref, SpvDecorationBinding, &slot.binding))
                continue;
            ir_decoration_value(module, ref, SpvDecorationDescriptorSet, &slot.set);
            *vector_push(job, &origins) = (struct reflect_origin){ref, slot};
            *vector_push(job, &all) = (struct bound){slot_key(slot.set, slot.binding), module, ref};
        }
        subjects[i] = (struct reflect_subject){module, origins.items, origins.count, true};
    }
    rebind(job, all.items, all.count, options);
    if (options->flags & SHADERD_COMPACT_BINDINGS)
        compact(job, all.items, all.count);
    for (size_t i = 0; i < all.count; i++) {
        const struct bound *each = &all.items[i];
        ir_set_decoration_value(each->module, each->variable, SpvDecorationDescriptorSet,
                                (uint32_t)(each->slot >> 32));
        ir_set_decoration_value(each->module, each->variable, SpvDecorationBinding,
                                (uint32_t)each->slot);
    }
}
