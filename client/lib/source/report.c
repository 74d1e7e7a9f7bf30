/* What comes with the result of a source: its log and the files that it used. */
#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "client/lib/result.h"
#include "client/lib/source/source.h"

/* Owns the result of a source. Every name in it has its real folder again. */
struct source_outcome {
    shaderd_result stored;
    Shaderd__SourceReport *report;
    char *raw_log, *log, *message;
    char **files;
    size_t file_count;
};

static void outcome_release(void *owner)
{
    struct source_outcome *outcome = owner;
    shaderd_result_release(&outcome->stored);
    if (outcome->report)
        shaderd__source_report__free_unpacked(outcome->report, NULL);
    for (size_t i = 0; i < outcome->file_count; i++)
        free(outcome->files[i]);
    free(outcome->files);
    free(outcome->raw_log);
    free(outcome->log);
    free(outcome->message);
    free(outcome);
}

static bool reveal_files(struct source_outcome *outcome, const struct source_folders *folders)
{
    const Shaderd__SourceReport *report = outcome->report;
    if (!(outcome->files = calloc(report->n_files + 1, sizeof *outcome->files)))
        return false;
    for (size_t i = 0; i < report->n_files; i++, outcome->file_count++)
        if (!(outcome->files[i] =
                  folders_reveal(folders, report->files[i], strlen(report->files[i]))))
            return false;
    return true;
}

/* Messages quote the source, which must not be able to drive a terminal. */
static void clean_lines(char *text)
{
    for (char *end; (end = strchr(text, '\n')); text = end + 1) {
        *end = '\0';
        message_clean(text);
        *end = '\n';
    }
    message_clean(text);
}

static bool reveal_log(struct source_outcome *outcome, const struct source_folders *folders)
{
    const Shaderd__SourceReport *report = outcome->report;
    if (!(outcome->raw_log = folders_reveal(folders, (char *)report->log.data, report->log.len)))
        return false;
    bool lacks_stage = report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__NO_STAGE;
    if (asprintf(&outcome->log, "%s%s%s", outcome->raw_log,
                 lacks_stage && outcome->file_count > 0 ? outcome->files[0] : "",
                 lacks_stage ? ": error: neither the extension nor a #pragma shader_stage names "
                               "the stage\n"
                             : "") < 0) {
        outcome->log = NULL;
        return false;
    }
    clean_lines(outcome->log);
    return true;
}

/* Warnings may come before it. */
static char *first_error(const char *log)
{
    const char *start = strstr(log, ": error: ");
    if (!start)
        start = log;
    while (start > log && start[-1] != '\n')
        start--;
    return *start ? strndup(start, strcspn(start, "\n"))
                  : strdup(status_phrase(SHADERD_INVALID_SOURCE));
}

static shaderd_status fill(struct source_outcome *outcome, const struct source_folders *folders,
                           size_t *output_bytes)
{
    const shaderd_result *stored = &outcome->stored;
    if (!(outcome->report = source_result_read(stored->data, stored->size_bytes, output_bytes)))
        return SHADERD_PROTOCOL_ERROR;
    if (!reveal_files(outcome, folders) || !reveal_log(outcome, folders))
        return SHADERD_OUT_OF_MEMORY;
    if (source_report_has_output(outcome->report))
        return SHADERD_OK;
    return (outcome->message = first_error(outcome->log)) ? SHADERD_INVALID_SOURCE
                                                          : SHADERD_OUT_OF_MEMORY;
}

void source_result_unwrap(const struct source_folders *folders, shaderd_result *result)
{
    if (result->status != SHADERD_OK)
        return;
    void *user_data = result->user_data;
    struct source_outcome *outcome = calloc(1, sizeof *outcome);
    shaderd_status status = SHADERD_OUT_OF_MEMORY;
    if (outcome) {
        outcome->stored = *result;
        result->owner = outcome;
        result->release = outcome_release;
        status = fill(outcome, folders, &result->size_bytes);
    }
    if (status == SHADERD_INVALID_SOURCE) {
        result->status = status;
        result->message = outcome->message;
        result->data = NULL;
        result->size_bytes = 0;
    } else if (status != SHADERD_OK) {
        shaderd_result_release(result);
        *result = result_failure(status, NULL);
        result->user_data = user_data;
    }
}

static const struct source_outcome *outcome_of(const shaderd_result *result)
{
    return result && result->release == outcome_release ? result->owner : NULL;
}

const Shaderd__SourceReport *source_result_report(const shaderd_result *result)
{
    return outcome_of(result) ? outcome_of(result)->report : NULL;
}

const char *source_result_raw_log(const shaderd_result *result)
{
    return outcome_of(result) ? outcome_of(result)->raw_log : "";
}

const char *shaderd_result_log(const shaderd_result *result)
{
    return outcome_of(result) ? outcome_of(result)->log : "";
}

const char *const *shaderd_result_files(const shaderd_result *result, size_t *count)
{
    static const char *const none[] = {NULL};
    const struct source_outcome *outcome = outcome_of(result);
    if (count)
        *count = outcome ? outcome->file_count : 0;
    return outcome ? (const char *const *)outcome->files : none;
}
