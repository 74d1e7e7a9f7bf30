#include "tests/bench/cache/peers.h"

#include <err.h>
#include <lmdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/key.h"

#define REPLY_MAX_BYTES (128u << 20)

static MDB_env *environment;
static MDB_txn *transaction;
static MDB_dbi database;
static pid_t memcached;
static int connection;
static char *reply;

struct key_text {
    char text[33];
};

static void check_lmdb(int status)
{
    if (status != MDB_SUCCESS)
        errx(1, "LMDB: %s", mdb_strerror(status));
}

void peers_start(void)
{
    check_lmdb(mdb_env_create(&environment));
    check_lmdb(mdb_env_set_mapsize(environment, (size_t)2 << 30));
    check_lmdb(mdb_env_open(environment, "lmdb", MDB_NOSUBDIR | MDB_NOSYNC, 0600));
    check_lmdb(mdb_txn_begin(environment, NULL, 0, &transaction));
    check_lmdb(mdb_dbi_open(transaction, NULL, 0, &database));

    /* -u matters only to root, as whom memcached does not otherwise run. */
    memcached =
        server_start("memcached", (const char *[]){"memcached", "-s", "memcached", "-u", "root",
                                                   "-m", "2048", "-I", "128m", NULL});
    connection = socket_connect("memcached");
    reply = allocate(REPLY_MAX_BYTES, 1);
}

static struct key_text key_text_of(struct hash128 key)
{
    struct key_text name = {{0}};
    for (int i = 0; i < 16; i++) {
        name.text[i] = (char)('a' + (key.low >> 4 * i & 15));
        name.text[16 + i] = (char)('a' + (key.high >> 4 * i & 15));
    }
    return name;
}

static void send_all(const void *data, size_t size_bytes)
{
    if (send(connection, data, size_bytes, MSG_NOSIGNAL) != (ssize_t)size_bytes)
        err(1, "memcached");
}

/* Receives until the reply has at least `wanted_bytes`. Returns how many it has. */
static size_t receive(size_t size_bytes, size_t wanted_bytes)
{
    while (size_bytes < wanted_bytes) {
        ssize_t received = read(connection, reply + size_bytes, REPLY_MAX_BYTES - size_bytes);
        if (received <= 0)
            errx(1, "memcached hung up");
        size_bytes += (size_t)received;
    }
    return size_bytes;
}

static void expect_reply(const char *start)
{
    if (memcmp(reply, start, strlen(start)) != 0)
        errx(1, "memcached did not answer %s", start);
}

void peers_put(const shaderd_request *request, const shaderd_result *result)
{
    struct hash128 key = hash_bytes(request->code, request->size_bytes);
    check_lmdb(mdb_put(transaction, database, &(MDB_val){sizeof key, &key},
                       &(MDB_val){result->size_bytes, (void *)result->data}, 0));

    char *command = format_text("set %s 0 0 %zu\r\n", key_text_of(key).text, result->size_bytes);
    send_all(command, strlen(command));
    send_all(result->data, result->size_bytes);
    send_all("\r\n", 2);
    free(command);
    receive(0, strlen("STORED\r\n"));
    expect_reply("STORED");
}

void peers_finish_putting(void)
{
    check_lmdb(mdb_txn_commit(transaction));
    check_lmdb(mdb_txn_begin(environment, NULL, MDB_RDONLY, &transaction));
    mdb_txn_reset(transaction);
}

void peers_end(void)
{
    mdb_txn_abort(transaction);
    mdb_env_close(environment);
    server_end(memcached, SIGKILL);
}

void lmdb_get(const shaderd_request *request)
{
    struct hash128 key = hash_bytes(request->code, request->size_bytes);
    MDB_val value;
    check_lmdb(mdb_txn_renew(transaction));
    check_lmdb(mdb_get(transaction, database, &(MDB_val){sizeof key, &key}, &value));
    if (reads_results)
        read_every_byte(value.mv_data, value.mv_size);
    mdb_txn_reset(transaction);
}

void memcached_get(const shaderd_request *request)
{
    struct key_text key = key_text_of(hash_bytes(request->code, request->size_bytes));
    char command[sizeof key + 8];
    send_all(command,
             (size_t)(stpcpy(stpcpy(stpcpy(command, "get "), key.text), "\r\n") - command));

    /* VALUE key 0 size, the value, and END, each ended by CRLF. */
    size_t size_bytes = receive(0, strlen("END\r\n"));
    expect_reply("VALUE");
    while (!memchr(reply, '\n', size_bytes))
        size_bytes = receive(size_bytes, size_bytes + 1);
    char *end;
    size_t value_bytes = strtoul(reply + strlen("VALUE  0 ") + strlen(key.text), &end, 10);
    receive(size_bytes, (size_t)(end - reply) + value_bytes + strlen("\r\n\r\nEND\r\n"));
    if (reads_results)
        read_every_byte(end + strlen("\r\n"), value_bytes);
}
