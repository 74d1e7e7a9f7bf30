/* The encoding, with little-endian numbers and NUL-terminated strings:
 *
 *     u8 version, u8 emit, u16 flags, u16 disabled passes, u16 entry stage, then items:
 *     u8 ITEM_HIGH_FLAGS, u16                    the upper half of the flags, unless that is 0
 *     u8 ITEM_ENTRY, string                      at most once
 *     u8 ITEM_REBIND, u32 set, u32 binding, u32 new set, u32 new binding
 *     u8 kind, u32 id | string, u64 bits | string   a specialization value
 */
#include "compiler/canonical.h"

#include <string.h>

enum {
    VERSION = 1,
    HEADER_BYTES = 8,
    HIGH_FLAGS_BYTES = 3,
    PLAIN_SPEC_BYTES = 13,
    REBIND_BYTES = 1 + sizeof(shaderd_rebind)
};
enum { ITEM_HAS_NAME = 1, ITEM_HAS_TEXT = 2, ITEM_ENTRY = 4, ITEM_HIGH_FLAGS = 5, ITEM_REBIND = 6 };

_Static_assert((OPTIONS_KNOWN_PASSES | OPTIONS_KNOWN_STAGES) <= UINT16_MAX, "each takes a u16");

shaderd_status canonical_check(const struct options *options, const char **message)
{
    shaderd_status status = options_check(options, message);
    if (status != SHADERD_OK || canonical_bound(options) <= CANONICAL_MAX_BYTES)
        return status;
    *message = "the options take more than 256 KiB";
    return SHADERD_LIMIT_EXCEEDED;
}

size_t canonical_bound(const struct options *options)
{
    size_t size = HEADER_BYTES + (options->flags >> 16 ? HIGH_FLAGS_BYTES : 0) +
                  (options->entry_name ? strlen(options->entry_name) + 2 : 0) +
                  options->rebind_count * REBIND_BYTES;
    for (size_t i = 0; i < options->spec_count; i++) {
        const struct spec_value *spec = &options->specs[i];
        size += 1 + (spec->name ? strlen(spec->name) + 1 : sizeof spec->id) +
                (spec->text ? strlen(spec->text) + 1 : sizeof spec->bits);
    }
    return size;
}

static uint8_t *put_number(uint8_t *out, uint64_t value, size_t size_bytes)
{
    memcpy(out, &value, size_bytes);
    return out + size_bytes;
}

static uint64_t get_number(const uint8_t *bytes, size_t size_bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size_bytes);
    return value;
}

static uint8_t *put_string(uint8_t *out, const char *string)
{
    size_t size_bytes = strlen(string) + 1;
    return (uint8_t *)memcpy(out, string, size_bytes) + size_bytes;
}

static uint8_t *put_spec(uint8_t *out, const struct spec_value *spec)
{
    *out++ = (spec->name ? ITEM_HAS_NAME : 0) | (spec->text ? ITEM_HAS_TEXT : 0);
    out = spec->name ? put_string(out, spec->name) : put_number(out, spec->id, sizeof spec->id);
    return spec->text ? put_string(out, spec->text) : put_number(out, spec->bits, 8);
}

/* Adds an id and its bits to the sorted run [run, end), or replaces the id's earlier value.
 * Returns the run's new end. */
static uint8_t *insert_plain_spec(uint8_t *run, uint8_t *end, const struct spec_value *spec)
{
    uint8_t *place = end;
    while (place > run && get_number(place - PLAIN_SPEC_BYTES + 1, 4) >= spec->id)
        place -= PLAIN_SPEC_BYTES;
    if (place == end || get_number(place + 1, 4) != spec->id) {
        memmove(place + PLAIN_SPEC_BYTES, place, (size_t)(end - place));
        end += PLAIN_SPEC_BYTES;
    }
    put_spec(place, spec);
    return end;
}

