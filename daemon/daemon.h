#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

/* The whole life of the shaderd process. Returns its exit status. */
int daemon_main(int argc, char **argv);

#endif
