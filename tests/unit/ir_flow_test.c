/* Traversal, edges and dominance on seeded random trees, in memory and serialized. The generator
 * notes each edge as it builds, and dominance is worked out from its definition. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "compiler/ir/flow.h"
#include "compiler/ir/serialize.h"
#include "compiler/ir/validate.h"
#include "shaderd_ir.h"
#include "tests/support/ir_fixture.h"

enum { TREES = 400, MAX_BLOCKS = 64, MAX_DEPTH = 4, RESERVED_BLOCKS = 4 * MAX_DEPTH + 8 };

typedef uint64_t block_set; /* Blocks are numbered in tree order. */

struct model {
    struct ir_fixture *fixture;
    unsigned seed, count;
    ir_node_ref blocks[MAX_BLOCKS];
    block_set predecessors[MAX_BLOCKS], dominators[MAX_BLOCKS];
};

/* Somewhere that a jump may lead, and the blocks that do. */
struct target {
    ir_node_ref construct;
    block_set from;
};

struct scope {
    struct target *breaks, *continues, *switch_breaks;
    bool in_continue_list;
    unsigned depth;
};

static unsigned random_below(struct model *model, unsigned limit)
{
    return (unsigned)rand_r(&model->seed) % limit;
}

static block_set enter_block(struct model *model, block_set from)
{
    assert_true(model->count < MAX_BLOCKS);
    model->blocks[model->count] = model->fixture->builder.cursor.node;
    model->predecessors[model->count] = from;
    return (block_set)1 << model->count++;
}

static block_set build_list(struct model *model, struct scope scope, block_set from);

/* Each builder returns the blocks that lead on to what follows. */
static block_set build_if(struct model *model, struct scope scope, block_set from)
{
    struct ir_builder *builder = &model->fixture->builder;
    ir_node_ref node = ir_push_if(builder, model->fixture->yes);
    block_set ends = build_list(model, scope, from);
    ir_push_else(builder, node);
    ends |= build_list(model, scope, from);
    ir_pop(builder, node);
    return ends;
}

static block_set build_loop(struct model *model, struct scope scope, block_set from)
{
    struct ir_builder *builder = &model->fixture->builder;
    ir_node_ref node = ir_push_loop(builder);
    struct target breaks = {node, 0}, continues = {node, 0};
    unsigned header = model->count;
    struct scope body = {&breaks, &continues, NULL, scope.in_continue_list, scope.depth};
    block_set ends = build_list(model, body, from);
    ir_push_continuing(builder, node);
    struct scope rest = {.in_continue_list = true, .depth = scope.depth};
    block_set back_edge = build_list(model, rest, ends | continues.from);
    model->predecessors[header] |= back_edge;
    ir_pop(builder, node);
    return breaks.from;
}

static block_set build_switch(struct model *model, struct scope scope, block_set from)
{
    struct ir_builder *builder = &model->fixture->builder;
    struct target breaks = {ir_push_switch(builder, model->fixture->one), 0};
    scope.switch_breaks = &breaks;
    block_set falling = 0;
    for (uint32_t i = 0, count = 1 + random_below(model, 3); i < count; i++) {
        ir_push_case(builder, breaks.construct,
                     ir_inst_create(builder->module, OpCase, 0, IR_OPERANDS(i == 0, i, 0)));
        falling = build_list(model, scope, from | falling);
    }
    ir_pop(builder, breaks.construct);
    return falling | breaks.from;
}

static block_set end_list(struct model *model, struct scope scope, block_set last)
{
    struct target *targets[] = {scope.breaks, scope.continues, scope.switch_breaks, NULL, NULL};
    unsigned choice = random_below(model, sizeof targets / sizeof *targets);
    if (targets[choice]) {
        ir_build_jump(&model->fixture->builder, choice == 1 ? OpContinue : OpBreak,
                      targets[choice]->construct);
        targets[choice]->from |= last;
        return 0;
    }
    if (scope.depth > 0 && (scope.in_continue_list || random_below(model, 8)))
        return last;
    ir_fixture_return(model->fixture);
    return 0;
}

static block_set build_list(struct model *model, struct scope scope, block_set from)
{
    static block_set (*const builders[])(struct model *, struct scope, block_set) = {
        build_if, build_if, build_loop, build_switch};
    struct scope inner = scope;
    inner.depth++;
    block_set last = enter_block(model, from);
    while (scope.depth < MAX_DEPTH && model->count < MAX_BLOCKS - RESERVED_BLOCKS &&
           random_below(model, scope.depth + 4) < 3)
        last = enter_block(model, builders[random_below(model, 4)](model, inner, last));
    return end_list(model, scope, last);
}

static block_set reached_without(const struct model *model, block_set removed)
{
    block_set reached = 1 & ~removed;
    for (block_set before = 0; reached != before;) {
        before = reached;
        for (unsigned i = 0; i < model->count; i++)
            if (model->predecessors[i] & reached)
                reached |= (block_set)1 << i & ~removed;
    }
    return reached;
}

static struct model build_model(struct ir_fixture *fixture, unsigned seed)
{
    struct model model = {.fixture = fixture, .seed = seed};
    ir_fixture_reset(fixture);
    build_list(&model, (struct scope){0}, 0);
    block_set reachable = reached_without(&model, 0);
    for (unsigned a = 0; a < model.count; a++) {
        block_set lost = reachable & ~reached_without(&model, (block_set)1 << a);
        for (unsigned b = 0; b < model.count; b++)
            model.dominators[b] |= (lost >> b & 1) << a;
    }
    return model;
}

