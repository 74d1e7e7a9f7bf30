/* A bundle's settings as shaderc's options. They come from any client, and shaderc checks none. */
#include "daemon/glsl/helper/helper.h"
#include "proto/source_limits.h"
#include "shaderc_build.h"
#include "shaderd/compile.h"

#define ACCEPTED ((struct answer){SHADERD_OK, NULL, 0})

shaderc_shader_kind stage_to_kind(uint32_t stage, bool pragma_wins)
{
#define KINDS(stage, kind)                                                                         \
    case SHADERD_STAGE_##stage:                                                                    \
        return pragma_wins ? shaderc_glsl_default_##kind##_shader : shaderc_##kind##_shader
    switch (stage) {
        KINDS(VERTEX, vertex);
        KINDS(TESS_CONTROL, tess_control);
        KINDS(TESS_EVALUATION, tess_evaluation);
        KINDS(GEOMETRY, geometry);
        KINDS(FRAGMENT, fragment);
        KINDS(COMPUTE, compute);
        KINDS(TASK, task);
        KINDS(MESH, mesh);
        KINDS(RAY_GENERATION, raygen);
        KINDS(ANY_HIT, anyhit);
        KINDS(CLOSEST_HIT, closesthit);
        KINDS(MISS, miss);
        KINDS(INTERSECTION, intersection);
        KINDS(CALLABLE, callable);
    default:
        return shaderc_glsl_infer_from_source;
    }
#undef KINDS
}

/* The messages are glslc's, which shaderd-glslc passes on. */
static struct answer set_target(const Shaderd__SourceSettings *settings,
                                shaderc_compile_options_t options)
{
    unsigned target = settings->target;
    if (target == SHADERD__SOURCE_TARGET__TARGET_OPENGL_4_5)
        shaderc_compile_options_set_target_env(options, shaderc_target_env_opengl, 0);
    else if (target <= SHADERC_LAST_VULKAN_MINOR)
        shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                               shaderc_env_version_vulkan_1_0 | target << 12);
    else
        return refusal(SHADERD_INVALID_OPTIONS,
                       "invalid value 'vulkan1.%u' in '--target-env=vulkan1.%u'", target, target);
    if (settings->spirv_version)
        shaderc_compile_options_set_target_spirv(options, settings->spirv_version);

    if (!*settings->std)
        return ACCEPTED;
    int version;
    shaderc_profile profile;
    if (!shaderc_parse_version_profile(settings->std, &version, &profile))
        return refusal(SHADERD_INVALID_OPTIONS, "invalid value '%s' in '-std=%s'", settings->std,
                       settings->std);
    shaderc_compile_options_set_forced_version_profile(options, version, profile);
    return ACCEPTED;
}

static struct answer set_limits(const Shaderd__SourceSettings *settings,
                                shaderc_compile_options_t options)
{
    for (size_t i = 0; i < settings->n_limits; i++) {
        const Shaderd__SourceLimit *limit = settings->limits[i];
        size_t index = source_limit_find(limit->name);
        if (index >= source_limit_count || index >= SHADERC_LIMIT_COUNT)
            return refusal(SHADERD_INVALID_OPTIONS, "-flimit error: invalid resource limit: %s",
                           limit->name);
        shaderc_compile_options_set_limit(options, (shaderc_limit)index, limit->value);
    }
    return ACCEPTED;
}

/* shaderc keeps bindings by stage for these alone. */
static bool takes_bindings(uint32_t stage)
{
    return !stage || stage_to_kind(stage, false) <= shaderc_tess_evaluation_shader;
}

