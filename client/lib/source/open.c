/* Opening GLSL as a module. */
#include "base/error.h"
#include "client/lib/module.h"
#include "client/lib/source/gather.h"
#include "client/lib/source/source.h"
#include "compiler/options.h"

#define KNOWN_FLAGS                                                                                \
    (SHADERD_SOURCE_DEBUG_INFO | SHADERD_SOURCE_WARNINGS_AS_ERRORS | SHADERD_SOURCE_NO_WARNINGS |  \
     SHADERD_SOURCE_AUTO_BINDINGS | SHADERD_SOURCE_AUTO_LOCATIONS)

static shaderd_status make_module(shaderd_client *client, struct gathering *gathering,
                                  shaderd_module **out)
{
    size_t size_bytes = source_bundle_size_bytes(&gathering->bundle);
    if (size_bytes > SHADERD_MAX_MODULE_BYTES)
        return error_set(SHADERD_LIMIT_EXCEEDED,
                         "%s: with its macros and paths, the source is larger than 64 MiB",
                         gathering->source->path);
    shaderd_module *module = module_allocate(client, size_bytes);
    if (!module)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    source_bundle_write(&gathering->bundle, module->code);
    module->hash = hash_bytes(module->code, size_bytes);
    module->is_source = true;
    module->folders = gathering->folders;
    gathering->folders = (struct source_folders){0};
    *out = module;
    return SHADERD_OK;
}

shaderd_status source_open(shaderd_client *client, const shaderd_source *source,
                           const Shaderd__SourceSettings *settings, shaderd_module **out)
{
    struct gathering gathering;
    shaderd_status status = gather(&gathering, source, settings);
    if (status == SHADERD_OK)
        status = make_module(client, &gathering, out);
    gathering_finish(&gathering);
    return status;
}

bool source_macro_is_sound(const char *macro)
{
    return *macro && *macro != '=' && !strpbrk(macro, "\r\n");
}

static bool has_all(const char *const *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strings || !strings[i])
            return false;
    return true;
}

static bool is_target(shaderd_target target)
{
#define IS_TARGET(id, number, name) || target == SHADERD_TARGET_##id
    return false SHADERD_TARGET_LIST(IS_TARGET);
#undef IS_TARGET
}

static const char *misuse(const shaderd_source *source)
{
    uint32_t stage = source->stage;
    if (source->version != 0)
        return "the source's version is unknown to this library";
    if (!source->text && (!source->path || source->size_bytes > 0))
        return "the source needs either a path or text";
    if (!has_all(source->macros, source->macro_count) ||
        !has_all(source->include_folders, source->include_folder_count))
        return "a macro or an include folder is counted, but NULL";
    for (size_t i = 0; i < source->macro_count; i++)
        if (!source_macro_is_sound(source->macros[i]))
            return "a macro is not NAME or NAME=VALUE on one line";
    if ((stage & ~(uint32_t)OPTIONS_KNOWN_STAGES) || (stage & (stage - 1)))
        return "the source's stage is not one shader stage";
    if (!is_target(source->target) || (source->flags & ~(uint32_t)KNOWN_FLAGS))
        return "the source's target or one of its flags is unknown";
    return NULL;
}

shaderd_status shaderd_source_open(shaderd_client *client, const shaderd_source *source,
                                   shaderd_module **out)
{
    if (out)
        *out = NULL;
    if (!client || !source || !out)
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    const char *complaint = misuse(source);
    if (complaint)
        return error_set(SHADERD_INVALID_ARGUMENT, "%s", complaint);

    shaderd_source named = *source;
    if (!named.path)
        named.path = "<source>";
    Shaderd__SourceSettings settings = SHADERD__SOURCE_SETTINGS__INIT;
    settings.stage = source->stage ? source->stage : shaderd_source_stage(named.path);
    settings.pragma_wins = !source->stage;
    settings.macros = (char **)source->macros;
    settings.n_macros = source->macro_count;
    settings.target = (Shaderd__SourceTarget)source->target;
    settings.debug_info = (source->flags & SHADERD_SOURCE_DEBUG_INFO) != 0;
    settings.warnings_as_errors = (source->flags & SHADERD_SOURCE_WARNINGS_AS_ERRORS) != 0;
    settings.no_warnings = (source->flags & SHADERD_SOURCE_NO_WARNINGS) != 0;
    settings.auto_bindings = (source->flags & SHADERD_SOURCE_AUTO_BINDINGS) != 0;
    settings.auto_locations = (source->flags & SHADERD_SOURCE_AUTO_LOCATIONS) != 0;
    return source_open(client, &named, &settings, out);
}
