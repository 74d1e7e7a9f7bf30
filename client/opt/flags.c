#include "client/opt/flags.h"

#include "shaderd/compile.h"

#define SHORT_NAME(id, bit, name, job) id = SHADERD_PASS_##id,
#define PASS_BIT(id, bit, name, job) | SHADERD_PASS_##id
enum { SHADERD_PASS_LIST(SHORT_NAME) ALL_PASSES = 0 SHADERD_PASS_LIST(PASS_BIT) };

/* What spirv-opt's aggressive elimination of dead code takes besides code. */
enum { UNUSED = SHADERD_DROP_UNUSED | SHADERD_DROP_UNUSED_SPECS };

#define PASSES(name_, passes_)                                                                     \
    {                                                                                              \
        .name = (name_), .passes = (passes_)                                                       \
    }
#define FLAGS(name_, flags_)                                                                       \
    {                                                                                              \
        .name = (name_), .flags = (flags_)                                                         \
    }
#define ALWAYS(name_)                                                                              \
    {                                                                                              \
        .name = (name_)                                                                            \
    }
#define OF_KIND(name_, kind_)                                                                      \
    {                                                                                              \
        .name = (name_), .kind = (kind_)                                                           \
    }
#define REFUSED(name_)                                                                             \
    {                                                                                              \
        .name = (name_), .kind = FLAG_REFUSED, .value = OPTIONAL_VALUE                             \
    }

const struct flag speed_flag = {.name = "O", .flags = UNUSED, .passes = ALL_PASSES};
const struct flag size_flag = {
    .name = "Os", .flags = UNUSED | SHADERD_OPTIMIZE_SIZE, .passes = ALL_PASSES};

