#ifndef BASE_DESCRIPTOR_H
#define BASE_DESCRIPTOR_H

#include <fcntl.h>
#include <unistd.h>

/* In a program that has closed its standard streams a new descriptor could be 1, and be sent what
 * the program prints. Takes the descriptor, and passes -1 through. */
static inline int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

#endif
