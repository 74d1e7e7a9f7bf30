#include "client/lib/source/scan.h"

#include <string.h>

#define END_OF_TEXT (-1)

static bool is_blank(int character)
{
    return character == ' ' || character == '\t' || character == '\v' || character == '\f';
}

static bool is_line_end(int character)
{
    return character == '\n' || character == '\r' || character == END_OF_TEXT;
}

/* Only blanks, comments and a byte-order mark may come before a directive on its line. */
static bool may_start_directive(const struct scanner *scanner, const char *sign)
{
    while (sign > scanner->start && is_blank(sign[-1]))
        sign--;
    size_t before = (size_t)(sign - scanner->start);
    return before == 0 || is_line_end((unsigned char)sign[-1]) ||
           (before >= 2 && memcmp(sign - 2, "*/", 2) == 0) ||
           (before == 3 && memcmp(scanner->start, "\xef\xbb\xbf", 3) == 0);
}

/* The next character once continued lines are joined. */
static int peek(struct scanner *scanner)
{
    while (scanner->end - scanner->next >= 2 && scanner->next[0] == '\\' &&
           is_line_end((unsigned char)scanner->next[1]))
        scanner->next +=
            scanner->end - scanner->next >= 3 && memcmp(scanner->next + 1, "\r\n", 2) == 0 ? 3 : 2;
    return scanner->next < scanner->end ? (unsigned char)*scanner->next : END_OF_TEXT;
}

static bool accept(struct scanner *scanner, const char *word)
{
    for (; *word; word++, scanner->next++)
        if (peek(scanner) != *word)
            return false;
    return true;
}

static void skip_blanks_and_comments(struct scanner *scanner)
{
    for (;;) {
        if (is_blank(peek(scanner))) {
            scanner->next++;
        } else if (accept(scanner, "/*")) {
            const char *close =
                memmem(scanner->next, (size_t)(scanner->end - scanner->next), "*/", 2);
            scanner->next = close ? close + 2 : scanner->end;
        } else {
            return;
        }
    }
}

static bool read_name(struct scanner *scanner, struct directive *out)
{
    out->quoted = accept(scanner, "\"");
    if (!out->quoted && !accept(scanner, "<"))
        return false;
    for (size_t length = 0; length < sizeof out->written && !is_line_end(peek(scanner)); length++) {
        if (accept(scanner, out->quoted ? "\"" : ">")) {
            out->written[length] = '\0';
            return out->written[0] != '\0';
        }
        out->written[length] = *scanner->next++;
    }
    return false;
}

bool scan_next_include(struct scanner *scanner, struct directive *out)
{
    for (const char *sign;
         (sign = memchr(scanner->next, '#', (size_t)(scanner->end - scanner->next)));) {
        scanner->next = sign + 1;
        if (!may_start_directive(scanner, sign))
            continue;
        skip_blanks_and_comments(scanner);
        if (!accept(scanner, "include"))
            continue;
        skip_blanks_and_comments(scanner);
        if (read_name(scanner, out))
            return true;
    }
    return false;
}
