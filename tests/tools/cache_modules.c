/* cache_modules FOLDER COUNT SIZE: writes numbered modules.
 * cache_modules FOLDER: writes two different modules with the same XXH3-128. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"
#include "tests/harness/numbered_module.h"

static void save(const char *folder, uint32_t number, struct file module)
{
    char *path = format_text("%s/%u.spv", folder, number);
    file_write(path, module.words, module.size_bytes);
    free(path);
    free(module.words);
}

/* XXH3 adds up the words of its 64-byte stripes, and the products of their halves once these are
 * mixed with its secret. A low half that equals the secret makes the product 0, and then the high
 * halves of two stripes can change places. */
static struct file twin(uint32_t which)
{
    struct file module = numbered_module(0, 2048);
    for (size_t stripe = 4; stripe <= 5; stripe++) {
        memcpy(&module.words[16 * stripe], XXH3_kSecret + 8 * stripe, 4);
        module.words[16 * stripe + 1] = stripe % 2 == which ? 0x78787878 : 0x79797979;
    }
    return module;
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        for (uint32_t number = 0; number < strtoul(argv[2], NULL, 10); number++)
            save(argv[1], number, numbered_module(number, strtoul(argv[3], NULL, 10)));
    } else if (argc == 2) {
        struct file a = twin(0);
        struct file b = twin(1);
        if (!hash128_equal(hash_bytes(a.words, a.size_bytes), hash_bytes(b.words, b.size_bytes)))
            errx(1, "the twins do not collide");
        save(argv[1], 0, a);
        save(argv[1], 1, b);
    } else {
        errx(2, "usage: cache_modules FOLDER [COUNT SIZE]");
    }
    return 0;
}
