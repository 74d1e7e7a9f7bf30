#include "daemon/team/address.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>
#include <uriparser/Uri.h>

#define DEFAULT_PORT "6379"
#define DEFAULT_EXPIRY_S (30 * 24 * 3600)
#define MAX_ESCAPED_BYTES (3 * TEAM_MAX_URL_BYTES)
#define CREDENTIAL_NAME "remote-password"

static const char password_in_url[] =
    "a password in the URL would show in the process list; use ?password-file=PATH";
static const char bad_escape[] = "a % in the URL must start an escape such as %20";
static const char bad_port[] = "the port must be a number from 1 to 65535";

/* The parts of a URL are together shorter than it, so all of them fit. */
static const char *keep_string(struct team_address *address, const char *string)
{
    char *kept = address->text + address->text_bytes;
    address->text_bytes += strlen(string) + 1;
    return memcpy(kept, string, strlen(string) + 1);
}

static const char *keep(struct team_address *address, UriTextRangeA part)
{
    char text[MAX_ESCAPED_BYTES];
    *(char *)mempcpy(text, part.first, (size_t)(part.afterLast - part.first)) = '\0';
    uriUnescapeInPlaceA(text);
    return keep_string(address, text);
}

static bool is_empty(UriTextRangeA part)
{
    return part.first == part.afterLast;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *parse_digits(const char *text, uint32_t *out)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    *out = (uint32_t)value;
    return isdigit((unsigned char)*text) && value <= INT_MAX ? end : NULL;
}

static bool parse_number(const char *text, uint32_t *out)
{
    const char *end = parse_digits(text, out);
    return end && !*end;
}

static const char *parse_database(struct team_address *address, const char *text)
{
    return parse_number(text, &address->database) ? NULL : "the database must be a number";
}

static const char *parse_expiry(struct team_address *address, const char *text)
{
    static const struct {
        const char *suffix;
        uint32_t seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 24 * 3600}};
    uint32_t count;
    const char *suffix = parse_digits(text, &count);
    for (size_t i = 0; suffix && i < sizeof units / sizeof *units; i++) {
        if (strcasecmp(suffix, units[i].suffix) == 0 && count <= INT_MAX / units[i].seconds) {
            address->expiry_s = count * units[i].seconds;
            return NULL;
        }
    }
    return "expiry must be a time such as 3600, 90m, 12h or 30d, or 0 for none";
}

static const char *parse_switch(const char *text, bool *out)
{
    *out = !*text || strcmp(text, "1") == 0 || strcasecmp(text, "true") == 0;
    return *out || strcmp(text, "0") == 0 || strcasecmp(text, "false") == 0
               ? NULL
               : "read-only takes no value, or true or false";
}

static const char *parse_parameter(struct team_address *address, const char *name,
                                   const char *value)
{
    if (strcasecmp(name, "db") == 0)
        return parse_database(address, value);
    if (strcasecmp(name, "expiry") == 0)
        return parse_expiry(address, value);
    if (strcasecmp(name, "read-only") == 0)
        return parse_switch(value, &address->read_only);
    if (strcasecmp(name, "password") == 0)
        return password_in_url;
    if (strcasecmp(name, "password-file") == 0)
        address->password_file = keep_string(address, value);
    else if (strcasecmp(name, "user") == 0)
        address->user = keep_string(address, value);
    else if (*name)
        return "the URL's parameters are db, expiry, read-only, user and password-file";
    return NULL;
}

static const char *parse_query(struct team_address *address, UriTextRangeA query)
{
    UriQueryListA *items = NULL;
    if (!is_empty(query) && uriDissectQueryMallocExA(&items, NULL, query.first, query.afterLast,
                                                     URI_FALSE, URI_BR_DONT_TOUCH) != URI_SUCCESS)
        return "out of memory";
    const char *error = NULL;
    for (const UriQueryListA *item = items; item && !error; item = item->next)
        error = parse_parameter(address, item->key, item->value ? item->value : "");
    uriFreeQueryListA(items);
    return error;
}

static const char *take_tcp(struct team_address *address, const UriUriA *uri, const char *path)
{
    uint32_t port;
    address->host = is_empty(uri->hostText) ? NULL : keep(address, uri->hostText);
    address->user = is_empty(uri->userInfo) ? NULL : keep(address, uri->userInfo);
    address->port = uri->portText.first ? keep(address, uri->portText) : DEFAULT_PORT;
    if (!address->host)
        return "the URL names no host";
    if (!parse_number(address->port, &port) || port < 1 || port > 65535)
        return bad_port;
    return *path && path[1] ? parse_database(address, path + 1) : NULL;
}

