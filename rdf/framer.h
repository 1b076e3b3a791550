/* Makes events of graphs and default-graph triples, and gives each its metadata and its time.
 *
 * Items enter the batch in the order of the input. What is not yet finished stays here, with its
 * terms in the batch's dictionary; framer_take moves those to the next batch's. */
#ifndef WEIR_RDF_FRAMER_H
#define WEIR_RDF_FRAMER_H

#include "rdf/batch.h"
#include "rdf/early_metadata.h"
#include "rdf/event_time.h"
#include "rdf/turtle_names.h"

enum { ERROR_RUN_MAX = 100 };

typedef enum {
  GRAPH_ABSENT,
  GRAPH_IN_BRACES,
  GRAPH_IN_LINES, /* a run of N-Quads */
  GRAPH_WAITING   /* whole, but its metadata may follow */
} GraphPhase;

typedef struct {
  GraphPhase phase;
  Term name;
  unsigned line;
  Triples body, meta;
  size_t meta_before; /* how much of `meta` came before the graph */
  bool is_dropped;    /* bad, or already sent: it only takes up what is its own */
} OpenGraph;

/* Default-graph triples since the last graph: metadata of the next, or an event of their own. */
typedef struct {
  Triples triples;
  unsigned line;
  bool has_error, is_bad;
} Loose;

/* What is known of the last bad statement outside a graph, which may be part of the next event. */
typedef struct {
  Term subject, graph;
  bool follows_loose; /* with no graph known, and after triples that may be the next's metadata */
} Suspect;

typedef struct {
  WeirBatch *batch;
  Names *names; /* borrowed */
  EventClock clock;
  OpenGraph graph;
  Loose loose;
  Suspect suspect;
  EarlyMetadata early;
  Term last_name;       /* of the last graph in this message, or 0 */
  bool expects_trailer; /* the last graph had its time or its only metadata after it */
  bool last_had_time;
  bool has_deferred; /* an error waits to see whether the run of N-Quads goes on */
  WeirError deferred;
  size_t errors_in_a_row;
  size_t triples_max; /* of an event; 0 while the present one has too many bytes */
} Framer;

/* The framer must be all zero. It owns the batch, whose dictionary `names` uses. */
void framer_init(Framer *framer, WeirBatch *batch, Names *names, const WeirReaderOptions *options);
void framer_free(Framer *framer);

/* The functions that take triples leave the array empty. */
void framer_open(Framer *framer, Term name, unsigned line);
void framer_close(Framer *framer, Triples *body);

/* One statement in the default graph, or one quad if `graph` is not 0. */
void framer_statement(Framer *framer, Triples *triples, Term graph, unsigned line);

/* Drops the event that the bad statement is part of. Either term may be 0 for unknown. */
void framer_error(Framer *framer, const WeirError *error, Term subject, Term graph);
void framer_end_message(Framer *framer);

/* The error for more triples than a framer's `triples_max`, without a place. */
void framer_describe_overflow(size_t triples_max, WeirError *error);

bool framer_is_waiting(const Framer *framer);
void framer_pause(Framer *framer);

/* Of all that it holds outside the batch; 0 while that includes early metadata or an error. */
uint64_t framer_fingerprint(const Framer *framer);

/* Puts a new batch in place of the one returned. */
WeirBatch *framer_take(Framer *framer);

#endif
