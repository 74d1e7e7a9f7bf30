/* spirv-opt runs its flags as passes, one after another. Here they add up to one request, so their
 * order matters only where one undoes another. */
#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/opt/flags.h"
#include "client/opt/program.h"

enum { FIRST_LONG_KEY = 0x100, OPERAND_KEY = 1, MIN_ID_BOUND = 0x3fffff, HELP_COLUMNS = 80 };
enum { KEEPING_FLAGS = SHADERD_KEEP_BINDINGS | SHADERD_KEEP_INTERFACE };

struct parser {
    struct plan *plan;
    uint32_t passes;
    uint32_t kept_by_all; /* The KEEPING_FLAGS of every pass so far that drops variables. */
    uint32_t preserved;   /* The `flags` of each FLAG_PRESERVE. */
    uint32_t flags_if_inlining;
    shaderd_spec_text *specs;
};

/* The newest SPIR-V that each takes is 1.minor. */
static const struct {
    const char *name;
    unsigned minor;
} target_envs[] = {
    {"vulkan1.0", 0}, {"vulkan1.1", 3}, {"vulkan1.1spv1.4", 4}, {"vulkan1.2", 5}, {"vulkan1.3", 6},
    {"vulkan1.4", 6}, {"spv1.0", 0},    {"spv1.1", 1},          {"spv1.2", 2},    {"spv1.3", 3},
    {"spv1.4", 4},    {"spv1.5", 5},    {"spv1.6", 6},          {"opengl4.0", 0}, {"opengl4.1", 0},
    {"opengl4.2", 0}, {"opengl4.3", 0}, {"opengl4.5", 0},
};

static void print_flags(const char *title, unsigned kinds)
{
    printf("\n%s\n ", title);
    size_t column = 1;
    for (size_t i = 0; i < long_flag_count; i++) {
        if (!(kinds >> long_flags[i].kind & 1))
            continue;
        if (column + strlen(" --") + strlen(long_flags[i].name) > HELP_COLUMNS)
            column = (size_t)printf("\n ") - 1;
        column += (size_t)printf(" --%s", long_flags[i].name);
    }
    putchar('\n');
}

static _Noreturn void print_help(void)
{
    puts("Usage: shaderd-opt [FLAG...] [INPUT] -o OUTPUT\n"
         "Optimizes a SPIR-V module, with the flags of spirv-opt. The input is not validated.\n"
         "An INPUT or OUTPUT of - is standard input or output.\n"
         "\n"
         "  -O, -Os             Optimize for speed, or for size\n"
         "  -Oconfig=FILE       Take flags from a file\n"
         "  --target-env=ENV    Refuse SPIR-V that is too new for vulkan1.1, spv1.5 or the like\n"
         "  --max-id-bound=N    At least 4194303, which no output exceeds\n"
         "  --set-spec-const-default-value 'ID:VALUE ...'\n"
         "                      Give specialization constants new defaults\n"
         "  -h, --help          Print this help\n"
         "  --version           Print the version");
    print_flags("Passes:", 1u << FLAG_PASS);
    print_flags("To keep what is unused:", 1u << FLAG_PRESERVE);
    print_flags("Accepted, though nothing is validated:", 1u << FLAG_VALIDATOR);
    puts("\nspirv-opt's other flags are refused. See shaderd-opt(1).");
    finish();
}

static void add_pass(struct parser *parser, const struct flag *flag)
{
    uint32_t *flags = &parser->plan->request.flags;
    if (flag == &speed_flag)
        *flags &= ~(uint32_t)SHADERD_OPTIMIZE_SIZE;
    if (strcmp(flag->name, "compact-ids") == 0)
        *flags &= ~(uint32_t)SHADERD_STABLE_IDS;
    if (flag->flags & SHADERD_DROP_UNUSED)
        parser->kept_by_all &= flag->flags;
    *flags |= flag->flags & ~(uint32_t)KEEPING_FLAGS;
    parser->passes |= flag->passes;
}

/* Returns the end of the number, or NULL if there is none. */
static char *parse_number(const char *text, uint32_t *out)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 0);
    *out = (uint32_t)number;
    return *text >= '0' && *text <= '9' && !errno && number <= UINT32_MAX ? end : NULL;
}

static void add_spec_values(struct parser *parser, const struct flag *flag, char *text)
{
    shaderd_request *request = &parser->plan->request;
    const char *const blanks = " \t\r\n";
    if (!text[strspn(text, blanks)])
        fail("--%s needs pairs of the form ID:VALUE", flag->name);
    for (char *pair = strtok(text, blanks); pair; pair = strtok(NULL, blanks)) {
        uint32_t id;
        const char *colon = parse_number(pair, &id);
        if (!colon || colon[0] != ':' || !colon[1])
            fail("--%s: \"%s\" is not of the form ID:VALUE", flag->name, pair);
        if (request->flags & SHADERD_FREEZE_SPECS)
            continue; /* No constant is left to take it. */
        request->spec_texts = parser->specs =
            reallocate(parser->specs, request->spec_text_count + 1, sizeof *parser->specs);
        parser->specs[request->spec_text_count++] =
            (shaderd_spec_text){.value = colon + 1, .constant_id = id};
    }
    request->flags |= SHADERD_SPEC_DEFAULTS;
}

