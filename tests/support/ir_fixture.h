/* A module with one function, for tests that build IR by hand. */
#ifndef TESTS_SUPPORT_IR_FIXTURE_H
#define TESTS_SUPPORT_IR_FIXTURE_H

#include "compiler/ir/builder.h"

struct ir_fixture {
    struct job job;
    struct ir_module module;
    struct ir_builder builder; /* Starts in the function's only block, which is empty. */
    ir_node_ref function, entry;
    ir_ref uint, one, yes;
};

/* A cmocka setup and teardown. */
int ir_fixture_set_up(void **state);
int ir_fixture_tear_down(void **state);

/* Throws the module away and starts again. */
void ir_fixture_reset(struct ir_fixture *fixture);

ir_ref ir_fixture_add(struct ir_fixture *fixture, ir_ref a, ir_ref b);
ir_ref ir_fixture_return(struct ir_fixture *fixture);

#define IR_TEST(name) cmocka_unit_test_setup_teardown(name, ir_fixture_set_up, ir_fixture_tear_down)

#endif
