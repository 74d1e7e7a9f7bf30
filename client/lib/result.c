#include "client/lib/result.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

shaderd_result result_failure(shaderd_status status, const char *message)
{
    char *copy = message && *message ? strdup(message) : NULL;
    return (shaderd_result){.status = status,
                            .message = copy ? copy : status_phrase(status),
                            .owner = copy,
                            .release = free};
}
