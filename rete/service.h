/* A SERVICE: what is known of its endpoints' solutions, as a source of the network.
 *
 * A key is an endpoint and, for a lookup, the values that are sent to it. The input says which keys
 * are wanted, and the owner gives the answers. A key stays, wanted or not, until the owner forgets
 * it, so nothing here depends on a clock or on the order of a cache.
 *
 * A row is a key, the other columns, and then true for a solution. A key that has never been
 * answered has one row instead, which ends with false. */
#ifndef WEIR_RETE_SERVICE_H
#define WEIR_RETE_SERVICE_H

#include "rete/bag.h"
#include "rete/operators.h"

typedef struct ServiceKey {
  int64_t demand; /* rows of the input that have it */
  uint64_t used;  /* the serial number of the last event at which it was wanted */
  uint64_t turn;  /* greater in a key that was wanted later */
  bool is_answered;
  bool is_hopeless; /* it has failed, and events do not wait for another try */
  char *failure;    /* owned: of the last try, or NULL */
  char *cursor;     /* owned: where a subscription resumes, or NULL */
  int64_t due;      /* the owner's; 0 in a new key */
} ServiceKey;

typedef struct ServiceNode {
  Node node;
  const Op *op;
  Columns wanted;     /* of the input; a constant endpoint is not among them */
  size_t key_width;   /* the endpoint included */
  size_t width;       /* of the other columns */
  const char **names; /* of the key's values and then of the other columns, without '?' */
  Table keys;         /* to a ServiceKey */
  Bag rows;
  uint64_t turns;
  size_t awaited; /* keys that are wanted, and neither answered nor hopeless */
  size_t failed;  /* keys that have a failure */

  /* For the owner, who empties them. `*has_news` is set with either, unless it is NULL. */
  VEC(uint32_t) fresh;
  bool has_unwanted;
  bool *has_news;
} ServiceNode;

/* `wanted` has no node if the endpoint is the whole key, and a constant. The operator is borrowed,
 * and so are the names' texts. */
Node *service_new(Network *network, const Op *op, Source wanted, const char *const *names,
                  size_t width);

/* NULL if the node is of another kind. */
ServiceNode *node_as_service(Node *node);

static inline ServiceKey *service_key_at(const ServiceNode *service, uint32_t id) {
  return table_payload(&service->keys, id);
}

/* Added, with no answer, if it is new. */
uint32_t service_key(ServiceNode *service, const Term *key);

/* What follows changes the rows in the next pass. The undo log takes back the rows alone, so a
 * change that has been undone must be made again. `rows` are as wide as the node, and are used up.
 */
void service_replace(ServiceNode *service, uint32_t id, Rows *rows);

/* Appends the changes that would take all of the key's rows away. */
void service_withdraw(const ServiceNode *service, uint32_t id, Rows *rows);

/* A row that it lacks is not removed. */
void service_change(ServiceNode *service, Rows *rows);

/* The key keeps its rows, unless the SERVICE is SILENT. */
void service_fail(ServiceNode *service, uint32_t id, const char *failure, bool is_final);

/* The key has an answer and no failure. `cursor` is copied, and may be NULL. */
void service_succeed(ServiceNode *service, uint32_t id, const char *cursor);

/* As a checkpoint has it. The strings of `state` are taken. */
void service_restore(ServiceNode *service, uint32_t id, ServiceKey state);

/* For a key that has no row left. It is not logged. */
void service_forget(ServiceNode *service, uint32_t id);

#endif
