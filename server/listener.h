/* The listening socket. */
#ifndef WEIR_SERVER_LISTENER_H
#define WEIR_SERVER_LISTENER_H

#include "base/buffer.h"
#include "server/options.h"

/* Returns the descriptor and appends the server's URL, or returns -1. Refuses an address beyond
 * loopback unless the options have tokens or allow it. */
int listener_open(const ServerOptions *options, Buffer *url, WeirError *error);

/* Raises the limit on open files, and returns how many connections it allows, at most `wanted`. */
uint64_t listener_capacity(uint64_t wanted, bool has_tls);

#endif
