#ifndef SERVER_DAEMON_H
#define SERVER_DAEMON_H

/* The whole life of the shaderd process. Returns its exit status. */
int daemon_main(int argc, char **argv);

#endif
