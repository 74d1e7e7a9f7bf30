/* Cursors, the builder, questions about the tree, and interning. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"
#include "compiler/ir/validate.h"
#include "tests/support/ir_fixture.h"

static void expect_insts(const struct ir_module *module, ir_node_ref node, const ir_ref *expected,
                         size_t count)
{
    size_t seen = 0;
    ir_for_each_inst(module, node, ref) {
        assert_true(seen < count);
        assert_int_equal(ref, expected[seen++]);
    }
    assert_int_equal(seen, count);
}

static void every_name_for_a_place_gives_one_cursor(void **state)
{
    struct ir_fixture *f = *state;
    struct ir_module *module = &f->module;
    ir_ref first = ir_fixture_add(f, f->one, f->one), second = ir_fixture_add(f, first, first);
    ir_node_ref branch = ir_push_if(&f->builder, f->yes), arm = f->builder.cursor.node;
    ir_pop(&f->builder, branch);
    ir_node_ref after = f->builder.cursor.node;
    ir_ref phi = ir_build(&f->builder, OpPhi, f->uint, IR_OPERANDS(first, second));
    ir_ref jump = ir_fixture_return(f);

    const struct ir_cursor places[][3] = {
        {ir_before_inst(module, first), ir_before_list(module, f->function, IR_BODY),
         ir_after_phis(module, f->entry)},
        {ir_after_inst(module, first), ir_before_inst(module, second),
         ir_after_inst(module, first)},
        {ir_after_inst(module, second), ir_before_node(module, branch),
         ir_before_jump(module, f->entry)},
        {ir_before_node(module, arm), ir_after_node(module, arm),
         ir_after_list(module, branch, IR_THEN)},
        {ir_after_node(module, branch), ir_before_inst(module, phi), ir_before_block(after)},
        {ir_after_phis(module, after), ir_before_jump(module, after), ir_before_inst(module, jump)},
    };
    const size_t count = sizeof places / sizeof *places * 3;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            assert_int_equal(ir_cursor_equal(places[a / 3][a % 3], places[b / 3][b % 3]),
                             a / 3 == b / 3);
}

static void the_cursor_outlives_removing_and_moving(void **state)
{
    struct ir_fixture *f = *state;
    ir_ref a = ir_fixture_add(f, f->one, f->one), b = ir_fixture_add(f, f->one, f->one);
    ir_remove(&f->builder, b);
    ir_ref c = ir_fixture_add(f, f->one, f->one);
    expect_insts(&f->module, f->entry, IR_OPERANDS(a, c));

    ir_move(&f->builder, c); /* To where it already is. */
    ir_move(&f->builder, a);
    ir_ref d = ir_fixture_add(f, a, c), jump = ir_fixture_return(f);
    f->builder.cursor = ir_before_block(f->entry);
    ir_insert(&f->builder, b);
    expect_insts(&f->module, f->entry, IR_OPERANDS(b, c, a, d, jump));
    assert_null(ir_validate(&f->module).first);
}

static void a_construct_splits_its_block_and_removal_joins_it(void **state)
{
    struct ir_fixture *f = *state;
    struct ir_module *module = &f->module;
    ir_ref before = ir_fixture_add(f, f->one, f->one), jump = ir_fixture_return(f);
    f->builder.cursor = ir_after_inst(module, before);
    ir_node_ref outer = ir_push_if(&f->builder, f->yes);
    ir_ref head = ir_fixture_add(f, before, before);
    ir_node_ref inner = ir_push_loop(&f->builder);
    ir_build_jump(&f->builder, OpBreak, inner);
    ir_pop(&f->builder, inner);
    ir_ref tail = ir_fixture_add(f, head, head);
    expect_insts(module, f->entry, IR_OPERANDS(before));
    expect_insts(module, ir_node(module, outer)->next, IR_OPERANDS(jump));
    assert_null(ir_validate(module).first);

    f->builder.cursor = ir_before_node(module, outer);
    ir_move_list(&f->builder, outer, IR_THEN);
    assert_true(ir_cursor_equal(f->builder.cursor, ir_after_inst(module, tail)));
    ir_construct_remove(module, outer);
    assert_int_equal(ir_node(module, f->entry)->next, inner);
    expect_insts(module, f->entry, IR_OPERANDS(before, head));
    expect_insts(module, ir_node(module, inner)->next, IR_OPERANDS(tail, jump));
    assert_null(ir_validate(module).first);
}

