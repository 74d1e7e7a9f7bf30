/* Apart from daemon_main(), so that tests can link the same daemon to a compiler of their own. */
#include "base/standard_output.h"
#include "daemon/daemon.h"

int main(int argc, char **argv)
{
    check_standard_output_at_exit();
    return daemon_main(argc, argv);
}
