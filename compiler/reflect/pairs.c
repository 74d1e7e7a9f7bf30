/* Finds which separate images are sampled with which samplers.
 *
 * Each operand of an OpSampledImage is traced back to variables and parameters. A pair that has a
 * parameter is traced on at each call of its function, so f(a, s) and f(b, t) give two pairs and
 * not four. A side whose trail is lost stands for every image, or every sampler, that is used. */
#include "compiler/ir/types.h"
#include "compiler/reflect/reflector.h"
#include "formats/reflection/vulkan.h"

enum { MAX_ORIGINS = 16, MAX_TRACE_STEPS = 64 };

struct origins {
    ir_ref items[MAX_ORIGINS];
    uint32_t count;
};

static const struct origins lost = {{0}, 1};

static bool is_parameter(const struct reflector *reflector, ir_ref ref)
{
    return ir_op(reflector->module, ref) == OpFunctionParameter;
}

static bool is_origin(const struct reflector *reflector, ir_ref ref)
{
    return is_parameter(reflector, ref) ||
           (ir_has_trait(reflector->module, ref, OP_VARIABLE) && reflector->index[ref]);
}

/* The operands that a handle or a pointer to one may have come from. */
static shaderd_reflect_range sources_of(const struct ir_module *module, ir_ref ref)
{
    switch (ir_op(module, ref)) {
    case OpLoad:
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpCopyObject:
    case OpCompositeExtract:
    case OpImage:
    case OpSampledImage: /* Only by way of OpImage. */
        return (shaderd_reflect_range){0, 1};
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
        return (shaderd_reflect_range){1, 1};
    case OpSelect:
        return (shaderd_reflect_range){1, 2};
    case OpPhi:
        return (shaderd_reflect_range){0, ir_operand_count(module, ref)};
    default:
        return (shaderd_reflect_range){0, 0};
    }
}

static struct origins find_origins(const struct reflector *reflector, ir_ref handle)
{
    struct origins origins = {{handle}, 1};
    for (uint32_t at = 0, steps = 0; at < origins.count; steps++) {
        ir_ref ref = origins.items[at];
        if (is_origin(reflector, ref)) {
            at++;
            continue;
        }
        shaderd_reflect_range sources = sources_of(reflector->module, ref);
        if (!sources.count || origins.count + sources.count - 1 > MAX_ORIGINS ||
            steps > MAX_TRACE_STEPS)
            return lost;
        const uint32_t *operands = ir_operands(reflector->module, ref) + sources.first;
        origins.items[at] = operands[0];
        for (uint32_t i = 1; i < sources.count; i++)
            origins.items[origins.count++] = operands[i];
    }
    return origins;
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return a->image != b->image ? reflect_compare(a->image, b->image)
                                : reflect_compare(a->sampler, b->sampler);
}

static void merge_open_pairs(struct reflector *reflector)
{
    struct pair *pairs = reflector->pairs.items + reflector->first_open_pair;
    size_t count = reflector->pairs.count - reflector->first_open_pair, kept = 1;
    job_sort(reflector->job, pairs, count, sizeof *pairs, compare_pairs);
    for (size_t i = 1; i < count; i++) {
        if (compare_pairs(&pairs[kept - 1], &pairs[i]) == 0)
            pairs[kept - 1].flags |= pairs[i].flags;
        else
            pairs[kept++] = pairs[i];
    }
    reflector->pairs.count = reflector->first_open_pair + kept;
    reflect_count_records(reflector, kept - reflector->merged_pair_count);
    reflector->merged_pair_count = kept;
}

/* Merging whenever the list has doubled keeps it near the number of distinct pairs. */
static void add_pair(struct reflector *reflector, struct pair pair)
{
    enum { MIN_TO_MERGE = 256 };
    reflect_count_steps(reflector, 1);
    *vector_push(reflector->job, &reflector->pairs) = pair;
    if (reflector->pairs.count - reflector->first_open_pair >
        2 * reflector->merged_pair_count + MIN_TO_MERGE)
        merge_open_pairs(reflector);
}

shaderd_reflect_range reflect_close_pairs(struct reflector *reflector)
{
    size_t first = reflector->first_open_pair;
    if (reflector->pairs.count > first)
        merge_open_pairs(reflector);
    reflector->first_open_pair = reflector->pairs.count;
    reflector->merged_pair_count = 0;
    return reflect_since(reflector->pairs, first);
}

