/* What the text and dot printers share. Their output is a function of what a walk of the blob
 * finds, never of its indices, and no reference prints more than a bounded number of bytes. */
#ifndef FORMATS_IR_PRINTER_H
#define FORMATS_IR_PRINTER_H

#include "formats/grammar/grammar.h"
#include "formats/ir/blob.h"

enum { PRINTER_BUFFER_BYTES = 8192, FLOAT_TEXT_BYTES = 32 };

enum label_kind {
    LABEL_NONE,
    LABEL_VALUE,     /* %number, with the name that instruction `detail` holds. */
    LABEL_IMPORT,    /* %number, of the grammar's set `detail`. */
    LABEL_CONSTRUCT, /* loop.number */
    LABEL_TYPE,      /* This and the next are spelled out where they are used, and take no line. */
    LABEL_CONSTANT,  /* If it is a float, its text is at index `detail`. */
};

/* How an instruction is referred to. */
struct label {
    uint32_t kind : 3;
    uint32_t number : 29;
    uint32_t detail;
};

struct printer {
    const struct ir_print_job *job;
    const shaderd_ir *ir;
    struct label *labels;
    uint32_t *block_numbers;
    char (*floats)[FLOAT_TEXT_BYTES];
    bool in_dot; /* Inside a quoted label, where long things are cut short. */
    bool stopped;
    size_t used_bytes;
    char buffer[PRINTER_BUFFER_BYTES];
};

/* ---- output.c ---- */

/* Returns false if the writer has stopped. */
bool printer_flush(struct printer *printer);

/* `size_bytes` is small. */
static inline void print_bytes(struct printer *printer, const char *bytes, size_t size_bytes)
{
    if (size_bytes > PRINTER_BUFFER_BYTES - printer->used_bytes)
        printer_flush(printer);
    memcpy(printer->buffer + printer->used_bytes, bytes, size_bytes);
    printer->used_bytes += size_bytes;
}

static inline void print_word(struct printer *printer, const char *word)
{
    print_bytes(printer, word, strlen(word));
}

static inline void print_char(struct printer *printer, char character)
{
    print_bytes(printer, &character, 1);
}

void print_decimal(struct printer *printer, uint64_t number);
void print_hex(struct printer *printer, uint64_t number);

/* In quotes, with whatever is not printable UTF-8 escaped. */
void print_string(struct printer *printer, const char *text);

/* A short decimal that reads back as the same float of 16, 32 or 64 bits, in any locale.
 * Infinities and NaNs give their bits. */
void format_float(char text[FLOAT_TEXT_BYTES], uint64_t bits, unsigned width);

/* ---- labels.c ---- */

void printer_init(struct printer *printer, const struct ir_print_job *job);
void print_reference(struct printer *printer, uint32_t inst);
void print_block_reference(struct printer *printer, uint32_t block);

/* The value of an OpConstant or an OpSpecConstant. */
void print_number(struct printer *printer, uint32_t inst);

/* ---- instruction.c ---- */

/* Whether an instruction gets a line, or shows only where it is used. */
bool printer_lists(const struct printer *printer, uint32_t node, uint32_t inst);

/* One line without its end: result, type, operation and operands. */
void print_inst(struct printer *printer, uint32_t node, uint32_t inst);

/* The values of a case, and "default" if it is. */
void print_case_values(struct printer *printer, uint32_t case_node);

/* The line that opens an if, a loop, a switch or a case. */
void print_construct(struct printer *printer, uint32_t node);

/* A name or a decoration, without its target. */
void print_decoration(struct printer *printer, uint32_t decoration);

#endif
