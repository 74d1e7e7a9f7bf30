/* libunistring decodes. The C library's iconv cannot, since a static program lacks its UTF-16. */
#include "client/cli/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

#include "client/cli/cli.h"

enum { DOS_END_OF_FILE = 0x1a };

/* Takes the file. */
static struct contents decode_utf16(const char *path, struct contents file, bool is_big_endian)
{
    uint16_t *units = checked(calloc(file.size_bytes / 2 + 1, sizeof *units));
    if (is_big_endian)
        swab(file.bytes, units, (ssize_t)file.size_bytes);
    else
        memcpy(units, file.bytes, file.size_bytes);
    size_t length;
    char *text = file.size_bytes % 2
                     ? NULL
                     : (char *)u16_to_u8(units, file.size_bytes / 2 + 1, NULL, &length);
    free(units);
    free(file.bytes);
    if (!text)
        usage_error("%s: cannot be read as UTF-16; save it as UTF-8", path);
    return (struct contents){text, length - 1};
}

static bool is_typography(ucs4_t character)
{
    return uc_is_general_category(character, UC_SPACE_SEPARATOR) ||
           uc_is_property_quotation_mark(character) || character == DOS_END_OF_FILE ||
           (uc_is_general_category(character, UC_FORMAT) &&
            !uc_is_property_join_control(character));
}

char *read_text(const char *path, size_t limit_bytes)
{
    struct contents file;
    int error = read_file(path, limit_bytes, &file);
    if (error == EFBIG)
        usage_error("%s: over the limit of %zu MiB", path, limit_bytes >> 20);
    if (error)
        usage_error("%s: %s", path, file_error_text(error));
    protect_input(path);

    bool is_big_endian = strncmp(file.bytes, "\xfe\xff", 2) == 0;
    if (is_big_endian || strncmp(file.bytes, "\xff\xfe", 2) == 0)
        file = decode_utf16(path, file, is_big_endian);
    if (strlen(file.bytes) != file.size_bytes)
        usage_error("%s: not a text file; save it as UTF-8", path);

    for (size_t at = 0, length; at < file.size_bytes; at += length) {
        ucs4_t character;
        length =
            (size_t)u8_mbtouc(&character, (const uint8_t *)file.bytes + at, file.size_bytes - at);
        if (is_typography(character))
            memset(file.bytes + at, ' ', length);
    }
    return file.bytes;
}

char *take_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\r\n");
    *text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    return line;
}
