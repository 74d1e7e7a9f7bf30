#include "compiler/specialize/normal_form.h"

#include <stdatomic.h>
#include <string.h>

#include "base/allocator.h"
#include "base/float_mode.h"
#include "compiler/ir/types.h"
#include "formats/grammar/preamble.h"

/* These bound the quadratic steps. Beyond them a table is opaque. */
enum { MAX_CONSTANTS = 1024, MAX_SCALAR_TYPES = 32, MAX_TEXT_BYTES = 200 };
enum { FIRST_CAPACITY = 8 };

/* ---- Reading the table ---- */

/* Returns NULL, and frees the table, when out of memory. */
static struct spec_table *with_capacity(const shaderd_allocator *allocator,
                                        struct spec_table *table, size_t capacity)
{
    struct spec_table *larger =
        allocator_allocate(allocator, sizeof *larger + capacity * sizeof *larger->constants);
    if (larger && table)
        memcpy(larger, table, sizeof *table + table->count * sizeof *table->constants);
    else if (larger)
        *larger = (struct spec_table){.allocator = *allocator};
    spec_table_free(table);
    return larger;
}

/* While the table is being read it is in order of result. Returns where this one is or belongs. */
static size_t place_of(const struct spec_table *table, uint32_t result)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->constants[middle].result < result)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct spec_constant *find_result(struct spec_table *table, uint32_t result)
{
    size_t place = place_of(table, result);
    bool found = place < table->count && table->constants[place].result == result;
    return found ? &table->constants[place] : NULL;
}

static struct spec_table *read_ids(const shaderd_allocator *allocator, struct preamble cursor)
{
    size_t capacity = FIRST_CAPACITY;
    struct spec_table *table = with_capacity(allocator, NULL, capacity);
    while (table && !table->is_opaque && preamble_next(&cursor)) {
        if (cursor.op != OpDecorate || cursor.length < 4 ||
            preamble_word(&cursor, 2) != SpvDecorationSpecId)
            continue;
        struct spec_constant added = {.id = preamble_word(&cursor, 3),
                                      .result = preamble_word(&cursor, 1)};
        table->is_opaque = table->count == MAX_CONSTANTS || find_result(table, added.result);
        if (table->count == capacity && !(table = with_capacity(allocator, table, capacity *= 4)))
            break;
        size_t place = place_of(table, added.result);
        memmove(&table->constants[place + 1], &table->constants[place],
                (table->count++ - place) * sizeof added);
        table->constants[place] = added;
    }
    if (table)
        table->is_opaque |= cursor.is_malformed;
    return table;
}

static void read_name(struct spec_table *table, const struct preamble *cursor)
{
    struct spec_constant *constant = find_result(table, preamble_word(cursor, 1));
    if (!constant)
        return;
    const char *name = preamble_string(cursor, 2);
    table->is_opaque |= !name || constant->name_offset;
    constant->name_offset = name ? (uint32_t)(name - cursor->code) : 0;
    constant->name_length = name ? (uint32_t)strlen(name) : 0;
}

struct scalar_types {
    uint32_t results[MAX_SCALAR_TYPES];
    struct spec_type types[MAX_SCALAR_TYPES];
    size_t count;
};

static void read_type(struct scalar_types *known, const struct preamble *cursor)
{
    uint32_t operands[2] = {0}, operand_count = cursor->length - 2;
    for (uint32_t i = 0; i < operand_count && i < 2; i++)
        operands[i] = preamble_word(cursor, 2 + i);
    known->results[known->count] = preamble_word(cursor, 1);
    known->types[known->count++] = spec_type_declared(cursor->op, operands, operand_count);
}

static void read_constant(struct spec_table *table, const struct scalar_types *known,
                          const struct preamble *cursor)
{
    struct spec_constant *constant = find_result(table, preamble_word(cursor, 2));
    for (size_t i = 0; constant && i < known->count; i++)
        if (known->results[i] == preamble_word(cursor, 1))
            constant->type = known->types[i];
}

static void read_names_and_types(struct spec_table *table, struct preamble cursor)
{
    struct scalar_types known;
    known.count = 0;
    while (preamble_next(&cursor)) {
        unsigned op = cursor.op;
        if (op == OpName && cursor.length >= 3)
            read_name(table, &cursor);
        else if (op >= OpTypeBool && op <= OpTypeFloat && cursor.length >= 2 &&
                 known.count < MAX_SCALAR_TYPES)
            read_type(&known, &cursor);
        else if (op >= OpSpecConstantTrue && op <= OpSpecConstant && cursor.length >= 3)
            read_constant(table, &known, &cursor);
    }
}

static void sort_by_id(struct spec_table *table)
{
    struct spec_constant *constants = table->constants;
    for (size_t i = 0; i < table->count; i++) {
        struct spec_constant moved = constants[i];
        size_t place = i;
        for (; place > 0 && constants[place - 1].id > moved.id; place--)
            constants[place] = constants[place - 1];
        constants[place] = moved;
        /* The id is on a decoration group, or on something that is no scalar constant. */
        table->is_opaque |= moved.type.width == 0;
    }
}

