/* A broker's topic as a pipe of its messages, each followed by a line end. It has no session: it
 * takes nothing away from others, and the broker keeps nothing for it. */
#ifndef WEIR_CLI_BROKER_FEED_H
#define WEIR_CLI_BROKER_FEED_H

#include "base/error.h"

typedef struct BrokerFeed BrokerFeed;

#ifdef HAVE_SERVER

/* The URL is borrowed. The caller owns the pipe's end, and closes it after the feed. NULL on
 * failure. */
BrokerFeed *broker_feed_open(const char *url, int *descriptor, WeirError *error);
void broker_feed_close(BrokerFeed *feed);

/* The pipe ends only at a failure. After that: which. */
const WeirError *broker_feed_failure(BrokerFeed *feed);

#else

#define broker_feed_open(url, descriptor, error)                                                   \
  (error_set(error, WEIR_UNSUPPORTED, "this weir was built without connectors"), NULL)
#define broker_feed_close(feed) ((void)0)
#define broker_feed_failure(feed) (&(WeirError){0})

#endif

#endif
