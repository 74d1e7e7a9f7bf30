/* The options that become a bundle's settings. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/glslc/command.h"
#include "proto/source_limits.h"

#define BLANKS " \t\n\v\f\r"

/* Adds an item to a repeated field of the settings. */
#define APPEND(settings, field, item)                                                              \
    do {                                                                                           \
        (settings)->field = grow((settings)->field, (settings)->n_##field, sizeof(void *));        \
        (settings)->field[(settings)->n_##field++] = (item);                                       \
    } while (0)

const char *after_prefix(const char *argument, const char *prefix)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

static char *peek(const struct cursor *cursor, int ahead)
{
    for (int i = 0; i < ahead; i++)
        if (!cursor->arguments[cursor->index + i])
            return NULL;
    return cursor->arguments[cursor->index + ahead];
}

const char *option_value(struct cursor *cursor, const char *option)
{
    const char *joined = peek(cursor, 0) + strlen(option);
    if (*joined)
        return joined;
    return peek(cursor, 1) ? cursor->arguments[++cursor->index] : NULL;
}

bool parse_number(const char *text, uint32_t *out)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 0);
    *out = (uint32_t)value;
    return *text != '-' && end > text && !*end && value <= UINT32_MAX;
}

shaderd_stage parse_stage(const char *name)
{
    static const char *const long_names[][2] = {
        {"vertex", "vert"},   {"fragment", "frag"}, {"tesscontrol", "tesc"},
        {"tesseval", "tese"}, {"geometry", "geom"}, {"compute", "comp"},
    };
    for (size_t i = 0; i < COUNT_OF(long_names); i++)
        if (strcmp(name, long_names[i][0]) == 0)
            return source_stage_of_extension(long_names[i][1]);
    return source_stage_of_extension(name);
}

static bool parse_switch(Shaderd__SourceSettings *settings, const char *argument)
{
    const struct {
        const char *option;
        protobuf_c_boolean *setting;
    } switches[] = {
        {"-g", &settings->debug_info},
        {"-w", &settings->no_warnings},
        {"-Werror", &settings->warnings_as_errors},
        {"-fauto-bind-uniforms", &settings->auto_bindings},
        {"-fauto-map-locations", &settings->auto_locations},
        {"-fauto-combined-image-sampler", &settings->auto_combined_image_sampler},
        {"-finvert-y", &settings->invert_y},
        {"-fnan-clamp", &settings->nan_clamp},
        {"-fhlsl-iomap", &settings->hlsl_iomap},
        {"-fhlsl-offsets", &settings->hlsl_offsets},
        {"-fhlsl-functionality1", &settings->hlsl_functionality1},
        {"-fhlsl_functionality1", &settings->hlsl_functionality1},
        {"-fhlsl-16bit-types", &settings->hlsl_16bit_types},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (strcmp(argument, switches[i].option) == 0) {
            *switches[i].setting = true;
            return true;
        }
    }
    return false;
}

static void parse_macro(Shaderd__SourceSettings *settings, char *macro)
{
    if (!*macro) {
        print_error("argument to '-D' is missing"); /* glslc goes on, and can succeed. */
        return;
    }
    if (after_prefix(macro, "GL_"))
        exit_with_error("names beginning with 'GL_' cannot be defined: -D%s", macro);
    if (memmem(macro, strcspn(macro, "="), "__", 2))
        fprintf(stderr,
                "glslc: warning: names containing consecutive underscores are reserved: -D%s\n",
                macro);
    APPEND(settings, macros, macro);
}

/* ---- Targets ---- */

static void parse_target(Shaderd__SourceSettings *settings, const char *name)
{
    shaderd_target target;
    if (strcmp(name, "opengl_compat") == 0)
        exit_with_error("opengl_compat is no longer supported");
    if (!source_target_of_name(name, &target))
        exit_with_error("invalid value '%s' in '--target-env=%s'", name, name);
    settings->target = (Shaderd__SourceTarget)target;
}

static void parse_spirv_version(Shaderd__SourceSettings *settings, const char *name)
{
    const char *minor = after_prefix(name, "spv1.");
    if (!minor || *minor < '0' || *minor > '6' || minor[1])
        exit_with_error("invalid value '%s' in '--target-spv=%s'", name, name);
    settings->spirv_version = 1u << 16 | (uint32_t)(*minor - '0') << 8;
}

/* ---- Limits ---- */

