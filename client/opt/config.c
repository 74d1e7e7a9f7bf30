/* The files of -Oconfig: flags apart by white space, and comments from a # to the line's end. */
#include <string.h>

#include "client/opt/program.h"

static const char prefix[] = "-Oconfig=", blanks[] = " \t\r\n\v\f";

static void append(struct words *words, char *word)
{
    if ((words->count & (words->count + 1)) == 0) /* One short of a power of two. */
        words->items = reallocate(words->items, (words->count + 1) * 2, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

static void append_file(struct words *words, const char *path)
{
    struct contents contents = read_whole(path);
    char *text = contents.data;
    if (strlen(text) != contents.size_bytes)
        fail("%s: it holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (*(text += strspn(text, blanks))) {
        char *word = text;
        text += strcspn(text, *word == '#' ? "\r\n" : blanks);
        if (*text)
            *text++ = '\0';
        if (strncmp(word, prefix, strlen(prefix)) == 0)
            fail("%s: -Oconfig may not be used inside such a file", path);
        if (*word != '#')
            append(words, word);
    }
}

struct words expand_configs(int count, char **arguments)
{
    struct words words = {0};
    for (int i = 0; i < count; i++) {
        if (i > 0 && strncmp(arguments[i], prefix, strlen(prefix)) == 0)
            append_file(&words, arguments[i] + strlen(prefix));
        else
            append(&words, arguments[i]);
    }
    return words;
}
