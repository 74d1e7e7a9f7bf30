/* Frames on a non-blocking Unix stream socket, for daemon and library alike. A frame is
 *
 *     u32 message size, u32 payload size (little-endian), protobuf message, payload
 *
 * and may carry descriptors. Modules and results travel as the payload because protobuf-c would
 * copy them on both sides. */
#ifndef PROTO_FRAME_H
#define PROTO_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <protobuf-c/protobuf-c.h>

#define PROTOCOL_VERSION 1u
#define FRAME_HEADER_BYTES 8u
#define FRAME_MAX_MESSAGE_BYTES (512u << 10)
#define FRAME_MAX_RESULT_BYTES (1u << 30)
#define FRAME_BUFFER_BYTES (64u << 10)
#define FRAME_MAX_DESCRIPTORS 160u

/* ---- Reading ---- */

/* Points into the reader, until frame_reader_consume(). */
struct frame {
    const uint8_t *message;
    size_t message_bytes;
    const uint8_t *payload; /* NULL if there was no memory for it, and it was skipped. */
    size_t payload_bytes;
};

/* Descriptors received and not yet taken, oldest first. A sender or receiver that is short of
 * descriptors loses some, so a frame may bring fewer than its message says. */
struct frame_descriptors {
    int items[FRAME_MAX_DESCRIPTORS];
    size_t count;
};

enum frame_state { FRAME_INCOMPLETE, FRAME_READY, FRAME_TOO_LARGE };

/* Starts zeroed but for `max_payload_bytes` and `descriptors`. Holds no memory between frames. */
struct frame_reader {
    size_t max_payload_bytes;
    uint8_t *buffer;
    size_t capacity, start, end;

    /* A long payload is received into an allocation of its own, which can be kept uncopied. */
    bool payload_apart;
    uint8_t *payload;
    size_t payload_filled;

    /* NULL has the kernel drop any descriptors that arrive. */
    struct frame_descriptors *descriptors;
};

/* Receives once; call it only after FRAME_INCOMPLETE. Returns the number of bytes, 0 at the end of
 * the stream, or a negated errno. *drained tells that the socket most likely has no more. */
ssize_t frame_reader_fill(struct frame_reader *reader, int socket, bool *drained);

/* Looks at the next frame. Its sizes are set as soon as its header is in, and are 0 before. */
enum frame_state frame_reader_peek(const struct frame_reader *reader, struct frame *out);

/* Gives the caller the ready frame's payload, to free(). NULL when out of memory. */
void *frame_reader_keep_payload(struct frame_reader *reader, const struct frame *frame);

/* Moves the oldest `count`, or as many as there are, to *out. */
void frame_descriptors_take(struct frame_descriptors *queue, size_t count,
                            struct frame_descriptors *out);
void frame_descriptors_close(struct frame_descriptors *queue);

void frame_reader_consume(struct frame_reader *reader, const struct frame *frame);
void frame_reader_finish(struct frame_reader *reader);

static inline bool frame_reader_is_empty(const struct frame_reader *reader)
{
    return reader->start == reader->end;
}

/* ---- Writing ---- */

/* What goes with a message. The payload is borrowed until `release` is called with `owner`. */
struct frame_cargo {
    const void *payload;
    size_t payload_bytes;
    void (*release)(void *owner); /* May be NULL. */
    void *owner;
    const int *descriptors; /* The array is copied; the writer closes the descriptors. */
    size_t descriptor_count;
};

/* Starts zeroed. */
struct frame_writer {
    struct outgoing_frame *first, *last;
    size_t first_sent_bytes;
    size_t held_bytes; /* Of all frames not wholly sent, bookkeeping included. */
    size_t held_descriptors;
};

/* Queues a frame. `cargo` may be NULL, and is disposed of even when this fails for want of memory.
 */
bool frame_writer_add(struct frame_writer *writer, const ProtobufCMessage *message,
                      const struct frame_cargo *cargo);

/* Sends as much as the socket takes, in as few calls as it can. Returns 0 or a negated errno. */
int frame_writer_flush(struct frame_writer *writer, int socket);

/* Copies the payloads borrowed from `owner`, so that it may go. False when out of memory. */
bool frame_writer_detach(struct frame_writer *writer, const void *owner);

void frame_writer_finish(struct frame_writer *writer);

static inline bool frame_writer_is_empty(const struct frame_writer *writer)
{
    return !writer->first;
}

#endif
