/* The validator and the check of blobs each notice what they are there for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "compiler/ir/decorations.h"
#include "compiler/ir/flow.h"
#include "compiler/ir/print.h"
#include "compiler/ir/serialize.h"
#include "compiler/ir/validate.h"
#include "formats/ir/blob.h"
#include "shaderd_ir.h"
#include "tests/support/ir_fixture.h"

/*     early = 1 + 1
 *     loop {
 *         if true { inner = early + early } else {}
 *         sum = phi(inner, early)
 *         leave
 *     } continue {}
 *     last = sum + early
 *     return                                     */
struct sample {
    struct ir_fixture *fixture;
    struct ir_module *module;
    ir_node_ref loop, branch;
    ir_ref early, inner, sum, leave, last, end;
};

static struct sample build_sample(struct ir_fixture *f)
{
    ir_fixture_reset(f);
    struct sample s = {.fixture = f, .module = &f->module};
    s.early = ir_fixture_add(f, f->one, f->one);
    s.loop = ir_push_loop(&f->builder);
    s.branch = ir_push_if(&f->builder, f->yes);
    s.inner = ir_fixture_add(f, s.early, s.early);
    ir_pop(&f->builder, s.branch);
    s.sum = ir_build(&f->builder, OpPhi, f->uint, IR_OPERANDS(s.inner, s.early));
    s.leave = ir_build_jump(&f->builder, OpBreak, s.loop);
    ir_pop(&f->builder, s.loop);
    s.last = ir_fixture_add(f, s.sum, s.early);
    s.end = ir_fixture_return(f);
    return s;
}

static struct ir_builder *at(struct sample *s, struct ir_cursor cursor)
{
    s->fixture->builder.cursor = cursor;
    return &s->fixture->builder;
}

/* Returns a part of the complaint that the fault must draw, or NULL past the last fault. */
static const char *damage(struct sample *s, unsigned fault)
{
    struct ir_module *module = s->module;
    switch (fault) {
    case 0:
        ir_operands(module, s->last)[0] = s->inner;
        return "does not dominate";
    case 1:
        ir_operands(module, s->sum)[1] = s->inner;
        return "does not dominate";
    case 2:
        ir_operands(module, s->early)[0] = s->early;
        return "defined later";
    case 3:
        ir_inst_remove(module, s->early);
        return "in no list";
    case 4:
        ir_inst_resize(module, s->sum, 1);
        return "one value for each predecessor";
    case 5:
        ir_operands(module, s->sum)[0] = s->fixture->yes;
        return "types of its operands";
    case 6:
        ir_operands(module, ir_node(module, s->branch)->first)[0] = s->early;
        return "types of its operands";
    case 7:
        ir_move(at(s, ir_before_inst(module, s->sum)), s->inner);
        return "cannot stand here";
    case 8:
        ir_inst_remove(module, s->end);
        return "needs a jump";
    case 9:
        ir_build(at(s, ir_before_node(module, s->loop)), OpReturn, 0, NULL, 0);
        return "does not end its list";
    case 10:
        ir_build_jump(at(s, ir_after_list(module, s->loop, IR_CONTINUING)), OpBreak, s->loop);
        return "may leave a continue list";
    case 11:
        ir_build(at(s, ir_after_list(module, s->loop, IR_CONTINUING)), OpKill, 0, NULL, 0);
        return "leaves the function";
    case 12:
        ir_build_jump(at(s, ir_after_inst(module, s->inner)), OpBreak, s->branch);
        return "may leave an if";
    case 13:
        ir_push_loop(at(s, ir_after_inst(module, s->inner)));
        ir_build_jump(&s->fixture->builder, OpContinue, s->loop);
        return "another loop than the innermost";
    case 14:
        ir_operands(module, s->leave)[0] = s->early;
        return "names no construct";
    case 15:
        ir_inst(module, s->end)->previous = s->early;
        return "badly linked";
    case 16:
        ir_node_unlink(module, s->branch);
        return "wrong kind for its place";
    case 17:
        ir_require_edges(module);
        ir_inst(module, s->leave)->op = OpContinue;
        return "marked as valid";
    case 18:
        ir_decorate(module, s->last, SpvDecorationNonUniform);
        ir_inst(module, s->last)->flags = IR_HAS_RESULT;
        return "flags leave out";
    case 19:
        ir_operands(module, s->last)[1] = (ir_ref)module->inst_count;
        return "out of bounds";
    default:
        return NULL;
    }
}

