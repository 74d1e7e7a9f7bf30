/* A *pack* is two to four scalars, its *lanes*, that one vector could hold. Packs start where a
 * vector is constructed, and grow back through operands for as long as the lanes are alike:
 *
 *     x = a.0 * s;  y = a.1 * s               (x, y)      a * s
 *     u = x + 1;    v = y + 2         =>      (u, v)      (x, y) + (1, 2)
 *     construct(u, v)
 *
 * A pack is computed as early as its first lane, or else as soon as its inputs are there. A lane
 * that others still use becomes an extract of it, or stays as it is if it comes too early. */
#include "compiler/opt/vectorize.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/access.h"

enum { MAX_LANES = 4, MAX_INPUTS = 3, MAX_DEPTH = 48, FIRST_GLSL_ARGUMENT = 2 };

enum pack_kind {
    PACK_CONSTANT,
    PACK_EXISTING, /* The lanes are all of one vector, in order. */
    PACK_SHUFFLED, /* They are some of one vector. */
    PACK_GATHERED, /* They have nothing in common. */
    PACK_COMPUTED, /* They do the same with the lanes of `inputs`. */
    PACK_SCALED,   /* They multiply the lanes of one input by `scalar`. */
};

typedef uint32_t pack_ref; /* An index plus one. */

struct lanes {
    uint32_t count;
    ir_ref items[MAX_LANES];
};

struct pack {
    struct lanes lanes;
    enum pack_kind kind;
    pack_ref inputs[MAX_INPUTS];
    ir_ref scalar;
    ir_ref before; /* Where it goes. */
    ir_ref vector;
};

/* Some operands of a construct, from `first` on, that a pack is to replace. */
struct seed {
    ir_ref construct;
    uint32_t first;
    pack_ref pack;
};

struct inst_facts {
    uint32_t position; /* In its block, from 1. */
    pack_ref computed_in;
    pack_ref leads; /* The latest other pack whose first lane it is. */
    bool is_used_elsewhere, is_live;
};

struct vectorizer {
    struct ir_module *module;
    ir_node_ref block;
    struct inst_facts *facts; /* By instruction older than the pass; NULL until a seed is seen. */
    size_t fact_count;
    VECTOR(struct pack) packs; /* Of the block. Inputs come first. */
    VECTOR(struct seed) seeds;
};

static struct pack *pack_at(const struct vectorizer *vectorizer, pack_ref ref)
{
    return &vectorizer->packs.items[ref - 1];
}

static bool is_local(const struct vectorizer *vectorizer, ir_ref ref)
{
    return ir_inst(vectorizer->module, ref)->node == vectorizer->block;
}

/* Vectors of narrower numbers may need a capability that the module lacks. */
static bool is_packable(const struct ir_module *module, ir_ref value)
{
    unsigned width = ir_scalar_width(module, ir_type_of(module, value));
    return width == 1 || width == 32 || width == 64;
}

static uint32_t first_input(const struct ir_module *module, ir_ref ref)
{
    return ir_op(module, ref) == OpExtInst ? FIRST_GLSL_ARGUMENT : 0;
}

/* A pack may run earlier than its lanes did, so it must be harmless with any operands. The
 * bit-field instructions take scalars beside their vectors. */
static bool can_compute(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    unsigned traits = inst_traits(module, ref);
    return traits & OP_COMPONENTWISE && (traits & OP_SPECULATABLE || inst->flags & IR_GLSL) &&
           !(inst->flags & IR_DECORATION_FLAGS & ~IR_RELAXED) && is_packable(module, ref) &&
           (inst->op < OpBitFieldInsert || inst->op > OpBitFieldUExtract) &&
           inst->operand_count - first_input(module, ref) <= MAX_INPUTS;
}

static bool are_alike(const struct ir_module *module, ir_ref a, ir_ref b)
{
    const struct ir_inst *first = ir_inst(module, a), *second = ir_inst(module, b);
    if (a == b || first->op != second->op || first->type != second->type ||
        first->node != second->node || first->flags != second->flags ||
        first->operand_count != second->operand_count || !can_compute(module, a))
        return false;
    for (uint32_t i = 0; i < first->operand_count; i++) {
        ir_ref one = ir_operand(module, a, i), other = ir_operand(module, b, i);
        if (i < first_input(module, a)
                ? one != other
                : ir_type_of(module, one) != ir_type_of(module, other) || !is_packable(module, one))
            return false;
    }
    return true;
}