const struct flag long_flags[] = {
    FLAGS("legalize-hlsl", SHADERD_LEGALIZE | UNUSED | SHADERD_DROP_UNUSED_OUTPUTS),
    FLAGS("fix-storage-class", SHADERD_LEGALIZE),
    FLAGS("fix-func-call-param", SHADERD_LEGALIZE),
    FLAGS("interpolate-fixup", SHADERD_LEGALIZE),
    FLAGS("legalize-multidim-array", SHADERD_LEGALIZE),
    FLAGS("spread-volatile-semantics", SHADERD_LEGALIZE),
    FLAGS("descriptor-composite-scalar-replacement", SHADERD_LEGALIZE),
    FLAGS("descriptor-array-scalar-replacement", SHADERD_SPLIT_BINDINGS),
    FLAGS("descriptor-scalar-replacement", SHADERD_SPLIT_BINDINGS),

    PASSES("inline-entry-points-exhaustive", INLINE),
    PASSES("inline-entry-points-opaque", INLINE),
    PASSES("ssa-rewrite", SSA),
    PASSES("private-to-local", SSA | DEAD_CODE),
    PASSES("eliminate-local-multi-store", SSA),
    PASSES("eliminate-local-single-store", SSA),
    PASSES("eliminate-local-single-block", SSA | MEMORY),
    PASSES("convert-local-access-chains", SSA | SPLIT),
    PASSES("copy-propagate-arrays", SSA | SPLIT | MEMORY | DEAD_CODE),
    {.name = "scalar-replacement", .passes = SSA | SPLIT | DEAD_CODE, .value = OPTIONAL_VALUE},
    PASSES("eliminate-dead-members", SSA | SPLIT | COMPOSITES | DEAD_CODE),
    PASSES("ccp", FOLD),
    PASSES("simplify-instructions", FOLD | ALGEBRA | COMPOSITES),
    PASSES("eliminate-insert-extract", FOLD | ALGEBRA | COMPOSITES),
    PASSES("combine-access-chains", COMPOSITES),
    PASSES("vector-dce", COMPOSITES | DEAD_CODE),
    PASSES("eliminate-dead-inserts", COMPOSITES | DEAD_CODE),
    {.name = "reduce-load-size", .flags = SHADERD_NARROW_LOADS, .value = OPTIONAL_VALUE},
    PASSES("redundancy-elimination", NUMBERING),
    PASSES("local-redundancy-elimination", NUMBERING),
    PASSES("eliminate-dead-branches", BRANCHES),
    PASSES("if-conversion", CONTROL_FLOW),
    PASSES("loop-unroll", UNROLL | FOLD | BRANCHES),
    PASSES("eliminate-dead-functions", DEAD_CODE),
    {.name = "eliminate-dead-code-aggressive", .flags = UNUSED, .passes = DEAD_CODE},
    FLAGS("eliminate-dead-const", SHADERD_DROP_UNUSED_SPECS),
    FLAGS("eliminate-dead-variables", SHADERD_DROP_UNUSED | SHADERD_KEEP_INTERFACE),
    FLAGS("remove-unused-interface-variables",
          SHADERD_DROP_UNUSED | SHADERD_DROP_UNUSED_OUTPUTS | SHADERD_KEEP_BINDINGS),
    FLAGS("remove-duplicates", SHADERD_MERGE_DUPLICATES),
    FLAGS("unify-const", SHADERD_MERGE_DUPLICATES),
    FLAGS("trim-capabilities", SHADERD_TRIM_CAPABILITIES),
    ALWAYS("cfg-cleanup"),
    ALWAYS("merge-blocks"),
    ALWAYS("flatten-decorations"),
    FLAGS("merge-return", SHADERD_LOWER_RETURNS),
    ALWAYS("wrap-opkill"),

    {"set-spec-const-default-value", FLAG_SPEC_VALUES, .value = REQUIRED_VALUE},
    FLAGS("freeze-spec-const", SHADERD_FREEZE_SPECS),
    FLAGS("fold-spec-const-op-composite", SHADERD_SPEC_DEFAULTS),
    FLAGS("strip-debug", SHADERD_STRIP),
    FLAGS("strip-nonsemantic", SHADERD_STRIP_REFLECTION | SHADERD_STRIP_NON_SEMANTIC),
    FLAGS("strip-reflect", SHADERD_STRIP_REFLECTION | SHADERD_STRIP_NON_SEMANTIC),
    ALWAYS("compact-ids"),
    FLAGS("canonicalize-ids", SHADERD_STABLE_IDS),

    {"preserve-bindings", FLAG_PRESERVE, .flags = SHADERD_KEEP_BINDINGS},
    {"preserve-interface", FLAG_PRESERVE, .flags = SHADERD_KEEP_INTERFACE},
    {"preserve-spec-constants", FLAG_PRESERVE, .flags = SHADERD_DROP_UNUSED_SPECS},

    {"target-env", FLAG_TARGET_ENV, .value = REQUIRED_VALUE},
    {"max-id-bound", FLAG_MAX_ID_BOUND, .value = REQUIRED_VALUE},
    OF_KIND("help", FLAG_HELP),
    OF_KIND("version", FLAG_VERSION),

    {"before-hlsl-legalization", FLAG_VALIDATOR, .flags = SHADERD_LEGALIZE},
    OF_KIND("relax-block-layout", FLAG_VALIDATOR),
    OF_KIND("relax-logical-pointer", FLAG_VALIDATOR),
    OF_KIND("relax-struct-store", FLAG_VALIDATOR),
    OF_KIND("scalar-block-layout", FLAG_VALIDATOR),
    OF_KIND("skip-block-layout", FLAG_VALIDATOR),
    OF_KIND("skip-validation", FLAG_VALIDATOR),
    OF_KIND("validate-after-all", FLAG_VALIDATOR),
    OF_KIND("workgroup-scalar-block-layout", FLAG_VALIDATOR),

    REFUSED("amd-ext-to-khr"),
    REFUSED("code-sink"),
    REFUSED("convert-relaxed-to-half"),
    REFUSED("convert-to-sampled-image"),
    REFUSED("convert-to-untyped"),
    REFUSED("eliminate-dead-input-components"),
    REFUSED("fix-opextinst-opcodes"),
    REFUSED("graphics-robust-access"),
    REFUSED("loop-fission"),
    REFUSED("loop-fusion"),
    REFUSED("loop-invariant-code-motion"),
    REFUSED("loop-peeling"),
    REFUSED("loop-peeling-threshold"),
    REFUSED("loop-unroll-partial"),
    REFUSED("loop-unswitch"),
    REFUSED("modify-maximal-reconvergence"),
    REFUSED("print-all"),
    REFUSED("relax-float-ops"),
    REFUSED("remove-dont-inline"),
    REFUSED("replace-desc-array-access-using-var-index"),
    REFUSED("replace-invalid-opcode"),
    REFUSED("resolve-binding-conflicts"),
    REFUSED("split-combined-image-sampler"),
    REFUSED("strength-reduction"),
    REFUSED("struct-packing"),
    REFUSED("switch-descriptorset"),
    REFUSED("time-report"),
    REFUSED("upgrade-memory-model"),
    REFUSED("workaround-1209"),
};

const size_t long_flag_count = sizeof long_flags / sizeof *long_flags;