static void each_fault_draws_its_complaint(void **state)
{
    for (unsigned fault = 0;; fault++) {
        struct sample sample = build_sample(*state);
        assert_null(ir_validate(sample.module).first);
        const char *expected = damage(&sample, fault);
        if (!expected)
            break;
        const char *complaint = ir_validate(sample.module).first;
        if (!complaint || !strstr(complaint, expected))
            fail_msg("fault %u drew: %s", fault, complaint ? complaint : "nothing");
    }
}

static void a_complaint_is_printed_beside_its_instruction(void **state)
{
    struct sample sample = build_sample(*state);
    ir_inst_remove(sample.module, sample.inner);
    struct bytes text = ir_print_with_remarks(sample.module, ir_validate(sample.module).complaints);
    const char line[] = "%4: u32 = Phi b2:%? b3:%3    <-- it uses what is in no list\n";
    assert_non_null(memmem(text.data, text.size, line, strlen(line)));
}

static shaderd_ir *copy_of_sample(struct ir_fixture *fixture)
{
    struct bytes blob = ir_serialize(build_sample(fixture).module);
    return memcpy(job_allocate(&fixture->job, blob.size + 8), blob.data, blob.size);
}

static void no_changed_bit_or_length_passes_the_check(void **state)
{
    shaderd_ir *blob = copy_of_sample(*state);
    const size_t size = blob->size_bytes;
    const shaderd_ir *ir;
    for (size_t bit = 0; bit < size * 8; bit++) {
        ((uint8_t *)blob)[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(shaderd_ir_check(blob, size, &ir), SHADERD_INVALID_BLOB);
        ((uint8_t *)blob)[bit / 8] ^= 1 << bit % 8;
    }
    for (size_t length = 0; length <= size + 8; length++) {
        assert_int_equal(shaderd_ir_check(blob, length, &ir) == SHADERD_OK, length == size);
        assert_ptr_equal(ir, length == size ? blob : NULL);
    }
    assert_int_equal(shaderd_ir_check(memmove((char *)blob + 4, blob, size), size, &ir),
                     SHADERD_INVALID_BLOB);
    assert_non_null(strstr(shaderd_last_error(), "aligned"));
}

static void no_changed_link_passes_with_a_right_checksum(void **state)
{
    shaderd_ir *blob = copy_of_sample(*state);
    shaderd_ir_node *nodes = (shaderd_ir_node *)((char *)blob + blob->nodes.offset_bytes);
    for (shaderd_ir_node *node = nodes; node < nodes + blob->nodes.count; node++) {
        uint32_t *links[] = {&node->parent,
                             &node->previous,
                             &node->next,
                             &node->as.lists[0].first,
                             &node->as.lists[0].last,
                             &node->as.lists[1].first,
                             &node->as.lists[1].last};
        for (size_t i = 0; i < (node->kind == SHADERD_IR_BLOCK ? 3 : 7); i++) {
            const uint32_t right = *links[i];
            for (*links[i] = 0; *links[i] <= blob->nodes.count; ++*links[i]) {
                blob->checksum = ir_blob_checksum(blob, blob->size_bytes);
                assert_int_equal(!ir_blob_problem(blob, blob->size_bytes), *links[i] == right);
            }
            *links[i] = right;
        }
    }
}

static bool refuse(void *calls, const char *text, size_t size_bytes)
{
    (void)text, (void)size_bytes;
    ++*(int *)calls;
    return false;
}

static void a_writer_can_stop_the_printer(void **state)
{
    struct ir_fixture *f = *state;
    for (unsigned i = 0; i < 5000; i++)
        ir_fixture_add(f, f->one, f->one);
    ir_fixture_return(f);
    const shaderd_ir *ir = ir_serialize(&f->module).data;
    int calls = 0;
    assert_int_equal(shaderd_ir_print(ir, SHADERD_EMIT_SPIRV, refuse, &calls),
                     SHADERD_INVALID_ARGUMENT);
    assert_int_equal(shaderd_ir_print(ir, SHADERD_EMIT_TEXT, refuse, &calls), SHADERD_IO_ERROR);
    assert_int_equal(calls, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IR_TEST(each_fault_draws_its_complaint),
        IR_TEST(a_complaint_is_printed_beside_its_instruction),
        IR_TEST(no_changed_bit_or_length_passes_the_check),
        IR_TEST(no_changed_link_passes_with_a_right_checksum),
        IR_TEST(a_writer_can_stop_the_printer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
