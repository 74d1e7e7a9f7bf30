#include "client/lib/calls.h"

#include <stdlib.h>

#include "client/lib/module.h"
#include "client/lib/result.h"

void calls_init(struct calls *calls)
{
    *calls = (struct calls){.next_deadline_ns = NEVER, .serial = calls->serial};
    for (int priority = 0; priority <= SHADERD_PRIORITY_PREFETCH; priority++) {
        TAILQ_INIT(&calls->waiting[priority]);
        TAILQ_INIT(&calls->stranded[priority]);
    }
    TAILQ_INIT(&calls->sent);
    TAILQ_INIT(&calls->compiling);
    TAILQ_INIT(&calls->finished);
}

void calls_finish(struct calls *calls)
{
    for (uint32_t i = 0; i < calls->slot_count; i++) {
        struct call *call = calls->slots[i].call;
        if (call && call->module)
            module_release(call->module);
        free(call);
    }
    free(calls->slots);
    for (shaderd_result result; calls_collect(calls, &result, 1);)
        shaderd_result_release(&result);
}

/* The free slots form a list that ends at `slot_count`. */
static bool grow_slots(struct calls *calls)
{
    uint32_t count = calls->slot_count ? 2 * calls->slot_count : 16;
    struct call_slot *slots = count ? reallocarray(calls->slots, count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (uint32_t i = calls->slot_count; i < count; i++)
        slots[i] = (struct call_slot){.next_free = i + 1};
    calls->slots = slots;
    calls->slot_count = count;
    return true;
}

static void join_queue(struct call *call, struct call_queue *queue)
{
    call->queue = queue;
    TAILQ_INSERT_TAIL(queue, call, in_queue);
}

static void leave_queue(struct calls *calls, struct call *call)
{
    TAILQ_REMOVE(call->queue, call, in_queue);
    if (call->queue == &calls->sent) {
        calls->in_flight[call->priority].count--;
        calls->in_flight[call->priority].size_bytes -= call->sent_bytes;
    }
}

bool call_start(struct calls *calls, struct call *call)
{
    if (calls->first_free == calls->slot_count && !grow_slots(calls)) {
        free(call);
        return false;
    }
    uint32_t slot = calls->first_free;
    calls->first_free = calls->slots[slot].next_free;
    calls->slots[slot].call = call;
    calls->serial = calls->serial % UINT32_MAX + 1;
    call->ticket = (uint64_t)calls->serial << 32 | slot;

    join_queue(call, &calls->waiting[call->priority]);
    calls->unfinished_count++;
    ++*(call->unfinished ? call->unfinished : &calls->submitted_count);
    if (call->module)
        call->module->references++;
    if (call->deadline_ns < calls->next_deadline_ns)
        calls->next_deadline_ns = call->deadline_ns;
    if (call->patience_ns && call->patience_ns < calls->next_deadline_ns)
        calls->next_deadline_ns = call->patience_ns;
    return true;
}

struct call *call_find(struct calls *calls, shaderd_ticket ticket)
{
    uint32_t slot = (uint32_t)ticket;
    struct call *call = slot < calls->slot_count ? calls->slots[slot].call : NULL;
    return call && call->ticket == ticket ? call : NULL;
}

void call_mark_sent(struct calls *calls, struct call *call, size_t size_bytes)
{
    leave_queue(calls, call);
    join_queue(call, &calls->sent);
    call->sent_bytes = size_bytes;
    calls->in_flight[call->priority].count++;
    calls->in_flight[call->priority].size_bytes += size_bytes;
}

void call_requeue(struct calls *calls, struct call *call)
{
    leave_queue(calls, call);
    call->queue = &calls->waiting[call->priority];
    TAILQ_INSERT_HEAD(call->queue, call, in_queue);
}

void call_strand(struct calls *calls, struct call *call)
{
    leave_queue(calls, call);
    join_queue(call, &calls->stranded[call->priority]);
    call->patience_ns = 0;
    calls->has_progress = true;
}

struct call *calls_take_stranded(struct calls *calls)
{
    struct call *call = call_queues_first(calls->stranded);
    if (call) {
        leave_queue(calls, call);
        join_queue(call, &calls->compiling);
    }
    return call;
}

void call_complete(struct calls *calls, struct call *call, shaderd_result result)
{
    leave_queue(calls, call);
    uint32_t slot = (uint32_t)call->ticket;
    calls->slots[slot] = (struct call_slot){.next_free = calls->first_free};
    calls->first_free = slot;
    if (--calls->unfinished_count == 0)
        calls->next_deadline_ns = NEVER;
    if (call->module)
        module_release(call->module);

    calls->has_progress = true;
    result.user_data = call->result.user_data;
    if (call->unfinished) {
        *call->destination = result;
        --*call->unfinished;
        free(call);
    } else {
        call->result = result;
        join_queue(call, &calls->finished);
    }
}

void call_fail(struct calls *calls, struct call *call, shaderd_status status, const char *message)
{
    call_complete(calls, call, result_failure(status, message));
}

void call_do_without(struct calls *calls, struct call *call, const char *reason)
{
    if (call->can_strand)
        call_strand(calls, call);
    else
        call_fail(calls, call, SHADERD_UNAVAILABLE, reason);
}

void calls_fail_all(struct calls *calls, shaderd_status status, const char *message)
{
    while (calls_need_daemon(calls)) {
        struct call *call = TAILQ_FIRST(&calls->sent);
        call = call ? call : call_queues_first(calls->waiting);
        if (status == SHADERD_UNAVAILABLE)
            call_do_without(calls, call, message);
        else
            call_fail(calls, call, status, message);
    }
}

size_t calls_collect(struct calls *calls, shaderd_result *results, size_t capacity)
{
    size_t count = 0;
    for (struct call *call; count < capacity && (call = TAILQ_FIRST(&calls->finished));) {
        TAILQ_REMOVE(&calls->finished, call, in_queue);
        calls->submitted_count--;
        results[count++] = call->result;
        free(call);
    }
    return count;
}
