/* Where the jumps of the copy lead.
 *
 * An inlined return, and a continue of an unrolled loop, leave a *wrapper*: a switch with one case,
 * put around the callee or the trip. SPIR-V breaks only the innermost loop or switch, so from
 * inside another one such a jump sets the wrapper's flag, breaks, and is repeated outside:
 *
 *     loop {                          switch 0 {
 *         if (a) return      =>           loop { if (a) { flag = true; break } ... }
 *         ...                             if (flag) break
 *     }                                   ...
 *     ...                             } */
#ifndef COMPILER_OPT_WALK_JUMPS_H
#define COMPILER_OPT_WALK_JUMPS_H

#include "compiler/opt/walk/slots.h"

enum wrapper_kind { WRAPS_TRIP, WRAPS_CALL, WRAPPER_KINDS };

struct wrapper;

/* A construct of the copy, as its jumps see it. */
struct target {
    ir_node_ref construct; /* 0 for an unrolled loop that needs none. */
    struct join *exit;
    struct join *next_iteration; /* Of a loop that stays. */
    struct wrapper *trip;        /* Of an unrolled loop: what a continue leaves. */
    bool is_unrolled;

    /* Without a construct, the one break must come in this scope. */
    uint32_t scope_id;
    bool was_left;

    /* Of a loop or a switch. */
    struct target *outer;
    struct wrapper *passing[WRAPPER_KINDS]; /* What some of its exits are on their way to. */
    uint32_t passing_edge_count;
};

struct wrapper {
    struct target target;
    struct join exit;
    struct scope outer_scope;
    enum wrapper_kind kind;
    slot_ref flag;
};

struct jumps {
    struct slots *slots;
    struct target **targets;  /* By source construct. */
    struct target *breakable; /* The innermost loop or switch of the copy, or NULL. */
    unsigned continue_depth;  /* Of the continue lists around the cursor. */
};

void jumps_init(struct jumps *jumps, struct slots *slots);
void jumps_start_function(struct jumps *jumps);

/* Has the jumps that name a source construct go to `target`. */
static inline void jumps_aim(struct jumps *jumps, ir_node_ref source, struct target *target)
{
    jumps->targets[source] = target;
}

static inline struct target *jumps_target(const struct jumps *jumps, ir_node_ref source)
{
    return jumps->targets[source];
}

/* These three end the cursor's block. `op` is OpBreak or OpContinue. */
void jumps_take(struct jumps *jumps, unsigned op, struct target *target);
void jumps_leave(struct jumps *jumps, struct wrapper *wrapper);
void jumps_dead_end(struct jumps *jumps);

/* Each function that closes a construct moves the cursor after it, and returns whether that can be
 * reached. */
bool jumps_close_if(struct jumps *jumps, const struct target *target);

void jumps_open_breakable(struct jumps *jumps, struct target *target);
bool jumps_close_breakable(struct jumps *jumps, struct target *target);

/* Slots that are added inside a wrapper end with it. */
void jumps_open_wrapper(struct jumps *jumps, struct wrapper *wrapper, enum wrapper_kind kind);
bool jumps_close_wrapper(struct jumps *jumps, struct wrapper *wrapper, bool reached_end);

#endif
