/* Makes packs that shaderctl would not.
 *
 *     pack_forge PACK names NAME...           a few bytes under each name
 *     pack_forge PACK requests MODULE COUNT   that module as SPIR-V, with COUNT values of constant
 * 0
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "cache/pack.h"
#include "proto/canonical.h"
#include "tests/harness/harness.h"

static void add_requests(struct pack_writer *writer, const char *path, uint32_t count)
{
    struct file module = file_read(path);
    for (uint32_t value = 0; value < count; value++) {
        struct spec_value spec = {.bits = value};
        struct options options = {.emit = SHADERD_EMIT_SPIRV, .specs = &spec, .spec_count = 1};
        void *bytes = allocate(canonical_bound(&options), 1);
        pack_writer_add_request(writer, module.words, module.size_bytes, bytes,
                                canonical_encode(&options, bytes));
        free(bytes);
    }
    free(module.words);
}

int main(int argc, char **argv)
{
    struct pack_writer *writer = pack_writer_create();
    if (argc == 5 && strcmp(argv[2], "requests") == 0) {
        add_requests(writer, argv[3], (uint32_t)atoi(argv[4]));
    } else if (argc > 3 && strcmp(argv[2], "names") == 0) {
        for (int i = 3; i < argc; i++)
            pack_writer_add_module(writer, argv[i], "code", 4);
    } else {
        errx(2, "usage: pack_forge PACK names NAME... | PACK requests MODULE COUNT");
    }
    const void *bytes;
    size_t size_bytes;
    if (!pack_writer_finish(writer, &bytes, &size_bytes))
        errx(1, "%s", pack_writer_error(writer));
    file_write(argv[1], bytes, size_bytes);
    pack_writer_free(writer);
    return 0;
}
