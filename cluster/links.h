/* Links between a coordinator and workers, through NATS subjects.
 *
 * A link carries messages of any size, in order and with none missing, or else it goes down for
 * good. So whatever goes wrong, be it a dead peer or a broker that restarted, looks the same. A
 * thread of its own keeps the links, so that a peer that is busy is not taken for dead.
 *
 * A coordinator calls the roll every so often, and links to each worker that answers. */
#ifndef WEIR_CLUSTER_LINKS_H
#define WEIR_CLUSTER_LINKS_H

#include "base/buffer.h"
#include "connect/nats.h"

enum { PEER_NAME_SIZE = 64 };

typedef struct Links Links;

typedef enum {
  LINK_UP,
  LINK_MESSAGE,
  LINK_DOWN,
  LINK_STRANGER /* a worker of another version answered, for the first time */
} LinkNewsKind;

typedef struct {
  LinkNewsKind kind;
  uint64_t link;
  char name[PEER_NAME_SIZE]; /* of the worker, for a coordinator */
  Buffer message;            /* the caller frees it */
} LinkNews;

/* For a worker of this name or, if that is NULL, for a coordinator. The connection is borrowed. */
Links *links_open(natsConnection *connection, const char *worker_name, WeirError *error);

/* Tells the peers. */
void links_close(Links *links);

/* Waits until a steady_time at most; with 0, not at all. */
bool links_next(Links *links, WeirTime deadline, LinkNews *out);

/* From one thread only. On a link that is down it does nothing. */
void links_send(Links *links, uint64_t link, const Buffer *message);

/* Never 0. */
uint64_t random_id(void);

#endif
