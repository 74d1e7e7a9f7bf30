/* Saves the pack that the daemon makes of its cache. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/control.h"
#include "client/lib/output_file.h"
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

/* Fetches the pack, and writes it to `path`, or without one to the descriptor. */
static shaderd_status export_pack(shaderd_client *client, const char *path, int descriptor,
                                  uint32_t timeout_ms, shaderd_pack_summary *summary)
{
    Shaderd__Empty empty = SHADERD__EMPTY__INIT;
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.body_case = SHADERD__REQUEST__BODY_EXPORT_PACK;
    request.export_pack = &empty;
    struct received_pack pack = {.descriptor = -1};
    shaderd_status status = client_call(client, &request, timeout_ms, take_pack, &pack);
    if (status != SHADERD_OK)
        return status;

    size_t size_bytes = (size_t)lseek(pack.descriptor, 0, SEEK_END);
    void *bytes = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, pack.descriptor, 0);
    int error = bytes == MAP_FAILED ? errno
                : path              ? output_file_write_durably(path, bytes, size_bytes)
                                    : output_write_all(descriptor, bytes, size_bytes);
    if (bytes != MAP_FAILED)
        munmap(bytes, size_bytes);
    close(pack.descriptor);
    if (error)
        return error_set(SHADERD_IO_ERROR, "cannot write the pack: %s", strerror(error));
    if (summary)
        summary->entries = pack.entries;
    return SHADERD_OK;
}

/* A pipe could raise SIGPIPE or block for ever. */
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
    return export_pack(client, NULL, descriptor, timeout_ms, summary);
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
    return export_pack(client, path, -1, timeout_ms, summary);
}