static void set_target_env(struct plan *plan, const char *name)
{
    for (size_t i = 0; i < sizeof target_envs / sizeof *target_envs; i++) {
        if (strcmp(name, target_envs[i].name) == 0) {
            plan->target_env = name;
            plan->max_minor_version = target_envs[i].minor;
            return;
        }
    }
    fail("--target-env: \"%s\" is no version of Vulkan, OpenGL or SPIR-V, such as vulkan1.2", name);
}

static void apply_flag(struct parser *parser, const struct flag *flag, char *value)
{
    uint32_t bound;
    const char *end;
    switch (flag->kind) {
    case FLAG_PASS:
        if (value && value[strspn(value, ".0123456789")])
            fail("--%s takes a number, not \"%s\"", flag->name, value);
        add_pass(parser, flag);
        break;
    case FLAG_PRESERVE:
        parser->preserved |= flag->flags;
        break;
    case FLAG_VALIDATOR:
        parser->flags_if_inlining |= flag->flags;
        break;
    case FLAG_SPEC_VALUES:
        add_spec_values(parser, flag, value);
        break;
    case FLAG_TARGET_ENV:
        set_target_env(parser->plan, value);
        break;
    case FLAG_MAX_ID_BOUND:
        if (!(end = parse_number(value, &bound)) || *end || bound < MIN_ID_BOUND)
            fail("--%s takes a number of at least %d, not \"%s\"", flag->name, MIN_ID_BOUND, value);
        break;
    case FLAG_HELP:
        print_help();
    case FLAG_VERSION:
        puts("shaderd-opt " SHADERD_RELEASE);
        finish();
    case FLAG_REFUSED:
        fail("--%s is not supported: no pass of shaderd has its effect", flag->name);
    }
}

static void set_path(const char **path, const char *text, const char *role)
{
    if (*path)
        fail("there is more than one %s file: \"%s\" and \"%s\"", role, *path, text);
    *path = text;
}

static struct option *list_options(void)
{
    static const int has_arg[] = {[NO_VALUE] = no_argument,
                                  [OPTIONAL_VALUE] = optional_argument,
                                  [REQUIRED_VALUE] = required_argument};
    struct option *options = reallocate(NULL, long_flag_count + 1, sizeof *options);
    for (size_t i = 0; i < long_flag_count; i++)
        options[i] = (struct option){long_flags[i].name, has_arg[long_flags[i].value], NULL,
                                     FIRST_LONG_KEY + (int)i};
    options[long_flag_count] = (struct option){0};
    return options;
}

/* `word` is the argument that getopt_long() took `key` from. */
static void apply_key(struct parser *parser, int key, const char *word)
{
    const struct flag *flag = key >= FIRST_LONG_KEY ? &long_flags[key - FIRST_LONG_KEY] : NULL;
    /* No abbreviations: one may be the whole name of a flag of a later spirv-opt. */
    if (flag && strlen("--") + strlen(flag->name) == strcspn(word, "="))
        apply_flag(parser, flag, optarg);
    else if (key == OPERAND_KEY)
        set_path(&parser->plan->input_path, optarg, "input");
    else if (key == 'o')
        set_path(&parser->plan->output_path, optarg, "output");
    else if (key == 'O' && (!optarg || strcmp(optarg, "s") == 0))
        add_pass(parser, optarg ? &size_flag : &speed_flag);
    else if (key == 'h')
        print_help();
    else if (key == ':')
        fail("%s needs a value", word);
    else
        fail("%s is no flag that it knows; --help lists them", word);
}

static void complete_request(const struct parser *parser)
{
    shaderd_request *request = &parser->plan->request;
    request->emit = SHADERD_EMIT_SPIRV;
    if (parser->passes) {
        request->flags |= SHADERD_OPTIMIZE;
        request->disabled_passes = speed_flag.passes & ~parser->passes;
    }
    /* spirv-opt's -O legalizes in passing, and some builds count on that. */
    if (parser->passes & SHADERD_PASS_INLINE)
        request->flags |= parser->flags_if_inlining;
    if (request->flags & SHADERD_DROP_UNUSED)
        request->flags |= parser->kept_by_all;
    request->flags |= parser->preserved & KEEPING_FLAGS;
    request->flags &= ~(parser->preserved & ~(uint32_t)KEEPING_FLAGS);
}

void plan_from_arguments(struct words arguments, struct plan *out)
{
    struct parser parser = {.plan = out, .kept_by_all = KEEPING_FLAGS};
    struct option *options = list_options();
    opterr = 0;
    for (int key, at = 1; (key = getopt_long((int)arguments.count, arguments.items, "-:O::o:h",
                                             options, NULL)) != -1;
         at = optind)
        apply_key(&parser, key, arguments.items[at]);
    for (size_t i = (size_t)optind; i < arguments.count; i++)
        set_path(&out->input_path, arguments.items[i], "input");
    free(options);
    if (!out->output_path)
        fail("-o is required; --help says more");
    out->input_path = out->input_path ? out->input_path : "-";
    complete_request(&parser);
}
