/* What shaderctl's commands share. The program ends when memory runs out. */
#ifndef CLIENT_CLI_CLI_H
#define CLIENT_CLI_CLI_H

#include <argp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "client/cli/files.h"
#include "shaderd.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))

enum exit_status { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_NO_DAEMON = 3 };

/* Each parses its own arguments, of which the first is its name, and returns the exit status. */
int command_compile(int argc, char **argv, shaderd_config *config);
int command_link(int argc, char **argv, shaderd_config *config);
int command_pack(int argc, char **argv, shaderd_config *config);
int command_list(int argc, char **argv, shaderd_config *config);
int command_unpack(int argc, char **argv, shaderd_config *config);
int command_show(int argc, char **argv, shaderd_config *config);
int command_stats(int argc, char **argv, shaderd_config *config);
int command_watch(int argc, char **argv, shaderd_config *config);
int command_clear(int argc, char **argv, shaderd_config *config);
int command_stop(int argc, char **argv, shaderd_config *config);
int command_export(int argc, char **argv, shaderd_config *config);
int command_import(int argc, char **argv, shaderd_config *config);
int command_run(int argc, char **argv, shaderd_config *config);

/* ---- command.c ---- */

/* Parses a command's options, and returns its one argument. */
const char *parse_one_argument(const struct argp *command, int argc, char **argv, void *input);

/* For a command whose one option of its own is --json; returns whether that was given. It takes a
 * pack's path as well, unless `pack` is NULL. */
bool parse_json_arguments(int argc, char **argv, shaderd_config *config, const char **pack,
                          const char *doc);

/* The options of every command that talks to the daemon. Their input is a shaderd_config. */
extern const struct argp_child connection_options[];

/* Exits on failure. */
shaderd_client *open_client(const shaderd_config *config);

/* For the end of a command that compiles: says so if it had to do without a daemon. */
void report_missing_daemon(shaderd_client *client, const shaderd_config *config);

/* Reports a failed call, frees the client and returns the exit status. */
int close_client(shaderd_client *client, shaderd_status status);

/* ---- inspect.c ---- */

int list_cache(const shaderd_config *config, bool json);

/* ---- stats.c ---- */

void print_duration(const char *before, uint64_t duration_ns);

/* ---- messages.c ---- */

/* Prints a line to standard error, without anything that a terminal would obey. */
void report(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1);

/* Prints the closing line of a command that compiles, and returns its exit status. */
int report_counts(size_t compiled, size_t cached, size_t failed);

/* Draws a bar if standard error is a terminal, at most a few times a second. */
void progress_show(size_t done, size_t total);
void progress_erase(void);

/* ---- memory.c ---- */

void *checked(void *allocation) __attribute__((returns_nonnull));
char *format_string(const char *format, ...) PRINTF_LIKE(1);

/* A stream whose text is in *text once it is closed. */
FILE *open_text(struct contents *text);
void close_text(FILE *stream);

/* Makes room for one more item in an array that only this function has sized. */
void *grow(void *items, size_t count, size_t item_size);

#endif
