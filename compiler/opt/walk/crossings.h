/* Finds the values that the walk's own edges would cut off from their uses.
 *
 * An inlined return from inside a loop becomes a break of that loop, and an unrolled loop has an
 * exit in every trip. A value that dominated the source's exits does not dominate those:
 *
 *     loop {                              loop {
 *         if (a) return                       if (a) { returned = true; break }
 *         v = ...                 =>          v = ...
 *         if (b) break                        if (b) break
 *     }                                   }
 *     use(v)                              w = phi(undefined, v); if (returned) break; use(w)
 *
 * So a value that is defined inside such a construct and used anywhere outside it, a *crossing*, is
 * kept in a slot like a variable, and gets phis wherever paths meet. A pointer or an image, which
 * no phi may take, is made again at each use instead. */
#ifndef COMPILER_OPT_WALK_CROSSINGS_H
#define COMPILER_OPT_WALK_CROSSINGS_H

#include "compiler/opt/walk/survey.h"
#include "compiler/opt/walk/type_facts.h"

struct crossing {
    ir_ref source;
    bool is_remade;
    uint32_t slot; /* In the copy of its function that is being written. */
};

/* All zero is empty. */
struct crossings {
    VECTOR(struct crossing) all; /* In tree order. */
    uint32_t *first_in_block;    /* By node: an index plus one, or 0. NULL if there are none. */
};

/* Sets `crossings` and `keeps_its_edges` of every function. */
void crossings_find(struct crossings *crossings, struct survey *survey, struct type_facts *types);

#endif
