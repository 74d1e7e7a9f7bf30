/* Enters the GLSL helper's sandbox, and prints the name of each thing that it then cannot do. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/glsl/helper/sandbox.h"

static void print_if(bool failed, int error, const char *name)
{
    if (failed && errno == error)
        puts(name);
}

static bool cannot_map(size_t size_bytes, int protection)
{
    return mmap(NULL, size_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}

int main(int argc, char **argv)
{
    pid_t parent = getppid();
    if (argc != 1 || sandbox_enter() != 0)
        return 1;
    struct stat status;
    print_if(open(argv[0], O_RDONLY | O_CLOEXEC) < 0, EPERM, "open");
    print_if(open("/tmp", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600) < 0, EPERM, "create");
    print_if(stat("/", &status) < 0, EPERM, "stat");
    print_if(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) < 0, EPERM, "socket");
    print_if(fork() < 0, EPERM, "fork");
    print_if(execl(argv[0], argv[0], "again", NULL) < 0, EPERM, "exec");
    print_if(kill(parent, 0) < 0, EPERM, "signal");
    print_if(cannot_map(4096, PROT_READ | PROT_EXEC), EPERM, "code");
    print_if(cannot_map((size_t)2 << 30, PROT_NONE), ENOMEM, "memory");
    return 0;
}
