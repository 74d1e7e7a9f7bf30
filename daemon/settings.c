#include "daemon/settings.h"

#include <argp.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "cache/store.h"
#include "compiler/compiler.h"
#include "proto/paths.h"

#define MAX_JOBS 256
#define DETACHED_IDLE_EXIT_MS 300000
#define LONG_COMPILE_MS 50
#define STOP_GRACE_MS 1000
#define UNSET UINT64_MAX

enum {
    KEY_SOCKET = 256,
    KEY_CACHE_DIR,
    KEY_CACHE_SIZE,
    KEY_JOBS,
    KEY_IDLE_EXIT,
    KEY_REMOTE,
    KEY_REMOTE_ALWAYS,
    KEY_DETACH
};

static const struct argp_option flags[] = {
    {"socket", KEY_SOCKET, "PATH", 0, "Listen here (default: $XDG_RUNTIME_DIR/shaderd/socket)", 0},
    {"cache-dir", KEY_CACHE_DIR, "DIR", 0, "Keep the cache here (default: ~/.cache/shaderd)", 0},
    {"cache-size", KEY_CACHE_SIZE, "SIZE", 0, "Bytes, or with K, M or G (default: 1G)", 0},
    {"jobs", KEY_JOBS, "N", 0, "Compiles that run at once (default: one for each processor)", 0},
    {"idle-exit", KEY_IDLE_EXIT, "SECONDS", 0,
     "Exit after this long without a client; 0 is never (default: 0, or 300 with --detach)", 0},
    {"remote", KEY_REMOTE, "URL", 0,
     "Share results through Redis or Valkey: redis://HOST[:PORT][/DB] or unix://PATH, then "
     "?expiry=30d&read-only&user=NAME&password-file=PATH",
     0},
    {"remote-always", KEY_REMOTE_ALWAYS, NULL, 0,
     "Ask that server even for what compiles faster than it answers", 0},
    {"detach", KEY_DETACH, NULL, 0, "Run in the background, and log to syslog", 0},
    {"version", 'V', NULL, 0, "Print the version and the compiler's identity", -1},
    {0},
};

/* A daemon that a client starts has no command line, so each flag has a variable too. */
static const struct {
    int key;
    const char *name;
} variables[] = {
    {KEY_SOCKET, "SHADERD_SOCKET"}, {KEY_CACHE_SIZE, "SHADERD_CACHE_SIZE"},
    {KEY_JOBS, "SHADERD_JOBS"},     {KEY_IDLE_EXIT, "SHADERD_IDLE_EXIT"},
    {KEY_REMOTE, "SHADERD_REMOTE"},
};

/* Reads a plain decimal number such as 2 or 0.5. Returns what follows it, or NULL. */
static const char *read_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end > text && (size_t)(end - text) == strspn(text, "0123456789.") ? end : NULL;
}

static uint64_t parse_size(struct argp_state *state, const char *text)
{
    static const char units[] = "KMGT";
    double size;
    const char *rest = read_number(text, &size);
    if (rest) {
        rest += *rest == ' ';
        const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
        if (unit) {
            size *= (double)(UINT64_C(1024) << 10 * (unit - units));
            rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
        }
    }
    if (!rest || (*rest && strcasecmp(rest, "B") != 0) || size < (double)CACHE_MIN_BYTES ||
        size > (double)CACHE_MAX_BYTES)
        argp_error(state, "the cache's size must be from 64K to 256G, not '%s'", text);
    return (uint64_t)size;
}

static unsigned parse_jobs(struct argp_state *state, const char *text)
{
    double jobs;
    const char *rest = read_number(text, &jobs);
    if (!rest || *rest || jobs < 1 || jobs > MAX_JOBS || jobs != (unsigned)jobs)
        argp_error(state, "the number of jobs must be from 1 to %d, not '%s'", MAX_JOBS, text);
    return (unsigned)jobs;
}

static uint64_t parse_seconds(struct argp_state *state, const char *text)
{
    double seconds;
    const char *rest = read_number(text, &seconds);
    if (!rest || *rest || seconds > 1e9)
        argp_error(state, "the idle time must be a number of seconds, not '%s'", text);
    return (uint64_t)(seconds * 1000 + 0.999);
}