static const char *take_unix(struct team_address *address, const UriUriA *uri, const char *path)
{
    address->socket_path = path;
    if (!is_empty(uri->hostText) || uri->userInfo.first || uri->portText.first || !*path)
        return "a socket's path must be absolute, as in unix:///run/redis/redis.sock";
    return strlen(path) < sizeof(struct sockaddr_un){0}.sun_path ? NULL
                                                                 : "the socket's path is too long";
}

static const char *take_parts(struct team_address *address, const UriUriA *uri, const char *url)
{
    UriTextRangeA user = uri->userInfo;
    if (user.first && memchr(user.first, ':', (size_t)(user.afterLast - user.first)))
        return password_in_url;
    const char *authority = strstr(url, "//") + 2, *start = authority + strcspn(authority, "/?");
    const char *path = keep(address, (UriTextRangeA){start, start + strcspn(start, "?")});
    bool is_tcp = strncasecmp(url, "redis", 5) == 0;
    const char *error = is_tcp ? take_tcp(address, uri, path) : take_unix(address, uri, path);
    return error ? error : parse_query(address, uri->query);
}

/* People write paths and names as they are, and an IPv6 address with its zone, none of which RFC
 * 3986 allows. This escapes what they meant literally; a host that has a zone becomes a name. */
static void escape_loose_characters(const char *url, char *out)
{
    const char *authority = strstr(url, "//") + 2, *path = authority + strcspn(authority, "/?");
    const char *open = memchr(authority, '[', (size_t)(path - authority));
    const char *close = open ? memchr(open, ']', (size_t)(path - open)) : NULL;
    bool has_zone = close && memchr(open, '%', (size_t)(close - open));
    for (const char *next = url; *next; next++) {
        unsigned char byte = (unsigned char)*next;
        if (has_zone && (next == open || next == close))
            continue;
        if (byte <= ' ' || byte > '~' || strchr("\"#<>\\^`{|}", byte) ||
            (next >= path && strchr("[]", byte)) || (has_zone && next > open && next < close))
            out += sprintf(out, "%%%02X", byte);
        else
            *out++ = *next;
    }
    *out = '\0';
}

static const char *explain_syntax(const char *url, const char *place)
{
    if (*place == '%' || place[-1] == '%' || place[-2] == '%')
        return bad_escape;
    const char *authority = strstr(url, "//") + 2;
    if (strchr(authority, '[') || strstr(authority, "::"))
        return "an IPv6 address goes in brackets, as in redis://[::1]:6379";
    return strchr(authority, ':') ? bad_port : "the URL is malformed";
}

const char *team_address_parse(struct team_address *address, const char *url)
{
    *address = (struct team_address){.expiry_s = DEFAULT_EXPIRY_S};
    if (strlen(url) >= TEAM_MAX_URL_BYTES)
        return "the URL is too long";
    if (strncasecmp(url, "rediss:", 7) == 0)
        return "rediss:// is not supported; encrypt the link with a tunnel";
    if (strncasecmp(url, "redis://", 8) != 0 && strncasecmp(url, "unix://", 7) != 0)
        return "the URL must start with redis:// or unix://";
    if (strstr(url, "%00"))
        return bad_escape;

    char strict[MAX_ESCAPED_BYTES];
    escape_loose_characters(url, strict);
    UriUriA uri;
    const char *place = NULL;
    if (uriParseSingleUriA(&uri, strict, &place) != URI_SUCCESS)
        return place ? explain_syntax(strict, place) : "out of memory";
    const char *error = take_parts(address, &uri, strict);
    uriFreeUriMembersA(&uri);
    return error;
}

/* Editors add a byte order mark and line ends, which are no part of the password. */
static size_t trim_password(char *text, size_t size_bytes)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (size_bytes >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0) {
        size_bytes -= strlen(mark);
        memmove(text, text + strlen(mark), size_bytes);
    }
    while (size_bytes && (text[size_bytes - 1] == '\n' || text[size_bytes - 1] == '\r'))
        size_bytes--;
    return size_bytes;
}

static const char *read_password_file(struct team_address *address, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? "the password file does not exist"
                               : "the password file cannot be opened";
    ssize_t size = read(descriptor, address->password, sizeof address->password);
    close(descriptor);
    if (size < 0)
        return "the password file cannot be read";
    if (size == sizeof address->password)
        return "the password file is too long";
    address->password_bytes = trim_password(address->password, (size_t)size);
    return address->password_bytes ? NULL : "the password file is empty";
}

const char *team_address_read_password(struct team_address *address)
{
    if (address->password_file)
        return read_password_file(address, address->password_file);
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    char path[PATH_MAX];
    if (folder && snprintf(path, sizeof path, "%s/" CREDENTIAL_NAME, folder) < (int)sizeof path &&
        access(path, F_OK) == 0)
        return read_password_file(address, path);
    return address->user ? "a user needs a password; use ?password-file=PATH" : NULL;
}