static bool is_free_to_compute(const struct vectorizer *vectorizer, const struct lanes *lanes)
{
    for (uint32_t i = 0; i < lanes->count; i++) {
        if (!is_local(vectorizer, lanes->items[i]) ||
            vectorizer->facts[lanes->items[i]].computed_in)
            return false;
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (earlier == 0 ? !are_alike(vectorizer->module, lanes->items[0], lanes->items[i])
                             : lanes->items[earlier] == lanes->items[i])
                return false;
    }
    return true;
}

/* The vector that a scalar is a component of, or 0. */
static ir_ref source_vector(const struct ir_module *module, ir_ref scalar)
{
    const struct ir_inst *inst = ir_inst(module, scalar);
    if (inst->op != OpCompositeExtract || inst->operand_count != 2 ||
        inst->flags & IR_DECORATION_FLAGS & ~IR_RELAXED)
        return 0;
    ir_ref vector = ir_operand(module, scalar, 0);
    uint32_t size = ir_vector_size(module, ir_type_of(module, vector));
    return ir_operand(module, scalar, 1) < size ? vector : 0;
}

static enum pack_kind leaf_kind(const struct ir_module *module, const struct lanes *lanes)
{
    ir_ref source = source_vector(module, lanes->items[0]);
    bool are_constant = true, share_source = source != 0;
    bool in_order = ir_vector_size(module, ir_type_of(module, source)) == lanes->count;
    for (uint32_t i = 0; i < lanes->count; i++) {
        are_constant &= ir_has_trait(module, lanes->items[i], OP_CONSTANT);
        share_source &= source_vector(module, lanes->items[i]) == source;
        in_order &= share_source && ir_operand(module, lanes->items[i], 1) == i;
    }
    if (are_constant)
        return PACK_CONSTANT;
    return !share_source ? PACK_GATHERED : in_order ? PACK_EXISTING : PACK_SHUFFLED;
}

static void place_no_earlier(const struct vectorizer *vectorizer, struct pack *pack, ir_ref before)
{
    if (vectorizer->facts[before].position > vectorizer->facts[pack->before].position)
        pack->before = before;
}

static void place_after(const struct vectorizer *vectorizer, struct pack *pack, ir_ref input)
{
    if (is_local(vectorizer, input))
        place_no_earlier(vectorizer, pack, ir_inst(vectorizer->module, input)->next);
}

static pack_ref add_pack(struct vectorizer *vectorizer, const struct pack *pack)
{
    *vector_push(vectorizer->module->job, &vectorizer->packs) = *pack;
    return (pack_ref)vectorizer->packs.count;
}

/* `earliest` is where the pack that first needs it would like to be. */
static pack_ref add_leaf(struct vectorizer *vectorizer, const struct lanes *lanes, ir_ref earliest)
{
    const struct ir_module *module = vectorizer->module;
    struct pack pack = {.lanes = *lanes, .kind = leaf_kind(module, lanes)};
    bool has_source = pack.kind == PACK_EXISTING || pack.kind == PACK_SHUFFLED;
    if (pack.kind == PACK_SHUFFLED || pack.kind == PACK_GATHERED)
        pack.before = earliest;
    for (uint32_t i = 0; i < lanes->count; i++)
        place_after(vectorizer, &pack,
                    has_source ? source_vector(module, lanes->items[i]) : lanes->items[i]);
    pack_ref ref = add_pack(vectorizer, &pack);
    if (pack.kind != PACK_CONSTANT)
        vectorizer->facts[lanes->items[0]].leads = ref;
    return ref;
}

static struct lanes operand_lanes(const struct ir_module *module, const struct lanes *lanes,
                                  uint32_t index)
{
    struct lanes operands = {.count = lanes->count};
    for (uint32_t i = 0; i < lanes->count; i++)
        operands.items[i] = ir_operand(module, lanes->items[i], index);
    return operands;
}

