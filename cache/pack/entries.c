/* Goes through the names and requests of a pack of either version. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "cache/pack/version1.h"
#include "proto/canonical.h"

struct pack_reader {
    enum pack_fault fault;
    bool is_version1;
    struct version1_reader version1;

    shaderd_pack *pack;
    uint32_t next_module, next_name;
    const struct pack_module *module; /* The current one, with its code and what is left of it. */
    uint32_t *code;
    uint32_t names_left, requests_left;
};

void pack_hash_name(const void *source, size_t source_bytes, char name[PACK_HASH_NAME_BYTES])
{
    bool is_spirv = pack_identify(source, source_bytes) == PACK_IS_SPIRV;
    snprintf(name, PACK_HASH_NAME_BYTES, "%016" PRIx64 ".%s", hash_bytes(source, source_bytes).low,
             is_spirv ? "spv" : "bin");
}

struct pack_reader *pack_reader_create(const void *bytes, size_t size_bytes)
{
    struct pack_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    enum pack_fault kind = pack_identify(bytes, size_bytes);
    reader->is_version1 = kind == PACK_VERSION_1;
    if (reader->is_version1)
        version1_init(&reader->version1, bytes, size_bytes);
    else
        reader->fault =
            kind ? kind
                 : pack_open(bytes, (struct pack_file){.size_bytes = size_bytes}, &reader->pack);
    return reader;
}

void pack_reader_free(struct pack_reader *reader)
{
    if (!reader)
        return;
    version1_finish(&reader->version1);
    pack_close(reader->pack);
    free(reader->code);
    free(reader);
}

const char *pack_reader_error(const struct pack_reader *reader)
{
    enum pack_fault fault = reader->is_version1 ? reader->version1.fault : reader->fault;
    return fault ? pack_fault_message(fault) : NULL;
}

static bool enter_next_module(struct pack_reader *reader)
{
    shaderd_pack *pack = reader->pack;
    if (reader->next_module == pack->module_count)
        return false;
    const struct pack_module *module = &pack->modules[reader->next_module];
    if (reader->module && reader->module->block != module->block)
        pack_drop_block(pack, reader->module->block);
    free(reader->code);
    reader->fault = pack_read_module(pack, reader->next_module++, &reader->code);
    reader->module = module;
    reader->names_left = module->name_count;
    reader->requests_left = module->request_count;
    return !reader->fault;
}

bool pack_read(struct pack_reader *reader, struct pack_entry *entry)
{
    if (reader->is_version1)
        return version1_read(&reader->version1, entry);
    bool new_source = !reader->names_left && !reader->requests_left;
    if (reader->fault || (new_source && !enter_next_module(reader)))
        return false;

    *entry = (struct pack_entry){.source = reader->code,
                                 .source_bytes = reader->module->size_bytes,
                                 .new_source = new_source,
                                 .has_requests = reader->module->request_count > 0};
    if (reader->names_left) {
        reader->names_left--;
        entry->name = reader->pack->names[reader->next_name++].text;
        return true;
    }
    reader->requests_left--;
    entry->options_bytes = take_number(&reader->pack->requests);
    entry->options = take_bytes(&reader->pack->requests, entry->options_bytes);
    reader->fault = entry->options_bytes > CANONICAL_MAX_BYTES ? PACK_DAMAGED : PACK_FINE;
    return !reader->fault;
}
