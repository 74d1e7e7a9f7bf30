/* What the compiler and the client library both do with serialized IR: check it and print it. */
#ifndef FORMATS_IR_BLOB_H
#define FORMATS_IR_BLOB_H

#include <stddef.h>

#include "shaderd/ir_walk.h"

/* What the header's checksum must be. `size_bytes` is at least that of a header. */
uint64_t ir_blob_checksum(const void *data, size_t size_bytes);

/* Why the bytes are no sound blob, or NULL if they are one. */
const char *ir_blob_problem(const void *data, size_t size_bytes);

/* Without "Op"; NULL for a number that is no operation. */
const char *ir_op_name(unsigned op);

/* The printers allocate nothing, so `write` may leave by longjmp. */
struct ir_print_job {
    const shaderd_ir *ir;
    void *workspace; /* Of ir_print_workspace_bytes(), with any content. */
    bool (*write)(void *context, const char *text, size_t size_bytes);
    void *context;
    const char *const *remarks; /* NULL, or by instruction: NULL or a line to print beside it. */
};

size_t ir_print_workspace_bytes(const shaderd_ir *ir);

/* Both return false if `write` did. */
bool ir_print_text(const struct ir_print_job *job);
bool ir_print_dot(const struct ir_print_job *job);

#endif
