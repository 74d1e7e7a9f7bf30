#include "daemon/glsl/front_end.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "proto/paths.h"
#include "proto/source.h"

#define PROGRAM "shaderd-shaderc"

/* Real shaders take glslang less than a second. */
#define LIMIT_SECONDS 120
#define START_SECONDS 10

/* A guessed place may be one like /tmp, where another user could have left a program. */
static bool is_trusted(const char *path, const char *neighbour)
{
    struct stat file, known;
    return stat(path, &file) == 0 &&
           (file.st_uid == 0 || file.st_uid == geteuid() ||
            (stat(neighbour, &known) == 0 && file.st_uid == known.st_uid));
}

/* In a build folder the helper lies beside the programs, and once installed in libexec. */
static char *find_near(const char *neighbour)
{
    static const char *const places[] = {PROGRAM, "../libexec/" PROGRAM, "../../libexec/" PROGRAM};
    for (size_t i = 0; *neighbour == '/' && i < sizeof places / sizeof *places; i++) {
        char *path = source_name_beside(neighbour, places[i]);
        if (path && is_trusted(path, neighbour))
            return path;
        free(path);
    }
    return NULL;
}

/* "" if there is none. */
static char *find_program(const char *own_file, const char *other_file)
{
    const char *chosen = environment_value("SHADERD_SHADERC");
    char *found = chosen ? NULL : find_near(own_file);
    if (!chosen && !found)
        found = find_near(other_file);
    return found ? found : strdup(chosen ? chosen : "");
}

struct front_end *front_end_create(const char *own_file, const char *other_file)
{
    struct front_end *front_end = calloc(1, sizeof *front_end);
    if (!front_end || !(front_end->program = find_program(own_file, other_file))) {
        free(front_end);
        return NULL;
    }
    front_end->limit_ns = LIMIT_SECONDS * NS_PER_SECOND;
    return front_end;
}

static void dismiss(struct helper *helper)
{
    if (helper)
        helper_end(helper);
    free(helper);
}

void front_end_free(struct front_end *front_end)
{
    if (!front_end)
        return;
    for (size_t i = 0; i < FRONT_END_MAX_IDLE; i++)
        dismiss(front_end->idle[i]);
    free(front_end->program);
    free(front_end);
}

static void put_back(struct front_end *front_end, struct helper *helper)
{
    for (size_t i = 0; helper->socket >= 0 && i < FRONT_END_MAX_IDLE; i++)
        if (atomic_compare_exchange_strong(&front_end->idle[i], &(struct helper *){NULL}, helper))
            return;
    dismiss(helper);
}

/* When shaderc is upgraded under a running daemon, the first new helper displaces the old ones. */
static shaderd_status take(struct front_end *front_end, const struct patience *patience,
                           struct helper **out, struct helper_reply *reply)
{
    for (size_t i = 0; i < FRONT_END_MAX_IDLE; i++) {
        *out = front_end->idle[i] ? atomic_exchange(&front_end->idle[i], NULL) : NULL;
        if (*out && (*out)->identity == front_end->identity && helper_is_ready(*out))
            return SHADERD_OK;
        dismiss(*out);
    }
    if (!*front_end->program) {
        message_format(reply->message, "GLSL needs shaderc, and this shaderd was built without it: "
                                       "there is no " PROGRAM);
        return SHADERD_UNSUPPORTED;
    }
    if (!(*out = malloc(sizeof **out))) {
        message_format(reply->message, "%s", status_phrase(SHADERD_OUT_OF_MEMORY));
        return SHADERD_OUT_OF_MEMORY;
    }
    shaderd_status status = helper_start(*out, front_end->program, patience, reply);
    if (status == SHADERD_OK)
        front_end->identity = (*out)->identity;
    else
        free(*out);
    return status;
}

