/* A command on its way: prepared beside the ticks, applied on the tick thread, and answered on the
 * network thread after all the output that it caused. */
#ifndef WEIR_SERVER_SUBMISSION_H
#define WEIR_SERVER_SUBMISSION_H

#include "server/http.h"
#include "server/state.h"

typedef struct Submission Submission;

struct Submission {
  Command command;
  Outcome outcome; /* if it has a problem already, the submission is only answered */
  void (*done)(Submission *submission); /* the submission is freed afterwards */
  void *data;
  Link *lane; /* may be NULL. Those that share this list head are applied in the order submitted */
  size_t weight;    /* bytes, counted against the server's budget */
  bool may_name_id; /* a publisher's message, whose first line may be "# @id ID" */

  /* The rest is submission.c's. */
  Server *server;
  Task task;
  Link of_lane;
  Prepared prepared;
  bool is_ready;
};

Submission *submission_new(Server *server, CommandKind kind, const Agent *agent);
void submit(Submission *submission);

/* Holds the request, and answers it with the problem, or else with the outcome's JSON, if any. */
void submit_for_request(Submission *submission, Request *request);

/* Its `done`, for a submission whose `data` is a held request. */
void submission_answer(Submission *submission);

#endif
