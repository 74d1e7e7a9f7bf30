#include "tests/harness/compile_arguments.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_EMIT = 0x1000, KEY_ENTRY, KEY_SPEC, KEY_FREEZE, KEY_STRIP, KEY_LOWER, KEY_DISABLE };

struct choice {
    const char *name;
    uint32_t value;
};

static const struct choice outputs[] = {
    {"ir", SHADERD_EMIT_IR},
    {"text", SHADERD_EMIT_TEXT},
    {"dot", SHADERD_EMIT_DOT},
    {"spirv", SHADERD_EMIT_SPIRV},
    {"reflect", SHADERD_EMIT_REFLECT_JSON},
    {"reflect-structs", SHADERD_EMIT_REFLECT},
    {0},
};

static const char *const extensions[] = {
    [SHADERD_EMIT_IR] = "ir",           [SHADERD_EMIT_TEXT] = "txt",
    [SHADERD_EMIT_DOT] = "dot",         [SHADERD_EMIT_SPIRV] = "spv",
    [SHADERD_EMIT_REFLECT] = "reflect", [SHADERD_EMIT_REFLECT_JSON] = "json",
};

static const struct choice lowerings[] = {
    {"switch", SHADERD_LOWER_SWITCH},
    {"continue", SHADERD_LOWER_CONTINUE},
    {"phis", SHADERD_LOWER_PHIS},
    {0},
};

#define PASS_CHOICE(id, bit, name, job) {name, SHADERD_PASS_##id},
static const struct choice passes[] = {SHADERD_PASS_LIST(PASS_CHOICE){0}};

#define STAGE_CHOICE(id, bit, name) {name, SHADERD_STAGE_##id},
static const struct choice stages[] = {SHADERD_STAGE_LIST(STAGE_CHOICE){0}};

/* The union of the choices that a comma-separated list names. */
static uint32_t choose(struct argp_state *state, const struct choice *choices, char *list)
{
    uint32_t value = 0;
    for (const char *name; (name = strsep(&list, ","));) {
        const struct choice *choice = choices;
        while (choice->name && strcmp(choice->name, name) != 0)
            choice++;
        if (!choice->name)
            argp_error(state, "unknown choice '%s'", name);
        value |= choice->value;
    }
    return value;
}

static void add_spec(struct argp_state *state, struct compile_arguments *arguments, char *text)
{
    char *end;
    const char *key = strsep(&text, "=");
    uint32_t id = (uint32_t)strtoul(key, &end, 10);
    if (!text || arguments->options.spec_count == MAX_SPEC_ARGUMENTS) {
        argp_error(state, "--spec takes ID_OR_NAME=VALUE, at most %d times", MAX_SPEC_ARGUMENTS);
        return;
    }
    arguments->specs[arguments->options.spec_count++] =
        (struct spec_value){.name = *end ? key : NULL, .id = id, .text = text};
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct compile_arguments *arguments = state->input;
    struct options *options = &arguments->options;
    switch (key) {
    case 'O':
        options->flags |= SHADERD_OPTIMIZE;
        break;
    case KEY_FREEZE:
        options->flags |= SHADERD_FREEZE_SPECS;
        break;
    case KEY_STRIP:
        options->flags |= SHADERD_STRIP;
        break;
    case KEY_LOWER:
        options->flags |= choose(state, lowerings, text);
        break;
    case KEY_DISABLE:
        options->disabled_passes |= choose(state, passes, text);
        break;
    case KEY_EMIT:
        if (strchr(text, ','))
            argp_error(state, "--emit takes one output");
        options->emit = choose(state, outputs, text);
        break;
    case KEY_ENTRY: {
        char *colon = strrchr(text, ':');
        options->entry_name = text;
        if (colon && colon != text && colon[-1] != ':') { /* A name may hold "::". */
            *colon = '\0';
            options->entry_stage = choose(state, stages, colon + 1);
        }
        break;
    }
    case KEY_SPEC:
        add_spec(state, arguments, text);
        break;
    case ARGP_KEY_SUCCESS:
        options->specs = arguments->specs;
        arguments->extension = extensions[options->emit];
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option option_list[] = {
    {"emit", KEY_EMIT, "OUTPUT", 0, "ir, text, dot, spirv, reflect or reflect-structs", 0},
    {"optimize", 'O', NULL, 0, "Optimize", 0},
    {"entry", KEY_ENTRY, "NAME[:STAGE]", 0, "Keep one entry point", 0},
    {"spec", KEY_SPEC, "ID_OR_NAME=VALUE", 0, "Set a specialization constant", 0},
    {"freeze-specs", KEY_FREEZE, NULL, 0, "Fix the other constants at their defaults", 0},
    {"strip", KEY_STRIP, NULL, 0, "Drop debug information", 0},
    {"lower", KEY_LOWER, "LIST", 0, "Any of switch, continue and phis", 0},
    {"disable-pass", KEY_DISABLE, "LIST", 0, "Switch off passes of -O", 0},
    {0},
};

const struct argp compile_argp = {.options = option_list, .parser = parse_option};
