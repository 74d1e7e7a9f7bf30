#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/frame.h"

#define MAX_PARTS_PER_SEND 256u

struct outgoing_frame {
    struct outgoing_frame *next;
    struct frame_cargo cargo;
    size_t head_bytes;
    uint8_t head[]; /* The header and the message, then the descriptors. */
};

static void close_descriptors(struct frame_cargo *cargo)
{
    while (cargo->descriptor_count > 0)
        close(cargo->descriptors[--cargo->descriptor_count]);
}

static void release_payload(const struct frame_cargo *cargo)
{
    if (cargo->release)
        cargo->release(cargo->owner);
}

static size_t wire_bytes(const struct outgoing_frame *frame)
{
    return frame->head_bytes + frame->cargo.payload_bytes;
}

bool frame_writer_add(struct frame_writer *writer, const ProtobufCMessage *message,
                      const struct frame_cargo *cargo)
{
    struct frame_cargo taken = cargo ? *cargo : (struct frame_cargo){0};
    size_t message_bytes = protobuf_c_message_get_packed_size(message);
    size_t head_bytes = FRAME_HEADER_BYTES + message_bytes;
    size_t head_room = (head_bytes + sizeof(int) - 1) / sizeof(int) * sizeof(int);
    size_t descriptor_bytes = taken.descriptor_count * sizeof(int);
    struct outgoing_frame *frame = malloc(sizeof *frame + head_room + descriptor_bytes);
    if (!frame) {
        close_descriptors(&taken);
        release_payload(&taken);
        return false;
    }
    frame->next = NULL;
    frame->cargo = taken;
    frame->head_bytes = head_bytes;
    if (descriptor_bytes > 0)
        frame->cargo.descriptors =
            memcpy(frame->head + head_room, taken.descriptors, descriptor_bytes);
    uint32_t header[2] = {htole32((uint32_t)message_bytes), htole32((uint32_t)taken.payload_bytes)};
    memcpy(frame->head, header, sizeof header);
    protobuf_c_message_pack(message, frame->head + FRAME_HEADER_BYTES);

    *(writer->first ? &writer->last->next : &writer->first) = frame;
    writer->last = frame;
    writer->held_bytes += sizeof *frame + wire_bytes(frame);
    writer->held_descriptors += taken.descriptor_count;
    return true;
}

static void drop_first_descriptors(struct frame_writer *writer)
{
    writer->held_descriptors -= writer->first->cargo.descriptor_count;
    close_descriptors(&writer->first->cargo);
}

static void drop_first(struct frame_writer *writer)
{
    struct outgoing_frame *frame = writer->first;
    drop_first_descriptors(writer);
    writer->first = frame->next;
    writer->held_bytes -= sizeof *frame + wire_bytes(frame);
    release_payload(&frame->cargo);
    free(frame);
}

struct gather {
    struct iovec parts[MAX_PARTS_PER_SEND];
    size_t count, total_bytes, skip_bytes;
};

static void gather_part(struct gather *gather, const void *data, size_t size_bytes)
{
    if (size_bytes <= gather->skip_bytes) {
        gather->skip_bytes -= size_bytes;
        return;
    }
    size_bytes -= gather->skip_bytes;
    gather->parts[gather->count++] = (struct iovec){(char *)data + gather->skip_bytes, size_bytes};
    gather->total_bytes += size_bytes;
    gather->skip_bytes = 0;
}

/* Stops before a frame with descriptors, since they must go with that frame's first byte. */
static void gather_frames(const struct frame_writer *writer, struct gather *gather)
{
    gather->count = gather->total_bytes = 0;
    gather->skip_bytes = writer->first_sent_bytes;
    const struct outgoing_frame *frame = writer->first;
    do {
        gather_part(gather, frame->head, frame->head_bytes);
        gather_part(gather, frame->cargo.payload, frame->cargo.payload_bytes);
        frame = frame->next;
    } while (frame && !frame->cargo.descriptor_count && gather->count + 2 <= MAX_PARTS_PER_SEND);
}

static ssize_t send_gathered(int socket, struct gather *gather, const struct frame_cargo *cargo)
{
    struct msghdr header = {.msg_iov = gather->parts, .msg_iovlen = gather->count};
    union {
        struct cmsghdr first;
        char bytes[CMSG_SPACE(FRAME_MAX_DESCRIPTORS * sizeof(int))];
    } control;
    if (cargo->descriptor_count > 0) {
        memset(&control, 0, sizeof control);
        size_t size_bytes = cargo->descriptor_count * sizeof(int);
        control.first = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size_bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.first), cargo->descriptors, size_bytes);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(size_bytes);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int frame_writer_flush(struct frame_writer *writer, int socket)
{
    while (writer->first) {
        struct gather gather;
        gather_frames(writer, &gather);
        ssize_t sent = send_gathered(socket, &gather, &writer->first->cargo);
        if (sent < 0 && errno == ETOOMANYREFS && writer->first->cargo.descriptor_count > 0)
            sent = gather.total_bytes = 0; /* Too many are in flight: go on without these. */
        if (sent < 0)
            return errno == EAGAIN ? 0 : -errno;

        drop_first_descriptors(writer);
        writer->first_sent_bytes += (size_t)sent;
        while (writer->first && writer->first_sent_bytes >= wire_bytes(writer->first)) {
            writer->first_sent_bytes -= wire_bytes(writer->first);
            drop_first(writer);
        }
        if ((size_t)sent < gather.total_bytes)
            break;
    }
    return 0;
}

bool frame_writer_detach(struct frame_writer *writer, const void *owner)
{
    for (struct outgoing_frame *frame = writer->first; frame; frame = frame->next) {
        struct frame_cargo *cargo = &frame->cargo;
        if (cargo->owner != owner)
            continue;
        void *copy = malloc(cargo->payload_bytes);
        if (!copy)
            return false;
        memcpy(copy, cargo->payload, cargo->payload_bytes);
        release_payload(cargo);
        cargo->payload = cargo->owner = copy;
        cargo->release = free;
    }
    return true;
}

void frame_writer_finish(struct frame_writer *writer)
{
    while (writer->first)
        drop_first(writer);
    *writer = (struct frame_writer){0};
}
