/* Sends the input to the real server as one client's bytes, and to the library as a daemon's. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/exchange.h"
#include "client/lib/wait.h"
#include "daemon/connection.h"
#include "daemon/server.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* It lives as long as the process, with its cache in the working directory. */
static struct server *the_server(void)
{
    static struct settings settings = {
        .cache_dir = "wire-cache", .cache_bytes = 1 << 20, .jobs = 1};
    static struct server server;
    if (!server.settings && !server_init(&server, &settings))
        abort();
    return &server;
}

static void open_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        abort();
}

static void discard_input(int socket)
{
    char bytes[1 << 16];
    while (read(socket, bytes, sizeof bytes) > 0)
        continue;
}

/* Sends a piece whose length depends on the input, so that frames get cut in all places. Returns
 * how much is dealt with. */
static size_t send_piece(int socket, const uint8_t *data, size_t size)
{
    size_t piece = data[size - 1] % 2 ? size : 1 + size / 3;
    ssize_t sent = send(socket, data, piece, MSG_NOSIGNAL);
    return sent >= 0 ? (size_t)sent : errno == EAGAIN ? 0 : size;
}

/* Sleeps rather than spins while other threads have the work. */
static void turn(struct server *server)
{
    uv_run(&server->loop, UV_RUN_NOWAIT);
    if (TAILQ_EMPTY(&server->due) &&
        (server->flights.count > 0 || server->loop.active_reqs.count > 0))
        poll(&(struct pollfd){.fd = uv_backend_fd(&server->loop), .events = POLLIN}, 1, 1);
}

static void play_client(const uint8_t *data, size_t size)
{
    struct server *server = the_server();
    int ends[2];
    open_pair(ends);
    connection_open(server, ends[0]);
    for (size_t done = 0; done < size;) {
        done += send_piece(ends[1], data + done, size - done);
        turn(server);
        discard_input(ends[1]);
    }
    turn(server);
    while (size % 4 != 0 && server->flights.count > 0) { /* Otherwise hang up on them. */
        turn(server);
        discard_input(ends[1]);
    }

    /* After a Stop request the server leaves its end for the process's exit to close. */
    close(ends[1]);
    while (server->connection_count > 0 || server->flights.count > 0)
        turn(server);
    turn(server);
    if (server->stopping)
        close(ends[0]);
    server->stopping = false;
    if (server->held_bytes != 0 || server->handles.size_bytes != 0 || server->prepared.count != 0)
        abort();
}

static void play_daemon(const uint8_t *data, size_t size)
{
    shaderd_client *client;
    shaderd_config config = {.flags = SHADERD_NO_AUTOSTART, .socket_path = "no-such-socket"};
    if (shaderd_client_create(&config, &client) != SHADERD_OK)
        abort();
    int ends[2];
    open_pair(ends);
    client->link.socket = ends[0];
    client->link.serial = 1;
    client->link.reader.max_payload_bytes = 1 << 20; /* A claim is allocated, and that is slow. */

    /* These get the tickets that the seeds answer; the second also asks for a grant. */
    shaderd_module *module;
    shaderd_module_open(client, "module", 6, &module);
    shaderd_submit(client, &(shaderd_request){.code = "code", .size_bytes = 4}, NULL);
    shaderd_submit(client, &(shaderd_request){.module = module}, NULL);
    shaderd_module_close(module);

    for (size_t done = 0; done < size;) {
        done += send_piece(ends[1], data + done, size - done);
        client_lock(client);
        exchange_receive(client);
        client_unlock(client);
        shaderd_result result;
        if (shaderd_poll(client, &result, 1, 0)) {
            hash_bytes(result.data, result.size_bytes);
            shaderd_result_release(&result);
        }
        discard_input(ends[1]);
    }
    shaderd_client_free(client);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    play_client(data, size);
    play_daemon(data, size);
    return 0;
}
