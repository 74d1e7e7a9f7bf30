#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/frame.h"

/* Below this, copying a payload out of the buffer costs less than receiving it apart. */
#define APART_MIN_BYTES (16u << 10)

static size_t read_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

enum frame_state frame_reader_peek(const struct frame_reader *reader, struct frame *out)
{
    *out = (struct frame){0};
    size_t held = reader->end - reader->start;
    if (held < FRAME_HEADER_BYTES)
        return FRAME_INCOMPLETE;

    const uint8_t *header = reader->buffer + reader->start;
    out->message_bytes = read_u32(header);
    out->payload_bytes = read_u32(header + 4);
    if (out->message_bytes > FRAME_MAX_MESSAGE_BYTES ||
        out->payload_bytes > reader->max_payload_bytes)
        return FRAME_TOO_LARGE;

    size_t head_bytes = FRAME_HEADER_BYTES + out->message_bytes;
    if (reader->payload_apart ? reader->payload_filled < out->payload_bytes
                              : held < head_bytes + out->payload_bytes)
        return FRAME_INCOMPLETE;
    out->message = header + FRAME_HEADER_BYTES;
    out->payload = reader->payload_apart ? reader->payload : header + head_bytes;
    return FRAME_READY;
}

static void set_payload_apart(struct frame_reader *reader, const struct frame *frame)
{
    size_t head_end = reader->start + FRAME_HEADER_BYTES + frame->message_bytes;
    if (reader->payload_apart || frame->payload_bytes < APART_MIN_BYTES || reader->end < head_end)
        return;
    reader->payload_apart = true;
    reader->payload_filled = reader->end - head_end;
    reader->payload = malloc(frame->payload_bytes);
    if (reader->payload)
        memcpy(reader->payload, reader->buffer + head_end, reader->payload_filled);
    reader->end = head_end;
}

/* Moves the unfinished frame to the front, with room behind it for its own end at least. */
static bool make_room(struct frame_reader *reader, const struct frame *frame)
{
    if (reader->start > 0) {
        memmove(reader->buffer, reader->buffer + reader->start, reader->end - reader->start);
        reader->end -= reader->start;
        reader->start = 0;
    }
    size_t needed = FRAME_HEADER_BYTES + frame->message_bytes + APART_MIN_BYTES;
    if (needed < FRAME_BUFFER_BYTES)
        needed = FRAME_BUFFER_BYTES;
    if (needed > reader->capacity) {
        uint8_t *grown = realloc(reader->buffer, needed);
        if (!grown)
            return false;
        reader->buffer = grown;
        reader->capacity = needed;
    }
    return true;
}

static void collect_descriptors(struct frame_descriptors *queue, struct msghdr *header)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; at < part->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(part) + at, sizeof descriptor);
            if (queue->count < FRAME_MAX_DESCRIPTORS)
                queue->items[queue->count++] = descriptor;
            else
                close(descriptor);
        }
    }
}

static ssize_t receive(struct frame_reader *reader, int socket, struct iovec *parts, size_t count)
{
    union {
        struct cmsghdr align;
        char bytes[CMSG_SPACE(FRAME_MAX_DESCRIPTORS * sizeof(int))];
    } control;
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = count};
    if (reader->descriptors) {
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (got < 0)
        return -errno;
    if (reader->descriptors)
        collect_descriptors(reader->descriptors, &header);
    return got;
}

static void free_buffer_if_empty(struct frame_reader *reader)
{
    if (!frame_reader_is_empty(reader))
        return;
    free(reader->buffer);
    reader->buffer = NULL;
    reader->capacity = reader->start = reader->end = 0;
}

ssize_t frame_reader_fill(struct frame_reader *reader, int socket, bool *drained)
{
    struct frame frame;
    frame_reader_peek(reader, &frame);
    set_payload_apart(reader, &frame);
    *drained = true;
    if (!make_room(reader, &frame))
        return -ENOMEM;

    /* The rest of a payload that is apart comes first, and the frames behind it in the same call.
     */
    size_t missing = reader->payload_apart ? frame.payload_bytes - reader->payload_filled : 0;
    struct iovec parts[2] = {{0}, {reader->buffer + reader->end, reader->capacity - reader->end}};
    if (reader->payload) {
        parts[0] = (struct iovec){reader->payload + reader->payload_filled, missing};
    } else if (missing > 0) {
        parts[0] = parts[1];
        parts[0].iov_len = missing < parts[0].iov_len ? missing : parts[0].iov_len;
        parts[1].iov_len = 0;
    }

    ssize_t got = receive(reader, socket, parts, 2);
    if (got > 0) {
        size_t for_payload = (size_t)got < parts[0].iov_len ? (size_t)got : parts[0].iov_len;
        reader->payload_filled += for_payload;
        reader->end += (size_t)got - for_payload;
        *drained = (size_t)got < parts[0].iov_len + parts[1].iov_len;
    }
    free_buffer_if_empty(reader);
    return got;
}

void *frame_reader_keep_payload(struct frame_reader *reader, const struct frame *frame)
{
    if (reader->payload_apart) {
        void *payload = reader->payload;
        reader->payload = NULL;
        return payload;
    }
    void *copy = malloc(frame->payload_bytes ? frame->payload_bytes : 1);
    return copy ? memcpy(copy, frame->payload, frame->payload_bytes) : NULL;
}

void frame_descriptors_take(struct frame_descriptors *queue, size_t count,
                            struct frame_descriptors *out)
{
    out->count = count < queue->count ? count : queue->count;
    queue->count -= out->count;
    memcpy(out->items, queue->items, out->count * sizeof(int));
    memmove(queue->items, queue->items + out->count, queue->count * sizeof(int));
}

void frame_descriptors_close(struct frame_descriptors *queue)
{
    while (queue && queue->count > 0)
        if (queue->items[--queue->count] >= 0)
            close(queue->items[queue->count]);
}

void frame_reader_consume(struct frame_reader *reader, const struct frame *frame)
{
    reader->start += FRAME_HEADER_BYTES + frame->message_bytes;
    if (!reader->payload_apart)
        reader->start += frame->payload_bytes;
    free(reader->payload);
    reader->payload = NULL;
    reader->payload_apart = false;
    reader->payload_filled = 0;

    /* Descriptors come with their frame's first byte, so any that are left belong to no frame. */
    if (frame_reader_is_empty(reader))
        frame_descriptors_close(reader->descriptors);
    free_buffer_if_empty(reader);
}

void frame_reader_finish(struct frame_reader *reader)
{
    frame_descriptors_close(reader->descriptors);
    free(reader->buffer);
    free(reader->payload);
    *reader = (struct frame_reader){.max_payload_bytes = reader->max_payload_bytes,
                                    .descriptors = reader->descriptors};
}
