#include "client/cli/request_arguments.h"

#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"
#include "client/cli/keywords.h"

enum {
    OPTION_EMIT = 0x300,
    OPTION_ENTRY,
    OPTION_SPEC,
    OPTION_REBIND,
    OPTION_LOWER,
    OPTION_DISABLE_PASS,
    OPTION_FIRST_FLAG, /* Plus the number of the flag's bit. */
    OPTION_LAST_FLAG = OPTION_FIRST_FLAG + 31,
};

#define SWITCH_OPTION(id, bit, word, job)                                                          \
    {word, SHADERD_##id == SHADERD_OPTIMIZE ? 'O' : OPTION_FIRST_FLAG + (bit), NULL, 0, job, 0},

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to make:", 1},
    {"emit", OPTION_EMIT, "KIND", 0, "The output; for compile, ir by default", 0},
    {"entry", OPTION_ENTRY, "NAME[:STAGE]", 0, "Keep one entry point and what it reaches", 0},
    {"spec", OPTION_SPEC, "ID_OR_NAME=VALUE", 0,
     "Set a constant: true, -3, 0.5, or 0x and its bits", 0},
    {"rebind", OPTION_REBIND, "SET:BINDING=SET:BINDING", 0, "Move a binding", 0},
    {"disable-pass", OPTION_DISABLE_PASS, "NAME,...", 0, "Leave these passes out of -O", 0},
    {"lower", OPTION_LOWER, "WHAT,...", 0, "Replace these constructs with simpler ones", 0},
    {NULL, 's', NULL, OPTION_HIDDEN, NULL, 0}, /* To argp, -Os is -O -s. */
    SHADERD_SWITCH_LIST(SWITCH_OPTION){0},
};

#define OUTPUT_ROW(id, number, word, extension, is_text, what) [number] = {extension, is_text},
static const struct {
    const char *extension;
    bool is_text;
} outputs[] = {SHADERD_EMIT_LIST(OUTPUT_ROW)};

const char *emit_extension(shaderd_emit emit)
{
    return outputs[emit].extension;
}

bool emit_is_text(shaderd_emit emit)
{
    return outputs[emit].is_text;
}

const char *nonempty(const char *argument, const char *option)
{
    if (!*argument)
        usage_error("%s is empty", option);
    return argument;
}

/* Rust-GPU's entry points have names like sky::main, so a double colon starts no stage. */
static void parse_entry(shaderd_request *request, char *text)
{
    char *colon = strrchr(text, ':');
    request->entry_stage = SHADERD_STAGE_ANY;
    if (colon && (colon == text || colon[-1] != ':')) {
        request->entry_stage = parse_stage(colon + 1);
        *colon = '\0';
    }
    if (!*text)
        usage_error("--entry needs the entry point's name");
    request->entry_name = text;
}

static shaderd_rebind parse_rebind(const char *text)
{
    static const char endings[] = ":=:";
    uint32_t numbers[sizeof endings];
    const char *next = text;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        size_t digits = strspn(next, "0123456789");
        unsigned long long number = strtoull(next, NULL, 10);
        if (!digits || next[digits] != endings[i] || number >= UINT32_MAX)
            usage_error("--rebind takes SET:BINDING=SET:BINDING, such as 0:3=1:0, not \"%s\"",
                        text);
        numbers[i] = (uint32_t)number;
        next += digits + 1;
    }
    return (shaderd_rebind){numbers[0], numbers[1], numbers[2], numbers[3]};
}

void request_arguments_finish(struct request_arguments *arguments)
{
    spec_list_finish(&arguments->specs);
    free(arguments->entries);
    free(arguments->rebinds);
}

static void add_emit(struct request_arguments *arguments, shaderd_emit emit)
{
    for (size_t i = 0; i < arguments->emit_count; i++) {
        if (arguments->emits[i] == emit)
            return;
    }
    if (arguments->emit_count && !arguments->takes_several_emits)
        usage_error("--emit is given more than once, and this command makes one kind of output");
    arguments->request.emit = arguments->emits[arguments->emit_count++] = emit;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request_arguments *arguments = state->input;
    shaderd_request *request = &arguments->request;
    switch (key) {
    case OPTION_EMIT:
        add_emit(arguments, parse_emit(argument));
        break;
    case OPTION_ENTRY:
        parse_entry(request, argument);
        arguments->entries =
            grow(arguments->entries, arguments->entry_count, sizeof *arguments->entries);
        arguments->entries[arguments->entry_count++] =
            (struct entry_choice){request->entry_name, request->entry_stage};
        break;
    case OPTION_REBIND:
        arguments->rebinds =
            grow(arguments->rebinds, arguments->rebind_count, sizeof *arguments->rebinds);
        arguments->rebinds[arguments->rebind_count++] = parse_rebind(argument);
        break;
    case OPTION_SPEC:
        spec_list_parse(&arguments->specs, nonempty(argument, "--spec"), "--spec");
        request->spec_texts = arguments->specs.items;
        request->spec_text_count = arguments->specs.count;
        break;
    case OPTION_DISABLE_PASS:
        request->disabled_passes |= parse_passes(argument);
        break;
    case OPTION_LOWER:
        request->flags |= parse_lowerings(argument);
        break;
    case 'O':
        request->flags |= SHADERD_OPTIMIZE;
        break;
    case 's':
        if (!(request->flags & SHADERD_OPTIMIZE))
            usage_error("-s is no option; to optimize for size, give -Os");
        request->flags |= SHADERD_OPTIMIZE_SIZE;
        break;
    case OPTION_FIRST_FLAG ... OPTION_LAST_FLAG:
        request->flags |= 1u << (key - OPTION_FIRST_FLAG);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp request_parser = {
    .options = options,
    .parser = parse_option,
    .doc = "\v" EMITS_HELP "\n\n" LOWERINGS_HELP "\n\n" PASSES_HELP,
};