void reflect_note_pair(struct reflector *reflector, ir_ref image, ir_ref sampler, uint32_t flags)
{
    struct origins images = find_origins(reflector, image);
    struct origins samplers = find_origins(reflector, sampler);
    for (uint32_t i = 0; i < images.count; i++)
        for (uint32_t s = 0; s < samplers.count; s++)
            add_pair(reflector, (struct pair){images.items[i], samplers.items[s], flags});
}

static bool has_parameter(const struct reflector *reflector, struct pair pair)
{
    return is_parameter(reflector, pair.image) || is_parameter(reflector, pair.sampler);
}

static ir_ref as_argument(const struct reflector *reflector, ir_ref call, ir_ref origin)
{
    if (!is_parameter(reflector, origin))
        return origin;
    uint32_t at = reflector->index[origin];
    return at < ir_operand_count(reflector->module, call) ? ir_operand(reflector->module, call, at)
                                                          : 0;
}

void reflect_note_call_pairs(struct reflector *reflector, ir_ref call,
                             const struct function *callee)
{
    reflect_count_steps(reflector, callee->pairs.count);
    for (uint32_t i = 0; i < callee->pairs.count; i++) {
        struct pair pair = reflector->pairs.items[callee->pairs.first + i];
        if (has_parameter(reflector, pair))
            reflect_note_pair(reflector, as_argument(reflector, call, pair.image),
                              as_argument(reflector, call, pair.sampler), pair.flags);
    }
}

void reflect_note_reached_pairs(struct reflector *reflector, const struct function *function)
{
    reflect_count_steps(reflector, function->pairs.count);
    for (uint32_t i = 0; i < function->pairs.count; i++) {
        struct pair pair = reflector->pairs.items[function->pairs.first + i];
        if (!has_parameter(reflector, pair))
            add_pair(reflector, pair);
    }
}

/* The entry point's bindings that a side may be. */
static shaderd_reflect_range candidates(const struct reflector *reflector,
                                        shaderd_reflect_range bindings, ir_ref origin)
{
    if (!origin)
        return bindings;
    const struct variable *variable = &reflector->globals.items[reflector->index[origin] - 1];
    bool is_bound = reflect_is_resource(reflector, variable) &&
                    variable->record - bindings.first < bindings.count;
    return (shaderd_reflect_range){variable->record, is_bound};
}

static bool can_be_image(const shaderd_reflect_binding *binding, bool is_traced)
{
    return is_traced || (binding->flags & SHADERD_REFLECT_USED &&
                         binding->descriptor_type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
}

static bool can_be_sampler(const shaderd_reflect_binding *binding)
{
    return binding->flags & SHADERD_REFLECT_USED &&
           binding->descriptor_type == VK_DESCRIPTOR_TYPE_SAMPLER;
}

/* Goes once more through the open list, this time with indices of bindings as the sides. */
void reflect_add_sampler_pairs(struct reflector *reflector, uint32_t entry,
                               shaderd_reflect_range pairs)
{
    shaderd_reflect_binding *bindings = reflector->bindings.items;
    shaderd_reflect_range own = reflector->entries.items[entry].bindings;
    for (uint32_t p = 0; p < pairs.count; p++) {
        struct pair pair = reflector->pairs.items[pairs.first + p];
        shaderd_reflect_range images = candidates(reflector, own, pair.image);
        shaderd_reflect_range samplers = candidates(reflector, own, pair.sampler);
        for (uint32_t i = images.first; i < images.first + images.count; i++) {
            reflect_count_steps(reflector, samplers.count + 1);
            for (uint32_t s = samplers.first; s < samplers.first + samplers.count; s++)
                if (can_be_image(&bindings[i], pair.image) && can_be_sampler(&bindings[s]))
                    add_pair(reflector, (struct pair){i, s, pair.flags});
        }
    }
    shaderd_reflect_range found = reflect_close_pairs(reflector);
    for (uint32_t p = 0; p < found.count; p++) {
        struct pair pair = reflector->pairs.items[found.first + p];
        bindings[pair.image].flags |= pair.flags;
        bindings[pair.sampler].flags |= pair.flags;
        *vector_push(reflector->job, &reflector->sampler_pairs) =
            (shaderd_reflect_sampler_pair){entry, pair.image, pair.sampler, pair.flags};
    }
}
