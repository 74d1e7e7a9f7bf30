/* The decisions that are taken between the survey and the copy, in this order. They are written
 * into the survey's facts. */
#ifndef COMPILER_OPT_WALK_PLAN_H
#define COMPILER_OPT_WALK_PLAN_H

#include "compiler/opt/walk/survey.h"
#include "compiler/opt/walk/type_facts.h"
#include "compiler/opt/walk/walk.h"

struct inlining {
    uint64_t size;     /* Of all the code that then remains. */
    bool is_held_back; /* By the budget. */
};

/* Which functions are inlined. Returns false if the calls go in a circle. */
bool plan_inlining(struct survey *survey, struct type_facts *types,
                   const struct walk_policy *policy, struct inlining *plan);

/* Which variables become values. */
struct walk_findings plan_promotion(struct survey *survey, struct type_facts *types,
                                    const struct walk_policy *policy);

#endif
