#include "daemon/helpers.h"

#include <limits.h>

#include "daemon/server.h"
#include "proto/source.h"

/* A warm helper holds some 40 MiB, and a wide build starts one for each worker. */
#define SPARE_HELPER_MS 60000u

bool helpers_init(struct server *server)
{
    uv_timer_init(&server->loop, &server->helpers.trim_timer);
    char own_path[PATH_MAX] = "";
    size_t length = sizeof own_path;
    uv_exepath(own_path, &length);
    return (server->helpers.front_end = front_end_create(own_path, "")) != NULL;
}

void helpers_finish(struct server *server)
{
    front_end_free(server->helpers.front_end);
}

static void on_trim(uv_timer_t *timer)
{
    struct server *server = timer->loop->data;
    front_end_trim(server->helpers.front_end);
}

shaderd_status helpers_admit(struct server *server, uint64_t *key_seed, const char **complaint)
{
    struct helpers *helpers = &server->helpers;
    shaderd_status status = front_end_identify(helpers->front_end, helpers->complaint);
    if (status != SHADERD_OK)
        *complaint = helpers->complaint;
    *key_seed = source_key_seed(server->key_seed, helpers->front_end->identity);
    uv_timer_start(&helpers->trim_timer, on_trim, SPARE_HELPER_MS, 0);
    return status;
}