/* Dominators come in tree order, so the lowest is the last. */
static uint32_t last_of(const uint32_t *blocks, block_set set)
{
    return set ? blocks[63 - __builtin_clzll(set)] : 0;
}

static void expect_blocks(const uint32_t *blocks, block_set expected, shaderd_ir_span found)
{
    assert_int_equal(found.count, __builtin_popcountll(expected));
    for (uint32_t i = 0; expected; expected &= expected - 1)
        assert_int_equal(found.items[i++], blocks[__builtin_ctzll(expected)]);
}

static block_set successors_of(const struct model *model, unsigned block)
{
    block_set successors = 0;
    for (unsigned i = 0; i < model->count; i++)
        successors |= (model->predecessors[i] >> block & 1) << i;
    return successors;
}

static void expect_block_in_memory(const struct model *model, unsigned b)
{
    const struct ir_module *module = &model->fixture->module;
    const ir_node_ref *blocks = model->blocks, block = blocks[b];
    assert_int_equal(ir_block_previous(module, block), b ? blocks[b - 1] : 0);
    assert_int_equal(ir_block_next(module, block), b + 1 < model->count ? blocks[b + 1] : 0);
    expect_blocks(blocks, model->predecessors[b],
                  (shaderd_ir_span){ir_block_predecessors(module, block),
                                    ir_block_predecessor_count(module, block)});
    uint32_t successors[MAX_BLOCKS], count = 0;
    ir_for_each_successor(module, block, successor)
        successors[count++] = successor;
    expect_blocks(blocks, successors_of(model, b), (shaderd_ir_span){successors, count});

    block_set dominators = model->dominators[b];
    assert_int_equal(ir_block_is_reachable(module, block), dominators != 0);
    assert_int_equal(ir_node(module, block)->block.dominator,
                     last_of(blocks, dominators & ~((block_set)1 << b)));
    for (unsigned a = 0; a < model->count; a++) {
        assert_int_equal(ir_block_dominates(module, blocks[a], block), dominators >> a & 1);
        if (dominators && model->dominators[a])
            assert_int_equal(ir_common_dominator(module, blocks[a], block),
                             last_of(blocks, dominators & model->dominators[a]));
    }
}

static void the_tree_in_memory_agrees_with_the_model(void **state)
{
    struct ir_fixture *fixture = *state;
    unsigned unreachable = 0;
    for (unsigned seed = 0; seed < TREES; seed++) {
        struct model model = build_model(fixture, seed);
        assert_null(ir_validate(&fixture->module).first);
        ir_require_dominance(&fixture->module);
        assert_int_equal(ir_node_first_block(&fixture->module, fixture->function), model.blocks[0]);
        assert_int_equal(ir_node_last_block(&fixture->module, fixture->function),
                         model.blocks[model.count - 1]);
        for (unsigned b = 0; b < model.count; b++) {
            expect_block_in_memory(&model, b);
            unreachable += !model.dominators[b];
        }
    }
    assert_true(unreachable > TREES);
}

static void expect_block_in_blob(const struct model *model, const shaderd_ir *ir,
                                 const uint32_t *blocks, unsigned b)
{
    block_set dominators = model->dominators[b];
    assert_int_equal(shaderd_ir_previous_block(ir, blocks[b]), b ? blocks[b - 1] : 0);
    expect_blocks(blocks, model->predecessors[b], shaderd_ir_predecessors(ir, blocks[b]));
    expect_blocks(blocks, successors_of(model, b), shaderd_ir_successors(ir, blocks[b]));
    assert_int_equal(shaderd_ir_is_reachable(ir, blocks[b]), dominators != 0);
    for (unsigned a = 0; a < model->count; a++) {
        assert_int_equal(shaderd_ir_dominates(ir, blocks[a], blocks[b]), dominators >> a & 1);
        assert_int_equal(shaderd_ir_common_dominator(ir, blocks[a], blocks[b]),
                         last_of(blocks, dominators & model->dominators[a]));
    }
    const shaderd_ir_node *target = shaderd_ir_get_node(ir, shaderd_ir_jump_target(ir, blocks[b]));
    unsigned op =
        ir_op(&model->fixture->module, ir_block_jump(&model->fixture->module, model->blocks[b]));
    assert_int_equal(op == OpBreak      ? target->next
                     : op == OpContinue ? target->as.lists[IR_CONTINUING].first
                                        : target->kind,
                     op == OpBreak || op == OpContinue ? last_of(blocks, successors_of(model, b))
                                                       : 0);
}

static void the_blob_agrees_with_the_model(void **state)
{
    struct ir_fixture *fixture = *state;
    for (unsigned seed = 0; seed < TREES; seed++) {
        struct model model = build_model(fixture, seed);
        struct bytes blob = ir_serialize(&fixture->module);
        const shaderd_ir *ir;
        assert_int_equal(shaderd_ir_check(blob.data, blob.size, &ir), SHADERD_OK);
        uint32_t blocks[MAX_BLOCKS], count = 0;
        shaderd_ir_for_each_function(ir, function)
            shaderd_ir_for_each_block(ir, function, block)
                blocks[count++] = block;
        assert_int_equal(count, model.count);
        for (unsigned b = 0; b < count; b++)
            expect_block_in_blob(&model, ir, blocks, b);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IR_TEST(the_tree_in_memory_agrees_with_the_model),
        IR_TEST(the_blob_agrees_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
