/* Prints each name of a pack with its bytes in hex. The pack's own name is not ASCII. */
#include <stdio.h>

#include "shaderd_pack.h"

int main(void)
{
    shaderd_pack *pack;
    shaderd_pack_module module = {0};
    if (shaderd_pack_open("absent", &pack, NULL) != SHADERD_IO_ERROR ||
        shaderd_pack_open("caf\xc3\xa9.pack", &pack, &module.message) != SHADERD_OK)
        return fprintf(stderr, "%s\n", module.message), 1;
    for (size_t i = 0; i < shaderd_pack_count(pack); i++) {
        if (shaderd_pack_read(pack, shaderd_pack_name(pack, i), &module) != SHADERD_OK)
            return fprintf(stderr, "%s\n", module.message), 1;
        printf("%s ", shaderd_pack_name(pack, i));
        for (size_t at = 0; at < module.size_bytes; at++)
            printf("%02x", ((const unsigned char *)module.code)[at]);
        putchar('\n');
        shaderd_pack_release(&module);
    }
    shaderd_pack_close(pack);
    return 0;
}
