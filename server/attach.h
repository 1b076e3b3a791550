/* The tick thread's part in beginning and ending subscriptions. */
#ifndef WEIR_SERVER_ATTACH_H
#define WEIR_SERVER_ATTACH_H

#include "server/hub.h"
#include "server/topic.h"

typedef struct {
  Task task;
  TaskRun done; /* on the network thread, ahead of every note after `position` */
  void *data;

  enum { ATTACH_UNNAMED, ATTACH_NAMED, ATTACH_STREAM } kind;
  Command command; /* of the last two kinds, `target`, `mode` and `acts_as` alone count */
  char *statement;
  Sha256 key;      /* equal wishes have equal keys */
  bool is_restart; /* the client asked to resume, and cannot */
  bool skips_result;

  Outcome outcome;
  uint64_t topic, position, attaches;
  bool is_sent;   /* its topic lasts with no subscriber */
  char *agent;    /* the topic's */
  Buffer current; /* the text of a note that holds the result at that position */
  bool is_cut;    /* that text passed the limit */
} Attach;

/* NULL if the wish is not well formed. */
Attach *attach_new(const Wish *wish, const ServerOptions *options, Problem *problem);
void attach_free(Attach *attach);

/* The task of an Attach. */
void attach_run(Task *task, void *place);

/* Has the tick thread let go of a topic, unless it has had more than `attaches` subscriptions by
 * then: one of those is on its way to the hub. */
void detach_submit(Server *server, uint64_t topic, uint64_t attaches);

#endif
