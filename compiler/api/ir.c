/* The public face of formats/ir. */
#include "shaderd_ir.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "formats/ir/blob.h"

shaderd_status shaderd_ir_check(const void *data, size_t size_bytes, const shaderd_ir **ir)
{
    const char *problem = ir_blob_problem(data, size_bytes);
    *ir = problem ? NULL : data;
    return problem ? error_set(SHADERD_INVALID_BLOB, "%s", problem) : SHADERD_OK;
}

shaderd_status shaderd_ir_print(const shaderd_ir *ir, shaderd_emit form, shaderd_ir_writer *writer,
                                void *context)
{
    if (!ir || !writer || (form != SHADERD_EMIT_TEXT && form != SHADERD_EMIT_DOT))
        return error_set(SHADERD_INVALID_ARGUMENT, "printing takes IR, a writer, and text or dot");
    struct ir_print_job job = {.ir = ir, .write = writer, .context = context};
    job.workspace = malloc(ir_print_workspace_bytes(ir));
    if (!job.workspace)
        return error_set(SHADERD_OUT_OF_MEMORY, "out of memory");
    struct float_mode mode = float_mode_reset();
    bool written = form == SHADERD_EMIT_DOT ? ir_print_dot(&job) : ir_print_text(&job);
    float_mode_restore(mode);
    free(job.workspace);
    return written ? SHADERD_OK : error_set(SHADERD_IO_ERROR, "the IR could not be written");
}

const char *shaderd_ir_op_name(unsigned op)
{
    return ir_op_name(op);
}
