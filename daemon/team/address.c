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

#define DEFAULT_PORT "6379"
#define DEFAULT_EXPIRY_S (30 * 24 * 3600)
#define CREDENTIAL_NAME "remote-password"

static const char password_in_url[] =
    "a password in the URL would show in the process list; use ?password-file=PATH";
static const char bad_escape[] = "a % in the URL must start an escape such as %20";

/* Returns the rest after the first `separator`, or NULL if there is none. */
static char *split(char *text, char separator)
{
    char *found = strchr(text, separator);
    if (found)
        *found++ = '\0';
    return found;
}

static bool unescape(char *text)
{
    char *to = text;
    for (; *text; text++, to++) {
        *to = *text;
        if (*text != '%')
            continue;
        if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
            return false;
        *to = (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
        if (!*to)
            return false;
        text += 2;
    }
    *to = '\0';
    return true;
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

static const char *parse_parameter(struct team_address *address, char *name)
{
    char *given = split(name, '=');
    if (given && !unescape(given))
        return bad_escape;
    const char *value = given ? given : "";
    if (strcasecmp(name, "db") == 0)
        return parse_database(address, value);
    if (strcasecmp(name, "expiry") == 0)
        return parse_expiry(address, value);
    if (strcasecmp(name, "read-only") == 0)
        return parse_switch(value, &address->read_only);
    if (strcasecmp(name, "password") == 0)
        return password_in_url;
    if (strcasecmp(name, "password-file") == 0)
        address->password_file = value;
    else if (strcasecmp(name, "user") == 0)
        address->user = value;
    else if (*name)
        return "the URL's parameters are db, expiry, read-only, user and password-file";
    return NULL;
}

static const char *parse_host(struct team_address *address, char *host)
{
    char *rest = host;
    if (*host == '[') {
        rest = split(++host, ']');
        if (!rest || (*rest && *rest != ':'))
            return "an IPv6 address goes in brackets, as in redis://[::1]:6379";
    }
    const char *port = split(rest, ':');
    uint32_t number;
    if (port && (!parse_number(port, &number) || number < 1 || number > 65535))
        return "the port must be a number from 1 to 65535";
    address->host = host;
    address->port = port ? port : DEFAULT_PORT;
    return *host ? NULL : "the URL names no host";
}

static const char *parse_tcp(struct team_address *address, char *text)
{
    char *host = split(text, '@');
    if (host && !unescape(text))
        return bad_escape;
    if (host && *text)
        address->user = text;
    host = host ? host : text;
    const char *database = split(host, '/');
    const char *error = database && *database ? parse_database(address, database) : NULL;
    return error ? error : parse_host(address, host);
}

static const char *parse_unix(struct team_address *address, char *path)
{
    address->socket_path = path;
    if (*path != '/')
        return "a socket's path must be absolute, as in unix:///run/redis/redis.sock";
    if (!unescape(path))
        return bad_escape;
    return strlen(path) < sizeof(struct sockaddr_un){0}.sun_path ? NULL
                                                                 : "the socket's path is too long";
}

const char *team_address_parse(struct team_address *address, const char *url)
{
    *address = (struct team_address){.expiry_s = DEFAULT_EXPIRY_S};
    if (strlen(url) >= sizeof address->text)
        return "the URL is too long";
    char *scheme = memcpy(address->text, url, strlen(url) + 1);
    char *rest = split(scheme, ':');
    if (strcasecmp(scheme, "rediss") == 0)
        return "rediss:// is not supported; encrypt the link with a tunnel";
    bool tcp = strcasecmp(scheme, "redis") == 0;
    if ((!tcp && strcasecmp(scheme, "unix") != 0) || !rest || strncmp(rest, "//", 2) != 0)
        return "the URL must start with redis:// or unix://";

    rest += 2;
    char *parameters = split(rest, '?');
    const char *at = strrchr(rest, '@');
    if (*rest != '/' && at && memchr(rest, ':', (size_t)(at - rest)))
        return password_in_url;
    const char *error = tcp ? parse_tcp(address, rest) : parse_unix(address, rest);
    while (!error && parameters)
        error = parse_parameter(address, strsep(&parameters, "&"));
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
