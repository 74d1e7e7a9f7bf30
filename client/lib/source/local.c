/* GLSL with no daemon: the client keeps helpers of its own. */
#include <limits.h>
#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/launch.h"
#include "client/lib/result.h"
#include "client/lib/source/source.h"
#include "compiler/api/pool.h"
#include "daemon/glsl/front_end.h"

/* NULL when out of memory. */
static struct front_end *own_front_end(shaderd_client *client)
{
    struct front_end *kept = client->front_end;
    if (kept)
        return kept;
    char own_file[PATH_MAX];
    struct front_end *made =
        front_end_create(launch_own_file(own_file) ? own_file : launch_home_path, launch_home_path);
    if (!made || atomic_compare_exchange_strong(&client->front_end, &kept, made))
        return made;
    front_end_free(made);
    return kept;
}

struct second_half {
    shaderd_compiler *compiler;
    shaderd_result result;
};

static shaderd_status compile_spirv(void *context, const void *code, size_t size_bytes,
                                    const struct options *options, struct compile_output *out)
{
    struct second_half *half = context;
    struct pool_task task = {.code = code, .size_bytes = size_bytes, .options = options};
    half->result = pool_run(half->compiler, &task);
    *out = (struct compile_output){.data = half->result.data,
                                   .size_bytes = half->result.size_bytes,
                                   .message = half->result.message};
    return half->result.status;
}

shaderd_result source_compile_here(shaderd_client *client, const void *bundle, size_t size_bytes,
                                   const struct options *options, uint64_t deadline_ns)
{
    struct front_end *front_end = own_front_end(client);
    if (!front_end)
        return result_failure(SHADERD_OUT_OF_MEMORY, NULL);
    struct translation translation;
    shaderd_status status = front_end_translate(front_end, bundle, size_bytes,
                                                (struct patience){NULL, deadline_ns}, &translation);
    struct second_half half = {.compiler = client->compiler};
    if (status == SHADERD_OK)
        status = translation_compile(&translation, options, compile_spirv, &half);
    shaderd_result_release(&half.result);
    if (status != SHADERD_OK) {
        translation_finish(&translation);
        return result_failure(status, translation.reply.message);
    }
    return (shaderd_result){.data = translation.reply.bytes,
                            .size_bytes = translation.reply.size_bytes,
                            .message = "",
                            .owner = translation.reply.bytes,
                            .release = free};
}