static bool is_splat(const struct lanes *lanes)
{
    for (uint32_t i = 1; i < lanes->count; i++)
        if (lanes->items[i] != lanes->items[0])
            return false;
    return true;
}

static pack_ref find_pack(struct vectorizer *vectorizer, const struct lanes *lanes, ir_ref earliest,
                          unsigned depth);

static pack_ref add_computed(struct vectorizer *vectorizer, const struct lanes *lanes,
                             unsigned depth)
{
    const struct ir_module *module = vectorizer->module;
    struct inst_facts *facts = vectorizer->facts;
    ir_ref model = lanes->items[0], first_lane = model;
    job_check_stack(module->job);
    for (uint32_t i = 0; i < lanes->count; i++) {
        facts[lanes->items[i]].computed_in = UINT32_MAX; /* No input may take it meanwhile. */
        if (facts[lanes->items[i]].position < facts[first_lane].position)
            first_lane = lanes->items[i];
    }

    struct pack pack = {.lanes = *lanes, .kind = PACK_COMPUTED, .before = first_lane};
    uint32_t input_count = 0;
    for (uint32_t i = first_input(module, model); i < ir_operand_count(module, model); i++) {
        struct lanes operands = operand_lanes(module, lanes, i);
        if (ir_op(module, model) == OpFMul && !pack.scalar && is_splat(&operands)) {
            pack.kind = PACK_SCALED;
            place_after(vectorizer, &pack, pack.scalar = operands.items[0]);
        } else {
            pack_ref input = find_pack(vectorizer, &operands, first_lane, depth + 1);
            place_no_earlier(vectorizer, &pack, pack_at(vectorizer, input)->before);
            pack.inputs[input_count++] = input;
        }
    }
    pack_ref ref = add_pack(vectorizer, &pack);
    for (uint32_t i = 0; i < lanes->count; i++)
        facts[lanes->items[i]].computed_in = ref;
    return ref;
}

/* `ref` may be left over from another block, or unfinished. */
static bool holds(const struct vectorizer *vectorizer, pack_ref ref, const struct lanes *lanes)
{
    return ref && ref <= vectorizer->packs.count &&
           memcmp(&pack_at(vectorizer, ref)->lanes, lanes, sizeof *lanes) == 0;
}

static pack_ref find_pack(struct vectorizer *vectorizer, const struct lanes *lanes, ir_ref earliest,
                          unsigned depth)
{
    if (leaf_kind(vectorizer->module, lanes) == PACK_CONSTANT)
        return add_leaf(vectorizer, lanes, earliest);
    const struct inst_facts *first = &vectorizer->facts[lanes->items[0]];
    if (holds(vectorizer, first->computed_in, lanes))
        return first->computed_in;
    if (holds(vectorizer, first->leads, lanes))
        return first->leads;
    return depth < MAX_DEPTH && is_free_to_compute(vectorizer, lanes)
               ? add_computed(vectorizer, lanes, depth)
               : add_leaf(vectorizer, lanes, earliest);
}

/* The first run of two or more operands that are alike, in a construct of a vector. */
static struct lanes find_run(const struct ir_module *module, ir_ref ref, uint32_t *first)
{
    struct lanes run = {0};
    uint32_t count = ir_operand_count(module, ref);
    if (count > MAX_LANES || !ir_vector_size(module, ir_type_of(module, ref)))
        return run;
    const uint32_t *operands = ir_operands(module, ref);
    for (*first = 0; *first + 1 < count; ++*first) {
        if (!are_alike(module, operands[*first], operands[*first + 1]))
            continue;
        do {
            run.items[run.count] = operands[*first + run.count];
            run.count++;
        } while (*first + run.count < count &&
                 are_alike(module, run.items[0], operands[*first + run.count]));
        break;
    }
    return run;
}

