/* A draft is, for each instruction: the provisional number, a count of bytes, and those bytes. */
#include "cache/pack/writer/forms.h"

#include "base/hash.h"

struct counted_form {
    struct form form;
    uint32_t number;
    uint64_t uses;
};

_Static_assert(sizeof(struct form) == 10 + 2 * FORM_MAX_OPERANDS, "forms are compared as bytes");

void form_table_finish(struct form_table *table)
{
    free(table->items);
    free(table->slots);
}

static uint32_t *find_slot(const struct form_table *table, const struct form *form)
{
    for (uint64_t i = hash_bytes(form, sizeof *form).low;; i++) {
        uint32_t *slot = &table->slots[i & (table->slot_count - 1)];
        if (!*slot || memcmp(&table->items[*slot - 1].form, form, sizeof *form) == 0)
            return slot;
    }
}

static bool grow_table(struct form_table *table)
{
    uint32_t slot_count = table->slot_count ? 2 * table->slot_count : 1024;
    struct counted_form *items = reallocarray(table->items, slot_count / 2, sizeof *items);
    if (!items)
        return false;
    table->items = items;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t i = 0; i < table->count; i++)
        *find_slot(table, &items[i].form) = i + 1;
    return true;
}

void draft_put(struct form_table *table, struct buffer *draft, const struct form *form,
               const struct buffer *rest)
{
    if (table->count == table->slot_count / 2 && !grow_table(table)) {
        draft->failed = true;
        return;
    }
    uint32_t *slot = find_slot(table, form);
    if (!*slot) {
        table->items[table->count] = (struct counted_form){.form = *form};
        *slot = ++table->count;
    }
    put_number(draft, *slot - 1);
    put_number(draft, (uint32_t)rest->size_bytes);
    put_buffer(draft, rest);
}

void form_table_count(struct form_table *table, const struct buffer *draft)
{
    for (struct cursor cursor = buffer_cursor(draft); cursor_left(&cursor);) {
        table->items[take_number(&cursor)].uses++;
        take_bytes(&cursor, take_number(&cursor));
    }
}

static int compare_steps(const void *left_pointer, const void *right_pointer)
{
    const struct counted_form *const *left = left_pointer, *const *right = right_pointer;
    return memcmp(&(*left)->form, &(*right)->form, sizeof(struct form));
}

static int compare_uses(const void *left_pointer, const void *right_pointer)
{
    const struct counted_form *const *left = left_pointer, *const *right = right_pointer;
    if ((*left)->uses != (*right)->uses)
        return (*left)->uses > (*right)->uses ? -1 : 1;
    return compare_steps(left, right);
}

static void write_form(const struct form *form, struct buffer *out)
{
    put_number(out, form->opcode);
    put_byte(out, (uint8_t)(form->role << 2 | form->has_type << 1 | form->has_tail));
    put_byte(out, form->operand_count);
    for (unsigned i = 0; i < form->operand_count; i++)
        put_number(out, form->operands[i]);
    if (form->has_type)
        put_number(out, form->type);
    if (form->role >= ROLE_GLOBAL)
        put_number(out, form->result);
}

void form_table_write(struct form_table *table, struct buffer *out)
{
    struct counted_form **sorted = calloc(table->count + 1, sizeof *sorted);
    if (!sorted) {
        out->failed = true;
        return;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        if (table->items[i].uses)
            sorted[count++] = &table->items[i];
    }
    qsort(sorted, count, sizeof *sorted, compare_uses);
    /* The rare ones take as many bytes in any order, and the table is smaller with like by like. */
    if (count > SHORT_FORMS)
        qsort(sorted + SHORT_FORMS, count - SHORT_FORMS, sizeof *sorted, compare_steps);
    put_number(out, count);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i]->number = i;
        write_form(&sorted[i]->form, out);
    }
    free(sorted);
}

void draft_write(const struct form_table *table, const struct buffer *draft, struct buffer *out)
{
    for (struct cursor cursor = buffer_cursor(draft); cursor_left(&cursor);) {
        uint32_t number = table->items[take_number(&cursor)].number;
        if (number < SHORT_FORMS) {
            put_byte(out, (uint8_t)number);
        } else {
            number -= SHORT_FORMS;
            put_byte(out, (uint8_t)(SHORT_FORMS + (number >> 7) % (256 - SHORT_FORMS)));
            put_number(out, (number >> 7) / (256 - SHORT_FORMS) << 7 | (number & 127));
        }
        uint32_t count = take_number(&cursor);
        put_bytes(out, take_bytes(&cursor, count), count);
    }
}
