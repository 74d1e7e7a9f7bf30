/* Walks serialized IR in place, and prints what each function is made of. Also builds as C++.
 *
 *     cc walk_ir.c $(pkg-config --cflags --libs shaderd) -o walk_ir
 *     shaderctl compile shader.spv -o shader.ir
 *     ./walk_ir shader.ir */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <shaderd_ir.h>
#include <spirv/unified1/spirv.h>

/* A name is the shader author's text, so it is kept from the terminal. */
static void print_name(const char *name)
{
    for (name = *name ? name : "(unnamed)"; *name; name++)
        putchar(*name >= ' ' && *name <= '~' ? *name : '?');
}

static unsigned loop_depth(const shaderd_ir *ir, uint32_t node)
{
    unsigned depth = 0;
    while ((node = shaderd_ir_enclosing(ir, node, SHADERD_IR_LOOP)) != 0)
        depth++;
    return depth;
}

static void describe_calls(const shaderd_ir *ir, uint32_t block, bool always_runs)
{
    shaderd_ir_for_each_inst(ir, block, inst) {
        if (shaderd_ir_get_inst(ir, inst)->op != SpvOpFunctionCall)
            continue;
        printf("  %s calls ", always_runs ? "always" : "sometimes");
        print_name(shaderd_ir_name(ir, shaderd_ir_value(ir, inst, 0)));
        printf(" at loop depth %u\n", loop_depth(ir, block));
    }
}

/* The last block that every way out of the function goes through. */
static uint32_t dominator_of_exits(const shaderd_ir *ir, uint32_t function)
{
    uint32_t common = 0;
    shaderd_ir_for_each_block(ir, function, block)
        if (shaderd_ir_is_reachable(ir, block) && shaderd_ir_successors(ir, block).count == 0)
            common = shaderd_ir_common_dominator(ir, common ? common : block, block);
    return common;
}

static void describe_function(const shaderd_ir *ir, uint32_t function)
{
    shaderd_ir_for_each_inst(ir, function, inst)
        if (shaderd_ir_get_inst(ir, inst)->op == SpvOpFunction)
            print_name(shaderd_ir_name(ir, inst));

    unsigned blocks = 0, branches = 0;
    shaderd_ir_for_each_block(ir, function, block) {
        blocks++;
        branches += shaderd_ir_successors(ir, block).count > 1;
    }
    printf(": blocks %u, branches %u\n", blocks, branches);

    uint32_t last_common = dominator_of_exits(ir, function);
    shaderd_ir_for_each_block(ir, function, block)
        describe_calls(ir, block, shaderd_ir_dominates(ir, block, last_common));
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: walk_ir FILE.ir\n");
        return 2;
    }
    struct stat file;
    void *data = MAP_FAILED;
    int descriptor = open(argv[1], O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, &file) == 0)
        data = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) {
        perror(argv[1]);
        return 1;
    }
    close(descriptor);

    const shaderd_ir *ir;
    if (shaderd_ir_check(data, (size_t)file.st_size, &ir) != SHADERD_OK) {
        fprintf(stderr, "%s: %s\n", argv[1], shaderd_last_error());
        return 1;
    }
    shaderd_ir_for_each_function(ir, function)
        describe_function(ir, function);
    return 0;
}
