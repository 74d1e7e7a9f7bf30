#include "cache/pack/writer/ids.h"

#include "cache/pack/code/numbering.h"

static void put_id(struct lanes *lanes, uint32_t id, struct buffer *out)
{
    unsigned best = 0;
    uint32_t distance = UINT32_MAX;
    /* Staying in a lane repeats better than going to one that happens to be nearer. */
    for (unsigned lane = 0; lane < LANES && distance >= LANE_DISTANCES / 2; lane++) {
        uint32_t candidate = fold_sign(id - lanes->next[lane]);
        if (candidate < distance) {
            best = lane;
            distance = candidate;
        }
    }
    bool is_jump = distance >= LANE_DISTANCES - 1;
    put_byte(out, (uint8_t)(is_jump ? LANE_JUMP : best * LANE_DISTANCES + distance));
    if (is_jump)
        put_number(out, fold_sign(id - lanes->next[0]));
    lanes_advance(lanes, is_jump ? LANES - 1 : best, id);
}

static void put_ids(struct symbols *symbols, const uint32_t *words, enum layout layout,
                    struct buffer *out)
{
    uint32_t *order = pack_numbering_order(symbols, words, layout), highest = 0;
    out->failed |= !order;
    struct lanes lanes = {0};
    put_byte(out, (uint8_t)layout);
    for (uint32_t i = 0; order && i < symbols->count - 1; i++) {
        uint32_t id = symbols->items[order[i]].id;
        put_id(&lanes, id, out);
        highest = id > highest ? id : highest;
    }
    put_number(out, words[HEADER_BOUND] - (highest + 1));
    free(order);
}

static size_t count_surprises(const struct buffer *ids)
{
    size_t count = 0;
    for (size_t i = 0; i < ids->size_bytes; i++)
        count += ids->bytes[i] != 0;
    return count;
}

bool encode_ids(struct symbols *symbols, const uint32_t *words, struct buffer *out)
{
    put_ids(symbols, words, LAYOUT_FIRST_MENTION, out);
    for (enum layout layout = LAYOUT_FIRST_MENTION + 1; layout < LAYOUT_COUNT && !out->failed;
         layout++) {
        struct buffer other = {0};
        put_ids(symbols, words, layout, &other);
        if (other.failed || count_surprises(&other) < count_surprises(out)) {
            buffer_finish(out);
            *out = other;
        } else {
            buffer_finish(&other);
        }
    }
    return !out->failed;
}