static void only_some_bare_ifs_must_stay_so(void **state)
{
    struct ir_fixture *f = *state;
    struct ir_module *module = &f->module;
    ir_node_ref loop = ir_push_loop(&f->builder), exits[2];
    for (unsigned side = 0; side < 2; side++) {
        f->builder.cursor = ir_after_list(module, loop, side);
        exits[side] = ir_push_if(&f->builder, f->yes);
        ir_ref jump = ir_build_jump(&f->builder, OpBreak, loop);
        assert_int_equal(ir_bare_if_jump(module, exits[side]), jump);
        assert_int_equal(ir_node_enclosing(module, f->builder.cursor.node, IR_LOOP), loop);
        assert_int_equal(ir_if_must_stay_bare(module, exits[side]), side == IR_CONTINUING);
    }
    assert_int_equal(ir_node_enclosing(module, loop, IR_LOOP), 0);
    ir_push_else(&f->builder, exits[IR_BODY]);
    ir_fixture_add(f, f->one, f->one);
    assert_int_equal(ir_bare_if_jump(module, exits[IR_BODY]), 0);
}

static void equal_types_and_constants_are_one(void **state)
{
    enum { COUNT = 1000 }; /* Past several sizes of the table. */
    struct ir_fixture *f = *state;
    struct ir_module *module = &f->module;
    ir_ref constants[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        constants[i] = ir_scalar_constant(module, f->uint, i);
    size_t inst_count = module->inst_count;
    for (unsigned round = 0; round < 2; round++, ir_intern_forget(module)) {
        for (uint32_t i = 0; i < COUNT; i++) {
            assert_int_equal(ir_scalar_constant(module, ir_uint_type(module), i), constants[i]);
            assert_int_equal(ir_operand(module, constants[i], 0), i);
        }
    }
    assert_int_equal(module->inst_count, inst_count);

    ir_ref byte = ir_intern(module, OpTypeInt, 0, IR_OPERANDS(8, 1));
    assert_int_not_equal(ir_scalar_constant(module, byte, 1), f->one);
    assert_int_equal(ir_scalar_constant(module, byte, 0x1ff), ir_scalar_constant(module, byte, -1));
    assert_int_equal(ir_operand(module, ir_scalar_constant(module, byte, 0xff), 0), UINT32_MAX);
}

static void decorated_constants_and_structs_are_each_their_own(void **state)
{
    struct ir_fixture *f = *state;
    struct ir_module *module = &f->module;
    assert_int_not_equal(ir_intern(module, OpTypeStruct, 0, IR_OPERANDS(f->uint)),
                         ir_intern(module, OpTypeStruct, 0, IR_OPERANDS(f->uint)));
    ir_decorate(module, f->one, SpvDecorationRelaxedPrecision);
    ir_intern_forget(module);
    assert_int_not_equal(ir_scalar_constant(module, f->uint, 1), f->one);
}

static void decorating_a_clone_leaves_the_original(void **state)
{
    struct ir_fixture *f = *state;
    struct ir_module *module = &f->module;
    ir_ref original = ir_fixture_add(f, f->one, f->one);
    ir_decorate(module, original, SpvDecorationRelaxedPrecision);
    ir_ref clone = ir_insert(&f->builder, ir_inst_clone(module, original));
    ir_decorate(module, clone, SpvDecorationNonUniform);
    assert_true(ir_find_decoration(module, clone, SpvDecorationRelaxedPrecision));
    assert_true(ir_find_decoration(module, clone, SpvDecorationNonUniform));
    assert_false(ir_find_decoration(module, original, SpvDecorationNonUniform));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IR_TEST(every_name_for_a_place_gives_one_cursor),
        IR_TEST(the_cursor_outlives_removing_and_moving),
        IR_TEST(a_construct_splits_its_block_and_removal_joins_it),
        IR_TEST(only_some_bare_ifs_must_stay_so),
        IR_TEST(equal_types_and_constants_are_one),
        IR_TEST(decorated_constants_and_structs_are_each_their_own),
        IR_TEST(decorating_a_clone_leaves_the_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
