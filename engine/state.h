/* The engine's insides, shared by its parts. */
#ifndef WEIR_ENGINE_STATE_H
#define WEIR_ENGINE_STATE_H

#include "base/breach.h"
#include "base/multiset.h"
#include "engine/embed.h"
#include "engine/record.h"
#include "rete/compile.h"

typedef struct Provenance Provenance;
typedef struct Lineage Lineage;
typedef struct Trace Trace;
typedef struct Access Access;
typedef struct EngineTap EngineTap;

struct WeirClock {
  WeirEngine *engine;
  WeirClockOptions options;
  Timeline timeline;
  WeirTime latest; /* event time seen, held events included; on a live clock, the wall clock */
  Multiset held;   /* events that wait for lateness: (time, number, HeldEvent *) */
  uint64_t held_number;
  WeirTime remote_due; /* when a remote statement next needs it to move, or WEIR_NEVER */
};

struct WeirStream {
  WeirEngine *engine;
  Channel *channel;
  WeirClock *clock;
  size_t readers, time_windows, emitters; /* among the statements */
  uint64_t late, timeless;
  bool has_warned_of_time, is_fed_by_provenance;
  void (*watch)(void *data, const Event *event);
  void *watch_data;
  ArchiveSink archive;
  void *archive_data;
  ArchiveSink tap;
  void *tap_data;
  VEC(WeirStream *) fed; /* by the rules that read it; for ranks */
  uint64_t visit;
};

struct WeirStatement {
  /* What each report needs comes first, to lie in few lines of the cache. */
  WeirProgram *program;
  uint64_t number; /* in order of registration */
  const char **columns;
  const char *name; /* these three are the algebra's, kept at hand */
  const char *base; /* against which the IRIs of its reports are resolved, or NULL */
  bool is_graph;
  bool is_muted; /* is being replaced, is remote or has passed a limit: its news is discarded */
  Trace *trace;  /* NULL unless it has lineage */
  struct StatementServices *services; /* NULL unless it has a SERVICE */
  uint64_t reports, added, removed;
  WeirTime last_time; /* reported */
  Compiled compiled;

  const Statement *algebra;
  Arena arena;
  uint64_t record_number; /* in its provenance */
  void *remote;           /* NULL unless it runs elsewhere; see remote.h */
  bool is_on_record, has_subscribers, is_fed_by_provenance;
  Births given_births;  /* of its blocks, if its windows are to be refilled */
  bool is_broken;       /* has passed a limit */
  bool is_starved;      /* which was the limit on all memory */
  bool is_known_broken; /* a notice has said so */

  uint64_t firings, passed_over;
  VEC(Term) last_rows; /* of the last RSTREAM report; retained */
  size_t last_count;
  WeirTime last_open, last_close;

  /* Rules and views. */
  Term *solution; /* by variable */
  uint64_t salt;
  bool makes_blanks, emits;
  Columns graph_names;     /* the columns of its GRAPH variables */
  uint64_t fired_round;    /* the last in which it fired */
  uint64_t limited_tick;   /* the last in which it used its one round */
  uint64_t firings_before; /* a view's, as a change that must stand was tried */
  int64_t is_recursive;    /* a view; as wide as the undo log needs */
  int64_t is_barred;       /* a view whose agent may not write it */
  bool has_warned_of_rights;
};

struct WeirProgram {
  WeirEngine *engine;
  RegisterOptions options;
  struct Viewer *viewer; /* of the agent that it runs as, or NULL */
  VEC(Script *) scripts; /* their constants are retained */
  VEC(WeirStatement *) statements;
  Births births;
};

/* A report that waits for its transaction to end. Its rows are in the outbox's `terms`. */
typedef struct {
  WeirStatement *statement;
  WeirTime time, open, close;
  size_t first, added, removed;
  size_t first_entity; /* of its lineage */
  /* When it was made, for merging the reports of several engines. */
  uint64_t round;
  bool is_of_emitted, has_event;
} HeldReport;

