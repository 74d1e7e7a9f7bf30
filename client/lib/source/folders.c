#include "client/lib/source/folders.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/source.h"

#define OPENING SOURCE_FOLDER_OPENING
#define CLOSING SOURCE_FOLDER_CLOSING

size_t folders_add(struct source_folders *folders, const char *path, size_t length)
{
    char **prefixes = reallocarray(folders->prefixes, folders->count + 1, sizeof *prefixes);
    if (!prefixes)
        return SIZE_MAX;
    folders->prefixes = prefixes;
    return (prefixes[folders->count] = strndup(path, length)) ? folders->count++ : SIZE_MAX;
}

size_t folders_intern(struct source_folders *folders, const char *path, size_t length)
{
    for (size_t i = folders->count; i-- > 0;)
        if (strncmp(folders->prefixes[i], path, length) == 0 && !folders->prefixes[i][length])
            return i;
    return folders_add(folders, path, length);
}

char *folders_hide(size_t number, const char *rest)
{
    char *name;
    if (number == SIZE_MAX || asprintf(&name, OPENING "%zu" CLOSING "%s", number, rest) < 0)
        return NULL;
    return name;
}

/* If a folder's stand-in starts at *text, steps over it and returns the folder. */
static const char *take_folder(const struct source_folders *folders, const char **text,
                               const char *end)
{
    size_t left = (size_t)(end - *text), number = 0, at = strlen(OPENING);
    if (left <= at || memcmp(*text, OPENING, at) != 0)
        return NULL;
    for (; at < left && (*text)[at] >= '0' && (*text)[at] <= '9' && number < folders->count; at++)
        number = number * 10 + (size_t)((*text)[at] - '0');
    if (at == strlen(OPENING) || number >= folders->count || left - at < strlen(CLOSING) ||
        memcmp(*text + at, CLOSING, strlen(CLOSING)) != 0)
        return NULL;
    *text += at + strlen(CLOSING);
    return folders->prefixes[number];
}

/* Returns the length, and with no `out` only measures. */
static size_t substitute(const struct source_folders *folders, const char *text, const char *end,
                         char *out)
{
    size_t length = 0;
    while (text < end) {
        const char *prefix = *text == *OPENING ? take_folder(folders, &text, end) : NULL;
        size_t step = prefix ? strlen(prefix) : 1;
        const char *piece = prefix ? prefix : text++;
        if (out)
            memcpy(out + length, piece, step);
        length += step;
    }
    return length;
}

char *folders_reveal(const struct source_folders *folders, const char *text, size_t size_bytes)
{
    if (size_bytes == 0)
        return strdup("");
    char *out = malloc(substitute(folders, text, text + size_bytes, NULL) + 1);
    if (out)
        out[substitute(folders, text, text + size_bytes, out)] = '\0';
    return out;
}

void folders_finish(struct source_folders *folders)
{
    for (size_t i = 0; i < folders->count; i++)
        free(folders->prefixes[i]);
    free(folders->prefixes);
    *folders = (struct source_folders){0};
}
