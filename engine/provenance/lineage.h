/* Lineage: for each row, emitted event and change of state, the entities that it came from.
 *
 * The network carries no annotation, and runs the same with lineage on or off. When a traced
 * statement gives a row, its pattern is searched backwards from that row (search.h), in shadows of
 * its windows (shadow.h) and in the store, where a table says who wrote each quad. What is found
 * becomes a record (record.h). Records wait for their transaction to end, like all output. */
#ifndef WEIR_ENGINE_PROVENANCE_LINEAGE_H
#define WEIR_ENGINE_PROVENANCE_LINEAGE_H

#include "engine/provenance/journal.h"
#include "engine/provenance/search.h"

/* What lineage keeps for one statement. */
struct Trace {
  VEC(TracedBlock) blocks;
  Term columns;      /* their names; retained */
  const Op *pattern; /* what is searched */
  const Op *group;   /* if not NULL, a row is a group of `pattern`, and holds all its keys */
  const TriplePattern *star_key; /* as star_group_key gives it */
  int64_t budget;
  /* Every row comes from the event of the tick, and from the default graph if it reads that. */
  bool is_plain, reads_store;
  bool joins_only_windows; /* every row uses each of its windows, and nothing else */
  /* If it reports losses: from a row's hash and a count, to the entity of that copy. A count of 0
   * gives the number of copies. */
  Table standing;
  Numbers last_entities; /* of its last RSTREAM report */
};

/* Why one match is so. Its lists lie in the lineage's, and last until the transaction ends. */
typedef struct {
  const WeirStatement *statement;
  uint64_t firing; /* 0 until it is needed */
  size_t first_source, source_count, first_graph, graph_count, first_span, span_count;
  bool is_approximate;
} Cause;

/* A change of a statement's standing rows. */
typedef struct {
  WeirStatement *statement;
  uint64_t row_hash;
  size_t place; /* in `entities` */
  bool is_gain;
} StandingChange;

/* The ways to a row that its copies take in turn. */
typedef struct {
  const Solution **ways;
  size_t count, taken;
} Unused;

/* One of the matches that gave an event its triples. `previous` is another's index + 1, or 0. */
typedef struct {
  size_t cause, previous;
} Contribution;

typedef struct {
  QuadWatch watch;
  Lineage *lineage;
} StoreWatch;

struct Lineage {
  WeirEngine *engine;
  size_t traced;
  uint64_t next_number;
  Term sensor_property, source_property;
  Archive archive;
  Search search;

  Table shadow_of; /* from a window's birth and signature */
  Shadows shadows;
  Table writers; /* from a stored quad to the Origin that put it there */
  StoreWatch watches[2];
  Member *present; /* the event of the tick */
  bool is_event_traced;

  /* The reading of one statement, in which equal rows get different causes. */
  const WeirStatement *read;
  uint64_t read_round, read_tick;
  Table unused; /* from a row's hash to its Unused */

  /* The present transaction. */
  uint64_t first_number;
  VEC(uint64_t) records;
  VEC(Cause) causes;
  VEC(Origin) sources;
  VEC(Term) graphs;
  VEC(Span) spans;
  VEC(uint64_t) entities; /* of the reports' rows */
  Numbers recalled;
  size_t last_gains; /* where those of the latest report start */
  VEC(StandingChange) changes;
  VEC(Contribution) contributions;
  bool has_fired;    /* the four tables below may have entries */
  Table authors;     /* from a quad that is about to be stored, to its Origin */
  Table constructed; /* from a quad that the present rule constructs, to its cause */
  Table emitting;    /* from an event to its last contribution */
  Table queued;      /* from the triples of a queued event to its cause */
  Members dropped;

  VEC(const Clue *) open_clues;
  VEC(const Fact *) choices;
  Scribe follower; /* of records as they are made; its dictionary is private */
  bool is_news;    /* the record that it writes goes to weir:provenance too */
  size_t followed;
};

void lineage_free(Lineage *lineage);

/* How many records are retained. */
size_t lineage_limit(const WeirEngine *engine);

/* Made on first use. */
Lineage *lineage_of(WeirEngine *engine);

/* The engine calls the hooks while any statement is traced. */
void lineage_count_traced(Lineage *lineage, int change);

/* An origin with no number makes the quad static data again. */
void lineage_set_writer(Lineage *lineage, const Quad *quad, Origin origin);

/* Traces those of its statements that the options or their own comments ask for. */
void lineage_trace_program(WeirProgram *program, bool starts_in_the_past);
void lineage_untrace(WeirStatement *statement);

/* Finds the cause of one copy of a row of the statement's outlet, with the network at rest, and
 * returns its index. `may_repeat` if the reading has other rows or copies. */
size_t lineage_explain(Lineage *lineage, const WeirStatement *statement, const Term *row,
                       size_t width, bool may_repeat);

/* A cause with the sources of all these. */
size_t lineage_merge_causes(Lineage *lineage, const size_t *parts, size_t count);

/* Fills in the cause's sources and graphs, at the ends of their lists. */
void lineage_read_clues(Lineage *lineage, const Clue *clue, Cause *cause);

/* One more clue, ahead of lineage_read_clues. */
void lineage_read_fact(Lineage *lineage, const Fact *fact, const Cause *cause);

/* The pattern whose object is the group's key, if star_group_read can read it; else NULL. */
const TriplePattern *star_group_key(const Op *group);

/* Reads the facts of one group. False, and none is read, if it has too many or none. */
bool star_group_read(Lineage *lineage, const Trace *trace, Term key, Cause *cause);

/* Sorts the sources and graphs, which are at the ends of their lists, and drops repeats. */
void lineage_tidy_cause(Lineage *lineage, Cause *cause);

#endif
