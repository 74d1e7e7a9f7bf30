#include <search.h>

#include "cache/pack/format.h"
#include "cache/pack/writer/encode.h"
#include "cache/pack/writer/writer.h"

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static const char out_of_memory[] = "out of memory";

struct pack_writer *pack_writer_create(void)
{
    return calloc(1, sizeof(struct pack_writer));
}

static void free_module(void *pointer)
{
    struct coded_module *module = pointer;
    for (int stream = 0; module && stream < STREAM_COUNT; stream++)
        buffer_finish(&module->streams[stream]);
    free(module);
}

void pack_writer_free(struct pack_writer *writer)
{
    if (!writer)
        return;
    form_table_finish(&writer->forms);
    tdestroy(writer->module_tree, free_module);
    tdestroy(writer->label_tree, free);
    buffer_finish(&writer->modules);
    buffer_finish(&writer->labels);
    buffer_finish(&writer->last_source);
    buffer_finish(&writer->pack);
    free(writer);
}

const char *pack_writer_error(const struct pack_writer *writer)
{
    return writer->error;
}

static int compare_bytes(const void *left, size_t left_bytes, const void *right, size_t right_bytes)
{
    size_t common = left_bytes < right_bytes ? left_bytes : right_bytes;
    int order = common ? memcmp(left, right, common) : 0;
    return order ? order : ORDER(left_bytes, right_bytes);
}

/* Hashes can collide, but two modules are equal only if their streams are. */
static int compare_modules(const void *left_module, const void *right_module)
{
    const struct coded_module *left = left_module, *right = right_module;
    int order = ORDER(left->hash.low, right->hash.low);
    for (int stream = STREAM_COUNT - 1; !order && stream >= 0; stream--)
        order = compare_bytes(left->streams[stream].bytes, left->streams[stream].size_bytes,
                              right->streams[stream].bytes, right->streams[stream].size_bytes);
    return order;
}

int compare_labels(const void *left_label, const void *right_label)
{
    const struct label *left = left_label, *right = right_label;
    if (left->module != right->module)
        return compare_modules(left->module, right->module);
    if (left->is_request != right->is_request)
        return ORDER(left->is_request, right->is_request);
    return compare_bytes(left->bytes, left->size_bytes, right->bytes, right->size_bytes);
}

/* Returns the tree's item that equals `item`, which is listed if it is new, or NULL. */
static void *intern(struct pack_writer *writer, void *item, void **tree, struct buffer *list,
                    int (*compare)(const void *, const void *))
{
    void **found = item ? tsearch(item, tree, compare) : NULL;
    if (found && *found == item)
        put_bytes(list, &item, sizeof item);
    if (!found || list->failed)
        writer->error = out_of_memory;
    return found ? *found : NULL;
}

static struct coded_module *add_code(struct pack_writer *writer, const void *code,
                                     size_t size_bytes)
{
    struct buffer *last = &writer->last_source;
    if (writer->last_module && compare_bytes(last->bytes, last->size_bytes, code, size_bytes) == 0)
        return writer->last_module;
    struct coded_module *module = calloc(1, sizeof *module);
    bool coded = module && encode_module(&writer->forms, code, size_bytes, module->streams);
    if (coded) {
        module->hash = hash_bytes(code, size_bytes);
        module->size_bytes = (uint32_t)size_bytes;
        pack_hash_name(code, size_bytes, module->hash_name);
        sketch_module(code, size_bytes, &module->sketch);
    }
    struct coded_module *kept = intern(writer, coded ? module : NULL, &writer->module_tree,
                                       &writer->modules, compare_modules);
    if (kept != module)
        free_module(module);
    last->size_bytes = 0;
    put_bytes(last, code, size_bytes);
    writer->last_module = last->failed ? NULL : kept;
    return kept;
}

static void add_label(struct pack_writer *writer, const void *code, size_t code_bytes,
                      bool is_request, const void *bytes, size_t size_bytes)
{
    if (code_bytes > SHADERD_MAX_MODULE_BYTES)
        writer->error = "a module is over the limit of 64 MiB";
    struct coded_module *module = writer->error ? NULL : add_code(writer, code, code_bytes);
    if (!module)
        return;
    struct label *label = malloc(sizeof *label + size_bytes);
    if (label) {
        *label = (struct label){module, is_request, size_bytes};
        memcpy(label->bytes, bytes, size_bytes);
    }
    if (intern(writer, label, &writer->label_tree, &writer->labels, compare_labels) != label)
        free(label);
}

void pack_writer_add_module(struct pack_writer *writer, const char *name, const void *code,
                            size_t size_bytes)
{
    add_label(writer, code, size_bytes, false, name, strlen(name) + 1);
}

void pack_writer_add_request(struct pack_writer *writer, const void *source, size_t source_bytes,
                             const void *options, size_t options_bytes)
{
    add_label(writer, source, source_bytes, true, options, options_bytes);
}
