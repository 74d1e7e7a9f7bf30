#include "compiler/spirv/sequence.h"

struct source_block *reader_next_in_sequence(struct reader *reader,
                                             const struct source_block *block,
                                             struct source_block **side_exit)
{
    size_t at = block->merge_at ? block->merge_at : block->terminator_at;
    const uint32_t *words = reader->words + at;
    *side_exit = NULL;
    if (block->merge_at || reader_op(reader, at) == OpBranch)
        return reader_block(reader, words[1], at);
    if (reader_op(reader, at) != OpBranchConditional)
        return NULL;
    struct source_block *if_true = reader_block(reader, words[2], at);
    struct source_block *if_false = reader_block(reader, words[3], at);
    if (if_true == if_false)
        return if_true;
    if (!if_true->role.kind && !if_false->role.kind)
        return NULL;
    *side_exit = if_true->role.kind ? if_true : if_false;
    return if_true->role.kind ? if_false : if_true;
}

static struct meeting follow_arms(struct reader *reader, struct source_block *const arms[2],
                                  const struct source_block *merge, size_t at)
{
    struct meeting meeting = {0};
    uint32_t first_stamp = reader->last_stamp + 1;
    for (unsigned arm = 0; arm < 2; arm++) {
        uint32_t stamp = ++reader->last_stamp;
        struct source_block *side_exit, *block = arms[arm];
        while (block && !block->role.kind && block->stamp != stamp) {
            if (block->stamp == first_stamp) {
                meeting.block = block;
                return meeting;
            }
            reader_spend_step(reader, at);
            block->stamp = stamp;
            block = reader_next_in_sequence(reader, block, &side_exit);
            meeting.has_early_exit |= merge && side_exit == merge && !block->role.kind;
        }
    }
    return meeting;
}

struct meeting reader_find_meeting(struct reader *reader, struct source_block *const arms[2],
                                   struct source_block *merge, size_t at)
{
    if (arms[IR_THEN] == merge || arms[IR_ELSE] == merge)
        return (struct meeting){0};
    if (!merge)
        return follow_arms(reader, arms, NULL, at);
    struct role outer = merge->role;
    merge->role.kind = ROLE_MERGE;
    struct meeting meeting = follow_arms(reader, arms, merge, at);
    merge->role = outer;
    return meeting;
}
