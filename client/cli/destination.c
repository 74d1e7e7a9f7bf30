#include "client/cli/destination.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/cli/c_array.h"
#include "client/cli/cli.h"
#include "client/cli/request_arguments.h"

/* As in sky/cloud.frag.low.spv. */
static char *name_of(const struct product *product)
{
    const struct variant *variant = product->variant;
    return format_string("%s%s%s.%s", product->input->stem, variant ? "." : "",
                         variant ? variant->name : "", emit_extension(product->emit));
}

static struct contents as_c_array(const struct destination *destination, const char *name,
                                  shaderd_emit emit, const shaderd_result *result)
{
    char *array_name =
        destination->names_each_array
            ? make_c_identifier(format_string("%s_%s", destination->array_name, name))
            : format_string("%s", destination->array_name);
    struct contents header =
        format_c_array(array_name, emit == SHADERD_EMIT_SPIRV, result->data, result->size_bytes);
    free(array_name);
    return header;
}

static bool write_product(struct destination *destination, const struct product *product,
                          const char *name, const shaderd_result *result)
{
    struct contents header = {0};
    if (destination->array_name)
        header = as_c_array(destination, name, product->emit, result);
    char *path = destination->out_dir ? format_string("%s/%s%s", destination->out_dir, name,
                                                      header.bytes ? ".h" : "")
                                      : format_string("%s", destination->output_path);
    bool written = write_output(product->input->path, path,
                                destination->out_dir ? MAKE_FOLDERS : FOLDER_MUST_EXIST,
                                header.bytes ? header.bytes : result->data,
                                header.bytes ? header.size_bytes : result->size_bytes);
    depfile_add_target(&destination->depfile, path);
    free(path);
    free(header.bytes);
    return written;
}

bool destination_deliver(struct destination *destination, const struct product *product,
                         const shaderd_result *result)
{
    if (!destination->out_dir && !destination->output_path)
        return true;
    size_t count;
    const char *const *files = shaderd_result_files(result, &count);
    depfile_add_prerequisite(&destination->depfile, product->input->path);
    for (size_t i = 1; i < count; i++) { /* The first is the input. */
        protect_input(files[i]);
        depfile_add_prerequisite(&destination->depfile, files[i]);
    }

    char *name = name_of(product);
    bool delivered = true;
    if (destination->pack) {
        pack_writer_add_module(destination->pack, name, result->data, result->size_bytes);
        destination->packed_count++;
        destination->packed_bytes += result->size_bytes;
    } else {
        delivered = write_product(destination, product, name, result);
    }
    free(name);
    return delivered;
}

static bool write_pack(struct destination *destination, bool quiet)
{
    const void *bytes;
    size_t size_bytes;
    if (!pack_writer_finish(destination->pack, &bytes, &size_bytes)) {
        report("%s: %s", destination->output_path, pack_writer_error(destination->pack));
        return false;
    }
    if (!write_output("the pack", destination->output_path, FOLDER_MUST_EXIST, bytes, size_bytes))
        return false;
    depfile_add_target(&destination->depfile, destination->output_path);
    if (!quiet)
        fprintf(stderr, "%zu packed, %zu bytes into %zu\n", destination->packed_count,
                destination->packed_bytes, size_bytes);
    return true;
}

bool destination_commit(struct destination *destination, bool quiet)
{
    return (!destination->pack || write_pack(destination, quiet)) &&
           depfile_write(&destination->depfile);
}

void destination_finish(struct destination *destination)
{
    pack_writer_free(destination->pack);
    depfile_finish(&destination->depfile);
}
