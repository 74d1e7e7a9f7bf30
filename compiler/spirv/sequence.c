#include "compiler/spirv/sequence.h"

/* The distinct blocks that may follow `block` at the same depth of nesting. Returns how many. */
static unsigned next_in_sequence(struct reader *reader, const struct source_block *block,
                                 struct source_block *next[2])
{
    size_t at = block->merge_at ? block->merge_at : block->terminator_at;
    const uint32_t *words = reader->words + at;
    if (block->merge_at || reader_op(reader, at) == OpBranch) {
        next[0] = reader_block(reader, words[1], at);
        return !block->is_endless_loop;
    }
    if (reader_op(reader, at) != OpBranchConditional)
        return 0;
    next[0] = reader_block(reader, words[2], at);
    next[1] = reader_block(reader, words[3], at);
    return next[0] == next[1] ? 1 : 2;
}

/* The same without the blocks that have a role, which are ways out. */
static unsigned next_inside(struct reader *reader, const struct source_block *block,
                            struct source_block *next[2])
{
    unsigned count = 0, total = next_in_sequence(reader, block, next);
    for (unsigned i = 0; i < total; i++)
        if (!next[i]->role.kind)
            next[count++] = next[i];
    return count;
}

/* The usual case, which takes no memory to find. */
static bool arms_stay_apart(struct reader *reader, struct source_block *const arms[2], size_t at)
{
    uint32_t stamp = ++reader->last_stamp;
    for (unsigned arm = 0; arm < 2; arm++) {
        struct source_block *next[2] = {arms[arm]};
        for (unsigned count = !next[0]->role.kind; count > 0;) {
            if (count > 1 || next[0]->stamp == stamp)
                return false;
            reader_spend_step(reader, at);
            next[0]->stamp = stamp;
            count = next_inside(reader, next[0], next);
        }
    }
    return true;
}

/* A block's note counts the branches to it. The search then takes them off again. */
#define IS_JOIN 0x80000000u

struct search {
    struct reader *reader;
    uint32_t stamp;
    VECTOR(struct source_block *) pending;
    struct tangle tangle;
};

static void count_branch(struct search *search, struct source_block *target)
{
    if (target->stamp == search->stamp) {
        target->note = (target->note + 1) | IS_JOIN;
        return;
    }
    target->stamp = search->stamp;
    target->note = 1;
    *vector_push(search->reader->job, &search->pending) = target;
}

/* A block is passed once all branches to it are. So a cycle never is, and the emitter refuses it.
 */
static void pass_branch(struct search *search, struct source_block *target)
{
    if (--target->note & ~IS_JOIN)
        return;
    *vector_push(search->reader->job, &search->pending) = target;
    if (target->note)
        *vector_push(search->reader->job, &search->tangle.joins) = target;
}

static void follow_paths(struct search *search, struct source_block *const arms[2], size_t at,
                         void (*visit)(struct search *, struct source_block *))
{
    for (unsigned arm = 0; arm < 2; arm++)
        if (!arms[arm]->role.kind)
            visit(search, arms[arm]);
    while (search->pending.count > 0) {
        reader_spend_step(search->reader, at);
        struct source_block *next[2], *block = search->pending.items[--search->pending.count];
        unsigned count = next_inside(search->reader, block, next);
        if (visit == pass_branch && count == 2 && !((next[0]->note | next[1]->note) & IS_JOIN))
            search->tangle.forks = true;
        for (unsigned i = 0; i < count; i++)
            visit(search, next[i]);
    }
}

struct tangle reader_find_tangle(struct reader *reader, struct source_block *const arms[2],
                                 struct source_block *merge, size_t at)
{
    /* With one arm, a valid module has no second path to meet. */
    if (arms[IR_THEN] == merge || arms[IR_ELSE] == merge)
        return (struct tangle){0};
    struct role outer = merge ? merge->role : (struct role){0};
    if (merge)
        merge->role.kind = ROLE_MERGE;
    struct search search = {.reader = reader};
    if (unlikely(!arms_stay_apart(reader, arms, at))) {
        search.stamp = ++reader->last_stamp;
        follow_paths(&search, arms, at, count_branch);
        follow_paths(&search, arms, at, pass_branch);
    }
    if (merge)
        merge->role = outer;
    return search.tangle;
}

static bool branches_to(const struct reader *reader, const struct source_block *block,
                        uint32_t label)
{
    const uint32_t *words = reader->words + block->terminator_at;
    if (reader_op(reader, block->terminator_at) == OpBranchConditional)
        return words[2] == label || words[3] == label;
    return reader_op(reader, block->terminator_at) == OpBranch && words[1] == label;
}

/* Older producers made loops that are their own continue target and do end, so the search is cut
 * short rather than counted against the module. */
static bool comes_round_through_merge(struct reader *reader, struct source_block *header,
                                      uint32_t label)
{
    enum { MAX_STEPS = 256 };
    struct source_block *next[2] = {header};
    for (unsigned step = 0; step < MAX_STEPS && next_in_sequence(reader, next[0], next); step++)
        if (branches_to(reader, next[0], label))
            return true;
    return false;
}

void reader_find_endless_loops(struct reader *reader)
{
    enum { CONTINUE_WORD = 2 };
    for (size_t i = reader->first_block; i < reader->blocks.count; i++) {
        struct source_block *block = &reader->blocks.items[i];
        if (likely(!block->merge_at) || reader_op(reader, block->merge_at) != OpLoopMerge)
            continue;
        uint32_t label = reader->words[block->label_at + 1];
        block->is_endless_loop = reader->words[block->merge_at + CONTINUE_WORD] == label &&
                                 !branches_to(reader, block, label) &&
                                 comes_round_through_merge(reader, block, label);
    }
}
