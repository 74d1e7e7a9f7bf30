/* Alone in its file, because it is rebuilt whenever any of the compiler's source changes. */
#include "compiler/compiler.h"
#include "compiler_identity.h"

const char *compiler_identity(void)
{
    return COMPILER_IDENTITY;
}
