/* What a walk may spend, and the way out when it cannot finish a function.
 *
 * A size is in words of IR, so an instruction with 16,000 operands counts for what it takes. A step
 * is about the work of copying one word. Neither depends on the clock or the platform. */
#ifndef COMPILER_OPT_WALK_BUDGET_H
#define COMPILER_OPT_WALK_BUDGET_H

#include "compiler/ir/ir.h"

enum { INST_WORDS = 8, NODE_WORDS = 16 };

struct budget {
    struct ir_module *module;
    int64_t steps_to_check, spare_steps;
    uint64_t spare_growth;  /* The words that unrolling may still add. */
    uint64_t max_words;     /* Of the module with its copy, and of `working_words`. */
    uint64_t working_words; /* Scratch memory that can outgrow the input. Its holder sets this. */
    jmp_buf give_up;
};

/* The size that inlining and unrolling may take the code to. It is fixed by the module as it was
 * read, so rounds do not compound. */
uint64_t budget_code_limit(struct ir_module *module);

/* `planned_size` is that of all functions once calls are inlined. */
void budget_init(struct budget *budget, struct ir_module *module, uint64_t planned_size);

/* Takes from `spare_growth`, which must hold as much, and allows for the copying. */
void budget_grow(struct budget *budget, uint64_t words);

/* Counts the reason and jumps to `give_up`, where the function gets its old body back. */
_Noreturn void budget_give_up(struct budget *budget, enum give_up_reason reason)
    __attribute__((cold));

/* Checks the limits, and whether the job was stopped. */
void budget_check(struct budget *budget);

static inline void budget_spend(struct budget *budget, size_t steps)
{
    if (unlikely((budget->steps_to_check -= (int64_t)steps) < 0))
        budget_check(budget);
}

/* For what holds of any input. A user gets the function unoptimized; a test aborts. */
#define walk_assert(budget, condition)                                                             \
    (likely(condition) ? (void)0 : budget_fail_assertion(budget, __FILE__ ": " #condition))

_Noreturn void budget_fail_assertion(struct budget *budget, const char *text) __attribute__((cold));

#endif
