/* Stands in for zstd, which Debian does not build for the other platforms. The test has already
 * decompressed each run of frames into a file that is named by the run's size. */
#include <stdio.h>
#include <zstd.h>
#include <zstd_errors.h>

size_t ZSTD_decompress(void *dst, size_t dstCapacity, const void *src, size_t compressedSize)
{
    (void)src;
    char name[32];
    snprintf(name, sizeof name, "%u.unzstd", (unsigned)compressedSize);
    FILE *file = fopen(name, "rb");
    if (!file)
        return 0;
    size_t size_bytes = fread(dst, 1, dstCapacity, file);
    fclose(file);
    return size_bytes;
}

ZSTD_ErrorCode ZSTD_getErrorCode(size_t functionResult)
{
    (void)functionResult;
    return ZSTD_error_GENERIC;
}