shaderd_status front_end_identify(struct front_end *front_end, char message[MESSAGE_MAX_BYTES])
{
    if (front_end->identity)
        return SHADERD_OK;
    struct patience patience = {.deadline_ns = monotonic_ns() + START_SECONDS * NS_PER_SECOND};
    struct helper *helper;
    struct helper_reply reply;
    shaderd_status status = take(front_end, &patience, &helper, &reply);
    if (status == SHADERD_OK)
        put_back(front_end, helper);
    else
        message_format(message, "%s",
                       status == SHADERD_TIMED_OUT ? "the GLSL front end hung as it started"
                                                   : reply.message);
    return status;
}

void front_end_trim(struct front_end *front_end)
{
    for (size_t i = 1; i < FRONT_END_MAX_IDLE; i++) {
        struct helper *helper = atomic_exchange(&front_end->idle[i], NULL);
        if (helper && !front_end->idle[0])
            put_back(front_end, helper);
        else
            dismiss(helper);
    }
}

shaderd_status front_end_translate(struct front_end *front_end, const void *bundle,
                                   size_t size_bytes, struct patience patience,
                                   struct translation *out)
{
    if (bundle_is_pipeline(bundle, size_bytes))
        return front_end_translate_stages(front_end, bundle, size_bytes, patience, out);
    uint64_t limit_ns = monotonic_ns() + front_end->limit_ns;
    bool limit_comes_first = limit_ns < patience.deadline_ns;
    if (limit_comes_first)
        patience.deadline_ns = limit_ns;

    out->reply.bytes = NULL;
    out->reply.size_bytes = 0;
    struct helper *helper;
    shaderd_status status = take(front_end, &patience, &helper, &out->reply);
    if (status == SHADERD_OK) {
        out->identity = helper->identity;
        status = helper_ask(helper, bundle, size_bytes, &patience, &out->reply);
        put_back(front_end, helper);
    }
    if (status != SHADERD_TIMED_OUT || !limit_comes_first)
        return status;
    message_format(out->reply.message,
                   "the GLSL front end did not finish this shader within its limit of %u s",
                   (unsigned)(front_end->limit_ns / NS_PER_SECOND));
    return SHADERD_LIMIT_EXCEEDED;
}

static bool asks_for_plain_spirv(const struct options *options)
{
    return options->emit == SHADERD_EMIT_SPIRV && !options->flags && !options->entry_name &&
           !options->entry_stage && options->spec_count == 0 && options->rebind_count == 0;
}

static shaderd_status replace_output(struct helper_reply *reply, size_t spirv_bytes,
                                     const Shaderd__SourceReport *report,
                                     const struct options *options, spirv_compiler *compile,
                                     void *context)
{
    struct compile_output output = {0};
    shaderd_status status = compile(context, reply->bytes, spirv_bytes, options, &output);
    void *result = NULL;
    if (status == SHADERD_OK &&
        !(result = source_result_make(output.data, output.size_bytes, report, &reply->size_bytes)))
        status = SHADERD_OUT_OF_MEMORY;
    if (status != SHADERD_OK)
        message_format(reply->message, "%s",
                       output.message ? output.message : status_phrase(status));
    free(reply->bytes);
    reply->bytes = result;
    return status;
}

shaderd_status translation_compile(struct translation *translation, const struct options *options,
                                   spirv_compiler *compile, void *context)
{
    struct helper_reply *reply = &translation->reply;
    size_t output_bytes;
    Shaderd__SourceReport *report =
        source_result_read(reply->bytes, reply->size_bytes, &output_bytes);
    if (!report) {
        message_format(reply->message, "the GLSL front end's answer is malformed");
        return SHADERD_INTERNAL;
    }
    shaderd_status status = SHADERD_OK;
    if (source_report_has_output(report) &&
        (!asks_for_plain_spirv(options) || bundle_is_pipeline(reply->bytes, output_bytes)))
        status = replace_output(reply, output_bytes, report, options, compile, context);
    shaderd__source_report__free_unpacked(report, NULL);
    return status;
}

void translation_finish(struct translation *translation)
{
    free(translation->reply.bytes);
    translation->reply.bytes = NULL;
}
