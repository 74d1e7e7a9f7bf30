/* A client's life, and what becomes of it in a forked child. */
#include "client/lib/client.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "client/lib/recording.h"
#include "client/lib/result.h"
#include "compiler/compiler.h"
#include "daemon/glsl/front_end.h"
#include "proto/paths.h"

#define KNOWN_FLAGS                                                                                \
    (SHADERD_NO_AUTOSTART | SHADERD_NO_MAPPING | SHADERD_DAEMON_ONLY | SHADERD_NO_DAEMON)

static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shaderd_client) clients;
static pthread_once_t fork_handlers_once = PTHREAD_ONCE_INIT;
static bool fork_handlers_set;

/* The part of a client that belongs to one process. */
static void session_init(shaderd_client *client)
{
    calls_init(&client->calls);
    client_link_init(&client->link);
    watch_init(&client->watch);
    monotonic_cond_init(&client->progress);
    client->polling = false;
    client->grant.unfinished = client->offer.unfinished = client->probe.unfinished = 0;
    client->wake = above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

static void session_finish(shaderd_client *client)
{
    client_link_finish(&client->link);
    outbox_finish(&client->outbox);
    calls_finish(&client->calls);
    watch_finish(&client->watch);
    if (client->wake >= 0)
        close(client->wake);
}

static void before_fork(void)
{
    pthread_mutex_lock(&clients_lock);
    shaderd_client *client;
    LIST_FOREACH(client, &clients, in_process)
        pthread_mutex_lock(&client->lock);
}

static void after_fork(void)
{
    shaderd_client *client;
    LIST_FOREACH(client, &clients, in_process)
        pthread_mutex_unlock(&client->lock);
    pthread_mutex_unlock(&clients_lock);
}

/* A child must not keep its parent's connection open, let alone read from it. */
static void after_fork_in_child(void)
{
    shaderd_client *client;
    LIST_FOREACH(client, &clients, in_process) {
        session_finish(client);
        session_init(client);
    }
    after_fork();
}

static void set_fork_handlers(void)
{
    fork_handlers_set = pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
}

static bool copy_setting(const char *given, const char *variable, char **out)
{
    const char *value = given ? given : environment_value(variable);
    return !value || (*out = strdup(value));
}

static void free_storage(shaderd_client *client)
{
    if (client->reader)
        cache_reader_free(client->reader);
    table_memory_finish(&client->tables);
    shaderd_compiler_free(client->compiler);
    front_end_free(client->front_end);
    free(client->recording);
    free(client->socket_path);
    free(client->daemon_path);
    free(client);
}

shaderd_status shaderd_client_create(const shaderd_config *config, shaderd_client **out)
{
    static const shaderd_config defaults = {0};
    if (!out)
        return error_set(SHADERD_INVALID_ARGUMENT, "there is nowhere to put the client");
    *out = NULL;
    config = config ? config : &defaults;
    if (config->version != 0 || (config->flags & ~KNOWN_FLAGS))
        return error_set(SHADERD_INVALID_ARGUMENT, "the config has an unknown version or flag");
    if (config->flags & SHADERD_DAEMON_ONLY && config->flags & SHADERD_NO_DAEMON)
        return error_set(SHADERD_INVALID_ARGUMENT, "the config leaves nowhere to compile");

    pthread_once(&fork_handlers_once, set_fork_handlers);
    shaderd_client *client = fork_handlers_set ? calloc(1, sizeof *client) : NULL;
    if (!client)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    client->flags = config->flags;
    client->timeout_ms = config->timeout_ms ? config->timeout_ms : SHADERD_DEFAULT_TIMEOUT_MS;
    client->own_key_seed = key_seed(compiler_identity());
    client->daemon_takes_outbox = true; /* Until one says otherwise. */
    if (!copy_setting(config->socket_path, "SHADERD_SOCKET", &client->socket_path) ||
        !copy_setting(config->daemon_path, "SHADERD_DAEMON", &client->daemon_path) ||
        !copy_setting(NULL, RECORDING_VARIABLE, &client->recording) ||
        !(client->reader = cache_reader_create()) ||
        shaderd_compiler_create(NULL, &client->compiler) != SHADERD_OK) {
        free_storage(client);
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    }

    pthread_mutex_init(&client->lock, NULL);
    pthread_mutex_lock(&clients_lock);
    session_init(client);
    LIST_INSERT_HEAD(&clients, client, in_process);
    pthread_mutex_unlock(&clients_lock);
    *out = client;
    return SHADERD_OK;
}

void shaderd_client_free(shaderd_client *client)
{
    if (!client)
        return;
    pthread_mutex_lock(&clients_lock);
    LIST_REMOVE(client, in_process);
    launch_abandon(&client->link.launch);
    session_finish(client);
    pthread_mutex_unlock(&clients_lock);
    shaderd_result_release(&client->grant.result);
    shaderd_result_release(&client->offer.result);
    shaderd_result_release(&client->probe.result);
    pthread_cond_destroy(&client->progress);
    pthread_mutex_destroy(&client->lock);
    free_storage(client);
}
