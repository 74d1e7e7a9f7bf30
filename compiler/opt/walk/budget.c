#include "compiler/opt/walk/budget.h"

/* A round holds the code and its copy, so these keep a job within 20 times its input and a few
 * megabytes. */
enum { BASE_WORDS = 1 << 18, WORDS_PER_INPUT_WORD = 4 };

enum { BASE_STEPS = 1 << 22, STEPS_PER_WORD = 4, STEPS_BETWEEN_CHECKS = 1 << 13 };

static uint64_t module_words(const struct ir_module *module)
{
    return (uint64_t)module->inst_count * INST_WORDS + module->operand_count +
           (uint64_t)module->node_count * NODE_WORDS;
}

uint64_t budget_code_limit(struct ir_module *module)
{
    /* In SPIR-V an instruction has up to three words besides its operands, and a node about two. */
    uint64_t input_words = (uint64_t)module->inst_count * 5 / 2 + module->operand_count +
                           (uint64_t)module->node_count * 2;
    if (!module->max_code_words)
        module->max_code_words = BASE_WORDS + input_words * WORDS_PER_INPUT_WORD;
    return module->max_code_words;
}

void budget_init(struct budget *budget, struct ir_module *module, uint64_t planned_size)
{
    uint64_t limit = budget_code_limit(module);
    budget->module = module;
    budget->spare_growth = limit > planned_size ? limit - planned_size : 0;
    budget->steps_to_check = STEPS_BETWEEN_CHECKS;
    budget->working_words = 0;
    budget->spare_steps = BASE_STEPS + (int64_t)planned_size * STEPS_PER_WORD;
    /* The margin is for phis and for the parts of split variables. */
    budget->max_words = module_words(module) + planned_size + planned_size / 4 + BASE_WORDS / 2;
}

void budget_grow(struct budget *budget, uint64_t words)
{
    walk_assert(budget, words <= budget->spare_growth);
    budget->spare_growth -= words;
    budget->max_words += words + words / 4;
    budget->spare_steps += (int64_t)words * STEPS_PER_WORD;
}

void budget_give_up(struct budget *budget, enum give_up_reason reason)
{
    budget->module->job->give_ups.counts[reason]++;
    longjmp(budget->give_up, 1);
}

void budget_fail_assertion(struct budget *budget, const char *text)
{
    budget->module->job->failed_assertion = text;
    budget_give_up(budget, GIVE_UP_BUG);
}

void budget_check(struct budget *budget)
{
    job_check_stop(budget->module->job);
    budget->spare_steps -= STEPS_BETWEEN_CHECKS - budget->steps_to_check;
    if (budget->spare_steps < 0 ||
        module_words(budget->module) + budget->working_words > budget->max_words) {
        budget->steps_to_check = 0; /* The functions that follow end at their first step. */
        budget_give_up(budget, GIVE_UP_BUDGET);
    }
    budget->steps_to_check = STEPS_BETWEEN_CHECKS;
}