size_t canonical_encode(const struct options *options, void *out)
{
    uint64_t passes = options_optimize(options) ? options->disabled_passes : 0;
    uint8_t *end = put_number(out,
                              VERSION | (uint64_t)options->emit << 8 |
                                  (uint64_t)(options->flags & UINT16_MAX) << 16 | passes << 32 |
                                  (uint64_t)options->entry_stage << 48,
                              HEADER_BYTES);
    if (options->flags >> 16)
        end = put_number(end, ITEM_HIGH_FLAGS | options->flags >> 16 << 8, HIGH_FLAGS_BYTES);
    if (options->entry_name) {
        *end++ = ITEM_ENTRY;
        end = put_string(end, options->entry_name);
    }
    for (size_t i = 0; i < options->rebind_count; i++, end += REBIND_BYTES) {
        *end = ITEM_REBIND;
        memcpy(end + 1, &options->rebinds[i], sizeof *options->rebinds);
    }

    /* A name may mean any id, and a text may be refused, so neither is moved or dropped. */
    uint8_t *run = end;
    for (size_t i = 0; i < options->spec_count; i++) {
        const struct spec_value *spec = &options->specs[i];
        if (spec->name || spec->text)
            run = end = put_spec(end, spec);
        else
            end = insert_plain_spec(run, end, spec);
    }
    return (size_t)(end - (uint8_t *)out);
}

struct cursor {
    const uint8_t *next, *end;
};

static bool take_string(struct cursor *cursor, const char **out)
{
    const uint8_t *nul = memchr(cursor->next, 0, (size_t)(cursor->end - cursor->next));
    if (!nul)
        return false;
    *out = (const char *)cursor->next;
    cursor->next = nul + 1;
    return true;
}

static bool take_number(struct cursor *cursor, size_t size_bytes, uint64_t *out)
{
    if ((size_t)(cursor->end - cursor->next) < size_bytes)
        return false;
    *out = get_number(cursor->next, size_bytes);
    cursor->next += size_bytes;
    return true;
}

static bool take_spec(struct cursor *cursor, struct spec_value *spec)
{
    *spec = (struct spec_value){0};
    uint8_t kind = *cursor->next++;
    uint64_t id = 0;
    if (kind > (ITEM_HAS_NAME | ITEM_HAS_TEXT) ||
        !(kind & ITEM_HAS_NAME ? take_string(cursor, &spec->name) : take_number(cursor, 4, &id)))
        return false;
    spec->id = (uint32_t)id;
    return kind & ITEM_HAS_TEXT ? take_string(cursor, &spec->text)
                                : take_number(cursor, 8, &spec->bits);
}

size_t canonical_storage_bytes(const struct options *measured)
{
    return measured->spec_count * sizeof *measured->specs +
           measured->rebind_count * sizeof *measured->rebinds;
}

/* The values go first in `storage`, so its start is also theirs. */
static bool take_lists(struct cursor cursor, void *storage, struct options *out)
{
    const uint8_t *first_rebind = cursor.next;
    for (; cursor.end - cursor.next >= REBIND_BYTES && *cursor.next == ITEM_REBIND;
         cursor.next += REBIND_BYTES)
        out->rebind_count++;
    struct spec_value *specs = storage, ignored;
    for (; cursor.next < cursor.end; out->spec_count++)
        if (!take_spec(&cursor, storage ? &specs[out->spec_count] : &ignored))
            return false;
    if (!storage)
        return true;
    shaderd_rebind *rebinds = (void *)(specs + out->spec_count);
    for (size_t i = 0; i < out->rebind_count; i++)
        memcpy(&rebinds[i], first_rebind + i * REBIND_BYTES + 1, sizeof *rebinds);
    out->specs = specs;
    out->rebinds = rebinds;
    return true;
}

shaderd_status canonical_read(const void *bytes, size_t size_bytes, void *storage,
                              struct options *out)
{
    *out = (struct options){0};
    const uint8_t *header = bytes;
    if (size_bytes < HEADER_BYTES || size_bytes > CANONICAL_MAX_BYTES || header[0] != VERSION)
        return SHADERD_INVALID_OPTIONS;
    out->emit = header[1];
    out->flags = (uint32_t)get_number(header + 2, 2);
    out->disabled_passes = (uint32_t)get_number(header + 4, 2);
    out->entry_stage = (shaderd_stage)get_number(header + 6, 2);

    struct cursor cursor = {header + HEADER_BYTES, header + size_bytes};
    if (cursor.end - cursor.next >= HIGH_FLAGS_BYTES && *cursor.next == ITEM_HIGH_FLAGS) {
        out->flags |= (uint32_t)get_number(cursor.next + 1, 2) << 16;
        cursor.next += HIGH_FLAGS_BYTES;
    }
    if (cursor.next < cursor.end && *cursor.next == ITEM_ENTRY) {
        cursor.next++;
        if (!take_string(&cursor, &out->entry_name))
            return SHADERD_INVALID_OPTIONS;
    }
    if (!take_lists(cursor, storage, out))
        return SHADERD_INVALID_OPTIONS;
    const char *message;
    return options_check(out, &message);
}
