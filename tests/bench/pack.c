/* pack PACK [NAME]: opens the pack and reads that module, or all of them in a scattered order.
 * Prints the time and the bytes. It runs once, so that the time includes a new process's page
 * faults. */
#include <err.h>
#include <stdio.h>

#include "shaderd_pack.h"
#include "tests/harness/harness.h"

enum { SCATTERING_PRIME = 2097169 }; /* Larger than any count of names, so it visits each once. */

static size_t read_module(shaderd_pack *pack, const char *name)
{
    shaderd_pack_module module;
    if (shaderd_pack_read(pack, name, &module) != SHADERD_OK)
        errx(1, "%s: %s", name, module.message);
    size_t size_bytes = module.size_bytes;
    read_every_byte(module.code, size_bytes);
    shaderd_pack_release(&module);
    return size_bytes;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        errx(2, "usage: pack PACK [NAME]");
    uint64_t start_ns = clock_now_ns();
    shaderd_pack *pack;
    const char *message;
    if (shaderd_pack_open(argv[1], &pack, &message) != SHADERD_OK)
        errx(1, "%s: %s", argv[1], message);
    size_t size_bytes = argv[2] ? read_module(pack, argv[2]) : 0;
    for (size_t i = 0, count = shaderd_pack_count(pack); !argv[2] && i < count; i++)
        size_bytes += read_module(pack, shaderd_pack_name(pack, i * SCATTERING_PRIME % count));
    printf("ns\t%ju\nbytes\t%zu\n", (uintmax_t)(clock_now_ns() - start_ns), size_bytes);
    shaderd_pack_close(pack);
    return 0;
}