static void plant_in_construct(struct vectorizer *vectorizer, ir_ref construct)
{
    uint32_t first;
    struct lanes run = find_run(vectorizer->module, construct, &first);
    if (!run.count || !(holds(vectorizer, vectorizer->facts[run.items[0]].computed_in, &run) ||
                        is_free_to_compute(vectorizer, &run)))
        return;
    pack_ref pack = find_pack(vectorizer, &run, 0, 0);
    *vector_push(vectorizer->module->job, &vectorizer->seeds) =
        (struct seed){construct, first, pack};
}

/* A dot product, ((a + b) + c) + d, keeps its sums, but its products can be made at once. That
 * pays if they take whole vectors. */
static void plant_in_sum(struct vectorizer *vectorizer, ir_ref sum)
{
    const struct ir_module *module = vectorizer->module;
    ir_ref terms[MAX_LANES];
    uint32_t count = 0;
    for (; ir_op(module, sum) == OpFAdd && count + 1 < MAX_LANES; sum = ir_operand(module, sum, 0))
        terms[count++] = ir_operand(module, sum, 1);
    terms[count++] = sum;
    struct lanes products = {.count = count};
    for (uint32_t i = 0; i < count; i++)
        products.items[i] = terms[count - 1 - i];
    if (count < 3 || ir_op(module, sum) != OpFMul || !is_free_to_compute(vectorizer, &products))
        return;
    for (uint32_t side = 0; side < 2; side++) {
        struct lanes factors = operand_lanes(module, &products, side);
        if (leaf_kind(module, &factors) > PACK_EXISTING &&
            !holds(vectorizer, vectorizer->facts[factors.items[0]].computed_in, &factors) &&
            !is_free_to_compute(vectorizer, &factors))
            return;
    }
    add_computed(vectorizer, &products, 0);
}

/* Backwards, so that a sum is seen whole before its parts. */
static void find_packs(struct vectorizer *vectorizer)
{
    const struct ir_module *module = vectorizer->module;
    uint32_t position = 0;
    vectorizer->packs.count = vectorizer->seeds.count = 0;
    ir_for_each_inst(module, vectorizer->block, ref)
        vectorizer->facts[ref].position = ++position;
    ir_for_each_inst(module, vectorizer->block, ref)
        if (ir_op(module, ref) == OpCompositeConstruct)
            plant_in_construct(vectorizer, ref);
    for (ir_ref ref = ir_node(module, vectorizer->block)->last; ref;
         ref = ir_inst(module, ref)->previous)
        if (ir_op(module, ref) == OpFAdd)
            plant_in_sum(vectorizer, ref);
}

static void keep(const struct vectorizer *vectorizer, ir_ref ref)
{
    if (is_local(vectorizer, ref))
        vectorizer->facts[ref].is_live = true;
}

static bool becomes_extract(const struct vectorizer *vectorizer, ir_ref ref)
{
    const struct inst_facts *facts = &vectorizer->facts[ref];
    return facts->computed_in &&
           facts->position >=
               vectorizer->facts[pack_at(vectorizer, facts->computed_in)->before].position;
}

/* Marks what the packs take, and returns how many instructions they are. */
static size_t count_new(const struct vectorizer *vectorizer)
{
    size_t count = 0;
    for (size_t i = 0; i < vectorizer->packs.count; i++) {
        const struct pack *pack = &vectorizer->packs.items[i];
        count += pack->kind > PACK_EXISTING;
        keep(vectorizer, pack->scalar);
        if (pack->kind == PACK_EXISTING || pack->kind == PACK_SHUFFLED)
            keep(vectorizer, source_vector(vectorizer->module, pack->lanes.items[0]));
        for (uint32_t lane = 0; pack->kind == PACK_GATHERED && lane < pack->lanes.count; lane++)
            keep(vectorizer, pack->lanes.items[lane]);
    }
    return count;
}

