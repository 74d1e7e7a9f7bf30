#include "tests/support/ir_fixture.h"

#include <stdlib.h>

#include "compiler/ir/intern.h"

void ir_fixture_reset(struct ir_fixture *fixture)
{
    struct ir_module *module = &fixture->module;
    job_begin(&fixture->job);
    ir_module_init(module, &fixture->job, 0, 0, 0);
    ir_ref nothing = ir_intern(module, OpTypeVoid, 0, NULL, 0);
    ir_ref signature = ir_intern(module, OpTypeFunction, 0, IR_OPERANDS(nothing));
    fixture->uint = ir_uint_type(module);
    fixture->one = ir_scalar_constant(module, fixture->uint, 1);
    fixture->yes = ir_bool_constant(module, true);

    fixture->builder = ir_builder_at(module, ir_before_block(IR_GLOBALS));
    fixture->function = ir_push_function(&fixture->builder);
    ir_build(&fixture->builder, OpFunction, nothing, IR_OPERANDS(0, signature));
    ir_push_body(&fixture->builder, fixture->function);
    fixture->entry = fixture->builder.cursor.node;
}

int ir_fixture_set_up(void **state)
{
    *state = calloc(1, sizeof(struct ir_fixture));
    if (*state)
        ir_fixture_reset(*state);
    return !*state;
}

int ir_fixture_tear_down(void **state)
{
    struct ir_fixture *fixture = *state;
    arena_finish(&fixture->job.lasting);
    arena_finish(&fixture->job.scratch);
    free(fixture);
    return 0;
}

ir_ref ir_fixture_add(struct ir_fixture *fixture, ir_ref a, ir_ref b)
{
    return ir_build(&fixture->builder, OpIAdd, fixture->uint, IR_OPERANDS(a, b));
}

ir_ref ir_fixture_return(struct ir_fixture *fixture)
{
    return ir_build(&fixture->builder, OpReturn, 0, NULL, 0);
}
