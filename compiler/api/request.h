/* A caller's request, checked and turned into options. Each complaint is a static string. */
#ifndef COMPILER_API_REQUEST_H
#define COMPILER_API_REQUEST_H

#include "compiler/options.h"
#include "shaderd/request.h"

shaderd_status request_check_code(const void *code, size_t size_bytes, const char **complaint);

/* Checks the pointers and counts. `receiver` is the client or compiler that was given it. */
shaderd_status request_check(const void *receiver, const shaderd_request *request,
                             const char **complaint);

static inline size_t request_spec_count(const shaderd_request *request)
{
    return request->spec_text_count +
           (request->specialization ? request->specialization->entry_count : 0);
}

/* For a request that passed request_check(). `specs` has room for request_spec_count() values, and
 * *out borrows from both. The options still need options_check(). */
shaderd_status request_options(const shaderd_request *request, struct spec_value *specs,
                               struct options *out, const char **complaint);

#endif
