#include "daemon/export.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cache/pack.h"
#include "daemon/server.h"

static void write_pack(struct task *task)
{
    int descriptor = memfd_create("shaderd-pack", MFD_CLOEXEC);
    int error = descriptor < 0 ? errno : pack_write(task->server->store, descriptor, &task->count);
    if (!error) {
        task->descriptor = descriptor;
        return;
    }
    task->status = error == ENOMEM ? SHADERD_OUT_OF_MEMORY : SHADERD_IO_ERROR;
    if (descriptor >= 0)
        close(descriptor);
}

static void send_pack(struct task *task)
{
    if (task->status != SHADERD_OK) {
        connection_send_status(task->connection, task->id, task->status,
                               "the daemon lacks the memory or a descriptor to make the pack");
        return;
    }
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.body_case = SHADERD__RESPONSE__BODY_PACK_ENTRIES;
    response.pack_entries = task->count;
    connection_send(task->connection, task->id, &response,
                    &(struct frame_cargo){.descriptors = &task->descriptor, .descriptor_count = 1});
}

void export_serve(struct connection *connection, uint64_t id)
{
    connection_run_task(connection, id, write_pack, send_pack);
}
