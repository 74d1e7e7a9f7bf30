/* Alone in its file, because the library is built once for the build folder and once to install. */
#include "client/lib/launch.h"

#ifndef DAEMON_HOME_PATH
#define DAEMON_HOME_PATH ""
#endif

const char launch_home_path[] = DAEMON_HOME_PATH;