/* Marks the instructions of the block that would still be needed, and counts the others. */
static size_t count_saved(const struct vectorizer *vectorizer)
{
    const struct ir_module *module = vectorizer->module;
    size_t saved = 0, seeds_left = vectorizer->seeds.count;
    for (ir_ref ref = ir_node(module, vectorizer->block)->last; ref;
         ref = ir_inst(module, ref)->previous) {
        struct inst_facts *facts = &vectorizer->facts[ref];
        uint32_t first_packed = 0, packed_count = 0;
        if (seeds_left && vectorizer->seeds.items[seeds_left - 1].construct == ref) {
            const struct seed *seed = &vectorizer->seeds.items[--seeds_left];
            first_packed = seed->first;
            packed_count = pack_at(vectorizer, seed->pack)->lanes.count;
            saved += packed_count == ir_operand_count(module, ref);
        }
        facts->is_live |= facts->is_used_elsewhere ||
                          !(facts->computed_in || ir_op(module, ref) == OpCompositeExtract);
        saved += !facts->is_live;
        if (facts->is_live && !becomes_extract(vectorizer, ref))
            ir_for_each_ref(module, ref, index)
                if (index - first_packed >= packed_count)
                    keep(vectorizer, ir_operand(module, ref, index));
    }
    return saved;
}

static ir_ref make_computed(const struct vectorizer *vectorizer, const struct pack *pack,
                            ir_ref type)
{
    struct ir_module *module = vectorizer->module;
    ir_ref ref = ir_inst_clone_unnamed(module, pack->lanes.items[0]);
    uint32_t *operands = ir_operands(module, ref) + first_input(module, ref);
    for (uint32_t i = 0; i < MAX_INPUTS && pack->inputs[i]; i++)
        operands[i] = pack_at(vectorizer, pack->inputs[i])->vector;
    ir_inst(module, ref)->type = type;
    if (pack->kind == PACK_SCALED) {
        ir_inst(module, ref)->op = OpVectorTimesScalar;
        operands[1] = pack->scalar;
    }
    return ref;
}

static ir_ref make_shuffle(struct ir_module *module, const struct lanes *lanes, ir_ref type)
{
    uint32_t operands[2 + MAX_LANES];
    operands[0] = operands[1] = source_vector(module, lanes->items[0]);
    for (uint32_t i = 0; i < lanes->count; i++)
        operands[2 + i] = ir_operand(module, lanes->items[i], 1);
    return ir_inst_create(module, OpVectorShuffle, type, operands, 2 + lanes->count);
}

static ir_ref build_pack(const struct vectorizer *vectorizer, const struct pack *pack)
{
    struct ir_module *module = vectorizer->module;
    const struct lanes *lanes = &pack->lanes;
    if (pack->kind == PACK_EXISTING)
        return source_vector(module, lanes->items[0]);
    ir_ref type = ir_intern(module, OpTypeVector, 0,
                            IR_OPERANDS(ir_type_of(module, lanes->items[0]), lanes->count));
    if (pack->kind == PACK_CONSTANT)
        return ir_intern(module, OpConstantComposite, type, lanes->items, lanes->count);
    ir_ref ref = pack->kind == PACK_SHUFFLED   ? make_shuffle(module, lanes, type)
                 : pack->kind == PACK_GATHERED ? ir_inst_create(module, OpCompositeConstruct, type,
                                                                lanes->items, lanes->count)
                                               : make_computed(vectorizer, pack, type);
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, pack->before));
    return ir_insert(&builder, ref);
}

static void extract_lanes(const struct vectorizer *vectorizer, const struct pack *pack)
{
    struct ir_module *module = vectorizer->module;
    for (uint32_t i = 0; pack->kind >= PACK_COMPUTED && i < pack->lanes.count; i++) {
        ir_ref lane = pack->lanes.items[i];
        if (!vectorizer->facts[lane].is_live || !becomes_extract(vectorizer, lane))
            continue;
        memcpy(ir_inst_resize(module, lane, 2), (uint32_t[]){pack->vector, i},
               2 * sizeof(uint32_t));
        struct ir_inst *inst = ir_inst(module, lane);
        inst->op = OpCompositeExtract;
        inst->literal_mask = grammar_shapes[OpCompositeExtract].literal_mask;
        inst->flags &= ~IR_SET_FLAGS;
    }
}

