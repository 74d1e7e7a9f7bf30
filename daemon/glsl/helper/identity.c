/* The build digests this program's source and whatever it links statically. Shared libraries can be
 * upgraded under it, so those are digested as they are loaded. Paths and dates play no part: equal
 * front ends on two machines share their results. */
#include <link.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "daemon/glsl/helper/helper.h"
#include "shaderc_build.h"

static bool shapes_results(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strstr(name, "shaderc") || strstr(name, "glslang") || strstr(name, "SPIRV");
}

static int digest_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    uint64_t *digest = context;
    for (int i = 0; shapes_results(library->dlpi_name) && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers. */
            const void *start = (const void *)(library->dlpi_addr + segment->p_vaddr);
            *digest = XXH3_64bits_withSeed(start, segment->p_filesz, *digest);
        }
    }
    return 0;
}

uint64_t identity(void)
{
    static uint64_t digest;
    if (!digest) {
        digest = XXH3_64bits(SHADERC_BUILD_DIGEST, sizeof SHADERC_BUILD_DIGEST);
        dl_iterate_phdr(digest_library, &digest);
        digest |= 1;
    }
    return digest;
}
