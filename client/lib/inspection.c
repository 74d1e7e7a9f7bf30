#include "client/lib/inspection.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/lib/control.h"
#include "client/lib/result.h"

static shaderd_status take_descriptor(shaderd_client *client, struct reply *reply, void *out)
{
    (void)client;
    if (reply->descriptors.count != 1)
        return SHADERD_IO_ERROR;
    *(int *)out = reply->descriptors.items[0];
    reply->descriptors.items[0] = -1;
    return SHADERD_OK;
}

shaderd_status inspection_list(shaderd_client *client, uint32_t timeout_ms, Shaderd__Listing **out)
{
    Shaderd__Empty empty = SHADERD__EMPTY__INIT;
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.body_case = SHADERD__REQUEST__BODY_LIST;
    request.list = &empty;
    int descriptor = -1;
    shaderd_status status = client_call(client, &request, timeout_ms, take_descriptor, &descriptor);
    if (status != SHADERD_OK)
        return status;

    /* One byte more, since nothing cannot be mapped. */
    size_t size_bytes = (size_t)lseek(descriptor, 0, SEEK_END);
    void *bytes = mmap(NULL, size_bytes + 1, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    *out = shaderd__listing__unpack(NULL, size_bytes, bytes);
    munmap(bytes, size_bytes + 1);
    return *out ? SHADERD_OK
                : error_set(SHADERD_PROTOCOL_ERROR, "the daemon's listing cannot be read");
}

/* Returns false at the end of the stream. */
static bool await_frame(struct link *link, struct frame *frame)
{
    enum frame_state state;
    while ((state = frame_reader_peek(&link->reader, frame)) == FRAME_INCOMPLETE) {
        bool drained;
        poll(&(struct pollfd){.fd = link->socket, .events = POLLIN}, 1, -1);
        ssize_t got = frame_reader_fill(&link->reader, link->socket, &drained);
        if (got <= 0 && got != -EAGAIN)
            return false;
    }
    return state == FRAME_READY;
}

/* A call has one response, so this reads the link itself. */
shaderd_status inspection_watch(shaderd_client *client, event_handler *handle, void *context)
{
    shaderd_status status = shaderd_client_connect(client);
    if (status != SHADERD_OK)
        return status;
    struct link *link = &client->link;
    Shaderd__Empty empty = SHADERD__EMPTY__INIT;
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.id = UINT64_MAX;
    request.body_case = SHADERD__REQUEST__BODY_WATCH;
    request.watch = &empty;
    client_link_queue(link, &request, NULL);
    if (link->socket < 0 || frame_writer_flush(&link->writer, link->socket) != 0)
        return error_set_phrase(SHADERD_UNAVAILABLE);

    struct frame frame;
    for (bool goes_on = true; goes_on && status == SHADERD_OK && await_frame(link, &frame);) {
        struct wire_arena arena;
        const Shaderd__Response *response =
            wire_unpack(&arena, &shaderd__response__descriptor, &frame);
        if (!response)
            status = error_set_phrase(SHADERD_PROTOCOL_ERROR);
        else if (response->status != SHADERD__STATUS__STATUS_OK)
            status = error_set((shaderd_status)response->status, "%s", response->message);
        else if (response->id == request.id)
            goes_on = handle(context, response->body_case == SHADERD__RESPONSE__BODY_EVENT
                                          ? response->event
                                          : NULL);
        wire_arena_finish(&arena);
        frame_reader_consume(&link->reader, &frame);
    }
    return status;
}
