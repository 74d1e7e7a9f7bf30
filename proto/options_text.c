#include "proto/options_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void print_shell_quoted(FILE *out, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    if (!text[strspn(text, plain)]) {
        fputs(text, out);
        return;
    }
    fputc('\'', out);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", out);
        fputc(*text, out);
    }
    fputc('\'', out);
}

struct word {
    uint32_t bit;
    const char *text;
};

static void print_words(FILE *out, uint32_t bits, const char *prefix, const struct word *words)
{
    for (; words->text; words++)
        if (bits & words->bit)
            fprintf(out, "%s%s", prefix, words->text);
}

#define EMIT_WORD(id, number, word, extension, is_text, what) {1u << (number), word},
#define FLAG_WORD(id, bit, word, job) {1u << (bit), word},
#define STAGE_WORD(id, bit, word) {bit, word},

void print_entry_option(FILE *out, const char *name, shaderd_stage stage)
{
    fputs(" --entry ", out);
    print_shell_quoted(out, name);
    print_words(out, stage, ":", (struct word[]){SHADERD_STAGE_LIST(STAGE_WORD){0}});
}

void print_flag_options(FILE *out, uint32_t flags, uint32_t disabled_passes)
{
    print_words(out, flags, " --", (struct word[]){SHADERD_SWITCH_LIST(FLAG_WORD){0}});
    print_words(out, flags, " --lower ", (struct word[]){SHADERD_LOWERING_LIST(FLAG_WORD){0}});
    print_words(out, disabled_passes, " --disable-pass ",
                (struct word[]){SHADERD_PASS_LIST(FLAG_WORD){0}});
}

static void print_spec(FILE *out, const struct spec_value *spec)
{
    fputs(" --spec ", out);
    if (spec->name)
        print_shell_quoted(out, spec->name);
    else
        fprintf(out, "%" PRIu32, spec->id);
    fputc('=', out);
    if (spec->text)
        print_shell_quoted(out, spec->text);
    else
        fprintf(out, "0x%" PRIx64, spec->bits);
}

char *options_text(const struct options *options)
{
    char *text = NULL;
    size_t size_bytes;
    FILE *out = open_memstream(&text, &size_bytes);
    if (!out)
        return NULL;
    print_words(out, 1u << options->emit % 32, "--emit ",
                (struct word[]){SHADERD_EMIT_LIST(EMIT_WORD){0}});
    if (options->entry_name)
        print_entry_option(out, options->entry_name, options->entry_stage);
    print_flag_options(out, options->flags, options->disabled_passes);
    for (size_t i = 0; i < options->spec_count; i++)
        print_spec(out, &options->specs[i]);
    for (size_t i = 0; i < options->rebind_count; i++) {
        const shaderd_rebind *rebind = &options->rebinds[i];
        fprintf(out, " --rebind %" PRIu32 ":%" PRIu32 "=%" PRIu32 ":%" PRIu32, rebind->set,
                rebind->binding, rebind->new_set, rebind->new_binding);
    }
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}