static void harvest(const struct vectorizer *vectorizer, const struct seed *seed)
{
    struct ir_module *module = vectorizer->module;
    const struct pack *pack = pack_at(vectorizer, seed->pack);
    uint32_t *operands = ir_operands(module, seed->construct) + seed->first;
    uint32_t rest = ir_operand_count(module, seed->construct) - seed->first - pack->lanes.count;
    operands[0] = pack->vector;
    memmove(operands + 1, operands + pack->lanes.count, rest * sizeof *operands);
    ir_inst_resize(module, seed->construct, seed->first + 1 + rest);
    if (seed->first + rest == 0)
        ir_inst(module, seed->construct)->op = OpCopyObject;
}

/* Removes what the block no longer needs, which spares most modules a search for dead code. Returns
 * whether some may be left. */
static bool tidy_block(const struct vectorizer *vectorizer)
{
    struct ir_module *module = vectorizer->module;
    bool left_some = false;
    ir_for_each_inst_safe(module, vectorizer->block, ref) {
        bool is_new = ref >= vectorizer->fact_count;
        if (!is_new && !vectorizer->facts[ref].is_live) {
            ir_inst_remove(module, ref);
            continue;
        }
        ir_for_each_ref(module, ref, index)
            ir_operands(module, ref)[index] =
                ir_behind_copies(module, ir_operand(module, ref, index));
        if (!is_new && ir_is_plain_copy(ir_inst(module, ref))) {
            if (vectorizer->facts[ref].is_used_elsewhere)
                left_some = true;
            else
                ir_inst_remove(module, ref);
        }
    }
    for (size_t i = 0; i < vectorizer->packs.count; i++) {
        const struct pack *pack = &vectorizer->packs.items[i];
        bool bypasses_lanes = pack->kind == PACK_EXISTING || pack->kind == PACK_SHUFFLED;
        for (uint32_t lane = 0; bypasses_lanes && lane < pack->lanes.count; lane++) {
            ir_node_ref home = ir_inst(module, pack->lanes.items[lane])->node;
            left_some |= home && home != vectorizer->block;
        }
    }
    return left_some;
}

/* Returns whether it left dead code. */
static bool vectorize_block(struct vectorizer *vectorizer)
{
    job_check_stop(vectorizer->module->job);
    find_packs(vectorizer);
    size_t added = count_new(vectorizer);
    if (count_saved(vectorizer) <= added)
        return false;
    for (size_t i = 0; i < vectorizer->packs.count; i++)
        vectorizer->packs.items[i].vector = build_pack(vectorizer, &vectorizer->packs.items[i]);
    for (size_t i = 0; i < vectorizer->packs.count; i++)
        extract_lanes(vectorizer, &vectorizer->packs.items[i]);
    for (size_t i = 0; i < vectorizer->seeds.count; i++)
        harvest(vectorizer, &vectorizer->seeds.items[i]);
    return tidy_block(vectorizer);
}

static bool has_seed(const struct ir_module *module, ir_node_ref block)
{
    uint32_t first;
    ir_for_each_inst(module, block, ref)
        if (ir_op(module, ref) == OpCompositeConstruct && find_run(module, ref, &first).count)
            return true;
    return false;
}

static struct inst_facts *find_facts(const struct ir_module *module)
{
    struct inst_facts *facts = job_scratch_zeroed(module->job, module->inst_count * sizeof *facts);
    ir_for_each_node(module, IR_FUNCTIONS, node) {
        ir_for_each_inst(module, node, ref) {
            bool is_phi = ir_op(module, ref) == OpPhi;
            ir_for_each_ref(module, ref, index) {
                ir_ref operand = ir_operand(module, ref, index);
                facts[operand].is_used_elsewhere |=
                    is_phi || ir_inst(module, operand)->node != node;
            }
        }
    }
    return facts;
}

bool opt_vectorize(struct ir_module *module)
{
    struct vectorizer vectorizer = {.module = module, .fact_count = module->inst_count};
    bool left_dead_code = false;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        if (!has_seed(module, block))
            continue;
        if (!vectorizer.facts) {
            /* An invariant output needs the same code in every shader, whatever else is in it. */
            if (ir_has_invariant_output(module))
                return false;
            vectorizer.facts = find_facts(module);
        }
        vectorizer.block = block;
        left_dead_code |= vectorize_block(&vectorizer);
    }
    return left_dead_code;
}
