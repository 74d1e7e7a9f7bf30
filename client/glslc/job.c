#include "client/glslc/command.h"

bool run_job(shaderd_client *client, Shaderd__SourceJob job, const void *input, size_t size_bytes,
             shaderd_result *text)
{
    *text = (shaderd_result){0};
    Shaderd__SourceSettings settings = SHADERD__SOURCE_SETTINGS__INIT;
    settings.job = job;
    shaderd_source source = {.path = "input", .text = input, .size_bytes = size_bytes};
    shaderd_request request = {.emit = SHADERD_EMIT_SPIRV};
    if (source_open(client, &source, &settings, &request.module) != SHADERD_OK) {
        print_error("%s", shaderd_last_error());
        return false;
    }
    if (shaderd_compile(client, &request, text) != SHADERD_OK)
        print_error("%s", text->message);
    shaderd_module_close(request.module);
    return text->status == SHADERD_OK;
}