struct spec_table *spec_table_create(const shaderd_allocator *allocator, const void *code,
                                     size_t size_bytes)
{
    struct preamble start = preamble_start(code, size_bytes);
    struct spec_table *table = read_ids(allocator, start);
    if (table && table->count > 0 && !table->is_opaque) {
        read_names_and_types(table, start);
        sort_by_id(table);
    }
    return table;
}

void spec_table_free(struct spec_table *table)
{
    if (table)
        allocator_release(table->allocator, table);
}

bool spec_table_equals(const struct spec_table *a, const struct spec_table *b)
{
    return a->is_opaque == b->is_opaque && a->count == b->count &&
           memcmp(a->constants, b->constants, a->count * sizeof *a->constants) == 0;
}

const struct spec_table *spec_table_shared(_Atomic(struct spec_table *) *place,
                                           const shaderd_allocator *allocator, const void *code,
                                           size_t size_bytes)
{
    struct spec_table *table = atomic_load(place), *made;
    if (table || !(made = spec_table_create(allocator, code, size_bytes)))
        return table;
    if (atomic_compare_exchange_strong(place, &table, made))
        return made;
    spec_table_free(made);
    return table;
}

/* ---- Using it ---- */

/* The first constant with this id, or else table->count. */
static size_t first_with_id(const struct spec_table *table, uint32_t id)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->constants[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->count && table->constants[low].id == id ? low : table->count;
}

/* Until the last step, `id` in each of `values` counts from 1 to the value that the constant in the
 * same place is given. Constants that share an id go by the first of them. */
static bool match_name(const struct spec_table *table, const char *code, const char *name,
                       uint32_t number, struct spec_value *values)
{
    size_t length = strlen(name);
    bool found = false;
    for (size_t i = 0; i < table->count && length > 0; i++) {
        const struct spec_constant *constant = &table->constants[i];
        if (constant->name_length == length &&
            memcmp(code + constant->name_offset, name, length) == 0) {
            values[first_with_id(table, constant->id)].id = number;
            found = true;
        }
    }
    return found;
}

static bool read_text(struct spec_type type, const char *text, uint64_t *bits)
{
    char scratch[MAX_TEXT_BYTES + SPEC_TEXT_EXTRA_BYTES];
    if (strlen(text) > MAX_TEXT_BYTES)
        return false;
    struct float_mode mode = float_mode_reset();
    bool is_read = spec_text_read(type, text, scratch, bits);
    float_mode_restore(mode);
    return is_read;
}

static bool bits_for(struct spec_type type, const struct spec_value *given, uint64_t *bits)
{
    *bits = given->bits;
    if (given->text && !read_text(type, given->text, bits))
        return false;
    *bits = type.kind == SPEC_BOOLEAN ? *bits != 0 : bits_truncate(*bits, type.width);
    return true;
}

/* Constants of several types may share an id, and then one set of bits must do for all. */
static bool bits_for_all(const struct spec_table *table, size_t first,
                         const struct spec_value *given, uint64_t *bits)
{
    const struct spec_constant *constants = table->constants;
    bool agree = bits_for(constants[first].type, given, bits);
    for (size_t i = first + 1; agree && i < table->count && constants[i].id == constants[first].id;
         i++) {
        uint64_t other;
        agree = bits_for(constants[i].type, given, &other) && other == *bits;
    }
    return agree;
}

/* `values` has room for table->count. Changes no option if a name or a text is the compiler's to
 * judge. */
static void normalize(const struct spec_table *table, const void *code, struct options *options,
                      struct spec_value *values)
{
    for (size_t i = 0; i < table->count; i++)
        values[i].id = 0;
    for (uint32_t i = 0; i < options->spec_count; i++) {
        const struct spec_value *given = &options->specs[i];
        size_t place = given->name ? table->count : first_with_id(table, given->id);
        if (place < table->count)
            values[place].id = i + 1;
        if (given->name && !match_name(table, code, given->name, i + 1, values))
            return;
    }

    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        uint64_t bits;
        if (values[i].id == 0)
            continue;
        if (!bits_for_all(table, i, &options->specs[values[i].id - 1], &bits))
            return;
        values[count++] = (struct spec_value){.id = table->constants[i].id, .bits = bits};
    }
    options->specs = values;
    options->spec_count = count;
}

bool normal_options_init(struct normal_options *normal, const struct spec_table *table,
                         const void *code, const struct options *options)
{
    normal->options = *options;
    normal->many = NULL;
    if (!table || table->is_opaque)
        return table != NULL;
    if (table->count > NORMAL_OPTIONS_FEW) {
        normal->allocator = table->allocator;
        normal->many = allocator_allocate(&table->allocator, table->count * sizeof *normal->many);
        if (!normal->many)
            return false;
    }
    normalize(table, code, &normal->options, normal->many ? normal->many : normal->few);
    return true;
}

void normal_options_finish(struct normal_options *normal)
{
    if (normal->many)
        allocator_release(normal->allocator, normal->many);
}
