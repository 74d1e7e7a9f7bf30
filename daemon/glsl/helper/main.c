/* shaderd-shaderc: libshaderc in a process of its own, which keeps glslang's tables from one shader
 * to the next. It is the only program of shaderd that links C++. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/glsl/channel.h"
#include "daemon/glsl/helper/helper.h"
#include "daemon/glsl/helper/sandbox.h"

/* Freed memory is kept up to this, since faulting it in again costs a tenth of a compile. */
#define KEPT_HEAP_BYTES (32 << 20)

/* A heap that has grown past this is given back by exiting. */
#define RETIRING_HEAP_BYTES ((intptr_t)512 << 20)

static bool receive(void *out, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, (char *)out + done, size_bytes - done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

/* Returns whether to go on. */
static bool send_packet(struct answer answer, bool is_last)
{
    struct channel_header header = {(uint32_t)answer.size_bytes, answer.status, is_last};
    struct iovec parts[] = {{&header, sizeof header}, {answer.bytes, answer.size_bytes}};
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(writev(STDIN_FILENO, parts, 2));
        if (sent < 0)
            return false;
        channel_advance(parts, (size_t)sent);
    }
    return !is_last;
}

static struct answer answer_bundle(shaderc_compiler_t compiler, const void *bundle,
                                   size_t size_bytes)
{
    Shaderd__Source *source = source_bundle_read(bundle, size_bytes);
    if (!source)
        return refusal(SHADERD_INVALID_MODULE, "the GLSL bundle is malformed");
    struct answer answer = job_run(compiler, source);
    shaderd__source__free_unpacked(source, NULL);
    if (answer.size_bytes <= CHANNEL_MAX_PACKET_BYTES)
        return answer;
    free(answer.bytes);
    return refusal(SHADERD_LIMIT_EXCEEDED, "the GLSL front end's output is over 256 MiB");
}

/* The variants and outputs of one shader come in a row, so the last answer is kept. */
_Noreturn static void serve(shaderc_compiler_t compiler, const char *heap_start)
{
    void *last_bundle = NULL;
    size_t last_bytes = 0;
    struct answer answer = {0};
    struct channel_header header;
    for (bool goes_on = true; goes_on && receive(&header, sizeof header);) {
        void *bundle = checked(malloc((size_t)header.size_bytes + 1));
        if (!receive(bundle, header.size_bytes))
            _exit(0);
        bool is_repeat = last_bundle && last_bytes == header.size_bytes &&
                         memcmp(last_bundle, bundle, last_bytes) == 0;
        free(last_bundle);
        last_bundle = bundle;
        last_bytes = header.size_bytes;
        if (!is_repeat) {
            free(answer.bytes);
            answer = answer_bundle(compiler, bundle, header.size_bytes);
        }
        goes_on = send_packet(answer, answer.status == SHADERD_INTERNAL ||
                                          (const char *)sbrk(0) - heap_start > RETIRING_HEAP_BYTES);
    }
    _exit(0); /* Destructors would spend milliseconds on glslang's tables. */
}

int main(void)
{
    struct stat channel;
    if (fstat(STDIN_FILENO, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
        fputs("shaderd-shaderc: shaderd starts this program; use shaderd-glslc instead\n", stderr);
        return 2;
    }
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TOP_PAD, 1 << 20);
    mallopt(M_MXFAST, 0); /* Each of glslang's pool pages would first merge all the fast bins. */
    const char *heap_start = sbrk(0);

    int error = sandbox_enter();
    if (error) {
        struct answer failure =
            refusal(SHADERD_UNSUPPORTED, "the GLSL front end cannot enter its sandbox: %s",
                    strerror(error));
        send_packet(failure, true);
        free(failure.bytes);
        return 1;
    }
    uint64_t greeting = identity();
    if (!send_packet((struct answer){SHADERD_OK, &greeting, sizeof greeting}, false))
        return 1;
    serve(checked(shaderc_compiler_initialize()), heap_start);
}