static void set_path(struct argp_state *state, char out[PATH_MAX], const char *path)
{
    if (!*path || strlen(path) >= PATH_MAX)
        argp_error(state, "a path is %s", *path ? "too long" : "empty");
    strcpy(out, path);
}

static void make_absolute(struct argp_state *state, char path[PATH_MAX])
{
    if (*path == '/')
        return;
    char whole[2 * PATH_MAX];
    if (!getcwd(whole, PATH_MAX))
        argp_error(state, "'%s' is relative to a folder that is gone", path);
    set_path(state, path, strcat(strcat(whole, "/"), path));
}

static void complete_remote(struct argp_state *state, struct settings *settings)
{
    const char *error = settings->remote_always ? "--remote-always needs --remote" : NULL;
    if (settings->remote_url &&
        !(error = team_address_parse(&settings->remote, settings->remote_url)))
        error = team_address_read_password(&settings->remote);
    if (error)
        argp_error(state, "team cache: %s", error);
}

static void complete(struct argp_state *state, struct settings *settings)
{
    complete_remote(state, settings);
    if (!*settings->socket_path && !user_socket_path(settings->socket_path))
        argp_error(state, "XDG_RUNTIME_DIR is too long");
    if (!*settings->cache_dir && !default_cache_dir(settings->cache_dir))
        argp_error(state, "no folder for the cache: set HOME or SHADERD_CACHE_DIR");
    make_absolute(state, settings->cache_dir);
    if (settings->detach)
        make_absolute(state, settings->socket_path);
    if (settings->idle_exit_ms == UNSET)
        settings->idle_exit_ms = settings->detach ? DETACHED_IDLE_EXIT_MS : 0;
}

static error_t take_flag(int key, char *value, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
            if ((value = (char *)environment_value(variables[i].name)))
                take_flag(variables[i].key, value, state);
        break;
    case KEY_SOCKET:
        set_path(state, settings->socket_path, value);
        break;
    case KEY_CACHE_DIR:
        set_path(state, settings->cache_dir, value);
        break;
    case KEY_CACHE_SIZE:
        settings->cache_bytes = parse_size(state, value);
        break;
    case KEY_JOBS:
        settings->jobs = parse_jobs(state, value);
        break;
    case KEY_IDLE_EXIT:
        settings->idle_exit_ms = parse_seconds(state, value);
        break;
    case KEY_REMOTE:
        settings->remote_url = *value ? value : NULL;
        break;
    case KEY_REMOTE_ALWAYS:
        settings->remote_always = true;
        break;
    case KEY_DETACH:
        settings->detach = true;
        break;
    case 'V':
        printf("shaderd %s (compiler %s)\n", SHADERD_RELEASE, compiler_identity());
        exit(EXIT_SUCCESS);
    case ARGP_KEY_END:
        complete(state, settings);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static bool switch_is_on(const char *variable)
{
    const char *value = environment_value(variable);
    return value && strcmp(value, "0") != 0;
}

void settings_parse(struct settings *settings, int argc, char **argv)
{
    static const struct argp parser = {
        .options = flags,
        .parser = take_flag,
        .doc = "Compile SPIR-V shaders for the programs of one user, and cache the results.\v"
               "SHADERD_SOCKET, SHADERD_CACHE_DIR, SHADERD_CACHE_SIZE, SHADERD_JOBS, "
               "SHADERD_IDLE_EXIT and SHADERD_REMOTE set the defaults of the flags of those names.",
    };
    bool patient = switch_is_on("SHADERD_PATIENT");
    unsigned processors = uv_available_parallelism();
    *settings = (struct settings){
        .cache_bytes = CACHE_DEFAULT_BYTES,
        .jobs = processors < MAX_JOBS ? processors : MAX_JOBS,
        .idle_exit_ms = UNSET,
        .long_compile_ms = patient ? UINT32_MAX : LONG_COMPILE_MS,
        .stop_grace_ms = patient ? UINT32_MAX : STOP_GRACE_MS,
        .validate = switch_is_on("SHADERD_VALIDATE"),
    };
    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, NULL, settings);
}
