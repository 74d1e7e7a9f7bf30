/* Over many modules, a value given by name goes to those that have a constant of that name. The
 * compiler would refuse it for the others, so they are asked without it. */
#ifndef CLIENT_CLI_SPEC_FILTER_H
#define CLIENT_CLI_SPEC_FILTER_H

#include "client/cli/plan.h"

/* Zeroed, it passes everything. */
struct spec_filter {
    struct name_set *names_of_input;
    size_t input_count;
    struct spec_list passed; /* Borrows the strings. */
};

/* Looks into each input, if the plan has several and names a constant. Reports each name that no
 * module has, which is probably misspelt, and then returns false. */
bool spec_filter_init(struct spec_filter *filter, const struct plan *plan, shaderd_client *client);

/* Takes from the request the values that this input has no name for. Its values last until the
 * next call. */
void spec_filter_apply(struct spec_filter *filter, size_t input, shaderd_request *request);

void spec_filter_finish(struct spec_filter *filter);

#endif
