/* A coordinator's insides, shared by its parts. */
#ifndef WEIR_CLUSTER_CLUSTER_STATE_H
#define WEIR_CLUSTER_CLUSTER_STATE_H

#include "cluster/cluster.h"
#include "cluster/combiner.h"
#include "cluster/dispatch.h"
#include "cluster/router.h"
#include "cluster/wire.h"
#include "engine/remote.h"

/* One partition's share of the open round. */
typedef struct {
  HoldingWriter writer;
  uint64_t serial, events;
  WeirTime now;
  uint64_t file_number;
} Share;

typedef struct Adoption Adoption;

/* A part that workers run. */
typedef struct {
  Adoption *adoption;
  const Part *part;
  Team *team;
  EventRouter *router;
  VEC(Share) shares;
} Crew;

/* A statement's `remote`. */
typedef struct {
  const Member *member;
  Crew *crew;
  Combiner *combiner; /* NULL unless it has partial aggregates */
  bool is_broken;     /* in some partition, so that the others' pieces would make wrong reports */
  TickMoment broken_at;
} Remote;

/* A program that was handed over. */
struct Adoption {
  WeirProgram *program; /* NULL once it has been freed, and its plan's statements with it */
  ClusterPlan plan;
  VEC(Crew) crews;
  VEC(Remote) remotes;
  WeirError failure; /* its status is WEIR_OK unless it passed a limit */
};

/* Of the present transaction. */
typedef struct {
  Input input;
  size_t first_change;
} PendingEvent;

typedef struct {
  Quad quad;
  int64_t weight;
} StoreDelta;

typedef struct {
  QuadWatch watch;
  Cluster *cluster;
} StoreWatch;

struct Cluster {
  EngineTap tap; /* first */
  WeirEngine *engine;
  ClusterOptions options;
  bool is_open;
  Dispatch *dispatch;
  VEC(Adoption *) adoptions;
  VEC(Crew *) crews;
  Table remotes;     /* from a statement's number */
  size_t partitions; /* of all crews */
  uint64_t emitted_at_start;

  StoreWatch watches[2];
  VEC(PendingEvent) events;
  VEC(StoreDelta) changes;
  VEC(WeirTime) told; /* for each clock, its time at the last step */
  char *file;         /* of the last event */
  uint64_t file_number, serial;

  WeirClock *round_clock; /* NULL unless a round is open */
  size_t round_bytes, round_steps;
  VEC(WeirClock *) unanswered; /* the rounds that are out */
  WeirTime latest_answer;      /* the latest time of any partition's clock, in the last one */
  bool is_gathering, is_resetting;
};

/* rounds.c */

void rounds_tap_event(EngineTap *tap, const Input *input);
void rounds_tap_end(EngineTap *tap, bool is_committed);
void rounds_watch_store(QuadWatch *watch, const Quad *quad, int64_t weight);

/* Sends the open round, and one for each clock that has moved past something that is due. */
void rounds_flush(Cluster *cluster);

/* Sends a round of one step. The argument is for those that have one. */
void rounds_send_step(Cluster *cluster, WeirClock *clock, WireStep kind, WeirTime now,
                      uint64_t argument);

/* Takes the clock's present time as told. */
void rounds_note_time(Cluster *cluster, const WeirClock *clock);

/* gather.c */

/* Publishes the answers to the oldest round, if they have all come. */
bool gather_round(Cluster *cluster, bool waits);

/* These ask the workers, and wait. No round is out. The first tells a combiner that follows changes
 * what the windows held when they were handed over. */
void gather_first_partials(Cluster *cluster, const Remote *remote);
void gather_contents(Cluster *cluster, const Remote *remote, Rows *out);
void gather_state(Cluster *cluster, bool with_store);

#endif
