/* describe_ir FILE.ir prints all that shaderd/ir_query.h says of each instruction, as JSON lines.
 */
#include <err.h>
#include <jansson.h>

#include "shaderd_ir.h"
#include "tests/harness/harness.h"

static json_t *list(shaderd_ir_span span)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < span.count; i++)
        json_array_append_new(array, json_integer(span.items[i]));
    return array;
}

static json_t *describe_type(const shaderd_ir *ir, uint32_t inst)
{
    shaderd_ir_type type = shaderd_ir_get_type(ir, inst);
    return json_pack("{sisbsbsisisisiss}", "width", type.width_bits, "signed", type.is_signed,
                     "float", type.is_float, "element", type.element, "length", type.length,
                     "storage", type.storage_class, "second", shaderd_ir_member_type(ir, inst, 1),
                     "second_name", shaderd_ir_member_name(ir, inst, 1));
}

static json_t *describe_constant(const shaderd_ir *ir, uint32_t inst)
{
    uint64_t bits;
    int64_t integer;
    double real;
    if (shaderd_ir_constant_integer(ir, inst, &integer))
        return json_integer(integer);
    if (shaderd_ir_constant_float(ir, inst, &real))
        return json_real(real);
    return shaderd_ir_constant_bits(ir, inst, &bits) ? json_boolean(bits) : NULL;
}

static json_t *describe(const shaderd_ir *ir, const shaderd_ir_index *index, uint32_t inst)
{
    enum { BINDING = 33, OFFSET = 35 };
    shaderd_ir_location location = shaderd_ir_source_location(index, inst);
    return json_pack(
        "{sisssssssssisisisisosososo?sisbsisis[sii]}", "index", inst, "op",
        shaderd_ir_op_name(shaderd_ir_get_inst(ir, inst)->op), "name", shaderd_ir_name(ir, inst),
        "extended", shaderd_ir_extended_name(ir, inst), "class",
        shaderd_ir_class_name(shaderd_ir_inst_class(ir, inst)), "effects",
        shaderd_ir_inst_effects(ir, inst), "number", shaderd_ir_inst_number(index, inst), "block",
        shaderd_ir_block_number(index, shaderd_ir_inst_node(index, inst)), "type",
        shaderd_ir_type_of(ir, inst), "operands", list(shaderd_ir_operands(ir, inst)), "uses",
        list(shaderd_ir_uses(index, inst)), "as_type", describe_type(ir, inst), "value",
        describe_constant(ir, inst), "second_part", shaderd_ir_constant_part(ir, inst, 1),
        "specializable", shaderd_ir_is_specializable(ir, inst), "binding",
        shaderd_ir_decoration_value(ir, inst, SHADERD_IR_WHOLE, BINDING, -1), "second_offset",
        shaderd_ir_decoration_value(ir, inst, 1, OFFSET, -1), "source", location.file,
        location.line, location.column);
}

int main(int argc, char **argv)
{
    struct file file = file_read(argv[argc - 1]);
    const shaderd_ir *ir;
    shaderd_ir_index *index;
    if (shaderd_ir_check(file.words, file.size_bytes, &ir) != SHADERD_OK ||
        shaderd_ir_index_create(ir, NULL, &index) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    for (uint32_t inst = 0; inst < ir->insts.count; inst++) {
        json_t *description = describe(ir, index, inst);
        if (json_dumpf(description, stdout, 0) != 0)
            errx(1, "instruction %u has no JSON", inst);
        putchar('\n');
        json_decref(description);
    }
    shaderd_ir_index_free(index);
    free(file.words);
    return 0;
}
