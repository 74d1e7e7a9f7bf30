/* The state of one read, shared by the reader's files. Instructions are named by the offset of
 * their first word, `at`, which is also what a refusal reports. */
#ifndef COMPILER_SPIRV_READER_H
#define COMPILER_SPIRV_READER_H

#include "compiler/ir/builder.h"

struct id_entry {
    /* 0 while undefined; above 0 an ir_ref; below 0, for a label, ~index of its source_block. */
    int32_t definition;
    /* Until the id is defined its chain is a ring, so that this also leads to the first. */
    ir_ref last_decoration;
};

struct sparse_id;

/* An operand that names an id not yet defined. */
struct forward_use {
    ir_ref user;
    uint32_t operand_index, id, at;
};

enum role_kind { ROLE_NONE, ROLE_MERGE, ROLE_CONTINUE, ROLE_HEADER, ROLE_CASE };

/* What a branch to a block means to the constructs that are open. */
struct role {
    uint16_t kind;
    uint16_t depth; /* Of the construct, in the CFG emitter's stack. */
};

struct source_block {
    uint32_t label_at;
    uint32_t contents_at;
    uint32_t phis_end; /* After its last phi; 0 if it has none. */
    uint32_t merge_at; /* 0 if it heads no construct. */
    uint32_t terminator_at;
    ir_node_ref ends_in; /* The IR block that ends as it does; 0 if none. */
    struct role role;
    uint32_t stamp, note; /* `note` holds a value for whoever set `stamp`. */
    bool emitted;
    bool is_endless_loop; /* See reader_find_endless_loops(). */
    bool is_mixed;        /* It has a variable, an OpNop or a merge among its other instructions. */
};

struct pending_phi {
    ir_ref phi;
    uint32_t at;
};

struct open_construct;
struct source_case;

struct reader {
    struct job *job;
    struct ir_module *module;
    struct ir_builder builder;
    const uint32_t *words;
    size_t word_count;

    struct id_entry *ids; /* Those below direct_id_count. */
    size_t direct_id_count, id_bound;
    struct sparse_id **sparse_ids;
    size_t sparse_bucket_count;

    VECTOR(struct forward_use) forward_uses;
    VECTOR(uint32_t) group_targets; /* Ids, once for each mention. */
    VECTOR(struct source_block) blocks;
    VECTOR(struct pending_phi) phis;
    VECTOR(struct open_construct) constructs;
    VECTOR(struct source_case) cases;
    ir_node_ref function; /* The one being read. */
    size_t first_block;   /* Of that function. */
    uint32_t last_stamp;
    bool has_regions;   /* So a break may leave several switches. */
    size_t spare_steps; /* For the work that need not be linear in the input. */
};

_Noreturn void reader_fail(const struct reader *reader, size_t at, const char *format, ...)
    PRINTF_ARGUMENTS(3, 4) __attribute__((cold));

/* Counts a step against spare_steps. */
void reader_spend_step(struct reader *reader, size_t at);

static always_inline unsigned reader_op(const struct reader *reader, size_t at)
{
    return reader->words[at] & SpvOpCodeMask;
}

static always_inline size_t reader_length(const struct reader *reader, size_t at)
{
    return reader->words[at] >> SpvWordCountShift;
}

_Noreturn void reader_refuse_instruction(const struct reader *reader, size_t at);

/* Checks that a known instruction with all its required operands starts at `at`, and returns its
 * opcode. Every instruction passes here before anything else looks at it. */
static always_inline unsigned reader_check(const struct reader *reader, size_t at)
{
    unsigned op = reader_op(reader, at);
    size_t length = reader_length(reader, at);
    if (unlikely(op >= GRAMMAR_OPCODE_LIMIT || length > reader->word_count - at ||
                 (size_t)grammar_shapes[op].min_words - 1 >= length))
        reader_refuse_instruction(reader, at);
    return op;
}

/* ids.c */
void reader_init_ids(struct reader *reader);
struct id_entry *reader_sparse_id(struct reader *reader, uint32_t id, size_t at)
    __attribute__((cold));
ir_ref reader_forward_use(struct reader *reader, ir_ref user, size_t operand_index, uint32_t id,
                          size_t at);
void reader_resolve_forward_uses(struct reader *reader);
_Noreturn void reader_refuse_id(struct reader *reader, uint32_t id, size_t at);

static always_inline struct id_entry *reader_id(struct reader *reader, uint32_t id, size_t at)
{
    return likely(id < reader->direct_id_count) ? &reader->ids[id]
                                                : reader_sparse_id(reader, id, at);
}

/* An id that must be defined by now. */
static always_inline ir_ref reader_value(struct reader *reader, uint32_t id, size_t at)
{
    int32_t definition = reader_id(reader, id, at)->definition;
    if (unlikely(definition <= 0))
        reader_refuse_id(reader, id, at);
    return (ir_ref)definition;
}

/* Opens an id's ring of decorations into a chain, and returns its first. */
static always_inline ir_ref reader_take_decorations(struct reader *reader, struct id_entry *entry)
{
    struct ir_inst *last = ir_inst(reader->module, entry->last_decoration);
    ir_ref first = last->decorations;
    last->decorations = 0;
    return first;
}

static always_inline struct id_entry *reader_define(struct reader *reader, uint32_t id,
                                                    int32_t definition, size_t at)
{
    struct id_entry *entry = reader_id(reader, id, at);
    if (unlikely(entry->definition))
        reader_fail(reader, at, "id %u is defined twice", id);
    entry->definition = definition;
    return entry;
}

static always_inline void reader_define_value(struct reader *reader, uint32_t id, ir_ref ref,
                                              size_t at)
{
    struct id_entry *entry = reader_define(reader, id, (int32_t)ref, at);
    if (entry->last_decoration) {
        struct ir_inst *inst = ir_inst(reader->module, ref);
        inst->decorations = reader_take_decorations(reader, entry);
        inst->flags |= ir_inst(reader->module, entry->last_decoration)->flags;
    }
}

/* annotations.c */
size_t reader_read_decorations(struct reader *reader, size_t at); /* Returns their end. */
void reader_apply_group(struct reader *reader, size_t at);
void reader_drop_repeated_decorations(struct reader *reader);

/* function.c: reads from `at`, an OpFunction or the lines before it, and returns its end. */
size_t reader_read_function(struct reader *reader, size_t at);
/* All but its merge and terminator. `joined_to` is the block before it in the same IR block. */
void reader_emit_block_contents(struct reader *reader, const struct source_block *block,
                                const struct source_block *joined_to);
struct source_block *reader_block(struct reader *reader, uint32_t label, size_t at);

/* cfg_emitter.c */
void reader_emit_body(struct reader *reader);

/* phis.c */
void reader_emit_phi(struct reader *reader, size_t at, const struct source_block *joined_to);
void reader_fill_phis(struct reader *reader);

#endif
