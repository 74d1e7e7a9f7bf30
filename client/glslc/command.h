/* shaderd-glslc: glslc's command line over libshaderd. Build systems match on glslc's messages, so
 * these are kept word for word, down to the name "glslc". */
#ifndef CLIENT_GLSLC_COMMAND_H
#define CLIENT_GLSLC_COMMAND_H

#include "client/cli/cli.h"
#include "client/lib/source/source.h"

/* A file, with the options that were in force where it was named. */
struct input {
    const char *path;
    shaderd_stage forced_stage;
    bool is_hlsl;
    const char *entry_point;
};

enum product { PRODUCT_BINARY, PRODUCT_ASSEMBLY, PRODUCT_PREPROCESSED };
enum format { FORMAT_UNSET, FORMAT_BIN, FORMAT_NUM, FORMAT_C, FORMAT_WGSL };
enum dependencies { DEPENDENCIES_NONE, DEPENDENCIES_AS_OUTPUT, DEPENDENCIES_IN_FILE };

/* It lives as long as the process, and points into the arguments. */
struct command {
    struct input *inputs;
    size_t input_count;
    const char **include_folders;
    size_t include_folder_count;
    Shaderd__SourceSettings settings;

    uint32_t optimization; /* shaderd_flag bits; 0 for -O0. */
    bool preserves_bindings;
    uint32_t max_id_bound;

    enum product product;
    enum format format;
    bool is_separate;        /* Each input has an output of its own. */
    const char *output_path; /* "" if none was given, as for the next two. */
    const char *depfile_path, *depfile_target;
    enum dependencies dependencies;
    bool names_dependencies; /* -MF or -MT was given. */
};

/* ---- arguments.c ---- */

/* Exits after a mistake, and after an option that only prints. */
void command_parse(struct command *command, int argc, char **argv);

/* What follows the last dot, or "". */
const char *extension_of(const char *path);

/* ---- settings.c ---- */

struct cursor {
    char **arguments; /* Ends with NULL. */
    int index;        /* Of the one being read. */
};

/* The rest of the argument if it starts so, or NULL. */
const char *after_prefix(const char *argument, const char *prefix);

/* The value of an option that may be joined to it or follow it, or NULL if it is missing. */
const char *option_value(struct cursor *cursor, const char *option);

bool parse_number(const char *text, uint32_t *out);
shaderd_stage parse_stage(const char *name);

/* Takes an option that concerns the front end alone, or returns false. */
bool settings_parse(Shaderd__SourceSettings *settings, struct cursor *cursor);

/* ---- outputs.c ---- */

/* Writes the depfile and, if there is any, the output, and prints the log. `output` is `result` or
 * its disassembly. Returns whether all went well. */
bool outputs_deliver(const struct command *command, const struct input *input,
                     const shaderd_result *result, const shaderd_result *output);

/* ---- messages.c ---- */

void print_error(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void exit_with_error(const char *format, ...) PRINTF_LIKE(1);
void print_unreadable(const char *path, int error);
void print_totals(unsigned warning_count, unsigned error_count);

/* ---- job.c ---- */

/* Asks the front end for text, and prints why if that fails. Release *text in either case. */
bool run_job(shaderd_client *client, Shaderd__SourceJob job, const void *input, size_t size_bytes,
             shaderd_result *text);

/* ---- about.c ---- */

_Noreturn void exit_with_help(void);
_Noreturn void exit_with_version(void);
_Noreturn void exit_with_limits(void);

#endif
