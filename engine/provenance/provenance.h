/* An engine's provenance: what ran (the journal), what others have posted to it, and, on request,
 * where each result came from (lineage).
 *
 * It is apart from the store. Except where it says otherwise, all here is for the engine's thread,
 * between ticks. */
#ifndef WEIR_ENGINE_PROVENANCE_PROVENANCE_H
#define WEIR_ENGINE_PROVENANCE_PROVENANCE_H

#include "base/buffer.h"
#include "rdf/graph_writer.h"
#include "rdf/load.h"
#include "store/store.h"
#include "weir/engine.h"

enum {
  LINEAGE_KEPT = 50000,       /* records, unless the options say otherwise */
  TRANSIENTS_KEPT = 1000,     /* unnamed subscriptions and their sinks, after they have ended */
  POSTED_QUADS_MAX = 100000,  /* in one document */
  ACCOUNT_QUADS_MAX = 2000000 /* in all posted accounts together */
};

/* Who causes the changes that follow, and the wall clock. The agent is borrowed until the next
 * call, and may be NULL. Until this is called, changes are dated by the engine's clocks. */
void provenance_set_caller(WeirEngine *engine, const char *agent, WeirTime wall);

/* The start of every IRI that the engine mints. Any thread may call. */
const char *provenance_prefix(const WeirEngine *engine);

/* The sink is given every quad from now on, as its transaction ends, whatever the retention. */
void provenance_follow(WeirEngine *engine, void (*sink)(void *data, const Quad *quad), void *data);

/* Lifts the limit on lineage until provenance_follow, so that a follower can catch up. */
void provenance_keep_all(WeirEngine *engine);

/* Offers the vocabularies' prefixes, and `run:` for `minted` unless that is NULL. */
void provenance_offer_prefixes(GraphWriter *writer, const char *minted);

/* Records that the caller feeds the stream from what `label` names. Once for each of the three. */
void provenance_note_source(WeirEngine *engine, const char *label, const WeirStream *stream);

/* Records that a document went into a graph of the store; NULL is the default graph. */
void provenance_note_load(WeirEngine *engine, const char *label, const char *graph);

/* A sink of the statements' reports and of the stream's events. `stream` may be NULL. Returns the
 * number by which it is ended. */
uint64_t provenance_start_sink(WeirEngine *engine, const char *label,
                               const WeirStatement *const *statements, size_t count,
                               const WeirStream *stream);
void provenance_end_sink(WeirEngine *engine, uint64_t sink);

/* Records a sink for all the statement's subscribers, which ends and expires with it. Once. */
void provenance_note_subscribers(WeirStatement *statement);

/* Both record an end, of the sources and of the statements, though the engine goes on. */
void provenance_end_sources(WeirEngine *engine);
void provenance_end_statements(WeirEngine *engine);

/* A document for the caller's accounts. Each named graph is an account, and the rest goes to
 * `account`: NULL is the caller's own. */
typedef struct {
  const char *text;
  size_t length;
  const char *name, *base, *account;
  WeirSyntax syntax;
  WeirTime time; /* from which it holds, where it does not say; may be WEIR_NO_TIME */
} Posting;

typedef struct {
  size_t quads, recorded; /* in the document; of those, the new ones */
} Receipt;

/* On failure nothing is recorded. An account of another's gives WEIR_FORBIDDEN. */
WeirStatus provenance_post(WeirEngine *engine, const Posting *posting, Receipt *receipt,
                           WeirError *error);

/* All that is on record now. Make and free it on the engine's thread; read it on any one. */
typedef struct ProvenanceSnapshot ProvenanceSnapshot;
ProvenanceSnapshot *provenance_snapshot(WeirEngine *engine);
void provenance_snapshot_free(ProvenanceSnapshot *snapshot);

const char *provenance_snapshot_prefix(const ProvenanceSnapshot *snapshot);

/* Gives the quads that hold as of `time` (WEIR_NEVER for all), with terms of `dict`. Each account
 * is a named graph, and a quad may come twice. */
WeirStatus provenance_snapshot_read(const ProvenanceSnapshot *snapshot, WeirTime time, Dict *dict,
                                    QuadSink sink, void *data);

/* The same as a store, which holds no references: `dict` is private, and must outlive it. */
Store *provenance_snapshot_store(const ProvenanceSnapshot *snapshot, WeirTime time, Dict *dict);

#endif
