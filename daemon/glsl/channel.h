/* What travels between a helper and the process that started it, on the helper's standard input,
 * which is a socket. The helper speaks first, with its identity as a u64. After that it answers
 * each bundle with a result, or with the message of a failure. Every packet is a header and its
 * bytes. */
#ifndef DAEMON_GLSL_CHANNEL_H
#define DAEMON_GLSL_CHANNEL_H

#include <stdint.h>
#include <sys/uio.h>

#define CHANNEL_MAX_PACKET_BYTES (256u << 20)

struct channel_header {
    uint32_t size_bytes;
    uint16_t status;  /* A shaderd_status. With any but SHADERD_OK the bytes are a message. */
    uint16_t is_last; /* The helper exits after this packet. */
};

/* Drops what has been sent from a packet's two parts. */
static inline void channel_advance(struct iovec parts[2], size_t sent_bytes)
{
    for (int i = 0; i < 2; i++) {
        size_t step = sent_bytes < parts[i].iov_len ? sent_bytes : parts[i].iov_len;
        parts[i] = (struct iovec){(char *)parts[i].iov_base + step, parts[i].iov_len - step};
        sent_bytes -= step;
    }
}

/* A helper that runs out of memory cannot be trusted to write a packet, so it exits with this. */
#define HELPER_EXIT_OUT_OF_MEMORY 12
#define HELPER_MEMORY_MIB 2048u

#endif
