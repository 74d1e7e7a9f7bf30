/* The layout of the generated tables. They hold offsets, not pointers, so that they need no
 * relocation when a program starts. Only grammar.c reads them. */
#ifndef FORMATS_GRAMMAR_TABLES_H
#define FORMATS_GRAMMAR_TABLES_H

#include "formats/grammar/grammar.h"

/* An instruction set or an enumeration: a run of entries sorted by value. */
struct grammar_group {
    uint16_t name;
    uint16_t first_entry;
    uint16_t entry_count;
    uint16_t is_mask;
};

/* An instruction and its operands, or an enumerant and its parameters. */
struct grammar_entry {
    uint32_t value;
    uint16_t name;
    uint16_t signature;
};

extern const struct grammar_group grammar_sets[];
extern const unsigned grammar_set_count;
extern const struct grammar_group grammar_enums[];
extern const struct grammar_entry grammar_entries[];
extern const uint8_t grammar_signatures[];
extern const struct grammar_need grammar_need_table[]; /* Sorted by subject, then value. */
extern const unsigned grammar_need_count;
extern const char grammar_names[];

#endif