static bool set_bindings(const Shaderd__SourceSettings *settings, shaderc_compile_options_t options)
{
    static const shaderc_uniform_kind kinds[] = {
        shaderc_uniform_kind_image,          shaderc_uniform_kind_sampler,
        shaderc_uniform_kind_texture,        shaderc_uniform_kind_buffer,
        shaderc_uniform_kind_storage_buffer, shaderc_uniform_kind_unordered_access_view,
    };
    for (size_t i = 0; i < settings->n_binding_bases; i++) {
        const Shaderd__SourceBindingBase *base = settings->binding_bases[i];
        if ((size_t)base->kind >= sizeof kinds / sizeof *kinds || !takes_bindings(base->stage))
            return false;
        if (base->stage)
            shaderc_compile_options_set_binding_base_for_stage(
                options, stage_to_kind(base->stage, false), kinds[base->kind], base->first);
        else
            shaderc_compile_options_set_binding_base(options, kinds[base->kind], base->first);
    }
    for (size_t i = 0; i < settings->n_registers; i++) {
        const Shaderd__SourceRegister *slot = settings->registers[i];
        if (!takes_bindings(slot->stage))
            return false;
        if (slot->stage)
            shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(
                options, stage_to_kind(slot->stage, false), slot->name, slot->set, slot->binding);
        else
            shaderc_compile_options_set_hlsl_register_set_and_binding(options, slot->name,
                                                                      slot->set, slot->binding);
    }
    return true;
}

static void set_macros(const Shaderd__SourceSettings *settings, shaderc_compile_options_t options)
{
    for (size_t i = 0; i < settings->n_macros; i++) {
        const char *macro = settings->macros[i];
        size_t name_length = strcspn(macro, "=");
        const char *value = macro + name_length + (macro[name_length] == '=');
        shaderc_compile_options_add_macro_definition(options, macro, name_length, value,
                                                     strlen(value));
    }
}

static void set_switches(const Shaderd__SourceSettings *settings, shaderc_compile_options_t options)
{
    if (settings->spirv_tools_optimization)
        shaderc_compile_options_set_optimization_level(
            options,
            settings->spirv_tools_optimization == SHADERD__SOURCE_SETTINGS__OPTIMIZATION__SIZE
                ? shaderc_optimization_level_size
                : shaderc_optimization_level_performance);
    if (settings->debug_info)
        shaderc_compile_options_set_generate_debug_info(options);
    if (settings->warnings_as_errors)
        shaderc_compile_options_set_warnings_as_errors(options);
    if (settings->no_warnings)
        shaderc_compile_options_set_suppress_warnings(options);
    if (settings->hlsl)
        shaderc_compile_options_set_source_language(options, shaderc_source_language_hlsl);
    shaderc_compile_options_set_auto_bind_uniforms(options, settings->auto_bindings);
    shaderc_compile_options_set_auto_map_locations(options, settings->auto_locations);
    shaderc_compile_options_set_auto_combined_image_sampler(options,
                                                            settings->auto_combined_image_sampler);
    shaderc_compile_options_set_invert_y(options, settings->invert_y);
    shaderc_compile_options_set_nan_clamp(options, settings->nan_clamp);
    shaderc_compile_options_set_hlsl_io_mapping(options, settings->hlsl_iomap);
    shaderc_compile_options_set_hlsl_offsets(options, settings->hlsl_offsets);
    shaderc_compile_options_set_hlsl_functionality1(options, settings->hlsl_functionality1);
    shaderc_compile_options_set_hlsl_16bit_types(options, settings->hlsl_16bit_types);
}

struct answer settings_apply(const Shaderd__SourceSettings *settings,
                             shaderc_compile_options_t options)
{
    if (settings->stage && stage_to_kind(settings->stage, false) == shaderc_glsl_infer_from_source)
        return refusal(SHADERD_INVALID_OPTIONS, "the source's stage is not one shader stage");
    if (!set_bindings(settings, options))
        return refusal(SHADERD_INVALID_OPTIONS,
                       "bindings cannot be set for a single mesh or ray tracing stage");
#if SHADERC_PRESERVES_BINDINGS
    shaderc_compile_options_set_preserve_bindings(options, settings->preserve_bindings);
#else
    if (settings->preserve_bindings)
        return refusal(SHADERD_INVALID_OPTIONS,
                       "-fpreserve-bindings needs shaderc 2023.3 for this shader");
#endif
    set_macros(settings, options);
    set_switches(settings, options);
    struct answer answer = set_target(settings, options);
    return answer.status == SHADERD_OK ? set_limits(settings, options) : answer;
}
