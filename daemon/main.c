/* Apart from daemon_main(), so that tests can link the same daemon to a compiler of their own. */
#include "daemon/daemon.h"

int main(int argc, char **argv)
{
    return daemon_main(argc, argv);
}
