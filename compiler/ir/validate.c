/* Runs the parts of the validator, and reports. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/print.h"
#include "compiler/ir/validator.h"
#include "formats/ir/blob.h"

bool validator_require(struct validator *validator, bool holds, ir_ref ref, const char *complaint)
{
    struct ir_verdict *verdict = &validator->verdict;
    if (likely(holds))
        return true;
    if (verdict->complaint_count++ == 0) {
        verdict->first = complaint;
        verdict->first_inst = ref;
    }
    if (!verdict->complaints[ref])
        verdict->complaints[ref] = complaint;
    return false;
}

static bool analyses_agree(const struct ir_block *old, const struct ir_block *fresh,
                           unsigned claimed)
{
    size_t size_bytes = claimed & IR_DOMINANCE ? sizeof *old
                        : claimed & IR_EDGES   ? offsetof(struct ir_block, dominator)
                                               : 0;
    struct ir_block comparable = *old;
    if (!fresh->successor) /* Then it means nothing. */
        comparable.edge_index = fresh->edge_index;
    return memcmp(&comparable, fresh, size_bytes) == 0;
}

/* Works out edges and dominance afresh, and compares what the module claims to know. */
static void validate_analyses(struct validator *validator)
{
    struct ir_module *module = validator->module;
    size_t size_bytes = module->node_count * sizeof *module->nodes;
    const struct ir_node *old =
        memcpy(job_scratch(module->job, size_bytes), module->nodes, size_bytes);
    unsigned claimed = module->valid_analyses;
    module->valid_analyses = 0;
    ir_require_dominance(module);
    module->valid_analyses = claimed;
    for (size_t i = 0; i < module->block_count; i++) {
        ir_node_ref block = module->blocks[i];
        validator_require(
            validator, analyses_agree(&old[block].block, &ir_node(module, block)->block, claimed),
            0, "control flow changed, but edges or dominance are marked as valid");
    }
}

struct ir_verdict ir_validate(struct ir_module *module)
{
    struct job *job = module->job;
    struct validator validator = {
        .module = module,
        .verdict.complaints = job_scratch_zeroed(job, module->inst_count * sizeof(char *)),
        .positions = job_scratch_zeroed(job, module->inst_count * sizeof(uint32_t)),
        .functions = job_scratch_zeroed(job, module->node_count * sizeof(ir_node_ref)),
    };
    validate_structure(&validator);
    if (validator.verdict.complaint_count) {
        validator.verdict.complaints = NULL;
        return validator.verdict;
    }
    validate_jumps(&validator);
    validate_analyses(&validator);
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++) {
        ir_for_each_node(module, section, node) {
            ir_for_each_inst(module, node, ref) {
                validate_uses(&validator, ref);
                if (!job->awaits_legalization)
                    validate_typing(&validator, ref);
            }
        }
    }
    return validator.verdict;
}

static const char *subject(const struct ir_module *module, const struct ir_verdict *verdict)
{
    const char *name = verdict->first_inst ? ir_op_name(ir_op(module, verdict->first_inst)) : NULL;
    return name ? name : "module";
}

void ir_validate_input(struct ir_module *module)
{
    struct ir_verdict verdict = ir_validate(module);
    if (verdict.complaint_count)
        job_fail(module->job, SHADERD_INVALID_MODULE, "the IR validator refuses this %s: %s",
                 subject(module, &verdict), verdict.first);
}

void ir_validate_or_abort(struct ir_module *module, const char *step)
{
    if (module->job->failed_assertion) {
        fprintf(stderr, "an assertion failed in step \"%s\": %s\n", step,
                module->job->failed_assertion);
        abort();
    }
    struct ir_verdict verdict = ir_validate(module);
    if (!verdict.complaint_count)
        return;
    if (verdict.complaints) {
        struct bytes text = ir_print_with_remarks(module, verdict.complaints);
        fwrite(text.data, 1, text.size, stderr);
    }
    fprintf(stderr, "invalid IR after step \"%s\"; the first of %zu complaints: %s: %s\n", step,
            verdict.complaint_count, subject(module, &verdict), verdict.first);
    abort();
}
