/* Where the team cache is and how to use it, as its URL says. */
#ifndef DAEMON_TEAM_ADDRESS_H
#define DAEMON_TEAM_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TEAM_MAX_URL_BYTES 4096

struct team_address {
    const char *socket_path; /* NULL for TCP. */
    const char *host;
    const char *port;
    const char *user;          /* NULL for the default user. */
    const char *password_file; /* NULL if the URL names none. */
    uint32_t database;
    uint32_t expiry_s; /* 0 for none. */
    bool read_only;

    char password[1024];
    size_t password_bytes;
    char text[TEAM_MAX_URL_BYTES]; /* What the strings point into. */
    size_t text_bytes;
};

/* Both return NULL, or a static reason that never quotes the URL, which may hold a password. */
const char *team_address_parse(struct team_address *address, const char *url);

/* Reads the URL's password file, or else the systemd credential if there is one. */
const char *team_address_read_password(struct team_address *address);

#endif
