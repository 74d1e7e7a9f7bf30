/* A name stands for its constant's id, so it also sets the others that share that id. */
#include "compiler/specialize/values.h"

#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/decorations.h"
#include "compiler/ir/types.h"
#include "compiler/job/sort.h"

struct declared {
    uint32_t id;
    ir_ref constant;
};

struct given {
    const struct spec_value *value;
    bool matched;
};

struct matcher {
    struct ir_module *module;
    VECTOR(struct declared) declared; /* By id. */
    struct given *given;              /* By key; of those with the same key, only the last. */
    size_t given_count;
};

static int compare_declared(const void *first, const void *second)
{
    const struct declared *a = first, *b = second;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->constant > b->constant) - (a->constant < b->constant);
}

static int compare_keys(const void *first, const void *second)
{
    const struct spec_value *a = ((const struct given *)first)->value;
    const struct spec_value *b = ((const struct given *)second)->value;
    if (a->name && b->name)
        return strcmp(a->name, b->name);
    if (a->name || b->name)
        return a->name ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_given(const void *first, const void *second)
{
    const struct given *a = first, *b = second;
    int order = compare_keys(a, b);
    return order ? order : (a->value > b->value) - (a->value < b->value);
}

static void list_declared(struct matcher *matcher)
{
    struct ir_module *module = matcher->module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        unsigned op = ir_op(module, ref);
        uint32_t id;
        if (((op >= OpSpecConstantTrue && op <= OpSpecConstant) || op == OpSpecConstantDataKHR) &&
            ir_decoration_value(module, ref, SpvDecorationSpecId, &id))
            *vector_push(module->job, &matcher->declared) = (struct declared){id, ref};
    }
    job_sort(module->job, matcher->declared.items, matcher->declared.count, sizeof(struct declared),
             compare_declared);
}

static void list_given(struct matcher *matcher, const struct options *options)
{
    size_t count = options->spec_count;
    struct given *given = job_scratch(matcher->module->job, count * sizeof *given);
    for (size_t i = 0; i < count; i++)
        given[i] = (struct given){.value = &options->specs[i]};
    job_sort(matcher->module->job, given, count, sizeof *given, compare_given);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_keys(&given[i], &given[i + 1]) != 0)
            given[matcher->given_count++] = given[i];
    matcher->given = given;
}

/* The value with this key if it was given after `best`, or else `best`. */
static const struct spec_value *later_value(struct matcher *matcher, struct spec_value key,
                                            const struct spec_value *best)
{
    struct given *found = bsearch(&(struct given){.value = &key}, matcher->given,
                                  matcher->given_count, sizeof *found, compare_keys);
    if (!found)
        return best;
    found->matched = true;
    return !best || found->value > best ? found->value : best;
}

_Noreturn static void fail_on_name(const struct matcher *matcher, const char *wanted)
{
    char list[JOB_MESSAGE_BYTES * 3 / 4] = "none";
    const size_t room_for_one = 96;
    size_t length = 0;
    for (size_t i = 0; i < matcher->declared.count; i++) {
        if (length + room_for_one > sizeof list) {
            snprintf(list + length, sizeof list - length, " and %zu more",
                     matcher->declared.count - i);
            break;
        }
        struct declared declared = matcher->declared.items[i];
        const char *name = ir_name(matcher->module, declared.constant);
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%.48s (id %u)",
                                   i ? ", " : "", name && *name ? name : "unnamed", declared.id);
    }
    job_fail(matcher->module->job, SHADERD_INVALID_OPTIONS,
             "no specialization constant is named \"%.100s\"; the module has %s", wanted, list);
}

static uint64_t bits_of(const struct ir_module *module, struct declared declared,
                        const struct spec_value *value)
{
    if (ir_op(module, declared.constant) == OpSpecConstantDataKHR)
        job_fail(module->job, SHADERD_INVALID_OPTIONS,
                 "specialization constant %u is an array of data, which only a driver can set",
                 declared.id);
    return value->text ? spec_text_parse(module, declared.constant, declared.id, value->text)
                       : value->bits;
}

struct spec_assignments spec_values_resolve(struct ir_module *module, const struct options *options)
{
    if (!options->spec_count)
        return (struct spec_assignments){0};
    struct matcher matcher = {.module = module};
    list_declared(&matcher);
    list_given(&matcher, options);

    const struct declared *declared = matcher.declared.items;
    size_t count = matcher.declared.count;
    struct spec_assignments result = {job_scratch(module->job, (count + 1) * sizeof *result.items),
                                      0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t id = declared[first].id;
        const struct spec_value *value = later_value(&matcher, (struct spec_value){.id = id}, NULL);
        for (; end < count && declared[end].id == id; end++) {
            const char *name = ir_name(module, declared[end].constant);
            if (name)
                value = later_value(&matcher, (struct spec_value){.name = name}, value);
        }
        for (size_t i = first; value && i < end; i++)
            result.items[result.count++] =
                (struct spec_assignment){declared[i].constant, bits_of(module, declared[i], value)};
    }
    for (size_t i = 0; i < matcher.given_count; i++)
        if (matcher.given[i].value->name && !matcher.given[i].matched)
            fail_on_name(&matcher, matcher.given[i].value->name);
    return result;
}
