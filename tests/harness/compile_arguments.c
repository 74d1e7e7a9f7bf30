#include "tests/harness/compile_arguments.h"

#include "compiler/api/request.h"

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    struct compile_arguments *arguments = state->input;
    const shaderd_request *request = &arguments->parsed.request;
    const char *complaint = "too many specialization values";
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->parsed;
    } else if (key == ARGP_KEY_SUCCESS) {
        if (request_spec_count(request) > OPTIONS_MAX_SPECS ||
            request_options(request, arguments->specs, &arguments->options, &complaint) !=
                SHADERD_OK)
            argp_error(state, "%s", complaint);
        arguments->options.rebinds = arguments->parsed.rebinds;
        arguments->options.rebind_count = arguments->parsed.rebind_count;
        arguments->extension = emit_extension(request->emit);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{.argp = &request_parser}, {0}};
const struct argp compile_argp = {.parser = parse_option, .children = children};
