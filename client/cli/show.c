#include "client/cli/cli.h"
int command_show(int argc, char **argv, shaderd_config *config) { (void)argc,(void)argv,(void)config; return 1; }
