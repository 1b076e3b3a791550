/* Keeps web pages from using a browser to reach a server that is not theirs.
 *
 * A page can send requests to any address, and tells on itself by Origin. A page whose own name
 * has been pointed at this address (DNS rebinding) passes that check, and tells by Host. */
#ifndef WEIR_SERVER_GUARD_H
#define WEIR_SERVER_GUARD_H

#include "server/options.h"

/* True for localhost, any numeric address, and the names that the options give. */
bool guard_allows_host(const ServerOptions *options, const char *host);

/* True for the server's own origin, as `host` names it, and for those that the options give. */
bool guard_allows_origin(const ServerOptions *options, const char *origin, const char *host);

/* The length of "scheme://authority" at the start of a URL; 0 if there is none. */
size_t origin_length(const char *url);

#endif