typedef struct {
  WeirStream *stream;
  Event event;
} WatchedEvent;

typedef struct {
  VEC(HeldReport) reports;
  VEC(Term) terms;
  VEC(WatchedEvent) events;
  const HeldReport *publishing; /* while a sink has it */
} Outbox;

/* A triple of an event that a rule is emitting. */
typedef struct {
  Term stream, name;
  uint64_t group; /* triples with the same stream, name and group are one event */
  Triple triple;
} EmittedTriple;

typedef struct {
  Event event; /* its name is 0 until one is needed */
  uint32_t generation;
} QueuedEvent;

/* An input and all the ticks that it causes. */
typedef struct {
  WeirClock *clock;
  WeirTime time;
  bool is_from_close;
  bool mutes_rules;
  bool is_forced; /* it stands, whatever memory it takes */
  BreachMark breach_mark;
  bool is_silent; /* only queries in CHANGES mode report */
  WeirStatus status;
  WeirError error;
  uint32_t generation;
  uint64_t changes, changes_max; /* of the store, by rules and views */
  uint64_t first_round;
  Arena arena;
  VEC(QueuedEvent) queue;
  Outbox outbox;
} Transaction;

/* What the rules of one round do. */
typedef struct {
  Quads deletes, inserts;
  VEC(EmittedTriple) emitted;
  uint64_t groups;
  uint64_t first_of_tick; /* for the trace, which numbers rounds within their tick */
  Rows constructed;
} Round;

/* How long a round's lists were before a match added to them. */
typedef struct {
  size_t constructed, deletes, inserts, emitted;
} RoundMark;

typedef struct {
  Table supports;       /* from a derived quad to its Support */
  Quads suspects;       /* have lost support */
  Quads candidates;     /* may have to be inserted */
  int64_t must_recount; /* a view has passed a limit, and its counts are still among these */
} Views;

struct WeirEngine {
  WeirEngineOptions options;
  Dict *dict;
  Store *store;
  Network *network;
  Fetch fetch;
  void *fetch_data;
  Provenance *provenance;
  Lineage *lineage; /* NULL unless a statement is traced */
  EngineTap *tap;   /* may be NULL */
  bool has_provenance_news;
  bool access_is_due;              /* see access_update */
  Access *access;                  /* NULL until there is a policy or an agent */
  struct EngineServices *services; /* NULL unless SERVICE is allowed */

  VEC(WeirProgram *) programs;
  VEC(WeirStream *) streams;
  VEC(WeirClock *) clocks;
  size_t claimed_clocks; /* the first clock is made with the engine, for rules that emit at once */
  WeirClock *last_moved;
  size_t writers; /* statements that change the store or emit */
  size_t time_windows_on_every_stream;
  size_t broken_seen;    /* the broken nodes whose statements have been muted */
  size_t broken_handled; /* those whose statements have been removed, or reported */
  uint64_t breaches;     /* transactions in which an expression passed a limit */
  bool defers_eviction;
  bool is_guest; /* its dictionary and store are another engine's */
  WeirProgram all_statements;

  uint64_t statement_number, blank_scope;
  uint64_t ticks_since_event;
  unsigned unswept;
  WeirStats stats;

  Transaction transaction;
  Round round;
  Views views;
  VEC(Triple) imported; /* the present input event's */
};

/* The guest changes the host's store behind the back of the host's network. */
WeirEngine *engine_new_guest(WeirEngine *host);

PRINTF_LIKE(3, 4)
void engine_notify(WeirEngine *engine, WeirNoticeKind kind, const char *format, ...);
void engine_tell(WeirEngine *engine, WeirNoticeKind kind, const WeirError *notice);

#define STATEMENTS_EACH(each, engine)                                                              \
  VEC_EACH (each##_program, (engine)->programs)                                                    \
    VEC_EACH (each, (*each##_program)->statements)

#endif