/* glslang's configuration files also have switches for old hardware, which shaderc leaves on. */
static bool is_hardware_switch(const char *name)
{
    static const char *const names[] = {
        "nonInductiveForLoops",
        "whileLoops",
        "doWhileLoops",
        "generalUniformIndexing",
        "generalAttributeMatrixVectorIndexing",
        "generalVaryingIndexing",
        "generalSamplerIndexing",
        "generalVariableIndexing",
        "generalConstantMatrixVectorIndexing",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void parse_limits(Shaderd__SourceSettings *settings, char *text, const char *option)
{
    char *rest;
    for (char *name = strtok_r(text, BLANKS, &rest); name; name = strtok_r(NULL, BLANKS, &rest)) {
        size_t index = source_limit_find(name);
        if (index == source_limit_count && !is_hardware_switch(name))
            exit_with_error("%s error: invalid resource limit: %s", option, name);
        char *digits = strtok_r(NULL, BLANKS, &rest), *end;
        if (!digits)
            exit_with_error("%s error: missing value after limit: %s", option, name);
        long long value = strtoll(digits, &end, 10);
        if (*end || value < INT_MIN || value > INT_MAX)
            exit_with_error("%s error: invalid integer: %s", option, digits);
        if (index == source_limit_count)
            continue;
        Shaderd__SourceLimit *limit = checked(malloc(sizeof *limit));
        shaderd__source_limit__init(limit);
        limit->name = (char *)source_limits[index].name;
        limit->value = (int32_t)value;
        APPEND(settings, limits, limit);
    }
}

static void parse_limits_file(Shaderd__SourceSettings *settings, const char *path)
{
    if (!path)
        exit_with_error("argument to '-flimit-file' is missing");
    struct contents file;
    int error = read_file(path, SHADERD_MAX_SOURCE_BYTES, &file);
    if (error) {
        print_unreadable(path, error);
        fprintf(stderr, "glslc: cannot read limits file: %s\n", path);
        exit(EXIT_FAILED);
    }
    const char *after_mark = after_prefix(file.bytes, "\xef\xbb\xbf");
    parse_limits(settings, after_mark ? (char *)after_mark : file.bytes, "-flimit-file");
    free(file.bytes);
}

/* ---- Bindings ---- */

static shaderd_stage take_optional_stage(struct cursor *cursor)
{
    shaderd_stage stage = peek(cursor, 1) ? parse_stage(peek(cursor, 1)) : SHADERD_STAGE_ANY;
    cursor->index += stage != SHADERD_STAGE_ANY;
    return stage;
}

static void take_binding_base(Shaderd__SourceSettings *settings, struct cursor *cursor,
                              Shaderd__SourceBindingBase__Kind kind)
{
    const char *option = peek(cursor, 0);
    if (!peek(cursor, 1))
        exit_with_error("Option %s requires at least one argument", option);
    Shaderd__SourceBindingBase *base = checked(malloc(sizeof *base));
    shaderd__source_binding_base__init(base);
    APPEND(settings, binding_bases, base);
    base->kind = kind;
    base->stage = take_optional_stage(cursor);
    if (!peek(cursor, 1)) /* glslc names the option where it means the stage. */
        exit_with_error("Option %s with stage %s requires an offset argument", option, option);
    if (!parse_number(peek(cursor, 1), &base->first))
        exit_with_error("invalid offset value %s for %s", peek(cursor, 1), option);
    cursor->index++;
}

static bool parse_binding_base(Shaderd__SourceSettings *settings, struct cursor *cursor)
{
    static const struct {
        const char *option;
        Shaderd__SourceBindingBase__Kind kind;
    } bases[] = {
        {"-fimage-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__IMAGE},
        {"-fsampler-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__SAMPLER},
        {"-ftexture-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__TEXTURE},
        {"-fubo-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__UNIFORM_BUFFER},
        {"-fcbuffer-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__UNIFORM_BUFFER},
        {"-fssbo-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__STORAGE_BUFFER},
        {"-fuav-binding-base", SHADERD__SOURCE_BINDING_BASE__KIND__UNORDERED_ACCESS_VIEW},
    };
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        if (strcmp(peek(cursor, 0), bases[i].option) == 0) {
            take_binding_base(settings, cursor, bases[i].kind);
            return true;
        }
    }
    return false;
}

static bool triple_follows(const struct cursor *cursor)
{
    return peek(cursor, 3) && *peek(cursor, 1) != '-' && *peek(cursor, 2) != '-' &&
           *peek(cursor, 3) != '-';
}

static void parse_registers(Shaderd__SourceSettings *settings, struct cursor *cursor)
{
    shaderd_stage stage = take_optional_stage(cursor);
    if (!triple_follows(cursor)) {
        /* "glsc" is glslc's own spelling here. */
        fputs("glsc: error: Option -fresource-set-binding requires at least 3 arguments\n", stderr);
        exit(EXIT_FAILED);
    }
    for (; triple_follows(cursor); cursor->index += 3) {
        uint32_t number;
        if (!parse_number(peek(cursor, 2), &number))
            exit_with_error("Invalid set number: %s", peek(cursor, 2));
        if (!parse_number(peek(cursor, 3), &number))
            exit_with_error("Invalid binding number: %s", peek(cursor, 3));
        Shaderd__SourceRegister *slot = checked(malloc(sizeof *slot));
        shaderd__source_register__init(slot);
        slot->stage = stage;
        slot->name = peek(cursor, 1);
        slot->set = peek(cursor, 2);
        slot->binding = peek(cursor, 3);
        APPEND(settings, registers, slot);
    }
}

bool settings_parse(Shaderd__SourceSettings *settings, struct cursor *cursor)
{
    const char *argument = peek(cursor, 0), *value;
    if ((value = after_prefix(argument, "-D"))) {
        parse_macro(settings, (char *)value);
    } else if ((value = after_prefix(argument, "--target-env="))) {
        parse_target(settings, value);
    } else if ((value = after_prefix(argument, "--target-spv="))) {
        parse_spirv_version(settings, value);
    } else if ((value = after_prefix(argument, "-std="))) {
        if (!*value) /* The front end judges the others. */
            exit_with_error("invalid value '' in '-std='");
        settings->std = (char *)value;
    } else if ((value = after_prefix(argument, "-flimit="))) {
        parse_limits(settings, (char *)value, "-flimit");
    } else if (after_prefix(argument, "-flimit-file")) {
        parse_limits_file(settings, option_value(cursor, "-flimit-file"));
    } else if (strcmp(argument, "-fresource-set-binding") == 0) {
        parse_registers(settings, cursor);
    } else {
        return parse_switch(settings, argument) || parse_binding_base(settings, cursor);
    }
    return true;
}
