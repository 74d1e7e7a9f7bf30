/* The calls of shaderd_pack.h. */
#include <stdlib.h>

#include "cache/pack/reader/archive.h"

static shaderd_status conclude(enum pack_fault fault, const char **message)
{
    if (message)
        *message = pack_fault_message(fault);
    return pack_fault_status(fault);
}

shaderd_status shaderd_pack_open(const char *path, shaderd_pack **out, const char **message)
{
    if (out)
        *out = NULL;
    if (!path || !out)
        return conclude(PACK_NULL_ARGUMENT, message);
    struct pack_file file;
    const char *failure = pack_file_open(path, &file);
    if (!failure)
        return conclude(pack_open(NULL, file, out), message);
    if (message)
        *message = failure;
    return SHADERD_IO_ERROR;
}

shaderd_status shaderd_pack_open_memory(const void *data, size_t size_bytes, shaderd_pack **out,
                                        const char **message)
{
    if (out)
        *out = NULL;
    if (!data || !out)
        return conclude(PACK_NULL_ARGUMENT, message);
    return conclude(pack_open(data, (struct pack_file){.size_bytes = size_bytes}, out), message);
}

void shaderd_pack_close(shaderd_pack *pack)
{
    pack_close(pack);
}

size_t shaderd_pack_count(const shaderd_pack *pack)
{
    return pack ? pack->name_count : 0;
}

const char *shaderd_pack_name(const shaderd_pack *pack, size_t index)
{
    return index < shaderd_pack_count(pack) ? pack->names[index].text : NULL;
}

shaderd_status shaderd_pack_read(shaderd_pack *pack, const char *name, shaderd_pack_module *module)
{
    if (!module)
        return SHADERD_INVALID_ARGUMENT;
    *module = (shaderd_pack_module){0};
    if (!pack || !name)
        return conclude(PACK_NULL_ARGUMENT, &module->message);
    const struct pack_name *found = pack_find_name(pack, name);
    uint32_t *code = NULL;
    enum pack_fault fault =
        found ? pack_read_module(pack, found->module, &code) : PACK_NO_SUCH_NAME;
    module->code = code;
    module->size_bytes = code ? pack->modules[found->module].size_bytes : 0;
    return conclude(fault, &module->message);
}

void shaderd_pack_release(shaderd_pack_module *module)
{
    if (!module)
        return;
    free((void *)module->code);
    module->code = NULL;
    module->size_bytes = 0;
}
