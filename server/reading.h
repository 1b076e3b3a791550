/* A request that reads the state and changes nothing.
 *
 * It gathers what it needs in one short turn on the tick thread, and then writes its answer on a
 * background thread, from a snapshot of the store. The answer is sent whole if it is short or fails
 * early. A long one streams, no faster than the client takes it. */
#ifndef WEIR_SERVER_READING_H
#define WEIR_SERVER_READING_H

#include "connect/federation.h"
#include "database/history.h"
#include "dialects/display.h"
#include "engine/access/grants.h"
#include "engine/provenance/provenance.h"
#include "server/http.h"
#include "server/state.h"
#include "sparql/eval.h"

typedef struct Reading Reading;

/* Either may be NULL. Each returns false with the reading's problem set. Without `write` there is
 * no snapshot, and the answer is what `gather` leaves in `out`. */
typedef struct {
  bool (*gather)(Reading *reading, State *state);
  bool (*write)(Reading *reading);
} ReadingKind;

struct Reading {
  const ReadingKind *kind;
  Server *server;
  const Request *request; /* its method, path, query, body, agent and origin may be read */
  char *accept;           /* the header, or NULL */
  char *subject;          /* owned: the IRI or name that the request is about, or NULL */
  const Offer *offer;     /* what the answer is; set before `out` is written */

  ProvenanceSnapshot *provenance; /* owned, if `gather` takes one */
  Grants *grants;                 /* of its agent, if a policy restricts that */
  Store *store;                   /* what the agent may read of the snapshot */
  Dict *dict;                     /* an overlay of the store's */
  VEC(Quad) facts;                /* that `gather` states, in `dict` */
  uint64_t fact_nodes;
  VEC(Term) rows; /* that `gather` has retained; released at the end */
  size_t row_count;
  bool is_boolean;     /* the rows are an ASK's */
  VEC(char *) columns; /* owned */

  Display display; /* of the statement whose rows these are */

  History *history; /* what a query reads of the archive, or NULL */
  Form headers;     /* of the answer; set before `out` is written */
  Buffer out;
  Problem problem;

  /* The rest is reading.c's. */
  Task task, announcement;
  Request *held;
  Store *snapshot;
  Federation federation;
  WeirDuration timeout;
  WeirTime deadline;
  unsigned polls;
  bool has_begun;
  _Atomic bool is_abandoned;
  pthread_mutex_t lock;
  pthread_cond_t is_taken;
  Buffer handed; /* under the lock: from the writer to the network thread */
  bool is_announced;
};

Reading *reading_new(Request *request, const ReadingKind *kind);
void reading_start(Reading *reading);

/* Sets the offer by `format=` or Accept. */
bool reading_choose(Reading *reading, const Offer *offers);

/* For `write`, after each row: passes `out` on once there is enough of it. Returns WEIR_STOPPED
 * when the time is up or the client has gone. */
WeirStatus reading_spill(Reading *reading);

/* As problem_check, and explains WEIR_STOPPED. */
bool reading_check(Reading *reading, WeirStatus status);

EvalOptions reading_eval_options(Reading *reading);

#endif
