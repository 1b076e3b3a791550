/* SERVICE in standing statements. The engine says which keys it lacks, and is given answers as an
 * input, each a tick like an update's. So the same inputs give the same output with no network.
 *
 * An answer is a record (record.h). It names its SERVICE by the statement's number and a place
 * among that statement's, both of which outlast a restart. */
#ifndef WEIR_ENGINE_SERVICE_H
#define WEIR_ENGINE_SERVICE_H

#include "engine/record.h"
#include "sparql/algebra.h"

typedef struct ServiceNode ServiceNode;
typedef struct ServiceKey ServiceKey;

enum { WAITING_EVENTS_MAX = 100000 }; /* of one statement */

/* Until this is called, a statement with a SERVICE is refused. `permits` is asked about each
 * constant endpoint that is not SILENT; NULL permits all. */
typedef WeirStatus (*ServiceCheck)(void *data, const char *endpoint, WeirError *error);
void engine_allow_services(WeirEngine *engine, ServiceCheck permits, void *data);

typedef struct {
  char *endpoint, *message;
} ServiceFailure;

typedef struct WaitingEvent WaitingEvent;

/* Of one statement. */
typedef struct StatementServices {
  WeirStatement *statement;
  uint64_t number;
  bool is_per_event;
  VEC(ServiceNode *) nodes;
  VEC(ServiceFailure) failures; /* one for each endpoint that is failing, in order */

  /* Its events that came before their answers, from `first_waiting` on. See waiting.h. */
  VEC(WaitingEvent *) waiting;
  size_t first_waiting;
  VEC(struct Node *) event_windows;
  bool is_retrying, must_wait, is_dropping;
} StatementServices;

typedef struct EngineServices {
  ServiceCheck permits;
  void *data;
  VEC(StatementServices *) statements;
  uint64_t changes; /* of that list */
  bool has_news;    /* of it, or of a node; the caller clears it */
} EngineServices;

/* NULL unless they are allowed. */
EngineServices *engine_services(const WeirEngine *engine);

/* NULL if it has no SERVICE. */
const StatementServices *statement_services(const WeirStatement *statement);

/* The log holds these numbers. */
typedef enum {
  ANSWER_WHOLE,    /* the rows are all that the keys have. The text is a cursor, or NULL */
  ANSWER_CHANGE,   /* they are added and removed; likewise */
  ANSWER_FAILURE,  /* the text says why */
  ANSWER_HOPELESS, /* the same, and no event is to wait for another try */
  ANSWER_FORGET,   /* keys that are not wanted leave, with their rows */
  ANSWER_KINDS
} AnswerKind;

typedef struct {
  uint64_t statement;
  size_t place, key_width, width;
} ServiceAddress;

/* Begins a record. The rows follow, each with the number of its key, from 0. */
void answer_put_head(RecordWriter *writer, const ServiceAddress *address, AnswerKind kind,
                     const char *text, const Term *keys, size_t key_count);
void answer_put_row(RecordWriter *writer, size_t key, int64_t weight, const Term *row,
                    size_t width);

/* Runs its tick, and then those of the events that waited for it. An answer to a statement that has
 * gone does nothing. Returns the statement if its failures have changed, else NULL. */
const WeirStatement *engine_answer(WeirEngine *engine, const Buffer *record);

/* Whether a key that is wanted, or an event, waits for an answer. */
bool engine_awaits_answers(const WeirEngine *engine);

/* The same, but not for a statement that has a failure. */
bool engine_awaits_first_tries(const WeirEngine *engine);

/* Whether the output would differ, in more than its order, if the next event came before them. */
bool engine_needs_answers_now(const WeirEngine *engine);

typedef struct {
  size_t keys, waiting;
} ServiceCounts;

ServiceCounts engine_count_services(const WeirEngine *engine);

/* Whether the key is wanted, or may be by an event that waits. */
bool service_key_is_needed(const StatementServices *services, const ServiceKey *key);

/* For the other parts of the engine. The first is called before the statement is compiled. */
WeirStatus services_check(const WeirEngine *engine, const Statement *statement, WeirError *error);
void services_open(WeirStatement *statement);
void services_close(WeirStatement *statement);

/* Lists the failures afresh, and returns whether they have changed. */
bool services_review(StatementServices *services, bool tells_of_new);

/* Part of a checkpoint. They write and read nothing for a statement with no SERVICE. */
void services_put(const WeirStatement *statement, RecordWriter *writer);
void services_get(WeirStatement *statement, RecordReader *reader);

#endif
