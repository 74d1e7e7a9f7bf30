/* How the daemon has glibc's heap grow and shrink. Fresh pages cost more than compiling what goes
 * in them, so a busy daemon keeps what it frees, and an idle one gives all
 * back. Only for the loop's thread. */
#ifndef DAEMON_HEAP_H
#define DAEMON_HEAP_H

/* Once, before any other thread starts. */
void heap_init(void);

void heap_trim(void);

#endif
