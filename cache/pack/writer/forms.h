/* The forms that a pack's modules use. Their numbers depend on how common each is, which is known
 * only at the end. Until then a module's code is a draft, whose forms have provisional numbers. */
#ifndef CACHE_PACK_WRITER_FORMS_H
#define CACHE_PACK_WRITER_FORMS_H

#include "cache/pack/code/code.h"
#include "cache/pack/writer/buffer.h"

/* Starts zeroed. */
struct form_table {
    struct counted_form *items;
    uint32_t count;
    uint32_t *slots; /* A hash table of provisional numbers plus 1. */
    uint32_t slot_count;
};

void form_table_finish(struct form_table *table);

/* Adds an instruction to a draft: its form, and then the bytes of `rest`. */
void draft_put(struct form_table *table, struct buffer *draft, const struct form *form,
               const struct buffer *rest);

/* Counts the forms of a draft that will be in the pack. */
void form_table_count(struct form_table *table, const struct buffer *draft);

/* Numbers the forms that were counted, and writes their table. */
void form_table_write(struct form_table *table, struct buffer *out);

/* Writes the code of a draft, once the table is written. */
void draft_write(const struct form_table *table, const struct buffer *draft, struct buffer *out);

#endif
