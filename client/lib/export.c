/* Saves the pack that the daemon makes of its cache. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "client/lib/result.h"

struct received_pack {
    int descriptor; /* Owned. */
    uint64_t entries;
};

static shaderd_status take_pack(shaderd_client *client, struct reply *reply, void *context)
{
    (void)client;
    struct received_pack *pack = context;
    if (reply->response->body_case != SHADERD__RESPONSE__BODY_PACK_ENTRIES)
        return SHADERD_PROTOCOL_ERROR;
    if (reply->descriptors.count != 1)
        return SHADERD_IO_ERROR; /* This process is out of descriptors. */
    *pack = (struct received_pack){reply->descriptors.items[0], reply->response->pack_entries};
    reply->descriptors.items[0] = -1;
    return SHADERD_OK;
}

static shaderd_status write_failure(void)
{
    return error_set(SHADERD_IO_ERROR, "cannot write the pack: %s", strerrordesc_np(errno));
}

static shaderd_status copy_file(int from, int to)
{
    char buffer[16 << 10];
    for (off_t offset = 0;;) {
        ssize_t size = pread(from, buffer, sizeof buffer, offset);
        if (size == 0)
            return SHADERD_OK;
        if (size > 0)
            size = write(to, buffer, (size_t)size);
        if (size > 0)
            offset += size;
        else if (errno != EINTR)
            return write_failure();
    }
}

/* A pipe could raise SIGPIPE or block for ever, and a device must not be replaced. */
static shaderd_status refuse_irregular(void)
{
    return error_set(SHADERD_INVALID_ARGUMENT, "a pack can only be written to a regular file");
}

shaderd_status shaderd_pack_export_fd(shaderd_client *client, int descriptor, uint32_t timeout_ms,
                                      shaderd_pack_summary *summary)
{
    struct stat file;
    if (summary)
        *summary = (shaderd_pack_summary){0};
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return refuse_irregular();

    Shaderd__Empty empty = SHADERD__EMPTY__INIT;
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.body_case = SHADERD__REQUEST__BODY_EXPORT_PACK;
    request.export_pack = &empty;
    struct received_pack pack = {.descriptor = -1};
    shaderd_status status = client_call(client, &request, timeout_ms, take_pack, &pack);
    if (status != SHADERD_OK)
        return status;
    status = copy_file(pack.descriptor, descriptor);
    close(pack.descriptor);
    if (summary && status == SHADERD_OK)
        summary->entries = pack.entries;
    return status;
}

static shaderd_status export_and_rename(shaderd_client *client, const char *path,
                                        uint32_t timeout_ms, shaderd_pack_summary *summary)
{
    const char *slash = strrchr(path, '/');
    char *draft;
    if (asprintf(&draft, "%.*s.shaderd-pack-%08x", slash ? (int)(slash + 1 - path) : 0, path,
                 arc4random()) < 0)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    shaderd_status status = descriptor < 0
                                ? write_failure()
                                : shaderd_pack_export_fd(client, descriptor, timeout_ms, summary);
    if (status == SHADERD_OK && (fsync(descriptor) != 0 || rename(draft, path) != 0))
        status = write_failure();
    if (descriptor >= 0) {
        close(descriptor);
        if (status != SHADERD_OK)
            unlink(draft);
    }
    free(draft);
    return status;
}

shaderd_status shaderd_pack_export(shaderd_client *client, const char *path, uint32_t timeout_ms,
                                   shaderd_pack_summary *summary)
{
    struct stat file;
    if (summary)
        *summary = (shaderd_pack_summary){0};
    if (!path)
        return error_set(SHADERD_INVALID_ARGUMENT, "the path is NULL");
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return refuse_irregular();
    char *target = realpath(path, NULL); /* A link stays a link. */
    shaderd_status status = export_and_rename(client, target ? target : path, timeout_ms, summary);
    free(target);
    return status;
}
