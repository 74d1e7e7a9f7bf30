/* shaderctl show: prints a file of serialized IR. */
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/cli.h"
#include "shaderd_ir.h"

static bool write_out(void *stream, const char *text, size_t size_bytes)
{
    return fwrite(text, 1, size_bytes, stream) == size_bytes;
}

int command_show(int argc, char **argv, shaderd_config *config)
{
    (void)config;
    const struct argp parser = {.args_doc = "FILE.ir",
                                .doc = "Check serialized IR and print it as text."};
    const char *path = parse_one_argument(&parser, argc, argv, NULL);
    struct contents file;
    int error = read_file(path, INT32_MAX, &file);
    if (error) {
        report("%s: %s", path, file_error_text(error));
        return EXIT_FAILED;
    }
    const shaderd_ir *ir;
    shaderd_status status = shaderd_ir_check(file.bytes, file.size_bytes, &ir);
    if (status == SHADERD_OK)
        status = shaderd_ir_print(ir, SHADERD_EMIT_TEXT, write_out, stdout);
    if (status != SHADERD_OK && status != SHADERD_IO_ERROR) /* That is reported on exit. */
        report("%s: %s", path, shaderd_last_error());
    free(file.bytes);
    return status == SHADERD_OK ? EXIT_OK : EXIT_FAILED;
}
