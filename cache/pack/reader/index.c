/* Reads a pack's index. Its checksum is no proof of who wrote it, so every number is checked. */
#include <stdlib.h>

#include "cache/pack/reader/archive.h"

/* Each item takes a byte at least. */
static bool is_plausible(const struct cursor *index, uint64_t count)
{
    return count <= PACK_MAX_COUNT && count <= cursor_left(index);
}

static bool parse_form(struct cursor *index, struct form *form)
{
    form->opcode = (uint16_t)take_number(index);
    uint8_t traits = take_byte(index);
    form->role = traits >> 2;
    form->has_type = traits >> 1 & 1;
    form->has_tail = traits & 1;
    form->operand_count = take_byte(index);
    if (form->role >= ROLE_COUNT || form->operand_count > FORM_MAX_OPERANDS)
        return false;
    for (unsigned i = 0; i < form->operand_count; i++)
        form->operands[i] = (uint16_t)take_number(index);
    form->type = form->has_type ? (uint16_t)take_number(index) : 0;
    form->result = form->role >= ROLE_GLOBAL ? (uint16_t)take_number(index) : 0;
    return true;
}

static enum pack_fault parse_forms(shaderd_pack *pack, struct cursor *index)
{
    pack->form_count = take_number(index);
    if (!is_plausible(index, pack->form_count))
        return PACK_DAMAGED;
    if (!(pack->forms = calloc(pack->form_count + 1, sizeof *pack->forms)))
        return PACK_NO_MEMORY;
    for (uint32_t i = 0; i < pack->form_count; i++) {
        if (!parse_form(index, &pack->forms[i]))
            return PACK_DAMAGED;
    }
    return PACK_FINE;
}

static enum pack_fault parse_blocks(shaderd_pack *pack, struct cursor *index, uint64_t *offset)
{
    uint32_t block_count = take_number(index), placed = 0;
    pack->module_count = take_number(index);
    if (!is_plausible(index, block_count) || !is_plausible(index, pack->module_count))
        return PACK_DAMAGED;
    pack->blocks = calloc(block_count + 1, sizeof *pack->blocks);
    pack->modules = calloc(pack->module_count + 1, sizeof *pack->modules);
    if (!pack->blocks || !pack->modules)
        return PACK_NO_MEMORY;

    for (; pack->block_count < block_count; pack->block_count++) {
        struct pack_block *block = &pack->blocks[pack->block_count];
        uint32_t count = take_number(index);
        block->offset = *offset;
        block->stored_bytes = take_number(index);
        block->checksum = take_checksum(index);
        *offset += block->stored_bytes;
        if (count > pack->module_count - placed || block->stored_bytes > PACK_MAX_BLOCK_BYTES)
            return PACK_DAMAGED;
        while (count--)
            pack->modules[placed++].block = pack->block_count;
    }
    return placed == pack->module_count ? PACK_FINE : PACK_DAMAGED;
}

static bool place_in_block(shaderd_pack *pack, struct pack_module *module, int stream,
                           uint32_t size_bytes)
{
    struct pack_block *block = &pack->blocks[module->block];
    uint64_t total = size_bytes;
    for (int other = 0; other <= stream; other++)
        total += block->stream_bytes[other];
    module->stream_offsets[stream] = block->stream_bytes[stream];
    module->stream_bytes[stream] = size_bytes;
    block->stream_bytes[stream] += size_bytes;
    return total <= PACK_MAX_BLOCK_BYTES;
}

/* Each number comes for every module before the next does. */
static enum pack_fault parse_modules(shaderd_pack *pack, struct cursor *index)
{
    struct pack_module *first = pack->modules, *end = first + pack->module_count;
    bool fine = true;
    uint64_t name_count = 0;
    for (struct pack_module *module = first; module < end; module++)
        fine &= (module->size_bytes = take_number(index)) <= SHADERD_MAX_MODULE_BYTES;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        for (struct pack_module *module = first; module < end; module++)
            fine &= place_in_block(pack, module, stream, take_number(index));
    }
    for (struct pack_module *module = first; module < end; module++) {
        name_count += module->name_count = take_number(index);
        fine &= module->name_count > 0;
    }
    for (struct pack_module *module = first; module < end; module++)
        module->request_count = take_number(index);
    pack->name_count = (uint32_t)name_count;
    return fine && is_plausible(index, name_count) ? PACK_FINE : PACK_DAMAGED;
}

static uint32_t *find_slot(const shaderd_pack *pack, const char *text)
{
    for (uint64_t i = pack_checksum(text, strlen(text), pack->name_seed);; i++) {
        uint32_t *slot = &pack->name_slots[i & (pack->name_slot_count - 1)];
        if (!*slot || strcmp(pack->names[*slot - 1].text, text) == 0)
            return slot;
    }
}

const struct pack_name *pack_find_name(const shaderd_pack *pack, const char *text)
{
    uint32_t slot = *find_slot(pack, text);
    return slot ? &pack->names[slot - 1] : NULL;
}

static enum pack_fault parse_names(shaderd_pack *pack, struct cursor *index)
{
    for (pack->name_slot_count = 1; pack->name_slot_count < 2 * pack->name_count;)
        pack->name_slot_count *= 2;
    pack->names = calloc(pack->name_count + 1, sizeof *pack->names);
    pack->name_slots = calloc(pack->name_slot_count, sizeof *pack->name_slots);
    if (!pack->names || !pack->name_slots)
        return PACK_NO_MEMORY;

    for (uint32_t module = 0, count = 0; module < pack->module_count; module++) {
        for (uint32_t i = 0; i < pack->modules[module].name_count; i++) {
            const char *text = take_text(index);
            uint32_t *slot = find_slot(pack, text);
            if (*slot || !*text)
                return PACK_DAMAGED;
            pack->names[count] = (struct pack_name){text, module};
            *slot = ++count;
        }
    }
    return PACK_FINE;
}

static enum pack_fault parse_requests(shaderd_pack *pack, struct cursor *index)
{
    pack->requests = *index;
    for (uint32_t module = 0; module < pack->module_count; module++) {
        for (uint32_t i = 0; i < pack->modules[module].request_count && !index->overrun; i++)
            take_bytes(index, take_number(index));
    }
    return index->overrun || cursor_left(index) ? PACK_DAMAGED : PACK_FINE;
}

enum pack_fault pack_parse_index(shaderd_pack *pack, size_t index_bytes, uint64_t offset)
{
    struct cursor index = {pack->index, pack->index + index_bytes, false};
    enum pack_fault fault = parse_forms(pack, &index);
    fault = fault ? fault : parse_blocks(pack, &index, &offset);
    fault = fault ? fault : parse_modules(pack, &index);
    fault = fault ? fault : parse_names(pack, &index);
    fault = fault ? fault : parse_requests(pack, &index);
    if (fault || offset == pack->file.size_bytes)
        return fault;
    return offset > pack->file.size_bytes ? PACK_CUT_OFF : PACK_TOO_LONG;
}
