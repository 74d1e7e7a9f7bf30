/* The end of client/lib/recording.h at which a pack is made. Both report their failures. */
#ifndef CLIENT_CLI_RECORD_H
#define CLIENT_CLI_RECORD_H

#include <stdbool.h>

/* Has the programs that this one starts record into an empty folder. Fails if the pack could not be
 * written, so that nobody plays through a game for nothing. */
bool record_begin(const char *folder, const char *pack_path);

/* Writes the pack, and says how many requests it holds. */
bool record_end(const char *folder, const char *pack_path);

#endif
