/* The words for stages and targets that glslc made customary. */
#include "client/lib/source/source.h"

#include "formats/stages.h"

#define STAGE_ROW(extension, stage) {extension, stage},
static const struct {
    const char *extension;
    shaderd_stage stage;
} stages[] = {
    {"task", SHADERD_STAGE_TASK}, {"mesh", SHADERD_STAGE_MESH}, STAGE_EXTENSION_LIST(STAGE_ROW)};

shaderd_stage source_stage_of_extension(const char *extension)
{
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++)
        if (strcmp(extension, stages[i].extension) == 0)
            return stages[i].stage;
    return SHADERD_STAGE_ANY;
}

/* Whether the first *length bytes end with a dot and the extension, in any case, which is then cut
 * off. The locale has no say. */
static bool cut_extension(const char *path, size_t *length, const char *extension)
{
    size_t count = strlen(extension);
    if (*length <= count || path[*length - count - 1] != '.')
        return false;
    for (size_t i = 0; i < count; i++)
        if ((path[*length - count + i] | ('a' - 'A')) != extension[i])
            return false;
    *length -= count + 1;
    return true;
}

shaderd_stage shaderd_source_stage(const char *path)
{
    size_t length = path ? strlen(path) : 0;
    cut_extension(path, &length, "glsl");
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++)
        if (cut_extension(path, &length, stages[i].extension))
            return stages[i].stage;
    return SHADERD_STAGE_ANY;
}

bool source_target_of_name(const char *name, shaderd_target *out)
{
    static const struct {
        const char *name;
        shaderd_target target;
    } targets[] = {{"vulkan", SHADERD_TARGET_VULKAN_1_0},
                   {"opengl", SHADERD_TARGET_OPENGL_4_5},
#define TARGET(id, number, word) {(word), SHADERD_TARGET_##id},
                   SHADERD_TARGET_LIST(TARGET)
#undef TARGET
    };
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        if (strcmp(name, targets[i].name) == 0) {
            *out = targets[i].target;
            return true;
        }
    }
    return false;
}
