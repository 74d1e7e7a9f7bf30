/* Importing a pack, for shaderctl as well as for shaderd.h. */
#ifndef CLIENT_LIB_IMPORT_H
#define CLIENT_LIB_IMPORT_H

#include "shaderd.h"

/* As shaderd_pack_import(). A module for which the pack lists no request is compiled with the
 * options of `request`. */
shaderd_status import_pack(shaderd_client *client, const void *pack, size_t size_bytes,
                           const shaderd_request *request, shaderd_pack_summary *summary);

#endif
