#include "compiler/options.h"

shaderd_status options_check(const struct options *options, const char **message)
{
    uint32_t emit = options->emit, stage = options->entry_stage;
    if (emit >= 32 || !((uint32_t)OPTIONS_KNOWN_EMITS >> emit & 1))
        *message = "unknown output kind";
    else if (options->flags & ~(uint32_t)OPTIONS_KNOWN_FLAGS)
        *message = "unknown flag";
    else if (options->disabled_passes & ~(uint32_t)OPTIONS_KNOWN_PASSES)
        *message = "unknown pass among the disabled passes";
    else if ((stage & ~(uint32_t)OPTIONS_KNOWN_STAGES) || (stage & (stage - 1)))
        *message = "the entry point's stage is not one shader stage";
    else if (options->spec_count > OPTIONS_MAX_SPECS) {
        *message = "more than 4096 specialization values";
        return SHADERD_LIMIT_EXCEEDED;
    } else if (options->rebind_count > OPTIONS_MAX_REBINDS) {
        *message = "more than 4096 bindings to move";
        return SHADERD_LIMIT_EXCEEDED;
    } else
        return SHADERD_OK;
    return SHADERD_INVALID_OPTIONS;
}
