#include "client/cli/spec_filter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "shaderd_compiler.h"

/* Names from the plan, sorted, each once. */
struct name_set {
    const char **items;
    size_t count;
    bool is_known; /* False for an input that could not be looked into. It then gets every value. */
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_name(struct name_set *set, const char *name)
{
    set->items = grow(set->items, set->count, sizeof *set->items);
    set->items[set->count++] = name;
}

static void sort_names(struct name_set *set)
{
    size_t count = set->count;
    if (count)
        qsort(set->items, count, sizeof *set->items, compare_names);
    set->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(set->items[i], set->items[i - 1]) != 0)
            set->items[set->count++] = set->items[i];
    }
}

static const char **find_name(const struct name_set *set, const char *name)
{
    return set->count ? bsearch(&name, set->items, set->count, sizeof name, compare_names) : NULL;
}

static void add_names_of(struct name_set *set, const struct spec_list *specs)
{
    for (size_t i = 0; i < specs->count; i++) {
        if (specs->items[i].name)
            add_name(set, specs->items[i].name);
    }
}

/* Leaves failures for the compile itself to report. SPIR-V is reflected here, where that takes
 * microseconds and leaves nothing in the cache. */
static void reflect(const struct plan *plan, shaderd_client *client, shaderd_compiler *compiler,
                    const char *path, shaderd_result *result)
{
    struct stat status;
    struct contents code;
    bool can_be_read_twice =
        strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (!can_be_read_twice || read_file(path, SHADERD_MAX_MODULE_BYTES, &code) != 0)
        return;
    shaderd_request request = {.emit = SHADERD_EMIT_REFLECT};
    if (is_glsl(&plan->sources, path, &code)) {
        free(open_glsl(client, &plan->sources, path, &code, &request.module));
        if (request.module)
            shaderd_compile(client, &request, result);
        shaderd_module_close(request.module);
    } else {
        request.code = code.bytes;
        request.size_bytes = code.size_bytes;
        shaderd_compiler_compile(compiler, &request, result);
    }
    free(code.bytes);
}

static struct name_set names_in(const shaderd_result *result, const struct name_set *wanted,
                                bool *is_found)
{
    const shaderd_reflection *r = shaderd_reflection_view(result->data, result->size_bytes);
    struct name_set names = {.is_known = r != NULL};
    for (uint32_t i = 0; r && i < r->constants.count; i++) {
        const char **name =
            find_name(wanted, shaderd_reflect_string(r, shaderd_reflect_constants(r)[i].name));
        if (name) {
            add_name(&names, *name);
            is_found[name - wanted->items] = true;
        }
    }
    sort_names(&names);
    return names;
}

static bool look_into_inputs(struct spec_filter *filter, const struct plan *plan,
                             shaderd_client *client, const struct name_set *wanted)
{
    shaderd_compiler *compiler;
    shaderd_compiler_create(NULL, &compiler);
    checked(compiler);
    filter->input_count = plan->inputs.count;
    filter->names_of_input = checked(calloc(filter->input_count, sizeof *filter->names_of_input));
    bool *is_found = checked(calloc(wanted->count, sizeof *is_found)), all_are_known = true;
    for (size_t i = 0; i < filter->input_count; i++) {
        shaderd_result result = {0};
        reflect(plan, client, compiler, plan->inputs.items[i].path, &result);
        filter->names_of_input[i] = names_in(&result, wanted, is_found);
        all_are_known &= filter->names_of_input[i].is_known;
        shaderd_result_release(&result);
    }
    shaderd_compiler_free(compiler);

    /* An input that could not be looked into gets the name, and so will fail if it lacks it too. */
    bool all_are_found = true;
    for (size_t i = 0; all_are_known && i < wanted->count; i++) {
        if (!is_found[i])
            report("no module has a specialization constant named \"%s\"", wanted->items[i]);
        all_are_found &= is_found[i];
    }
    free(is_found);
    return all_are_found;
}

bool spec_filter_init(struct spec_filter *filter, const struct plan *plan, shaderd_client *client)
{
    *filter = (struct spec_filter){0};
    if (plan->inputs.count == 1)
        return true;
    struct name_set wanted = {0};
    add_names_of(&wanted, &plan->common.specs);
    for (size_t i = 0; i < plan->variants.count; i++)
        add_names_of(&wanted, &plan->variants.items[i].specs);
    sort_names(&wanted);
    bool fine = wanted.count == 0 || look_into_inputs(filter, plan, client, &wanted);
    free(wanted.items);
    return fine;
}

void spec_filter_apply(struct spec_filter *filter, size_t input, shaderd_request *request)
{
    if (!filter->names_of_input || !filter->names_of_input[input].is_known)
        return;
    struct spec_list *passed = &filter->passed;
    passed->items =
        checked(reallocarray(passed->items, request->spec_text_count + 1, sizeof *passed->items));
    passed->count = 0;
    for (size_t i = 0; i < request->spec_text_count; i++) {
        const shaderd_spec_text *spec = &request->spec_texts[i];
        if (!spec->name || find_name(&filter->names_of_input[input], spec->name))
            passed->items[passed->count++] = *spec;
    }
    request->spec_texts = passed->items;
    request->spec_text_count = passed->count;
}

void spec_filter_finish(struct spec_filter *filter)
{
    for (size_t i = 0; i < filter->input_count; i++)
        free(filter->names_of_input[i].items);
    free(filter->names_of_input);
    free(filter->passed.items);
}
